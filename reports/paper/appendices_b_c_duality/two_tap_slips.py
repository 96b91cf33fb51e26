"""Two slips in the text around Lemma 15 (Appendix B.2). Neither affects the lemma."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from reports import Comparison, Correction, claim, equal, fact, less_than, premise
from reports.paper.support.inputs import lengths_from_two
from theory.counterexamples.radicals import correlate, energy, exact, shifted, unknowns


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
        examples=lengths_from_two,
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
