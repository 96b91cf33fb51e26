"""Checks that turn a caller's arrays and sizes into the float64 arrays and tuples used inside."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.architecture import whole_number
from theory.errors import InvalidInput

Array: TypeAlias = NDArray[np.float64]
ComplexArray: TypeAlias = NDArray[np.complex128]

_MOST_AXES = 64  # numpy's limit, which also ends the walk through a list that holds itself


def real_array(name: str, value: ArrayLike) -> Array:
    """Return a list, numpy array or torch tensor as a new, finite, non-empty float64 array."""
    refuse_masked(name, value)
    try:
        given = np.asarray(_readable_by_numpy(value))
        if given.dtype.kind not in "biufO":
            raise TypeError("its entries are complex" if given.dtype.kind == "c" else f"its dtype is {given.dtype}")
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise InvalidInput(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.size == 0:
        raise InvalidInput(f"{name} is empty (shape {array.shape}); give at least one number")
    if not np.isfinite(array).all():
        place = [int(i) for i in np.argwhere(~np.isfinite(array))[0]]
        raise InvalidInput(f"{name}{place} is {array[tuple(place)]}; every entry must be finite")
    return array


def refuse_masked(name: str, value: object) -> None:
    """Refuse masked entries at any depth of a list. numpy would drop the masks and use the numbers under them."""
    if _has_masked_entries(value, _MOST_AXES):
        raise InvalidInput(f"{name} has masked entries; fill them first")


def _has_masked_entries(value: Any, axes_left: int) -> bool:
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        return True
    if hasattr(value, "get_mask"):  # torch's MaskedTensor, whose mask marks the entries that are present
        return not value.get_mask().all()
    if axes_left == 0 or not _holds_containers(value):
        return False
    items = value.flat if isinstance(value, np.ndarray) else value
    return any(_has_masked_entries(item, axes_left - 1) for item in items)


def _holds_containers(value: object) -> bool:
    """Whether `value` is a sequence, or an array of objects, with more in it than plain numbers and words."""
    items: Iterable[object]
    if isinstance(value, np.ndarray) and value.dtype == object:
        items = value.flat
    elif isinstance(value, Sequence) and not isinstance(value, memoryview):
        items = value
    else:
        return False
    return not all(issubclass(kind, float | int | str | np.generic) for kind in set(map(type, items)))


def _readable_by_numpy(value: Any) -> Any:
    """Return `value` with each torch tensor in it as float64 on the CPU, and refuse sparse matrices by name."""
    if hasattr(value, "toarray"):
        raise TypeError("it is sparse, so make it dense with .toarray()")
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return tensor.resolve_conj() if tensor.is_complex() else tensor.double()
    if isinstance(value, list | tuple) and _holds_containers(value):
        return [_readable_by_numpy(item) for item in value]
    return value


def channels_first(name: str, array: Array, channel_axis: int | None, *, batch_axes: int = 0) -> Array:
    """Return `array` with shape (*batch, R, *spatial); without `channel_axis`, R is 1."""
    if array.ndim < batch_axes + 1 + (channel_axis is not None):
        besides = " besides its sample axis" if batch_axes else ""
        if channel_axis is not None:
            besides += " besides channel_axis"
        raise InvalidInput(f"{name} has shape {array.shape}; it needs at least one spatial axis{besides}")
    if channel_axis is None:
        return np.expand_dims(array, batch_axes)
    axis = whole_number("channel_axis", channel_axis, least=None)
    if not -array.ndim <= axis < array.ndim:
        raise InvalidInput(f"channel_axis={axis} is not an axis of {name}, whose shape is {array.shape}")
    if axis % array.ndim < batch_axes:
        raise InvalidInput(f"channel_axis={axis} is the sample axis of {name}; name another axis")
    return np.ascontiguousarray(np.moveaxis(array, axis, batch_axes))


def frozen(array: Array) -> Array:
    """Make `array` read-only, so that a frozen record stays frozen."""
    array.setflags(write=False)
    return array


def binary_scale(array: Array) -> float:
    """Return a power of four near max|array| (1 for zeros). Dividing by it, or by its root, is exact."""
    if not array.any():
        return 1.0
    _, exponent = math.frexp(np.abs(array).max())
    return math.ldexp(1.0, 2 * ((exponent - 1) // 2))


def balanced(conv: Array, linear: Array) -> tuple[Array, Array]:
    """Rescale each channel so that its two layers have equal norms: the same predictor at cost 2 sum |u_c| |v_c|."""
    u, u_scale, u_norm = _scaled_channels(conv)
    v, v_scale, v_norm = _scaled_channels(linear)
    common_norm = np.sqrt(u_scale) * np.sqrt(v_scale) * np.sqrt(u_norm * v_norm)
    u = u * (common_norm / np.where(u_norm > 0, u_norm, 1.0))
    v = v * (common_norm / np.where(v_norm > 0, v_norm, 1.0))
    return u.reshape(conv.shape), v.reshape(linear.shape)


def _scaled_channels(layer: Array) -> tuple[Array, Array, Array]:
    """Return each channel as a row divided by a power of two, those powers, and the norms of the divided rows.

    Without the division, the squares of a channel's weights may overflow or vanish.
    """
    rows = layer.reshape(len(layer), -1)
    _, exponents = np.frexp(np.abs(rows).max(axis=1, keepdims=True))
    scales = np.ldexp(0.5, exponents)
    rows = rows / scales
    return rows, scales, np.linalg.norm(rows, axis=1, keepdims=True)


def channels_restored(array: Array, channel_axis: int | None) -> Array:
    """Undo `channels_first`."""
    return array[0] if channel_axis is None else np.moveaxis(array, 0, channel_axis)


def rescaled(value: float, scale: float) -> float:
    """Return a result at the caller's scale, unless that overflows."""
    if math.isinf(value * scale):
        raise InvalidInput(
            f"the result, {value:.3g} times {scale:.3g}, is past the range of float64; scale the input down"
        )
    return value * scale
