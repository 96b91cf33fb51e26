"""How many channels are known to attain the SDP's value.

A move shifts a channel's kernel a few taps earlier along one axis and its linear layer a few positions later, which
keeps the predictor. Rotating the channels clears the first taps in all but so many, and the others can then move until
they vanish. If the last positions read pixels, they must be cleared too, and that takes more channels.

Evenly spaced windows of a pool act as a stride on a filtered input, so they allow the same moves. Other pools allow
none. Several outputs are one more axis, and a bias in the convolution takes one more channel than is counted here.
"""

import math
from typing import NamedTuple

from numerics.circulant.blocks import block_columns
from theory.architecture import Architecture


class Move(NamedTuple):
    """The shortest move along an axis, and the number of channels that it leaves.

    `end` is 1 if the kernels can move earlier with no regard for the linear layer, -1 if later, and 0 if neither.
    """

    channels: int
    axis: int
    taps: int
    positions: int
    end: int


class _Spacing(NamedTuple):
    """Windows of one `length`, in the convolution's positions, which start at `first` and then at every `step`."""

    first: int
    step: int
    length: int


def channel_bound(rank: int, a: Architecture) -> int:
    """Return a number of channels that suffices for every predictor of this rank."""
    a = a.stacked
    columns = block_columns(a)
    if columns is not None:
        return max(1, min(rank, columns))
    if a.is_circulant:
        # The DFT takes care of each axis that the kernel fills, and a spectral factor of the longest other one.
        partial = [k for k, d in zip(a.kernel_size, a.spatial, strict=True) if k < d]
        return max(1, rank * math.prod(partial) // max(partial)) if partial else 1
    largest_rank = min(rank * math.prod(a.kernel_size), math.prod(a.positions))  # of U^T V
    return max(1, min(best_move(rank, a).channels, largest_rank))


def best_move(rank: int, a: Architecture) -> Move:
    """Return the move that leaves the fewest channels."""
    return min(_move(rank, a, axis) for axis in range(len(a.spatial)))


def _move(rank: int, a: Architecture, axis: int) -> Move:
    kernel, count = a.kernel_size[axis], a.positions[axis]
    spacing = _spacing(a, axis)
    if spacing is None:
        return Move(rank * math.prod(a.kernel_size), axis, kernel, count, 0)
    stride, dilation = a.stride[axis] * spacing.step, a.dilation[axis]
    # Both layers must move by the same number of pixels.
    taps = min(stride // math.gcd(stride, dilation), kernel)
    positions = min(dilation // math.gcd(stride, dilation), count)
    end = _free_end(a, axis, spacing)
    channels = rank * taps * math.prod(a.kernel_size) // kernel
    if not end:
        channels += positions * math.prod(a.positions) // count
    return Move(channels, axis, taps, positions, end)


def _spacing(a: Architecture, axis: int) -> _Spacing | None:
    """Return how the windows lie, if they are alike and evenly spaced. Without a pool, each position is one."""
    if a.pool is None:
        return _Spacing(0, 1, 1)
    windows = a.pool[axis]
    first, stop, divisor = windows[0]
    step = windows[1][0] - first if len(windows) > 1 else a.conv_positions[axis]
    even = tuple((first + n * step, stop + n * step, divisor) for n in range(len(windows)))
    return _Spacing(first, step, stop - first) if step > 0 and windows == even else None


def _free_end(a: Architecture, axis: int, spacing: _Spacing) -> int:
    """Return `Move.end`. An end is free if the windows wrap around evenly, or the next one would read only zeros."""
    size, stride = a.spatial[axis], a.stride[axis]
    extent = a.positions[axis] * spacing.step
    if a.padding == "circular":
        return 1 if extent * stride == size else 0
    before, _ = a.padding[axis]
    if (spacing.first + extent) * stride - before >= size:
        return 1
    last_before = spacing.first - spacing.step + spacing.length - 1  # the last position of a window before the first
    return -1 if last_before * stride + a.reach[axis] < before else 0
