"""How many channels are known to attain the SDP's value.

A move shifts a channel's kernel a few taps earlier along one axis and its linear layer a few positions later, which
keeps the predictor. Rotating the channels clears the first taps in all but so many, and the others can then move until
they vanish. If the last positions read pixels, they must be cleared too, and that takes more channels.
"""

import math
from typing import NamedTuple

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


def channel_bound(rank: int, a: Architecture) -> int:
    """Return a number of channels that suffices for every predictor of this rank."""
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
    stride, dilation = a.stride[axis], a.dilation[axis]
    # Both layers must move by the same number of pixels.
    taps = min(stride // math.gcd(stride, dilation), kernel)
    positions = min(dilation // math.gcd(stride, dilation), count)
    end = _free_end(a, axis)
    channels = rank * taps * math.prod(a.kernel_size) // kernel
    if not end:
        channels += positions * math.prod(a.positions) // count
    return Move(channels, axis, taps, positions, end)


def _free_end(a: Architecture, axis: int) -> int:
    """Return `Move.end`. An end is free if the positions wrap around evenly, or the next one would read only zeros."""
    size, stride = a.spatial[axis], a.stride[axis]
    if a.padding == "circular":
        return 1 if size % stride == 0 else 0
    before, _ = a.padding[axis]
    if a.positions[axis] * stride - before >= size:
        return 1
    return -1 if before > a.reach[axis] - stride else 0
