"""How a table is to be read, and the account of what was read. The command line loads this before it starts."""

from dataclasses import dataclass, field
from typing import Annotated

import typer

from reports.files.cells import DELIMITERS
from theory.errors import InvalidInput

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
        str | None, typer.Option(metavar="CHAR", help="Text: what parts the cells; a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, typer.Option(metavar="CHAR", help="Text: the decimal mark, . or ,")] = None
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="Workbook: the sheet to read, of several.")] = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InvalidInput(f"--decimal {self.decimal!r} must be . or ,")
        if (given := self.delimiter) is not None:
            self.delimiter = (DELIMITERS | {r"\t": "\t"}).get(given.lower(), given)
            if len(self.delimiter) != 1 or self.delimiter in '"\r\n':
                raise InvalidInput(f"--delimiter {given!r} must be one character, or one of {', '.join(DELIMITERS)}")


@dataclass
class Reading:
    """What was taken from a file. Lines and columns count from 1, and `columns` leaves out the label's.

    Of an array, `rows` is the length of its first axis, and `columns` the count of numbers in each row.
    """

    rows: int = 0
    columns: int = 0
    source: str | None = None  # the sheet or the array, where the file may hold several
    header_line: int | None = None
    label_column: int | None = None
    label_name: str | None = None
    skipped: list[str] = field(default_factory=list)
    more_skipped: int = 0

    def skip(self, place: str, text: str = "") -> None:
        if len(self.skipped) < _MOST_NOTES:
            self.skipped.append(f"{place} {text[:40] + '...' * (len(text) > 40)!r}" if text else place)
        else:
            self.more_skipped += 1

    def __str__(self) -> str:
        rows, columns = f"{self.rows} row{'s' * (self.rows != 1)}", f"{self.columns} column{'s' * (self.columns != 1)}"
        skipped = ", ".join(self.skipped) + f" and {self.more_skipped} more" * bool(self.more_skipped)
        parts = (
            f"{rows} x {columns}" + f" of {self.source}" * bool(self.source),
            self.header_line and f"header on line {self.header_line}",
            self.label_column
            and f"labels in column {self.label_column}" + f" {self.label_name!r}" * bool(self.label_name),
            skipped and f"skipped {skipped}",
        )
        return "; ".join(part for part in parts if isinstance(part, str) and part)
