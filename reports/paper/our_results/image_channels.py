"""What few output channels can do for images: how many attain the SDP's value, and what one costs at most."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from importlib import resources
from typing import Any

import numpy as np
from flint import arb

from numerics.arrays import Array
from numerics.norm import induced_norm
from reports import Comparison, at_most, cached, claim, fact, label, less_than, premise, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attains_the_sdp, image_spectrum, sdp_value, solver_tolerance, sqrt_ratio
from reports.paper.support.inputs import BELOW
from reports.unconverged import best_reached
from theory import Enclosure, NotConverged, check_certificate
from theory.architecture import Architecture
from theory.arithmetic import ball_arrays as balls
from theory.certificates.problem import Problem
from theory.counterexamples.one_channel import CROSS, LATTICE

NEEDS_THREE = ((-1, 1, -1, 1, 1), (0, -1, 0, 1, 1), (-1, -1, 1, 1, 0), (0, -1, 1, 0, -1), (-1, 1, -1, 1, 0))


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


@cache
def two_channel_cost() -> Enclosure:
    """Check the stored certificate, which came from `induced_norm(NEEDS_THREE, 3, channels=2, tol=3.85e-4)`."""
    return check_certificate(json.loads(resources.files(__package__).joinpath("two_channels.json").read_bytes()))


@claim(
    "channels-2d-sharp",
    place="Beyond footnote 3",
    source="ours",
    statement=r"With a $3 \times 3$ kernel, two channels do not always attain the SDP's value, so $\min(K_1, K_2)$ "
    r"cannot be lowered there.",
    evidence="certified",
    theorems=["channels_2d_sharp"],
    scope="an image of size 5x5",
    examples=[{"w": np.array([NEEDS_THREE], dtype=float)}],
    mutants={"two channels cost 0.1% more": {"ratio": Fraction(1001, 1000)}},
    rests_on=["channels-suffice-2d"],
    notes=[
        r"For a $5 \times 5$ image with entries $0$ and $\pm1$, the SDP's value is under $35.8606$ and two channels "
        r"cost more than $35.8615$. The second bound is a stored certificate, which this run checks: a tree of cones "
        "that covers every pair of kernels, with a dual point for each cone.",
        "Coq's theorem is for another image, whose tree has 60 cones and so compiles quickly.",
    ],
)
def two_channels_fall_short(w: Array, ratio: Fraction = Fraction(1)) -> Iterator[Comparison]:
    two, sdp = two_channel_cost(), sdp_value(w, 3)
    asked = Problem("induced_norm", Architecture.of(w.shape, 3), w, channels=2)
    yield premise(fact(two.problem == asked, "the certificate is for this image and two channels"))
    yield less_than(sdp, Fraction("35.8606"), "the SDP's value")
    yield less_than(Fraction("35.8615") * ratio, two, "the least cost with two channels")


@cached
def one_channel_cost(w: Array, kernel: tuple[int, int]) -> arb:
    """Enclose R_{K,1}(w) between the SDP's value and the cost of the best network that a local search finds."""
    result, _ = best_reached(lambda: induced_norm(w, kernel, channels=1, max_leaves=1, tol=solver_tolerance()))
    proof = check_certificate(result.certificate())
    if proof.problem.tolerance:
        raise NotConverged("the network that was found realises w only to rounding")
    return ball(proof)


@claim(
    "lemma-7-one-channel-2d",
    place="Beyond footnote 3",
    source="ours",
    statement=r"For images, one channel already meets the last bound of Lemma 7, with no ceiling: "
    r"$\mathcal R_{K,1}(w) \le 2\sqrt{D/K}\,\lVert\hat w\rVert_1$.",
    evidence="certified",
    inputs=lambda D1, K1, D2, K2: {"w": strategies.signals(D1, D2)},
    examples=[{"D1": 3, "D2": 4, "K1": 2, "K2": 3, "w": np.ones((3, 4))}]
    + [{"D1": len(w), "D2": len(w), "K1": 2, "K2": 2, "w": np.array(w, dtype=float)} for w in (CROSS, LATTICE)],
    mutants={"constant 1% smaller": {"scale": BELOW}},
    rests_on=["lemma-7-2d"],
    argument=[
        r"For each frequency $f$, let $x_f$ be its Fourier vector, cut to the $K$ taps and scaled to length 1. Put "
        r"$p_f = |\hat w_f| / \lVert\hat w\rVert_1$. With the best linear layer, a unit kernel $u$ costs the bound "
        r"times the square root of $\sum_f p_f^2 / |\langle u, x_f\rangle|^2$. So we need a real $u$ for which this "
        r"sum is at most 1.",
        r"If $f = -f$, then $x_f$ is real. Otherwise $f$ and $-f$ give equal terms. A phase turns $x_f$ into $a + ib$ "
        r"with $|a|^2 \ge 1/2$, so for $v = a/|a|$ the two terms add to at most $(2p_f)^2 / \langle u, v\rangle^2$. "
        r"The sum is therefore at most $\sum_j q_j^2 / \langle u, v_j\rangle^2$, for real unit vectors $v_j$ and "
        r"weights $q_j$ that add to 1.",
        r"Some unit $u$ makes that at most 1. This is the weighted strong polarization inequality of Galicer, "
        r"Ortega-Moreno and Pinasco (arXiv 2606.02567, Theorem 1).",
    ],
    theorems=["lemma_7_2d_any_width"],
    scope="every image and kernel",
    notes=["Coq proves that inequality too. Each drawn image gets a one-channel network whose cost is proved."],
)
def one_channel_meets_the_bound(w: Array, K1: int, K2: int, scale: Any = 1) -> Comparison:
    bound = 2 * ball(scale) * sqrt_ratio(w.size, K1 * K2) * balls.l1(image_spectrum(w))
    return at_most(one_channel_cost(w, (K1, K2)), bound, "the bound")
