"""The paper's proof of Lemma 5 (Appendix A.1), one function for each step.

A kernel c is the polynomial p(x) = sum_k c[k] x^k. The proof forms Q(x) = x^(K-1) p(x) p(1/x) from the kernels to be
merged, gives p one root from each reciprocal pair of Q's roots, and scales it. It leaves the choice within a pair free.
Here p always takes the root outside the unit circle and no zero root, which makes c the minimum-phase factor.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import mpmath
import numpy as np
from flint import acb, arb, arb_poly, fmpq

from theory.arithmetic.balls import Complex, Real, from_mpf, log2_size, precision, product, to_mpc, to_mpf
from theory.arithmetic.convolution import linear_correlations
from theory.arithmetic.rationals import MAX_TAPS, common_denominator, digits_to_bits, rational_vector
from theory.errors import InvalidInput, NegativeSpectrum
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.spectrum import SquareFree, palindrome_of, square_free

Place = Literal["zero", "inside", "circle", "outside"]
Kind = Literal["real pair", "quadruple", "circle pair", "plus one", "minus one", "zero"]


@dataclass(frozen=True, repr=False)
class Root:
    """A root of Q within `radius` of `value`. Its multiplicity, its place and whether it is real are exact."""

    value: Complex
    radius: Real
    multiplicity: int
    place: Place

    def __repr__(self) -> str:
        value = mpmath.nstr(self.value if self.value.imag else self.value.real, 12)
        return f"Root({value}, multiplicity={self.multiplicity}, place={self.place!r})"


@dataclass(frozen=True)
class RootGroup:
    """Roots of Q that belong together. p(x) takes those `kept`; their partners, `dropped`, go to p(1/x).

    kept[i] pairs with dropped[i], its reciprocal, and each carries the multiplicity that its side receives. The zero
    roots have no partner and are all dropped, which ends c with that many zero taps.
    """

    kind: Kind
    kept: tuple[Root, ...]
    dropped: tuple[Root, ...]

    @property
    def multiplicity(self) -> int:
        """The multiplicity in Q of each root of the group."""
        return self.dropped[0].multiplicity * (2 if self.dropped[0].place == "circle" else 1)


def summed_autocorrelation(a: Any, *more: Any) -> tuple[Fraction, ...]:
    """r[j] = sum_k a[k] a[k+j] for j < K, added over the kernels, exactly. K is the longest kernel's length.

    These are the entries of the paper's a * a + b * b for D >= 2K-1, times sqrt(D).
    """
    names = ["a", "b", *(f"more[{index}]" for index in range(len(more) - 1))]
    kernels, denominator = common_denominator(map(rational_vector, (a, *more), names))
    length = max(map(len, kernels))
    bank = np.array([[kernel + [0] * (length - len(kernel))] for kernel in kernels], dtype=object)
    lags = (fmpq(lag, denominator**2) for lag in linear_correlations(bank, bank).flat)
    return tuple(Fraction(int(lag.p), int(lag.q)) for lag in lags)


def q_polynomial(autocorrelation: Any) -> tuple[Fraction, ...]:
    """The 2K-1 coefficients of Q(x) = x^(K-1) sum_{|j|<K} r[|j|] x^j, constant term first (A.1.2)."""
    lags = rational_vector(autocorrelation, "autocorrelation")
    return lags[:0:-1] + lags


def count_zero_roots(q: Any) -> int:
    """The multiplicity m of the root 0. Q then has degree 2K-2-m, and 2K-2-2m other roots (A.1.6)."""
    return next(index for index, coefficient in enumerate(_read_q(q)) if coefficient)


@precision()
def q_roots(q: Any, *, digits: int = 50) -> tuple[Root, ...]:
    """The distinct roots of a palindromic Q, each to `digits` digits, with exact multiplicities (A.1.4)."""
    coefficients = _read_q(q)
    middle = len(coefficients) // 2
    (lags,), _ = common_denominator([coefficients[middle:]])
    split = square_free(palindrome_of(lags))
    return roots_of(split, count_zero_roots(coefficients), digits_to_bits(digits, middle + 1), Budget(math.inf))


@precision()
def pair_roots(roots: Iterable[Root]) -> tuple[RootGroup, ...]:
    """Group the nonzero roots off the unit circle into real pairs and complex quadruples (P1, P2, A.1.5)."""
    groups = []
    for root in roots:
        if root.place == "outside" and root.value.imag >= 0:
            kept = _with_conjugate(root)
            groups.append(RootGroup("quadruple" if root.value.imag else "real pair", kept, tuple(map(_inverse, kept))))
    return tuple(groups)


@precision()
def halve_circle_roots(roots: Iterable[Root]) -> tuple[RootGroup, ...]:
    """Give p half the multiplicity of each root on the unit circle, +1 and -1 included (P3, A.1.5).

    An odd multiplicity raises NegativeSpectrum, as in the paper's Example 1: the spectrum changes sign there.
    """
    groups = []
    for root in roots:
        if root.place == "circle" and root.value.imag >= 0:
            if root.multiplicity % 2:
                with precision(64):
                    angle = to_mpf(_ball(root).arg())
                raise NegativeSpectrum(
                    f"the spectrum is not nonnegative: it changes sign at t = {mpmath.nstr(angle, 9)}, where Q has a "
                    f"root on the unit circle of odd multiplicity {root.multiplicity}",
                    angle,
                    mpmath.mpf(0),
                )
            kept = _with_conjugate(replace(root, multiplicity=root.multiplicity // 2))
            kind: Kind = "circle pair" if root.value.imag else "plus one" if root.value.real > 0 else "minus one"
            groups.append(RootGroup(kind, kept, kept[::-1]))
    return tuple(groups)


def monic_factor(groups: Iterable[RootGroup], *, digits: int = 50) -> tuple[Real, ...]:
    """The coefficients of prod (x - root) over the kept roots, constant term first (A.1.6)."""
    with precision(digits_to_bits(digits, 1) + 64):
        coefficients = expand(groups).coeffs()
        return tuple(to_mpf(coefficient / coefficients[-1]) for coefficient in coefficients)


def leading_coefficient(q: Any, groups: Iterable[RootGroup], *, digits: int = 50) -> Real:
    """The c_p for which c_p times the monic factor is c, with its first tap positive (A.1.7).

    The monic factor gives Q_1 = gamma Q, and the middle coefficients show that gamma > 0. Then |c_p| = 1/sqrt(gamma),
    where the paper prints sqrt(gamma).
    """
    coefficients = _read_q(q)
    middle = coefficients[len(coefficients) // 2]
    if middle <= 0:
        raise InvalidInput("the middle coefficient of q is the squared norm of c, so it must be positive")
    with precision(digits_to_bits(digits, 1) + 64):
        return to_mpf(scaled_to(expand(groups), middle)[-1])


def roots_of(split: SquareFree, zero_roots: int, bits: int, budget: Budget) -> tuple[Root, ...]:
    """`q_roots`, for a Q that has been split already."""
    exact: list[tuple[int, int, Place]] = [
        (0, zero_roots, "zero"),
        (1, split.at_plus_one, "circle"),
        (-1, split.at_minus_one, "circle"),
    ]
    roots = [_root(acb(x), multiplicity, place) for x, multiplicity, place in exact if multiplicity]
    for factor, multiplicity in split.factors:
        for outer in outer_roots(factor, bits + 4, budget):
            root = _root(outer.ball, multiplicity, "circle" if outer.on_circle else "outside")
            roots.extend(_with_conjugate(root) if outer.on_circle else (root, _inverse(root)))
    return tuple(sorted(roots, key=_angle))


def groups_of(roots: Sequence[Root]) -> tuple[RootGroup, ...]:
    """Every root in its group: the pairs and quadruples, then the unit circle, then zero."""
    zeros = tuple(RootGroup("zero", (), (root,)) for root in roots if root.place == "zero")
    return pair_roots(roots) + halve_circle_roots(roots) + zeros


def expand(groups: Iterable[RootGroup]) -> arb_poly:
    """Balls around the coefficients of prod (1 - x/root) over the kept roots."""
    factors = []
    for root in sorted((group.kept[0] for group in groups if group.kept), key=_angle):
        inverse = 1 / _ball(root)
        real, imaginary = inverse.real, inverse.imag
        factor = [arb(1), -2 * real, real * real + imaginary * imaginary] if root.value.imag else [arb(1), -real]
        factors.append(arb_poly(factor) ** root.multiplicity)
    return product(factors)


def scaled_to(shape: arb_poly, lag_zero: Fraction) -> list[arb]:
    """The positive multiple of a polynomial whose squared coefficients add up to `lag_zero`."""
    coefficients = shape.coeffs()
    energy = sum((coefficient * coefficient for coefficient in coefficients), arb(0))
    gain = (arb(lag_zero.numerator) / (energy * lag_zero.denominator)).sqrt()
    return [gain * coefficient for coefficient in coefficients]


def _read_q(q: Any) -> tuple[Fraction, ...]:
    coefficients = rational_vector(q, "q", 2 * MAX_TAPS - 1)
    if len(coefficients) % 2 == 0 or coefficients != coefficients[::-1]:
        raise InvalidInput("q must list 2K-1 coefficients that read the same backwards, as q_polynomial gives them")
    if not any(coefficients):
        raise InvalidInput("q is zero, so every number is a root of it; its factor is the zero kernel")
    return coefficients


def _root(ball: acb, multiplicity: int, place: Place) -> Root:
    with precision(64):
        if ball.real.contains(0):  # a real part that is all noise reads better as zero
            ball = acb(arb(0, ball.real.abs_upper()), ball.imag)
        return Root(to_mpc(ball), to_mpf((ball.real.rad() + ball.imag.rad()).upper()), multiplicity, place)


def _ball(root: Root) -> acb:
    imaginary = from_mpf(root.value.imag, root.radius) if root.value.imag else arb(0)
    return acb(from_mpf(root.value.real, root.radius), imaginary)


def _inverse(root: Root) -> Root:
    ball = _ball(root)
    with precision(max(ball.bits(), int(min(ball.rel_accuracy_bits(), 1 << 16))) + 32):
        return _root(1 / ball, root.multiplicity, "inside")


def _with_conjugate(root: Root) -> tuple[Root, ...]:
    if not root.value.imag:
        return (root,)
    # mpmath's own conjugate rounds to its global precision.
    return root, replace(root, value=to_mpc(_ball(root).conjugate(exact=True)))


def _angle(root: Root) -> float:
    with precision(53):
        centre = acb(from_mpf(root.value.real), from_mpf(root.value.imag))
        return float(centre.arg()) if log2_size(centre) > -math.inf else 0.0
