"""Two slips at the ends of the spectrum, d = 0 and d = D/2, in the formula for K = 2 (Lemma 15)."""

from collections.abc import Iterator
from typing import Any

import sympy

from reports.checking.comparisons import equal, less_than
from reports.checking.model import Correction, claim
from reports.records.report import Comparison
from theory.counterexamples.radicals import exact, optimum, spectrum, unknowns

ALPHA = sympy.Symbol("alpha", real=True)


def cosine(d: int, D: int) -> Any:
    return sympy.cos(2 * sympy.pi * d / D)


@claim(
    "lemma-15-end-cases",
    place="Appendix B.2, proof of Lemma 15",
    statement=r"For even $D$, the denominator $1 + \alpha \cos(2\pi d/D)$ vanishes at $d = 0$ when $\alpha = 1$, and "
    r"at $d = D/2$ when $\alpha = -1$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 2}],
    correction=Correction(
        r"The end cases are exchanged: the denominator vanishes at $d = 0$ when $\alpha = -1$, at $d = D/2$ when "
        r"$\alpha = 1$, and nowhere else. Lemma 15 is not affected.",
        {"alpha_at_zero": -1, "alpha_at_half": 1},
        examples=[{"D": D} for D in range(4, 14, 2)],
        mutants={"both vanish at α = -1": {"alpha_at_half": -1}},
    ),
)
def denominators_vanish(D: int, alpha_at_zero: int = 1, alpha_at_half: int = -1) -> Iterator[Comparison]:
    for alpha, end in ((alpha_at_zero, 0), (alpha_at_half, D // 2)):
        yield equal(1 + alpha * cosine(end, D), 0, f"the denominator at α = {alpha}, d = {end}")
        yield less_than(0, [1 + alpha * cosine(d, D) for d in range(D) if d != end], "the others are positive")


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


folded_claim = claim(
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
