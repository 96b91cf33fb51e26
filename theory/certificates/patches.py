"""The exact products of a convolution: a network's predictor, and the Gram matrix of a signal's patches.

P(z) is the matrix with one row for each input channel and tap, and one column for each position. It holds the pixel of
z that the tap reads there, or 0 in the padding. An average pool makes each column the mean of a window's columns. To
stay in integers, every function here takes P times `pool_denominator`.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from theory.architecture import Architecture, Shape
from theory.arithmetic.convolution import convolutions, correlations
from theory.arithmetic.dyadic import Integers, matrix_product
from theory.errors import InvalidInput

MAX_SIDE = 4096  # of the matrix that is shown to be positive semidefinite
MAX_PADDED = 2**24  # pixels, since a few bytes of padding and stride can describe a grid of any size
MAX_PATCH_ENTRIES = 2**28  # of P, where it has to be written out
MAX_POOL_BITS = 1024  # in the common denominator of a pool's averages

_BLOCK_ENTRIES = 2**20  # of P, held at a time


def check_size(architecture: Architecture, conv_bias: bool = False) -> None:
    """Refuse an architecture that is too large to check."""
    net = architecture.stacked
    positions = math.prod(net.positions)
    if min(net.side, positions) > MAX_SIDE and not has_circulant_gram(net):
        raise InvalidInput(
            f"a filter has {net.side} weights and {positions} positions; certificates go up to {MAX_SIDE} of one or "
            "the other, or a full-size circular kernel"
        )
    entries = net.side * math.prod(map(max, net.positions, net.conv_positions))
    if (conv_bias or not net.is_circulant) and entries > MAX_PATCH_ENTRIES:
        raise InvalidInput(
            f"the patches have {entries:,} entries; with padding, stride, dilation, a pool or the convolution's bias, "
            f"certificates go up to {MAX_PATCH_ENTRIES:,}"
        )
    if pool_denominator(net).bit_length() > MAX_POOL_BITS:
        raise InvalidInput(f"the pool's divisors have a common multiple past the limit of 2^{MAX_POOL_BITS}")
    if (padded := math.prod(net.grid)) > max(MAX_PADDED, net.pixels):
        raise InvalidInput(f"the padded input has {padded:,} pixels; certificates go up to {MAX_PADDED:,}")


def has_circulant_gram(net: Architecture) -> bool:
    """Say whether P^T P is circulant, as it is for the paper's full-size kernels."""
    return net.is_circulant and net.kernel_size == net.spatial


def unscaled_predictor(net: Architecture, conv: Integers, linear: Integers) -> Integers:
    """Return the w of shape (R, *spatial) with <w, z> = sum_c conv_c^T P(z) linear_c for all z."""
    grid = net.grid
    spread = _spread(unpooled(net, linear)[:, None], net.stride, grid, whole=True)
    padded = convolutions(_spread(conv, net.dilation, grid), spread)
    inside = [slice(before, before + size) for (before, _), size in zip(net.zeros, net.spatial, strict=True)]
    return padded[:, 0][(slice(None), *inside)]


def patch_gram(net: Architecture, z: Integers, last_row: Integers | None = None) -> Integers:
    """Return P P^T or P^T P, which have the same norm. A circulant one is its first row, shaped as a signal."""
    if has_circulant_gram(net):
        row: Integers = np.sum([correlations(channel[None])[0, 0] for channel in z], axis=0)
        return row if last_row is None else row + last_row.item() ** 2
    if last_row is not None:
        matrix = patch_matrix(net, z, last_row)
        return _row_products(matrix if len(matrix) <= matrix.shape[1] else matrix.T)
    if net.side <= (MAX_SIDE if net.is_circulant else math.prod(net.positions)):
        return filter_gram(net, z)
    return _row_products(patch_matrix(net, z).T)


def filter_gram(net: Architecture, z: Integers, last_row: Integers | None = None) -> Integers:
    """Return P P^T, with a row for each weight of a filter."""
    if net.is_circulant and last_row is None:
        taps = np.indices(net.kernel_size).reshape(len(net.spatial), -1)
        lags = np.ravel_multi_index(tuple(taps[:, :, None] - taps[:, None, :]), net.spatial, mode="wrap")
        return correlations(z).reshape(len(z), len(z), -1)[:, :, lags].swapaxes(1, 2).reshape(net.side, net.side)
    return _row_products(patch_matrix(net, z, last_row))


def patch_matrix(net: Architecture, z: NDArray[Any], last_row: NDArray[Any] | None = None) -> NDArray[Any]:
    """Return P(z), of z's own dtype.

    P may have one more row, whose entries before the pool are the same for all positions of an output: `last_row`.
    """
    pixels = np.append(z.reshape(len(z), -1), np.zeros((len(z), 1), dtype=z.dtype), axis=1)  # index -1 is padding
    rows = pixels[:, net.patches()].reshape(net.side, -1)
    if last_row is not None:
        rows = np.vstack([rows, np.repeat(last_row, rows.shape[1] // last_row.size)])
    return pooled(net, rows)


def pool_denominator(net: Architecture) -> int:
    """Return a whole number that clears the divisors of the pool's averages. It is 1 without a pool."""
    return math.prod(math.lcm(*{divisor for _, _, divisor in windows}) for windows in net.pool or ())


def pooled(net: Architecture, rows: NDArray[Any]) -> NDArray[Any]:
    """Average each row, which has an entry for each of the convolution's positions, over the pool's windows."""
    array = rows.reshape(len(rows), *net.conv_positions)
    for axis, windows in enumerate(net.pool or (), start=1):
        lines, multiple = np.moveaxis(array, axis, 0), math.lcm(*{divisor for _, _, divisor in windows})
        means = [lines[start:stop].sum(axis=0) * (multiple // divisor) for start, stop, divisor in windows]
        array = np.stack(means, axis)
    return array.reshape(len(rows), -1)


def unpooled(net: Architecture, linear: Integers) -> Integers:
    """Return the linear layer, (C, *conv_positions), that gives the same output without the pool."""
    for axis, windows in enumerate(net.pool or (), start=1):
        lines, multiple = np.moveaxis(linear, axis, 0), math.lcm(*{divisor for _, _, divisor in windows})
        shared = np.zeros((net.conv_positions[axis - 1], *lines.shape[1:]), dtype=object)
        for line, (start, stop, divisor) in zip(lines, windows, strict=True):
            shared[start:stop] += line * (multiple // divisor)
        linear = np.moveaxis(shared, 0, axis)
    return linear


def _row_products(wide: Integers) -> Integers:
    blocks = np.array_split(wide, -(-wide.size // _BLOCK_ENTRIES), axis=1)
    return sum((matrix_product(block, block.T) for block in blocks), np.zeros((len(wide), len(wide)), dtype=object))


def _spread(array: Integers, steps: Shape, grid: Shape, *, whole: bool = False) -> Integers:
    """Move entry i of each spatial axis to i * step on `grid`, adding those that meet. Fill all of it if `whole`."""
    for axis, (step, size) in enumerate(zip(steps, grid, strict=True), start=2):
        if step > 1 or (whole and array.shape[axis] < size):
            places = np.arange(array.shape[axis]) * step % size
            entries = np.moveaxis(array, axis, 0)
            spread = np.zeros((size if whole else places.max() + 1, *entries.shape[1:]), dtype=object)
            np.add.at(spread.reshape(len(spread), -1), places, entries.reshape(len(entries), -1))
            array = np.moveaxis(spread, 0, axis)
    return array
