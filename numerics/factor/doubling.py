"""The outer factor of a short bank of kernels, by orthogonal transformations alone, in O((R K)^3).

Rotating the channels so that only R of them have a tap 0, and moving the others one tap earlier, keeps the spectrum
U(z) U(z)^*. Repeating that takes the others to zero. It is Bauer's method, the LQ factorisation of the matrix of all
shifts of the kernels. Here the number of shifts doubles at each step, so a zero on the unit circle costs some 25 steps,
not 1e8. The spectrum, whose condition number is the square of the kernels', is never formed.
"""

import numpy as np
import scipy.linalg

from numerics.factor.spectrum import Bank

_NEGLIGIBLE = 1e-17  # the share of the kernels' energy that may be left in the channels that are dropped
_MAX_DOUBLINGS = 60


def doubled_factor(bank: Bank, floor: float) -> Bank:
    """Return the minimum-phase (R, R, K) bank whose spectrum is that of `bank` plus `floor` > 0 times the identity.

    The floor makes every spectrum regular. Rounding errors grow by 1/sqrt(floor) where it is nearly singular.
    """
    _, inputs, taps = bank.shape
    by_tap = bank.transpose(0, 2, 1).reshape(len(bank), taps * inputs)
    channels = _qr_triangle(np.vstack([by_tap, np.sqrt(floor) * np.eye(inputs, taps * inputs)]))
    if taps > 1:
        past = _remaining_channels(channels, inputs)
        channels = _qr_triangle(np.vstack([channels, np.hstack([past, np.zeros((len(past), inputs))])]))
    factor: Bank = channels[:inputs] * np.where(channels.diagonal()[:inputs].real < 0, -1, 1)[:, None]
    return factor.reshape(inputs, taps, inputs).transpose(0, 2, 1)


def _remaining_channels(channels: Bank, inputs: int) -> Bank:
    """Return the channels, of K - 1 taps, that remain after a long run of shifts has given up its outer factor.

    `run` stands for `shifts` consecutive shifts of the channels. Its columns are the positions that the run shares
    with its neighbours, the first and the last K - 1; those between them are eliminated as they appear.
    """
    edge = channels.shape[1] - inputs
    negligible = _NEGLIGIBLE * _energy(channels)
    run = channels
    shifts, energy = 1, 0.0
    for _ in range(_MAX_DOUBLINGS):
        height, width = run.shape
        pair = np.zeros((2 * height, 2 * width - edge), dtype=run.dtype, order="F")
        pair[:height, :width] = run
        pair[height:, -width:] = run
        shifts *= 2
        inner = max(0, pair.shape[1] - 2 * edge)
        if inner:
            pair[:, : edge + inner] = np.hstack([pair[:, edge : edge + inner], pair[:, :edge]])
        run = _qr_triangle(pair)[inner:, inner:]
        if run.shape[1] == 2 * edge:
            # The run's two ends have come apart, or the energy that each further shift would add is negligible.
            previous_energy, energy = energy, _energy(run[edge:, edge:])
            decoupled = _energy(run[:edge, edge:]) <= negligible
            if decoupled or (previous_energy and energy - previous_energy <= negligible * shifts / 2):
                break
    return run[edge:, edge:]


def _qr_triangle(matrix: Bank) -> Bank:
    """Return R of a QR factorisation: the same Gram matrix from at most as many rows as columns."""
    geqrf = scipy.linalg.lapack.zgeqrf if matrix.dtype.kind == "c" else scipy.linalg.lapack.dgeqrf
    packed: Bank = geqrf(matrix, lwork=64 * matrix.shape[1])[0]
    return np.triu(packed[: matrix.shape[1]])


def _energy(array: Bank) -> float:
    return float(np.vdot(array, array).real)
