"""Files of arrays, in the formats of numpy, torch, MATLAB and Matrix Market, and WAV files.

Nothing is unpickled. An array's shape is known before it is read, so that one which is too large is refused at once.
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

from numerics.machine import physical_memory
from reports.files.reading import shortened
from theory.architecture import Shape
from theory.errors import InvalidInput

_BYTES_TO_READ = 16  # for each entry: its copy in float64, and the checks on it
_NOT_MATRIX_MARKET = "or is not in Matrix Market format"
_FORTRAN_NUMBER = rb"[-+]?(\d+\.?\d*|\.\d+)([ed][-+]?\d+)?"


class Arrays(Mapping[str, NDArray[Any]]):
    """A file's arrays by name, each read when it is asked for. With `matrices`, the format gives a vector two axes."""

    def __init__(
        self, path: Path, shapes: dict[str, Shape], load: Callable[[str], NDArray[Any]], *, matrices: bool = False
    ) -> None:
        self.path, self.shapes, self.matrices = path, shapes, matrices
        self._load = load

    def __getitem__(self, name: str) -> NDArray[Any]:
        require_room(self.path, self.shapes[name], _BYTES_TO_READ)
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
    if is_wav(path):
        return _wav_array(path)
    if not path.is_file():  # a pipe can be read only once
        return None
    with path.open("rb") as file:
        start = file.read(128)
    if start.lower().startswith(b"%%matrixmarket"):
        return _matrix_market_array(path)
    if suffix == ".mat" and b"\0" in start:  # save -ascii writes text under this suffix
        return _matlab_arrays(path)
    return None


def is_wav(path: Path) -> bool:
    return path.suffix.lower() == ".wav"


def _wav_array(path: Path) -> Arrays:
    from reports.files.audio import describe_wav, read_wav

    def load(_: str) -> NDArray[Any]:
        with parsing(path, "or is not a WAV file"):
            return read_wav(path)

    path.stat()  # a missing file is not a damaged one
    with parsing(path, "or is not a WAV file"):
        return Arrays(path, {"": describe_wav(path)[0]}, load)


def _torch_arrays(path: Path) -> Arrays:
    try:
        from training.data.tensor_files import as_array, load_tensors
    except ImportError:
        raise InvalidInput(f"reading {path} needs torch: pip install 'convcost[train]'") from None
    tensors = load_tensors(path)
    advice = "or holds something that is not a plain array of numbers"

    def load(name: str) -> NDArray[Any]:
        with parsing(path, advice):
            return as_array(tensors[name])

    with parsing(path, advice):
        return Arrays(path, {name: tuple(tensor.shape) for name, tensor in tensors.items()}, load)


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
    if dtype.itemsize > _BYTES_TO_READ:  # long strings
        require_room(path, shape, dtype.itemsize)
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
    from scipy.io import mminfo

    with parsing(path, _NOT_MATRIX_MARKET):
        rows, columns, _, storage, field, symmetry = mminfo(path)
    return Arrays(path, {"": (rows, columns)}, lambda _: _matrix_market(path, storage, field, symmetry), matrices=True)


def _matrix_market(path: Path, storage: str, field: str, symmetry: str) -> NDArray[Any]:
    """scipy reads a number only as far as it understands it, and 1,5 would be 1. So each line is checked first."""
    from scipy.io import mmread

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
    with parsing(path, _NOT_MATRIX_MARKET):
        matrix: Any = mmread(checked)
    if indices and symmetry != "general" and matrix.tocsr().nnz < matrix.nnz:
        raise InvalidInput(f"{path} is declared {symmetry}, but gives an entry twice; store one triangle only")
    return _dense(matrix)


def _dense(matrix: Any) -> NDArray[Any]:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)


def require_room(path: Path, shape: Shape, entry_bytes: int) -> None:
    """Refuse an array that would not fit in this machine's memory at so many bytes for each entry."""
    needed, available = math.prod(shape) * entry_bytes, physical_memory()
    if needed > available:
        raise InvalidInput(
            f"{path} holds an array of shape {shape}, which needs about {needed // 2**30:,} GiB of memory, "
            f"and this machine has {available / 2**30:.3g}"
        )


@contextmanager
def parsing(path: Path, advice: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file into InvalidInput."""
    try:
        yield
    except (InvalidInput, MemoryError):
        raise
    except Exception as error:  # on damaged bytes these parsers fail with almost any type
        raise InvalidInput(f"{path} is empty or damaged, {advice} ({str(error)[:80]!r})") from None
