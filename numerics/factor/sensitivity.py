"""About how far rounding moves the taps of a scalar factor, relative to the largest. None of it is a bound."""

import numpy as np

from numerics.factor.repair import LIFT_MARGIN
from theory.factor.cepstrum import EPSILON, SampledSpectrum
from theory.factor.circle import Values

NOTABLE = 1e-12
"""An error that breaks the promise of about 1e-13."""

_LAG_ERROR = 4  # spacings of the lags' floats, times their norm: a generous change in the spectrum from rounding them
_RATIO = 16  # between the floors that are compared
_SIMPLE_ZERO = _RATIO**0.5 - 1  # how much more a simple zero moves between two floors than under the first


def doubt_from_lags(lags: Values, spectrum: SampledSpectrum, taps: Values, rounding: float) -> float:
    """For lags whose floats have the relative spacing `rounding`."""
    lowest, blur = spectrum.minimum[0], _LAG_ERROR * rounding * float(np.linalg.norm(lags))
    if lowest > max(blur, spectrum.noise):
        return _distance(spectrum.factor(blur), taps)
    lift, floor = -min(lowest, 0) * LIFT_MARGIN, max(blur, spectrum.noise)
    raised = spectrum.factor(lift + floor)
    return max(_distance(raised, taps), _hidden(spectrum, raised, lift, floor))


def doubt_from_kernels(kernels: Values, spectrum: SampledSpectrum, taps: Values) -> float:
    """For the `taps` that Kolmogorov's formula gives at the noise floor: it is as good as the kernels' last bits."""
    jitter = 1 + EPSILON * np.random.default_rng(0).choice([-1, 1], kernels.shape)
    moved = _distance(SampledSpectrum.of_kernels(kernels * jitter).factor(_RATIO * spectrum.noise), taps) / _SIMPLE_ZERO
    return moved if moved <= NOTABLE else max(moved, _hidden(spectrum, taps, 0.0, spectrum.noise))


def _hidden(spectrum: SampledSpectrum, taps: Values, lift: float, floor: float) -> float:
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
