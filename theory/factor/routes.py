"""The choice between Newton's method and the roots, and the rise in precision until the taps are proved."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Literal

import numpy as np
from flint import acb, arb

from theory.arithmetic.balls import Ball, Complex, Polynomial, Real, log2_size, precision, product, to_mpf, to_mpmath
from theory.errors import NegativeSpectrum, NotConverged
from theory.factor.budget import Budget
from theory.factor.cepstrum import SampledSpectrum
from theory.factor.construction import expand, groups_of, roots_of, scaled_to
from theory.factor.negativity import search_for_dip
from theory.factor.newton import newton_factor
from theory.factor.spectrum import Palindrome, SquareFree, square_free

Method = Literal["auto", "roots", "newton"]

_CLEAR = 1000  # times float64's noise: a spectrum this far from 0 has the sign that it seems to, and a good start
_START_FLOOR = 16  # times that noise, where it is not clear of 0: enough to keep the start minimum phase
_MANY_ROOTS = 400
_SLOW_STEPS = 3  # from a good start, more than these mean that it was not good
_HOPEFUL_STEPS = 16  # with fewer to spare, Newton's method seldom gets down to a zero that float64 cannot place
_DEGREE_PER_STEP = 48  # finding all n roots costs about as much as n / 48 of Newton's steps
_KEPT_BITS = 8  # the taps are rounded to this many more bits than are proved
_FINER_BITS = 24  # and the balls have this many more again, so the bound is that rounding however a route ends


class Solver:
    """Takes the factors of each multiplicity in Q by the route that suits them."""

    def __init__(self, palindrome: Palindrome, method: Method, known_nonnegative: bool, budget: Budget) -> None:
        self.method, self.known_nonnegative, self.budget = method, known_nonnegative, budget
        if palindrome.middle <= 0 or not (known_nonnegative or _may_be_nonnegative(_sampled(palindrome))):
            raise NegativeSpectrum("the spectrum is negative")
        self.split = square_free(palindrome)

    def shape(self, bits: int) -> Polynomial:
        """Balls around a positive multiple of c. Raises NegativeSpectrum if the spectrum changes sign."""
        if self.method == "roots":
            return self._by_roots(self.split, bits)
        parts = [self._by_roots(replace(self.split, factors=[]), bits)]
        return product(parts + [self._part(factor, power, bits) for factor, power in self.split.factors])

    def _part(self, factor: Palindrome, power: int, bits: int) -> Polynomial:
        """The share of c that comes from factor^power."""
        if factor.degree % 2 == 0 and _may_be_nonnegative(spectrum := _sampled(factor)):
            n, lowest = factor.degree // 2, spectrum.minimum[0]
            clear = lowest > _CLEAR * spectrum.noise
            # A factor of even power may vanish on the circle, where Newton's Jacobian is singular.
            if clear or power % 2:
                if not (clear or self.known_nonnegative) and search_for_dip(factor):
                    raise NegativeSpectrum("the spectrum changes sign")
                # Root finding spends its high precision on the hard roots alone, and Newton's method on all.
                hard_roots = n * np.mean(spectrum.samples < _CLEAR * spectrum.noise)
                persist = power % 2 == 1 and (self.method == "newton" or hard_roots > _MANY_ROOTS)
                slow_steps = math.inf if persist else n // _DEGREE_PER_STEP + _SLOW_STEPS * clear
                if clear or slow_steps >= _HOPEFUL_STEPS:
                    start = spectrum.factor(0 if clear else _START_FLOOR * spectrum.noise - min(lowest, 0))
                    try:
                        return newton_factor(factor, start, bits, self.budget, slow_steps) ** power
                    except NotConverged:
                        if persist and self.method == "newton" and self.known_nonnegative:
                            raise
        # Only the roots can tell a zero on the circle from a near miss, and either from a change of sign.
        return self._by_roots(SquareFree(0, 0, [(factor, power)], factor.is_real), bits)

    def _by_roots(self, split: SquareFree, bits: int) -> Polynomial:
        return expand(groups_of(roots_of(split, 0, bits, self.budget)))


def proved_taps(
    shape: Callable[[int], Polynomial], degree: int, lag_zero: Fraction, bits: int
) -> tuple[list[Real | Complex], Real]:
    """Raise the precision of `shape` until its balls prove `bits` bits of the largest tap. Give taps and bound."""
    extra = _KEPT_BITS + _FINER_BITS + 2 * degree.bit_length()
    while True:
        with precision(bits + extra + 16):
            balls = scaled_to(shape(bits + extra), lag_zero)
        with precision(bits + _KEPT_BITS):
            taps = [_rounded(ball) for ball in balls]
            bound = arb(0)
            for ball, tap in zip(balls, taps, strict=True):
                bound = bound.max((ball - tap).abs_upper())
            missing = log2_size(bound) + bits + 2 - max(map(log2_size, taps))
        if missing <= 0 and next(ball for ball in balls if not ball.is_zero()).real > 0:
            with precision(30):
                return [to_mpmath(tap) for tap in taps], to_mpf(bound.abs_upper())
        extra += int(missing) + 32 if 0 < missing < bits else bits + extra


def _rounded(ball: Ball) -> Ball:
    if isinstance(ball, acb):
        return acb(_rounded(ball.real), _rounded(ball.imag))
    return arb(0) if ball.contains(0) else (+ball).mid()


def _sampled(palindrome: Palindrome) -> SampledSpectrum:
    return SampledSpectrum.of_lags(palindrome.float_lags())


def _may_be_nonnegative(spectrum: SampledSpectrum) -> bool:
    return spectrum.minimum[0] > -_CLEAR * spectrum.noise
