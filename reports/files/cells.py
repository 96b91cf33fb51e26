"""Splitting delimited text into cells, and reading the numbers in them."""

import csv
import json
import math
import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from theory.errors import InvalidInput

MAX_BYTES = 100_000_000

_DELIMITERS = {"semicolon": ";", "tab": "\t", "comma": ",", "space": " ", "pipe": "|"}  # the first wins a tie
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_SHEET_ERROR = r"#(?:N/A|NV\b|[A-Z/0]+[!?])"
_NOT_FINITE = re.compile(rf"[-+]?(nan|inf|infinity|∞)|n/?a|<na>|null|none|missing|[-?]|{_SHEET_ERROR}", re.IGNORECASE)
_COMMENT = re.compile(rf"^\s*%.*|(?:^|(?<=[\s\d.,;]))(?!{_SHEET_ERROR})#.*")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    """Tell a word from a number, and from the marks that stand for a missing or infinite one."""
    return bool(cell) and not is_number(cell) and not _NOT_FINITE.fullmatch(cell)


def read_rows(path: Path, delimiter: str | None, decimal: str | None) -> tuple[list[Row], str]:
    """Return the rows that are neither empty nor comments, and the delimiter: the one that yields most numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(
            f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for text; save it as .npy or .npz"
        )
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InvalidInput(f"{path} is not text; give delimited text, or a .npy, .npz, .pt or .pth file")
    lines = [
        (number, _COMMENT.sub("", line) if "#" in line or "%" in line else line)
        for number, line in enumerate(re.split(r"\r\n?|\n", text.replace("\N{MINUS SIGN}", "-")), start=1)
    ]
    lines = [(number, line) for number, line in lines if line.strip()]
    if delimiter is None:
        sample = [(number, line[:10_000]) for number, line in lines[:50] + lines[-50:]]
        delimiter = max(
            (mark for mark in _DELIMITERS.values() if mark != decimal),
            key=lambda mark: _evidence(list(_split(path, sample, mark)), mark),
        )
    delimiter = _DELIMITERS.get(delimiter.lower(), "\t" if delimiter == r"\t" else delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InvalidInput(f"--delimiter {delimiter!r} must be one character, or one of {', '.join(_DELIMITERS)}")
    return list(_split(path, lines, delimiter)), delimiter


def _evidence(rows: list[Row], delimiter: str) -> tuple[bool, int]:
    """Rank a delimiter. Semicolons and tabs in most rows settle it, since a decimal comma also parts digits."""
    numeric = [row.cells for row in rows if any(map(is_number, row.cells))]
    parted = sum(len(cells) > 1 and not cells[0].endswith(",") for cells in numeric)
    width = statistics.mode(map(len, reversed(numeric))) if numeric else 0
    regular = sum(sum(map(is_number, cells)) for cells in numeric if len(cells) == width)
    return delimiter in ";\t" and 2 * parted > len(rows), regular


def _split(path: Path, lines: list[tuple[int, str]], delimiter: str) -> Iterator[Row]:
    for number, line in lines:
        plain = " ".join(line.split()) if delimiter == " " else line
        try:
            cells = plain.split(delimiter)
            if '"' in line:
                cells = next(csv.reader([plain], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise InvalidInput(f"{path}, line {number}: {error}") from None
        cells = [cell.strip() for cell in cells]
        if any(cells) or cells == [""]:  # a lone "" is how pandas writes a missing value in a single column
            yield Row(number, cells)


def read_numbers(path: Path, rows: list[Row], columns: list[int], delimiter: str, decimal: str | None) -> list[float]:
    """Return the cells of these columns, row by row. The first that is not a finite number is an error."""

    def fail(row: Row, column: int, problem: str) -> ValueError:
        heading = row is rows[0] and (not row.cells[0] or is_text(row.cells[column]))
        advice = ". If this line is a title or a header, pass --header" * heading
        return ValueError(f"{path}, line {row.line}, column {column + 1}: {problem}{advice}")

    numbers: list[float] = []
    marks = {decimal} if decimal else set()
    grouped, decided = None, bool(decimal) or delimiter == ";"
    for row in rows:
        for column in columns:
            cell = row.cells[column]
            if not cell:
                raise fail(row, column, "the cell is empty; every entry must be a finite number")
            number = float(cell.replace(",", ".")) if is_number(cell) else math.nan
            if math.isnan(number) and is_text(cell):
                advice = "; remove the thousands separators" * is_number(re.sub(r"[.,'\s](?=\d{3})", "", cell))
                raise fail(row, column, f"{cell[:40]!r} is not a number such as -1.5 or 2e-3{advice}")
            if not math.isfinite(number):
                raise fail(row, column, f"{cell[:40]!r} is not finite; every entry must be a finite number")
            numbers.append(number)
            if mark := "." if "." in cell else "," if "," in cell else None:
                marks.add(mark)
                if len(marks) > 1:
                    other = "comma" if mark == "." else "point"
                    problem = f"{cell!r} does not fit the decimal {other} in use; remove any thousands separators"
                    raise fail(row, column, problem)
                if decided or not _GROUPED.fullmatch(cell):
                    decided = True
                elif grouped is None:
                    grouped = fail(
                        row,
                        column,
                        f"the comma in {cell!r} may mark decimals or thousands; pass --decimal , or remove it",
                    )
    if grouped and not decided:
        raise grouped
    return numbers
