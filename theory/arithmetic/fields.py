"""The real number field Q(t) that some sympy numbers generate. Its elements are polynomials in t.

The field is built by adjoining one root at a time. All of that is exact: balls only pick the factor of a polynomial
that has t as a root, and do so only when they exclude every other factor.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy
from flint import acb_poly, arb, arb_poly, ctx, fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from theory.arithmetic.balls import precision
from theory.arithmetic.decisions import complex_ball
from theory.errors import InvalidInput

MAX_DEGREE = 32
"""Of the field over the rationals. Five independent square roots reach it."""

_MAX_TRIAL_DEGREE = 4 * MAX_DEGREE  # of the field times that of a root, before it is known how far the root lies in it
_MAX_POWER_BITS = 200_000
_PAST_THE_LIMIT = (
    f"a number field past the limit of degree {MAX_DEGREE}: round some entries, as with sympy.N(value, 60)"
)
_POLYNOMIALS = fmpq_mpoly_ctx.get(("x", "t"), "lex")


class NumberField:
    """Q(t), where t is the sympy number `generator` and `minimal` is its minimal polynomial.

    `basis` maps products of the adjoined roots to their elements. Results are written in it, as it is easier to read.
    """

    def __init__(self, roots: Iterable[Any], angles: Iterable[Any]) -> None:
        """Adjoin the cosines of these angles, then the roots, each of which must follow those in its radicand."""
        self.generator, self.minimal = sympy.S.Zero, fmpq_poly([0, 1])
        self.basis = {sympy.S.One: fmpq_poly([1])}
        self._adjoined: dict[Any, fmpq_poly] = {}
        self._turn = math.lcm(
            *((angle / (2 * sympy.pi)).q for angle in angles)
        )  # every angle is a multiple of 2 pi/turn
        if self._turn > _MAX_TRIAL_DEGREE**2:
            raise InvalidInput(f"needs {_PAST_THE_LIMIT}")
        self._cosine = 2 * sympy.cos(2 * sympy.pi / self._turn, evaluate=False)
        if self._turn > 1:
            self._adjoin(self._cosine, fmpz_poly.cos_minpoly(self._turn).coeffs())
        for root in roots:
            self._adjoin(root, self._equation(root))
        self._to_basis = _columns(self.basis.values(), self.degree).inv()

    @property
    def degree(self) -> int:
        """The dimension over the rationals."""
        return int(self.minimal.degree())

    def element(self, number: Any) -> fmpq_poly:
        """A sympy number that is made of rationals and the adjoined roots, as a polynomial in t."""
        if number.is_Rational:
            return fmpq_poly([fmpq(number.p, number.q)])
        if number in self._adjoined:
            return self._adjoined[number]
        if number.is_Add:
            return sum(map(self.element, number.args), fmpq_poly([]))
        if number.is_Mul:
            product = fmpq_poly([1])
            for factor in number.args:
                product = product * self.element(factor) % self.minimal
            return product
        if number.is_Pow:
            base = self.element(number.base) if number.exp.is_Integer else self._adjoined[_radical(number)]
            return self._power(base, number.exp.p)
        steps = int(_angle(number) / (2 * sympy.pi) * self._turn) % self._turn
        half = self._adjoined.get(self._cosine, fmpq_poly([2])) / 2
        before, cosine = half, fmpq_poly([1])
        for _ in range(steps):  # Chebyshev's recurrence
            before, cosine = cosine, (2 * half * cosine - before) % self.minimal
        return cosine

    def terms(self, element: fmpq_poly) -> list[Any]:
        """An element as rational multiples of the basis, in sympy."""
        weights = (self._to_basis * _columns([element % self.minimal], self.degree)).entries()
        return [sympy.Rational(int(w.p), int(w.q)) * product for w, product in zip(weights, self.basis, strict=True)]

    def balls(self, elements: list[fmpq_poly]) -> list[arb]:
        """Each element to the precision of the moment, relative to its own size, however its terms cancel."""
        wanted = bits = ctx.prec
        while True:
            bits *= 2
            with precision(bits):
                t = complex_ball(self.generator).real
                balls = [arb_poly(element.numer())(t) / element.denom() for element in elements]
            if all(ball.rel_accuracy_bits() >= wanted for ball in balls):
                return balls

    def norm(self, parts: list[fmpz_poly]) -> fmpz_poly:
        """Up to a constant, the product of all the conjugates of sum_m t^m parts[m](x). It has that sum's roots."""
        minimal, bits = self.minimal.numer(), self.degree * max(int(part.height_bits()) for part in parts) + 64
        while True:
            with precision(bits):
                # With this factor the product is a resultant, whose integer coefficients narrow balls determine.
                resultant = acb_poly([minimal.leading_coefficient() ** (len(parts) - 1)])
                conjugates: Any = minimal.complex_roots()
                for t, _ in conjugates:
                    resultant *= sum((acb_poly(part) * t**m for m, part in enumerate(parts)), acb_poly([]))
                whole = resultant.unique_fmpz_poly()
            if whole is not None:
                return whole // whole.content()
            bits *= 2

    def _power(self, base: fmpq_poly, exponent: int) -> fmpq_poly:
        if exponent < 0:
            if not base:
                raise InvalidInput("divides by zero")
            base = base.xgcd(self.minimal)[1]
        power = fmpq_poly([1])
        for digit in f"{abs(exponent):b}":
            if max(power.numer().height_bits(), power.denom().bit_length()) > _MAX_POWER_BITS:
                raise InvalidInput("has a power that is too large to write out")
            power = power**2 * base ** int(digit) % self.minimal
        return power

    def _equation(self, root: Any) -> list[Any]:
        """The coefficients, constant first and in this field, of a square-free polynomial that has this root."""
        if isinstance(root, sympy.CRootOf):
            return [int(c) for c in root.poly.all_coeffs()[::-1]]
        if root.exp.q > _MAX_TRIAL_DEGREE:
            raise InvalidInput(f"needs {_PAST_THE_LIMIT}")
        radicand = self.element(root.base)
        if self.balls([radicand])[0] < 0:
            raise InvalidInput("takes a root of a negative number: write sqrt(2)*I for sqrt(-2), or -cbrt(2)")
        return [-radicand, *[0] * (root.exp.q - 1), 1] if radicand else [0, 1]

    def _adjoin(self, root: Any, equation: list[Any]) -> None:
        """Extend the field by a root of this polynomial, unless it holds that root already."""
        if self.degree * (len(equation) - 1) > _MAX_TRIAL_DEGREE:
            raise InvalidInput(f"needs {_PAST_THE_LIMIT}")
        k, polynomial, old_t = self._primitive_element(equation)
        # Left unevaluated, so that no ball is asked for a form that sympy has rewritten.
        generator = sympy.Add(root, sympy.Mul(k, self.generator, evaluate=False), evaluate=False)
        minimal = _vanishing_factor(polynomial, generator)
        degree = minimal.degree()
        if degree > MAX_DEGREE:
            raise InvalidInput(f"needs {_PAST_THE_LIMIT}")
        new = (fmpq_poly([0, 1]) - k * old_t) % minimal
        old_powers = [fmpq_poly([1])]
        while len(old_powers) < self.degree:
            old_powers.append(old_powers[-1] * old_t % minimal)
        to_new = _columns(old_powers, degree)
        if degree == self.degree:  # the old generator serves, and has smaller coefficients
            self._adjoined[root] = fmpq_poly(to_new.solve(_columns([new], degree)).entries())
            return
        for known in (self._adjoined, self.basis):
            for number, element in known.items():
                known[number] = fmpq_poly((to_new * _columns([element], self.degree)).entries())
        self.generator, self.minimal, self._adjoined[root] = generator, minimal, new
        self.basis = {
            product * root**j: element * self._power(new, j) % minimal
            for j in range(degree // len(self.basis))
            for product, element in self.basis.items()
        }

    def _primitive_element(self, equation: list[Any]) -> tuple[int, fmpq_poly, fmpq_poly]:
        """For x a root of `equation`, find a z = x + k t whose powers span all polynomials in x and t.

        Return k, a square-free polynomial that vanishes at z, and t as a polynomial in z.
        """
        x, t = _POLYNOMIALS.gens()
        of_x = sum(_in_t(fmpq_poly(coefficient)) * x**j for j, coefficient in enumerate(equation))
        of_t = _in_t(self.minimal)
        monomials = [(j, m) for j in range(len(equation) - 1) for m in range(self.degree)]

        def columns(polynomials: list[Any]) -> fmpq_mat:
            return fmpq_mat([[p[monomial] for p in polynomials] for monomial in monomials])

        k = 0
        while True:
            k += 1
            powers = [t**0]
            for _ in monomials:
                powers.append(powers[-1] * (x + k * t) % of_x % of_t)
            with suppress(ZeroDivisionError):  # the powers do not span, as happens for only a few k
                top_power, old_t = columns(powers[:-1]).solve(columns([powers[-1], t % of_t])).transpose().tolist()
                return k, fmpq_poly([1]).left_shift(len(monomials)) - fmpq_poly(top_power), fmpq_poly(old_t)


def field_of(numbers: Iterable[Any]) -> NumberField:
    """The field that holds some real sympy numbers. An error's message continues a sentence about them."""
    roots: dict[Any, None] = {}  # a set that keeps its order
    angles = set()

    def collect(number: Any) -> None:
        if number.is_Add or number.is_Mul:
            for part in number.args:
                collect(part)
        elif number.is_Pow and number.exp.is_Rational:
            collect(number.base)
            if not number.exp.is_Integer:
                roots[_radical(number)] = None
        elif isinstance(number, sympy.CRootOf) and number.is_real:
            roots[number] = None
        elif isinstance(number, sympy.cos | sympy.sin) and (number.args[0] / sympy.pi).is_Rational:
            angles.add(_angle(number))
        elif not number.is_Rational:
            reason = "is transcendental" if number.is_transcendental else "is not a root, or a cosine, of a known kind"
            raise InvalidInput(
                f"is not taken exactly, since {number} {reason}, and only for algebraic numbers can a repeated root "
                "be told from two close ones: round it first, as with sympy.N(value, 60)"
            )

    for number in numbers:
        collect(number)
    return _field(tuple(roots), frozenset(angles))


_field = lru_cache(maxsize=32)(NumberField)


def _vanishing_factor(polynomial: fmpq_poly, root: Any) -> fmpq_poly:
    """The irreducible factor of a square-free polynomial that has this root."""
    factors, bits = [factor for factor, _ in polynomial.factor()[1]], 64
    while len(factors) > 1:
        with precision(bits):
            ball = complex_ball(root)
            factors = [factor for factor in factors if acb_poly(factor.numer())(ball).contains(0)]
        bits *= 2
    return factors[0]


def _radical(power: Any) -> Any:
    """b^(1/q), of b^(p/q)."""
    return sympy.Pow(power.base, sympy.Rational(1, power.exp.q), evaluate=False)


def _angle(number: Any) -> Any:
    """The angle of which a sine or a cosine is the cosine."""
    return number.args[0] if isinstance(number, sympy.cos) else sympy.pi / 2 - number.args[0]


def _in_t(element: fmpq_poly) -> Any:
    return _POLYNOMIALS.from_dict({(0, m): c for m, c in enumerate(element.coeffs())})


def _columns(elements: Iterable[fmpq_poly], degree: int) -> fmpq_mat:
    return fmpq_mat([[element[m] for m in range(degree)] for element in elements]).transpose()
