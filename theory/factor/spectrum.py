"""The spectrum S(t) = r[0] + 2 Re sum_j r[j] x^j at x = exp(i t), held exactly as the palindrome x^n S of degree 2n."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from flint import acb, acb_mat, acb_poly, arb_poly, fmpz_poly, nmod_poly

from theory.arithmetic.balls import Polynomial
from theory.arithmetic.complex_fraction import Exact
from theory.arithmetic.rationals import common_denominator
from theory.factor.float_guesses.quadrature import Values

# Modulo this prime -1 has a square root, which gives a quick test that a complex polynomial has no repeated root.
_PRIME = 998_244_353
_ROOT_OF_MINUS_ONE = 911_660_635


@dataclass(frozen=True)
class Palindrome:
    """The polynomial real + i imag, whose coefficients read backwards are their conjugates."""

    real: fmpz_poly
    imag: fmpz_poly = field(default_factory=fmpz_poly)

    @property
    def degree(self) -> int:
        """2n for a spectrum. A complex factor of one may have odd degree."""
        return int(max(self.real.degree(), self.imag.degree()))

    @property
    def is_real(self) -> bool:
        """Whether the coefficients are real, so that S is even and the roots come in conjugate pairs."""
        return bool(self.imag.is_zero())

    @property
    def middle(self) -> int:
        """r[0]."""
        return int(self.real[self.degree // 2])

    def coefficients(self) -> list[acb]:
        """Exact balls, constant term first."""
        return [acb(self.real[k], self.imag[k]) for k in range(self.degree + 1)]

    def balls(self) -> Polynomial:
        """The polynomial in balls, which are real if it is."""
        return arb_poly(self.real) if self.is_real else acb_poly(self.coefficients())

    def slope(self) -> "Palindrome":
        """x^n dS/dt."""
        real, imag = (p.derivative().left_shift(1) - self.degree // 2 * p for p in (self.real, self.imag))
        return Palindrome(-imag, real)

    def float_lags(self) -> Values:
        """r[0..n] over the largest of their parts, which is r[0] if S >= 0."""
        lags = range(self.degree // 2, self.degree + 1)
        return _scaled([int(self.real[k]) for k in lags], [int(self.imag[k]) for k in lags])


@dataclass(frozen=True)
class SquareFree:
    """A palindrome as a constant times (x - 1)^at_plus_one (x + 1)^at_minus_one prod factor^multiplicity.

    Each factor has simple roots, none at 0, 1 or -1, and a middle coefficient >= 0. It is real, or else no two of its
    roots are conjugate. `is_real` says whether the whole palindrome is.
    """

    at_plus_one: int
    at_minus_one: int
    factors: list[tuple[Palindrome, int]]
    is_real: bool


def palindrome_of(real: Sequence[int], imag: Sequence[int] = ()) -> Palindrome:
    """x^n S(x) for the lags real + i imag, whose last nonzero one is lag n: the paper's Q without zero roots."""
    real_part, imaginary_part = fmpz_poly(list(real)), fmpz_poly(list(imag))
    length = max(len(real_part), len(imaginary_part))
    even = [real_part[j] for j in range(length)]
    odd = [imaginary_part[j] for j in range(length)]
    return Palindrome(fmpz_poly(even[:0:-1] + even), fmpz_poly([-lag for lag in odd[:0:-1]] + odd))


def scaled_floats(lags: Sequence[Exact]) -> Values:
    """Lags that are not all 0, over the largest of their parts, so that none overflows."""
    return _scaled(*common_denominator([lags], limited=False)[0])


def _scaled(real: list[int], imag: list[int]) -> Values:
    largest = max(map(abs, real + imag))
    parts = np.array([[x / largest for x in part] for part in (real, imag)])
    lags: Values = parts[0] + 1j * parts[1] if any(imag) else parts[0]
    return lags


def square_free(palindrome: Palindrome) -> SquareFree:
    """Split the roots by multiplicity, exactly."""
    ends, factors = {1: 0, -1: 0}, []
    for (real, imag), multiplicity in _by_multiplicity(palindrome):
        shared = real.gcd(imag)
        rest = Palindrome(real // shared, imag // shared)
        for end in ends:
            if shared(end) == 0:
                ends[end] = multiplicity
                shared = shared // fmpz_poly([-end, 1])
                if end == 1:  # x - 1 reads the same backwards only once it is multiplied by i
                    rest = Palindrome(-rest.imag, rest.real)
        for factor in (Palindrome(shared), rest):
            if factor.degree > 0:
                factors.append((Palindrome(-factor.real, -factor.imag) if factor.middle < 0 else factor, multiplicity))
    return SquareFree(ends[1], ends[-1], factors, palindrome.is_real)


def _by_multiplicity(palindrome: Palindrome) -> list[tuple[tuple[fmpz_poly, fmpz_poly], int]]:
    """For each multiplicity, the real and imaginary parts of the polynomial that has those roots once."""
    real, imag, degree = palindrome.real, palindrome.imag, palindrome.degree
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
    """

    def __init__(self, *polynomials: fmpz_poly | Palindrome) -> None:
        # One coefficient at a time, as converting a whole polynomial would round it to the precision of the moment.
        exact = (p if isinstance(p, Palindrome) else Palindrome(p) for p in polynomials)
        self._polynomials = [acb_poly(polynomial.coefficients()) for polynomial in exact]
        self.length = max(map(len, self._polynomials))
        self.block = math.isqrt(self.length - 1) + 1
        self.lost_bits = self.block + self.length.bit_length()  # of precision, in one evaluation
        self._blocks = [
            acb_mat(self.block, self.block, [p[k] for k in range(self.block**2)]) for p in self._polynomials
        ]

    def __call__(self, x: acb) -> list[acb]:
        if self.length <= 2 * self.lost_bits:
            return [polynomial(x) for polynomial in self._polynomials]
        powers = [acb(1)]
        for _ in range(self.block - 1):
            powers.append(powers[-1] * x)
        column, stride = acb_mat(self.block, 1, powers), x**self.block
        return [acb_poly((blocks * column).entries())(stride) for blocks in self._blocks]
