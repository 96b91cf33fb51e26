"""What can be said beyond the paper about the SDP's value: a sharper Lemma 7, and the results that hold for images."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from reports import strategies
from reports.checking.comparisons import at_most, ball, equal
from reports.checking.model import cached, claim, label
from reports.paper.support.constructions import nudged_channel
from reports.paper.support.enclosures import attained, attains_the_sdp, regulariser, sdp_value, solved
from reports.paper.support.inputs import ABOVE, BELOW
from reports.records.report import Comparison
from theory.arithmetic import ball_arrays as balls
from theory.counterexamples.one_channel import CROSS, LATTICE


def root(numerator: int, denominator: int = 1) -> arb:
    return ball(Fraction(numerator, denominator)).sqrt()


def image_spectrum(w: Array) -> balls.Balls:
    """The unitary DFT of the last two axes."""
    return balls.dft(balls.dft(w).swapaxes(-1, -2)).swapaxes(-1, -2)


@claim(
    "lemma-7-no-ceiling",
    place="Beyond Lemma 7",
    source="ours",
    statement=r"The last bound of Lemma 7 needs no ceiling: "
    r"$\mathcal R_{K,C}(w) \le 2\sqrt{D/K}\,\lVert\hat w\rVert_1$, "
    "with equality for a constant $w$ at every $K$.",
    evidence="certified",
    theorems=["lemma_7_no_ceiling"],
    scope="every D, K and C",
    inputs=lambda D, K: {"w": strategies.signals(D)},
    examples=[{"D": D, "K": K, "w": np.ones(D)} for D in (5, 13) for K in (1, 2, 3, D)],
    mutants={
        "constant 1% smaller": {"factor": lambda D, K: root(D, K) * ball(BELOW)},
        "floor for D/K": {"factor": lambda D, K: root(D // K)},
        "equality with the ceiling": {"factor": lambda D, K: root(-(-D // K))},
    },
    reaches=["K does not divide D"],
    rests_on=["eq-22", "theorem-4"],
    notes=[r"Proof: in eq. 22, let $x$ point along row $d$ of $\bar F_K$. This gives $|\lambda_d| \le \sqrt{D/K}$."],
)
def fourier_l1_bound(w: Array, D: int, K: int, factor: Any = root) -> Iterator[Comparison]:
    label("K does not divide D", D % K)
    value, bound = regulariser(w, K), 2 * factor(D, K) * balls.l1(balls.dft(w))
    yield at_most(value, bound, "the bound")
    if (w == w[0]).all():
        yield equal(value, bound, "equality for a constant")


@cached
def one_channel_cost(w: Array, kernel: tuple[int, int]) -> arb:
    """Enclose R_{K,1}(w) between the SDP's value and the cost of the best network found, made exact."""
    return attained(w, kernel, lambda: nudged_channel(w, solved(w, kernel).network(channels=1).conv), channels=1)


IMPULSE = np.eye(1, 12).reshape(3, 4)


@claim(
    "lemma-7-2d",
    place="Footnote 3, for Lemma 7",
    statement=r"For images, with $D$ pixels and $K$ taps, the SDP's value lies between $2\sqrt{D/K}\,\lVert w\rVert_2$ "
    r"and $2\sqrt D\,\lVert w\rVert_2$, and between $2\lVert\hat w\rVert_1$ and $2\sqrt{D/K}\,\lVert\hat w\rVert_1$.",
    evidence="certified",
    theorems=["lemma_7_2d"],
    scope="every image and kernel",
    inputs=lambda D1, K1, D2, K2: {"w": strategies.signals(D1, D2)},
    examples=[{"D1": 3, "D2": 4, "K1": 2, "K2": 3, "w": w} for w in (IMPULSE, np.ones((3, 4)))]
    + [{"D1": len(w), "D2": len(w), "K1": 2, "K2": 2, "w": np.array(w, dtype=float)} for w in (CROSS, LATTICE)],
    mutants={
        "ℓ2 lower bound 1% larger": {"scales": (ABOVE, 1, 1, 1)},
        "ℓ2 upper bound 1% smaller": {"scales": (1, BELOW, 1, 1)},
        "ℓ1 lower bound 1% larger": {"scales": (1, 1, ABOVE, 1)},
        "ℓ1 upper bound 1% smaller": {"scales": (1, 1, 1, BELOW)},
    },
    rests_on=["lemma-7-no-ceiling", "channels-suffice-2d"],
    notes=[
        r"So all four bound $\mathcal R_{K,C}$ once $C \ge \min(K_1, K_2)$, and the first three bound it for every "
        "$C$. For fewer channels no proof of the fourth is known here, as the paper's uses Corollary 6. Each drawn "
        "image gets a one-channel network that meets it, with the paper's ceiling."
    ],
)
def four_bounds_for_images(w: Array, K1: int, K2: int, scales: Any = (1, 1, 1, 1)) -> Iterator[Comparison]:
    value, l2, l1, ratio = sdp_value(w[None], (K1, K2)), balls.l2(w), balls.l1(image_spectrum(w)), root(w.size, K1 * K2)
    twice = [2 * ball(scale) for scale in scales]
    yield at_most(twice[0] * ratio * l2, value, "the ℓ2 lower bound")
    yield at_most(value, twice[1] * root(w.size) * l2, "the ℓ2 upper bound")
    yield at_most(twice[2] * l1, value, "the ℓ1 lower bound")
    yield at_most(value, twice[3] * ratio * l1, "the ℓ1 upper bound")
    ceiling = root(-(-w.size // (K1 * K2)))
    yield at_most(one_channel_cost(w[None], (K1, K2)), 2 * ceiling * l1, "the paper's ℓ1 upper bound, for one channel")


@claim(
    "channels-suffice-2d",
    place="Beyond footnote 3",
    source="ours",
    statement=r"For images with $R$ input channels, $C \ge R \min(K_1, K_2)$ output channels attain the SDP's value.",
    evidence="certified",
    theorems=["channels_suffice_2d"],
    scope="every image, kernel and R",
    inputs=lambda D1, K1, D2, K2, R: {"w": strategies.multichannel_signals(R, D1, D2)},
    examples=[
        {"D1": 3, "D2": 3, "K1": 2, "K2": 2, "R": 1, "w": np.array([CROSS], dtype=float)},
        {"D1": 3, "D2": 4, "K1": 2, "K2": 3, "R": 2, "w": np.arange(24.0).reshape(2, 3, 4) ** 2 % 7},
        {"D1": 1, "D2": 2, "K1": 1, "K2": 1, "R": 2, "w": np.eye(2)[:, None]},
    ],
    mutants={
        "one channel fewer": {"enough": lambda R, K1, K2: R * min(K1, K2) - 1},
        "R channels, as in 1-D": {"enough": lambda R, K1, K2: R},
        "min(K₁, K₂) channels, whatever R": {"enough": lambda R, K1, K2: min(K1, K2)},
    },
    reaches=["several inputs, and both kernel sides above 1"],
    rests_on=["conjecture-10", "eq-22"],
    argument=[
        r"Follow the proof of Conjecture 10, but count the delay along the kernel's longer axis, and let $U[k]$ hold "
        r"all the taps at position $k$ of that axis. $U[0]$ then has $R \min(K_1, K_2)$ rows, and the rest is the same."
    ],
    notes=[
        "Each drawn predictor gets a rational network with that many channels that realises it exactly, and a dual "
        "bound that meets the network's cost. The mutants fall to a proof, not to a failed search."
    ],
)
def channels_suffice(w: Array, K1: int, K2: int, R: int, enough: Any = lambda R, K1, K2: R * min(K1, K2)) -> Comparison:
    label("several inputs, and both kernel sides above 1", min(R, K1, K2) > 1)
    return attains_the_sdp(w, (K1, K2), enough(R, K1, K2))


FORMS = ("K = 1", "K = D", "patterned")


@claim(
    "rest-2d",
    place="Footnote 3, for Lemmas 2, 3 and 17(b) and Theorems 11 and 12",
    statement=r"For images, the SDP's value is $2\sqrt D\,\lVert W\rVert_*$ at $K = 1$ and $2\lVert\hat W\rVert_{2,1}$ "
    r"at $K = D$. It is $2\sqrt{D/K}\,\lVert\hat w\rVert_1$ if the period of $w$ divides the kernel on both axes.",
    evidence="certified",
    theorems=["rest_2d"],
    scope="every image, R and period",
    inputs=lambda D1, D2, R: {"w": strategies.multichannel_signals(R, D1, D2), "form": st.sampled_from(FORMS)},
    sizes=lambda profile: dict.fromkeys(("D1", "D2"), (1, profile.pick(3, 4))),
    examples=[{"D1": 2, "D2": 2, "R": 2, "w": np.arange(8.0).reshape(2, 2, 2), "form": form} for form in FORMS],
    mutants={f"{form}: 1% larger": {"inflated": form} for form in FORMS},
    reaches=FORMS,
    rests_on=["theorem-11", "theorem-12", "lemma-17b"],
    notes=[
        "Each certificate also shows strong duality (Proposition 16) for its image, and Lemma 9 is weaker than "
        "channels-suffice-2d. Lemma 8, the rank bounds and the channel counts of these closed forms are not checked "
        "again for images; their proofs do not use Lemma 5."
    ],
)
def closed_forms_for_images(w: Array, form: str, D1: int, D2: int, R: int, inflated: str = "") -> Comparison:
    label(form)
    if form == "K = 1":
        kernel, half = (1, 1), root(D1 * D2) * sum(balls.singular_values(w.reshape(R, -1)))
    elif form == "K = D":
        kernel, half = (D1, D2), sum(map(balls.l2, image_spectrum(w).reshape(R, -1).T), arb(0))
    else:
        w, kernel = np.tile(w[:1], (3, 2)), (2 * D1, D2)
        half = root(w.size, 2 * D1 * D2) * balls.l1(image_spectrum(w))
    return equal(sdp_value(w, kernel), 2 * half * ball(ABOVE if form == inflated else 1), f"the closed form ({form})")
