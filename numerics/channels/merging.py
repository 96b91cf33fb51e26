"""Replacing a bank of kernels by its spectral factor along one axis, which is where the moves of `counts` end."""

import math

import numpy as np
import scipy.fft

from numerics.arrays import Array, ComplexArray
from numerics.channels.counts import Move
from numerics.factor.matrix import outer_factor
from theory.architecture import Shape


def merge_kernels_by(move: Move, conv: Array, floor: float) -> Array:
    """Return `move.channels` kernels that realise whatever `conv` does at no greater cost, for a move with an end."""
    bank = _phases(conv, move.axis + 2, move.taps, move.end)
    return _joined(outer_factor(bank, floor), conv.shape, move.axis + 2, move.taps, move.end)


def merge_layers_by(move: Move, conv: Array, linear: Array, floor: float) -> tuple[Array, Array]:
    """Return a network of `move.channels` channels with the same predictor and cost, for any move.

    The predictor is a cross-spectrum of the kernels and the reversed linear layer. So the two are factored together,
    as the inputs of one bank.
    """
    kernels = _phases(conv, move.axis + 2, move.taps, 1)
    reversed_linear = _phases(linear, move.axis + 1, move.positions, -1)
    channels, inputs, taps = kernels.shape
    _, linear_inputs, positions = reversed_linear.shape
    joint = np.zeros((channels, inputs + linear_inputs, max(taps, positions)))
    joint[:, :inputs, :taps] = kernels
    joint[:, inputs:, :positions] = reversed_linear
    factor = outer_factor(joint, floor)
    return (
        _joined(factor[:, :inputs, :taps], conv.shape, move.axis + 2, move.taps, 1),
        _joined(factor[:, inputs:, :positions], linear.shape, move.axis + 1, move.positions, -1),
    )


def _phases(layer: Array, axis: int, step: int, direction: int) -> Array:
    """Return a layer's polyphase components along `axis`, as a bank (C, inputs, length). Other axes count as inputs."""
    rows = np.moveaxis(layer, axis, -1).reshape(len(layer), -1, layer.shape[axis])[..., ::direction]
    rows = np.pad(rows, [(0, 0), (0, 0), (0, -layer.shape[axis] % step)])
    return rows.reshape(*rows.shape[:2], -1, step).mT.reshape(len(layer), rows.shape[1] * step, -1)


def _joined(bank: Array, shape: Shape, axis: int, step: int, direction: int) -> Array:
    """Undo `_phases`, for any number of channels."""
    rows = bank.reshape(len(bank), -1, step, bank.shape[2]).mT.reshape(len(bank), bank.shape[1] // step, -1)
    others = (*shape[1:axis], *shape[axis + 1 :])
    return np.moveaxis(rows[..., : shape[axis]][..., ::direction].reshape(len(bank), *others, -1), -1, axis)


def merge_circulant(conv: Array, spatial: Shape, floor: float) -> Array:
    """Factor along the longest kernel axis with K_i < D_i.

    Taps on the other such axes count as further input channels. Axes with K_i = D_i are transformed, which splits the
    problem into one for each of their frequencies.
    """
    axes = sorted(range(2, conv.ndim), key=lambda axis: conv.shape[axis])
    full = [axis for axis in axes if conv.shape[axis] == spatial[axis - 2]]
    partial = [axis for axis in axes if axis not in full]
    order = [*full, 0, 1, *partial]
    arranged = conv.transpose(order)
    grid, channel_shape = arranged.shape[: len(full)], arranged.shape[len(full) + 1 :]
    banks = arranged.reshape(*grid, len(conv), -1, channel_shape[-1])
    factors = _factor_each_frequency(banks, floor) if full else outer_factor(banks, floor)
    return factors.reshape(*grid, -1, *channel_shape).transpose(np.argsort(order))


def _factor_each_frequency(banks: Array, floor: float) -> Array:
    """Transform the leading axes of banks (*grid, C, inputs, K), factor at each frequency, and transform back."""
    grid = banks.shape[:-3]
    spectra = scipy.fft.fftn(banks, axes=range(len(grid)), norm="ortho")
    factors: dict[Shape, ComplexArray] = {}
    for frequency in np.ndindex(grid):
        opposite = tuple(-f % d for f, d in zip(frequency, grid, strict=True))
        if opposite in factors:  # conjugate factors at opposite frequencies keep the kernels real
            factors[frequency] = factors[opposite].conj()
        else:
            bank = spectra[frequency].real if opposite == frequency else spectra[frequency]
            factors[frequency] = outer_factor(bank, floor / math.prod(grid))
    stacked = np.reshape(list(factors.values()), (*grid, -1))
    return np.asarray(scipy.fft.ifftn(stacked, axes=range(len(grid)), norm="ortho").real)
