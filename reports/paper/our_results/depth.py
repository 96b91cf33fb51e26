"""Several convolutional layers, which the paper leaves open: on a signal, one channel in each is enough."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from flint import arb
from hypothesis import strategies as st

from numerics import merge_kernels
from numerics.arrays import Array
from reports import Comparison, at_most, claim, equal, label
from reports.checking.comparisons import ball
from reports.paper.support.inputs import BELOW
from theory.arithmetic import ball_arrays as balls


def deep_networks(D: int) -> dict[str, Any]:
    """The width and kernel size of each convolution, and the seed of the weights."""
    layer = st.tuples(st.integers(1, 3), st.integers(1, D))
    return {"layers": st.lists(layer, min_size=1, max_size=3), "draw": st.integers(0, 2**16)}


def deep_predictor(convs: Sequence[Array], linear: balls.Balls) -> balls.Balls:
    """Return the predictor, of shape (1, D). A convolution's predictor is the linear layer of the one before it."""
    for conv in reversed(convs):
        linear = balls.predictor(balls.balls(conv), linear)
    return linear


def deep_cost(convs: Sequence[Array], linear: balls.Balls) -> arb:
    return sum(map(balls.energy, convs), balls.energy(linear))


def linear_layer_for(w: balls.Balls, chain: Sequence[Array]) -> balls.Balls:
    """Return the real linear layer that gives w after convolutions of one channel each: divide w^ by their spectra."""
    D = w.shape[1]
    spectrum = balls.dft(w)
    for conv in chain:
        spectrum = spectrum / balls.dft(conv[0], D)
    return balls.balls([[entry.real for entry in balls.dft(balls.conj(spectrum))[0]]])


@claim(
    "depth-one-channel",
    place="Beyond the conclusion",
    source="ours",
    statement="Take any number of circular 1-D convolutions of any widths on one input channel, and then a linear "
    "layer. With the same kernel sizes, one channel in each layer realises the same predictor at no greater cost.",
    evidence="certified",
    theorems=["depth_one_channel"],
    scope="every D, depth, kernel size and width",
    inputs=deep_networks,
    sizes=lambda profile: {"D": (1, profile.pick(12, 20))},
    examples=[
        {"D": 5, "layers": [(3, 2), (2, 4), (3, 5)], "draw": 0},
        {"D": 4, "layers": [(1, 2), (1, 3)], "draw": 0},
    ],
    reaches=["several wide layers"],
    rests_on=["lemma-5", "convolution-theorem"],
    mutants={
        "1% cheaper": {"share": BELOW},
        "each layer's kernels added, not merged": {"merge": lambda *kernels: sum(kernels)},
    },
    notes=[
        r"Proof: let $s_l(f)$ be the summed power of layer $l$'s kernels at the frequency $f$. By Cauchy-Schwarz, the "
        r"channels after the last convolution have the power $\prod_l s_l(f)$ at most, so the linear layer costs at "
        r"least $\sum_f |\hat w_f|^2 / \prod_l s_l(f)$. By Lemma 5, one kernel has the power $s_l$ at the cost of "
        "layer $l$, and a chain of those kernels meets the bound."
    ],
)
def one_channel_in_each_layer(
    D: int, layers: Sequence[tuple[int, int]], draw: int, share: Any = 1, merge: Callable[..., Any] = merge_kernels
) -> Iterator[Comparison]:
    widths = [1, *(width for width, _ in layers)]
    label("several wide layers", sum(width > 1 for width in widths) > 1)
    rng = np.random.default_rng(draw)
    shapes = [(outputs, inputs, K) for (inputs, outputs), (_, K) in zip(pairwise(widths), layers, strict=True)]
    convs = [rng.standard_normal(shape) for shape in shapes]
    linear = balls.balls(rng.standard_normal((widths[-1], D)))
    w = deep_predictor(convs, linear)

    chain = [merge(*conv.reshape(-1, conv.shape[2]))[None, None] for conv in convs]
    narrow_linear = linear_layer_for(w, chain)
    yield equal(deep_predictor(chain, narrow_linear), w, "the predictor")
    yield at_most(deep_cost(chain, narrow_linear), ball(share) * deep_cost(convs, linear), "the cost")
