"""Telling the data in delimited text from its title, header row, index columns and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from reports.files.cells import Row, is_number, is_text, read_numbers, read_rows
from theory.errors import InvalidInput

_INDEX_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|index|level_\d+|row|id", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LABEL_NAMES = ("y", "label", "labels", "class", "target")
_DAMAGED_NUMBER = re.compile(r"(?!.*[^\W\d_]{2})[^\w\s]*\d.*")  # starts like a number and holds no word


@dataclass(frozen=True)
class TextOptions:
    """The flags that settle how text is read. None leaves a point to the file, which must then be unambiguous."""

    header: bool | None = None
    index: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InvalidInput(f"--decimal {self.decimal!r} must be . or ,")


def read_table(path: Path, options: TextOptions) -> Array:
    """Return the numbers of a text file, (rows, columns)."""
    table = _Table(path, options)
    table.refuse_lone_decimal_commas()
    return table.numbers(table.data_columns())


def read_labelled_table(path: Path, options: TextOptions, label_column: str | None) -> tuple[Array, NDArray[Any]]:
    """Return one sample a row, and their labels: numbers, or words in lower case."""
    table = _Table(path, options)
    label = table.label_column(label_column)
    samples = table.numbers(table.data_columns(label))
    if all(is_text(row.cells[label]) for row in table.body):
        labels = np.array([unicodedata.normalize("NFKC", row.cells[label]).casefold() for row in table.body])
    else:
        labels = table.numbers([label])[:, 0]
    values = np.unique(labels)
    if len(values) > 2:
        raise InvalidInput(
            f"{path}, column {label + 1}: labels must take two values, and these take {len(values)} "
            f"({', '.join(map(str, values[:4]))}{', ...' * (len(values) > 4)}); --label-column names another column"
        )
    return samples, labels


class _Table:
    """A file's rows, split into `names` (its header, or None) and `body`, all of one width."""

    def __init__(self, path: Path, options: TextOptions) -> None:
        self.path, self.options = path, options
        rows, self.delimiter = read_rows(path, options.delimiter, options.decimal)
        numeric = [row for row in rows if any(map(is_number, row.cells))] or [
            row for row in rows if not all(map(is_text, filter(None, row.cells)))
        ]
        if not numeric:
            damaged = next((row for row in rows if any(map(_DAMAGED_NUMBER.fullmatch, row.cells))), None)
            if damaged:
                read_numbers(path, [damaged], list(range(len(damaged.cells))), self.delimiter, options.decimal)
            raise InvalidInput(f"{path} holds no numbers" if rows else f"{path} is empty, or holds only comments")
        # The later rows show what data looks like, since no title or header is among them.
        later = numeric[len(numeric) // 2 :]
        width = Counter(_filled_width(row) for row in numeric).most_common(1)[0][0]
        self.words = {c for c in range(width) if all(c < len(row.cells) and is_text(row.cells[c]) for row in later)}
        self.names, self.body = self._split_header(rows, width)
        self.height, self.width = len(rows), self._common_width()
        margin = min(map(_margin, self.body))  # a sheet's table need not start in its first column
        self.columns = list(range(min(margin, _margin(Row(0, self.names))) if self.names else margin, self.width))

    def _split_header(self, rows: list[Row], width: int) -> tuple[list[str] | None, list[Row]]:
        start = self._first_data_row(rows, width)
        first, body, wanted = rows[start], rows[start:], self.options.header
        names = next((row.cells for row in rows[:start][::-1] if self._names_columns(row, body, width)), None)
        margin = min(_margin(row) for row in body)
        numbered = [cell for c, cell in enumerate(first.cells) if cell and c not in self.words]
        counted = _counts_from(0, numbered) and len(body) > 1
        if wanted is False:
            return None, body
        above_index = counted and (_margin(first) > margin or self._is_short_header(first, body[1:]))
        if above_index or (wanted and names is None):
            names, body = first.cells, body[1:]
        elif counted and names is None:
            raise InvalidInput(
                f"{self.path}, line {first.line}: {', '.join(numbered[:4])}{', ...' * (len(numbered) > 4)} may be data "
                "or the column numbers that pandas writes; pass --header to skip the line or --no-header to read it"
            )
        if not body:
            raise InvalidInput(f"{self.path} holds no numbers below its header on line {first.line}")
        if names and self._is_short_header(Row(0, names), body):
            names = ["", *names]
        return names, body

    def _first_data_row(self, rows: list[Row], width: int) -> int:
        """Skip titles and headers. Between a header and the data, a row with a number or a gap is damaged data."""
        start = next((i for i, row in enumerate(rows) if any(row.cells) and not self._is_heading(row, width)), 0)
        while start and not any(rows[start - 1].cells):
            start -= 1
        if start > 1 and self.delimiter != " ":
            header, last = rows[start - 2 : start]
            numbers = any(is_number(cell) or re.search(r"\d[.,]\d", cell) for cell in last.cells)
            if numbers and self._names_columns(header, rows[start:], width) and "0" not in last.cells:
                return start - 1
        return start

    def _is_heading(self, row: Row, width: int) -> bool:
        """Tell a title or a named header from data. A row with a slip in one cell is data, and is reported later."""
        filled = [cell for cell in row.cells if cell]
        words = [cell for c, cell in enumerate(row.cells) if is_text(cell) and c not in self.words]
        words += [cell for cell in filled if cell.lower() in _LABEL_NAMES]
        numbers = [cell for cell in filled if not is_text(cell)]
        if not numbers and not any(map(_DAMAGED_NUMBER.fullmatch, words)):
            return True
        if not words or all(map(_DAMAGED_NUMBER.fullmatch, words)):
            return False
        if self.options.header is not False and len(numbers) > 1 and _counts_from(0, numbers):
            return True
        prose = is_text(filled[0]) or len(words) >= len(numbers)
        return not numbers or (prose and _filled_width(row) != width) or numbers == ["0"]

    def _names_columns(self, row: Row, body: list[Row], width: int) -> bool:
        """Tell a header from a title. Above a single column, a header is one word."""
        if width == 1 and " " in row.cells[0]:
            return False
        short = (width > 2 or bool(self.options.index)) and self._is_short_header(row, body)
        return _filled_width(row) >= width or short

    def _is_short_header(self, header: Row, body: list[Row]) -> bool:
        """R's write.table, and pandas' to_string, leave out the header's cell above the index."""
        if len(header.cells) != len(body[0].cells) - 1:
            return False
        index = [row.cells[0] for row in body]
        return bool(self.options.index) or _counts_from(0, index) or _counts_from(1, index)

    def _common_width(self) -> int:
        width = Counter(map(_filled_width, self.body)).most_common(1)[0][0] or 1
        if self.names and all(len(row.cells) == len(self.names) for row in self.body):
            width = max(width, _filled_width(Row(0, self.names)))
        model = next((row for row in self.body if _filled_width(row) == width), self.body[0])
        for row in self.body:
            if len(row.cells) < width or _filled_width(row) > width:
                commas = self.delimiter == "," and max(width, len(row.cells)) == 2
                raise InvalidInput(
                    f"{self.path}, line {row.line}: the row has {_filled_width(row)} entries, but line {model.line} "
                    f"has {width}{'; if the commas mark decimals, pass --decimal ,' * commas}"
                )
        if self.names and len(self.names) < width:
            self.names = None
        return width

    def refuse_lone_decimal_commas(self) -> None:
        """One column with decimal commas looks like two columns of integers."""
        if self.delimiter != "," or self.options.delimiter or self.options.decimal or self.names or len(self.body) < 2:
            return
        lines = [",".join(row.cells) for row in self.body]
        # Four digits in two rows are a 2 x 2 image far more often than a signal of two numbers.
        tiny = len(lines) == self.height == 2 and all(re.fullmatch(r"-?\d,\d", line) for line in lines)
        if not tiny and all(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", line) for line in lines):
            raise InvalidInput(
                f"{self.path}, line {self.body[0].line}: {lines[0]!r} may be two numbers or one with a decimal comma; "
                "pass --delimiter , for two columns or --decimal , for one"
            )

    def label_column(self, wanted: str | None) -> int:
        names = [name.casefold() for name in self.names or []]
        if wanted is None:
            named = [c for c in self.columns if names and names[c] in _LABEL_NAMES]
            if len(named) > 1:
                raise InvalidInput(f"{self.path}: several columns are named like labels; choose with --label-column")
            return named[0] if named else self.columns[-1]
        if wanted.casefold() in names[: self.width] and not wanted.isdecimal():
            return names.index(wanted.casefold())
        if wanted.lower() in ("first", "last"):
            return self.columns[-1] if wanted.lower() == "last" else self.columns[self._named_index_count()]
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            return int(wanted) - 1
        raise InvalidInput(
            f"--label-column {wanted!r} must be first, last, a number from 1 to {self.width} or a name in the header "
            f"of {self.path}"
        )

    def _named_index_count(self) -> int:
        """Count the leading columns that the header or --index marks as an index."""
        count, names = 0, self.names
        while names and count < len(self.columns) - 1 and _INDEX_NAME.fullmatch(names[self.columns[count]]):
            count += 1
        if self.options.index is None:
            return count
        return min(max(count, 1), len(self.columns) - 1) if self.options.index else 0

    def data_columns(self, label: int | None = None) -> list[int]:
        """Return the columns that are neither index nor label."""
        skipped = self._named_index_count()
        columns = [c for c in self.columns[skipped:] if c != label]
        if self.options.index is None and len(columns) > 1 and columns[0] == self.columns[0]:
            cells = [row.cells[columns[0]] for row in self.body]
            numbered = self.names and _counts_from(0, [self.names[c] for c in columns[1:]])
            worded = all(_DATE.match(cell) or (is_text(cell) and not _DAMAGED_NUMBER.fullmatch(cell)) for cell in cells)
            if numbered or (worded and (self.names or len(cells) > 1)):
                return columns[1:]
            if self._may_be_index(cells, columns[1:]):
                raise InvalidInput(
                    f"{self.path}, column {columns[0] + 1}: {', '.join(cells[:4])}{', ...' * (len(cells) > 4)} may be "
                    "data or the row numbers that pandas writes; pass --index to skip it or --no-index to read it"
                )
        if not columns or (self.options.index and not skipped):
            raise InvalidInput(f"{self.path} has no column of data besides its index or labels")
        return columns

    def _may_be_index(self, cells: list[str], others: list[int]) -> bool:
        """An index counts the rows or, after a shuffle or a filter, is the only column of distinct whole numbers."""
        if len(cells) < 3:
            return len(cells) == 2 and _counts_from(0, cells)
        if _counts_from(0, cells) or _counts_from(1, cells):
            return True
        distinct = len(set(cells)) == len(cells) and all(cell.isdecimal() for cell in cells)
        return distinct and all(any(not row.cells[c].lstrip("+-").isdecimal() for row in self.body) for c in others)

    def numbers(self, columns: list[int]) -> Array:
        values = read_numbers(self.path, self.body, columns, self.delimiter, self.options.decimal)
        return np.reshape(values, (len(self.body), len(columns)))


def _counts_from(first: int, cells: Sequence[str]) -> bool:
    return bool(cells) and all(cell == str(number) for number, cell in enumerate(cells, start=first))


def _filled_width(row: Row) -> int:
    """Count the cells up to the last that is not empty, as a trailing delimiter adds none."""
    width = len(row.cells)
    while width and not row.cells[width - 1]:
        width -= 1
    return width


def _margin(row: Row) -> int:
    return next((c for c, cell in enumerate(row.cells) if cell), 0)
