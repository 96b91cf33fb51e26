"""Zero padding and strides, which the paper does not treat: how many channels attain the SDP, in 1-D."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics.arrays import Array
from reports import Claim, Comparison, Correction, Profile, at_most, claim, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attains_the_sdp, sdp_value, solved
from reports.paper.support.inputs import OVERLAP, UNIT_PAIR, case
from theory import NotConverged
from theory.architecture import Architecture
from theory.arithmetic.ball_arrays import balls, energy, l2
from theory.certificates.patches import pool_denominator, unscaled_predictor
from theory.counterexamples.channel_counts import optimal_channels, stored_witness
from theory.counterexamples.inequalities import InvalidProof
from theory.networks import rationals

MISS = 1e-9
"""How far a network's predictor may lie from w, relative to |w|: room for rounding, and far less than the cost has."""

NEARLY = (
    r"With these layers the equations for the readout need not be solvable once the kernels are rounded. So each drawn "
    r"$W$ gets a network whose predictor is proved to lie within $10^{-9}$ of it, at a cost that meets a dual bound. "
    "The mutants fall to a proof, not to a failed search."
)


def network_cost(w: Array, K: int, channels: int, **geometry: Any) -> arb:
    """Enclose the least cost of `channels` channels, for predictors within MISS of w. It can lie just below w's own."""
    target, network = np.atleast_2d(w), solved(w, K, **geometry).network()
    net = Architecture.of(target.shape, K, **geometry)
    sums = balls(unscaled_predictor(net, rationals(network.conv), rationals(network.linear)))
    realised = sums / (pool_denominator(net) * arb(net.pixels).sqrt())
    if network.channels > channels or not l2(realised - balls(target)) <= ball(MISS) * l2(target):
        raise NotConverged(f"no network for w was built with at most {channels} channels")
    return sdp_value(w, K, **geometry).union(energy(network.conv) + energy(network.linear))


def sizes(profile: Profile) -> dict[str, tuple[int, int]]:
    return {"D": (1, profile.pick(12, 20)), "K": (1, profile.pick(6, 8))}


def padded(*paddings: str) -> Callable[..., dict[str, Any]]:
    return lambda D, K, R: {"W": strategies.multichannel_signals(R, D), "padding": st.sampled_from(paddings)}


@claim(
    "channels-suffice-full",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with $K - 1$ zeros after the signal, as in “full” padding and in Table 5, $C \ge R$ channels "
    "attain the SDP's value.",
    evidence="certified",
    theorems=["channels_suffice_full"],
    scope="every D, K and R",
    inputs=padded("full", "after"),
    sizes=sizes,
    examples=[
        OVERLAP | {"padding": "after"},
        UNIT_PAIR | {"padding": "full"},
        case([[0, 1, 1, 0]], 2) | {"padding": "full"},
    ],
    mutants={"R - 1 channels": {"fewer": 1}, "with no zeros after it too": {"padding": "valid"}},
    reaches=["full", "after"],
    rests_on=["conjecture-10"],
    argument=[
        "Follow the proof of Conjecture 10. When a readout moves one place later, its last entry falls off the end. "
        "That entry met the signal through tap $0$ alone, which is zero in this channel, so the predictor is kept."
    ],
    notes=[NEARLY],
)
def zeros_after_the_signal(W: Array, K: int, R: int, padding: str, fewer: int = 0) -> Comparison:
    label(padding)
    return attains_the_sdp(W, K, R - fewer, network_cost, padding=(0, K - 1) if padding == "after" else padding)


@claim(
    "channels-suffice-valid-same",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with “valid” or “same” padding, $C \ge R + 1$ channels attain the SDP's value.",
    evidence="certified",
    theorems=["channels_suffice_valid_same"],
    scope="every D, K and R, and any zero padding",
    inputs=padded("valid", "same"),
    sizes=sizes,
    examples=[case([[0, 1, 1, 0]], 2) | {"padding": "valid"}, case([[1, 0, 1, 0, 1]], 3) | {"padding": "same"}],
    mutants={
        "R channels, for “valid”": {"spare": 0, "padding": "valid"},
        "R, for “same”": {"spare": 0, "padding": "same"},
    },
    reaches=["valid", "same"],
    rests_on=["conjecture-10"],
    argument=[
        "Follow the proof of Conjecture 10, but mix the channels so that tap $0$ and the readout's last entry, which "
        "are $R + 1$ rows together, vanish in all channels but $R + 1$. In the others, nothing falls off the end."
    ],
    notes=[NEARLY],
)
def any_zeros(W: Array, K: int, R: int, padding: str, spare: int = 1) -> Comparison:
    label(padding)
    return attains_the_sdp(W, K, R + spare, network_cost, padding=padding)


def strided(D: int, K: int, R: int) -> dict[str, Any]:
    return {
        "W": strategies.multichannel_signals(R, D),
        "s": st.sampled_from([s for s in range(1, D + 1) if D % s == 0]),
    }


@claim(
    "channels-suffice-stride",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with circular padding and a stride $s$ that divides $D$, $C \ge R \min(s, K)$ channels attain "
    "the SDP's value, for every $W$ that is zero on the pixels that no tap reads.",
    evidence="certified",
    theorems=["channels_suffice_stride"],
    scope="every D, K, R and stride that divides D",
    inputs=strided,
    sizes=sizes,
    examples=[
        case([[1, 0, 0, 1]], 2) | {"s": 2},
        UNIT_PAIR | {"s": 1},
        case([[3, -1, 2, 0, 1, 4]], 2) | {"s": 3},
        case([[0, -3, 0, -3], [3, 0, 3, 0]], 4) | {"s": 2},
    ],
    mutants={
        "R channels, as at stride 1": {"enough": lambda R, s, K: R},
        "min(s, K), whatever R": {"enough": lambda R, s, K: min(s, K)},
    },
    reaches=["1 < s <= K", "s > K"],
    rests_on=["conjecture-10"],
    argument=[
        r"Follow the proof of Conjecture 10. Moving a readout by one place now moves its kernels by $s$ taps, so it is "
        r"the first $\min(s, K)$ taps that are cleared, in all channels but $R \min(s, K)$."
    ],
    notes=[NEARLY],
)
def strides(W: Array, D: int, K: int, R: int, s: int, enough: Any = lambda R, s, K: R * min(s, K)) -> Comparison:
    label("1 < s <= K", 1 < s <= K)
    label("s > K", s > K)
    return attains_the_sdp(W * (np.arange(D) % s < K), K, enough(R, s, K), network_cost, stride=s)


def channels_attain(
    w: Any, K: int, padding: str = "circular", stride: int = 1, channels: int = 1
) -> Iterator[Comparison]:
    witness = stored_witness([w], Architecture.of((1, len(w)), K, padding, stride))
    if witness is None:
        raise InvalidProof(f"no dual point is stored for {w}")
    value, needed = optimal_channels(witness)
    yield at_most(needed, channels, f"the channels that every network at the SDP's cost of {value} has, against C")


def fails_with(id: str, layer: str, witnesses: list[dict[str, Any]], costs: str, rests_on: str) -> Claim:
    return claim(
        id,
        place="Beyond Theorem 4",
        source="ours",
        statement=f"In 1-D with {layer} too, one channel attains the SDP's value for one input channel.",
        evidence="symbolic",
        theorems=[f"{id.replace('-', '_')}_fails"],
        scope="a counterexample",
        witnesses=witnesses,
        correction=Correction("Two channels attain it.", {"channels": 2}, mutants={"one fewer": {"channels": 1}}),
        rests_on=[rests_on],
        notes=[
            "This is no error of the paper, whose theorems are for circular padding at stride 1.",
            f"{costs} An exact dual point leaves only one optimal $Z$, and its rank is 2.",
        ],
    )(channels_attain)


COUNTEREXAMPLES = [
    fails_with(
        "theorem-4-valid",
        "“valid” padding",
        [{"w": w, "K": 2, "padding": "valid"} for w in ([0, 1, 1, 0], [1, 0, 1])],
        r"The SDP's value for $(0, 1, 1, 0)$ is $16/3$, and for $(1, 0, 1)$ it is $4\sqrt3$.",
        "channels-suffice-valid-same",
    ),
    fails_with(
        "theorem-4-same",
        "“same” padding",
        [{"w": [1, 0, 1, 0, 1], "K": 3, "padding": "same"}],
        r"The SDP's value is $10\sqrt5/3$.",
        "channels-suffice-valid-same",
    ),
    fails_with(
        "theorem-4-stride",
        "circular padding and stride 2",
        [{"w": [1, 0, 0, 1], "K": 2, "stride": 2}],
        "The SDP's value is $8$.",
        "channels-suffice-stride",
    ),
]
