"""Where a spectrum goes negative, and by how much. The sign of every value that is reported is proved."""

import math
from dataclasses import dataclass

import mpmath
import numpy as np
from flint import acb, arb

from theory.arithmetic.balls import Real, from_mpf, log2_size, precision, to_mpf
from theory.errors import NegativeSpectrum
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.float_guesses.quadrature import Values
from theory.factor.spectrum import Evaluator, Palindrome, square_free

_MAX_EXHAUSTIVE = 64  # up to this many lags, every critical point of the spectrum is found
_OVERSAMPLING = 8
_DEPTH_ACCURACY = 1e-9  # a descent stops once its next step would change the depth by less than this share
_ROUNDED_SYMMETRY = 1e-5  # of the middle lag: two-sided lags may have been printed, or computed in float32


@dataclass(frozen=True)
class Dip:
    """A frequency, and the negative value of the spectrum there."""

    frequency: arb
    value: arb


def negative_spectrum(palindrome: Palindrome, denominator: int, lags: Values) -> NegativeSpectrum:
    """The error for S / denominator, which is known to go negative. Up to 64 lags it names the global minimum."""
    dip = search_for_dip(palindrome) if palindrome.degree // 2 >= _MAX_EXHAUSTIVE else None
    if dip is None:
        dip = _lowest_critical_point(palindrome)
    with precision():
        depth = to_mpf(-dip.value / palindrome.middle) if palindrome.middle > 0 else None
        frequency = abs(dip.frequency) if palindrome.is_real else +dip.frequency
        return refusal(to_mpf(frequency), to_mpf(dip.value / denominator), depth, lags)


def refusal(frequency: Real, value: Real, depth: Real | None, lags: Values) -> NegativeSpectrum:
    """The error for a dip of `depth` times lag 0. `lags`, (K,) or (K, R, R) and of any scale, show its likely cause."""
    formula = "r[0] + 2 sum r[j] cos(j t)" if np.isrealobj(lags) else "r[0] + 2 Re sum r[j] exp(i j t)"
    quantity = f"spectrum {formula}" if lags.ndim == 1 else "least eigenvalue"
    message = (
        f"autocorrelation is not nonnegative definite, so no kernel has it: its "
        f"{quantity} is negative, {mpmath.nstr(value, 6)}, "
        f"at t = {mpmath.nstr(frequency, 9)} ({float(frequency) / math.pi:.6g} pi)"
    )
    if depth is not None:
        with precision():
            enough = mpmath.nstr(to_mpf(2 * from_mpf(depth)), 1)
        message += (
            f", which is {mpmath.nstr(depth, 3)} of lag 0. If that is rounding, "
            f"pass tolerance={enough} to let lag 0 be raised"
        )
    return NegativeSpectrum(two_sided(lags) or message, frequency, value)


def two_sided(lags: Values) -> str | None:
    """Say so, if the lags mirror each other about a middle one that is larger than the first, as no valid lags do."""
    blocks = lags.reshape(len(lags), 1, 1) if lags.ndim == 1 else lags
    middle = len(lags) // 2
    size = np.abs(blocks[middle]).max()
    mismatch = np.abs(blocks - blocks[::-1].conj().swapaxes(1, 2)).max()
    if len(lags) % 2 == 0 or not (size > np.abs(blocks[0]).max() and mismatch <= _ROUNDED_SYMMETRY * size):
        return None
    return (
        f"the lags look two-sided, as np.correlate(c, c, 'full') gives them, with lag 0 in the middle at index "
        f"{middle}. Give lag 0 first and only the lags after it, which is lags[{middle}:]"
    )


def search_for_dip(palindrome: Palindrome) -> Dip | None:
    """Look on a grid, then refine every local minimum that could be the lowest. None proves nothing."""
    n = palindrome.degree // 2
    size = 1 << max(8, (_OVERSAMPLING * (n + 1) - 1).bit_length())
    with precision(192 + Evaluator.bits_lost_by(palindrome)):
        evaluate = Evaluator(palindrome, palindrome.slope(), palindrome.slope().slope())
        coefficients = palindrome.coefficients()
        transform = acb.dft(coefficients[n::-1] + [acb(0)] * (size - n - 1))
        unit = arb((1, -int(max(map(log2_size, coefficients)))))
        samples = np.array([float((2 * value.real - coefficients[n].real) * unit) for value in transform])
        before, after = np.roll(samples, 1), np.roll(samples, -1)
        is_local_minimum = (samples <= before) & (samples <= after)
        searched = size // 2 + 1 if palindrome.is_real else size  # a real spectrum is even
        minima = np.flatnonzero(is_local_minimum[:searched])
        curvature = np.maximum((before + after - 2 * samples)[minima], np.finfo(float).tiny)
        bottoms = samples[minima] - (after - before)[minima] ** 2 / (8 * curvature)
        # A parabola through three samples misses the bottom by a small part of their curvature.
        lowest: Dip | None = None
        for estimate, index in sorted(zip((bottoms - curvature / 4).tolist(), minima.tolist(), strict=True)):
            if estimate >= (float(lowest.value * unit) if lowest else 0):
                break
            for dip in _descend(evaluate, n, 2 * math.pi * index / size, 2 * math.pi / size):
                if lowest is None or dip.value < lowest.value:
                    lowest = dip
        return lowest


def _descend(evaluate: Evaluator, n: int, start: float, spacing: float) -> list[Dip]:
    """The negative values that Newton's method meets on its way from a grid point to the nearest minimum."""
    t, dips = arb(start), []
    for _ in range(8):
        x, turn = acb(0, t).exp(), acb(0, -n * t).exp()
        height, slope, curvature = ((value * turn).real for value in evaluate(x))
        if height < 0:
            dips.append(Dip(x.arg().mid(), height))
        step = (slope / curvature).mid()
        if not abs(step) < spacing or abs(step * slope) < abs(height) * _DEPTH_ACCURACY:
            break
        t = (t - step).mid()
    return dips


def _lowest_critical_point(palindrome: Palindrome) -> Dip:
    """The global minimum, from the roots of S' on the unit circle."""
    n, budget = palindrome.degree // 2, Budget()
    factors = square_free(palindrome.slope()).factors if n else []
    bits = 128
    while True:
        roots = [root for factor, _ in factors for root in outer_roots(factor, bits, budget)]
        with precision(bits + Evaluator.bits_lost_by(palindrome)):
            evaluate = Evaluator(palindrome)
            points = [acb(1), acb(-1), *(root.ball for root in roots if root.on_circle)]
            dips = [Dip(x.arg(), (evaluate(x)[0] / x**n).real) for x in points]
            lowest = min(dips, key=lambda dip: to_mpf(dip.value))
            noise = max(log2_size(dip.value.rad()) for dip in dips)
            if lowest.value < 0 and noise < log2_size(lowest.value) - 64:
                return lowest
        bits *= 2
