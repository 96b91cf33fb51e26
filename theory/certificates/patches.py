"""The exact products of a convolution: a network's predictor, and the Gram matrix of a signal's patches.

P(z) is the matrix with one row for each input channel and tap, and one column for each position. It holds the pixel of
z that the tap reads there, or 0 in the padding.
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

_BLOCK_ENTRIES = 2**20  # of P, held at a time


def check_size(net: Architecture) -> None:
    """Refuse an architecture that is too large to check."""
    positions = math.prod(net.positions)
    if min(net.side, positions) > MAX_SIDE and not has_circulant_gram(net):
        raise InvalidInput(
            f"a filter has {net.side} weights and {positions} positions; certificates go up to {MAX_SIDE} of one or "
            "the other, or a full-size circular kernel"
        )
    if not net.is_circulant and net.side * positions > MAX_PATCH_ENTRIES:
        raise InvalidInput(
            f"the patches have {net.side * positions:,} entries; with padding, stride or dilation, certificates go up "
            f"to {MAX_PATCH_ENTRIES:,}"
        )
    if (padded := math.prod(net.grid)) > max(MAX_PADDED, net.pixels):
        raise InvalidInput(f"the padded input has {padded:,} pixels; certificates go up to {MAX_PADDED:,}")


def has_circulant_gram(net: Architecture) -> bool:
    """Say whether P^T P is circulant, as it is for the paper's full-size kernels."""
    return net.is_circulant and net.kernel_size == net.spatial


def unscaled_predictor(net: Architecture, conv: Integers, linear: Integers) -> Integers:
    """Return the w of shape (R, *spatial) with <w, z> = sum_c conv_c^T P(z) linear_c for all z."""
    grid = net.grid
    padded = convolutions(_spread(conv, net.dilation, grid), _spread(linear[:, None], net.stride, grid, whole=True))
    inside = [slice(before, before + size) for (before, _), size in zip(net.zeros, net.spatial, strict=True)]
    return padded[:, 0][(slice(None), *inside)]


def patch_gram(net: Architecture, z: Integers) -> Integers:
    """Return P P^T or P^T P, which have the same norm. A circulant one is its first row, shaped as a signal."""
    if has_circulant_gram(net):
        row: Integers = np.sum([correlations(channel[None])[0, 0] for channel in z], axis=0)
        return row
    if net.side <= (MAX_SIDE if net.is_circulant else math.prod(net.positions)):
        return filter_gram(net, z)
    return _row_products(patch_matrix(net, z).T)


def filter_gram(net: Architecture, z: Integers) -> Integers:
    """Return P P^T, with a row for each weight of a filter."""
    if net.is_circulant:
        taps = np.indices(net.kernel_size).reshape(len(net.spatial), -1)
        lags = np.ravel_multi_index(tuple(taps[:, :, None] - taps[:, None, :]), net.spatial, mode="wrap")
        return correlations(z).reshape(len(z), len(z), -1)[:, :, lags].swapaxes(1, 2).reshape(net.side, net.side)
    return _row_products(patch_matrix(net, z))


def patch_matrix(net: Architecture, z: NDArray[Any]) -> NDArray[Any]:
    """Return P(z), of z's own dtype."""
    pixels = np.append(z.reshape(len(z), -1), np.zeros((len(z), 1), dtype=z.dtype), axis=1)  # index -1 is padding
    return pixels[:, net.patches()].reshape(net.side, -1)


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
