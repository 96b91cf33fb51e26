"""Average pools: measuring the one in a user's model, and building a torch layer for an architecture's."""

import math
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from numerics.arrays import Array
from numerics.pooling import Pooling
from theory.architecture import Architecture, Indices, Shape, Windows

AxisWindows: TypeAlias = tuple[Windows, ...]

_AVERAGES = (nn.AvgPool1d, nn.AvgPool2d, nn.AvgPool3d)
_WHOLE = 1e-3  # how near a measured start, length or divisor must be to a whole number


class WindowPool(nn.Module):
    """An average pool with any windows on each axis, as `numerics.Network` allows."""

    def __init__(self, net: Architecture) -> None:
        super().__init__()
        self.matrices = [axis.toarray() for axis in Pooling(net).axes]

    def forward(self, hidden: Tensor) -> Tensor:
        for matrix in self.matrices:  # each product moves the first spatial axis to the end
            hidden = torch.tensordot(hidden, hidden.new_tensor(matrix), ([2], [0]))
        return hidden


def pool_layer(net: Architecture) -> nn.Module:
    """Return the layer for an architecture's pool, which is one of torch's own if the windows lie side by side."""
    if net.pool is None:
        return nn.Identity()
    lengths = net.keywords["pool"]
    if all(isinstance(length, int) for length in lengths):
        return _AVERAGES[len(lengths) - 1](lengths)
    return WindowPool(net)


def moment_probes(positions: Shape) -> Array:
    """Return the signals 1, each coordinate, and each coordinate's square. Their averages reveal a window."""
    coordinates = np.indices(positions, dtype=np.float64)
    return np.concatenate([np.ones((1, *positions)), coordinates, coordinates**2])


def measured_windows(averages: Array, positions: Shape) -> AxisWindows | None:
    """Return the windows on each axis of the pool that took `moment_probes` to these flat rows, if some pool does.

    A window of n positions has their mean at its middle, and a variance of (n^2 - 1) / 12. Measuring them serves for
    every way to write an average pool: torch's modules with any option, their functions, or `mean`.
    """
    axes, total = len(positions), averages[0]
    if not total.min() > 0:
        return None
    means, squares = averages[1 : 1 + axes] / total, averages[1 + axes :] / total
    lengths = np.sqrt(np.abs(12 * (squares - means**2) + 1))
    measured = np.vstack([means - (lengths - 1) / 2, means + (lengths + 1) / 2, np.rint(lengths).prod(axis=0) / total])
    if not np.abs(measured - np.rint(measured)).max() < _WHOLE:
        return None
    whole = np.rint(measured).astype(np.intp)
    starts, stops, divisors = whole[:axes], whole[axes:-1], whole[-1]
    if starts.min() < 0 or np.greater(stops.T, positions).any() or (starts >= stops).any() or divisors.min() < 1:
        return None

    # The windows are listed row by row, so those of the later axes repeat with the period of one row.
    periods = [1]
    for axis in reversed(range(1, axes)):
        periods.insert(0, _period(np.vstack([starts[axis:], stops[axis:]]), divisors, periods[0]))
    periods.insert(0, len(total))
    lines = [slice(0, periods[axis], periods[axis + 1]) for axis in range(axes)]
    reduced = [divisors[line] // np.gcd.reduce(divisors[line]) for line in lines]
    shared = int(divisors[0]) // math.prod(int(own[0]) for own in reduced)  # the factor that all windows have
    windows = []
    for axis in reversed(range(axes)):
        line, own = lines[axis], reduced[axis]
        # Only the product of the axes' divisors matters. Each gets its windows' length where that divides the rest.
        length = int((stops[axis, line] - starts[axis, line]).max())
        share = math.gcd(shared, length // int(own.max()) or 1) if axis else shared
        shared //= share or 1
        columns = starts[axis, line].tolist(), stops[axis, line].tolist(), (own * max(share, 1)).tolist()
        windows.append(tuple(zip(*columns, strict=True)))
    return tuple(reversed(windows))


def _period(edges: Indices, divisors: Indices, inner: int) -> int:
    """Return the least multiple of `inner` after which the windows' `edges` repeat, and their divisors up to scale."""
    length = len(divisors)
    for size in range(inner, length, inner):
        if length % size or not np.array_equal(edges[:, size:], edges[:, :-size]):
            continue
        rows = divisors.reshape(-1, size)
        if np.array_equal(rows * rows[0, 0], np.outer(rows[:, 0], rows[0])):
            return size
    return length
