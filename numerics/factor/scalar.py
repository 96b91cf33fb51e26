"""Lemma 5 in float64: Wilson's Newton iteration for the minimum-phase spectral factor, from a cepstrum start."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

import theory
from numerics.arrays import Array, binary_scale, real_array
from theory.errors import InvalidInput

MAX_TAPS = 32_768

_OVERSAMPLING = 128  # of the cepstrum's grid; a coarser one costs more Newton steps than it saves
_MAX_STEPS = 60  # a zero on the unit circle halves the error at each step
_SETTLED = 1e-14  # a Newton step this small, relative to the taps, is their rounding
_MAX_CONDITION = 1e8  # lags are known to about 1e-21, so up to here the taps are known to about 1e-13
_EXACT_DIGITS = 17


class _Lags(NamedTuple):
    """An autocorrelation as the unevaluated sum high + low, good to about 1e-21 of lag 0."""

    high: Array
    low: Array


def merge_kernels(a: ArrayLike, b: ArrayLike, *more: ArrayLike) -> Array:
    """Return the minimum-phase c with c*c = a*a + b*b + ..., where * is correlation (Lemma 5), in float64.

    Shorter kernels are padded with zeros. The taps agree with those of `theory.merge_kernels` to about 1e-13 of the
    largest. Where the spectrum comes so near zero that float64 cannot promise this, that slower function is called,
    and its `NotConverged` is passed on.

    >>> merge_kernels([0, 3], [4])
    array([5., 0.])
    """
    names = ["a", "b", *(f"more[{i}]" for i in range(len(more)))]
    given = [_vector(name, kernel) for name, kernel in zip(names, (a, b, *more), strict=True)]
    kernels = np.zeros((len(given), max(map(len, given))))
    for row, kernel in zip(kernels, given, strict=True):
        row[: len(kernel)] = kernel
    scale = binary_scale(kernels)
    taps = _accurate_factor(_autocorrelation(kernels / scale))
    if taps is None:
        taps, scale = np.array(theory.merge_kernels(*kernels.tolist(), digits=_EXACT_DIGITS).taps, dtype=float), 1.0
    if not np.isfinite(float(np.abs(taps).max()) * scale):
        raise InvalidInput("the merged kernel overflows float64; scale the kernels down or use theory.merge_kernels")
    return taps * scale


def spectral_factor(autocorrelation: ArrayLike, *, tolerance: float = 0.0) -> Array:
    """Return the minimum-phase c with autocorrelation[j] = sum_k c[k] c[k+j] for j = 0..K-1, in float64.

    The accuracy and the slower route are those of `merge_kernels`. A spectrum that goes negative is a `ValueError`,
    unless raising lag 0 by at most `tolerance` times itself repairs it; that is then done.

    >>> spectral_factor([5, 2])
    array([2., 1.])
    """
    lags = _vector("autocorrelation", autocorrelation)
    if not 0 <= tolerance < np.inf:
        raise InvalidInput(f"tolerance={tolerance!r} must be a finite number, at least 0")
    scale = binary_scale(lags)
    taps = _accurate_factor(_Lags(lags / scale, np.zeros_like(lags)))
    if taps is None:
        exact = theory.spectral_factor(lags.tolist(), digits=_EXACT_DIGITS, tolerance=tolerance)
        return np.array(exact.taps, dtype=float)
    return taps * math.sqrt(scale)


def lifted_factor(kernels: Array, floor: float) -> Array | None:
    """Return a kernel whose spectrum is `floor` above that of `kernels`, (C, K), or None if Newton's method fails.

    Only the residual is brought to rounding. The taps may be far less accurate, which no network can notice.
    """
    lags = _autocorrelation(kernels)
    lags.low[0] += floor
    for taps, residual, _, _ in _newton_iterates(lags):
        if residual <= 4 * np.finfo(float).eps * lags.high[0]:
            return taps
    return None


def _vector(name: str, value: ArrayLike) -> Array:
    vector = real_array(name, value)
    if vector.ndim != 1:
        raise InvalidInput(f"{name} has shape {vector.shape}; it must be a list of numbers, with one axis")
    if len(vector) > MAX_TAPS:
        raise InvalidInput(f"{name} has {len(vector):,} entries; the limit is {MAX_TAPS:,}")
    return vector


def _accurate_factor(lags: _Lags) -> Array | None:
    """Return the minimum-phase factor to about 1e-13, or None: a small residual alone would not show that."""
    if lags.high[0] > 0:
        for taps, _, step, condition in _newton_iterates(lags):
            if condition > _MAX_CONDITION:
                break
            if np.abs(step).max() <= _SETTLED * np.abs(taps).max():
                return taps + step
    return None


def _newton_iterates(lags: _Lags) -> Iterator[tuple[Array, float, Array, float]]:
    """Yield minimum-phase iterates, each with its residual, its Newton step and the mean of lag 0 over its spectrum.

    Newton's method keeps a minimum-phase start so. The cepstrum's start is close, but may put a zero on the wrong side
    of the circle; a single tap never does.
    """
    single_tap = np.sqrt(lags.high[0]) * np.eye(1, len(lags.high))[0]
    for taps in (_cepstrum_start(lags.high + lags.low), single_tap):
        for _ in range(_MAX_STEPS):
            high, low = _autocorrelation(taps[None])
            residual = (lags.high - high) + (lags.low - low)
            if (solved := _newton_step(taps, residual)) is None:
                break
            yield taps, float(np.abs(residual).max()), solved[0], lags.high[0] / solved[1]
            taps = taps + solved[0]
        else:
            return


def _autocorrelation(kernels: Array) -> _Lags:
    """Sum the rows' autocorrelations. Their leading 21 bits are integers, whose lags an FFT gets exactly."""
    taps = kernels.shape[1]
    size = scipy.fft.next_fast_len(2 * taps - 1, real=True)
    unit = np.ldexp(1.0, np.frexp(np.linalg.norm(kernels))[1] - 21)
    leading = np.rint(kernels / unit)
    head, tail = scipy.fft.rfft([leading, kernels / unit - leading], size)
    spectra = [(head * head.conj()).real.sum(axis=0), ((2 * head + tail) * tail.conj()).real.sum(axis=0)]
    high, low = scipy.fft.irfft(spectra, size)[:, :taps]
    return _Lags(np.rint(high) * unit**2, low * unit**2)


def _cepstrum_start(lags: Array) -> Array:
    """Return Kolmogorov's factor, exp of the causal half of log(spectrum), computed on a finite grid."""
    size = 2 * scipy.fft.next_fast_len(_OVERSAMPLING * len(lags) // 2, real=True)
    spectrum = 2 * scipy.fft.rfft(lags, size).real - lags[0]
    cepstrum = scipy.fft.irfft(np.log(np.maximum(spectrum, 1e-16 * lags[0])))[: size // 2 + 1]
    cepstrum[[0, -1]] /= 2
    return scipy.fft.irfft(np.exp(scipy.fft.rfft(cepstrum, size)))[: len(lags)]


def _newton_step(taps: Array, residual: Array) -> tuple[Array, float] | None:
    """Solve taps*step + step*taps = residual by the Schur-Cohn recursion, in O(K^2).

    Also returns the harmonic mean of the spectrum of `taps`. None means that `taps` is not minimum phase.
    """
    reduced, step, reflections = taps, residual.copy(), []
    for degree in range(len(taps) - 1, 0, -1):
        if not abs(reduced[degree]) < reduced[0]:
            return None
        reflections.append(reduced[degree] / reduced[0])
        reduced = reduced[:degree] - reflections[-1] * reduced[degree:0:-1]
        if not reduced[0] > 1e-100 * taps[0]:
            return None
        step[degree] /= reduced[0]
        step[1:degree] -= step[degree] * reduced[:0:-1]
    step[0] /= 2 * reduced[0]
    for degree, reflection in enumerate(reversed(reflections), start=1):
        step[: degree + 1] -= reflection * step[degree::-1]
    return step, float(taps[0] * reduced[0])
