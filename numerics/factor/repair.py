"""Lags whose spectrum dips below zero in float64: how far to raise lag 0, or why not to."""

import mpmath
import numpy as np

from numerics.factor.spectrum import Spectrum
from theory.factor.float_guesses.cepstrum import EPSILON
from theory.factor.float_guesses.quadrature import Values
from theory.factor.negativity import refusal

_ROUNDINGS = 4  # each lag is a sum of many products, and may be off by this many roundings
LIFT_MARGIN = 17 / 16  # the lift over the depth of the dip, which is known only to 1%


def needed_lift(spectrum: Spectrum, rounding: float, tolerance: float, exponents: Values) -> float:
    """Return the multiple of the identity that makes the spectrum nonnegative, or raise NegativeSpectrum.

    A dip that the rounding of the lags explains needs no `tolerance`. Channel r has been divided by 2^exponents[r].
    """
    lags = spectrum.lags
    lowest, frequency = spectrum.minimum
    energies = lags[0].diagonal().real
    weakest = energies[energies != 0].min(initial=np.inf) if energies.any() else 0.0
    explained = 2 * _ROUNDINGS * max(rounding, EPSILON) * np.linalg.norm(lags, axis=(1, 2)).sum()
    if lowest >= -explained or lowest >= -tolerance * weakest:
        return max(0.0, min(-lowest * LIFT_MARGIN, max(explained, tolerance * weakest)))
    # In the caller's units, rounding could hide a weak channel's dip, but that dip bounds the eigenvalue.
    units = np.ldexp(1.0, exponents - exponents.max())
    half = np.tensordot(np.exp(1j * frequency * np.arange(len(lags))), lags, 1) - lags[0] / 2
    least = min(np.linalg.eigvalsh((half + half.conj().T) * np.outer(units, units))[0], lowest * units.min() ** 2)
    value = mpmath.ldexp(least, 2 * int(exponents.max()))
    depth = mpmath.mpf(-lowest / weakest) if weakest > 0 else None
    raise refusal(mpmath.mpf(frequency), value, depth, lags[:, 0, 0] if len(units) == 1 else lags)
