"""Theorems 11 and 12: the regulariser for K = 1 and for K = D. The paper's formulas are evaluated in Arb."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

from flint import arb

from numerics.arrays import Array
from reports import Comparison, Correction, claim, equal
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import ABOVE, GENERIC_PAIR, any_matrix, without_kernel
from reports.paper.support.symbolic import group_norm_formula
from theory.arithmetic.ball_arrays import PRECISION, Balls, dft, l1, l2, singular_values
from theory.arithmetic.balls import precision


def nuclear(matrix: Any) -> arb:
    return sum(singular_values(matrix), arb(0))


@claim(
    "theorem-11",
    place="Theorem 11",
    statement=r"For $K = 1$ and $C \ge \min(R, D)$, $\mathcal{R}_{1,C,R}(W) = 2\sqrt{D}\,\|W\|_* = "
    r"2\sqrt{D}\,\|\hat W\|_*$, the nuclear norm.",
    evidence="certified",
    theorems=["theorem_11", "theorem_11_well_defined"],
    scope="every D, R and C ≥ min(R, D)",
    inputs=any_matrix,
    sizes=lambda profile: {"R": (1, profile.pick(4, 6))},
    examples=[without_kernel(GENERIC_PAIR)],
    rests_on=["eq-11"],
    mutants={"constant 1% larger": {"c": 2 * ABOVE}, "the Frobenius norm": {"norm": l2}},
)
def nuclear_norm(
    W: Array, D: int, R: int, c: Fraction | int = 2, norm: Callable[[Any], arb] = nuclear
) -> Iterator[Comparison]:
    for domain, values in (("signal", W), ("Fourier", dft(W))):
        yield equal(regulariser(W, 1, min(R, D)), ball(c) * arb(D).sqrt() * norm(values), f"{domain} domain")


def group_norm(spectrum: Balls) -> arb:
    """The sum over frequencies of the norm over input channels, for an array of shape (R, D)."""
    return sum(map(l2, spectrum.T), arb(0))


@claim(
    "theorem-12",
    place="Theorem 12",
    statement=r"For $K = D$ and any $C \ge 1$, $\mathcal{R}_{D,C,R}(W) = 2\sum_d \|\hat W[d, :]\|_2$.",
    evidence="certified",
    theorems=["theorem_12"],
    scope="every D, R and C",
    inputs=any_matrix,
    examples=[without_kernel(GENERIC_PAIR)],
    rests_on=["eq-30", "d4-dual-claim"],
    notes=["This is the corrected reading: see theorem-12-as-printed."],
    mutants={
        "no factor 2": {"c": 1},
        "constant 1% larger": {"c": 2 * ABOVE},
        "the l1 norm of all entries": {"norm": l1},
    },
)
def group_sparse_norm(W: Array, D: int, c: Fraction | int = 2, norm: Callable[[Balls], arb] = group_norm) -> Comparison:
    with precision(PRECISION):
        formula = ball(c) * norm(dft(W))
    return equal(regulariser(W, D), formula)


@claim(
    "theorem-12-as-printed",
    place="Theorem 12",
    statement=r"For $K = D$, $\mathcal{R}_{D,C,R}(W)$ is $\sum_d \lVert \hat W[d, :] \rVert_2$, the sum that "
    "ends the printed formula.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": [[1]]}, {"w": [[3, 0], [0, 4]]}],
    correction=Correction(
        "The sum takes a factor $2$, as the middle of the same formula and the proof have it. See theorem-12.",
        {"factor": 2},
        theorems=["theorem_12"],
        scope="every D, R and C",
        mutants={"a factor 4": {"factor": 4}},
    ),
    rests_on=["theorem-12"],
)
def printed_group_norm(w: Any, factor: int = 1) -> Comparison:
    return group_norm_formula(w, by_frequency=True, factor=factor)
