"""Predictors and labelled samples from .npy, .npz, torch and text files. Nothing is unpickled."""

import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array, Shape, channels_first, real_array
from numerics.network import Network
from numerics.preprocessing import preprocess
from reports.files.tables import TextOptions, read_labelled_table, read_table
from theory.errors import InvalidInput

NETWORK_FORMAT = 1

_NUMPY, _TORCH = (".npy", ".npz"), (".pt", ".pth")


class Predictor(NamedTuple):
    w: Array
    channel_axis: int | None
    network: Network | None = None  # the file's own, if it held one


class Samples(NamedTuple):
    x: Array
    y: NDArray[Any]
    channel_axis: int | None

    def preprocessed(self, recipe: str) -> "Samples":
        """Apply the paper's preprocessing, which centres each channel of each image."""
        images = channels_first("x", self.x, self.channel_axis, batch_axes=1)
        if images.ndim != 4:
            raise InvalidInput(
                f"--preprocess takes images, and a sample's spatial shape is {images.shape[2:]}; "
                "give flat rows their --shape, or name the --channel-axis"
            )
        images = preprocess(images, recipe)
        return self._replace(x=images[:, 0] if self.channel_axis is None else np.moveaxis(images, 1, self.channel_axis))


def read_predictor(
    path: Path, text: TextOptions, *, key: str | None, shape: Shape | None, channel_axis: int | None, axes: int
) -> Predictor:
    """Read one array, or the predictor of a saved network. A row or column of text has one axis, if `axes` is 1."""
    arrays = _named_arrays(path)
    if arrays is None:
        if key is not None:
            raise InvalidInput(f"--key picks an array of a .npz or torch file, and {path} is read as text")
        w = read_table(path, text)
        if 1 in w.shape and axes == 1 and channel_axis is None:
            w = w.ravel()
    elif key is None and {"conv", "linear"} <= arrays.keys():
        if arrays.get("format_version", np.array(NETWORK_FORMAT)).tolist() != NETWORK_FORMAT:
            raise InvalidInput(f"{path} is not in network format {NETWORK_FORMAT}; a newer convcost may read it")
        if shape or channel_axis not in (None, 0):
            raise InvalidInput(
                f"{path} holds a network, whose weights fix the shape; leave out --shape and --channel-axis"
            )
        network = Network(arrays["conv"], arrays["linear"])
        return Predictor(network.predictor, 0, network)
    else:
        w = real_array(str(path), _pick(path, arrays, key))
    return Predictor(_reshaped(path, w[None], shape)[0], channel_axis)


def read_samples(
    path: Path,
    text: TextOptions,
    *,
    labels: Path | None,
    label_column: str | None,
    shape: Shape | None,
    channel_axis: int | None,
    axis_given: bool,
) -> Samples:
    """Read arrays named x and y, a table with a label column, or samples whose labels are in a second file."""
    arrays = _named_arrays(path)
    if label_column is not None and (arrays is not None or labels is not None):
        raise InvalidInput("--label-column is for a text file that holds its own labels")
    y: NDArray[Any]
    if arrays is None and labels is None:
        x, y = read_labelled_table(path, text, label_column)
    elif arrays is None:
        x = read_table(path, text)
    elif labels is None and len(arrays) == 1:
        raise InvalidInput(f"{path} holds one array; give its labels with --labels FILE, or save x and y in one .npz")
    else:
        x = real_array(f"x in {path}", _pick(path, arrays, None if len(arrays) == 1 else "x"))
    if labels is not None:
        label_arrays = _named_arrays(labels) or {"y": read_table(labels, text)}
        y = _pick(labels, label_arrays, None if len(label_arrays) == 1 else "y")
    elif arrays is not None:
        y = _pick(path, arrays, "y")
    if x.ndim < 2 or y.size != len(x) or y.size != max(y.shape, default=1):
        raise InvalidInput(f"x has shape {x.shape} and y has shape {y.shape}; give one label for each sample x[n]")
    x = _reshaped(path, x, shape)
    if x.ndim == 4 and not axis_given:
        if shape or x.shape[1] not in (1, 3):
            raise InvalidInput(
                f"x has shape {x.shape}, which is not a file's (samples, 1 or 3 channels, height, width); "
                "pass --channel-axis with the axis that holds the channels, or --channel-axis none for volumes"
            )
        channel_axis = 1
    return Samples(x, y.ravel(), channel_axis)


def _named_arrays(path: Path) -> dict[str, NDArray[Any]] | None:
    """Return a binary file's arrays by name, or None for text."""
    if path.suffix.lower() in _TORCH:
        try:
            from training.data.tensor_files import load_tensors
        except ImportError:
            raise InvalidInput(f"reading {path} needs torch: pip install 'convcost[train]'") from None
        return load_tensors(path)
    if path.suffix.lower() not in _NUMPY:
        return None
    with path.open("rb") as file:
        try:
            content = np.load(file, allow_pickle=False)
            return {"": content} if isinstance(content, np.ndarray) else {k: np.asarray(v) for k, v in content.items()}
        except (ValueError, EOFError, OSError, RuntimeError, TokenError, zipfile.BadZipFile, zlib.error):
            raise InvalidInput(
                f"{path} is empty or damaged, or holds Python objects, which are not unpickled; "
                "save rectangular arrays of numbers with numpy.save or numpy.savez"
            ) from None


def _pick(path: Path, arrays: dict[str, NDArray[Any]], key: str | None) -> NDArray[Any]:
    if key in arrays:
        return arrays[key]
    matches = [name for name in arrays if key is None or name.lower() == key.lower()]
    if len(matches) == 1:
        return arrays[matches[0]]
    held = ", ".join(f"{name or 'an array'} {array.shape}" for name, array in list(arrays.items())[:20]) or "nothing"
    raise InvalidInput(f"{path} holds {held}; " + ("choose with --key" if key is None else f"none is named {key}"))


def _reshaped(path: Path, samples: Array, shape: Shape | None) -> Array:
    if shape is None:
        return samples
    if samples[0].size != math.prod(shape):
        raise InvalidInput(f"--shape {shape} needs {math.prod(shape)} numbers, and {path} gives {samples[0].size}")
    return samples.reshape(len(samples), *shape)
