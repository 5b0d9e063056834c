"""CSV (RFC 4180), for spreadsheets."""

import csv
import io
import re
from collections.abc import Sequence

from groundstation.exports.entry import FIELDS, Entry, Format, Value, printable

# A spreadsheet runs a cell that starts with one of these signs, in some locales at full width too. One that expects
# semicolons or tabs starts cells in the middle of ours, whatever the quotes.
_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def write(entries: Sequence[Entry]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(FIELDS)
    writer.writerows([_cell(entry.fields[name]) for name in FIELDS] for entry in entries)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads a legacy code page


def _cell(value: Value) -> Value:
    return _FORMULA.sub(r"\1'", printable(value)) if isinstance(value, str) else value


FORMAT = Format("CSV", "text/csv; charset=utf-8", write)
