"""How a table is to be read, and the account of what was read. The command line loads this before it starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from theory.errors import InvalidInput

DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}  # the first wins a tie
MAX_AXES = 16  # the solvers add axes of their own, and parts of numpy stop at 32
_MOST_NOTES = 8


@dataclass
class TextOptions:
    """The flags that settle how a table is read. None leaves a point to the file, which must then be unambiguous."""

    header: Annotated[
        bool | None, typer.Option("--header/--no-header", help="Table: whether the first row of numbers is a header.")
    ] = None
    index: Annotated[
        bool | None, typer.Option("--index/--no-index", help="Table: whether the first column is an index.")
    ] = None
    delimiter: Annotated[
        str | None, typer.Option(metavar="CHAR", help="Text: what separates the cells; a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, typer.Option(metavar="CHAR", help="Text: the decimal mark, . or ,")] = None
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Workbook: the sheet to read, of several.")] = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InvalidInput(f"--decimal {self.decimal!r} must be . or ,")
        given = self.delimiter
        if given is not None:
            self.delimiter = (DELIMITERS | {r"\t": "\t"}).get(given.lower(), given)
            if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
                raise InvalidInput(f"--delimiter {given!r} must be one character, or one of {', '.join(DELIMITERS)}")


@dataclass(frozen=True)
class SampleWeights:
    """Where the weights of the samples are, if not in an array or a column named sample_weight."""

    sample_weight: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read a weight for each sample from this file.")
    ] = None
    weight_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Table: the column of sample weights, named as for the labels.")
    ] = None


@dataclass
class Reading:
    """What was taken from a file. Lines and columns count from 1, and `columns` leaves out the label's.

    Of an array, `rows` is the length of its first axis, and `columns` the count of numbers in each row.
    """

    rows: int = 0
    columns: int = 0
    source: str | None = None  # the sheet or the array, where the file may hold several
    header_line: int | None = None
    label_column: int | list[int] | None = None  # a list, for several outputs
    label_name: str | None = None
    skipped: list[str] = field(default_factory=list)
    more_skipped: int = 0

    def skip(self, place: str, text: str = "") -> None:
        if len(self.skipped) < _MOST_NOTES:
            self.skipped.append(f"{place} {shortened(text)}" if text else place)
        else:
            self.more_skipped += 1

    def __str__(self) -> str:
        text = f"{_counted(self.rows, 'row')} x {_counted(self.columns, 'column')}"
        if self.source:
            text += f" of {self.source}"
        if self.header_line:
            text += f"; header on line {self.header_line}"
        if isinstance(self.label_column, list):
            text += f"; labels in columns {', '.join(map(str, self.label_column))}"
        elif self.label_column:
            text += f"; labels in column {self.label_column}"
        if self.label_name:
            text += f" {self.label_name!r}"
        if self.skipped:
            text += f"; skipped {', '.join(self.skipped)}"
        if self.more_skipped:
            text += f" and {self.more_skipped} more"
        return text


@dataclass
class Classes:
    """Which label became +1, and which -1."""

    positive: str | float
    negative: str | float

    def __str__(self) -> str:
        return f"+1 is {self.positive!r}, -1 is {self.negative!r}"


class Listing(list[object]):
    """One item for each output, which prints in full."""

    def __str__(self) -> str:
        return ", ".join(f"{item:.9g}" if isinstance(item, float) else repr(item) for item in self)


def shortened(text: str) -> str:
    """Quote a user's text for a message, cut to 40 characters."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(items: Sequence[object]) -> str:
    """Return the first few items, for a message."""
    shown = ", ".join(map(str, items[:4]))
    return shown if len(items) <= 4 else f"{shown}, ..."


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"
