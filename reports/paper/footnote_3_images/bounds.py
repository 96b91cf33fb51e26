"""The results that do hold for images: Lemma 7's bounds, and the closed forms of the SDP's value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from reports import Comparison, at_most, claim, equal, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import image_spectrum, sdp_value, sqrt_ratio
from reports.paper.support.inputs import ABOVE, BELOW
from theory.arithmetic import ball_arrays as balls
from theory.counterexamples.one_channel import CROSS, LATTICE

IMPULSE = np.eye(1, 12).reshape(3, 4)


@claim(
    "lemma-7-2d",
    place="Footnote 3, for Lemma 7",
    statement=r"For images, with $D$ pixels and $K$ taps, the SDP's value lies between $2\sqrt{D/K}\,\lVert w\rVert_2$ "
    r"and $2\sqrt D\,\lVert w\rVert_2$, and between $2\lVert\hat w\rVert_1$ and $2\sqrt{D/K}\,\lVert\hat w\rVert_1$. "
    r"So does $\mathcal R_{K,C}(w)$, for every $C$.",
    evidence="certified",
    theorems=["lemma_7_2d", "lemma_7_2d_any_width"],
    scope="every image, kernel and C",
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
        r"The drawn images test the SDP's value. For $C < \min(K_1, K_2)$ the paper's proof of the fourth bound fails, "
        "as it uses Corollary 6. Another proof, and its test, are in lemma-7-one-channel-2d."
    ],
)
def four_bounds_for_images(w: Array, K1: int, K2: int, scales: Any = (1, 1, 1, 1)) -> Iterator[Comparison]:
    value = sdp_value(w[None], (K1, K2))
    l2, l1 = balls.l2(w), balls.l1(image_spectrum(w))
    ratio = sqrt_ratio(w.size, K1 * K2)
    twice = [2 * ball(scale) for scale in scales]
    yield at_most(twice[0] * ratio * l2, value, "the ℓ2 lower bound")
    yield at_most(value, twice[1] * sqrt_ratio(w.size) * l2, "the ℓ2 upper bound")
    yield at_most(twice[2] * l1, value, "the ℓ1 lower bound")
    yield at_most(value, twice[3] * ratio * l1, "the ℓ1 upper bound")


FORMS = ("K = 1", "K = D", "patterned")


@claim(
    "rest-2d",
    place="Footnote 3, for Lemmas 2, 3 and 17(b) and Theorems 11 and 12",
    statement=r"For images, the SDP's value is $2\sqrt D\,\lVert W\rVert_*$ at $K = 1$ and $2\lVert\hat W\rVert_{2,1}$ "
    r"at $K = D$. It is $2\sqrt{D/K}\,\lVert\hat w\rVert_1$ if the period of $w$ divides the kernel on both axes. "
    r"One channel attains each of these, but for the first, which $\min(R, D)$ channels attain.",
    evidence="certified",
    theorems=["rest_2d", "rest_2d_any_width", "rank_bounds_2d"],
    scope="every image, R, period and C",
    inputs=lambda D1, D2, R: {"w": strategies.multichannel_signals(R, D1, D2), "form": st.sampled_from(FORMS)},
    sizes=lambda profile: dict.fromkeys(("D1", "D2"), (1, profile.pick(3, 4))),
    examples=[{"D1": 2, "D2": 2, "R": 2, "w": np.arange(8.0).reshape(2, 2, 2), "form": form} for form in FORMS],
    mutants={f"{form}: 1% larger": {"inflated": form} for form in FORMS},
    reaches=FORMS,
    rests_on=["theorem-11", "theorem-12", "lemma-17b"],
    notes=[
        "Each certificate also shows strong duality (Proposition 16) for its image, and Lemma 9 is weaker than "
        "channels-suffice-2d. The drawn images test the SDP's value. The numbers of channels rest on the Coq theorems "
        "alone, as do Lemma 8's bound on the rank of $W$ and the rank bounds of the SDP, for images."
    ],
)
def closed_forms_for_images(w: Array, form: str, D1: int, D2: int, R: int, inflated: str = "") -> Comparison:
    label(form)
    if form == "K = 1":
        kernel, half = (1, 1), sqrt_ratio(D1 * D2) * sum(balls.singular_values(w.reshape(R, -1)))
    elif form == "K = D":
        kernel, half = (D1, D2), sum(map(balls.l2, image_spectrum(w).reshape(R, -1).T), arb(0))
    else:
        w, kernel = np.tile(w[:1], (3, 2)), (2 * D1, D2)
        half = sqrt_ratio(w.size, 2 * D1 * D2) * balls.l1(image_spectrum(w))
    return equal(sdp_value(w, kernel), 2 * half * ball(ABOVE if form == inflated else 1), f"the closed form ({form})")
