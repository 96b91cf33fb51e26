"""Lemma 15: the regulariser for K = 2. The paper's formula is evaluated in Arb."""

from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from numerics.arrays import Array
from reports import Comparison, claim, equal
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import regulariser
from reports.paper.support.inputs import ABOVE, GENERIC, ONES, any_length, without_kernel
from theory.arithmetic.ball_arrays import PRECISION, dft, energy, root
from theory.arithmetic.balls import precision

INFIMUM_WIDTH = 1e-9  # far below the width of the enclosure that the infimum is compared with


def least_weighted_power(w: Array, reach: Fraction | int) -> arb:
    """Enclose the infimum of f(alpha) = sum_d |w^_d|^2 / (1 + alpha cos(2 pi d / D)) over |alpha| < reach.

    f is convex, so each point of a bisection bounds the infimum from above by its value, and from below by its tangent.
    """
    with precision(PRECISION):
        power = np.array([energy([x]) for x in dft(w)])
        cosines = np.array([arb.cos_pi_fmpq(fmpq(2 * d, len(w))) for d in range(len(w))])
        end, alpha = ball(reach), arb(0)
        lower, upper = arb(0), arb.pos_inf()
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
