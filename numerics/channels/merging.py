"""Replacing a bank of kernels by its spectral factor along one axis, which is where the moves of `counts` end."""

import math

import numpy as np
import scipy.fft

from numerics.arrays import Array, ComplexArray, Shape
from numerics.channels.counts import Move
from numerics.factor.matrix import outer_factor


def merge_kernels_by(move: Move, conv: Array, floor: float) -> Array:
    """Return `move.channels` kernels that realise whatever `conv` does at no greater cost, for a move with an end."""
    bank = _phases(conv, move.axis + 2, move.taps, move.end)
    return _joined(outer_factor(bank, floor), conv.shape, move.axis + 2, move.taps, move.end)


def merge_layers_by(move: Move, conv: Array, linear: Array, floor: float) -> tuple[Array, Array]:
    """Return a network of `move.channels` channels with the same predictor and cost, for any move.

    The predictor is a cross-spectrum of the kernels and the reversed linear layer. So the two are factored together,
    as the inputs of one bank.
    """
    banks = [_phases(conv, move.axis + 2, move.taps, 1), _phases(linear, move.axis + 1, move.positions, -1)]
    length = max(bank.shape[2] for bank in banks)
    joint = np.concatenate([np.pad(bank, [(0, 0), (0, 0), (0, length - bank.shape[2])]) for bank in banks], axis=1)
    _, inputs, taps = banks[0].shape
    factor = outer_factor(joint, floor)
    return (
        _joined(factor[:, :inputs, :taps], conv.shape, move.axis + 2, move.taps, 1),
        _joined(factor[:, inputs:, : banks[1].shape[2]], linear.shape, move.axis + 1, move.positions, -1),
    )


def _phases(layer: Array, axis: int, step: int, direction: int) -> Array:
    """Return a bank (C, inputs, length) along `axis`. The other axes, and the place within a step, count as inputs."""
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
    axes = sorted(range(2, conv.ndim), key=lambda axis: (conv.shape[axis] == spatial[axis - 2], conv.shape[axis]))
    full = [axis for axis in axes if conv.shape[axis] == spatial[axis - 2]]
    order = [*full, 0, 1, *axes[: len(axes) - len(full)]]
    arranged = conv.transpose(order)
    grid, channel_shape = arranged.shape[: len(full)], arranged.shape[len(full) + 1 :]
    banks = arranged.reshape(*grid, len(conv), -1, channel_shape[-1])
    if full:
        spectra = scipy.fft.fftn(banks, axes=range(len(grid)), norm="ortho")
        solved: dict[Shape, ComplexArray] = {}
        floor /= math.prod(grid)
        for frequency in np.ndindex(grid):
            mirror, bank = tuple(-f % d for f, d in zip(frequency, grid, strict=True)), spectra[frequency]
            if mirror in solved:  # conjugate factors at opposite frequencies keep the kernels real
                solved[frequency] = solved[mirror].conj()
            else:
                solved[frequency] = outer_factor(bank.real if mirror == frequency else bank, floor)
        stacked = np.reshape(list(solved.values()), (*grid, -1))
        factors = scipy.fft.ifftn(stacked, axes=range(len(grid)), norm="ortho").real
    else:
        factors = outer_factor(banks, floor)
    return factors.reshape(*grid, -1, *channel_shape).transpose(np.argsort(order))
