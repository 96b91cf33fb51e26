"""The roots of Q, on which the proof of Lemma 13 rests (Appendices A.1.4 to A.1.7)."""

from collections.abc import Callable, Generator, Iterator
from itertools import compress
from typing import Any

from flint import acb, acb_poly, arb, fmpq_poly
from hypothesis import strategies as st

from reports import Comparison, Profile, claim, equal, label, less_than, premise, undecided, vacuous
from reports.paper.support.kernel_pairs import (
    COMMON_ROOTS,
    GENERIC,
    PRECISION,
    Roots,
    isolated_roots,
    kernel_pairs,
    label_roots,
    polynomial,
    q_of,
)
from theory.arithmetic.balls import precision

WIDTH = 1e-20
"""Roots are isolated to 38 places, and a reciprocal or a product of them keeps over half of those."""

X = fmpq_poly([0, 1])
UNRESOLVED = undecided("the balls are too wide to place a root")
ZERO_ROOT = {"K": 3, "a": [0, 1, 2], "b": [3, 1, 0]}
# The difference of the two autocorrelation polynomials is 2 (x^2 + 1), as in Example 1.
INDEFINITE = {"K": 2, "a": [1, 1], "b": [1, -1]}


def kernel_sizes(profile: Profile) -> dict[str, tuple[int, int]]:
    return {"K": (1, profile.pick(9, 14))}


def nonzero_pairs(K: int) -> st.SearchStrategy[dict[str, Any]]:
    return kernel_pairs(K).filter(lambda pair: any(pair["a"]) or any(pair["b"]))


def all_roots(a: Any, b: Any, sign: int = 1) -> Generator[Comparison, None, Roots]:
    """The roots of Q, after the premise that none is missing."""
    label_roots(a, b)
    roots = isolated_roots(a, b, sign)
    yield premise(equal(sum(times for _, times, _ in roots), q_of(a, b, sign).degree(), "no root is missing"))
    return roots


def closed_under(a: Any, b: Any, image: Callable[[acb], acb], *, with_zero: bool) -> Iterator[Comparison]:
    """Whether `image` sends each root of Q to a root of the same multiplicity."""
    roots = yield from all_roots(a, b)
    sources = [(root, times) for root, times, minimal in roots if with_zero or minimal(0) != 0]
    found = []
    for root, _ in sources:
        with precision(PRECISION):
            target = image(root)
        partners = [(other, times) for other, times, _ in roots if target.is_finite() and other.overlaps(target)]
        if len(partners) > 1:
            yield UNRESOLVED
            return
        found.append(sum(times for _, times in partners))
        for partner, _ in partners:
            yield equal(target, partner, "the image of a root", tol=WIDTH, scale=1 + abs(partner).upper())
    yield equal([times for _, times in sources], found, "the multiplicities of the roots and of their images")


@claim(
    "p1",
    place="Appendix A.1.4, P1",
    statement=r"If $\alpha$ is a root of $Q \ne 0$, then so is $\bar\alpha$, with the same multiplicity.",
    evidence="certified",
    theorems=["p1"],
    scope="every K",
    inputs=nonzero_pairs,
    sizes=kernel_sizes,
    examples=[GENERIC, COMMON_ROOTS, ZERO_ROOT],
    mutants={"reflected in the imaginary axis": {"factor": -1}, "turned by a right angle": {"factor": 1j}},
    reaches=["root on the unit circle", "zero root"],
)
def conjugate_roots(a: Any, b: Any, factor: complex = 1) -> Iterator[Comparison]:
    yield from closed_under(a, b, lambda root: factor * root.conjugate(), with_zero=True)


@claim(
    "p2",
    place="Appendix A.1.4, P2",
    statement=r"If $\alpha \ne 0$ is a root of $Q \ne 0$, then so is $1/\alpha$, with the same multiplicity.",
    evidence="certified",
    theorems=["p2"],
    scope="every K",
    inputs=nonzero_pairs,
    sizes=kernel_sizes,
    examples=[GENERIC, COMMON_ROOTS, ZERO_ROOT],
    mutants={"the negative reciprocal": {"numerator": -1}, "for the root 0 too": {"with_zero": True}},
    rests_on=["q-palindromic"],
    reaches=["root on the unit circle", "zero root"],
)
def reciprocal_roots(a: Any, b: Any, numerator: int = 1, with_zero: bool = False) -> Iterator[Comparison]:
    yield from closed_under(a, b, lambda root: numerator / root, with_zero=with_zero)


@claim(
    "p3",
    place="Appendix A.1.4, P3",
    statement=r"Every root of $Q \ne 0$ on the unit circle has even multiplicity.",
    evidence="certified",
    theorems=["p3"],
    scope="every K",
    inputs=nonzero_pairs,
    sizes=kernel_sizes,
    examples=[GENERIC, COMMON_ROOTS, INDEFINITE],
    mutants={"a multiple of four": {"divisor": 4}, "for a difference of autocorrelations too": {"sign": -1}},
    rests_on=["lemma-14"],
    reaches=["root on the unit circle", "root at -1"],
)
def even_on_the_circle(a: Any, b: Any, divisor: int = 2, sign: int = 1) -> Iterator[Comparison]:
    if q_of(a, b, sign).is_zero():
        yield vacuous("Q = 0")
        return
    roots = yield from all_roots(a, b, sign)
    circle = circle_roots(roots)
    if circle is None:
        yield UNRESOLVED
    else:
        yield equal([times % divisor for _, times, _ in circle], [0] * len(circle), "the remainders of the orders")


def circle_roots(roots: Roots) -> Roots | None:
    """Return the roots that lie on the unit circle, or None if any is in doubt."""
    verdicts = [on_circle(root, minimal, roots) for root, _, minimal in roots]
    return None if None in verdicts else list(compress(roots, verdicts))


def on_circle(root: acb, minimal: fmpq_poly, roots: Roots) -> bool | None:
    """Decide |root| = 1, or give None if the balls are too wide.

    If the minimal polynomial is its own reversal, 1/conj(root) is one of its roots, and it is enough to see which.
    """
    with precision(PRECISION):
        if abs(root) != 1:
            return False
        mirror = 1 / root.conjugate()
    reversal = fmpq_poly(minimal.coeffs()[::-1])
    candidates = sum(other.overlaps(mirror) for other, _, _ in roots)
    return True if reversal in (minimal, -minimal) and candidates == 1 and root.overlaps(mirror) else None


def order(minimal: fmpq_poly, p: fmpq_poly) -> int:
    """How many times an irreducible polynomial divides p != 0."""
    return 0 if p % minimal else 1 + order(minimal, p // minimal)


@claim(
    "lemma-14",
    place="Lemma 14",
    statement=r"A root of $Q \ne 0$ on the unit circle has even multiplicity: twice the smaller of its "
    r"multiplicities in $p_a$ and $p_b$.",
    evidence="certified",
    theorems=["lemma_14"],
    scope="every K",
    inputs=nonzero_pairs,
    sizes=kernel_sizes,
    examples=[GENERIC, COMMON_ROOTS],
    mutants={
        "twice the larger": {"pick": max},
        "the smaller, not doubled": {"factor": 1},
        "even order in each summand is enough, as the proof has it": lambda: equal(
            order(X - 1, X * (X - 1) ** 2 - (X - 1) ** 2) % 2, 0, "the order of 1 in x(x - 1)² - (x - 1)², modulo 2"
        ),
    },
    reaches=["root on the unit circle", "unequal orders in a and b"],
    notes=[
        "The paper shows even order in each summand, which is not enough by itself. On the circle both summands are "
        "nonnegative, so their leading terms cannot cancel. That closes the gap, and gives the order checked here."
    ],
)
def circle_multiplicity(a: Any, b: Any, pick: Callable[..., int] = min, factor: int = 2) -> Iterator[Comparison]:
    roots = yield from all_roots(a, b)
    circle = circle_roots(roots)
    if circle is None:
        yield UNRESOLVED
        return
    orders = [[order(minimal, polynomial(kernel)) for kernel in (a, b) if any(kernel)] for _, _, minimal in circle]
    label("unequal orders in a and b", any(len(set(pair)) > 1 for pair in orders))
    yield equal([times for _, times, _ in circle], [factor * pick(pair) for pair in orders], "the multiplicities in Q")


@claim(
    "a17-gamma-positive",
    place="Appendix A.1.7",
    statement=r"Let the monic $p$ take the zero roots of $Q \ne 0$ and either side of each pair or quadruple. Then "
    r"$x^{K-1} p(x) p(1/x) = \gamma Q$ with $\gamma > 0$.",
    evidence="certified",
    theorems=["a17_gamma_positive"],
    scope="every K, and every choice of roots",
    inputs=lambda K: st.builds(lambda pair, sides: {**pair, "sides": sides}, nonzero_pairs(K), st.integers(0, 2**K)),
    sizes=kernel_sizes,
    examples=[{**pair, "sides": sides} for pair in (GENERIC, COMMON_ROOTS, ZERO_ROOT) for sides in (0, 1)],
    mutants={"gamma above 1": {"threshold": 1}, "for any palindrome with these roots": {"sign": -1}},
    rests_on=["p1", "p2", "p3"],
    reaches=["root on the unit circle", "zero root"],
    notes=["The paper goes on to scale $p$ by $\\sqrt\\gamma$, where $1/\\sqrt\\gamma$ is needed."],
)
def positive_ratio(a: Any, b: Any, K: int, sides: int, threshold: int = 0, sign: int = 1) -> Iterator[Comparison]:
    label_roots(a, b)
    q, roots = sign * q_of(a, b), isolated_roots(a, b)
    with precision(PRECISION):
        kept = _one_side(roots, sides)
        if kept is None:
            yield UNRESOLVED
            return
        monic = acb_poly.from_roots(kept)
        q_monic = monic * acb_poly(monic.coeffs()[::-1])
        # The leading coefficients give gamma without showing its sign, as the middle ones would.
        gamma = q_monic[q.degree()] / q[q.degree()]
        left, right = [q_monic[j] for j in range(2 * K - 1)], [gamma * q[j] for j in range(2 * K - 1)]
    yield premise(equal(len(kept), K - 1, "p has K - 1 roots"))
    yield equal(left, right, "Q₁ = γ Q", tol=WIDTH)
    yield less_than(arb(threshold), gamma.real, "γ is positive")


def _one_side(roots: Roots, sides: int) -> list[acb] | None:
    """The roots of p. The bits of `sides` say which of the pairs and quadruples give their inner roots."""
    kept: list[acb] = []
    for root, multiplicity, minimal in roots:
        circle = on_circle(root, minimal, roots)
        is_real = root.imag.contains(0)
        if circle is None or (is_real and sum(other.overlaps(root.conjugate()) for other, _, _ in roots) != 1):
            return None
        if circle:
            kept += [root] * (multiplicity // 2)
        elif minimal(0) == 0:
            kept += [acb(0)] * multiplicity
        elif abs(root) > 1 and (is_real or root.imag > 0):
            sides, inner = divmod(sides, 2)
            chosen = 1 / root if inner else root
            kept += ([chosen] if is_real else [chosen, chosen.conjugate()]) * multiplicity
    return kept
