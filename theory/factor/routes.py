"""The choice between Newton's method and the roots, and the rise in precision until the taps are proved."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from flint import acb, arb

from theory.arithmetic.algebraic_numbers import Algebraic
from theory.arithmetic.balls import Ball, Complex, Polynomial, Real, log2_size, precision, product, to_mpf, to_mpmath
from theory.errors import NegativeSpectrum, NotConverged
from theory.factor.budget import Budget
from theory.factor.construction import expand, groups_of, roots_of, scaled_to
from theory.factor.float_guesses.cepstrum import SampledSpectrum
from theory.factor.negativity import search_for_dip
from theory.factor.newton import newton_factor
from theory.factor.spectrum import Palindrome, SquareFree, square_free

Method = Literal["auto", "roots", "newton"]

_CLEAR = 1000  # a spectrum this many times its rounding noise from 0 has the sign that it seems to, and a good start
_START_FLOOR = 16  # times the rounding noise is added to a spectrum near 0, to keep the start minimum phase
_MANY_ROOTS = 400  # with more roots than this near the circle, Newton's method is the cheaper however slow it is
_SLOW_STEPS = 3  # a good start needs no more steps than this before Newton's method is quadratic
_FEWEST_STEPS = 16  # with fewer steps to spare, Newton's method seldom gets down to a zero that float64 cannot place
_DEGREE_PER_STEP = 48  # finding all n roots costs about as much as n / 48 of Newton's steps
_KEPT_BITS = 8  # the taps are rounded to this many more bits than are proved
_FINER_BITS = 24  # the balls have this many more bits than the taps, so that rounding the taps sets the bound


class Solver:
    """Takes the factors of each multiplicity in Q by the route that suits them."""

    def __init__(self, palindrome: Palindrome, method: Method, known_nonnegative: bool, budget: Budget) -> None:
        self.method, self.known_nonnegative, self.budget = method, known_nonnegative, budget
        if palindrome.middle <= 0 or not (known_nonnegative or _may_be_nonnegative(_sampled(palindrome))):
            raise NegativeSpectrum("the spectrum is negative")
        self.split = square_free(palindrome)

    def unscaled_factor(self, bits: int) -> Polynomial:
        """Balls around a positive multiple of c. Raises NegativeSpectrum if the spectrum changes sign."""
        if self.method == "roots":
            return self._by_roots(self.split, bits)
        parts = [self._by_roots(replace(self.split, factors=[]), bits)]
        return product(parts + [self._part(factor, power, bits) for factor, power in self.split.factors])

    def _part(self, factor: Palindrome, power: int, bits: int) -> Polynomial:
        """The share of c that comes from factor^power."""
        by_newton = self._by_newton(factor, power, bits) if factor.degree % 2 == 0 else None
        if by_newton is not None:
            return by_newton**power
        # Only the roots can tell a zero on the circle from a near miss, and either from a change of sign.
        return self._by_roots(SquareFree(0, 0, [(factor, power)], factor.is_real), bits)

    def _by_newton(self, factor: Palindrome, power: int, bits: int) -> Polynomial | None:
        """The spectral factor of `factor` by Newton's method. None if finding the roots is the better way."""
        spectrum = _sampled(factor)
        if not _may_be_nonnegative(spectrum):
            return None
        n, lowest = factor.degree // 2, spectrum.minimum[0]
        clear_of_zero = lowest > _CLEAR * spectrum.noise
        if not clear_of_zero and (power % 2 == 0 or factor.field):
            return None  # such a factor may have double zeros on the circle, where Newton's Jacobian is singular
        if not (clear_of_zero or self.known_nonnegative) and search_for_dip(factor):
            raise NegativeSpectrum("the spectrum changes sign")
        # Root finding spends its high precision on the hard roots alone, and Newton's method on all.
        hard_roots = n * np.mean(spectrum.samples < _CLEAR * spectrum.noise)
        persist = power % 2 == 1 and (self.method == "newton" or hard_roots > _MANY_ROOTS)
        slow_steps = math.inf if persist else n // _DEGREE_PER_STEP
        if clear_of_zero:
            slow_steps += _SLOW_STEPS
        elif slow_steps < _FEWEST_STEPS:
            return None
        start = spectrum.factor(0 if clear_of_zero else _START_FLOOR * spectrum.noise - min(lowest, 0))
        try:
            return newton_factor(factor, start, bits, self.budget, slow_steps)
        except NotConverged:
            if persist and self.method == "newton" and self.known_nonnegative:
                raise
            return None

    def _by_roots(self, split: SquareFree, bits: int) -> Polynomial:
        return expand(groups_of(roots_of(split, 0, bits, self.budget)))


def proved_taps(
    unscaled_factor: Callable[[int], Polynomial], degree: int, lag_zero: Algebraic, bits: int
) -> tuple[list[Real | Complex], Real]:
    """Raise the precision until the balls prove `bits` bits of the largest tap. Return the taps and their bound."""
    extra = _KEPT_BITS + _FINER_BITS + 2 * degree.bit_length()
    while True:
        with precision(bits + extra + 16):
            balls = scaled_to(unscaled_factor(bits + extra), lag_zero)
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
