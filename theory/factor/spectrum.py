"""The spectrum S(t) = r[0] + 2 Re sum_j r[j] x^j at x = exp(i t), held exactly as the palindrome x^n S of degree 2n."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from flint import acb, acb_mat, acb_poly, arb, arb_poly, fmpq_poly, fmpz_poly, nmod_poly

from theory.arithmetic.algebraic_numbers import Algebraic, complex_balls, coordinates
from theory.arithmetic.balls import Polynomial, log2_size, precision
from theory.factor.float_guesses.quadrature import Values

if TYPE_CHECKING:
    from theory.arithmetic.fields import NumberField

# Modulo this prime -1 has a square root, which gives a quick test that a complex polynomial has no repeated root.
_PRIME = 998_244_353
_ROOT_OF_MINUS_ONE = 911_660_635


@dataclass(frozen=True)
class Palindrome:
    """A polynomial whose coefficients read backwards are their conjugates.

    It is the sum of t^m (real + i imag) over its `terms`, where t generates the real `field`. With no field there is
    one term, and the coefficients are integers or Gaussian integers.
    """

    terms: tuple[tuple[fmpz_poly, fmpz_poly], ...]
    field: "NumberField | None" = None

    @classmethod
    def of(cls, real: fmpz_poly, imag: fmpz_poly | None = None) -> "Palindrome":
        """real + i imag."""
        return cls(((real, imag or fmpz_poly()),))

    @property
    def real(self) -> fmpz_poly:
        """The real part, of a palindrome with no field."""
        ((real, _),) = self.terms
        return real

    @property
    def degree(self) -> int:
        """2n for a spectrum. A complex factor of one may have odd degree."""
        return int(max(part.degree() for term in self.terms for part in term))

    @property
    def is_real(self) -> bool:
        """Whether the coefficients are real, so that S is even and the roots come in conjugate pairs."""
        return not any(imag for _, imag in self.terms)

    @property
    def middle(self) -> arb:
        """r[0], in a ball that shows its sign."""
        return self._coefficients([self.degree // 2])[0].real

    def coefficients(self) -> list[acb]:
        """Balls, constant term first. They are exact or, in a field, have the precision of the moment."""
        return self._coefficients(range(self.degree + 1))

    def balls(self) -> Polynomial:
        """The polynomial in balls, which are real if it is."""
        if self.is_real and not self.field:
            return arb_poly(self.real)
        coefficients = self.coefficients()
        return arb_poly([c.real for c in coefficients]) if self.is_real else acb_poly(coefficients)

    def mapped(self, function: Callable[[fmpz_poly], fmpz_poly]) -> "Palindrome":
        """The result of a linear map of integer polynomials."""
        return Palindrome(tuple((function(real), function(imag)) for real, imag in self.terms), self.field)

    def times_i(self) -> "Palindrome":
        """i times the polynomial."""
        return Palindrome(tuple((-imag, real) for real, imag in self.terms), self.field)

    def slope(self) -> "Palindrome":
        """x^n dS/dt. Each root other than 0 has its multiplicity lowered by one."""
        n = self.degree // 2
        return self.mapped(lambda p: p.derivative().left_shift(1) - n * p).times_i()

    def norm(self) -> fmpz_poly:
        """A multiple with integer coefficients: the product of all the conjugates, by i -> -i and over the field."""
        parts = [real for real, _ in self.terms]
        if not self.is_real:
            parts = [fmpz_poly() for _ in range(2 * len(self.terms) - 1)]
            for m, (real, imag) in enumerate(self.terms):
                for n, (other_real, other_imag) in enumerate(self.terms):
                    parts[m + n] += real * other_real + imag * other_imag
        return self.field.norm(parts) if self.field else parts[0]

    @precision()
    def float_lags(self) -> Values:
        """r[0..n], scaled so that the largest is about 1. That is r[0] if S >= 0."""
        return _scaled(self._coefficients(range(self.degree // 2, self.degree + 1)))

    def _coefficients(self, powers: Sequence[int]) -> list[acb]:
        if not self.field:
            ((real, imag),) = self.terms
            return [acb(real[k], imag[k]) for k in powers]
        real_parts = self.field.balls([fmpq_poly([real[k] for real, _ in self.terms]) for k in powers])
        imaginary_parts = self.field.balls([fmpq_poly([imag[k] for _, imag in self.terms]) for k in powers])
        return list(map(acb, real_parts, imaginary_parts))


@dataclass(frozen=True)
class SquareFree:
    """A palindrome as a constant times (x - 1)^at_plus_one (x + 1)^at_minus_one prod factor^multiplicity.

    No factor has a root at 0, 1 or -1, and `is_real` says whether the whole palindrome is real. Without a field, each
    factor has simple roots and a middle coefficient >= 0, and it is real or else no two of its roots are conjugate.
    In a field there is one factor, and `outer_roots` finds the multiplicities within it.
    """

    at_plus_one: int
    at_minus_one: int
    factors: list[tuple[Palindrome, int]]
    is_real: bool


def palindrome_of(lags: Sequence[Algebraic], *, limited: bool = False) -> tuple[Palindrome, int]:
    """d x^n S(x) and the lags' denominator d, if the last nonzero lag is lag n: the paper's Q without zero roots."""
    (rows,), denominator, field = coordinates([lags], limited=limited)
    length = max(len(fmpz_poly(row)) for row in rows)
    terms = []
    for real, imag in zip(rows[0::2], rows[1::2], strict=True):
        even, odd = real[:length], imag[:length]
        terms.append((fmpz_poly(even[:0:-1] + even), fmpz_poly([-lag for lag in odd[:0:-1]] + odd)))
    return Palindrome(tuple(terms), field), denominator


@precision()
def scaled_floats(lags: Sequence[Algebraic]) -> Values:
    """Lags that are not all 0, scaled so that the largest is about 1 and none overflows."""
    return _scaled(complex_balls(lags))


def _scaled(balls: list[acb]) -> Values:
    largest = abs(max(balls, key=log2_size))
    lags: Values = np.array([complex(ball / largest) for ball in balls])
    return lags.real.copy() if all(ball.imag.is_zero() for ball in balls) else lags


def square_free(palindrome: Palindrome) -> SquareFree:
    """Split the roots by multiplicity, exactly."""
    if palindrome.field:
        return _without_ends(palindrome)
    ends, factors = {1: 0, -1: 0}, []
    for (real, imag), multiplicity in _by_multiplicity(palindrome):
        shared = real.gcd(imag)
        rest = Palindrome.of(real // shared, imag // shared)
        for end in ends:
            if shared(end) == 0:
                ends[end] = multiplicity
                shared = shared // fmpz_poly([-end, 1])
                if end == 1:  # x - 1 reads the same backwards only once it is multiplied by i
                    rest = rest.times_i()
        for factor in (Palindrome.of(shared), rest):
            if factor.degree > 0:
                factors.append((factor.mapped(operator.neg) if factor.middle < 0 else factor, multiplicity))
    return SquareFree(ends[1], ends[-1], factors, palindrome.is_real)


def _without_ends(palindrome: Palindrome) -> SquareFree:
    """Take out the roots at 1 and -1 alone, since flint has no greatest common divisor over a field."""
    ends, rest = {1: 0, -1: 0}, palindrome
    for end in ends:
        while all(part(end) == 0 for term in rest.terms for part in term):
            ends[end] += 1
            rest = rest.mapped(partial(_deflated, root=end))
            if end == 1:
                rest = rest.times_i()
    return SquareFree(ends[1], ends[-1], [(rest, 1)] if rest.degree > 0 else [], palindrome.is_real)


def _deflated(polynomial: fmpz_poly, root: int) -> fmpz_poly:
    return polynomial // fmpz_poly([-root, 1])


def _by_multiplicity(palindrome: Palindrome) -> list[tuple[tuple[fmpz_poly, fmpz_poly], int]]:
    """For each multiplicity, the real and imaginary parts of the polynomial that has those roots once."""
    ((real, imag),), degree = palindrome.terms, palindrome.degree
    if not (real and imag):
        return [((factor, fmpz_poly()), power) for factor, power in (real or imag).factor_squarefree()[1]]
    image = nmod_poly(real, _PRIME) + _ROOT_OF_MINUS_ONE * nmod_poly(imag, _PRIME)
    if image.degree() == degree and image.gcd(image.derivative()).degree() == 0:
        return [((real, imag), 1)]
    # flint has no Gaussian integers, but S is a real polynomial in u = tan(t/2), over a power of 1 + u^2.
    in_tangent = _rotated(_cayley(real, degree) + _cayley(imag, degree))
    at_minus_one = degree - in_tangent.degree()  # the root x = -1 goes to u = infinity
    parts = [((fmpz_poly([1, 1]), fmpz_poly()), at_minus_one)] if at_minus_one else []
    for factor, power in in_tangent.factor_squarefree()[1]:
        terms = _rotated(factor).coeffs()
        even = fmpz_poly([0 if k % 2 else term for k, term in enumerate(terms)])
        odd = fmpz_poly(terms) - even
        parts.append(((_cayley(even, factor.degree()), _cayley(odd, factor.degree())), power))
    return parts


def _cayley(polynomial: fmpz_poly, degree: int) -> fmpz_poly:
    """(1 + v)^degree p((1 - v) / (1 + v)). Done twice, it multiplies by 2^degree."""
    shifted = polynomial(fmpz_poly([-1, 1]))
    return fmpz_poly([shifted[k] << k for k in range(degree, -1, -1)])(fmpz_poly([1, 1]))


def _rotated(polynomial: fmpz_poly) -> fmpz_poly:
    """even(i u) + i odd(i u), for the even and odd parts of a polynomial. It is its own inverse."""
    return fmpz_poly([-c if k % 4 in (1, 2) else c for k, c in enumerate(polynomial.coeffs())])


class Evaluator:
    """Evaluates a few polynomials at one complex ball, in blocks of sqrt(degree) coefficients.

    Horner's rule widens a complex ball by up to half a bit a step, and here there are only 2 sqrt(degree) steps.
    Coefficients in a field keep the precision at which the evaluator was made.
    """

    def __init__(self, *polynomials: fmpz_poly | Palindrome) -> None:
        # One coefficient at a time, as converting a whole polynomial would round it to the precision of the moment.
        exact = [p if isinstance(p, Palindrome) else Palindrome.of(p) for p in polynomials]
        self._polynomials = [acb_poly(polynomial.coefficients()) for polynomial in exact]
        self.length = max(map(len, self._polynomials))
        self.block = math.isqrt(self.length - 1) + 1
        self.lost_bits = self.bits_lost_by(exact[0])
        self._blocks = [
            acb_mat(self.block, self.block, [p[k] for k in range(self.block**2)]) for p in self._polynomials
        ]

    @staticmethod
    def bits_lost_by(polynomial: Palindrome) -> int:
        """How much precision one evaluation costs."""
        return math.isqrt(polynomial.degree) + 1 + (polynomial.degree + 1).bit_length()

    def __call__(self, x: acb) -> list[acb]:
        if self.length <= 2 * self.lost_bits:
            return [polynomial(x) for polynomial in self._polynomials]
        powers = [acb(1)]
        for _ in range(self.block - 1):
            powers.append(powers[-1] * x)
        column, stride = acb_mat(self.block, 1, powers), x**self.block
        return [acb_poly((blocks * column).entries())(stride) for blocks in self._blocks]
