"""The taps of a short real factor as polynomials in one algebraic number."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count, permutations, product
from typing import Any

import sympy
from flint import acb, acb_poly, arb, arb_poly, fmpq_poly, fmpz, fmpz_poly

from theory.arithmetic.balls import Real, log2_size, precision, real_roots, to_mpf
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.spectrum import Palindrome, square_free


class RealRoot(sympy.CRootOf):  # type: ignore[misc]
    """A real root of an irreducible polynomial. Unlike a CRootOf's, its powers reduce under `expand`."""

    is_real = is_irrational = True

    def __new__(cls, polynomial: Any, index: Any) -> Any:
        # CRootOf's own constructor would factor the coefficients as integers, which may never end.
        return cls._new(sympy.PurePoly(polynomial), int(index))

    def _eval_power(self, exponent: Any) -> Any:
        if not exponent.is_Integer or exponent < self.poly.degree():
            return None
        return _at(fmpq_poly([1]).left_shift(int(exponent)) % fmpq_poly(list(self._coefficients())), self)

    def _eval_evalf(self, prec: int, **_options: Any) -> Any:
        with precision(prec + 32):
            return sympy.Float(to_mpf(real_roots(fmpz_poly(list(self._coefficients())))[self.index]), precision=prec)

    def _coefficients(self) -> tuple[int, ...]:
        return tuple(int(c) for c in self.poly.all_coeffs()[::-1])


class ReducingRoot(RealRoot):
    """The root of largest modulus, where that root is positive."""

    is_positive = True

    def _eval_evalf(self, prec: int, **_options: Any) -> Any:
        # Isolating every root first may never end when they are far apart in size.
        return sympy.Float(_largest_root(self._coefficients(), 1 << prec.bit_length()), precision=prec)


def in_number_field(palindrome: Palindrome, denominator: int, roots: Sequence[acb] | None) -> list[Any]:
    """The factor of palindrome / denominator with these roots, or else the minimum-phase one. Tap 0 is positive."""
    # By Gauss's lemma, every factor of an integer palindrome has algebraic integers as taps.
    square = math.prod(p ** (power // 2) for p, power in fmpz(denominator).factor_smooth(8) if power > 1)
    integral, divisor = palindrome.real * (denominator // square**2), int(denominator // square)
    n = palindrome.degree // 2
    height = int(integral.height_bits())
    bits = 256 + height * 2**n * 9 // 16  # a little over the size of the integers that are to be recognised
    while (field := _field(integral, roots, bits)) is None:
        bits *= 2
    minimal, value, taps = field
    for j in range(n + 1):
        lag = sum((taps[k] * taps[k + j] for k in range(n + 1 - j)), fmpq_poly([]))
        require(lag % fmpq_poly(minimal) == integral[n + j])
    if minimal.degree() == 1:
        return [_at(tap / divisor, sympy.S.One) for tap in taps]
    polynomial = sympy.Poly([int(c) for c in minimal.coeffs()[::-1]], sympy.Symbol("x"))
    if roots is None:
        generator: RealRoot = ReducingRoot(polynomial, _count_real_roots(minimal) - 1)
    else:
        with precision(bits):
            distances = [to_mpf(abs(root - value)) for root in real_roots(minimal)]
        generator = RealRoot(polynomial, distances.index(min(distances)))
    return [_at(tap / divisor, generator) for tap in taps]


def require(identity_holds: bool) -> None:
    """Stop if the exact taps fail their own check."""
    if not identity_holds:
        raise ArithmeticError("the exact taps fail their own check, which is a bug in convcost")


def _at(polynomial: fmpq_poly, x: Any) -> Any:
    # flint has reduced each fraction already, and Python's gcd takes quadratic time.
    return sympy.Add(
        *(sympy.Rational.from_coprime_ints(int(c.p), int(c.q)) * x**i for i, c in enumerate(polynomial.coeffs()))
    )


@lru_cache(maxsize=32)
def _largest_root(coefficients: tuple[int, ...], bits: int) -> Real:
    """Newton's method from the right. No root is nearer than the largest, so a step is 1/degree to all of the way."""
    with precision((bits + 32) * len(coefficients)):
        polynomial = arb_poly(list(coefficients))
        slope, x = polynomial.derivative(), acb_poly(polynomial).root_bound().mid()
        while True:
            step = polynomial(x) / slope(x)
            if not log2_size(step) > log2_size(x) - bits - 16:
                return to_mpf(x)
            x = (x - step).mid()


def _count_real_roots(polynomial: fmpz_poly) -> int:
    """Sturm's theorem, for a square-free polynomial."""
    roots, a, b = 0, polynomial, polynomial.derivative()
    while b:
        if (a.degree() - b.degree()) % 2:
            roots += 1 if a.leading_coefficient() * b.leading_coefficient() > 0 else -1
        remainder = (fmpq_poly(a) % fmpq_poly(b)).numer()
        a, b = b, -remainder // abs(remainder.content()) if remainder else remainder
    return roots


def _field(
    palindrome: fmpz_poly, roots: Sequence[acb] | None, bits: int
) -> tuple[fmpz_poly, arb, list[fmpq_poly]] | None:
    """A generator's minimal polynomial and value, and the taps in terms of it. None if `bits` is too few.

    Conjugation permutes all the complex factors +-p of the palindrome. So for a linear form g(p) and u = g^2, both
    M(z) = prod (z - u) and N_k(z) = sum g p_k M(z) / (z - u) have integer coefficients, and p_k = g N_k(u) / (u M'(u))
    where u is a simple root. The form is a multiple of p(x) at some |x| < 1, where the minimum-phase factor is largest.
    """
    n = int(palindrome.degree()) // 2
    with precision(bits):
        factors = _all_factors(palindrome, roots, bits)
        for base in count(1):
            weights = [base ** (n - k) if base > 1 else int(k == 0) for k in range(n + 1)]
            values = [sum((weight * p[k] for k, weight in enumerate(weights)), acb(0)) for p in factors]
            squares = [value * value for value in values]
            resolvent = acb_poly.from_roots(squares).unique_fmpz_poly()
            found = None if resolvent is None else _vanishing(resolvent, squares[0])
            if found is None:
                return None
            of_square, power = found
            if power == 1 and of_square[0]:
                break
        cofactors = [acb_poly.from_roots(squares[:i] + squares[i + 1 :]) * g for i, g in enumerate(values)]
        numerators = []
        for k in range(n + 1):
            terms = (cofactor * p[k] for cofactor, p in zip(cofactors, factors, strict=True))
            numerator = sum(terms, acb_poly([])).unique_fmpz_poly()
            if numerator is None:
                return None
            numerators.append(numerator)
        found = _vanishing(of_square.inflate(2), values[0])
    if resolvent is None or found is None:
        return None
    modulus, minimal = fmpq_poly(of_square), found[0]
    inverse = _inverse(fmpq_poly(resolvent.derivative().left_shift(1)) % modulus, modulus)
    quotients = [fmpq_poly(numerator) * inverse % modulus for numerator in numerators]
    taps = [fmpq_poly(q.numer().inflate(2).left_shift(1), q.denom()) % fmpq_poly(minimal) for q in quotients]
    return minimal, values[0].real, taps


def _inverse(element: fmpq_poly, modulus: fmpq_poly) -> fmpq_poly:
    """Euclid's algorithm. flint's own takes quadratic time in the length of the coefficients."""
    a, b = modulus, element
    x, y = fmpq_poly([]), fmpq_poly([1])  # a = x element and b = y element, modulo `modulus`
    while b.degree() > 0:
        quotient, remainder = divmod(a, b)
        leading = remainder[remainder.degree()]
        a, b = b, remainder / leading
        x, y = y, (x - quotient * y) / leading
    return y / b[0]


def _vanishing(polynomial: fmpz_poly, root: acb) -> tuple[fmpz_poly, int] | None:
    """The irreducible factor that has this root, with its power. None if the ball is too wide to say."""
    candidates = [(f, power) for f, power in polynomial.factor()[1] if acb_poly(f)(root).contains(0)]
    return candidates[0] if len(candidates) == 1 else None


def _all_factors(palindrome: fmpz_poly, roots: Sequence[acb] | None, bits: int) -> list[acb_poly]:
    """Up to sign, every complex p with x^n p(x) p(1/x) = palindrome. The one that `in_number_field` wants is first."""
    choices = []
    for factor, power in square_free(Palindrome.of(palindrome)).factors:
        for root in outer_roots(factor, bits, Budget(math.inf)):
            if not (root.on_circle and root.ball.imag < 0):
                minimum_phase = power // 2 if root.on_circle else 0  # copies of 1/root, in the factor that comes first
                flips = sorted(range(power + 1), key=lambda j: abs(j - minimum_phase))
                choices.append([[root.ball] * (power - j) + [1 / root.ball] * j for j in flips])
    root_sets = [list(chain(*choice)) for choice in product(*choices)]
    if roots is not None:
        root_sets.sort(key=lambda found: to_mpf(_distance(found, roots)))
    factors = []
    for found in root_sets:
        p = math.prod((acb_poly([1, -1 / x]) for x in found), start=acb_poly([1]))
        square = palindrome[0] / p[p.degree()]
        # Stay clear of the square root's branch cut, since either sign will do.
        factors.append(p * ((-square).sqrt() * 1j if square.real < 0 else square.sqrt()))
    return factors


def _distance(first: Sequence[acb], second: Sequence[acb]) -> arb:
    """How far apart two lists of roots are, each relative to its size, when they are matched at their best."""
    gaps = (sum((abs(x / y - 1) for x, y in zip(order, second, strict=True)), arb(0)) for order in permutations(first))
    return min(gaps, key=to_mpf)
