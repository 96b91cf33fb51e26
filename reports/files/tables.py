"""The numbers, labels and index of a table. Whatever is left out goes on record."""

import itertools
import math
import re
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from reports.files.cells import LONG, REAL, Row, find_delimiter, is_number, is_word, split, text_rows
from reports.files.containers import sheet_rows
from reports.files.layout import DAMAGED, LABEL_NAMES, Layout, counts_from, filled_width, listed, names_a_label
from reports.files.reading import Reading, TextOptions
from theory.errors import InvalidInput

MAX_BYTES = 100_000_000

_HEAD_CELLS, _HEAD_ROWS = 5000, 4  # the layout is taken from this much of a table, and the rest streams past
_MOST_WORDS = 1000  # of a column of row names, kept to see whether they repeat
_UNNAMED = re.compile(r"|unnamed: \d+(\.\d+)?|level_\d+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d{1,4}([./-])\d\d?\1\d{1,4}(?!\S)")
_VALUE = re.compile(r"yes|no|[-+]?[\d.,]+ [^\W\d_]{1,3}|[-+]?\d*[.,]\d+[^\W\d_]+", re.IGNORECASE)  # as in "5 kg"
_TOTALS = ("total", "grand total", "sum")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_PLAIN = re.compile(r"[-+.0-9eE]*")


class Table:
    """A text file or a worksheet. Call one of `numbers`, `labelled` and `entries`, once; `reading` then tells of it."""

    def __init__(self, path: Path, options: TextOptions) -> None:
        self.path, self.options, self.reading = path, options, Reading()
        self.delimiter, self.reading.source, self._rest = open_rows(path, options)
        head, cells, numeric = [], 0, 0
        for row in self._rest:
            head.append(row)
            if any(map(is_number, row.cells)):
                cells, numeric = cells + len(row.cells), numeric + 1
            if cells > _HEAD_CELLS and numeric >= _HEAD_ROWS:
                break
        self.layout = layout = Layout(path, head, self.delimiter, options.header, options.index)
        self._rest = itertools.chain(head, self._rest)
        self.names = [name.casefold() for name in layout.header.cells[: layout.width]] if layout.header else []
        self.reading.header_line = layout.header.line if layout.header else None
        self._marks = {options.decimal} if options.decimal else set()
        self._comma_is_decimal = bool(options.decimal) or self.delimiter == ";"
        self._doubt: InvalidInput | None = None

    def numbers(self) -> Array:
        """Return the numbers, (rows, columns)."""
        self._refuse_lone_decimal_commas()
        return self._read(None)[0]

    def labelled(self, label_column: str | None) -> tuple[Array, NDArray[Any]]:
        """Return one sample a row, and their labels: numbers, or words in lower case."""
        label = self._label_column(label_column)
        self.reading.label_column = label + 1
        self.reading.label_name = ascii(self.names[label])[1:-1] if self.names else None
        return self._read(label)

    def entries(self) -> list[list[str]]:
        """Return rows of any lengths, as text that no float has rounded: 0.1, 1/3, 1e-400 or 1.5-2j."""
        self._refuse_lone_decimal_commas()
        columns = self._data_columns(None)
        rows = [
            [self._entry(row, c) for c in range(columns[0], max(filled_width(row), columns[0] + 1))]
            for row in self._rows(columns[0], ragged=True)
        ]
        self._refuse_row_numbers(columns, np.array([float(row[0]) for row in rows if row[0].isdecimal()]))
        self.reading.columns = max(map(len, rows))
        return rows

    def _read(self, label: int | None) -> tuple[Array, NDArray[Any]]:
        columns, values, labels = self._data_columns(label), array("d"), array("d")
        pieces = [columns[start : start + LONG] for start in range(0, len(columns), LONG)]
        words: dict[str, int] = {}
        for row in self._rows(columns[0]):
            for piece in pieces:
                values.extend(self._floats(row, piece))
            if label is not None and label in self.layout.words and is_word(word := row.cells[label]):
                labels.append(words.setdefault(unicodedata.normalize("NFKC", word).casefold(), len(words)))
            elif label is not None and label in self.layout.words:
                raise self._fault(row, label, f"{word!r} is missing or a number, where the other labels are words")
            elif label is not None:
                labels.extend(self._floats(row, [label]))
        x, y = np.frombuffer(values).reshape(-1, len(columns)), np.frombuffer(labels)
        self._refuse_row_numbers(columns, x[:, 0])
        self.reading.columns = len(columns)
        return x, np.array(list(words))[y.astype(int)] if words else y

    def _rows(self, first_column: int, *, ragged: bool = False) -> Iterator[Row]:
        """Yield the rows of data, and account for every other line."""
        layout, reading, names, last = self.layout, self.reading, set[str](), 0
        named = first_column > layout.columns[0] and layout.columns[0] in layout.words
        for row in self._rest:
            if row.is_comment or row.line < layout.body[0].line:
                if row.line != reading.header_line:
                    self._skip(row)
                last = last and row.line
                continue
            if last and row.line > last + 1:
                reading.skip(f"empty line {last + 1}" + f" to {row.line - 1}" * (row.line > last + 2))
            if row.remark:
                reading.skip(f"the end of line {row.line}", row.remark)
            size = layout.width if len(row.cells) == layout.width and row.cells[-1] else filled_width(row)
            if not ragged and (len(row.cells) < layout.width or size > layout.width):
                model = next((row for row in layout.body if filled_width(row) == layout.width), layout.body[0])
                commas = self.delimiter == "," and max(layout.width, len(row.cells)) == 2
                raise InvalidInput(
                    f"{self.path}, line {row.line}: the row has {size} entries, but line {model.line} has "
                    f"{layout.width}{'; if the commas mark decimals, pass --decimal ,' * commas}"
                )
            if any(row.cells[: layout.columns[0]]):
                raise self._fault(row, 0, "the rows above start further to the right")
            if named and self._guessed and row.cells[layout.columns[0]].casefold() in _TOTALS:
                raise self._fault(row, layout.columns[0], "this may be a row of totals; delete it, or pass --index")
            if named and len(names) < _MOST_WORDS:
                names.add(row.cells[layout.columns[0]])
            last, reading.rows = row.line, reading.rows + 1
            yield row
        if self._doubt and not self._comma_is_decimal:
            raise self._doubt
        repeat = 2 * len(names) <= min(reading.rows + 1, _MOST_WORDS) and reading.rows > 1
        if (
            names
            and self._guessed
            and not any(map(_DATE.match, names))
            and (repeat or all(map(_VALUE.fullmatch, names)))
        ):
            raise InvalidInput(
                f"{self.path}, column {layout.columns[0] + 1}: {listed(sorted(names))} may be data, labels or names "
                "of rows; write data as numbers, name labels with --label-column, or pass --index to skip the column"
            )

    def _skip(self, row: Row) -> None:
        text = self.delimiter.join(row.cells).strip(self.delimiter)
        cells = split(text.replace('"', ""), self.delimiter) if row.is_comment else []
        fits = 0 in self.layout.words and len(cells) == self.layout.width and any(map(is_number, cells))
        if fits and len(cells[0]) > 1 and text[1] != " ":
            raise self._fault(row, 0, f"{cells[0]!r} may name a row or start a comment; quote it, or delete the line")
        if text.startswith("# name: ") and self.reading.rows:
            raise self._fault(row, 0, "a second Octave variable starts here; use save -v7, and pick one with --key")
        self.reading.skip(f"line {row.line}", text)

    def _floats(self, row: Row, columns: Sequence[int]) -> "array[float]":
        cells = [row.cells[c] for c in columns]
        joined = "".join(cells)
        if _PLAIN.fullmatch(joined) and "," not in self._marks:  # the usual row is read in one go
            try:
                if math.isfinite(sum(numbers := array("d", map(float, cells)))):
                    self._marks.update("." * ("." in joined))
                    return numbers
            except ValueError:
                pass
        numbers = array("d")
        for c in columns:
            if not REAL.fullmatch(entry := self._entry(row, c)):
                raise self._fault(row, c, f"{row.cells[c][:40]!r} is not a real number such as -1.5 or 2e-3")
            numbers.append(float(entry))
            if math.isinf(numbers[-1]):
                raise self._fault(row, c, f"{entry[:40]!r} is not finite; every entry must be a finite number")
        return numbers

    def _entry(self, row: Row, column: int) -> str:
        cell = row.cells[column] if column < len(row.cells) else ""
        if is_word(cell):
            advice = "; remove the thousands separators" * is_number(re.sub(r"[.,'\s](?=\d{3})", "", cell))
            raise self._fault(row, column, f"{cell[:40]!r} is not a number such as -1.5 or 2e-3{advice}")
        if not is_number(cell):
            problem = f"{cell!r} is not finite" if cell else "the cell is empty"
            raise self._fault(row, column, f"{problem}; every entry must be a finite number")
        if mark := "." if "." in cell else "," if "," in cell else "":
            self._marks.add(mark)
            if len(self._marks) > 1:
                other = "comma" if mark == "." else "point"
                problem = f"{cell!r} does not fit the decimal {other} in use; remove any thousands separators"
                raise self._fault(row, column, problem)
            if not _GROUPED.fullmatch(cell):
                self._comma_is_decimal = True
            elif not self._doubt:
                problem = f"the comma in {cell!r} may mark decimals or thousands; pass --decimal , or remove it"
                self._doubt = self._fault(row, column, problem)
        entry = cell.lower().replace(",", ".").replace(" ", "").replace("i", "j").strip("()")
        return {"true": "1", "false": "0"}.get(entry, entry)

    def _fault(self, row: Row, column: int, problem: str) -> InvalidInput:
        heading = row is self.layout.body[0] and (not row.cells[0] or any(map(is_word, row.cells[column : column + 1])))
        advice = ". If this line is a title or a header, pass --header" * heading
        if heading and column in self.layout.words and column > self.layout.columns[0]:
            advice = ". Only the labels, and row names in the first column, may be words"
        return InvalidInput(f"{self.path}, line {row.line}, column {column + 1}: {problem}{advice}")

    def _label_column(self, wanted: str | None) -> int:
        layout, names = self.layout, self.names
        if wanted is None:
            named = [c for c in layout.columns if names and names[c] in LABEL_NAMES]
            if layout.commented or len(named) > 1:  # y after x is a coordinate
                named = [c for c in named if names[max(c - 1, 0) : c + 1] != ["x", "y"]]
            if len(named) > 1:
                raise InvalidInput(f"{self.path}: several columns are named like labels; choose with --label-column")
            for row in () if named else layout.above:
                cells = split(row.cells[0].lstrip("#%").replace('"', ""), ",") if row.is_comment else row.cells
                names_above = [cell for before, cell in itertools.pairwise(["", *cells]) if cell and before != "x"]
                spaced = self.delimiter == " " and not row.is_comment
                if row.line != self.reading.header_line and not spaced and names_a_label(names_above[:-1]):
                    raise InvalidInput(
                        f"{self.path}, line {row.line} names a label, but is not the header of the {layout.width} "
                        "columns; choose with --label-column"
                    )
            return named[0] if named else layout.columns[-1]
        if wanted.casefold() in names and not wanted.isdecimal():
            return names.index(wanted.casefold())
        if wanted.lower() in ("first", "last"):
            return layout.columns[-1 if wanted.lower() == "last" else self._marked_as_index()]
        if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= layout.width:
            return int(wanted) - 1
        raise InvalidInput(
            f"--label-column {wanted!r} must be first, last, a number from 1 to {layout.width} or a name in the header "
            f"of {self.path}"
        )

    def _marked_as_index(self) -> int:
        """Count the leading columns that the header or --index marks as an index."""
        count = 0
        for c in self.layout.columns[:-1] if self.names and self.options.index is not False else ():
            if not _UNNAMED.fullmatch(self.names[c]) and self.names[c] not in ("index", "row", "id"):
                break
            cells = [row.cells[c] for row in self.layout.body if c < len(row.cells)]
            numbers = [float(cell.replace(",", ".")) for cell in cells if REAL.fullmatch(cell)]
            doubtful = any(self.layout.commented or number % 1 for number in numbers)  # as under "# row major"
            if doubtful and not _UNNAMED.fullmatch(self.names[c]) and not self.options.index:
                raise self._index_or_data(c, cells, "an index, as its name says")
            count += 1
        return min(max(count, 1), len(self.layout.columns) - 1) if self.options.index else count

    def _data_columns(self, label: int | None) -> Sequence[int]:
        """Return the columns that are neither index nor label."""
        every, marked = self.layout.columns, self._marked_as_index()
        columns: Sequence[int] = every[marked:] if label is None else [c for c in every[marked:] if c != label]
        self._guessed = self.options.index is None and len(columns) > 1 and columns[0] == every[0]
        if self._guessed:
            cells = [row.cells[every[0]] for row in self.layout.body if len(row.cells) > every[0]]
            worded = all(_DATE.match(cell) or (is_word(cell) and not DAMAGED.fullmatch(cell)) for cell in cells)
            numbered = self.names and counts_from(0, [self.names[c] for c in columns[1:]])
            columns = columns[1:] if numbered or (worded and (self.names or len(cells) > 1)) else columns
        if not columns or (self.options.index and not marked):
            raise InvalidInput(f"{self.path} has no column of data besides its index or labels")
        for c in range(every[0], columns[0]):
            if c != label:
                self.reading.skip(f"column {c + 1} as an index", self.names[c] if self.names else "")
        return columns

    def _refuse_row_numbers(self, columns: Sequence[int], first: Array) -> None:
        """An index counts the rows or, after a shuffle or a filter, is the only column of distinct whole numbers."""
        body, rows = self.layout.body, self.reading.rows
        cells = ["".join(row.cells[columns[0] : columns[0] + 1]) for row in body]
        if not self._guessed or columns[0] != self.layout.columns[0] or not all(map(str.isdecimal, cells)) or rows < 2:
            return
        counts = (counts_from(0, cells) or (rows > 2 and counts_from(1, cells))) and (np.diff(first) == 1).all()
        alone = all(
            not "".join(r.cells[c].lstrip("+-") for r in body if c < len(r.cells)).isdecimal() for c in columns[1:]
        )
        if counts or (rows > 2 and alone and len(set(cells)) == len(cells) and len(np.unique(first)) == rows):
            raise self._index_or_data(columns[0], cells, "the row numbers that pandas writes")

    def _index_or_data(self, column: int, cells: list[str], index: str) -> InvalidInput:
        return InvalidInput(
            f"{self.path}, column {column + 1}: {listed(cells)} may be data or {index}; "
            "pass --index to skip it or --no-index to read it"
        )

    def _refuse_lone_decimal_commas(self) -> None:
        """One column with decimal commas looks like two columns of integers."""
        layout, flagged = self.layout, self.options.delimiter or self.options.decimal
        if self.delimiter != "," or flagged or (self.names and not layout.commented) or len(layout.body) < 2:
            return
        lines = [",".join(row.cells[:3]) for row in layout.body]
        # Four digits in two rows are a 2 x 2 image far more often than a signal of two numbers.
        tiny = re.fullmatch(r"(-?\d,\d ){2}", " ".join([*lines, ""])) and all(row.is_comment for row in layout.above)
        if not tiny and all(re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", line) for line in lines):
            raise InvalidInput(
                f"{self.path}, line {layout.body[0].line}: {lines[0]!r} may be two numbers or one with a decimal "
                "comma; pass --delimiter , for two columns or --decimal , for one"
            )


def open_rows(path: Path, options: TextOptions) -> tuple[str, str | None, Iterator[Row]]:
    """Return the delimiter, the name of the sheet if there is one, and the rows."""
    with path.open("rb") as file:
        data = file.read(min(path.stat().st_size or MAX_BYTES, MAX_BYTES) + 1)
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"{path} is larger than {MAX_BYTES // 10**6} MB, the limit for text; save it as .npy")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return "\t", *sheet_rows(path, options.sheet)
    delimiter = options.delimiter or find_delimiter(path, data, options.decimal)
    return delimiter, None, text_rows(path, data, delimiter)
