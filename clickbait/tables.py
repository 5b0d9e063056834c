"""Reads tables as people and spreadsheets save them. Errors name the file and the line."""

import csv
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, List, Optional, Sequence

from clickbait.errors import ClickbaitError

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 20
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Dict[str, str]  # by lower-case column name

    def error(self, cause: str) -> ClickbaitError:
        return ClickbaitError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> Optional[float]:
        """None for an empty cell."""
        text = self.text(column)
        if not text:
            return None
        if _THOUSANDS.fullmatch(text):
            raise self.error(f"{column} '{text}' has either a decimal or a thousands comma; write it without a comma")
        try:
            value = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} must be a number, not '{text}'")
        return value


def read_lines(path: Path) -> List[str]:
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise ClickbaitError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def read_table(path: Path, required: Sequence[str]) -> List[Row]:
    """The rows below the first line that names all `required` columns, whatever their case and the separator."""
    lines = read_lines(path)
    try:
        for index, line in enumerate(lines[:_MAX_TITLE_LINES]):
            for separator in _SEPARATORS:
                names = [name.strip().lower() for name in next(_reader([line], separator), [])]
                if set(required) <= set(names):
                    return _rows(path, lines, index, names, separator)
    except csv.Error as error:
        raise ClickbaitError(f"{path}: {error}") from error
    raise ClickbaitError(f"{path} has no header line with the columns {', '.join(required)}")


def _reader(lines: List[str], separator: str):  # type: ignore[no-untyped-def]
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: Path, lines: List[str], header_index: int, names: List[str], separator: str) -> List[Row]:
    for name in filter(None, names):
        if names.count(name) > 1:
            raise ClickbaitError(f"{path}, line {header_index + 1}: the column '{name}' appears twice")
    rows = []
    reader = _reader(lines[header_index + 1 :], separator)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        row = Row(path, header_index + 1 + reader.line_num, dict(zip(names, cells)))
        if any(cells[len(names) :]):
            raise row.error(f"{len(cells)} values, but the header names {len(names)} columns")
        if any(cells):
            rows.append(row)
    return rows
