"""The regulariser for K = 1, K = 2 and K = D.

On the left of each equation is an enclosure from the certificate checker and an exact network. On the right is the
paper's formula, evaluated in Arb. Neither side calls the other, nor takes a number from `numerics.closed_forms`.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb, arb, fmpq

from numerics.arrays import Array
from reports import claim, equal, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser, sdp_value
from reports.paper.support.inputs import ABOVE, GENERIC, GENERIC_PAIR, ONES
from reports.records.report import Comparison
from theory.arithmetic.ball_arrays import (
    PRECISION,
    Balls,
    balls,
    conj,
    dft,
    energy,
    l1,
    l2,
    predictor,
    root,
    singular_values,
)
from theory.arithmetic.balls import precision

INFIMUM_WIDTH = 1e-9  # far below the width of the enclosure that the infimum is compared with
KNOWN_BITS = 32  # a modulus with fewer correct bits may be rounding noise, and is not divided by


def any_length(D: int) -> dict[str, Any]:
    return {"w": strategies.signals(D)}


def any_matrix(D: int, R: int) -> dict[str, Any]:
    return {"W": strategies.multichannel_signals(R, D)}


def without_kernel(example: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in example.items() if name != "K"}


@claim(
    "lemma-2",
    place="Lemma 2",
    statement=r"For $K = D$, $\mathcal{R}_{D,1}(w) = 2\|\hat w\|_1$.",
    evidence="certified",
    theorems=["lemma_2"],
    scope="every D",
    inputs=any_length,
    examples=[without_kernel(GENERIC), {"D": 2, "w": np.array([2.0, 1.0])}],
    rests_on=["eq-4"],
    mutants={
        "constant 1% larger": {"c": 2 * ABOVE},
        "already at K = D - 1": {"fewer_taps": 1},
        "no factor 2": {"c": 1},
    },
)
def full_kernel(w: Array, D: int, c: Fraction | int = 2, fewer_taps: int = 0) -> Comparison:
    return equal(regulariser(w, max(1, D - fewer_taps)), ball(c) * l1(dft(w)))


@claim(
    "lemma-3",
    place="Lemma 3",
    statement=r"For $K = 1$, $\mathcal{R}_{1,1}(w) = 2\sqrt{D}\,\|\hat w\|_2 = 2\sqrt{D}\,\|w\|_2$.",
    evidence="certified",
    theorems=["lemma_3"],
    scope="every D",
    inputs=any_length,
    examples=[without_kernel(GENERIC)],
    rests_on=["eq-4"],
    mutants={"constant 1% larger": {"c": 2 * ABOVE}, "also for K = 2": {"taps": 2}},
)
def one_tap(w: Array, D: int, c: Fraction | int = 2, taps: int = 1) -> Iterator[Comparison]:
    for domain, values in (("signal", w), ("Fourier", dft(w))):
        yield equal(regulariser(w, min(taps, D)), ball(c) * arb(D).sqrt() * l2(values), f"{domain} domain")


def least_weighted_power(w: Array, reach: Fraction | int) -> arb:
    """Enclose the infimum of f(alpha) = sum_d |w^_d|^2 / (1 + alpha cos(2 pi d / D)) over |alpha| < reach.

    f is convex, so each point of a bisection bounds the infimum from above by its value, and from below by its tangent.
    """
    with precision(PRECISION):
        power = np.array([energy([x]) for x in dft(w)])
        cosines = np.array([arb.cos_pi_fmpq(fmpq(2 * d, len(w))) for d in range(len(w))])
        end, alpha, lower, upper = ball(reach), arb(0), arb(0), arb.pos_inf()
        for step in range(1, PRECISION // 2):
            denominators = 1 + cosines * alpha
            terms = power / denominators
            value, slope = terms.sum(), -(terms * cosines / denominators).sum()
            lower = lower.max((value - slope * alpha - abs(slope) * end).lower())
            upper = upper.min(value.upper())
            if upper - lower <= INFIMUM_WIDTH * upper:
                break
            alpha += end / 2**step * (-1 if slope.mid() > 0 else 1)
        return lower.union(upper)


@claim(
    "lemma-15",
    place="Lemma 15",
    statement=r"For $K = 2$, $\mathcal{R}_{2,1}(w) = 2\sqrt{D}\,\sqrt{\inf_{-1 < \alpha < 1} \sum_d "
    r"\frac{|\hat w_d|^2}{1 + \alpha\cos(2\pi d / D)}}$.",
    evidence="certified",
    theorems=["lemma_15"],
    scope="every D ≥ 2",
    inputs=any_length,
    sizes={"D": (2, None)},
    examples=[without_kernel(GENERIC), without_kernel(ONES)],
    rests_on=["eq-4"],
    mutants={
        "constant 1% larger": {"c": 2 * ABOVE},
        "alpha within 0.9 is enough": {"reach": Fraction(9, 10)},
        "also for K = 3": {"taps": 3},
    },
)
def two_taps(w: Array, D: int, c: Fraction | int = 2, reach: Fraction | int = 1, taps: int = 2) -> Comparison:
    return equal(regulariser(w, min(taps, D)), ball(c) * root(D * least_weighted_power(w, reach)))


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


def shared_weights(W: Array, share: Fraction) -> tuple[Balls, Balls]:
    """Return U, (R, D), and V, (D,), with V^ = n^share and U^ = W^ / V^ for n[d] = |W^[d, :]|, reading 0 / 0 as 0."""
    U_hat, V_hat = [], []
    for row in dft(W).T:
        size = l2(row)
        if size > 0 and size.rel_accuracy_bits() > KNOWN_BITS:
            U_hat.append(row / size ** ball(share))
            V_hat.append(size ** ball(share))
        else:
            # Whether or not n is exactly 0, |U^| <= n^(1 - share) and V^ <= n^share.
            label("a vanishing frequency")
            u, v = (arb(0, (size.upper() ** ball(power)).upper()) for power in (1 - share, share))
            U_hat.append(np.full(len(row), acb(u, u)))
            V_hat.append(v)
    return conj(dft(conj(balls(U_hat).T))), conj(dft(V_hat))


@claim(
    "eq-30",
    place="Eq. 30",
    statement=r"For $K = D$, with $n_d = \|\hat W[d, :]\|_2$, the weights $\hat U_r[d] = \hat W[d, r] / \sqrt{n_d}$ "
    r"and $\hat V[d] = \sqrt{n_d}$ (zero if $n_d = 0$) are real, realise $W$, and cost the SDP's value.",
    evidence="certified",
    theorems=["eq_30"],
    scope="every D and R",
    inputs=any_matrix,
    examples=[without_kernel(GENERIC_PAIR), {"D": 4, "R": 2, "W": np.ones((2, 4))}],
    rests_on=["eq-11"],
    reaches=["a vanishing frequency"],
    mutants={"V takes the power 0.4 of n": {"share": Fraction(2, 5)}, "U conjugated": {"conjugate": True}},
)
def group_sparse_weights(
    W: Array, D: int, share: Fraction = Fraction(1, 2), conjugate: bool = False
) -> Iterator[Comparison]:
    with precision(PRECISION):
        U, V = shared_weights(W, share)
        U = U[:, -np.arange(D)] if conjugate else U
        weights, realised = np.vstack([U, V]), predictor(U[None], V[None])
    yield equal(weights, conj(weights), "real")
    yield equal(realised, balls(W), "realises W")
    yield equal(energy(weights), sdp_value(W, D), "optimal")
