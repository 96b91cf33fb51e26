"""A caller's samples and targets, checked."""

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, channels_first, real_array
from theory.errors import InvalidInput


class Data:
    """Samples `x` of shape (N, R, *spatial). `axis` is where a single sample has its input channels, if anywhere."""

    def __init__(self, x: ArrayLike, channel_axis: int | None) -> None:
        given = real_array("x", x)
        self.x = channels_first("x", given, channel_axis, batch_axes=1)
        self.shape = self.x.shape[1:]
        self.axis = None if channel_axis is None else channel_axis % given.ndim - 1

    def arranged(self, w: Array) -> Array:
        """Return w, of shape (R, *spatial), in the layout of the caller's samples."""
        return w[0] if self.axis is None else np.moveaxis(w, 0, self.axis)


def real_targets(y: ArrayLike, samples: int) -> Array:
    """Return one finite number for each sample."""
    targets = real_array("y", y)
    if targets.shape not in ((samples,), (samples, 1)):
        raise InvalidInput(f"y has shape {targets.shape}; it needs one target for each of the {samples} samples in x")
    return targets.ravel()


def checked_flag(name: str, value: object) -> bool:
    """Return `value` if it is True or False. A number could be mistaken for the bias itself."""
    if not isinstance(value, bool | np.bool_):
        raise InvalidInput(f"{name}={value!r} must be True or False")
    return bool(value)
