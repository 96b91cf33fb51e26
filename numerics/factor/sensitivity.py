"""About how far rounding moves the taps of a scalar factor, relative to the largest. None of it is a bound."""

import numpy as np

from numerics.factor.repair import LIFT_MARGIN
from theory.factor.float_guesses.cepstrum import EPSILON, SampledSpectrum
from theory.factor.float_guesses.quadrature import Values

NOTABLE_ERROR = 1e-12
"""An error that breaks the promise of about 1e-13."""

_LAG_ERROR = 4  # rounding the lags moves the spectrum by at most about this many float spacings, times their norm
_RATIO = 16  # between successive floors, the constants that are added to the spectrum
_SIMPLE_ZERO = _RATIO**0.5 - 1  # how much more a simple zero moves between two floors than under the first


def error_from_lags(lags: Values, spectrum: SampledSpectrum, taps: Values, rounding: float) -> float:
    """Estimate the error of taps that were found from lags whose floats have the relative spacing `rounding`."""
    lowest = spectrum.minimum[0]
    perturbation = _LAG_ERROR * rounding * float(np.linalg.norm(lags))
    if lowest > max(perturbation, spectrum.noise):
        return _distance(spectrum.factor(perturbation), taps)
    lift = -min(lowest, 0) * LIFT_MARGIN
    floor = max(perturbation, spectrum.noise)
    raised = spectrum.factor(lift + floor)
    return max(_distance(raised, taps), _error_at_floor(spectrum, raised, lift, floor))


def error_from_kernels(kernels: Values, spectrum: SampledSpectrum, taps: Values) -> float:
    """Estimate the error of taps from Kolmogorov's formula, by changing the kernels' last bits and factoring again."""
    jitter = 1 + EPSILON * np.random.default_rng(0).choice([-1, 1], kernels.shape)
    jittered_taps = SampledSpectrum.of_kernels(kernels * jitter).factor(_RATIO * spectrum.noise)
    moved = _distance(jittered_taps, taps) / _SIMPLE_ZERO
    return moved if moved <= NOTABLE_ERROR else max(moved, _error_at_floor(spectrum, taps, 0.0, spectrum.noise))


def _error_at_floor(spectrum: SampledSpectrum, taps: Values, lift: float, floor: float) -> float:
    """How far the `taps` at this floor would move if it could be taken away.

    A zero of order m moves by floor^(1/m), so the moves between floors of one ratio form a geometric series.
    """
    second, third = (spectrum.factor(lift + floor * _RATIO**power) for power in (1, 2))
    near, far = _distance(second, taps), _distance(third, second)
    if far <= near:  # only noise moved them, or else they are all but free
        return min(1.0, near * _RATIO)
    return min(1.0, near * min(near / (far - near), _RATIO**2))


def _distance(other: Values, taps: Values) -> float:
    return float(np.abs(other - taps).max() / np.abs(taps).max())
