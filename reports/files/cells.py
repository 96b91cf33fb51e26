"""Splitting delimited text into rows of cells, a line at a time, and telling what a cell holds."""

import csv
import io
import itertools
import json
import re
import statistics
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from theory.errors import InvalidInput

DELIMITERS = {"semicolon": ";", "tab": "\t", "comma": ",", "space": " ", "pipe": "|"}  # the first wins a tie
LONG, _SHORT = 10_000, 8  # characters of a line that is handled in pieces, and of a cell that is likely to recur

_SIZE = r"(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
_PART = rf"(\d+/\d+|{_SIZE})"
REAL = re.compile(rf"[-+]?{_SIZE}", re.IGNORECASE | re.ASCII)
_NUMBER = re.compile(rf"[-+]?{_PART}|\(?([-+]?{_PART} ?(?=[-+]))?[-+]? ?{_PART}[ij]\)?|true|false", REAL.flags)
_SHEET_ERROR = r"#(?:N/A|NV\b|[A-Z/0]+[!?])"
_MISSING = re.compile(rf"[-+]?(nan|inf|infinity|∞)|n/?a|<na>|null|none|missing|[-?]|{_SHEET_ERROR}", re.IGNORECASE)
_COMMENT = re.compile(rf"\s*(?!{_SHEET_ERROR})[#%]")
_REMARK = re.compile(rf"(?<=[\s\d.,;])#(?=\s|$)|(?<=[ \d.])(?<![,;] )(?!{_SHEET_ERROR})#(?!\d)")  # "#2" is a name
# Forms that look like a table, and mean another array.
_NOT_TABLES = {
    re.compile(r"\s*([\d.]+[eE][-+]?\d+\s*\*|Columns? \d+( (through|and) \d+)?:?|Diagonal Matrix)\s*$"): (
        "belongs to MATLAB's display form, which scales, rounds and wraps the numbers; use writematrix or save"
    ),
    re.compile(r"# type: .*(sparse|diagonal|permutation|range)"): "is not stored as a table; use Octave's save -v7",
}


class Row(NamedTuple):
    line: int
    cells: list[str]
    remark: str = ""  # a comment that followed the cells
    is_comment: bool = False


def is_number(cell: str) -> bool:
    """Tell a decimal, a fraction, a complex number, True or False."""
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    """Tell a word from a number, and from the marks that stand for a missing or infinite one."""
    return bool(cell) and not is_number(cell) and not _MISSING.fullmatch(cell)


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line and len(line) > LONG:  # a string for every short cell would take many times the line's size
        cell, seen = (
            r"(\S+)" if delimiter == " " else "(?:^|{0})([^{0}]*)".format(re.escape(delimiter)),
            dict[str, str](),
        )
        texts = (match[1].strip() for match in re.finditer(cell, line))
        return [seen.setdefault(text, text) if len(text) < _SHORT else text for text in texts]
    if '"' not in line:
        return line.split() if delimiter == " " else list(map(str.strip, line.split(delimiter)))
    plain = " ".join(line.split()) if delimiter == " " else line
    return [cell.strip() for cell in next(csv.reader([plain], delimiter=delimiter, skipinitialspace=True))]


def text_rows(path: Path, data: bytes, delimiter: str) -> Iterator[Row]:
    """Yield the rows that are not empty. A comment line is one cell."""
    for number, line in _lines(path, data):
        try:
            row = _row(number, line, delimiter)
        except csv.Error as error:
            raise InvalidInput(f"{path}, line {number}: {error}") from None
        for form, problem in _NOT_TABLES.items():
            if form.match(line):
                raise InvalidInput(f"{path}, line {number}: {line.strip()!r} {problem}")
        if any(row.cells) or row.cells == [""]:  # a lone "" is how pandas writes a missing value in a single column
            yield row


def find_delimiter(path: Path, data: bytes, decimal: str | None) -> str:
    """Return the delimiter that yields most numbers in the first and last lines."""
    lines = (line[:LONG] for _, line in _lines(path, data) if not _COMMENT.match(line))
    first = list(itertools.islice(lines, 50))
    sample = [*first, *deque(lines, maxlen=50)]

    def evidence(mark: str) -> tuple[bool, int]:
        rows = (_row(0, line, mark).cells for line in sample)
        counts = [(len(row), sum(map(is_number, row)), row[0].endswith(",")) for row in rows if any(row)]
        numeric = [count for count in counts if count[1]]
        width = statistics.mode(size for size, _, _ in numeric[::-1]) if numeric else 0
        # Semicolons and tabs in most rows settle it, since a decimal comma also parts digits.
        settled = mark in ";\t" and 2 * sum(size > 1 and not comma for size, _, comma in numeric) > len(counts)
        return settled, sum(numbers for size, numbers, _ in numeric if size == width)

    return max((mark for mark in DELIMITERS.values() if mark != decimal), key=evidence)


def _row(number: int, line: str, delimiter: str) -> Row:
    if _COMMENT.match(line):
        return Row(number, [line.strip()], is_comment=True)
    if "#" in line and (mark := _REMARK.search(line)):
        before, remark = line[: mark.start()], line[mark.start() :].strip()
        cells, after = split(before, delimiter), split(remark, delimiter)
        in_a_name = len(after) > 1 and (delimiter != " " or any(map(is_number, after)))
        if before.count('"') % 2 == 0 and (any(map(is_number, cells)) or not in_a_name):
            return Row(number, cells, remark)
    return Row(number, split(line, delimiter))


def _lines(path: Path, data: bytes) -> Iterator[tuple[int, str]]:
    not_text = InvalidInput(f"{path} is not text; give delimited text, or a .npy, .npz, .pt, .mat, .mtx or .xlsx file")
    try:
        for number, line in enumerate(
            io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "surrogateescape")
        ):
            if "\0" in line:
                raise not_text
            if not line.isspace():
                yield number + 1, line.replace("\N{MINUS SIGN}", "-")
    except UnicodeError:
        raise not_text from None
