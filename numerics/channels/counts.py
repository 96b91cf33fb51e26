"""How many channels are known to attain the SDP's value.

A move shifts a channel's kernel a few taps earlier along one axis and its linear layer a few positions later, which
keeps the predictor. Rotating the channels clears the first taps in all but so many, and the others can then move until
they vanish. If the last positions read pixels, they must be cleared too, and that takes more channels.
"""

import math
from typing import NamedTuple

from numerics.arrays import Shape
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


def enough_channels(rank: int, kernel: Shape, spatial: Shape) -> int:
    """Return the count for a predictor of this rank under the paper's convolution."""
    partial = [k for k, d in zip(kernel, spatial, strict=True) if k < d]
    return max(1, rank * math.prod(partial) // max(partial)) if partial else 1


def channel_bound(rank: int, a: Architecture) -> int:
    """Return the count for a predictor of this rank under any architecture."""
    if a.is_circulant:
        return enough_channels(rank, a.kernel_size, a.spatial)
    return max(1, min(best_move(rank, a).channels, rank * math.prod(a.kernel_size), math.prod(a.positions)))


def best_move(rank: int, a: Architecture) -> Move:
    """Return the move that leaves the fewest channels."""
    return min(_move(rank, a, axis) for axis in range(len(a.spatial)))


def _move(rank: int, a: Architecture, axis: int) -> Move:
    size, kernel, count = a.spatial[axis], a.kernel_size[axis], a.positions[axis]
    stride, dilation = a.stride[axis], a.dilation[axis]
    taps, positions = stride // math.gcd(stride, dilation), dilation // math.gcd(stride, dilation)
    if a.padding == "circular":
        end = int(size % stride == 0)
    else:
        before = a.padding[axis][0]
        end = 1 if count * stride - before >= size else -1 if before > (kernel - 1) * dilation - stride else 0
    taps, positions = min(taps, kernel), min(positions, count)
    channels = rank * taps * math.prod(a.kernel_size) // kernel
    return Move(channels + (0 if end else positions * math.prod(a.positions) // count), axis, taps, positions, end)
