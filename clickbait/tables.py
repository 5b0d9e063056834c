"""Reads tables as people and spreadsheets save them. Errors name the file and the line."""

import csv
import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Dict, Iterable, Iterator, List, Literal, Optional, Sequence
from unicodedata import normalize

from clickbait.errors import ClickbaitError
from clickbait.files import read_text

MAX_TABLE_MB = 50
MAX_LINES = 1_000_000
MAX_TITLE_LINES = 20

_SEPARATORS = ",;\t|"
_MAX_LINE_LENGTH = 100_000
_MAX_CELL_LENGTH = 1000
_ROWS_SHOWING_STYLE = 1000
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+(e[+-]?\d+)?", re.IGNORECASE)
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’ ])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Dict[str, str]  # by lower-case column name
    columns: Sequence[str] = ()  # all that the header names, though this row may stop short
    decimal_mark: Optional[str] = None  # as the file's other numbers show it

    def error(self, cause: str) -> ClickbaitError:
        return ClickbaitError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str:
        """Accents are composed, since macOS may store them apart from their letters."""
        return _normalised("NFC", self.cells.get(column, ""))

    def number(self, column: str) -> Optional[float]:
        """None for an empty cell."""
        text = self.text(column)
        if not text:
            return None
        plain = _normalised("NFKC", text).replace("\N{MINUS SIGN}", "-")
        if either := _DECIMAL_OR_THOUSANDS.fullmatch(plain):
            if either[1] != (self.decimal_mark or "."):
                mark = "comma" if either[1] == "," else "point"
                raise self.error(f"{column} '{text}' has either a decimal or a thousands {mark}; write it without one")
        elif grouped := _GROUPED.fullmatch(plain):
            plain = plain.replace(grouped[1], "")
        try:
            value = float(plain.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} must be a number, not '{text}'")
        return value


def read_lines(path: Path, limit_mb: int = MAX_TABLE_MB) -> List[str]:
    text = read_text(path, limit_mb)
    if "\0" in text.rstrip("\0"):  # a card that lost power pads a file with them
        raise ClickbaitError(f"{path} is not plain text; save it as CSV in UTF-8")
    if text.count("\n") > MAX_LINES:
        raise ClickbaitError(f"{path} is over the limit of {MAX_LINES:,} lines")
    lines = text.rstrip("\0").split("\n")
    if max(map(len, lines)) > _MAX_LINE_LENGTH:
        raise ClickbaitError(f"{path} has a line over the limit of {_MAX_LINE_LENGTH:,} characters")
    return lines


def read_table(path: Path, required: Sequence[str], limit_mb: int = MAX_TABLE_MB) -> Iterator[Row]:
    return rows_of(path, read_lines(path, limit_mb), required)


def rows_of(path: Path, lines: List[str], required: Sequence[str]) -> Iterator[Row]:
    """The rows below the first line that names all `required` columns, whatever their case and the separator."""
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            names = [_normalised("NFKC", name).lower() for name in split_line(line, separator)]
            if set(required) <= set(names):
                return _rows(path, lines, index, names, separator)
    raise ClickbaitError(f"{path} has no header line with the columns {', '.join(required)}")


def decimal_mark(rows: Iterable[Sequence[str]]) -> Optional[str]:
    """The point or the comma, if numbers such as 10,5 show one and none shows the other."""
    cells = chain.from_iterable(islice(rows, _ROWS_SHOWING_STYLE))
    numbers = (_DECIMAL.fullmatch(cell) for cell in cells if not _DECIMAL_OR_THOUSANDS.fullmatch(cell))
    marks = {number[1] for number in numbers if number}
    return marks.pop() if len(marks) == 1 else None


def split_line(line: str, separator: str) -> List[str]:
    return [cell.strip() for cell in next(_reader([line], separator), [])]


def _normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    return normalize(form, text[:_MAX_CELL_LENGTH])  # which is quadratic in a run of accents


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: Path, lines: List[str], header_index: int, names: List[str], separator: str) -> Iterator[Row]:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise ClickbaitError(f"{path}, line {header_index + 1}: the column '{name}' appears twice")
    mark = decimal_mark(split_line(line, separator) for line in islice(lines, header_index + 1, None))
    # Only a quotation mark that is never closed carries a row on into the extra line.
    reader = _reader(chain(islice(lines, header_index + 1, None), [""]), separator)
    first_line = header_index + 2
    try:
        for cells in reader:
            last_line = header_index + 1 + reader.line_num
            if last_line > len(lines) and any(lines[first_line:]):
                raise csv.Error
            cells = [cell.strip() for cell in cells]
            row = Row(path, first_line, dict(zip(names, cells)), names, mark)
            first_line = last_line + 1
            if any(cells[len(names) :]):
                raise row.error(f"{len(cells)} values, but the header names {len(names)} columns")
            if any(cells):
                yield row
    except csv.Error as error:
        raise ClickbaitError(f"{path}, line {first_line}: a quotation mark is never closed") from error
