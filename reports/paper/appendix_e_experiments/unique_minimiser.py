"""The max-margin predictor need not be unique (Appendix E.1)."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy

from reports import Comparison, Correction, claim, equal, premise
from reports.paper.support.inputs import lengths_from_two
from theory.counterexamples.radicals import ExactNetwork, energy, exact, optimum, unknowns

HALF = Fraction(1, 2)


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
        examples=lengths_from_two,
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
