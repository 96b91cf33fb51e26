"""Where a spectrum goes negative, and by how much. The sign of every value that is reported is proved."""

import math
from dataclasses import dataclass

import mpmath
import numpy as np
from flint import acb, arb, fmpz_poly

from theory.arithmetic.balls import log2_size, precision, to_mpf
from theory.errors import NegativeSpectrum
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.spectrum import Evaluator, grid_size, square_free

_MAX_EXHAUSTIVE = 64


@dataclass(frozen=True)
class Dip:
    """A frequency, and the negative value of the spectrum there."""

    frequency: arb
    value: arb


def negative_spectrum(palindrome: fmpz_poly, denominator: int, dip: Dip | None = None) -> NegativeSpectrum:
    """The error for S / denominator, which is known to go negative. Up to 64 lags it names the global minimum."""
    n = palindrome.degree() // 2
    if n < _MAX_EXHAUSTIVE or (dip := dip or search_for_dip(palindrome)) is None:
        dip = _lowest_critical_point(palindrome)
    with precision(64):
        frequency, value, turns = (
            to_mpf(+x) for x in (dip.frequency, dip.value / denominator, dip.frequency / arb.pi())
        )
        message = (
            f"autocorrelation is not nonnegative definite, so no real kernel has it: its spectrum "
            f"r[0] + 2 sum r[j] cos(j t) is negative, {mpmath.nstr(value, 6)}, at t = {mpmath.nstr(frequency, 9)} "
            f"({mpmath.nstr(turns, 6)} pi)"
        )
        if palindrome[n] > 0:
            depth = -dip.value / palindrome[n]
            message += (
                f", which is {mpmath.nstr(to_mpf(depth), 3)} of lag 0. If that is rounding, "
                f"pass tolerance={mpmath.nstr(to_mpf(2 * depth), 1)} to let lag 0 be raised"
            )
    return NegativeSpectrum(message, frequency, value)


def search_for_dip(palindrome: fmpz_poly) -> Dip | None:
    """Look on a grid, then down every valley that could hold the minimum. None proves nothing."""
    n = int(palindrome.degree()) // 2
    size = grid_size(n + 1, 8)
    lags = fmpz_poly(palindrome.coeffs()[n:])
    slopes = lags.derivative().left_shift(1)
    evaluate = Evaluator(lags, slopes, slopes.derivative().left_shift(1))
    with precision(192 + evaluate.lost_bits):
        transform = acb.dft([acb(lags[j]) for j in range(size)])
        unit = arb((1, -int(lags.height_bits())))
        samples = np.array([float((2 * value.real - lags[0]) * unit) for value in transform])
        before, after = np.roll(samples, 1), np.roll(samples, -1)
        valleys = np.flatnonzero(((samples <= before) & (samples <= after))[: size // 2 + 1])
        curvature = np.maximum((before + after - 2 * samples)[valleys], np.finfo(float).tiny)
        bottoms = samples[valleys] - (after - before)[valleys] ** 2 / (8 * curvature)
        # A parabola through three samples misses the bottom by a small part of their curvature.
        lowest: Dip | None = None
        for floor, index in sorted(zip((bottoms - curvature / 4).tolist(), valleys.tolist(), strict=True)):
            if floor >= (float(lowest.value * unit) if lowest else 0):
                break
            for dip in _descend(evaluate, arb(lags[0]), 2 * math.pi * index / size, 2 * math.pi / size):
                if lowest is None or dip.value < lowest.value:
                    lowest = dip
        return lowest


def _descend(evaluate: Evaluator, lag_zero: arb, start: float, spacing: float) -> list[Dip]:
    """The negative values that Newton's method meets on its way from a grid point to the nearest minimum."""
    t, dips = arb(start), []
    for _ in range(8):
        value, slope, curvature = evaluate(acb(0, t).exp())
        height = 2 * value.real - lag_zero
        if height < 0:
            dips.append(Dip(abs(acb(0, t).exp().arg().mid()), height))
        step = (slope.imag / curvature.real).mid()
        if not abs(step) < spacing or abs(step * slope.imag) < abs(height) * 1e-9:
            break
        t = (t - step).mid()
    return dips


def _lowest_critical_point(palindrome: fmpz_poly) -> Dip:
    """The global minimum, from the roots of S' on the unit circle."""
    n = int(palindrome.degree()) // 2
    # x^n S' is antisymmetric, with roots at 1 and -1, and what is left after them is again a palindrome.
    derivative = palindrome.derivative().left_shift(1) - n * palindrome
    factors = square_free(derivative).factors if n else []
    evaluate, bits = Evaluator(palindrome), 128
    while True:
        roots = [root for factor, _ in factors for root in outer_roots(factor, bits, Budget(math.inf))]
        with precision(bits + evaluate.lost_bits):
            points = [acb(1), acb(-1), *(root.ball for root in roots if root.on_circle)]
            dips = [Dip(x.arg(), (evaluate(x)[0] / x**n).real) for x in points]
            lowest = min(dips, key=lambda dip: to_mpf(dip.value))
            noise = max(log2_size(dip.value.rad()) for dip in dips)
            if lowest.value < 0 and noise < log2_size(lowest.value) - 64:
                return lowest
        bits *= 2
