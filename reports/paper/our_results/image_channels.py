"""How many output channels attain the SDP's value for images."""

from typing import Any

import numpy as np

from numerics.arrays import Array
from reports import Comparison, claim, label, strategies
from reports.paper.support.enclosures import attains_the_sdp
from theory.counterexamples.one_channel import CROSS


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
