"""The paper's two tasks, cut from the official files of MNIST and CIFAR-10."""

import gzip
import math
import tarfile
import zlib
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.errors import InvalidInput
from training.data.downloads import SOURCES

Bytes: TypeAlias = NDArray[np.uint8]
Subset: TypeAlias = tuple[Bytes, NDArray[np.int_]]

AUTOMOBILE, DOG = 1, 5  # CIFAR-10's labels
EACH_CLASS = 256
_CIFAR_RECORD = 1 + 3 * 32 * 32  # the bytes of one label and one image
_DAMAGE = (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error)


def find(folder: Path, pattern: str) -> list[Path]:
    """Look in the folder and up to two levels down, which is where torchvision and tar put these files."""
    for depth in range(3):
        found = sorted(path for path in folder.glob("*/" * depth + pattern) if path.is_file())
        if found:
            return found
    return []


def read_mnist(folder: Path) -> Subset | None:
    """Return the paper's 128 images of 0 (+1) and 1 (-1), in its order, or None if the folder holds no MNIST."""
    # Some unpackers turn the last hyphen into a dot, and drop the .gz.
    image_files, label_files = (find(folder, f"train-{part}?idx?-ubyte*") for part in ("images", "labels"))
    if not image_files and not label_files:
        return None
    if not image_files or not label_files:
        raise InvalidInput(f"{folder} must hold both train-images-idx3-ubyte.gz and train-labels-idx1-ubyte.gz")
    images, labels = _read_idx(image_files[0], 3), _read_idx(label_files[0], 1)
    indices = SOURCES["mnist"]["indices"]
    if len(images) != len(labels) or len(labels) <= max(indices) or labels[indices].max() > 1:
        raise InvalidInput(
            f"{image_files[0].parent} does not hold MNIST's training set, which the paper's indices need"
        )
    return images[indices, None], np.where(labels[indices] == 0, 1, -1)


def _read_idx(path: Path, axes: int) -> Bytes:
    """Read MNIST's format: four bytes that give the type, four for the length of each axis, and then the entries."""
    try:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    except _DAMAGE as error:
        raise InvalidInput(f"{path} is damaged ({error}); download it again") from None
    start = 4 + 4 * axes
    shape = [int.from_bytes(content[place : place + 4]) for place in range(4, start, 4)]
    if content[:4] != bytes([0, 0, 8, axes]) or len(content) != start + math.prod(shape):
        raise InvalidInput(f"{path} is not a whole IDX file of bytes; download it again")
    return np.frombuffer(content, np.uint8, offset=start).reshape(shape)


def read_cifar10(folder: Path) -> Subset | None:
    """Return the first 256 automobiles (+1) and 256 dogs (-1), in file order, or None if the folder holds no CIFAR."""
    paths = find(folder, "data_batch_1.bin") or find(folder, "cifar-10-binary.tar*")
    if not paths:
        if find(folder, "data_batch_1") or find(folder, "cifar-10-python.tar*"):
            raise InvalidInput(f"{folder} holds CIFAR-10 as pickles, which are not opened; use cifar-10-binary.tar.gz")
        return None
    try:
        content = _first_batch(paths[0])
    except _DAMAGE as error:
        raise InvalidInput(f"{paths[0]} is damaged ({error}); download it again") from None
    if len(content) % _CIFAR_RECORD:
        raise InvalidInput(f"{paths[0]} ends inside a record; download it again")
    records = np.frombuffer(content, np.uint8).reshape(-1, _CIFAR_RECORD)
    rows = np.sort(np.concatenate([np.flatnonzero(records[:, 0] == kind)[:EACH_CLASS] for kind in (AUTOMOBILE, DOG)]))
    if len(rows) < 2 * EACH_CLASS:
        raise InvalidInput(f"{paths[0]} does not hold CIFAR-10's first batch, with {EACH_CLASS} automobiles and dogs")
    return records[rows, 1:].reshape(-1, 3, 32, 32), np.where(records[rows, 0] == AUTOMOBILE, 1, -1)


def _first_batch(path: Path) -> bytes:
    """The first batch has about 1,000 images of each class, so no other is read, and nothing is unpacked to disk."""
    if path.suffix == ".bin":
        return path.read_bytes()
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and Path(member.name).name == "data_batch_1.bin":
                file = archive.extractfile(member)
                assert file is not None
                return file.read()
    return b""
