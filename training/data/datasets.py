"""Two-class image tasks, preprocessed as in the paper."""

import hashlib
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, frozen, real_array
from numerics.labels import signed_labels
from numerics.preprocessing import preprocess
from theory.errors import InvalidInput
from training.data.downloads import OFFLINE_CHOICES, download
from training.data.official_files import read_cifar10, read_mnist
from training.requirements import require

Task: TypeAlias = Literal["mnist", "cifar10"]

PAPERS_MNIST = "ca84e1d95b1825341e7997373ead2d64cf370435186c42003bad61002ac8d117"
_OUR_CIFAR10 = "fda85f788462286f7eaba0b03f41943e6786c9b040dffd691ecd75d6d6756d55"
STANDARD: dict[Task, str] = {"mnist": PAPERS_MNIST, "cifar10": _OUR_CIFAR10}
"""The digest of each task's standard subset."""
# The name and the description of the two standard subsets, by their digests.
_KNOWN = {
    PAPERS_MNIST: ("MNIST", "the paper's 128 MNIST images of 0 and 1 (LeCun, Cortes and Burges)"),
    _OUR_CIFAR10: (
        "CIFAR-10",
        "the first 256 automobiles and 256 dogs of CIFAR-10 (Krizhevsky, Nair and Hinton)",
    ),
}
_READERS = {"mnist": read_mnist, "cifar10": read_cifar10}


@dataclass(frozen=True, eq=False, repr=False)
class Images:
    """Samples x, (N, R, height, width), ready for `train`, and labels y of +1 and -1.

    `digest` is a SHA-256 of the samples as they were read, and of the labels.
    """

    x: Array
    y: Array
    name: str
    description: str
    digest: str

    def __repr__(self) -> str:
        return f"Images({self.description}; shape {self.x.shape})"


def load_images(source: str | os.PathLike[str], *, prefer: Task = "mnist") -> Images:
    """Load a two-class task.

    `source` is "mnist" (the paper's own subset) or "cifar10", which are downloaded once; "digits", scikit-learn's
    bundled 8x8 images of 0 and 1; a folder that holds the official files, where `prefer` decides if it holds both
    sets; or an .npz file with `x`, (N, height, width) or (N, R, height, width), and `y`.

    Whole numbers from 0 to 255 are raw pixels, and get the paper's preprocessing: MNIST's for one input channel, and
    CIFAR-10's for more. Other samples are used as given.
    """
    name = source.lower() if isinstance(source, str) else None
    if name == "digits":
        return _digits()
    if name in _READERS:
        return _from_folder(download(name), [name])
    path = Path(source).expanduser()
    if path.is_dir():
        return _from_folder(path, sorted(_READERS, key=lambda task: task != prefer))
    if not path.exists():
        raise InvalidInput(f'data {str(source)!r} does not exist; give "mnist", "cifar10", {OFFLINE_CHOICES}')
    return _from_npz(path)


def _digits() -> Images:
    require("sklearn")
    from sklearn.datasets import load_digits

    digits = load_digits(n_class=2)
    rows = np.sort(np.concatenate([np.flatnonzero(digits.target == digit)[:64] for digit in (0, 1)]))
    pixels = np.round(digits.images[rows] * (255 / 16))
    description = "128 8x8 images of 0 and 1 from scikit-learn (Alpaydin and Kaynak)"
    return _prepared(pixels, -digits.target[rows], "8x8 digits", description)


def _from_folder(folder: Path, tasks: list[str]) -> Images:
    for task in tasks:
        subset = _READERS[task](folder)
        if subset is not None:
            pixels, labels = subset
            return _prepared(pixels, labels, folder.name, f"{len(labels)} images from the folder {folder.name}")
    raise InvalidInput(
        f"{folder} holds neither MNIST's train-images-idx3-ubyte.gz nor cifar-10-binary.tar.gz, packed or unpacked; "
        "for an .npz file, name the file itself"
    )


def _from_npz(path: Path) -> Images:
    if not zipfile.is_zipfile(path):
        raise InvalidInput(f"{path} is not a whole .npz file; for the official files, name their folder")
    try:
        with np.load(path, allow_pickle=False) as archive:
            names = {name.lower(): name for name in archive.files}
            if len(names) < len(archive.files) or not {"x", "y"} <= names.keys():
                raise InvalidInput(f"it must hold one array x and one array y, and it holds {archive.files}")
            x, y = archive[names["x"]], np.squeeze(archive[names["y"]])
        return _prepared(x, y, path.name, f"{y.size} images from {path.name}")
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"{path}: {error}") from None


def _prepared(samples: ArrayLike, labels: ArrayLike, name: str, description: str) -> Images:
    x = real_array("x", samples)
    if x.ndim not in (3, 4):
        raise InvalidInput(f"x has shape {x.shape}; it must be (N, height, width) or (N, channels, height, width)")
    if x.ndim == 4 and x.shape[3] in (1, 3) and x.shape[1] > 4:
        raise InvalidInput(f"x has shape {x.shape}, with its channels last; save np.moveaxis(x, -1, 1) instead")
    x = x[:, None] if x.ndim == 3 else x
    y = signed_labels(labels, len(x))
    digest = hashlib.sha256(str(x.shape).encode() + x.astype("<f8").tobytes() + (y > 0).tobytes()).hexdigest()
    if x.min() >= 0 and x.max() <= 255 and (x == x.round()).all():
        x = preprocess(x, "mnist" if x.shape[1] == 1 else "cifar10")
    else:
        description += ", used as given since they are not raw pixels"
    name, description = _KNOWN.get(digest, (name, description))
    return Images(frozen(x), frozen(y), name, description, digest)
