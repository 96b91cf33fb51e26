"""The reduction of Lemma 5 to a statement about one polynomial Q (Appendices A.1.1 to A.1.3)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy
from flint import fmpq_mpoly_ctx

from reports import Comparison, Correction, Profile, claim, equal, label, less_than, premise, strategies
from reports.checking.comparisons import constructed
from reports.paper.support.identities import Algebra
from reports.paper.support.kernel_pairs import (
    COMMON_ROOTS,
    GENERIC,
    WRONG_KERNELS,
    enclosed,
    kernel_pairs,
    label_roots,
    merged,
    merges,
    q_of,
)
from theory.arithmetic.convolution import linear_correlations
from theory.counterexamples.radicals import autocorrelation, exact


@claim(
    "lemma-13",
    place="Lemma 13",
    statement=r"Lemma 5 holds for $D = 2K - 1$, where no lags overlap, with $c$ built from one root of each "
    r"reciprocal pair of $Q(x) = x^{K-1} (p_a(x) p_a(1/x) + p_b(x) p_b(1/x))$.",
    evidence="certified",
    theorems=["lemma_13"],
    scope="every K, and every choice of roots",
    inputs=lambda K: kernel_pairs(K),
    examples=[GENERIC, COMMON_ROOTS, {"K": 2, "a": [1, 0], "b": [0, 2]}],
    mutants=WRONG_KERNELS | {"only the root 1 is its own reciprocal": lambda a, b: less_than(0, abs(q_of(a, b)(-1)))},
    rests_on=["fact-1", "p1", "p2", "p3", "a17-gamma-positive"],
    reaches=["root on the unit circle", "root at -1", "zero root", "solved in radicals"],
    notes=["Appendix A.1.5 pairs the root 1 with itself. The root -1 needs the same treatment, and P3 allows it."],
)
def paired_roots(a: Any, b: Any, K: int) -> Iterator[Comparison]:
    label_roots(a, b)
    factor = merged(a, b, "roots")
    yield constructed(equal(len(factor.taps), K, "c has K taps"))
    yield constructed(merges(enclosed(factor), a, b, 2 * K - 1))
    if K <= 3:
        label("solved in radicals")
        banks = (np.array(bank, dtype=object)[:, None] for bank in ([factor.exact()], [a, b]))
        left, right = (linear_correlations(bank, bank).ravel() for bank in banks)
        yield constructed(equal([lag.expand() for lag in left], right, "the same in exact algebraic numbers"))


@claim(
    "lemma-5-reduction",
    place="Appendix A.1.1",
    statement=r"For every $z \in \mathbb{R}^K$ and $D \ge K$, entry $d$ of $z \star z$ is $\sqrt{(2K-1)/D}$ times the "
    r"sum of the lags $j \equiv d \pmod D$, $|j| < K$, of $z \star z$ at length $2K - 1$. That map is linear, so the "
    r"$c$ of Lemma 13 serves for every $D$.",
    evidence="symbolic",
    theorems=["lemma_5_reduction"],
    scope="every D and K",
    examples=lambda profile: [*strategies.every_size(profile), {"D": 12, "K": 3}],
    mutants={"no factor": {"rescale": False}, "overlapping lags not added": {"fold": False}},
    notes=["The paper leaves out the factor, which is on both sides of the lemma and cancels."],
)
def folded_lags(D: int, K: int, rescale: bool = True, fold: bool = True) -> Comparison:
    # One field holds the square roots of both lengths.
    length = 2 * K - 1
    algebra = Algebra(int(np.lcm(D, length)), z=(K,))
    (z,) = algebra.unknowns

    def star(n: int) -> Any:
        return algebra.star(z, np.concatenate([z, np.zeros(n - K, dtype=object)]))

    long, folded = star(length), np.zeros(D, dtype=object)
    for j in range(1 - K, K):
        folded[j % D] = long[j] + (folded[j % D] if fold else 0)
    factor = algebra.sqrt(length) * algebra.sqrt(D, over=D) if rescale else 1
    return algebra.identity(star(D), folded * factor)


def every_kernel_size(profile: Profile) -> list[dict[str, int]]:
    return [{"K": K} for K in range(1, profile.pick(8, 14) + 1)]


def product_coefficients(first: Any, second: Any) -> list[Any]:
    """The 2K-1 coefficients of x^(K-1) p_first(x) p_second(1/x), by multiplying out. The entries are unknowns."""
    K, ring = len(first), first[0].context()
    extended = fmpq_mpoly_ctx.get((*ring.names(), "x"), "lex")
    *unknowns, x = extended.gens()
    forward: Any = sum(tap.compose(*unknowns) * x**k for k, tap in enumerate(first))
    backward = sum(tap.compose(*unknowns) * x ** (K - 1 - k) for k, tap in enumerate(second))
    terms = list((forward * backward).terms())
    return [ring.from_dict({powers[:-1]: c for powers, c in terms if powers[-1] == j}) for j in range(2 * K - 1)]


@claim(
    "fact-1",
    place="Fact 1",
    statement=r"For $D = 2K - 1$, entry $d$ of $a \star a$ is the coefficient of $x^{(d + K - 1) \bmod D}$ in "
    r"$x^{K-1} p_a(x) p_a(1/x)$, divided by $\sqrt D$.",
    evidence="symbolic",
    theorems=["fact_1"],
    scope="every K",
    examples=every_kernel_size,
    mutants={"not divided by the root of D": {"divide": False}, "shifted by K": {"extra_shift": 1}},
    notes=["This is the corrected reading: see fact-1-as-printed."],
)
def correlation_as_product(K: int, divide: bool = True, extra_shift: int = 0) -> Comparison:
    D = 2 * K - 1
    algebra = Algebra(D, a=(K,))
    (a,) = algebra.unknowns
    coefficients = np.fromiter(product_coefficients(a, a), dtype=object)
    listed = np.roll(coefficients, -(K - 1 + extra_shift)) * (algebra.sqrt(D, over=D) if divide else 1)
    return algebra.identity(algebra.star(a, np.concatenate([a, np.zeros(K - 1, dtype=object)])), listed)


@claim(
    "fact-1-as-printed",
    place="Fact 1",
    statement=r"For $D = 2K - 1$, the entries of $a \star a$ are the coefficients of $x^{K-1} p_a(x) p_a(1/x)$, "
    "in some order.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"a": [1, 0]}, {"a": [1, 2, 3]}],
    correction=Correction(
        r"The coefficients are divided by $\sqrt D$, which cancels in Lemma 13. See fact-1.",
        {"power": 1},
        theorems=["fact_1"],
        scope="every K",
        mutants={"divided by D": {"power": 2}},
    ),
    rests_on=["fact-1"],
)
def printed_coefficients(a: Any, power: int = 0) -> Comparison:
    D = 2 * len(a) - 1
    coefficients = exact(np.convolve(a, a[::-1]).tolist()) / sympy.sqrt(D) ** power
    return equal(sorted(autocorrelation(exact(a), (D,))), sorted(coefficients), "the two lists, sorted")


@claim(
    "q-palindromic",
    place="Appendix A.1.3",
    statement=r"The $2K - 1$ coefficients of $Q$ read the same backwards.",
    evidence="symbolic",
    theorems=["q_palindromic"],
    scope="every K",
    examples=every_kernel_size,
    mutants={"as a list of 2K coefficients": {"padding": 1}, "with the cross term of a and b": {"cross": True}},
    rests_on=["fact-1"],
    notes=["The list includes any zero coefficients at its ends."],
)
def palindrome(K: int, padding: int = 0, cross: bool = False) -> Comparison:
    algebra = Algebra(1, a=(K,), b=(K,))
    a, b = algebra.unknowns
    summands = zip(product_coefficients(a, a), product_coefficients(a if cross else b, b), strict=True)
    q = np.fromiter([*(x + y for x, y in summands), *[0] * padding], dtype=object)
    return algebra.identity(q, q[::-1])


@claim(
    "example-1",
    place="Example 1",
    statement=r"The palindromic polynomial $x^2 + 1$ equals $i x (x - i)(1/x - i)$, but it is not "
    r"$x \, p(x) \, p(1/x)$ for any real polynomial $p$.",
    evidence="symbolic",
    theorems=["example_1"],
    scope="real polynomials of every degree",
    examples=[{"K": 2}],
    mutants={"without the factor i": {"unit_power": 0}, "the same for (x + 1)²": {"middle": 2}},
    rests_on=["q-palindromic"],
    notes=["Only a power of $x$ times $s + tx$ could be such a $p$, and the power cancels."],
)
def no_real_factor(unit_power: int = 1, middle: int = 0) -> Iterator[Comparison]:
    x, i = sympy.Symbol("x"), sympy.I
    s, t = sympy.symbols("s t", real=True)
    yield equal(sympy.expand(i**unit_power * x * (x - i) * (1 / x - i)), x**2 + 1, "the complex factorisation")
    # Each coefficient of the difference must vanish, and so must this combination of them.
    _, linear, constant = sympy.Poly(
        sympy.expand(x * (s + t * x) * (s + t / x)) - (x**2 + middle * x + 1), x
    ).all_coeffs()
    combination = (s - t) ** 2 + 2 - middle
    yield premise(equal(sympy.expand(combination), linear - 2 * constant, "the equations force (s - t)² = -2"))
    yield less_than(middle - 2, 0, "that square would be negative")
