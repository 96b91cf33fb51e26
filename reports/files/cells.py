"""Splitting the lines of a table into cells, and telling what a cell holds."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from numerics.labels import is_present
from reports.files.reading import DELIMITERS

_GROUPED = r"[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+(,\d+)?)"  # with thousands separators
_DECIMAL = r"(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?"
_PART = rf"(\d+/\d+|{_DECIMAL})"
_COMPLEX = rf"\(?([-+]?{_PART} ?(?=[-+]))?[-+]? ?{_PART}[ij]\)?"
_NUMBER = re.compile(rf"[-+]?({_PART}|{_GROUPED})|{_COMPLEX}|true|false", re.IGNORECASE | re.ASCII)
_FORMULA = re.compile(  # such as (1 + sqrt(3))/4. It has a digit and a root, a sine or a cosine
    r"(?=.*\d)(?=.*(√|\^\(|(rt|cos|sin)\())(sqrt|cbrt|cos|sin|pi| [-+*/] |[-+*/^().\deij√π]){1,500}+", re.IGNORECASE
)
_AMOUNT = re.compile(r"(([a-z]+|[A-Z]) ?=? ?)?[-+]?\d*[.,]\d+ ?[^\W\d]*")  # O.5, 0.5 kg, about 0.5
# A name has no digit, or three letters in a row, or a first letter unlike a digit; or it is like 1x28 or 2024-05-01.
_NAME = re.compile(r"^\D+$|[^\W\d_]{3}|^[^\W\d_OolI]|^\d+x\d+$|^\d{4}-\d\d-\d\d")
_COMMENT = re.compile(r"\s*(%|#(?!N/A|NV\b|[A-Z/0]+[!?]))")  # #N/A and #DIV/0! are a spreadsheet's errors
_EMPTY_ROW = re.compile(r'(?!""$)[\s,;|"]*')  # a lone "" is how pandas writes a missing value in a single column
_REMARK = re.compile(r"\s#(\s.*)?$")
_PIECE = 4000  # characters of a long line that are split at once
_stripped = lru_cache(maxsize=1024)(str.strip)  # so that equal cells, such as pixels, share one string


class Line(NamedTuple):
    number: int
    text: str

    @property
    def is_comment(self) -> bool:
        return _COMMENT.match(self.text) is not None


def is_number(cell: str) -> bool:
    """Whether a cell is a decimal with either mark, a fraction, a complex number, True, False or a formula."""
    return _NUMBER.fullmatch(cell) is not None or is_formula(cell)


def is_formula(cell: str) -> bool:
    return _FORMULA.fullmatch(cell) is not None


def is_name(cell: str) -> bool:
    """Whether a cell is plainly a name, and not a number that is missing, is mistyped or has a unit."""
    if is_number(cell) or _AMOUNT.fullmatch(cell) or not is_present(cell):
        return False
    return _NAME.search(cell) is not None and cell.lower() not in ("none", "missing", "-", "--", ".", "∞", "-∞")


def split(text: str, delimiter: str) -> list[str]:
    """Return the cells of a line up to the last filled one, without a remark such as "# checked" after numbers."""
    if "#" in text and (remark := _REMARK.search(text)):
        before = text[: remark.start()]
        if before.count('"') % 2 == 0 and any(map(is_number, split(before, delimiter))):
            text = before
    if delimiter == " ":
        text = re.sub(r"\s\s+|[^\S ]", " ", text.strip())
    try:
        pieces = csv.reader(_pieces(text, delimiter), delimiter=delimiter, skipinitialspace=True)
        cells = [_stripped(cell) for piece in pieces for cell in piece or [""]]
    except csv.Error:  # a cell of over 100,000 characters
        return [text]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _pieces(text: str, delimiter: str) -> Iterator[str]:
    """Cut a long line at delimiters, since each cell takes 50 bytes until it is shared. Quotes may hide a delimiter."""
    start, has_quotes = 0, '"' in text
    while not has_quotes and (end := text.find(delimiter, start + _PIECE)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def lines_of(data: bytes) -> Iterator[Line]:
    """Yield every line that holds more than delimiters."""
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8", "surrogateescape")
    for number, text in enumerate(stream, start=1):
        if not _EMPTY_ROW.fullmatch(text):
            yield Line(number, text.rstrip("\n").replace("\N{MINUS SIGN}", "-"))


def find_delimiter(rows: list[Line], decimal: str | None) -> str:
    """Return the delimiter that leaves most digits inside numbers. The lower rows, past any title, count first."""
    middle = len(rows) // 2

    def evidence(delimiter: str) -> tuple[int, bool, bool, int]:
        numbers = ["".join(filter(is_number, split(row.text[:1000], delimiter))) for row in rows]
        digits = [sum(map(str.isalnum, text)) for text in numbers]
        occurs = any(delimiter in row.text for row in rows[middle:])
        return sum(digits[middle:]), delimiter != decimal, occurs, sum(digits)

    return max(DELIMITERS.values(), key=evidence)
