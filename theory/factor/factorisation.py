"""Lemma 5, which is the Fejer-Riesz theorem: one real kernel with the summed autocorrelation of several."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, get_args

import mpmath
from flint import arb, arb_poly, fmpz_poly

from theory.arithmetic.balls import Real, log2_size, precision, product, to_fraction, to_mpf
from theory.arithmetic.rationals import common_denominator, digits_to_bits, rational, rational_vector
from theory.errors import InvalidInput, NegativeSpectrum, NotConverged
from theory.factor.budget import WORK_BUDGET, Budget
from theory.factor.construction import RootGroup, expand, groups_of, roots_of, scaled_to, summed_autocorrelation
from theory.factor.negativity import negative_spectrum, search_for_dip
from theory.factor.newton import float_start, newton_factor
from theory.factor.spectrum import SquareFree, float_lags, float_spectrum, palindrome_of, square_free

Method = Literal["auto", "roots", "newton"]

_GUARD_BITS = 16
"""Taps carry this many bits more than were asked for, so that they nearly always print correctly rounded."""
_MANY_ROOTS = 400


@dataclass(frozen=True, repr=False)
class SpectralFactor:
    """The minimum-phase kernel c with sum_k c[k] c[k+j] = autocorrelation[j].

    taps: K mpmath numbers. sum_k c[k] x^k has no zero inside the unit circle, and c[0] > 0 unless c = 0.
    error_bound: a proved bound on every tap's error, at most 10^-digits times the largest tap.
    autocorrelation: the exact lags that were factored.
    lift: what `tolerance` added to lag 0 to make the spectrum nonnegative; otherwise 0.
    """

    taps: tuple[Real, ...]
    error_bound: Real
    autocorrelation: tuple[Fraction, ...]
    digits: int
    method: Method
    lift: Fraction = Fraction(0)

    @precision()
    def pairing(self) -> tuple[RootGroup, ...]:
        """The roots of the paper's Q in their groups, with multiplicities, and which c keeps. Empty if c = 0."""
        if not any(self.autocorrelation):
            return ()
        palindrome = palindrome_of(_integers(self.autocorrelation)[0])
        zero_roots = len(self.taps) - 1 - palindrome.degree() // 2
        bits = digits_to_bits(self.digits, 1) + _GUARD_BITS
        return groups_of(roots_of(square_free(palindrome), zero_roots, bits, Budget(math.inf)))

    @precision()
    def exact(self) -> tuple[Any, ...]:
        """The taps as sympy algebraic numbers, whose autocorrelation has been checked exactly.

        Every K <= 5 works, and longer kernels whose Q has at most 8 roots other than 0, 1 and -1.
        """
        from theory.factor.algebraic import exact_taps

        return exact_taps(*_integers(self.autocorrelation))

    def __repr__(self) -> str:
        shown = [mpmath.nstr(tap, min(self.digits, 12)) for tap in self.taps[:8]]
        taps = ", ".join(shown) + (f", ... {len(self.taps)} in all" if len(self.taps) > 8 else "")
        return f"SpectralFactor(taps=[{taps}], error_bound={mpmath.nstr(self.error_bound, 2)})"


def merge_kernels(a: Any, b: Any, *more: Any, digits: int = 50, method: Method = "auto") -> SpectralFactor:
    """Lemma 5: the kernel c with c * c = a * a + b * b + ..., where * is correlation at any D >= K.

    Each kernel is a 1-D sequence of real numbers, read exactly; shorter ones are padded with zeros. `method` is "roots"
    for the paper's construction, "newton" for the fast route, or "auto". A named method raises NotConverged past its
    work budget.

    >>> [float(tap) for tap in merge_kernels([3, 6], [8, 4]).taps]
    [10.0, 5.0]
    """
    _check_options(digits, 1, method)
    return _factor(summed_autocorrelation(a, b, *more), digits, method, known_nonnegative=True)


def spectral_factor(
    autocorrelation: Any, *, digits: int = 50, method: Method = "auto", tolerance: Any = 0
) -> SpectralFactor:
    """The minimum-phase kernel c with sum_k c[k] c[k+j] = autocorrelation[j] for j = 0..K-1.

    It exists exactly when the spectrum r[0] + 2 sum_j r[j] cos(j t) is nowhere negative; otherwise NegativeSpectrum
    says where and by how much. Rounding often pushes a spectrum with a zero just below it. With `tolerance`, such a
    spectrum has lag 0 raised by little more than it needs, and by at most tolerance * r[0]. The result is then the
    factor of the raised lags, and its `lift` is the amount.
    """
    _check_options(digits, 1, method)
    lags = rational_vector(autocorrelation, "autocorrelation")
    common_denominator([lags])  # refuses lags that are too long in all
    allowance = rational(tolerance, "tolerance")
    if allowance < 0:
        raise InvalidInput(f"tolerance = {tolerance!r} must be at least 0")
    allowance *= lags[0]
    lift, first_refusal = Fraction(0), None
    while True:
        try:
            return replace(_factor((lags[0] + lift, *lags[1:]), digits, method, known_nonnegative=False), lift=lift)
        except NegativeSpectrum as refusal:
            first_refusal = first_refusal or refusal
            depth = -to_fraction(refusal.value)
            if lift >= allowance or lift + depth * Fraction(1023, 1024) > allowance:
                raise first_refusal from None
            # Lifting by the depth alone would leave a zero all but on the circle, which is slow to resolve.
            lift = min(allowance, (lift + depth) * Fraction(17, 16))


def _check_options(digits: int, length: int, method: str) -> int:
    if not isinstance(method, str) or method not in get_args(Method):
        raise InvalidInput(f"method = {method!r} must be 'auto', 'roots' or 'newton'")
    return digits_to_bits(digits, length)


def _integers(lags: tuple[Fraction, ...]) -> tuple[list[int], int]:
    (integers,), denominator = common_denominator([lags], limited=False)
    return integers, denominator


@precision()
def _factor(lags: tuple[Fraction, ...], digits: int, method: Method, *, known_nonnegative: bool) -> SpectralFactor:
    bits = _check_options(digits, len(lags), method)
    taps: list[Real] = []
    bound = mpmath.mpf(0)
    if any(lags):
        integers, denominator = _integers(lags)
        palindrome = palindrome_of(integers)
        if lags[0] <= 0 or (not known_nonnegative and float_spectrum(float_lags(palindrome), 8).min() < -1e-9):
            raise negative_spectrum(palindrome, denominator)
        solver = _Solver(palindrome, method, known_nonnegative)
        try:
            taps, bound = _to_accuracy(solver, lags[0], bits + _GUARD_BITS)
        except NegativeSpectrum:
            raise negative_spectrum(palindrome, denominator) from None
    return SpectralFactor((*taps, *[mpmath.mpf(0)] * (len(lags) - len(taps))), bound, lags, int(digits), method)


class _Solver:
    """Takes the factors of each multiplicity in Q by the route that suits them."""

    def __init__(self, palindrome: fmpz_poly, method: Method, known_nonnegative: bool) -> None:
        self.degree = int(palindrome.degree()) // 2
        self.split = square_free(palindrome)
        self.method, self.known_nonnegative = method, known_nonnegative
        self.budget = Budget(math.inf if method == "auto" else WORK_BUDGET)

    def shape(self, bits: int) -> arb_poly:
        """Balls around a positive multiple of c. Raises NegativeSpectrum if the spectrum changes sign."""
        if self.method == "roots":
            return self._by_roots(self.split, bits, self.budget)
        parts = [self._by_roots(replace(self.split, factors=[]), bits, self.budget)]
        return product(parts + [self._part(factor, power, bits) for factor, power in self.split.factors])

    def _part(self, factor: fmpz_poly, power: int, bits: int) -> arb_poly:
        """The share of c that comes from factor^power."""
        spectrum = float_spectrum(float_lags(factor), 8)
        if spectrum.min() > -1e-9:
            start = float_start(factor)
            # A factor of even power may vanish on the circle, where Newton's Jacobian is singular. Otherwise the choice
            # is one of cost: root finding spends its high precision on the hard roots alone, Newton's method on all.
            hard_roots = (spectrum < 1e-13 * spectrum.max()).mean() * (factor.degree() // 2)
            persist = power % 2 == 1 and (self.method == "newton" or hard_roots > _MANY_ROOTS)
            if not (self.known_nonnegative or start.settled or power % 2 == 0) and search_for_dip(factor):
                raise NegativeSpectrum("the spectrum changes sign")
            if start.settled or persist:
                budget = Budget(WORK_BUDGET) if self.method == "auto" else self.budget
                try:
                    return newton_factor(factor, start, bits, budget, math.inf if persist else 3) ** power
                except NotConverged:
                    if persist and self.method == "newton" and self.known_nonnegative:
                        raise
        # Only the roots can tell a zero on the circle from a near miss, and either from a change of sign.
        return self._by_roots(SquareFree(0, 0, [(factor, power)]), bits, self.budget)

    @staticmethod
    def _by_roots(split: SquareFree, bits: int, budget: Budget) -> arb_poly:
        return expand(groups_of(roots_of(split, 0, bits, budget)))


def _to_accuracy(solver: _Solver, lag_zero: Fraction, bits: int) -> tuple[list[Real], Real]:
    """Raise the precision until the balls prove `bits` bits of the largest tap. Give the taps and their bound."""
    extra = 16 + 2 * solver.degree.bit_length()
    while True:
        with precision(bits + extra + 16):
            balls = scaled_to(solver.shape(bits + extra), lag_zero)
        with precision(bits + 8):
            taps = [arb(0) if ball.contains(0) else (+ball).mid() for ball in balls]
            bound = arb(0)
            for ball, tap in zip(balls, taps, strict=True):
                bound = bound.max((ball - tap).abs_upper())
            missing = log2_size(bound) + bits + 2 - max(map(log2_size, taps))
        if missing <= 0 and taps[0] > 0:
            with precision(30):
                return [to_mpf(tap) for tap in taps], to_mpf(bound.abs_upper())
        extra += int(missing) + 32 if 0 < missing < bits else bits + extra
