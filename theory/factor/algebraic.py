"""The minimum-phase factor as exact algebraic numbers."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, product
from typing import Any

import sympy
from flint import acb, acb_poly, arb_poly, fmpq_poly, fmpz, fmpz_poly

from theory.arithmetic.balls import Real, log2_size, precision, to_mpf
from theory.errors import InvalidInput
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.spectrum import palindrome_of, square_free

MAX_PAIRS = 4
"""Each reciprocal pair of roots doubles the degree of the taps over the rationals, which is 32 for four pairs."""


class ReducingRoot(sympy.CRootOf):  # type: ignore[misc]
    """The root of largest modulus of an irreducible polynomial, where that root is positive.

    Unlike those of a plain CRootOf, its powers reduce, so `expand` decides identities.
    """

    is_real = is_positive = is_irrational = True

    def __new__(cls, polynomial: Any, index: Any) -> Any:
        # CRootOf's own constructor would factor the coefficients as integers, which may never end.
        return cls._new(sympy.PurePoly(polynomial), int(index))

    def _eval_power(self, exponent: Any) -> Any:
        if not exponent.is_Integer or exponent < self.poly.degree():
            return None
        return _at(fmpq_poly([1]).left_shift(int(exponent)) % fmpq_poly(list(self._coefficients())), self)

    def _eval_evalf(self, prec: int, **_options: Any) -> Any:
        # sympy would isolate every real root first, which may never end when they are far apart in size.
        return sympy.Float(_largest_root(self._coefficients(), 1 << prec.bit_length()), precision=prec)

    def _coefficients(self) -> tuple[int, ...]:
        return tuple(int(c) for c in self.poly.all_coeffs()[::-1])


def exact_taps(lags: Sequence[int], denominator: int) -> tuple[Any, ...]:
    """The factor of the nonnegative spectrum lags / denominator.

    Roots at 1 and -1 are taken out first. Up to two other pairs give nested square roots; more give polynomials in one
    CRootOf. Either way the autocorrelation is checked exactly before the taps are returned.
    """
    if not any(lags):
        return (sympy.S.Zero,) * len(lags)
    palindrome = palindrome_of(lags)
    split = square_free(palindrome)
    ends = fmpz_poly([1, -1]) ** (split.at_plus_one // 2) * fmpz_poly([1, 1]) ** (split.at_minus_one // 2)
    rest = palindrome // (ends * fmpz_poly(ends.coeffs()[::-1]))
    pairs = int(rest.degree()) // 2
    if pairs > MAX_PAIRS:
        raise InvalidInput(
            f"exact() is limited to {2 * MAX_PAIRS} roots of Q other than 0, 1 and -1, which covers every "
            f"K <= {MAX_PAIRS + 1}, and this Q has {2 * pairs}: use .taps, with as many digits as you need"
        )
    inner = _in_radicals(rest, denominator) if pairs <= 2 else _in_number_field(rest, denominator)
    return tuple(sympy.Add(*(int(ends[k - j]) * tap for j, tap in enumerate(inner[: k + 1]))) for k in range(len(lags)))


def _in_radicals(palindrome: fmpz_poly, denominator: int) -> list[Any]:
    """Three taps or fewer, from p(1) = sqrt(S(0)), p(-1) = sqrt(S(pi)) and c[0] c[2] = r[2]."""
    n = int(palindrome.degree()) // 2
    r = [sympy.Rational(int(palindrome[n + j]), denominator) for j in range(3)]
    low, high = sympy.sqrt(r[0] + 2 * r[1] + 2 * r[2]), sympy.sqrt(r[0] - 2 * r[1] + 2 * r[2])
    even, odd = (low + high) / 2, (low - high) / 2
    gap = sympy.sqrt(sympy.expand(even**2 - 4 * r[2])) if r[2] else even
    taps = [(even + gap) / 2, odd, (even - gap) / 2]
    _require(all(sympy.expand(sum(taps[k] * taps[k + j] for k in range(3 - j)) - r[j]) == 0 for j in range(3)))
    return taps


def _in_number_field(palindrome: fmpz_poly, denominator: int) -> list[Any]:
    """Each tap as a polynomial in the largest real root of an integer polynomial."""
    # By Gauss's lemma, every factor of an integer palindrome has algebraic integers as taps.
    square = math.prod(p ** (power // 2) for p, power in fmpz(denominator).factor_smooth(8) if power > 1)
    integral, divisor = palindrome * (denominator // square**2), int(denominator // square)
    bits = 128
    while (field := _field(integral, bits)) is None:
        bits *= 2
    minimal, taps = field
    n = len(taps) - 1
    for j in range(n + 1):
        lag = sum((taps[k] * taps[k + j] for k in range(n + 1 - j)), fmpq_poly([]))
        _require(lag % fmpq_poly(minimal) == integral[n + j])
    if minimal.degree() == 1:
        return [sympy.Rational(int(tap[0].p), int(tap[0].q) * divisor) for tap in taps]
    polynomial = sympy.Poly([int(c) for c in minimal.coeffs()[::-1]], sympy.Symbol("x"))
    generator = ReducingRoot(polynomial, _count_real_roots(minimal) - 1)
    return [_at(tap / divisor, generator) for tap in taps]


def _at(polynomial: fmpq_poly, x: Any) -> Any:
    return sympy.Add(*(sympy.Rational(int(c.p), int(c.q)) * x**i for i, c in enumerate(polynomial.coeffs())))


@lru_cache(maxsize=32)
def _largest_root(coefficients: tuple[int, ...], bits: int) -> Real:
    """Newton's method from the right. No root is nearer than the largest, so a step is 1/degree to all of the way."""
    with precision((bits + 32) * len(coefficients)):
        polynomial = arb_poly(list(coefficients))
        slope, x = polynomial.derivative(), acb_poly(polynomial).root_bound().mid()
        while log2_size(step := polynomial(x) / slope(x)) > log2_size(x) - bits - 16:
            x = (x - step).mid()
        return to_mpf(x)


def _count_real_roots(polynomial: fmpz_poly) -> int:
    """Sturm's theorem, for a square-free polynomial."""
    roots, a, b = 0, polynomial, polynomial.derivative()
    while b:
        if (a.degree() - b.degree()) % 2:
            roots += 1 if a.leading_coefficient() * b.leading_coefficient() > 0 else -1
        remainder = (fmpq_poly(a) % fmpq_poly(b)).numer()
        a, b = b, -remainder // abs(remainder.content()) if remainder else remainder
    return roots


def _field(palindrome: fmpz_poly, bits: int) -> tuple[fmpz_poly, list[fmpq_poly]] | None:
    """The minimal polynomial of a generator, and the taps in terms of it. None if `bits` is too few.

    Conjugation permutes all the complex factors p of the palindrome. So for a linear form g(p), M(z) = prod (z - g(p))
    and N_k(z) = sum p_k M(z) / (z - g(p)) have integer coefficients, and p_k = N_k(g) / M'(g) where g is a simple root.
    The form is a multiple of p(x) at some |x| < 1, where the minimum-phase factor is the largest: g is M's last root.
    """
    n = int(palindrome.degree()) // 2
    with precision(bits):
        factors = _all_factors(palindrome, bits)
        for base in count(1):
            weights = [base ** (n - k) if base > 1 else int(k == 0) for k in range(n + 1)]
            values = [sum((weight * p[k] for k, weight in enumerate(weights)), acb(0)) for p in factors]
            resolvent = acb_poly.from_roots(values).unique_fmpz_poly()
            if resolvent is None:
                return None
            vanishing = [(f, power) for f, power in resolvent.factor()[1] if acb_poly(f)(values[0]).contains(0)]
            if len(vanishing) != 1:
                return None
            minimal, power = vanishing[0]
            if power == 1:
                break
        cofactors = [acb_poly.from_roots(values[:i] + values[i + 1 :]) for i in range(len(values))]
        sums = (sum((f * p[k] for f, p in zip(cofactors, factors, strict=True)), acb_poly([])) for k in range(n + 1))
        numerators = [found for polynomial in sums if (found := polynomial.unique_fmpz_poly()) is not None]
    if resolvent is None or len(numerators) <= n:
        return None
    modulus = fmpq_poly(minimal)
    _, inverse, _ = fmpq_poly(resolvent.derivative()).xgcd(modulus)
    return minimal, [fmpq_poly(numerator) * inverse % modulus for numerator in numerators]


def _all_factors(palindrome: fmpz_poly, bits: int) -> list[acb_poly]:
    """Every complex p with x^n p(x) p(1/x) = palindrome, the minimum-phase one first."""
    choices = []
    for factor, power in square_free(palindrome).factors:
        for root in outer_roots(factor, bits, Budget(math.inf)):
            flips = sorted(range(power + 1), key=lambda j: abs(j - (power // 2 if root.on_circle else 0)))
            choices.append([[root.ball] * (power - j) + [1 / root.ball] * j for j in flips])
    factors = []
    for choice in product(*choices):
        p = acb_poly([1])
        for x in chain(*choice):
            p *= acb_poly([1, -1 / x])
        square = palindrome[0] / p[p.degree()]
        # Stay clear of the square root's branch cut, since both signs are wanted anyway.
        gain = (-square).sqrt() * 1j if square.real < 0 else square.sqrt()
        factors += [p * gain, p * -gain]
    return factors


def _require(identity_holds: bool) -> None:
    if not identity_holds:
        raise ArithmeticError("the exact taps fail their own check, which is a bug in convcost")
