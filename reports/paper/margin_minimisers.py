"""Three remarks on max-margin predictors that do not hold as printed (Appendices B.2, E.1 and E.3.1)."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from reports.checking.comparisons import at_most, equal, fact, less_than, premise
from reports.checking.model import Correction, claim
from reports.checking.profiles import Profile
from reports.records.report import Comparison
from theory.counterexamples.radicals import ExactNetwork, correlate, energy, exact, optimum, shifted, unknowns

HALF = Fraction(1, 2)


def lengths(profile: Profile) -> list[dict[str, int]]:
    return [{"D": D} for D in range(2, profile.symbolic_length + 1)]


def two_minimisers(D: int, K: int) -> dict[str, Any]:
    """For the one sample e_0, a one-tap and a two-tap kernel give different predictors at the same cost."""
    impulse = [1] + [0] * (D - 1)
    kernels = [[1, 0] + [0] * (K - 2), [1, 1] + [0] * (K - 2)]
    return {"D": D, "x": impulse, "predictors": [impulse, [1, HALF] + [0] * (D - 3) + [HALF]], "kernels": kernels}


def pointwise_minimiser_is_unique(D: int, modulus: int = 1) -> Comparison:
    """R_1^2 = 4 D |w|^2, so the midpoint of two different minimisers would cost less than they do."""
    v, w = unknowns("v", D), unknowns("w", D)
    squared = [ExactNetwork.of(([sympy.sqrt(D)], x)).cost ** 2 for x in (v, w, (v + w) / 2)]
    return equal((squared[0] + squared[1]) / 2 - squared[2], modulus * D * energy(v - w), "R₁² is strictly convex")


@claim(
    "e1-unique-minimiser",
    place="Appendix E.1",
    statement=r"For $K < D$, only one predictor minimises $\mathcal R_K(w)$ subject to "
    r"$y_n \langle w, x_n \rangle \ge 1$.",
    evidence="symbolic",
    erratum="strict",
    witnesses=[two_minimisers(D, K) for D in range(3, 6) for K in range(2, D)],
    correction=Correction(
        r"The minimiser is unique for $K = 1$ with one input channel, where $\mathcal R_1^2$ is strictly convex. For "
        r"$K \ge 2$ only the least cost is unique in general.",
        pointwise_minimiser_is_unique,
        mutants={"twice as convex": {"modulus": 2}},
        examples=lengths,
    ),
    rests_on=["lemma-3"],
    notes=[
        r"The witnesses cover every $2 \le K < D \le 5$. Each has one sample, with label $+1$.",
        "The paper offers this as what its theory suggests, and not as a theorem.",
    ],
)
def minimiser_is_unique(x: Any, predictors: Any, kernels: Any) -> Iterator[Comparison]:
    # The dual point is t x with t > 0, so every w with <w, x> >= 1 costs at least 2 t: these two cost exactly that.
    for w, u in zip(predictors, kernels, strict=True):
        best = optimum([w], [[u]], [x])
        yield premise(equal(exact(w) @ exact(x), 1, "the predictor has unit margin"))
        yield premise(equal(best.value * exact(x), 2 * best.dual[0], "no predictor with unit margin costs less"))
    yield equal(exact(predictors[0]), exact(predictors[1]), "the two minimisers are the same")


@claim(
    "e31-values",
    place="Appendix E.3.1",
    statement=r"On the MNIST task, the max-margin value is $9.32$ for $K = D$ and $2.10$ for $K = 1$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"pointwise": "2.10", "full": "9.32"}],
    correction=Correction(
        r"The two MNIST max-margin values are exchanged: $9.32$ belongs to $K = 1$ and $2.10$ to $K = D$. So read, "
        "they agree with Remark 1 and with Table 1.",
        {"pointwise": "9.32", "full": "2.10"},
        mutants={"both are 9.32": {"full": "9.32"}},
    ),
    rests_on=["remark-1"],
    notes=[
        "No images are needed: on any data, a larger kernel cannot cost more. The values themselves are recomputed "
        "from the images in the recorded part of the gap study."
    ],
)
def printed_values_are_possible(pointwise: str, full: str) -> Iterator[Comparison]:
    rounding = Fraction(1, 100)
    yield at_most(Fraction(full) - rounding, Fraction(pointwise), "the value for K = D is at most that for K = 1")
    for value, trained, size in ((pointwise, "10.28", "1"), (full, "2.72", "D")):
        yield at_most(
            Fraction(value) - rounding, Fraction(trained), f"at K = {size} it is at most Table 1's weight norm"
        )


def neighbours_decide(D: int, lag: int = 1) -> Comparison:
    """With one sample the best kernel maximises |u star x| / |u|, in which x enters only through this sum."""
    u, x = unknowns("u", 2), unknowns("x", D)
    expected = energy(u) * energy(x) + 2 * u[0] * u[1] * (x @ shifted(x, [lag]))
    return equal(D * energy(correlate(u, x)), expected, "D |u ⋆ x|² = |u|² |x|² + 2 u₀ u₁ Σ x[d] x[d+1]")


@claim(
    "ykm-filter-sign",
    place="Appendix B.2",
    statement=r"For one sample $x$ and $K = 2$, the sign of $\langle x, x^\downarrow \rangle$ decides whether the "
    "max-margin kernel is low-pass or high-pass.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 3, "samples": [[1, 1, 0], [1, -1, 0]], "kernels": [[1, 1], [1, -1]]}],
    correction=Correction(
        r"For one sample and $K = 2$, the best kernel is a multiple of $(1, 1)$ if $\sum_d x[d] \, x[d+1]$ is "
        r"positive, and of $(1, -1)$ if it is negative.",
        neighbours_decide,
        mutants={"entries two apart decide": {"lag": 2}},
        examples=lengths,
    ),
    notes=[
        r"This takes $x^\downarrow$ to be the paper's own flip. The remark reports a result of Yun, Krishnan and "
        "Mobahi, whose paper was not consulted."
    ],
)
def flip_decides_the_filter(samples: Any, kernels: Any) -> Iterator[Comparison]:
    samples, kernels = exact(samples), exact(kernels)
    for x, u in zip(samples, kernels, strict=True):
        # A kernel of norm 1 reaches unit margin at the cost 2 / |u star x|.
        t, across = sympy.Symbol("t"), exact([u[1], -u[0]])
        gains = energy(correlate(u, x)), energy(correlate(across, x))
        yield premise(equal(energy(correlate(u + t * across, x)), gains[0] + t**2 * gains[1], "u is stationary"))
        yield premise(less_than(gains[1], gains[0], "u is the only best kernel, up to scale"))
    yield premise(fact(len({sympy.sign(x @ np.flip(x)) for x in samples}) == 1, "⟨x, x↓⟩ has one sign for both"))
    first, second = (sympy.sign(u[0] * u[1]) for u in kernels)
    yield equal(first, second, "both kernels are low-pass (+1), or both high-pass (-1)")
