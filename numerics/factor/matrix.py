"""The matrix form of Lemma 5: an R x C bank of kernels has the spectrum of an R x R one.

Rotating the channels so that only R of them have a tap 0, and moving the others one tap earlier, keeps the spectrum
U(z) U(z)^*. Repeating that drains the others: it is Bauer's method, the LQ factorisation of the matrix of all shifts of
the kernels. Here the number of shifts doubles at each step, so a zero on the unit circle costs some 25 steps, not 1e8.
Only orthogonal transformations of the kernels are used; the spectrum, whose condition number is their square, is
never formed.
"""

from typing import Any, TypeAlias

import numpy as np
import scipy.fft
import scipy.linalg
from numpy.typing import ArrayLike, NDArray

from numerics.arrays import Array, binary_scale, real_array
from numerics.errors import NotConverged
from numerics.factor.scalar import lifted_factor
from theory.errors import InvalidInput

Bank: TypeAlias = NDArray[Any]  # (C, R, K), real or complex

_NEGLIGIBLE = 1e-17  # the share of the kernels' energy that may be left undrained
_MAX_DOUBLINGS = 60
_NEWTON_FROM = 48  # taps; above this, one input channel is quicker by Newton's O(K^2) steps
_FLOORS = (1e-17, 1e-13, 1e-11)  # relative to the trace, tried in turn
_MAX_RESIDUAL = 1e-10


def merge_channels(conv: ArrayLike) -> Array:
    """Return a minimum-phase bank of shape (R, R, K) with the matrix spectrum of `conv`, of shape (C, R, K).

    Both have the same sum_{c,k} conv[c, r, k] conv[c, s, k + j] for all r, s and j. The spectrum may be singular at
    some frequencies or at all. The residual, relative to |conv|^2, is typically 1e-15. It reaches 1e-11 where the
    spectrum vanishes over a whole band, and past 1e-10 the call raises `NotConverged`.

    >>> merge_channels([[[0, 3]], [[4, 0]]]).round(12) + 0
    array([[[5., 0.]]])
    """
    bank = real_array("conv", conv)
    if bank.ndim != 3:
        raise InvalidInput(f"conv has shape {bank.shape}; it must be (C, R, K), as the lemma fails for images")
    _, inputs, taps = bank.shape
    if not bank.any():
        return np.zeros((inputs, inputs, taps))
    scale = binary_scale(bank)
    bank /= scale
    lags, energy = _matrix_lags(bank), _energy(bank)
    best, least = bank, np.inf
    for share in _FLOORS:
        factor = outer_factor(bank, share * energy / inputs)
        residual = np.abs(_matrix_lags(factor) - lags).max() / energy
        if residual < least:
            best, least = factor, residual
        if least <= max(1e-14, 100 * share):
            break
    if least > _MAX_RESIDUAL:
        raise NotConverged(f"the matrix spectrum was matched only to {least:.1e} of its trace, not {_MAX_RESIDUAL:g}")
    return best * scale


def outer_factor(bank: Bank, floor: float) -> Bank:
    """Return the minimum-phase (R, R, K) bank whose spectrum is that of `bank` plus `floor` > 0 times the identity.

    The floor makes every spectrum regular. Rounding errors grow by 1/sqrt(floor) where it is nearly singular.
    """
    _, inputs, taps = bank.shape
    if inputs == 1 and taps > _NEWTON_FROM and bank.dtype.kind == "f":
        kernel = lifted_factor(bank[:, 0], floor)
        if kernel is not None:
            return kernel[None, None]
    by_tap = bank.transpose(0, 2, 1).reshape(len(bank), taps * inputs)
    channels = _triangle(np.vstack([by_tap, np.sqrt(floor) * np.eye(inputs, taps * inputs)]))
    if taps > 1:
        past = _leftover(channels, inputs)
        channels = _triangle(np.vstack([channels, np.hstack([past, np.zeros((len(past), inputs))])]))
    factor: Bank = channels[:inputs] * np.where(channels.diagonal()[:inputs].real < 0, -1, 1)[:, None]
    return factor.reshape(inputs, taps, inputs).transpose(0, 2, 1)


def _matrix_lags(bank: Array) -> Array:
    size = 2 * bank.shape[2]
    spectra = scipy.fft.rfft(bank, size).T
    return scipy.fft.irfft(spectra @ spectra.conj().mT, size, axis=0)


def _leftover(channels: Bank, inputs: int) -> Bank:
    """Return the channels, of K - 1 taps, that remain after a long run of shifts has given up its outer factor.

    `run` stands for `shifts` consecutive shifts of the channels. Its columns are the positions that the run shares
    with its neighbours, the first and the last K - 1; those between them are eliminated as they appear.
    """
    edge = channels.shape[1] - inputs
    negligible = _NEGLIGIBLE * _energy(channels)
    run, shifts, held = channels, 1, 0.0
    for _ in range(_MAX_DOUBLINGS):
        height, width = run.shape
        pair = np.zeros((2 * height, 2 * width - edge), dtype=run.dtype, order="F")
        pair[:height, :width] = run
        pair[height:, -width:] = run
        shifts *= 2
        inner = max(0, pair.shape[1] - 2 * edge)
        if inner:
            pair[:, : edge + inner] = np.hstack([pair[:, edge : edge + inner], pair[:, :edge]])
        run = _triangle(pair)[inner:, inner:]
        if run.shape[1] == 2 * edge:
            # The run's two ends have come apart, or the energy that each further shift would add is negligible.
            before, held = held, _energy(run[edge:, edge:])
            if _energy(run[:edge, edge:]) <= negligible or (before and held - before <= negligible * shifts / 2):
                break
    return run[edge:, edge:]


def _triangle(matrix: Bank) -> Bank:
    """Return R of a QR factorisation: the same Gram matrix from at most as many rows as columns."""
    geqrf = scipy.linalg.lapack.zgeqrf if matrix.dtype.kind == "c" else scipy.linalg.lapack.dgeqrf
    packed: Bank = geqrf(matrix, lwork=64 * matrix.shape[1])[0]
    return np.triu(packed[: matrix.shape[1]])


def _energy(array: Bank) -> float:
    return float(np.vdot(array, array).real)
