"""A caller's samples and targets, checked."""

import math

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, channels_first, real_array
from numerics.machine import physical_memory
from theory.architecture import Indices
from theory.errors import InvalidInput

# What a solve holds at once: arrays of the samples' size, and square matrices whose side is the samples' rank or the
# number of weights in a kernel.
_COPIES, _SQUARES, _CONE_MATRICES = 6, 5, 20


class Data:
    """Samples `x` of shape (N, R, *spatial). `axis` is where a single sample has its input channels, if anywhere."""

    def __init__(self, x: ArrayLike, channel_axis: int | None) -> None:
        if len(getattr(x, "shape", ())) > 1:
            require_memory(np.shape(x))  # before x is copied
        given = real_array("x", x)
        self.x = channels_first("x", given, channel_axis, batch_axes=1)
        self.shape = self.x.shape[1:]
        self.axis = None if channel_axis is None else channel_axis % given.ndim - 1

    @classmethod
    def of_result(cls, x: Array, axis: int | None) -> "Data":
        """Return the data again from what a result keeps: x as (N, R, *spatial), and the caller's `axis`."""
        data = cls(x, 1)
        data.axis = axis
        return data

    def keep(self, kept: Indices) -> None:
        """Drop all the other samples."""
        if len(kept) < len(self.x):
            self.x = self.x[kept]

    def arranged(self, w: Array) -> Array:
        """Return w, of shape (R, *spatial), in the layout of the caller's samples."""
        return w[0] if self.axis is None else np.moveaxis(w, 0, self.axis)


def require_memory(shape: tuple[int, ...], outputs: int = 1, patch_entries: int = 0, taps: int = 0) -> None:
    """Raise InvalidInput if the solvers' arrays for samples of this shape cannot fit in the machine's memory.

    With several outputs the patches of each, and matrices in the kernels' `taps`, are held whole.
    """
    count, features = shape[0], math.prod(shape[1:])
    squares = (_SQUARES + outputs) * min(count, features) ** 2 + _CONE_MATRICES * taps**2
    needed = 8 * (_COPIES * count * (features + outputs) + squares + _COPIES * (1 + outputs) * patch_entries)
    available = physical_memory()
    if needed > available:
        raise InvalidInput(
            f"{count:,} samples of shape {tuple(shape[1:])} with {outputs} output(s) need about {needed / 2**30:.3g} "
            f"GiB of memory to solve, and this machine has {available / 2**30:.3g}; use fewer or smaller samples"
        )


def checked_flag(name: str, value: object) -> bool:
    """Return `value` if it is True or False. A number could be mistaken for the bias itself."""
    if not isinstance(value, bool | np.bool_):
        raise InvalidInput(f"{name}={value!r} must be True or False")
    return bool(value)
