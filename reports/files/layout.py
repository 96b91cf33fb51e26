"""Telling the titles and the header of a table from its first row of data."""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from reports.files.cells import Line, is_name, is_number, split
from reports.files.reading import TextOptions, listed
from theory.errors import InvalidInput

LABEL_NAME = re.compile(r"y|labels?|class|target", re.IGNORECASE)
WEIGHT_NAME = re.compile(r"sample[ _.-]?weights?", re.IGNORECASE)
INDEX_NAME = re.compile(r"|unnamed: [\d.]+|level_\d+|index|(.*[ _.])?id", re.IGNORECASE)
ROW_KEY_NAME = re.compile(  # of a column that names the rows if it holds text, and may be data if it holds numbers
    r"(.*[ _.])?(name|date)|date[ _.].*|(date)?time|timestamp|day|row|sample( #)?|subject|file(name)?", re.IGNORECASE
)
_KNOWN_NAME = re.compile(
    "|".join(name.pattern for name in (LABEL_NAME, WEIGHT_NAME, INDEX_NAME, ROW_KEY_NAME)), re.IGNORECASE
)


class Layout:
    """A table's first lines. The data starts at `first`, below the lines `above`. `typical` is a row of it.

    `names` has a name for each column in lower case, from the line `header`. Without a header it is empty.
    """

    def __init__(self, path: Path, lines: list[Line], delimiter: str, options: TextOptions) -> None:
        self.path, self.delimiter, self.options = path, delimiter, options
        self.header: Line | None = None
        self.names: list[str] = []
        self.rows = [line for line in lines if not line.is_comment]
        numeric = [line for line in reversed(self.rows) if any(map(is_number, split(line.text, delimiter)))]
        widths = {line: len(split(line.text, delimiter)) for line in numeric or self.rows}
        self.width = statistics.mode(widths.values())
        self.typical = next(line for line, width in widths.items() if width == self.width)
        self.typical_cells = split(self.typical.text, delimiter)
        for position, line in enumerate(lines):
            names = self._names_in_comment(line) if line.is_comment else self._names_in(line)
            if names and not any(map(LABEL_NAME.fullmatch, self.names)):  # a row of units may follow the names
                self.header, self.names = line, [name.casefold() for name in names]
            elif not names and not line.is_comment and not self._is_title(line):
                self.above, self.first = lines[:position], line
                return
        raise InvalidInput(f"{path} holds no numbers below its titles and header")

    def name(self, column: int) -> str:
        """Return a column's name, which is empty if it has none."""
        return self.names[column] if column < len(self.names) else ""

    def _names_in(self, line: Line) -> list[str]:
        """Return the names in a line, if it is a header."""
        cells, typical = split(line.text, self.delimiter), self.typical.text
        below = [row for row in self.rows if row.number > line.number]
        if len(cells) == self.width - 1:  # R quotes its names and pandas indents them, with no cell above the index
            by_r = line.text[0] == typical[0] == '"' and typical.count('"') < 2 * self.width
            by_pandas = line.text[0] == " " and counts_from(0, [row.text.split()[0] for row in below])
            cells = ["", *cells] if by_r or by_pandas else cells
        if len(cells) < self.width or len(cells) > max(self.width, typical.count(self.delimiter) + 1):
            return []
        if self._are_names(cells):
            return cells
        return cells if self._is_header_of_numbers(line, cells, below) else []

    def _is_header_of_numbers(self, line: Line, cells: list[str], below: list[Line]) -> bool:
        """Numbers are a header if --header says so, or if they are 0, 1, 2, ... beside a known name such as label."""
        known = list(filter(_KNOWN_NAME.fullmatch, cells))
        if any(cell and cell in split(row.text, self.delimiter) for cell in known for row in below):
            known = []  # y among the labels y and n is no name
        numbers = [cell for cell in cells if cell not in known]
        counted = counts_from(0, numbers) and bool(below) and self.options.header is not False
        if counted and len(known) > self.typical_cells.count(""):  # an empty margin is no sign of an index
            return True
        if self.header and not (counted and self.header.is_comment):
            return False
        if counted and not self.options.header:
            raise InvalidInput(
                f"{self.path}, line {line.number}: {listed(numbers)} may be data or the column numbers that pandas "
                "writes; pass --header to skip the line or --no-header to read it"
            )
        return bool(self.options.header)

    def _names_in_comment(self, line: Line) -> list[str]:
        """numpy.savetxt puts "# " before a header. Words between spaces may be prose, unless one is a known name."""
        names = loosely_split(line)
        if len(names) == 1 and any(n.fullmatch(word) for n in (LABEL_NAME, INDEX_NAME) for word in names[0].split()):
            names = names[0].split()
        may_replace = self.header is None or self.header.is_comment
        return names if may_replace and len(names) == self.width > 1 and self._are_names(names) else []

    def _are_names(self, cells: list[str]) -> bool:
        """A header has no number, and has a name where the data has a number."""
        pairs = zip(cells, self.typical_cells, strict=False)
        named = any(is_name(cell) and is_number(entry) for cell, entry in pairs)
        return named and not any(map(is_number, cells))

    def _is_title(self, line: Line) -> bool:
        """A title is mostly words, and does not fit the columns. A damaged row must not pass for one."""
        cells = split(line.text, self.delimiter)
        if cells == [""]:  # an empty row if a header follows, and otherwise a missing number
            return line != self.rows[-1] and is_name(self.rows[self.rows.index(line) + 1].text)
        numbers, names = sum(map(is_number, cells)), sum(map(is_name, cells))
        if len(cells) == self.width or not names:
            return False
        if not numbers:
            return True
        if not is_name(line.text.strip()) or (self.header and self.delimiter != " "):
            return False
        return names > numbers or (names == numbers and not any(map(is_name, self.typical_cells)))


def loosely_split(line: Line) -> list[str]:
    """Split a comment or a title, whose delimiter need not be that of the data."""
    return [name.strip(' "') for name in re.split(r"[,;\t|]", line.text.lstrip("#% ").rstrip(",;\t|"))]


def counts_from(start: int, cells: Sequence[str]) -> bool:
    """Whether the cells are start, start + 1, and so on."""
    return len(cells) > 0 and all(cell == str(number) for number, cell in enumerate(cells, start))
