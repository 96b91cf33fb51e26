"""The numbers and labels of a table. docs/commands.md lists the rules; whatever is left out goes on record."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.labels import is_present
from reports.files.cells import Line, find_delimiter, is_formula, is_number, lines_of, split
from reports.files.columns import Columns, index_columns, label_columns, weight_column
from reports.files.layout import Layout
from reports.files.reading import Reading, shortened
from reports.files.table_text import TableText
from theory.errors import InvalidInput

_HEAD_ROWS = 100  # the delimiter and the header are found from this many rows
_BLOCK_CELLS = 2000  # are converted in one go, if they are all plain numbers
_PLAIN = re.compile(r"[-+.0-9eE]*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_WHOLE_OR_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")


class Table:
    """The cells of delimited text. Call one of `numbers`, `labelled` and `entries`; `reading` then says what was read.

    A table that `has_labels` has at least two columns. Only `entries` takes `ragged` rows.
    """

    def __init__(self, text: TableText, *, has_labels: bool = False, ragged: bool = False) -> None:
        path, data, options, sheet = text
        self.path, self.options = path, options
        self.reading = Reading(source=sheet)
        rows = list(islice((line for line in lines_of(data) if not line.is_comment), _HEAD_ROWS))
        if not any(re.search(r"(?i)\d|true|false|nan|inf", line.text) for line in rows):
            problem = "holds no numbers" if rows else "is empty"
            raise InvalidInput(f"{path} {problem}, apart from any comments: the lines that start with # or %")
        self.delimiter = options.delimiter or find_delimiter(rows, options.decimal)
        head = list(takewhile(lambda line: line.number <= rows[-1].number, lines_of(data)))
        self.layout = layout = Layout(path, head, self.delimiter, options)
        self.reading.header_line = layout.header.number if layout.header else None
        if not has_labels:
            self._refuse_lone_decimal_commas(data)
        self.width = max(layout.width, len(layout.names))
        if ragged:
            self.width = max(len(split(line.text, self.delimiter)) for line in lines_of(data) if self._is_data(line))
        self.line_numbers: list[int] = []
        # The rows are counted first, since an array that grows takes twice the memory while it moves.
        self.cells = np.full((sum(map(self._is_data, lines_of(data))), self.width), "", dtype=object)
        for line in lines_of(data):
            self._store(line, ragged)
        self.reading.rows = len(self.cells)
        margin = next((c for c in range(self.width) if layout.name(c) or any(self.cells[:, c])), 0)
        self.columns = range(margin, self.width)
        self.weight_column: int | None = None

    def set_weights_aside(self, wanted: str | None) -> None:
        """Find the column of sample weights, if there is one. It is then neither data nor a label."""
        self.weight_column = weight_column(self.layout, wanted, self.columns)

    def weights(self) -> Array:
        """Return that column, once the samples have been read."""
        return self._floats(np.array([self.weight_column], np.int32)).ravel()

    def numbers(self) -> Array:
        """Return the numbers, (rows, columns)."""
        return self._floats(self._data_columns())

    def labelled(self, wanted: str | None, *, classes: bool = True) -> tuple[Array, NDArray[Any]]:
        """Return one sample a row, and a label or a row of labels for each: numbers, or for `classes` also words."""
        candidates: Sequence[int] = self.columns
        if self.weight_column is not None and len(candidates) > 1:
            candidates = [column for column in candidates if column != self.weight_column]
        columns = label_columns(self.layout, wanted, candidates)
        if self.weight_column in columns:
            raise InvalidInput(f"{self.path}: one column cannot hold both the labels and the sample weights")
        numbers, names = [column + 1 for column in columns], filter(None, map(self.layout.name, columns))
        self.reading.label_column = numbers if len(numbers) > 1 else numbers[0]
        self.reading.label_name = ascii(", ".join(names))[1:-1] or None
        x, labels = self._floats(self._data_columns(columns)), self.cells[:, columns]
        shape = labels.shape if len(columns) > 1 else -1
        if not classes or all(map(is_number, labels.flat)):
            return x, self._floats(np.array(columns, np.int32)).reshape(shape)
        for (row, place), cell in np.ndenumerate(labels):
            if not is_present(cell):
                raise self._error(row, columns[place], "holds no label")
        return x, labels.astype(str).reshape(shape)

    def entries(self) -> list[list[str]]:
        """Return the numbers as exact text: 0.1, 1/3, 1e-400, 1.5-2j or sqrt(2). Short rows end in 0."""
        columns = self._data_columns()
        for cells in self.cells:
            last_filled = np.flatnonzero(cells).max(initial=columns[0])
            cells[last_filled + 1 :] = "0"
        return [[self._entry(row, column) for column in columns] for row in range(len(self.cells))]

    def _is_data(self, line: Line) -> bool:
        return line.number >= self.layout.first.number and not line.is_comment

    def _store(self, line: Line, ragged: bool) -> None:
        """Fill the next row of `cells` if the line is data. Put any other line on record."""
        cells, where = split(line.text, self.delimiter), f"{self.path}, line {line.number}"
        if not self._is_data(line):
            fits = len(cells) == self.width and any(map(is_number, cells)) and re.match(r"[#%]\w", line.text)
            if fits and not is_number(self.layout.typical_cells[0]):
                raise InvalidInput(f"{where}: {cells[0]!r} may name a row or start a comment; quote it, or delete it")
            if line != self.layout.header:
                self.reading.skip(f"line {line.number}", line.text.strip(" \t,;"))
            return
        is_short = len(cells) < self.layout.width and line.text.count(self.delimiter) < self.width - 1
        if len(cells) > self.width or (is_short and not ragged):
            raise InvalidInput(
                f"{where}: the row has {len(cells)} entries, but line {self.layout.typical.number} has {self.width}. "
                "Fill every cell, start a note with #, or pass --delimiter or --decimal"
            )
        self.cells[len(self.line_numbers), : len(cells)] = cells
        self.line_numbers.append(line.number)

    def _data_columns(self, labels: Sequence[int] = ()) -> Columns:
        """Return the columns that are neither index, label nor weight, and settle the decimal mark."""
        aside = np.array([*labels] if self.weight_column is None else [*labels, self.weight_column], np.int32)
        others = np.arange(self.columns.start, self.width, dtype=np.int32)
        others = others[~np.isin(others, aside)]
        index = index_columns(self.layout, self.cells, others, self.columns[0])
        for column in index:
            self.reading.skip(f"column {column + 1} as an index", self.layout.name(column))
        columns: Columns = others[~np.isin(others, index)]
        if not columns.size:
            raise InvalidInput(f"{self.path} has no column of data besides its index or labels")
        self.reading.columns = len(columns)
        self.mark = self.options.decimal or self._decimal_mark(np.concatenate([columns, aside]))
        return columns

    def _decimal_mark(self, columns: Columns) -> str:
        """The first number that can be read in one way only decides. 1.240 and 1,240 can be read in two."""
        doubtful: dict[int, int] = {}  # a row for each column
        for row, cells in enumerate(self.cells):
            for column in columns if re.search("[.,]", "".join(cells)) else []:
                if _THOUSANDS.fullmatch(cells[column]):
                    doubtful.setdefault(column, row)
                elif is_number(cells[column]) and re.search("[.,]", cells[column]):
                    return max(".,", key=cells[column].rfind)
        usual = "," if self.delimiter == ";" else "."
        certain = self.reading.source or (self.delimiter == "," and self.width > 2)
        for column, row in doubtful.items():
            beside_whole_numbers = any(cell.isdecimal() and len(cell) > 1 for cell in self.cells[:, column])
            if usual not in self.cells[row, column] or (beside_whole_numbers and not certain):
                raise self._error(row, column, "may have decimals or thousands; pass --decimal . or --decimal ,")
        return usual if doubtful else "."

    def _refuse_lone_decimal_commas(self, data: bytes) -> None:
        """One column with decimal commas looks like two of whole numbers, unless the line above names two."""
        layout, options = self.layout, self.options
        named = len(layout.names) == 2 and layout.above[-1] == layout.header
        if self.delimiter != "," or options.delimiter or options.decimal or named or layout.first == layout.rows[-1]:
            return
        example = next((line for line in layout.rows if self._is_data(line) and "," in line.text), None)
        rows = (line.text.strip() for line in lines_of(data) if self._is_data(line))
        if example and all(map(_WHOLE_OR_DECIMAL_COMMA.fullmatch, rows)):
            raise InvalidInput(
                f"{self.path}, line {example.number}: {example.text!r} may be two numbers or one with a decimal comma; "
                "pass --delimiter , for two columns or --decimal , for one"
            )

    def _floats(self, columns: Columns) -> Array:
        numbers = np.empty((len(self.cells), len(columns)))
        height = 1 + _BLOCK_CELLS // len(columns)
        for top, left in product(range(0, len(numbers), height), range(0, len(columns), _BLOCK_CELLS)):
            rows, part = slice(top, top + height), slice(left, left + _BLOCK_CELLS)
            block = self.cells[rows, columns[part]]
            with suppress(ValueError):
                if self.mark == "." and _PLAIN.fullmatch("".join(block.flat)):
                    numbers[rows, part] = block
                    continue
            for row in range(top, top + len(block)):
                numbers[row, part] = [float(self._entry(row, column, real=True)) for column in columns[part]]
        for row, position in np.argwhere(np.isinf(numbers))[:1]:
            raise self._error(row, columns[position], "is not finite; every entry must be a finite number")
        return numbers

    def _entry(self, row: int, column: int, *, real: bool = False) -> str:
        """Return a number as Python spells it. Thousands separators are read only if --decimal has named the mark."""
        cell: str = self.cells[row, column]
        if not is_present(cell):
            problem = "is not finite" if cell else "is empty"
            raise self._error(row, column, f"{problem}; every entry must be a finite number")
        if not is_number(cell):
            flags = ". --header skips a header, --index a first column of names, and --label-column names the labels"
            raise self._error(row, column, "is not a number such as -1.5 or 2e-3" + (flags if row == 0 else ""))
        if is_formula(cell):
            if real:
                raise self._error(row, column, "is a formula; write it as a number such as -1.5 or 2e-3")
            return cell
        separator = "," if self.mark == "." else "."
        whole, mark, decimals = cell.lower().partition(self.mark)
        if self.options.decimal and _THOUSANDS.fullmatch(whole):
            whole = whole.replace(separator, "")
        entry = whole + mark + decimals
        if separator in entry or re.search(r"[.,]\d+[.,]", entry):
            problem = f"does not fit the decimal mark {self.mark!r}; thousands separators are read only with --decimal"
            raise self._error(row, column, problem)
        if real and re.search("[/ij]", entry):
            raise self._error(row, column, "is not a real number such as -1.5 or 2e-3")
        entry = entry.replace(",", ".").replace(" ", "").replace("i", "j").strip("()")
        return {"true": "1", "false": "0"}.get(entry, entry)

    def _error(self, row: int, column: int, problem: str) -> InvalidInput:
        place = f"{self.path}, line {self.line_numbers[row]}, column {column + 1}"
        cell = self.cells[row, column]
        return InvalidInput(f"{place}: {shortened(cell) if cell else 'the cell'} {problem}")
