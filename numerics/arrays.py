"""Checks that turn a caller's arrays and sizes into the float64 arrays and tuples used inside."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.architecture import KernelSize as KernelSize
from theory.architecture import Shape as Shape
from theory.architecture import kernel_shape as kernel_shape
from theory.architecture import whole_number as whole_number
from theory.errors import InvalidInput

Array: TypeAlias = NDArray[np.float64]
ComplexArray: TypeAlias = NDArray[np.complex128]


def real_array(name: str, value: ArrayLike) -> Array:
    """Return a list, numpy array or torch tensor as a new, finite, non-empty float64 array."""
    raw: Any = value
    if np.ma.is_masked(raw):
        raise InvalidInput(f"{name} has masked entries; fill them first")
    if hasattr(raw, "detach"):
        raw = raw.detach().cpu()
        raw = raw.resolve_conj() if raw.is_complex() else raw.double()
    try:
        given = np.asarray(raw)
        if given.dtype.kind not in "biufO":
            raise TypeError("its entries are complex" if given.dtype.kind == "c" else f"its dtype is {given.dtype}")
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} must be a rectangular array of real numbers: {error}") from None
    if array.size == 0:
        raise InvalidInput(f"{name} is empty (shape {array.shape}); give at least one number")
    if not np.isfinite(array).all():
        place = [int(i) for i in np.argwhere(~np.isfinite(array))[0]]
        raise InvalidInput(f"{name}{place} is {array[tuple(place)]}; every entry must be finite")
    return array


def channels_first(name: str, array: Array, channel_axis: int | None, *, batch_axes: int = 0) -> Array:
    """Return `array` with shape (*batch, R, *spatial); without `channel_axis`, R is 1."""
    if array.ndim < batch_axes + 1 + (channel_axis is not None):
        besides = " besides its sample axis" * batch_axes + " besides channel_axis" * (channel_axis is not None)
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
    return float(np.ldexp(1.0, 2 * ((int(np.frexp(np.abs(array).max())[1]) - 1) // 2))) if array.any() else 1.0


def balanced(conv: Array, linear: Array) -> tuple[Array, Array]:
    """Rescale each channel so that its two layers have equal norms: the same predictor at cost 2 sum |u_c| |v_c|."""
    layers = [layer.reshape(len(layer), -1) for layer in (conv, linear)]
    # Powers of two are taken out first, since the squares of a channel's weights may overflow or vanish.
    scales = [np.ldexp(0.5, np.frexp(np.abs(layer).max(axis=1, keepdims=True))[1]) for layer in layers]
    layers = [layer / scale for layer, scale in zip(layers, scales, strict=True)]
    norms = [np.linalg.norm(layer, axis=1, keepdims=True) for layer in layers]
    size = np.sqrt(scales[0]) * np.sqrt(scales[1]) * np.sqrt(norms[0] * norms[1])
    u, v = (layer * (size / np.where(norm > 0, norm, 1.0)) for layer, norm in zip(layers, norms, strict=True))
    return u.reshape(conv.shape), v.reshape(linear.shape)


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
