"""Pairs of exact kernels for Lemma 5, their merged kernel, their polynomial Q and its roots."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import acb, acb_poly, arb, fmpq, fmpq_poly
from hypothesis import strategies as st

import theory
from reports import Comparison, cached, equal, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.inputs import ABOVE
from theory.arithmetic.balls import from_mpf, precision
from theory.arithmetic.convolution import correlate
from theory.arithmetic.decisions import enclose
from theory.arithmetic.formulas import parse_formula

Roots: TypeAlias = list[tuple[acb, int, fmpq_poly]]

PRECISION = 256
ROOT_BITS = 128

GENERIC = {"K": 3, "a": [1, 2, 3], "b": [0, 1, -1]}
# With s = (1 + x)(1 + x + x^2): a = s (1 + x)(2 + x) and b = s (1 - 3x).
COMMON_ROOTS = {"K": 6, "a": [2, 7, 11, 10, 5, 1], "b": [1, -1, -4, -5, -3, 0]}


@st.composite
def kernel_pairs(draw: st.DrawFn, K: int) -> dict[str, Any]:
    """Draw a and b with a common factor of any length, since Q vanishes on the circle only where both do."""
    shared = draw(st.integers(1, K))
    common = np.array(draw(strategies.exact_kernels(shared).filter(any)), dtype=object)
    a, b = (np.array(draw(strategies.exact_kernels(K - shared + 1)), dtype=object) for _ in range(2))
    return {"a": list(np.convolve(common, a)), "b": list(np.convolve(common, b))}


@st.composite
def any_kernel_pairs(draw: st.DrawFn, K: int) -> dict[str, Any]:
    """Mostly `kernel_pairs`. Now and then a is irrational, which is slower, or is `chained`: factored first."""
    pair = draw(kernel_pairs(K))
    kind = draw(st.integers(0, 7))
    if kind == 7:
        return {"a": draw(strategies.algebraic_kernels(K)), "b": draw(st.sampled_from([[0] * K, pair["b"]]))}
    return pair | {"chained": True} if kind == 6 else pair


def polynomial(kernel: Sequence[Fraction]) -> fmpq_poly:
    """p(x) = sum_k kernel[k] x^k."""
    return fmpq_poly([fmpq(tap.numerator, tap.denominator) for tap in kernel])


def q_of(a: Sequence[Fraction], b: Sequence[Fraction], sign: int = 1) -> fmpq_poly:
    """Q = x^(K-1) (p_a(x) p_a(1/x) + sign p_b(x) p_b(1/x))."""
    return polynomial(a) * polynomial(a[::-1]) + sign * polynomial(b) * polynomial(b[::-1])


@cached
def isolated_roots(a: Sequence[Fraction], b: Sequence[Fraction], sign: int = 1) -> Roots:
    """Each root of a nonzero Q in a ball of its own, with its multiplicity and its minimal polynomial.

    They come from Arb's solver for complex polynomials, which knows nothing of conjugates, reciprocals or the circle.
    """
    roots = []
    for factor, multiplicity in q_of(a, b, sign).factor()[1]:
        with precision(8 * PRECISION):
            balls = acb_poly(factor.numer()).roots(tol=arb((1, -ROOT_BITS)), maxprec=8 * PRECISION)
        roots += [(root, multiplicity, factor) for root in balls]
    return roots


def label_roots(a: Sequence[Fraction], b: Sequence[Fraction]) -> None:
    """Count this input under the special cases of the proof that it meets."""
    q = q_of(a, b)
    label("Q = 0", q.is_zero())
    if not q.is_zero():
        label("zero root", q(0) == 0)
        label("root at -1", q(-1) == 0)
        label("root on the unit circle", any(abs(root).contains(1) for root, _, _ in isolated_roots(a, b)))


DIGITS = 40
MERGE_WIDTH = 1e-36
"""Taps are proved to DIGITS digits, and a lag adds up the errors of at most 2K of them."""


@cached
def merged(a: list[Fraction], b: list[Fraction], method: Any = "auto") -> theory.SpectralFactor:
    """Return Lemma 5's kernel c, as the library builds it."""
    return theory.merge_kernels(a, b, digits=DIGITS, method=method)


def enclosed(factor: theory.SpectralFactor) -> list[arb]:
    """Return a ball around each tap, as wide as its proved error."""
    return [from_mpf(tap, factor.error_bound) for tap in factor.taps]


def _tap_ball(tap: Any) -> arb:
    return enclose(parse_formula(tap)) if isinstance(tap, str) else ball(tap)


@precision(4 * DIGITS)
def merges(c: Any, a: Any, b: Any, D: int) -> Comparison:
    """c star c = a star a + b star b, on signals of length D."""

    def star(kernel: Any) -> Any:
        z = np.array([*map(_tap_ball, kernel), *[arb(0)] * (D - len(kernel))])
        return correlate(z[: len(kernel)], z) / arb(D).sqrt()

    return equal(star(c), star(a) + star(b), "c ⋆ c = a ⋆ a + b ⋆ b", tol=MERGE_WIDTH)


@precision(4 * DIGITS)
def _sum_of_kernels(a: Any, b: Any, K: int) -> Comparison:
    return merges([_tap_ball(x) + _tap_ball(y) for x, y in zip(a, b, strict=True)], a, b, 2 * K - 1)


WRONG_KERNELS = {
    "c without its last tap": lambda a, b, K: merges(enclosed(merged(a, b))[:-1] or [0], a, b, 2 * K - 1),
    "c 1% larger": lambda a, b, K: merges([tap * ball(ABOVE) for tap in enclosed(merged(a, b))], a, b, 2 * K - 1),
    "c = a + b": _sum_of_kernels,
}
