"""The paper's proof of Lemma 5 (Appendix A.1), one function for each step.

A kernel c is the polynomial p(x) = sum_k c[k] x^k. The proof forms Q(x) = x^(K-1) p(x) p(1/x) from the kernels to be
merged, gives p one root from each reciprocal pair of Q's roots, and scales it. It leaves the choice within a pair free.
Here p always takes the root outside the unit circle and no zero root, which makes c the minimum-phase factor.

For complex kernels read conj(p)(1/x) for p(1/x). A root x then pairs with 1/conj(x), and its conjugate need not be one.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import mpmath
import numpy as np
from flint import acb, acb_poly, arb, arb_poly, fmpq_poly

from theory.arithmetic.algebraic_numbers import (
    Algebraic,
    algebraic_vector,
    complex_balls,
    coordinates,
    from_field,
    real_and_imaginary,
    real_ball,
)
from theory.arithmetic.balls import (
    Ball,
    Complex,
    Polynomial,
    Real,
    conjugate,
    from_mpf,
    log2_size,
    precision,
    product,
    to_mpc,
    to_mpf,
    to_mpmath,
)
from theory.arithmetic.convolution import linear_correlations
from theory.arithmetic.rationals import MAX_TAPS, digits_to_bits
from theory.errors import InvalidInput, NegativeSpectrum
from theory.factor.aberth import outer_roots
from theory.factor.budget import Budget
from theory.factor.negativity import two_sided
from theory.factor.spectrum import SquareFree, palindrome_of, scaled_floats, square_free

Place = Literal["zero", "inside", "circle", "outside"]
Kind = Literal["real pair", "quadruple", "circle pair", "plus one", "minus one", "zero", "pair", "circle root"]

_DISTINCT_ROOTS = {"real pair": 2, "quadruple": 4, "circle pair": 2, "pair": 2}
_ROUNDED_IMAGINARY = 1e-6  # of lag 0, which an FFT in float32 or float64 leaves not quite real
_GUARD_BITS = 64  # for the steps that carry no bound of their own


@dataclass(frozen=True, repr=False)
class Root:
    """A root of Q within `radius` of `value`. Its multiplicity, its place and whether it is real are exact.

    `mirrored` says that Q is real, so that the root's conjugate goes with it.
    """

    value: Complex
    radius: Real
    multiplicity: int
    place: Place
    mirrored: bool = True

    def __repr__(self) -> str:
        value = mpmath.nstr(self.value if self.value.imag else self.value.real, 12)
        return f"Root({value}, multiplicity={self.multiplicity}, place={self.place!r})"


@dataclass(frozen=True)
class RootGroup:
    """Roots of Q that belong together. p(x) takes those `kept`; their partners, `dropped`, go to p(1/x).

    kept[i] pairs with dropped[i], its reciprocal (conjugated, for a complex Q), and each carries the multiplicity that
    its side receives. The zero roots have no partner: each one kept delays c, and each one dropped ends it with a 0.
    """

    kind: Kind
    kept: tuple[Root, ...]
    dropped: tuple[Root, ...]

    @property
    def multiplicity(self) -> int:
        """The multiplicity in Q of each root of the group."""
        return sum(root.multiplicity for root in self.kept + self.dropped) // _DISTINCT_ROOTS.get(self.kind, 1)


@precision()
def summed_autocorrelation(a: Any, *more: Any) -> tuple[Algebraic, ...]:
    """r[j] = sum_k conj(a[k]) a[k+j] for j < K, added over the kernels, exactly. K is the longest kernel's length.

    These are the entries of the paper's a * a + b * b for D >= 2K-1, times sqrt(D). A `SpectralFactor` among
    the kernels adds its own exact lags.
    """
    given, names = (a, *more), kernel_names(1 + len(more))
    known = list(map(earlier_lags, given))
    vectors = [lags or algebraic_vector(kernel, name) for kernel, name, lags in zip(given, names, known, strict=True)]
    integers, denominator, field = coordinates(vectors)
    length, degree = max(map(len, vectors)), len(integers[0]) // 2
    bank = np.array([[row + [0] * (length - len(row)) for row in rows] for rows in integers], dtype=object)
    left = bank.copy()
    for index, lags in enumerate(known):
        if lags:  # they are their own correlation with the kernel (1, 0, 0, ...)
            left[index] = 0
            left[index, 0, 0] = denominator

    # products[j, m, r, n, s] pairs the parts of t^m and t^n, each real (0) or imaginary (1).
    products = linear_correlations(left, bank).reshape(length, degree, 2, degree, 2)
    real, imag = np.zeros((2, length, 2 * degree - 1), dtype=object)
    for m in range(degree):
        real[:, m : m + degree] += products[:, m, 0, :, 0] + products[:, m, 1, :, 1]
        imag[:, m : m + degree] += products[:, m, 0, :, 1] - products[:, m, 1, :, 0]
    scale = denominator**2
    pairs = zip(real.tolist(), imag.tolist(), strict=True)
    return tuple(from_field(fmpq_poly(x, scale), fmpq_poly(y, scale), field) for x, y in pairs)


def earlier_lags(kernel: Any) -> tuple[Algebraic, ...] | None:
    """The exact lags of a kernel that is an earlier result, and None for any other."""
    lags = getattr(kernel, "autocorrelation", None)
    return lags if isinstance(lags, tuple) else None


def kernel_names(count: int) -> list[str]:
    """What messages call the kernels of a call."""
    return ["a", "b", *(f"more[{index}]" for index in range(count - 2))][:count]


@precision()
def q_polynomial(autocorrelation: Any) -> tuple[Algebraic, ...]:
    """The 2K-1 coefficients of Q(x) = x^(K-1) sum_{|j|<K} r[j] x^j, with r[-j] = conj(r[j]), constant first (A.1.2)."""
    lags = read_lags(autocorrelation)
    return tuple(lag.conjugate() for lag in lags[:0:-1]) + lags


def count_zero_roots(q: Any) -> int:
    """The multiplicity m of the root 0. Q then has degree 2K-2-m, and 2K-2-2m other roots (A.1.6)."""
    return next(index for index, coefficient in enumerate(_read_q(q)) if coefficient)


@precision()
def q_roots(q: Any, *, digits: int = 50) -> tuple[Root, ...]:
    """The distinct roots of a palindromic Q, each to `digits` digits, with exact multiplicities (A.1.4)."""
    coefficients = _read_q(q)
    middle = len(coefficients) // 2
    split = square_free(palindrome_of(coefficients[middle:], limited=True)[0])
    return roots_of(split, count_zero_roots(coefficients), digits_to_bits(digits, middle + 1), Budget())


@precision()
def pair_roots(roots: Iterable[Root]) -> tuple[RootGroup, ...]:
    """Group the nonzero roots off the unit circle into real pairs and complex quadruples (P1, P2, A.1.5).

    The roots of a complex Q form plain pairs.
    """
    groups = []
    for root in roots:
        if root.place == "outside" and not root.mirrored:
            groups.append(RootGroup("pair", (root,), (_reflected(root),)))
        elif root.place == "outside" and root.value.imag >= 0:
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
        if root.place == "circle" and _is_representative(root):
            if root.multiplicity % 2:
                angle = to_mpf(ball_of(root).arg())
                raise NegativeSpectrum(
                    f"the spectrum is not nonnegative: it changes sign at t = {mpmath.nstr(angle, 9)}, where Q has a "
                    f"root on the unit circle of odd multiplicity {root.multiplicity}",
                    angle,
                    mpmath.mpf(0),
                )
            kept = _with_conjugate(replace(root, multiplicity=root.multiplicity // 2))
            kind: Kind
            if root.value.imag:
                kind = "circle pair" if root.mirrored else "circle root"
            else:
                kind = "plus one" if root.value.real > 0 else "minus one"
            groups.append(RootGroup(kind, kept, kept[::-1]))
    return tuple(groups)


def monic_factor(groups: Iterable[RootGroup], *, digits: int = 50) -> tuple[Real, ...]:
    """The coefficients of prod (x - root) over the kept roots, constant term first (A.1.6)."""
    with precision(digits_to_bits(digits, 1) + _GUARD_BITS):
        coefficients = expand(groups).coeffs()
        return tuple(to_mpmath(coefficient / coefficients[-1]) for coefficient in coefficients)


@precision()
def leading_coefficient(q: Any, groups: Iterable[RootGroup], *, digits: int = 50) -> Real:
    """The c_p for which c_p times the monic factor is c, with its first tap positive (A.1.7).

    The monic factor gives Q_1 = gamma Q, and the middle coefficients show that gamma > 0. Then |c_p| = 1/sqrt(gamma),
    where the paper prints sqrt(gamma).
    """
    coefficients = _read_q(q)
    middle = coefficients[len(coefficients) // 2]
    if not real_ball(middle) > 0:
        raise InvalidInput("the middle coefficient of q is the squared norm of c, so it must be positive")
    with precision(digits_to_bits(digits, 1) + _GUARD_BITS):
        return to_mpmath(scaled_to(expand(groups), middle)[-1])


@precision()
def read_lags(autocorrelation: Any) -> tuple[Algebraic, ...]:
    """The exact lags. An imaginary part of lag 0 that is no more than float32's rounding is dropped."""
    first, *others = lags = algebraic_vector(autocorrelation, "autocorrelation")
    (ball,) = complex_balls([first])
    if abs(ball.imag) > _ROUNDED_IMAGINARY * abs(ball.real):
        cause = two_sided(scaled_floats(lags))
        raise InvalidInput(cause or "lag 0 is a sum of squared moduli, so it must be real: give lag 0 first")
    return *algebraic_vector(real_and_imaginary(first)[:1], "lag 0"), *others


def roots_of(split: SquareFree, zero_roots: int, bits: int, budget: Budget) -> tuple[Root, ...]:
    """`q_roots`, for a Q that has been split already."""
    exact: list[tuple[int, int, Place]] = [
        (0, zero_roots, "zero"),
        (1, split.at_plus_one, "circle"),
        (-1, split.at_minus_one, "circle"),
    ]
    roots = [_root(acb(x), multiplicity, place, split.is_real) for x, multiplicity, place in exact if multiplicity]
    for factor, multiplicity in split.factors:
        for outer in outer_roots(factor, bits + 4, budget):
            place: Place = "circle" if outer.on_circle else "outside"
            root = _root(outer.ball, multiplicity * outer.multiplicity, place, split.is_real)
            roots.append(root)
            if not outer.on_circle:
                roots.append(_inverse(root) if split.is_real else _reflected(root))
    return tuple(sorted(roots, key=_angle))


def groups_of(roots: Sequence[Root]) -> tuple[RootGroup, ...]:
    """Every root in its group: the pairs and quadruples, then the unit circle, then zero."""
    zeros = tuple(RootGroup("zero", (), (root,)) for root in roots if root.place == "zero")
    return pair_roots(roots) + halve_circle_roots(roots) + zeros


def flipped(group: RootGroup, count: int) -> RootGroup:
    """A minimum-phase group off the circle, after p has swapped `count` copies of each root for their partners."""

    def share(first: tuple[Root, ...], second: tuple[Root, ...]) -> tuple[Root, ...]:
        roots = [replace(root, multiplicity=group.multiplicity - count) for root in first]
        roots += [replace(root, multiplicity=count) for root in second]
        return tuple(root for root in roots if root.multiplicity)

    return RootGroup(group.kind, share(group.kept, group.dropped), share(group.dropped, group.kept))


def expand(groups: Iterable[RootGroup]) -> Polynomial:
    """Balls around the coefficients of prod (1 - x/root) over the kept roots, with x for a root at 0."""
    kept = [root for group in groups for root in group.kept]
    factors = []
    for root in sorted(filter(_is_representative, kept), key=_angle):
        if root.place == "zero":
            factor: Polynomial = arb_poly([0, 1])
        else:
            inverse = 1 / ball_of(root)
            real, imaginary = inverse.real, inverse.imag
            if not root.mirrored:
                factor = acb_poly([1, -inverse])
            elif root.value.imag:
                factor = arb_poly([1, -2 * real, real * real + imaginary * imaginary])
            else:
                factor = arb_poly([1, -real])
        factors.append(factor**root.multiplicity)
    return product(factors)


def scaled_to(polynomial: Polynomial, lag_zero: Algebraic) -> list[Ball]:
    """The positive multiple of a polynomial whose coefficients' squared moduli add up to `lag_zero`."""
    coefficients = polynomial.coeffs()
    energy = sum(((coefficient * conjugate(coefficient)).real for coefficient in coefficients), arb(0))
    gain = (real_ball(lag_zero) / energy).sqrt()
    return [coefficient * gain for coefficient in coefficients]


def ball_of(root: Root) -> acb:
    """A ball that holds the root."""
    imaginary = from_mpf(root.value.imag, root.radius) if root.value.imag else arb(0)
    return acb(from_mpf(root.value.real, root.radius), imaginary)


@precision()
def _read_q(q: Any) -> tuple[Algebraic, ...]:
    coefficients = algebraic_vector(q, "q", 2 * MAX_TAPS - 1)
    if len(coefficients) % 2 == 0 or coefficients != tuple(x.conjugate() for x in coefficients[::-1]):
        raise InvalidInput(
            "q must list 2K-1 coefficients that read the same backwards, up to conjugation, as q_polynomial gives them"
        )
    if not any(coefficients):
        raise InvalidInput("q is zero, so every number is a root of it; its factor is the zero kernel")
    return coefficients


def _root(ball: acb, multiplicity: int, place: Place, mirrored: bool) -> Root:
    with precision():
        if ball.real.contains(0):  # a real part that is all noise reads better as zero
            ball = acb(arb(0, ball.real.abs_upper()), ball.imag)
        return Root(to_mpc(ball), to_mpf((ball.real.rad() + ball.imag.rad()).upper()), multiplicity, place, mirrored)


def _is_representative(root: Root) -> bool:
    """Whether the root stands for itself and, if they go together, for its conjugate."""
    return not root.mirrored or root.value.imag >= 0


def _inverse(root: Root) -> Root:
    ball = ball_of(root)
    with precision(max(ball.bits(), int(min(ball.rel_accuracy_bits(), 1 << 16))) + 32):
        return _root(1 / ball, root.multiplicity, "inside", root.mirrored)


def _reflected(root: Root) -> Root:
    return _conjugate(_inverse(root))


def _conjugate(root: Root) -> Root:
    # mpmath's own conjugate rounds to its global precision.
    return replace(root, value=to_mpc(conjugate(ball_of(root))))


def _with_conjugate(root: Root) -> tuple[Root, ...]:
    return (root, _conjugate(root)) if root.mirrored and root.value.imag else (root,)


def _angle(root: Root) -> float:
    with precision(53):
        centre = acb(from_mpf(root.value.real), from_mpf(root.value.imag))
        return float(centre.arg()) if log2_size(centre) > -math.inf else 0.0
