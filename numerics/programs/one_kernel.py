"""Newton's method on a single kernel: the quick route for one input channel in 1-D.

One kernel u suffices there (Theorem 4). With its power spectrum s = |u^|^2, the norm is the least

    |u|^2 + sum_d |w^_d|^2 / s_d,        and the dual point is z^ = w^ / s.

When the optimal s is positive on the whole circle, as it is for noise-like predictors, the constraint G >= 0 is
inactive and T(z) = I. Newton's method on the K lags of s then needs no barrier. Each step is followed by one step of
Wilson's method towards the kernel with those lags, so every iterate is a network.
"""

import math

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from numerics.arrays import Array
from numerics.circulant.long_signals import filtered, first_lags
from numerics.convolution import Realisation
from numerics.fourier import half_spectrum_weights
from numerics.machine import FLOPS_PER_FFT_ENTRY, Cost
from numerics.programs.problem import NormBracket, Problem
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from numerics.solver.stopping import has_stalled
from theory.architecture import Architecture

_MAX_TAPS = 8192  # Newton's matrices then take 3 GiB
_MAX_STEPS = 14
_PATIENCE, _PROGRESS = 3, 0.7  # within so many steps the gap must fall to this share of itself
_MAX_GROWTH = 4  # a step this many times larger than the kernel has left the region where Newton's method works
_VANISHING = 1e-12  # a spectrum this far below its peak has a zero, where the constraint is active

_LAGS_PER_TAP = 32  # how much of a long signal's autocorrelation is used
_LONG = 16  # a signal is long if it has this many samples for each of those lags
_POWER_ROUNDING = 2e-15  # the error in a power spectrum that is computed from lags, relative to its peak


def applies(problem: Problem) -> bool:
    """Say whether this is the norm of one circular signal, long enough for the kernel's lags not to wrap around."""
    a = problem.architecture
    one_signal = a.has_scalar_spectrum and len(a.spatial) == 1
    return one_signal and not problem.ridge and 2 * a.side - 1 <= a.pixels and a.side <= _MAX_TAPS


def expected_cost(a: Architecture) -> Cost:
    """Return the cost of all the steps: each takes three FFTs and two K x K factorisations."""
    return Cost(_MAX_STEPS * (3 * FLOPS_PER_FFT_ENTRY * a.pixels + a.side**3), 8 * (6 * a.side**2 + 4 * a.pixels))


def solve(problem: Problem, tol: float, progress: Progress | None) -> NormBracket | None:
    """Return a bracket within `tol`, or None if the constraint seems to be active."""
    (w,), taps = problem.w, problem.architecture.side
    size = len(w)
    start = np.zeros(taps)
    start[0] = math.sqrt(math.sqrt(size * float(w @ w)))  # the optimum for K = 1

    reach = fft.next_fast_len(_LAGS_PER_TAP * taps, real=True)
    if size > _LONG * reach:
        quick = _from_first_lags(w, reach, start, tol)
        if quick is not None:
            if progress:
                progress(max(quick.gap, 0.0))
            return quick

    spectrum = fft.rfft(w)
    found = _newton(spectrum.real**2 + spectrum.imag**2, size, start, tol, progress)
    if found is None:
        return None
    spectrum *= found.dual
    return Bracket(found.lower, found.upper, fft.irfft(spectrum, size)[None], Realisation(found.primal[None, None]))


def _newton(
    power: Array, size: int, start: Array, tol: float, progress: Progress | None
) -> Bracket[Array, Array] | None:
    """Minimise |u|^2 + sum_d power_d / |u^_d|^2, given half of w's power spectrum. Both DFTs are unnormalised.

    The witnesses are the gain that takes w^ to the dual point's DFT, and the kernel.
    """
    taps, weights = len(start), half_spectrum_weights(size)
    index = np.arange(taps)
    differences, sums = np.subtract.outer(index, index), np.add.outer(index, index)
    padded = np.concatenate([start, np.zeros(2 * taps)])  # an index outside the kernel, on either side, reads a zero
    kernel = padded[:taps]
    gaps = []
    for _ in range(_MAX_STEPS):
        # Evaluate both bounds. `ratio` is power / s, and is divided by s again for each derivative.
        s = _power_spectrum(kernel, size)
        if not s.min() > _VANISHING * s.max():
            return None
        ratio = power / s
        energy = float((ratio * weights).sum())
        ratio /= s
        toeplitz = size * fft.irfft(ratio, size)[:taps]
        largest = _gershgorin_bound(toeplitz)
        lower = 2 * energy / math.sqrt(largest)
        upper = 2 * math.sqrt(float(kernel @ kernel) * energy)

        gaps.append(1 - lower / upper)
        if progress:
            progress(max(gaps[-1], 0.0))
        if gaps[-1] <= tol:
            return Bracket(lower, upper, size / math.sqrt(largest) / s, kernel)
        if has_stalled(gaps, _PATIENCE, _PROGRESS):
            return None

        # Newton's step on the lags, towards T = I. Its matrix is Toeplitz plus Hankel.
        ratio /= s
        moments = fft.irfft(ratio, size)[: 2 * taps - 1]
        toeplitz[0] -= 1
        _, lag_change, indefinite = lapack.dposv(moments[np.abs(differences)] + moments[sums], toeplitz / (2 * size))
        lag_change[0] *= 2

        # Wilson's step: the change in the kernel that changes its lags by that much, to first order.
        _, _, step, singular = lapack.dgesv(padded[-differences] + padded[sums], lag_change)
        if indefinite or singular or not np.abs(step).max() < _MAX_GROWTH * np.abs(kernel).max():
            return None
        kernel += step
    return None


def _from_first_lags(w: Array, reach: int, start: Array, tol: float) -> NormBracket | None:
    """Solve for a long signal through the short one that shares its autocorrelation up to lag `reach`.

    The dual point is z = g * w for a filter g that dies out. Once g is cut short, <z, w> and T(z) involve only those
    lags, so the bracket below is one for w itself. Return None if it is wider than `tol`.
    """
    size, taps = len(w), len(start)
    lags = first_lags(w, reach)
    power = fft.hfft(lags)[: reach + 1]
    if not power.min() > 0:
        return None
    growth = size / (2 * reach)
    short = _newton(power * growth, 2 * reach, start, tol / 4, None)
    if short is None:
        return None
    half, kernel = (reach - taps) // 2, short.primal
    g = fft.irfft(short.dual * growth)
    g[half + 1 : -half] = 0
    gain = fft.rfft(g).real
    # Where the power is low, the gain magnifies its rounding. Each bound takes that error on its unfavourable side.
    error = _POWER_ROUNDING * float(power.max())

    # The lower bound is 2 <z, w> / |B(z)|.
    toeplitz = fft.irfft(power * gain**2)[:taps] / size
    spectral_norm = math.sqrt(_gershgorin_bound(toeplitz) + error * float(np.abs(gain).max()) ** 2 / size)
    lower = 2 * float(fft.irfft(power * gain - error * np.abs(gain))[0]) / spectral_norm

    # With V = U B(z) the predictor is h * w, for a filter h near a single tap. Its other taps are paid for at K = 1.
    s = _power_spectrum(kernel, 2 * reach) / size
    h = fft.irfft(s * gain)
    cost = 2 * math.sqrt(float(kernel @ kernel) * float(fft.irfft((power + error) * s * gain**2)[0]))
    upper = (cost + 2 * math.sqrt(size * lags[0]) * float(np.abs(h[1:]).sum())) / h[0]
    if not (h[0] > 0 and upper - lower <= tol * upper):
        return None
    dual = filtered(w, np.roll(g, half)[: 2 * half + 1] / spectral_norm)
    return Bracket(lower, upper, dual[None], Realisation(kernel[None, None]))


def _power_spectrum(kernel: Array, size: int) -> Array:
    response = fft.rfft(kernel, size)
    return np.asarray(response.real**2 + response.imag**2)


def _gershgorin_bound(row: Array) -> float:
    """Bound the eigenvalues of the symmetric Toeplitz matrix with this first row. That is sharp near the identity."""
    return 2 * float(np.abs(row).sum()) - float(row[0])
