"""Pools, several outputs and the convolution's bias, against the network written out from its definition."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import numerics
from numerics.arrays import Array
from reports.checking.comparisons import at_most, equal
from reports.checking.model import claim
from reports.library.definitions import CASES, MUTANTS, gaussian, least_nuclear_norm, patch_tensor
from reports.records.report import Comparison

PLACE = "Pools and several outputs, in the library"

_TOL = 1e-10  # what the solver is asked for
_VALUE = 1e-8  # ten times the reference's own gap
_ROOT = 3e-5  # a gradient or a minimiser is fixed only to about the root of a gap
_SEARCH = 1e-6  # what the search for fewer channels may give away

# name: a convolution of `CASES`, the keyword `pool`, the positions in each window, M, and the channels that suffice
OPTIONS: dict[str, tuple[str, Any, list[list[int]], int, int]] = {
    "outputs": ("signal", None, [[m] for m in range(9)], 3, 1),
    "outputs, full size": ("full size", None, [[0], [1], [2], [3]], 2, 2),
    "outputs, valid": ("valid", None, [[0], [1], [2], [3], [4]], 2, 3),
    "pool with a remainder": ("valid", 2, [[0, 1], [2, 3]], 3, 4),
    "pool after a stride": ("strided", 2, [[0, 1], [2, 3]], 1, 2),
    "overlapping windows": ("zeros after", [[(0, 3, 3), (2, 6, 4)]], [[0, 1, 2], [2, 3, 4, 5]], 2, 4),
    "global pool": ("same, dilated", "global", [list(range(12))], 2, 2),
}
EXAMPLES = [{"option": name} for name in OPTIONS]


def _pool_matrix(option: str) -> Array:
    case, _, windows, *_ = OPTIONS[option]
    matrix = np.zeros((math.prod(CASES[case][4]), len(windows)))
    for column, window in enumerate(windows):
        matrix[window, column] = 1 / len(window)
    return matrix


def _tensor(option: str) -> Array:
    """Return the array, (R K, M windows, M R D), that takes a signal for each output to their pooled patches."""
    case, _, windows, outputs, _ = OPTIONS[option]
    tensor = np.einsum("kpx,pq,mn->kmqnx", patch_tensor(case), _pool_matrix(option), np.eye(outputs))
    return np.asarray(tensor.reshape(len(tensor), outputs * len(windows), -1))


def _keywords(option: str) -> dict[str, Any]:
    case, pool, *_ = OPTIONS[option]
    return {"kernel_size": CASES[case][1], "output_axis": 0, "channel_axis": 1, "pool": pool, **CASES[case][2]}


def _outputs(option: str, network: numerics.Network, x: Array) -> Array:
    """Return a network's outputs (N, M) on samples x, one layer at a time."""
    tensor = patch_tensor(OPTIONS[option][0])
    hidden = np.einsum("ck,kpx,nx->ncp", network.conv.reshape(network.channels, -1), tensor, x.reshape(len(x), -1))
    hidden += network.conv_bias[:, None] / math.sqrt(x[0, 0].size)
    features = (hidden @ _pool_matrix(option)).reshape(len(x), -1)
    return np.asarray(features @ network.linear.reshape(len(network.linear), -1).T + network.bias)


@claim(
    "self-pooled-norm",
    place=PLACE,
    statement="With a pool and several outputs, the norm is the least nuclear norm, the gradient and the network "
    "attain it, and the dual norm and the prox meet their definitions.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def pooled_norm(option: str, fault: float = 1.0) -> Iterator[Comparison]:
    case, _, _, outputs, enough = OPTIONS[option]
    tensor, keywords, shape = _tensor(option), _keywords(option), (outputs, *CASES[case][0])
    w = np.tensordot(gaussian(*tensor.shape[:2]), tensor).reshape(shape)
    value, gradient = least_nuclear_norm(tensor, w)
    result = numerics.induced_norm(w, **keywords, tol=_TOL)
    yield equal([result.lower * fault, result.upper], value, "the bracket", tol=_VALUE)
    yield equal(result.gradient, gradient, "gradient", tol=_ROOT)

    network, x = result.network(), gaussian(5, *shape[1:], seed=1)
    yield equal(_outputs(option, network, x), x.reshape(5, -1) @ w.reshape(outputs, -1).T, "the network realises w")
    yield equal(network.cost, value, "the network's cost", tol=_VALUE)
    yield at_most(network.channels, enough, "the channels")

    v = gaussian(*shape, seed=2)
    dual = float(np.linalg.norm(tensor @ v.ravel(), 2)) / 2
    yield equal(numerics.dual_norm(v, **keywords), dual, "dual_norm")
    shrunk = numerics.prox(v, step=dual / 2, **keywords)
    yield equal(np.linalg.norm(tensor @ (v - shrunk).ravel(), 2), dual, "prox: the step's dual norm", tol=_ROOT)
    cost = least_nuclear_norm(tensor, shrunk)[0]
    yield equal(np.vdot(v - shrunk, shrunk), dual / 2 * cost, "prox: the step is a subgradient", tol=_ROOT)


@claim(
    "self-pooled-network",
    place=PLACE,
    statement="A network with a pool, several outputs and both biases has the outputs and the cost of the definition. "
    "Compression keeps them with one channel more than the predictor takes, and the search stays within its tolerance.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def pooled_network(option: str, fault: float = 1.0) -> Iterator[Comparison]:
    case, pool, windows, outputs, enough = OPTIONS[option]
    shape, kernel, options, *_ = CASES[case]
    conv, conv_bias = gaussian(9, shape[0], *kernel), gaussian(9, seed=1)
    linear = gaussian(outputs, 9, len(windows), *[1] * (len(kernel) - 1), seed=2)
    bias = gaussian(outputs, seed=3)
    wide = numerics.Network(conv, linear, bias=bias, conv_bias=conv_bias, shape=shape[1:], pool=pool, **options)
    x = gaussian(5, *shape, seed=4)
    expected = _outputs(option, wide, x)
    yield equal(wide(x) * fault, expected, "outputs")
    yield equal(x.reshape(5, -1) @ wide.predictor.reshape(outputs, -1).T + wide.offset, expected, "predictor, offset")
    yield equal(wide.cost, sum(np.square(layer).sum() for layer in (conv, conv_bias, linear)), "cost")

    small, searched = wide.compress(), wide.compress(_SEARCH)
    yield equal(_outputs(option, small, x), expected, "compress: the outputs")
    yield at_most(small.cost, wide.cost, "compress: the cost")
    yield at_most(small.channels, enough + 1, "compress: the channels")
    yield equal(_outputs(option, searched, x), expected, "the search: the outputs", tol=10 * _SEARCH)
    yield at_most(searched.cost, wide.cost * (1 + _SEARCH), "the search: the cost")
    yield at_most(searched.channels, small.channels, "the search: the channels")
