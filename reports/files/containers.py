"""Files of arrays, in the formats of numpy, torch, MATLAB and Matrix Market.

Nothing is unpickled, and an array past the limit is refused from its shape, before it is read.
"""

import io
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Shape
from reports.files.reading import shortened
from theory.errors import InvalidInput

MAX_ENTRIES = 50_000_000  # of any array: as many as the largest text file holds

_WIDEST_ENTRY = 16  # bytes of a complex number; a longer string counts as several entries
_FORTRAN_NUMBER = rb"[-+]?(\d+\.?\d*|\.\d+)([ed][-+]?\d+)?"


class Arrays(Mapping[str, NDArray[Any]]):
    """A file's arrays by name, each read when it is asked for. With `matrices`, the format gives a vector two axes."""

    def __init__(
        self, path: Path, shapes: dict[str, Shape], load: Callable[[str], NDArray[Any]], *, matrices: bool = False
    ) -> None:
        self.path, self.shapes, self.matrices = path, shapes, matrices
        self._load = load

    def __getitem__(self, name: str) -> NDArray[Any]:
        _check_size(self.path, self.shapes[name])
        return self._load(name)

    def __contains__(self, name: object) -> bool:
        return name in self.shapes

    def __iter__(self) -> Iterator[str]:
        return iter(self.shapes)

    def __len__(self) -> int:
        return len(self.shapes)


def read_arrays(path: Path) -> Arrays | None:
    """Return the arrays that a file holds, or None for a table."""
    suffix = path.suffix.lower()
    if suffix in (".pt", ".pth"):
        return _torch_arrays(path)
    if suffix in (".npy", ".npz"):
        return _numpy_arrays(path)
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as file:
        start = file.read(128)
    if start.lower().startswith(b"%%matrixmarket"):
        return _matrix_market_array(path)
    if suffix == ".mat" and b"\0" in start:  # save -ascii writes text under this suffix
        return _matlab_arrays(path)
    return None


def _torch_arrays(path: Path) -> Arrays:
    try:
        from training.data.tensor_files import load_tensors
    except ImportError:
        raise InvalidInput(f"reading {path} needs torch: pip install 'convcost[train]'") from None
    tensors = load_tensors(path, max_entries=MAX_ENTRIES)
    return Arrays(path, {name: tensor.shape for name, tensor in tensors.items()}, tensors.__getitem__)


def _numpy_arrays(path: Path) -> Arrays:
    advice = "or holds Python objects, which are not unpickled; save arrays of numbers with numpy.save or numpy.savez"
    with path.open("rb") as file, parsing(path, advice):
        if file.read(2) == b"PK":
            with zipfile.ZipFile(file) as archive:
                members = [name for name in archive.namelist() if name.endswith(".npy")]
                shapes = {name.removesuffix(".npy"): _npy_shape(path, archive.open(name)) for name in members}
        else:
            file.seek(0)
            shapes = {"": _npy_shape(path, file)}

    def load(name: str) -> NDArray[Any]:
        with path.open("rb") as file, parsing(path, advice):
            content = np.load(file, allow_pickle=False)
            return content if isinstance(content, np.ndarray) else np.asarray(content[name])

    return Arrays(path, shapes, load)


def _npy_shape(path: Path, file: IO[bytes]) -> Shape:
    npy: Any = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.itemsize > _WIDEST_ENTRY:
        _check_size(path, (*shape, dtype.itemsize // _WIDEST_ENTRY))
    return tuple(shape)


def _matlab_arrays(path: Path) -> Arrays:
    from scipy.io import loadmat, whosmat

    advice = "or is in MATLAB's format 7.3; use save -v7"
    with parsing(path, advice):
        shapes = {name: tuple(shape) for name, shape, _ in whosmat(str(path), appendmat=False) if name[:2] != "__"}

    def load(name: str) -> NDArray[Any]:
        with parsing(path, advice):
            array = _dense(loadmat(str(path), appendmat=False, variable_names=[name])[name])
        if array.dtype == object and all(np.asarray(cell).dtype.kind == "U" and cell.size == 1 for cell in array.flat):
            return np.array([cell.item() for cell in array.flat])  # a cell array of words
        return array

    return Arrays(path, shapes, load, matrices=True)


def _matrix_market_array(path: Path) -> Arrays:
    """scipy reads a number only as far as it understands it, and 1,5 would be 1. So each line is checked first."""
    from scipy.io import mminfo, mmread

    advice = "or is not in Matrix Market format"
    with parsing(path, advice):
        rows, columns, _, storage, field, symmetry = mminfo(path)
    _check_size(path, (rows, columns))
    values = {"pattern": [], "complex": [_FORTRAN_NUMBER] * 2, "integer": [rb"[-+]?\d+"]}.get(field, [_FORTRAN_NUMBER])
    indices = [rb"\d+", rb"\d+"] if storage == "coordinate" else []
    entry = re.compile(rb"\s+".join(indices + values))
    checked = io.BytesIO()
    with path.open("rb") as file:
        lines = enumerate(file, start=1)
        for _, line in lines:  # the banner, the comments and the sizes
            checked.write(line)
            if line.strip() and not line.lstrip().startswith(b"%"):
                break
        for number, line in lines:
            plain = line.strip().lower()
            if plain and not entry.fullmatch(plain):
                shown = shortened(line.strip().decode(errors="replace"))
                raise InvalidInput(f"{path}, line {number}: {shown} is not a {field} Matrix Market entry")
            checked.write(plain.replace(b"d", b"e").replace(b"+", b"") + b"\n")
    checked.seek(0)
    with parsing(path, advice):
        matrix: Any = mmread(checked)
    if indices and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise InvalidInput(f"{path} is declared {symmetry}, but gives an entry twice; store one triangle only")
    return Arrays(path, {"": (rows, columns)}, lambda _: _dense(matrix), matrices=True)


def _dense(matrix: Any) -> NDArray[Any]:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def _check_size(path: Path, shape: Shape) -> None:
    if math.prod(shape) > MAX_ENTRIES:
        raise InvalidInput(f"{path} holds an array of shape {shape}; the limit is {MAX_ENTRIES:,} entries")


@contextmanager
def parsing(path: Path, advice: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file into InvalidInput."""
    try:
        yield
    except (InvalidInput, MemoryError):
        raise
    except Exception as error:  # on damaged bytes these parsers fail with almost any type
        raise InvalidInput(f"{path} is empty or damaged, {advice} ({str(error)[:80]!r})") from None
