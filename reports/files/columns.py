"""Which column of a table holds the labels or the weights, and which columns only name the rows."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from reports.files.cells import is_number
from reports.files.layout import INDEX_NAME, LABEL_NAME, ROW_KEY_NAME, WEIGHT_NAME, Layout, counts_from, loosely_split
from reports.files.reading import listed
from theory.errors import InvalidInput

Columns: TypeAlias = NDArray[np.int32]  # a list would take ten times the memory

_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([./])\d\d?\1(\d\d){1,2}$")
_STATISTIC = (
    r"(sub)?totals?|summ?e?|gesamt|averages?|avg|means?|mittelwert|median|count|variance|minimum|maximum|overall"
    r"|std?\.? ?dev|std|deviation"
)
_SUMMARY = re.compile(rf"(\w+ )?({_STATISTIC}|min|max|sd)\W*|({_STATISTIC})( of |:| ?\().*|all", re.IGNORECASE)
_NUMBERED_LABEL = re.compile(rf"({LABEL_NAME.pattern})[ _.]?\d+", re.IGNORECASE)


def label_columns(layout: Layout, wanted: str | None, columns: Sequence[int]) -> list[int]:
    """Return the columns that --label-column lists, or else the one that the header names, or else the last."""
    if wanted is None:
        return [_usual_label_column(layout, columns)]
    parts = [wanted] if wanted.casefold() in layout.names else wanted.split(",")
    found = [_chosen(layout, "--label-column", part, columns) for part in parts]
    if len(set(found)) < len(found):
        raise InvalidInput(f"--label-column {wanted!r} names a column twice")
    return found


def weight_column(layout: Layout, wanted: str | None, columns: range) -> int | None:
    """Return the column that --weight-column names, or else the one that is named sample_weight, if any."""
    if wanted is not None:
        return _chosen(layout, "--weight-column", wanted, columns)
    named = [column for column, name in enumerate(layout.names) if WEIGHT_NAME.fullmatch(name)]
    if len(named) > 1:
        raise InvalidInput(f"{layout.path}: several columns are named like sample weights; delete or rename one")
    return named[0] if named else None


def _chosen(layout: Layout, flag: str, wanted: str, columns: Sequence[int]) -> int:
    names, index = layout.names, layout.options.index
    after_index = index or (index is None and names and INDEX_NAME.fullmatch(names[columns[0]]))
    choices = {"first": columns[:2][-1] if after_index else columns[0], "last": columns[-1]}
    choices |= {name: names.index(name) for name in names} | {str(column + 1): column for column in columns}
    if (key := wanted.strip().casefold()) not in choices:
        raise InvalidInput(
            f"{flag} {wanted!r} must be first, last, a number from 1 to {columns[-1] + 1} or a name in the header of "
            f"{layout.path}"
        )
    return choices[key]


def _usual_label_column(layout: Layout, columns: Sequence[int]) -> int:
    names, path = layout.names, layout.path
    named = [column for column, name in enumerate(names) if LABEL_NAME.fullmatch(name)]
    if "x" in names and "y" in names and len(columns) > 2 and named != [columns[-1]]:
        named.remove(names.index("y"))
        if not named:
            raise InvalidInput(f"{path}: beside x, y may be a coordinate or the labels; choose with --label-column")
    if not named and _NUMBERED_LABEL.fullmatch(layout.name(columns[-1])):  # y1 beside y2 is no feature
        named = [column for column, name in enumerate(names) if _NUMBERED_LABEL.fullmatch(name)]
    if len(named) > 1:
        raise InvalidInput(f"{path}: several columns are named like labels; choose with --label-column")
    for line in layout.above:
        if not named and any(map(LABEL_NAME.fullmatch, loosely_split(line)[:-1])):
            raise InvalidInput(f"{path}, line {line.number} names a label, but fits no columns; pass --label-column")
    return named[0] if named else columns[-1]


def index_columns(layout: Layout, table: NDArray[Any], columns: Columns, first: int) -> list[int]:
    """Return those of `columns` that the header or --index marks as no data. Ask for a flag where one may be either."""
    flag = layout.options.index
    if flag is False or len(columns) < 2:
        return columns.tolist() if flag else []
    names = layout.names
    marked = [c for c in range(len(names)) if _is_marked(names[c], table[0, c], is_first=c == first) and c in columns]
    if first in columns and not marked and all(map(_DATE.match, table[:, first])):
        return [first]
    if flag:
        return marked or [int(columns[0])]
    for column in marked or ([first] if first in columns else []):
        cells, where = table[:, column].tolist(), f"{layout.path}, column {column + 1}"
        for cell in filter(_SUMMARY.fullmatch, cells):
            raise InvalidInput(f"{where}: {cell!r} may be a row of totals; delete it, or pass --index to read it")
        if _may_be_data(layout, names[column], cells) if marked else _counts_the_rows(cells):
            raise InvalidInput(
                f"{where}: {listed(cells)} may be data or an index; pass --index to skip it or --no-index to read it"
            )
    return marked


def _is_marked(name: str, cell: str, is_first: bool) -> bool:
    """Past the first column, numbers with no name, or with one such as time or sample, are simply data."""
    if not is_first and is_number(cell) and (not name or (ROW_KEY_NAME.fullmatch(name) and "date" not in name)):
        return False
    return bool(INDEX_NAME.fullmatch(name) or ROW_KEY_NAME.fullmatch(name))


def _may_be_data(layout: Layout, name: str, cells: Sequence[str]) -> bool:
    """Of a marked column: an empty cell may start a row of totals, and only an index by name holds whole numbers."""
    numbers = list(filter(is_number, cells))
    plain_header = layout.header is not None and not layout.header.is_comment
    plain_index = not name or (plain_header and INDEX_NAME.fullmatch(name) and all(map(str.isdecimal, numbers)))
    return not cells[-1] or (bool(numbers) and not (plain_index and len(numbers) == len(cells)))


def _counts_the_rows(cells: Sequence[str]) -> bool:
    return (len(cells) > 1 and counts_from(0, cells)) or (len(cells) > 2 and counts_from(1, cells))
