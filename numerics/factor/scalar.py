"""Lemma 5 in float64: the calls, and what they promise of a scalar factor's taps.

A spectrum that stays clear of zero gets its taps from Kolmogorov's formula and a Wilson step or two. Near a zero the
taps are ill-conditioned. Short or exact input then goes to `theory`, and long floats get a warning with their error.
"""

import itertools
import warnings
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numerics.factor import reflection
from numerics.factor.matrix import factor_matrix_lags
from numerics.factor.reading import Numbers, scaled
from numerics.factor.repair import needed_lift
from numerics.factor.sensitivity import NOTABLE_ERROR, error_from_kernels, error_from_lags
from numerics.factor.spectrum import Spectrum
from numerics.factor.wilson import matched_factor, start, wilson_step
from theory.architecture import whole_number
from theory.arithmetic import rationals
from theory.arithmetic.balls import to_fraction
from theory.errors import InvalidInput, NotConverged
from theory.factor.budget import Budget
from theory.factor.construction import read_lags, summed_autocorrelation
from theory.factor.factorisation import Phase, SpectralFactor, check_phase, factor_lags
from theory.factor.float_guesses.cepstrum import EPSILON, SampledSpectrum
from theory.factor.float_guesses.quadrature import Values

MAX_TAPS = 1 << 18
MAX_FILTER_TAPS = 1 << 20

_CLEAR = 1e-8  # a spectrum above this share of lag 0 fixes the taps to about 1e-13, as lags are known to 1e-21
_SETTLED = 1e-14  # a Wilson step this small, relative to the taps, is their rounding
_REFINING_STEPS = 4
_SHORT = 256  # up to this many taps, `theory` takes about a second even on a stop band
_EXACT_DIGITS = 17
_EXACT_BUDGET = 4e7  # the multiplications that `theory` may spend: a few seconds
_MAGNITUDE_FLOOR = 1e-9  # minimum_phase fills in the response to this share of its peak
_MAGNITUDE_TOLERANCE = 1e-11  # far enough below _MAGNITUDE_FLOOR to keep every zero outside the circle


class _Taps(NamedTuple):
    """Taps, and about how far they are from the true ones, relative to the largest."""

    values: Values
    error: float = 0.0


def merge_kernels(a: ArrayLike, b: ArrayLike = (0,), *more: ArrayLike, phase: Phase = "minimum") -> Values:
    """Return the c with c*c = a*a + b*b + ..., where * is correlation (Lemma 5), in float64 or complex128.

    Shorter kernels are padded with zeros. The taps agree with those of `theory.merge_kernels` to about 1e-13 of the
    largest, or else a RuntimeWarning says how well. The autocorrelation is right to rounding either way.

    >>> merge_kernels([0, 3], [4])
    array([5., 0.])
    """
    check_phase(phase)
    names = ["a", "b", *(f"more[{i}]" for i in range(len(more)))]
    given = [_vector(name, kernel, MAX_TAPS) for name, kernel in zip(names, (a, b, *more), strict=True)]
    length = max(len(one.array) for one in given)
    kernels = np.zeros((len(given), length), np.result_type(*(one.array for one in given)))
    for row, one in zip(kernels, given, strict=True):
        row[: len(one.array)] = one.array
    high, low, exponent = Numbers(kernels, 0, any(one.is_complex for one in given)).split()
    if not high.any():
        return np.zeros(high.shape[1], high.dtype)
    rows = high.any(axis=1)
    spectrum = Spectrum.of(high[rows, None], low[rows, None])

    def estimated() -> _Taps:
        (sampled,) = spectrum.channels
        taps = sampled.factor(sampled.noise)
        return _Taps(taps, error_from_kernels(high[rows], sampled, taps))

    def proved() -> SpectralFactor:
        return _proved(summed_autocorrelation(*kernels.tolist()), None)

    is_exact = not any(one.rounding for one in given)
    taps = _taps(spectrum, estimated, proved, exponent, is_exact)
    if taps.error > NOTABLE_ERROR:
        _warn(
            f"the spectrum comes so near zero that the taps are right only to about {taps.error:.0e} of the largest, "
            "though their autocorrelation is right to rounding. If only the magnitude response matters, use "
            "numerics.minimum_phase; theory.merge_kernels gives every digit, slowly"
        )
    return _in_phase(scaled(taps.values, exponent), phase)


def spectral_factor(lags: ArrayLike, *, tolerance: float = 0.0, phase: Phase = "minimum") -> Values:
    """Return the c with lags[j] = sum_k conj(c[k]) c[k+j] for j = 0..K-1.

    Exact lags are used exactly, and the accuracy is that of `merge_kernels`. A RuntimeWarning says if the rounding of
    float lags leaves the taps less certain than that. A spectrum that goes negative raises NegativeSpectrum, unless
    raising lag 0 by at most `tolerance` times itself repairs it; that is then done.

    Lags of shape (K, R, R) give a bank of shape (R, R, K), with the definition and the accuracy of `merge_channels`.

    >>> spectral_factor([5, 2])
    array([2., 1.])
    """
    check_phase(phase)
    given = Numbers.read("autocorrelation", lags)
    allowed = rationals.rational(tolerance, "tolerance")
    if allowed < 0:
        raise InvalidInput(f"tolerance={tolerance!r} must be a finite number, at least 0")
    shape = given.array.shape
    if len(shape) != 1 and not (len(shape) == 3 and shape[1] == shape[2]):
        raise InvalidInput(f"autocorrelation has shape {shape}; it must have one axis, or be (K, R, R), lag 0 first")
    if shape[-1] > 1 and len(shape) == 3:
        return factor_matrix_lags(given, float(allowed), phase)
    _check_length("autocorrelation", shape[0], MAX_TAPS)
    taps = _in_phase(_scalar_factor(given, allowed), phase)
    return taps if len(shape) == 1 else taps[None, None]


def minimum_phase(h: ArrayLike, *, axis: int = -1) -> Values:
    """Return the minimum-phase filter that is as long as h and has its magnitude response, to about 1e-9 of the peak.

    It takes O(K log K) time wherever the zeros of h lie. The first tap is positive. Below 1e-9 of the peak the response
    may be filled in, so where h has a multiple zero or a deep stop band, the taps differ from `merge_kernels(h)`.
    If h has several axes, each filter along `axis` is converted by itself.

    >>> minimum_phase([[1, 2], [0, -3]]).round(12)
    array([[2., 1.],
           [3., 0.]])
    """
    given = Numbers.read("h", _as_kernel(h))
    shape = given.array.shape
    if not -len(shape) <= whole_number("axis", axis, least=None) < len(shape):
        raise InvalidInput(f"h has shape {shape}, and so no axis {axis} for the taps to run along")
    _check_length("h", shape[axis], MAX_FILTER_TAPS)
    result = np.zeros(shape, complex if given.is_complex else float)
    filters, converted = given.array.swapaxes(axis, -1), result.swapaxes(axis, -1)
    for index in itertools.product(*map(range, filters.shape[:-1])):
        high, _, exponent = Numbers(filters[index], given.rounding, given.is_complex).split()
        if high.any():
            converted[index] = scaled(_minimum_phase(high), exponent)
    return result


def _minimum_phase(h: Values) -> Values:
    taps = reflection.reflected(h) if len(h) <= reflection.MAX_TAPS else None
    if taps is None:
        spectrum = SampledSpectrum.of_kernels(h[None])
        taps = spectrum.factor(_MAGNITUDE_FLOOR**2 * spectrum.peak, _MAGNITUDE_TOLERANCE)
    return taps


def _scalar_factor(given: Numbers, tolerance: Fraction) -> Values:
    high, low, exponent = given.split()
    if not high.any():
        return np.zeros_like(high.ravel())
    spectrum = Spectrum.of_lags(high.reshape(-1, 1, 1), low.reshape(-1, 1, 1))
    rounding = max(given.rounding, EPSILON)

    def tap_error(taps: Values) -> float:
        return error_from_lags(high, spectrum.channels[0], taps, rounding)

    def estimated() -> _Taps:
        lift = needed_lift(spectrum, given.rounding, float(tolerance), np.array([exponent // 2]))
        taps = matched_factor(spectrum, max(lift, spectrum.noise - spectrum.minimum[0]))[0, 0]
        return _Taps(taps, tap_error(taps))

    def proved() -> SpectralFactor:
        exact = read_lags(given.array.ravel().tolist())
        return _proved(exact, tolerance * exact[0])

    taps = _taps(spectrum, estimated, proved, exponent // 2, not given.rounding)
    error = taps.error
    if not error and given.rounding:
        error = tap_error(taps.values)
    if error > NOTABLE_ERROR * rounding / EPSILON:
        cause = "rounded lags determine the taps" if given.rounding else "float64 finds the taps"
        remedy = (
            "Pass exact lags, such as Fractions" if given.rounding else "Use theory.spectral_factor, which is slower"
        )
        _warn(
            f"the spectrum comes so near zero that {cause} only to about {error:.0e} of the largest, though those "
            f"returned have the given lags. {remedy}, or pass the kernels to merge_kernels or minimum_phase",
            depth=1,
        )
    return scaled(taps.values, exponent // 2)


def _taps(
    spectrum: Spectrum, estimated: Callable[[], _Taps], proved: Callable[[], SpectralFactor], exponent: int, exact: bool
) -> _Taps:
    """Return the factor by the quickest route that gets it right. That of `proved` is 2^exponent times as large."""
    refined = _refined(spectrum)
    if refined is not None:
        return _Taps(refined)
    length = len(spectrum.high)
    estimate = estimated() if length > _SHORT else None
    if estimate is not None and not (exact and estimate.error > NOTABLE_ERROR and length <= rationals.MAX_TAPS):
        return estimate
    try:
        proved_taps = proved().taps
    except NotConverged:
        return estimate or estimated()
    unit = Fraction(2) ** exponent
    parts = [to_fraction(part) / unit for tap in proved_taps for part in (tap.real, tap.imag)]
    taps = np.array(parts, dtype=float).view(complex)
    return _Taps(taps.real if np.isrealobj(spectrum.high) else taps)


def _refined(spectrum: Spectrum) -> Values | None:
    """Return the taps to about 1e-13, or None: a small residual alone would not show that."""
    if spectrum.minimum[0] > _CLEAR * abs(spectrum.lags[0, 0, 0]):
        factor = start(spectrum, 0.0)
        for _ in range(_REFINING_STEPS):
            step = wilson_step(spectrum, factor, spectrum.residual(factor))
            factor = factor + step
            if np.abs(step).max() <= _SETTLED * np.abs(factor).max():
                taps: Values = factor[0, 0]
                return taps
    return None


def _proved(lags: tuple[Any, ...], allowance: Fraction | None) -> SpectralFactor:
    return factor_lags(lags, _EXACT_DIGITS, "auto", Budget(_EXACT_BUDGET), allowance=allowance)


def _in_phase(taps: Values, phase: Phase) -> Values:
    return taps[::-1].conj().copy() if phase == "maximum" else taps


def _as_kernel(kernel: Any) -> Any:
    """A result of `theory` stands for its taps."""
    return kernel.taps if isinstance(kernel, SpectralFactor) else kernel


def _vector(name: str, value: ArrayLike, limit: int) -> Numbers:
    given = Numbers.read(name, _as_kernel(value))
    if given.array.ndim != 1:
        raise InvalidInput(f"{name} has shape {given.array.shape}; it must be a list of numbers, with one axis")
    _check_length(name, len(given.array), limit)
    return given


def _check_length(name: str, length: int, limit: int) -> None:
    if length > limit:
        message = f"{name} has {length:,} entries; the limit is {limit:,}"
        if limit < MAX_FILTER_TAPS:
            message += f". numerics.minimum_phase takes a filter of up to {MAX_FILTER_TAPS:,}"
        raise InvalidInput(message)


def _warn(message: str, depth: int = 0) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=3 + depth)
