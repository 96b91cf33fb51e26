"""Opening a text file or a worksheet as delimited text."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from reports.files.cells import is_number
from reports.files.containers import parsing
from reports.files.reading import TextOptions
from theory.errors import InvalidInput

MAX_TEXT_BYTES = 100_000_000
MAX_WORKBOOK_BYTES = 200_000_000  # unpacked

# Text that looks like a table, and means another array.
_NOT_TABLES = {
    re.compile(rb"(?m)^ *([\d.]+e[-+]\d+ *\*|Columns? \d+ (through|and) \d+:?)\s*$"): (
        "belongs to MATLAB's display form, which scales, rounds and wraps the numbers; use writematrix or save"
    ),
    re.compile(rb"# type: .*(sparse|diagonal|permutation|range)"): "is not stored as a table; use Octave's save -v7",
    re.compile(rb"(?s)# name: .*?(?P<place># name: )"): "starts a second Octave variable; use save -v7, and then --key",
}


class TableText(NamedTuple):
    """Delimited text, the options to read it with, and the worksheet that it came from, if any."""

    path: Path
    data: bytes
    options: TextOptions
    sheet: str | None = None


def read_table_text(path: Path, options: TextOptions) -> TableText:
    """Return a text file's content, or a worksheet as comma-separated text."""
    with path.open("rb") as file:
        data = file.read(min(path.stat().st_size or MAX_TEXT_BYTES, MAX_TEXT_BYTES) + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InvalidInput(f"{path} is larger than {MAX_TEXT_BYTES // 10**6} MB, the limit for text; save it as .npy")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _worksheet(path, options)
    with suppress(UnicodeError):
        data = data.decode(json.detect_encoding(data), "surrogateescape").encode(errors="surrogateescape")
    if b"\0" in data:
        raise InvalidInput(
            f"{path} is not text; give delimited text, or a .npy, .npz, .pt, .mat, .mtx, .xlsx or .wav file"
        )
    for form, problem in _NOT_TABLES.items():
        if found := form.search(data):
            line = data.count(b"\n", 0, found.start("place" if found.lastgroup else 0)) + 1
            raise InvalidInput(f"{path}, line {line}: this {problem}")
    return TableText(path, data, options)


def _worksheet(path: Path, options: TextOptions) -> TableText:
    """Return a workbook's only sheet with numbers, or the one that --sheet names."""
    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    with parsing(path, "or is not an Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                limit = MAX_WORKBOOK_BYTES // 10**6
                raise InvalidInput(f"{path} unpacks to over {limit} MB, the limit; save it as .npy")
            # A program that cannot compute formulas, such as XlsxWriter, stores 0 and asks Excel to compute them.
            computed = not re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
        values = openpyxl.load_workbook(path, read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(path, read_only=True)
        with closing(values), closing(formulas):
            name = _sheet_name(path, values, formulas, options.sheet)
            writer = csv.writer(text := io.StringIO())
            for line, (row, sources) in enumerate(zip(_rows(values[name]), _rows(formulas[name]), strict=True), 1):
                for value, source in zip(row, sources, strict=True):
                    if value != source and (value is None or (value == 0 and not computed)):
                        raise InvalidInput(
                            f"{path}, line {line}: a formula has no value; recalculate the workbook and save it"
                        )
                writer.writerow([*(_cell_text(value, options.decimal or ".") for value in row), ""] if row else [])
    return TableText(path, text.getvalue().encode(), replace(options, delimiter=","), f"sheet {name!r}")


def _sheet_name(path: Path, values: Any, formulas: Any, wanted: str | None) -> str:
    filled = [sheet.title for sheet in formulas.worksheets if any(_entries(sheet))]
    chosen = [name for name in filled if wanted is None or name.casefold() == wanted.casefold()]
    if len(chosen) > 1:  # a sheet of notes is passed over
        chosen = [name for name in chosen if any(map(is_number, _entries(values[name])))]
    if len(chosen) != 1:
        held = f"has the sheets {', '.join(map(repr, filled))}; choose with --sheet" if filled else "is empty"
        raise InvalidInput(f"{path} {held}")
    return str(chosen[0])


def _rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would cut the table short
    yield from sheet.iter_rows(values_only=True)


def _entries(sheet: Any) -> Iterator[str]:
    return (_cell_text(value, ".") for row in _rows(sheet) for value in row)


def _cell_text(value: object, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    return "" if value is None else " ".join(str(value).split())
