"""Predictors, samples and kernels, from any file that the commands read."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array, channels_first, real_array
from numerics.labels import several_classes, two_classes
from numerics.learning.arguments import checked_sample_weights
from numerics.learning.data import require_memory
from numerics.network import Network
from numerics.preprocessing import preprocess
from numerics.programs.solving import refuse_by_shape
from reports.files.containers import Arrays, is_wav, read_arrays
from reports.files.label_files import read_label_table
from reports.files.layout import WEIGHT_NAME
from reports.files.networks import stored_network
from reports.files.reading import MAX_AXES, Classes, Listing, Reading, SampleWeights, TextOptions, listed
from reports.files.table_text import read_table_text
from reports.files.tables import Table
from theory.architecture import Architecture, Shape
from theory.errors import InvalidInput

_LARGE = 2**24  # entries; a smaller array is read in a moment, and the solver can refuse it
_REAL_TARGETS = ("squared", "interpolate")


class Predictor(NamedTuple):
    w: Array
    channel_axis: int | None
    reading: Reading
    network: Network | None = None  # the file's own, if it held one
    output_axis: int | None = None


class Samples(NamedTuple):
    x: Array
    y: NDArray[Any]
    channel_axis: int | None
    readings: dict[str, Any]  # "read", and any of "labels_read", "sample_weights" and "classes"
    weights: Array | None = None

    @property
    def spatial_axes(self) -> int:
        return self.x.ndim - 1 - (self.channel_axis is not None)

    @property
    def outputs(self) -> int | None:
        """M, if the labels ask for several outputs: one for each of their columns, or for each of a list of classes."""
        classes = self.readings.get("classes")
        if isinstance(classes, Listing):
            return len(classes)
        return self.y.shape[1] if self.y.ndim > 1 else None

    def preprocessed(self, recipe: str) -> "Samples":
        """Apply the paper's preprocessing, which centres each channel of each image."""
        if self.channel_axis is not None and not 0 < abs(self.channel_axis) < self.x.ndim:
            raise InvalidInput(f"--channel-axis {self.channel_axis} is not an axis of a sample in x, {self.x.shape}")
        images = channels_first("x", self.x, self.channel_axis, batch_axes=1)
        if images.ndim != 4:
            raise InvalidInput(
                f"--preprocess takes images, and a sample's spatial shape is {images.shape[2:]}; "
                "give flat rows their --shape, or name the --channel-axis"
            )
        images = preprocess(images, recipe)
        return self._replace(x=images[:, 0] if self.channel_axis is None else np.moveaxis(images, 1, self.channel_axis))


def read_predictor(
    path: Path,
    text: TextOptions,
    *,
    key: str | None,
    shape: Shape | None,
    channel_axis: int | None,
    axes: int,
    output_axis: int | None = None,
    geometry: Callable[[int], dict[str, Any]] | None = None,
) -> Predictor:
    """Read one array, or the predictor of a saved network. A table's one row or column has one axis, if `axes` is 1.

    `geometry` gives the convolution's keywords for a number of spatial axes. With it, a stored array whose norm would
    take too much memory is refused before it is read.
    """
    arrays = _arrays(path, key)
    if arrays is not None and is_wav(path) and (shape, channel_axis, output_axis) == (None, None, None):
        is_mono = all(len(stored) == 1 for stored in arrays.shapes.values())
        channel_axis = None if is_mono else 1  # a stereo sound is no image of width 2

    def as_read(stored: Shape) -> Shape:
        is_line = (arrays is None or arrays.matrices) and len(stored) == 2 and 1 in stored
        return (
            (math.prod(stored),) if is_line and axes == 1 and channel_axis is None and output_axis is None else stored
        )

    def check(stored: Shape) -> None:
        if geometry:
            sizes = shape or as_read(stored)
            named = [axis % len(sizes) for axis in (channel_axis, output_axis) if axis is not None]
            spatial = [size for axis, size in enumerate(sizes) if axis not in named]
            refuse_by_shape(Architecture.of((1, *spatial), **geometry(len(spatial))))

    if arrays is None:
        table = Table(read_table_text(path, text))
        w, reading = table.numbers(), table.reading
    elif key is None and {"conv", "linear"} <= arrays.keys():
        network = stored_network(path, arrays)
        own_channel, own_output = (0, None) if network.outputs is None else (1, 0)
        if shape or channel_axis not in (None, own_channel) or output_axis not in (None, own_output):
            raise InvalidInput(
                f"{path} holds a network, whose weights fix the shape; leave out --shape, --channel-axis and "
                "--output-axis"
            )
        w = network.predictor
        return Predictor(w, own_channel, Reading(len(w), w[0].size, "a network's predictor"), network, own_output)
    else:
        w, reading = _pick(path, arrays, key, check=check)
        w = real_array(str(path), w)
    w = w.reshape(as_read(w.shape))
    return Predictor(_reshaped(path, w[None], shape)[0], channel_axis, reading, None, output_axis)


def read_exact(
    path: Path, text: TextOptions, *, key: str | None = None, check: Callable[[Shape], None] | None = None
) -> tuple[NDArray[Any], Reading]:
    """Read kernels or lags without rounding them. A table's one row or column has one axis.

    A stored array keeps its type. A table gives strings such as "0.1", "1/3" or "1.5-2j", and "0" after a short row.
    `check` may refuse a large stored array from its shape, before it is read.
    """
    arrays = _arrays(path, key)
    if arrays is None:
        table = Table(read_table_text(path, text), ragged=True)
        entries, reading = np.array(table.entries(), dtype=object), table.reading
    else:
        entries, reading = _pick(path, arrays, key, check=check)
        if entries.dtype.kind not in "biufc":
            raise InvalidInput(f"{path} must hold numbers, and its array has the type {entries.dtype}")
    vector = (arrays is None or arrays.matrices) and entries.ndim == 2 and 1 in entries.shape
    return entries.ravel() if vector else entries, reading


def read_samples(
    path: Path,
    text: TextOptions,
    *,
    labels: Path | None,
    label_column: str | None,
    shape: Shape | None,
    channel_axis: int | None,
    axis_given: bool,
    loss: str = "hinge",
    weights: SampleWeights | None = None,
) -> Samples:
    """Read arrays named x and y, a table with a label column, or samples whose labels are in a second file.

    The `loss` says whether the labels are two classes, many, or real numbers, and whether a sample may have a row of
    them. `weights` is None for a problem that has no use for sample weights.
    """
    arrays, where = read_arrays(path), weights or SampleWeights()
    if label_column is not None and (arrays is not None or labels is not None):
        raise InvalidInput("--label-column is for a table that holds its own labels")
    if where.weight_column is not None and (arrays is not None or where.sample_weight is not None):
        raise InvalidInput("--weight-column is for a table that holds its own sample weights")
    takes_own_weights = weights is not None and where.sample_weight is None
    readings: dict[str, Any] = {}
    y: NDArray[Any]
    sample_weight = None
    if arrays is None:
        table = Table(read_table_text(path, text), has_labels=labels is None)
        table.set_weights_aside(where.weight_column)
        if labels:
            x = table.numbers()
        else:
            x, y = table.labelled(label_column, classes=loss not in _REAL_TARGETS)
        reading = table.reading
        if table.weight_column is not None and takes_own_weights:
            sample_weight, readings["sample_weights"] = table.weights(), f"column {table.weight_column + 1}"
        elif table.weight_column is not None:
            reading.skip(f"column {table.weight_column + 1} as sample weights")
    elif labels is None and len(arrays) == 1:
        raise InvalidInput(f"{path} holds one array; give its labels with --labels FILE, or save x and y in one .npz")
    else:
        own_weights = [name for name in arrays if takes_own_weights and WEIGHT_NAME.fullmatch(name)][:1]
        used = (*map(str.lower, own_weights), *([] if labels else ["y"]))
        x, reading = _pick(path, arrays, None if len(arrays) == 1 else "x", used=used, check=require_memory)
        x = real_array(f"x in {path}", x)
        if labels is None:
            y, _ = _pick(path, arrays, "y")
        for name in own_weights:
            sample_weight, readings["sample_weights"] = _pick(path, arrays, name)[0], f"array {name!r}"
    readings, count = {"read": reading, **readings}, len(x) if x.ndim else 0
    if labels is not None:
        y, readings["labels_read"] = _read_labels(labels, text, count)
    if where.sample_weight is not None:
        sample_weight, source = _read_labels(where.sample_weight, text, count, "sample_weight")
        readings["sample_weights"] = str(source)
    y = _for_each_sample(x, y, loss)
    if loss not in _REAL_TARGETS:
        readings["classes"] = _classes(labels or path, y, reading.label_column, loss)
    if sample_weight is not None:
        sample_weight = _checked_weights(where.sample_weight or path, sample_weight, count)
    x = _reshaped(path, x, shape)
    if x.ndim == 4 and not axis_given:
        if shape or x.shape[1] not in (1, 3):
            raise InvalidInput(
                f"x has shape {x.shape}, which is not a file's (samples, 1 or 3 channels, height, width); "
                "pass --channel-axis with the axis that holds the channels, or --channel-axis none for volumes"
            )
        channel_axis = 1
    return Samples(x, y, channel_axis, readings, sample_weight)


def _for_each_sample(x: Array, y: NDArray[Any], loss: str) -> NDArray[Any]:
    """Return y as (N,), or as (N, M) for several outputs."""
    takes_rows = loss in ("squared", "logistic")
    if x.ndim > 1 and y.size == len(x) == max(y.shape, default=1):
        y = y.ravel()
    elif not (takes_rows and x.ndim > 1 and y.ndim == 2 and len(y) == len(x)):
        rows = ", or a row of them" if takes_rows else ""
        raise InvalidInput(
            f"x has shape {x.shape} and y has shape {y.shape}; give one label for each sample x[n]{rows}"
        )
    if loss in _REAL_TARGETS and y.dtype.kind in "US":
        raise InvalidInput(f"the targets must be numbers, and they are {listed(y.ravel()[:5].tolist())}")
    return y


def _checked_weights(path: Path, weights: NDArray[Any], count: int) -> Array:
    try:
        vector = real_array("sample_weight", weights.ravel() if weights.size in weights.shape else weights)
        checked_sample_weights(np.atleast_1d(vector), count)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    return vector


def _read_labels(path: Path, text: TextOptions, count: int, name: str = "y") -> tuple[NDArray[Any], Reading]:
    """Read a file that holds the labels, or anything else with an entry for each sample."""
    arrays = read_arrays(path)
    if arrays is None:
        return read_label_table(read_table_text(path, text), count)
    return _pick(path, arrays, None if len(arrays) == 1 else name)


def _classes(path: Path, y: NDArray[Any], label_column: object, loss: str) -> Classes | Listing:
    try:
        if loss != "cross_entropy":
            negative, positive = two_classes(y.ravel(), y.size).classes
            return Classes(_printable(positive), _printable(negative))
        return _listed_classes(y)
    except InvalidInput as error:
        if label_column is None:
            raise InvalidInput(f"{path}: {error}") from None
        rule = "name classes" if loss == "cross_entropy" else "take two values"
        columns = listed(label_column) if isinstance(label_column, list) else label_column
        raise InvalidInput(
            f"{path}, column {columns}: labels must {rule}, but {error}. --label-column names another column"
        ) from None


def _listed_classes(y: NDArray[Any]) -> Listing:
    """Return any number of classes. Refuse labels that look like a typing error."""
    classes = Listing(map(_printable, several_classes(y, len(y), None)[1]))
    words: dict[str, object] = {}
    for label in classes:
        word = str(label).casefold().rstrip(".,; ")
        if words.setdefault(word, label) != label:
            raise InvalidInput(f"y holds {words[word]!r} and {label!r}, which may be one class; respell one")
    return classes


def _printable(label: str | bytes | float) -> str | float:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    if isinstance(label, str):
        return label.encode(errors="backslashreplace").decode()
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _arrays(path: Path, key: str | None) -> Arrays | None:
    arrays = read_arrays(path)
    if arrays is None and key is not None:
        raise InvalidInput(f"--key picks an array of a .npz, .mat or torch file, and {path} is read as text")
    return arrays


def _pick(
    path: Path,
    arrays: Arrays,
    key: str | None,
    used: tuple[str, ...] = (),
    check: Callable[[Shape], None] | None = None,
) -> tuple[NDArray[Any], Reading]:
    """Return the only array, or the one named `key`. The others, unless `used` elsewhere, go on record as skipped.

    `check` sees the shape of a large array before it is read.
    """
    matches = [name for name in arrays if key is None or name.lower() == key.lower()]
    if key in matches:
        matches = [key]
    if len(matches) != 1:
        held = ", ".join(f"{name or 'an array'} {shape}" for name, shape in list(arrays.shapes.items())[:20])
        advice = "choose with --key" if key is None else f"none is named {key}"
        raise InvalidInput(f"{path} holds {held or 'nothing'}; {advice}")
    (name,) = matches
    if check and math.prod(arrays.shapes[name]) > _LARGE:
        check(arrays.shapes[name])
    array = arrays[name]
    if array.ndim > MAX_AXES:
        raise InvalidInput(f"{path} holds an array with {array.ndim} axes; the limit is {MAX_AXES}")
    source = f"array {name!r}" if name else None
    reading = Reading(math.prod(array.shape[:1]), math.prod(array.shape[1:]), source)
    for other in arrays:
        if other != name and other.lower() not in used:
            reading.skip("array", other)
    return array, reading


def _reshaped(path: Path, samples: Array, shape: Shape | None) -> Array:
    if shape is None:
        return samples
    if samples[0].size != math.prod(shape):
        raise InvalidInput(f"--shape {shape} needs {math.prod(shape)} numbers, and {path} gives {samples[0].size}")
    return samples.reshape(len(samples), *shape)
