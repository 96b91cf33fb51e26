"""Newton's method on a single kernel: the quick route for one input channel in 1-D.

When the optimal spectrum s = |u^|^2 is positive on the whole circle, as it is for noise-like predictors, the
semidefinite constraint is inactive and T(z) = I. Newton's method on the K lags of s then needs no barrier. Each step
is followed by one Wilson step towards the kernel with those lags, so every iterate is a network.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.linalg import lapack

from numerics.arrays import Array
from numerics.circulant.long_signals import filtered, first_lags
from numerics.programs.problem import Witnesses
from numerics.solver.interior_point import Progress

_MAX_STEPS = 14
_COARSE_LAGS = 32  # times K: how much of a long signal's autocorrelation is used
_VANISHING = 1e-12  # a spectrum this far below its peak has a zero, where the constraint is active
_PROGRESS = 0.7  # the share of the gap that three steps must get below


class _Optimum(NamedTuple):
    lower: float
    upper: float
    kernel: Array
    gain: Array  # takes w^ to the dual point


def solve_with_one_kernel(w: Array, taps: int, tol: float, progress: Progress | None) -> Witnesses | None:
    """Bracket the norm of w, of shape (D,) with D >= 2K - 1. Return None if the constraint seems to be active."""
    size, start = len(w), np.zeros(taps)
    start[0] = math.sqrt(math.sqrt(size * float(w @ w)))
    reach = fft.next_fast_len(_COARSE_LAGS * taps, real=True)
    if size > 16 * reach and (quick := _from_first_lags(w, reach, start, tol)):
        if progress:
            progress(max(1 - quick.lower / quick.upper, 0.0))
        return quick
    spectrum = fft.rfft(w)
    found = _newton(spectrum.real**2 + spectrum.imag**2, size, start, tol, progress)
    if found is None:
        return None
    spectrum *= found.gain
    return Witnesses(found.lower, found.upper, fft.irfft(spectrum, size)[None], found.kernel[None, None])


def _from_first_lags(w: Array, reach: int, start: Array, tol: float) -> Witnesses | None:
    """Solve for a long signal through the short one that shares its autocorrelation up to lag `reach`.

    The dual point is z = g * w for a filter g that dies out. Once g is cut short, <z, w> and T(z) involve only those
    lags, so the bracket below is one for w itself.
    """
    size, taps = len(w), len(start)
    lags = first_lags(w, reach)
    power = fft.hfft(lags)[: reach + 1]
    coarse = _newton(power * (size / (2 * reach)), 2 * reach, start, tol / 4, None) if power.min() > 0 else None
    if coarse is None:
        return None
    half, kernel = (reach - taps) // 2, coarse.kernel
    g = fft.irfft(coarse.gain * (size / (2 * reach)))
    g[half + 1 : -half] = 0
    gain, s = fft.rfft(g).real, np.abs(fft.rfft(kernel, 2 * reach)) ** 2 / size
    toeplitz = fft.irfft(power * gain**2)[:taps] / size
    largest = math.sqrt(2 * float(np.abs(toeplitz).sum()) - toeplitz[0])
    lower = 2 * float(fft.irfft(power * gain)[0]) / largest
    # The kernel realises s g * w with V = u (star) z. What is left of a multiple of w is paid for at K = 1.
    realised = fft.irfft(s * gain)
    cost = 2 * math.sqrt(float(kernel @ kernel) * float(fft.irfft(power * s * gain**2)[0]))
    upper = (cost + 2 * math.sqrt(size * lags[0]) * float(np.abs(realised[1:]).sum())) / realised[0]
    if not (realised[0] > 0 and upper - lower <= tol * upper):
        return None
    return Witnesses(lower, upper, filtered(w, np.roll(g, half)[: 2 * half + 1] / largest)[None], kernel[None, None])


def _newton(power: Array, size: int, start: Array, tol: float, progress: Progress | None) -> _Optimum | None:
    """Minimise |u|^2 + sum_d power_d / |u^_d|^2, given half of the power spectrum. Both DFTs are unnormalised."""
    taps = len(start)
    index = np.arange(taps)
    apart, together = np.subtract.outer(index, index), np.add.outer(index, index)
    padded = np.concatenate([start, np.zeros(2 * taps)])
    kernel = padded[:taps]
    gaps = [math.inf] * 3
    for _ in range(_MAX_STEPS):
        response = fft.rfft(kernel, size)
        s = response.real**2 + response.imag**2
        del response
        if not s.min() > _VANISHING * s.max():
            return None
        ratio = power / s
        energy = 2 * float(ratio.sum()) - ratio[0] - (0 if size % 2 else ratio[-1])
        ratio /= s
        toeplitz = size * fft.irfft(ratio, size)[:taps]
        # Gershgorin's bound on the largest eigenvalue is sharp here, as T tends to the identity.
        largest = 2 * float(np.abs(toeplitz).sum()) - toeplitz[0]
        lower, upper = 2 * energy / math.sqrt(largest), 2 * math.sqrt(float(kernel @ kernel) * energy)
        gaps.append(1 - lower / upper)
        if progress:
            progress(max(min(gaps), 0.0))
        if gaps[-1] <= tol:
            return _Optimum(lower, upper, kernel, size / math.sqrt(largest) / s)
        if gaps[-1] > _PROGRESS * gaps[-4]:
            return None
        ratio /= s
        curvature = fft.irfft(ratio, size)[: 2 * taps - 1]
        toeplitz[0] -= 1
        _, change, failed = lapack.dposv(curvature[np.abs(apart)] + curvature[together], toeplitz / (2 * size))
        change[0] *= 2
        _, _, step, singular = lapack.dgesv(padded[-apart] + padded[together], change)
        if failed or singular or not np.abs(step).max() < 4 * np.abs(kernel).max():
            return None
        kernel += step
    return None
