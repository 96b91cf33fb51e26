"""What the commands write: arrays, and the checks that come before writing."""

import io
import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.errors import InvalidInput


def check_targets(
    targets: Mapping[str, Path], inputs: Iterable[Path | None], suffixes: Mapping[str, tuple[str, ...]]
) -> None:
    """Refuse what could not be written or would replace an input. `targets` and their `suffixes` go by flag."""
    sources = [source for source in inputs if source]
    for flag, path in targets.items():
        if any(_same_file(path, source) for source in sources):
            raise InvalidInput(f"{flag} {path} would overwrite the input; choose another name")
        if path.is_dir():
            raise InvalidInput(f"{flag} {path} is a folder; give a file name")
        parent = next(folder for folder in path.absolute().parents if folder.exists())
        if not parent.is_dir():
            raise InvalidInput(f"{flag} {path} cannot be written, as {parent} is not a folder")
        if flag in suffixes and path.suffix.lower() not in suffixes[flag]:
            raise InvalidInput(f"{flag} {path} must end in {' or '.join(suffixes[flag])}")
    for one, other in itertools.combinations(targets, 2):
        if _same_file(targets[one], targets[other]):
            raise InvalidInput(f"{one} and {other} both name {targets[one]}; give each its own file")


def array_bytes(path: Path, array: NDArray[Any]) -> bytes:
    """Return numbers as a .npy file. Under any other suffix, return numbers or strings as text that reads back exactly.

    In text a vector is a column, and other arrays have their last axis along each row.
    """
    buffer = io.BytesIO()
    if path.suffix.lower() == ".npy":
        np.save(buffer, array, allow_pickle=False)
    else:
        rows = array.reshape(-1, array.shape[-1] if array.ndim > 1 else 1).astype(str)
        # Whole numbers get a point, or a leading 0 could be taken for the number of a row or a column.
        cells = np.where(np.char.isdecimal(rows), np.char.add(rows, ".0"), rows)
        np.savetxt(buffer, cells, fmt="%s", delimiter="," if path.suffix.lower() == ".csv" else "\t")
    return buffer.getvalue()


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else os.path.realpath(one) == os.path.realpath(other)
