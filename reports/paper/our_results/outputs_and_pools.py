"""Several outputs and average pooling, which the paper does not treat: how many channels attain the SDP, in 1-D.

A predictor W is (R, M, D). The outputs are an axis on which the kernel has size 1, as in `Architecture.stacked`. That
multiplies every cost by sqrt(M), and so changes no count of channels.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from numerics.arrays import Array, binary_scale
from reports import Comparison, Profile, claim, label, strategies
from reports.paper.our_results.padding_and_strides import NEARLY, network_cost
from reports.paper.support.enclosures import attains_the_sdp

_BITS = 20  # a predictor is rounded to so many, so that its sums over a window are exact


def sizes(profile: Profile) -> dict[str, tuple[int, int]]:
    return {"D": (1, profile.pick(12, 20)), "K": (1, profile.pick(5, 8)), "R": (1, profile.pick(2, 3))}


def predictors(D: int, R: int) -> st.SearchStrategy[Array]:
    return st.one_of([strategies.multichannel_signals(R, M, D) for M in (2, 3)])


def example(W: Any, K: int, **others: Any) -> dict[str, Any]:
    array = np.array(W, dtype=float)
    return {"W": array, "R": len(array), "D": array.shape[-1], "K": K, **others}


IDENTITY = example([[[1], [0]], [[0], [1]]], 1)
NEEDS_THREE = example([[[0, 2, 0, 1], [1, 0, -2, 0]]], 3)


@claim(
    "channels-suffice-outputs",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with circular padding, $C \ge R$ channels attain the SDP's value for any number $M$ of outputs "
    "that share the convolution. So one channel serves them all on a signal with one input channel.",
    evidence="certified",
    inputs=lambda D, K, R: {"W": predictors(D, R)},
    sizes=sizes,
    examples=[IDENTITY, NEEDS_THREE],
    mutants={"R - 1 channels": {"fewer": 1}, "with “valid” padding too": {"padding": "valid"}},
    rests_on=["lemma-5", "conjecture-10"],
    argument=[
        "For fixed kernels, each output's least readout depends on them only through their power spectrum. Lemma 5, "
        "or its matrix form for $R > 1$, gives $R$ kernels with the same spectrum, and so with the same total weight. "
        "They serve every output at the same cost as before."
    ],
    notes=[NEARLY],
)
def outputs(W: Array, K: int, R: int, fewer: int = 0, padding: str = "circular") -> Comparison:
    return attains_the_sdp(W, (1, K), R - fewer, network_cost, padding=padding)


def every_small_shape(seed: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    shapes = itertools.product((1, 2, 4), (2, 3), (2, 5, 12))
    return [IDENTITY, *(example(rng.integers(-4, 5, (R, M, D)), D) for R, M, D in shapes)]


@claim(
    "channels-suffice-outputs-full-size",
    place="Beyond Theorem 12",
    source="ours",
    statement=r"With $K = D$ and $M$ outputs, $C \ge \min(R, M)$ channels attain the SDP's value.",
    evidence="certified",
    examples=every_small_shape,
    mutants={"one channel, as for one output": {"enough": lambda R, M: 1}},
    rests_on=["theorem-12"],
    argument=[
        r"At each frequency the predictor is an $R \times M$ matrix, and the two layers are any two factors of it. The "
        r"cheapest are those of its singular value decomposition, which has at most $\min(R, M)$ terms."
    ],
    notes=[NEARLY],
)
def full_size(W: Array, D: int, R: int, enough: Callable[[int, int], int] = min) -> Comparison:
    return attains_the_sdp(W, (1, D), enough(R, W.shape[1]), network_cost)


@claim(
    "channels-suffice-outputs-valid-same",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with “valid” or “same” padding and $M$ outputs, $C \ge R + M$ channels attain the SDP's value.",
    evidence="certified",
    inputs=lambda D, K, R: {"W": predictors(D, R), "padding": st.sampled_from(["valid", "same"])},
    sizes=sizes,
    examples=[NEEDS_THREE | {"padding": "valid"}, NEEDS_THREE | {"padding": "same"}],
    mutants={
        "R + 1 channels, as for one output": {"enough": lambda R, M: R + 1},
        "R + M - 1 channels": {"enough": lambda R, M: R + M - 1},
    },
    reaches=["valid", "same"],
    rests_on=["channels-suffice-valid-same"],
    argument=[
        "Follow the proof for one output. Each output's readout has a last entry, so the rows to be cleared are tap "
        "$0$ of $R$ inputs and the last entries of $M$ readouts."
    ],
    notes=[NEARLY],
)
def outputs_with_zeros(
    W: Array, K: int, R: int, padding: str, enough: Callable[[int, int], int] = lambda R, M: R + M
) -> Comparison:
    label(padding)
    return attains_the_sdp(W, (1, K), enough(R, W.shape[1]), network_cost, padding=padding)


def pooled(D: int, K: int, R: int) -> dict[str, Any]:
    return {"W": predictors(D, R), "p": st.sampled_from([p for p in range(1, D + 1) if D % p == 0])}


def window_sums(W: Array, K: int, p: int) -> Array:
    """Return a predictor that the pool allows: one for the stride p, with each entry spread over the next p pixels."""
    unit = binary_scale(W) / 2**_BITS
    strided = np.round(W / unit) * (np.arange(W.shape[-1]) % p < K)
    return np.asarray(sum(np.roll(strided, shift, axis=-1) for shift in range(p)) * unit)


@claim(
    "channels-suffice-pool",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"In 1-D with circular padding and an average pool whose window $p$ divides $D$, $C \ge R \min(p, K)$ "
    "channels attain the SDP's value, for any number of outputs and every $W$ that can be realised.",
    evidence="certified",
    inputs=pooled,
    sizes=sizes,
    examples=[
        example([[[1, 0, 0, 1]]], 2, p=2),
        IDENTITY | {"p": 1},
        example([[[3, -1, 2, 0, 1, 4], [1, 1, 0, 2, -2, 5]]], 2, p=3),
    ],
    mutants={
        "R channels, as without a pool": {"enough": lambda R, p, K: R},
        "min(p, K), whatever R": {"enough": lambda R, p, K: min(p, K)},
    },
    reaches=["1 < p <= K", "p > K"],
    rests_on=["channels-suffice-stride"],
    argument=[
        "Averaging commutes with the convolution. So the network is one of stride $p$ on the moving average of its "
        "input, and the channels that keep that one's predictor and cost keep this one's."
    ],
    notes=[NEARLY],
)
def pool(W: Array, K: int, R: int, p: int, enough: Any = lambda R, p, K: R * min(p, K)) -> Comparison:
    label("1 < p <= K", 1 < p <= K)
    label("p > K", p > K)
    return attains_the_sdp(window_sums(W, K, p), (1, K), enough(R, p, K), network_cost, pool=(1, p))
