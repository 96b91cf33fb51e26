"""The formulas in the slides of a talk on the paper."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from reports import Comparison, Correction, claim, equal
from reports.paper.appendices_b_c_duality.two_tap_slips import cosine
from reports.paper.support.identities import Algebra
from reports.paper.support.symbolic import given_or_any, group_norm_formula, pairing
from reports.strategies import every_size
from theory.counterexamples.radicals import ExactNetwork, exact, optimum, spectrum, unknowns


@claim(
    "slides-beta",
    place="Slides, linear convolutional network",
    source="talk",
    statement=r"The network with kernel $u$ and readout $v$ realises $u \star v^\downarrow$, in the talk's notation: "
    r"the signal stands before $\star$, and $v^\downarrow[d] = v[-d]$.",
    evidence="symbolic",
    theorems=["slides_beta"],
    scope="every D and K",
    examples=every_size,
    mutants={"with the paper's flip": {"offset": 0}, "with the kernel before ⋆, as in the paper": {"order": -1}},
    rests_on=["eq-3"],
    notes=["It looks wrong only if it is read with the paper's definitions, which is no error of the talk."],
)
def one_flip_is_enough(D: int, K: int, offset: int = 1, order: int = 1) -> Comparison:
    algebra = Algebra(D, u=(K,), v=(D,))
    u, v = algebra.unknowns
    operands = np.roll(np.flip(v), offset), np.concatenate([u, np.zeros(D - K, dtype=object)])
    return algebra.identity(algebra.star(*operands[::order]), algebra.predictor(u[:, None], v[:, None]))


@claim(
    "slides-sdp-constraint",
    place="Slides, SDP relaxation",
    source="talk",
    statement=r"The SDP's constraints are $\langle A_i, W \rangle = \hat\beta_i$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 1, "K": 1, "u": [1], "v": [1]}],
    correction=Correction(
        r"$\langle A_i, W \rangle = 2 \operatorname{Re} \hat\beta_i$, and the imaginary parts need constraints of "
        "their own, as in eq. 8.",
        {"other": np.conjugate},
        theorems=["eq_8"],
        scope="every D and K",
        examples=[{"D": D, "K": K} for D in range(1, 5) for K in range(1, D + 1)],
        mutants={"twice the coefficient, real or not": {"other": lambda beta: beta}},
    ),
    rests_on=["eq-8"],
)
def lifted_constraint(D: int, K: int, u: Any = None, v: Any = None, other: Any = lambda beta: 0) -> Comparison:
    u, v = given_or_any("u", u, K), given_or_any("v", v, D)
    beta = spectrum(ExactNetwork.of((u, v)).predictor[0])
    left = exact([pairing(unit, u, v) for unit in exact(np.eye(D, dtype=int).tolist())])
    return equal(left, beta + other(beta), "the constraint at each frequency")


@claim(
    "slides-group-norm",
    place="Slides, several input channels",
    source="talk",
    statement=r"For $K = D$ the induced regulariser is $2 \sum_d \sum_r \lVert \hat\beta[:, r] \rVert_2$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": [[3], [4]]}, {"w": [[3, 0], [0, 4]]}],
    correction=Correction(
        r"For $K = D$ the regulariser is $2 \sum_d \lVert \hat\beta[d, :] \rVert_2$: one norm across the input "
        "channels at each frequency, as in Theorem 12.",
        {"by_frequency": True},
        theorems=["theorem_12"],
        scope="every D, R and C",
        mutants={"no factor 2": {"factor": 1}},
    ),
    rests_on=["theorem-12"],
)
def slides_group_norm(w: Any, by_frequency: bool = False, factor: int = 2) -> Comparison:
    return group_norm_formula(w, by_frequency, factor)


ALPHA = sympy.Symbol("alpha", real=True)


def folded_sum(power: Any, D: int, end_weight: int) -> Any:
    """The slides' sum over j <= D/2, for |w^_j|^2 = power[j] and D a multiple of 4."""
    weights = [end_weight] + [2] * (D // 2 - 1) + [end_weight]
    signs = [-1] * (D // 4) + [0] + [1] * (D // 4)
    return sum(weights[j] * power[j] / (1 + signs[j] * ALPHA * abs(cosine(j, D))) for j in range(D // 2 + 1))


def folded_formula(w: Any, u: Any, end_weight: int = 2) -> Comparison:
    D = len(w)
    total = folded_sum([sympy.expand(x * x.conjugate()) for x in spectrum(exact(w))], D, end_weight)
    # Each term is convex on (-1, 1), so the least value is at a stationary point or is the limit at an end.
    slope = sympy.Poly(sympy.numer(sympy.cancel(total.diff(ALPHA))), ALPHA)
    candidates = [total.subs(ALPHA, root) for root in slope.real_roots() if -1 < root < 1]
    candidates += [total.limit(ALPHA, -1, "+"), total.limit(ALPHA, 1, "-")]
    return equal(2 * sympy.sqrt(D * min(candidates)), optimum([w], [[u]], [w]).value, "the folded formula gives R₂(w)")


def folding_is_exact(D: int, w: Any = None, u: Any = None, end_weight: int = 1) -> Iterator[Comparison]:
    power = unknowns("p", D // 2 + 1)
    whole = sum(power[min(d, D - d)] / (1 - ALPHA * cosine(d, D)) for d in range(D))
    yield equal(folded_sum(power, D, end_weight), whole, "the folded sum is the whole sum, for every spectrum")
    if w is not None:
        yield folded_formula(w, u, end_weight)


slides_k2_folded = claim(
    "slides-k2-folded",
    place="Slides, small filter sizes",
    source="talk",
    statement=r"The sum in the formula for $\mathcal R_2$ can be folded onto $0 \le j \le D/2$ with weight $2$ on "
    "every term.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 4, "w": [1, 1, 1, 1], "u": [1, 1]}, {"D": 4, "w": [1, 0, 0, 0], "u": [1, 0]}],
    correction=Correction(
        r"In the folded sum for $K = 2$, the terms $j = 0$ and $j = D/2$ have no conjugate partner, so their weight "
        "is $1$. The split at $D/4$ also needs $D$ to be a multiple of $4$.",
        folding_is_exact,
        examples=[{"D": D} for D in (8, 12)],
        mutants={"the two ends are left out": {"end_weight": 0}},
    ),
    rests_on=["lemma-15"],
)(folded_formula)
