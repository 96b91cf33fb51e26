"""The formats that libraries read: numpy's, torch's, MATLAB's, Matrix Market and Excel. Nothing is unpickled."""

import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reports.files.cells import Row, is_number
from theory.errors import InvalidInput

MAX_ENTRIES = 50_000_000  # of a sparse matrix once it is dense: as many as the largest text file holds
MAX_WORKBOOK_BYTES = 200_000_000  # unpacked


class Arrays(NamedTuple):
    """A file's arrays by name. Where `matrices` is set, the format gives a vector two axes."""

    named: dict[str, NDArray[Any]]
    matrices: bool = False


def read_arrays(path: Path) -> Arrays | None:
    """Return the arrays that a file holds, or None for a table."""
    suffix = path.suffix.lower()
    if suffix in (".pt", ".pth"):
        try:
            from training.data.tensor_files import load_tensors
        except ImportError:
            raise InvalidInput(f"reading {path} needs torch: pip install 'convcost[train]'") from None
        return Arrays(load_tensors(path))
    if suffix in (".npy", ".npz"):
        advice = (
            "or holds Python objects, which are not unpickled; save arrays of numbers with numpy.save or numpy.savez"
        )
        with path.open("rb") as file, _parsing(path, advice):
            content = np.load(file, allow_pickle=False)
            named = {"": content} if isinstance(content, np.ndarray) else content
            return Arrays({name: np.asarray(array) for name, array in named.items()})
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as file:
        start = file.read(128)
    if start.lower().startswith(b"%%matrixmarket"):
        from scipy.io import mminfo, mmread

        with _parsing(path, "or is not in Matrix Market format"):
            _check_size(path, mminfo(path)[:2])
            return Arrays({"": _dense(path, mmread(path))}, matrices=True)
    if suffix == ".mat" and b"\0" in start:  # save -ascii writes text under this suffix
        from scipy.io import loadmat

        with _parsing(path, "or is in MATLAB's format 7.3; use save -v7"):
            variables = loadmat(str(path), appendmat=False).items()
            return Arrays({name: _dense(path, value) for name, value in variables if name[:2] != "__"}, matrices=True)
    return None


def sheet_rows(path: Path, wanted: str | None) -> tuple[str, Iterator[Row]]:
    """Return the name and the rows of a workbook's only sheet with numbers, or of the one that is `wanted`."""
    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    with _parsing(path, "or is not an Excel workbook"), warnings.catch_warnings(action="ignore"):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise InvalidInput(
                    f"{path} unpacks to over {MAX_WORKBOOK_BYTES // 10**6} MB, the limit; save it as .npy"
                )
        values, formulas = (openpyxl.load_workbook(path, read_only=True, data_only=only) for only in (True, False))
        with closing(values), closing(formulas):
            filled = [sheet.title for sheet in formulas.worksheets if next(_cells(sheet), None)]
            chosen = [name for name in filled if wanted is None or name.casefold() == wanted.casefold()]
            if len(chosen) > 1:  # a sheet of notes is no rival
                chosen = [
                    name for name in chosen if any(any(map(is_number, row.cells)) for row in _cells(values[name]))
                ]
            if len(chosen) != 1:
                held = f"has the sheets {', '.join(map(repr, filled))}; choose with --sheet" if filled else "is empty"
                raise InvalidInput(f"{path} {held}")
            rows = list(_cells(values[chosen[0]]))
            known = {row.line: row.cells for row in rows}
            for line, cells, *_ in _cells(formulas[chosen[0]]):
                if any(cell and not "".join(known.get(line, [])[c : c + 1]) for c, cell in enumerate(cells)):
                    raise InvalidInput(f"{path}, line {line}: a formula has no value; open the workbook and save it")
    width = max(len(row.cells) for row in rows)
    return f"sheet {chosen[0]!r}", (Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows)


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state them wrongly, which would cut the table short
    for line, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(cells := ["" if value is None else str(value).strip() for value in values]):
            yield Row(line, [cell.replace("\N{MINUS SIGN}", "-").removeprefix("# ") for cell in cells])


def _dense(path: Path, matrix: Any) -> NDArray[Any]:
    if hasattr(matrix, "toarray"):
        _check_size(path, matrix.shape)
        return np.asarray(matrix.toarray())
    array = np.asarray(matrix)
    if array.dtype == object and all(np.asarray(cell).dtype.kind == "U" and cell.size == 1 for cell in array.flat):
        return np.array([cell.item() for cell in array.flat])  # a cell array of words
    return array


def _check_size(path: Path, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_ENTRIES:
        raise InvalidInput(f"{path} holds a matrix of shape {shape}; the limit is {MAX_ENTRIES:,} entries")


@contextmanager
def _parsing(path: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except (InvalidInput, MemoryError):
        raise
    except Exception as error:  # on damaged bytes these parsers fail with almost any type
        raise InvalidInput(f"{path} is empty or damaged, {advice} ({str(error)[:80]!r})") from None
