"""Several outputs that share one convolution, as one output with one more spatial axis.

Along that axis the kernel has size 1, so each output has its own linear layer and all have the same kernels. That is
`Architecture.stacked`, and every solver takes it as it takes any other. It has M times as many pixels, so the same
weights give it a predictor that is sqrt(M) times smaller.
"""

import math
from typing import NamedTuple

import numpy as np

from numerics.arrays import Array, channels_first, channels_restored
from theory.architecture import Architecture, KernelSize, Padding, Pool, Steps, whole_number
from theory.errors import InvalidInput


class Stack:
    """The way to the `stacked` architecture and back. For the one output that has no axis, it changes nothing.

    With w' = swap(w), norm(w) = norm(w') / gain.
    """

    def __init__(self, architecture: Architecture) -> None:
        self._outer = architecture
        self.architecture = architecture.stacked
        self.gain = math.sqrt(architecture.outputs or 1)

    def swap(self, array: Array) -> Array:
        """Take a signal (M, R, *spatial) or a linear layer (M, C, *positions) to the stack, or take it back."""
        return array if self._outer.outputs is None else np.ascontiguousarray(array.swapaxes(0, 1))

    def stacked_predictor(self, w: Array) -> Array:
        """Return the predictor that the same weights give the stack."""
        return w if self._outer.outputs is None else self.swap(w) / self.gain

    def unstacked_dual(self, z: Array) -> Array:
        """Return the dual point that has the same patches B(z) as one of the stack."""
        return z if self._outer.outputs is None else self.swap(z) / self.gain

    def stacked_conv(self, conv: Array) -> Array:
        """Give kernels the outputs' axis, of length 1."""
        return conv.reshape(*conv.shape[:2], *self.architecture.kernel_size)

    def unstacked_conv(self, conv: Array) -> Array:
        """Undo `stacked_conv`."""
        return conv.reshape(*conv.shape[:2], *self._outer.kernel_size)


class Axes(NamedTuple):
    """Where a caller's array has its input channels and its outputs, if anywhere. Its other axes are spatial."""

    channel: int | None
    output: int | None

    def arranged(self, name: str, array: Array) -> Array:
        """Return the array as (R, *spatial), or as (M, R, *spatial) if it has outputs."""
        if self.output is None:
            return channels_first(name, array, self.channel)
        named = {"output_axis": self.output} | ({} if self.channel is None else {"channel_axis": self.channel})
        axes = [whole_number(keyword, axis, least=None) for keyword, axis in named.items()]
        for keyword, axis in zip(named, axes, strict=True):
            if not -array.ndim <= axis < array.ndim:
                raise InvalidInput(f"{keyword}={axis} is not an axis of {name}, whose shape is {array.shape}")
        if len({axis % array.ndim for axis in axes}) < len(axes):
            raise InvalidInput(f"output_axis={self.output} and channel_axis={self.channel} are the same axis of {name}")
        if array.ndim == len(axes):
            besides = " and ".join(named)
            raise InvalidInput(f"{name} has shape {array.shape}; it needs at least one spatial axis besides {besides}")
        moved = np.moveaxis(array, axes, range(len(axes)))
        return np.ascontiguousarray(moved[:, None] if self.channel is None else moved)

    def restored(self, array: Array) -> Array:
        """Undo `arranged`."""
        if self.output is None:
            return channels_restored(array, self.channel)
        if self.channel is None:
            return np.moveaxis(array[:, 0], 0, self.output)
        return np.moveaxis(array, (0, 1), (self.output, self.channel))

    def architecture(
        self, arranged: Array, kernel_size: KernelSize, padding: Padding, stride: Steps, dilation: Steps, pool: Pool
    ) -> Architecture:
        """Return the architecture whose predictors have the shape of a result of `arranged`."""
        if self.output is None:
            return Architecture.of(arranged.shape, kernel_size, padding, stride, dilation, pool)
        return Architecture.of(arranged.shape[1:], kernel_size, padding, stride, dilation, pool, len(arranged))
