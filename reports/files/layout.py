"""Telling the data in rows of cells from the titles and the header above them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reports.files.cells import Row, is_number, is_word, split
from theory.errors import InvalidInput

LABEL_NAMES = ("y", "label", "labels", "class", "target")
DAMAGED = re.compile(r"(?!.*[^\W\d_]{2})[^\w\s]*\d.*")  # starts like a number and holds no word
_WORDED_NUMBER = re.compile(r"([a-z]+ (= )?)?[-+]?\d*[.,]\d+( ?[^\W\d]+)?")  # "about 0.5" or "0.5 kg", not "Run 0.5"


class Layout:
    """What the first rows of a table show.

    `body` holds those that are data, and `above` the rest. `columns` leaves out empty ones at the edges, `words` are
    the columns of words, and `header` is the row of names, one for each column, or None.
    """

    def __init__(self, path: Path, head: list[Row], delimiter: str, header: bool | None, index: bool | None) -> None:
        self.delimiter, self.wanted, self.index = delimiter, header, index
        rows = [row for row in head if not row.is_comment]
        numeric = [row for row in rows if any(map(is_number, row.cells))] or [
            row for row in rows if any(cell and (DAMAGED.fullmatch(cell) or not is_word(cell)) for cell in row.cells)
        ]
        if not numeric:
            comments = ", apart from its comments: the lines that start with # or %" * (len(rows) < len(head))
            raise InvalidInput(f"{path} {'holds no numbers' if rows else 'is empty'}{comments}")
        later = numeric[len(numeric) // 2 :]  # no title or header is among these
        self.width = _common_width(numeric)
        self.words = {c for c, cell in enumerate(later[0].cells[: self.width]) if is_word(cell)}
        self.words -= {c for c in self.words for row in later if is_number("".join(row.cells[c : c + 1]))}
        start = self._first_data_row(rows)
        first, self.body = rows[start], rows[start:]
        self.header = self._names_among(rows[:start]) if header is not False else None
        commented = self._names_among([self._uncommented(r) for r in head if r.is_comment and r.line < first.line])
        numbers = [cell for c, cell in enumerate(first.cells) if cell and c not in self.words]
        counted = counts_from(0, numbers) and len(self.body) > 1 and header is not False
        above_index = _margin(first) > min(map(_margin, self.body)) or self._is_short(first, self.body[1:])
        # --header means the comment, unless that may be prose or the first row looks like a header itself.
        sure = commented and (delimiter != " " or names_a_label(commented.cells))
        sure = sure and not counted and all(map(is_number, numbers))
        if (counted and above_index) or (header and not self.header and not sure):
            self.header, self.body = first, self.body[1:]
        elif counted and not self.header:
            raise InvalidInput(
                f"{path}, line {first.line}: {listed(numbers)} may be data or the column numbers that pandas writes; "
                "pass --header to skip the line or --no-header to read it"
            )
        if not self.body:
            raise InvalidInput(f"{path} holds no numbers below its header on line {first.line}")
        self.header, self.commented = self.header or commented, not self.header
        self.above = [row for row in head if row.line < self.body[0].line]
        self.width, margin = _common_width(self.body) or 1, min(map(_margin, self.body))
        if self.header and not self.commented and self._is_short(self.header, self.body):
            self.header = Row(self.header.line, ["", *self.header.cells])
        if self.header and all(len(row.cells) == len(self.header.cells) for row in self.body):
            self.width = max(self.width, filled_width(self.header))  # a named column with nothing in it is an error
        if self.header and len(self.header.cells) < self.width:
            self.header = None
        self.columns = range(min(margin, _margin(self.header)) if self.header else margin, self.width)

    def _first_data_row(self, rows: list[Row]) -> int:
        """Skip titles and headers. Between a header and the data, a row with a number or a gap is damaged data."""
        start = next((i for i, row in enumerate(rows) if any(row.cells) and not self._is_heading(row)), 0)
        while start and not any(rows[start - 1].cells):
            start -= 1
        if start > 1 and self.delimiter != " " and "0" not in (last := rows[start - 1].cells):
            numbers = any(is_number(cell) or re.search(r"\d[.,]\d", cell) for cell in last)
            return start - (numbers and self._fits(rows[start - 2], rows[start:]))
        return start

    def _is_heading(self, row: Row) -> bool:
        """Tell a title or a named header from data. A row with a slip in one cell is data, and is reported later."""
        filled = [cell for cell in row.cells if cell]
        numbers = [cell for cell in filled if not is_word(cell)]
        words = [cell for c, cell in enumerate(row.cells) if is_word(cell) and c not in self.words]
        if self.width == 1 and _WORDED_NUMBER.fullmatch(filled[0]):
            return False
        if not numbers and not any(map(DAMAGED.fullmatch, words)):
            return True
        words += [cell for cell in filled if cell.lower() in LABEL_NAMES]
        if all(map(DAMAGED.fullmatch, words)):
            return False
        if not numbers or numbers == ["0"] or (self.wanted is not False and counts_from(0, numbers)):
            return True
        assigned = len(numbers) >= self.width > 1 and words[-1].endswith(("=", ":", "["))  # as in "w = 1 2 3"
        prose = is_word(filled[0]) or len(words) >= len(numbers)
        return prose and filled_width(row) != self.width and not assigned

    def _uncommented(self, row: Row) -> Row:
        """numpy.savetxt puts "# " before a header, whose names need not be parted as the numbers are."""
        text = self.delimiter.join(row.cells)[1:].replace('"', "")
        ways = (split(text, mark) for mark in (self.delimiter, ",", ";", " "))
        names = next((cells for cells in ways if len(cells) > 1), [text.strip()])
        fits = filled_width(Row(0, names)) == self.width and (self.width > 1 or names[0]) and any(map(is_word, names))
        return Row(row.line, names if fits else [""])

    def _names_among(self, rows: list[Row]) -> Row | None:
        """Return the last row that could name the columns, or the last that names a label, as units may follow."""
        fitting = [row for row in rows[::-1] if self._fits(row, self.body)]
        return max(fitting, key=lambda row: names_a_label(row.cells), default=None)

    def _fits(self, row: Row, body: list[Row]) -> bool:
        """Tell a header from a title. Above a single column, a header is one word."""
        if self.width == 1 and " " in row.cells[0]:
            return False
        return filled_width(row) >= self.width or ((self.width > 2 or bool(self.index)) and self._is_short(row, body))

    def _is_short(self, header: Row, body: list[Row]) -> bool:
        """R's write.table, and pandas' to_string, leave out the header's cell above the index."""
        if not body or len(header.cells) != len(body[0].cells) - 1 or not any(header.cells):
            return False
        index = [row.cells[0] for row in body]
        named = 0 in self.words and all(map(is_word, header.cells)) and len(header.cells) < self.width
        return bool(self.index) or named or counts_from(0, index) or counts_from(1, index)


def names_a_label(cells: Sequence[str]) -> bool:
    return any(cell.casefold() in LABEL_NAMES for cell in cells)


def counts_from(first: int, cells: Sequence[str]) -> bool:
    return bool(cells) and all(cell == str(number) for number, cell in enumerate(cells, start=first))


def listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:4])) + ", ..." * (len(items) > 4)


def filled_width(row: Row) -> int:
    """Count the cells up to the last that is not empty, as a trailing delimiter adds none."""
    return len(row.cells) - next((c for c, cell in enumerate(reversed(row.cells)) if cell), len(row.cells))


def _common_width(rows: list[Row]) -> int:
    return Counter(map(filled_width, rows)).most_common(1)[0][0]


def _margin(row: Row) -> int:
    return next((c for c, cell in enumerate(row.cells) if cell), 0)
