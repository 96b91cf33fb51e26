"""The table that --labels names. The number of samples tells its header from its first label."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reports.files.cells import find_delimiter, is_number, lines_of, split
from reports.files.reading import Reading
from reports.files.table_text import TableText
from reports.files.tables import Table


def read_label_table(text: TableText, count: int) -> tuple[NDArray[Any], Reading]:
    """Return a row or a column of numbers or words. The column may have a header above it and an index beside it."""
    lines = [line for line in lines_of(text.data) if not line.is_comment]
    delimiter = text.options.delimiter or find_delimiter(lines[-100:], text.options.decimal)
    if delimiter == " " and len(lines) > 1 and not text.options.delimiter:
        delimiter = "\t"  # "not spam" is one label
    rows = [split(line.text, delimiter) for line in lines]
    if len(rows) == 1 and not all(map(is_number, rows[0])):
        return np.array(rows[0]), Reading(1, len(rows[0]), text.sheet)
    last_cells = [row[-1] for row in rows[-count:]]
    if len(rows) < 2 or any(all(map(is_number, cell.split())) for cell in last_cells if cell):
        return _numbers(text, has_no_header=len(rows) == count)
    reading = Reading(len(last_cells), 1, text.sheet)
    indices = {row[0] for row in rows[-count:] if len(row) == 2}
    if len(indices) == count:
        reading.skip("column 1 as an index")
    else:
        last_cells = [delimiter.join(row).lstrip(delimiter) for row in rows[-count:]]
    above = [row[-1] for row in rows[:-count]]
    if not text.options.header and {word.casefold() for word in above} & {word.casefold() for word in last_cells}:
        return np.array(above + last_cells), reading  # too many labels, which the caller reports
    for line in lines[: len(above)][:-1]:
        reading.skip(f"line {line.number}", line.text)
    reading.header_line = lines[len(above) - 1].number if above else None
    return np.array(last_cells), reading


def _numbers(text: TableText, has_no_header: bool) -> tuple[NDArray[Any], Reading]:
    options = replace(text.options, header=False if has_no_header else text.options.header)
    table = Table(text._replace(options=options))
    if options.index and len(table.columns) == 1:  # the flag was meant for the table of samples
        table = Table(text._replace(options=replace(options, index=False)))
    return table.numbers(), table.reading
