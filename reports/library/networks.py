"""Networks, optimal and compressed ones among them, against the convolution written out from its definition."""

import math
from collections.abc import Iterator

import numpy as np

import numerics
from reports.checking.comparisons import at_most, equal
from reports.checking.model import claim
from reports.library.definitions import CASES, EXAMPLES, MUTANTS, cost_of, gaussian, keywords, predictor_of, reference
from reports.records.report import Comparison

PLACE = "Networks, in the library"

_TOL = 1e-10  # what the solver is asked for
_VALUE = 1e-8  # ten times the reference's own gap
_SEARCH = 1e-6  # how closely a local search settles on its minimum
_FAINT = 1e-10  # the units of one input channel, in those of the others
_BIAS = -0.75
# How many channels suffice in each case.
_ENOUGH = {"signal": 1, "two taps": 1, "image": 4, "pointwise": 3, "full size": 1, "valid": 2, "zeros after": 2}
_ENOUGH |= {"strided": 2, "same, dilated": 4}


def _wide(case: str, units: float = 1.0) -> numerics.Network:
    """Return a random network of 9 channels, whose second input channel is scaled by `units`."""
    shape, kernel, options, _, positions = CASES[case]
    conv = gaussian(9, shape[0], *kernel)
    conv[:, 1:2] *= units
    return numerics.Network(conv, gaussian(9, *positions, seed=1), bias=_BIAS, shape=shape[1:], **options)


@claim(
    "self-network",
    place=PLACE,
    statement="A network's predictor, its transform, its outputs and its cost are those of the definition.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def network(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    wide = _wide(case)
    w, x = predictor_of(case, wide.conv, wide.linear), gaussian(3, *CASES[case][0], seed=2)
    yield equal(wide.predictor * fault, w, "predictor")
    yield equal(wide.fourier_predictor, np.array([np.fft.fftn(row, norm="ortho") for row in w]), "fourier_predictor")
    yield equal(wide(x), np.tensordot(x, w, w.ndim) + _BIAS, "outputs")
    yield equal(wide.cost, cost_of(wide.conv, wide.linear), "cost")


@claim(
    "self-optimal-network",
    place=PLACE,
    statement="The optimal network realises the predictor at the least nuclear norm, with the stated channels. "
    "Compressing it after a split into more channels gives the same.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def optimal_network(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    w, value, _ = reference(case)
    result = numerics.induced_norm(w, **keywords(case), tol=_TOL)
    best, roomy = result.network(), result.network(channels=9)
    rotation = np.linalg.qr(gaussian(9, 9))[0]
    layers = (np.tensordot(rotation, layer, 1) for layer in (roomy.conv, roomy.linear))
    compressed = numerics.Network(*layers, shape=best.shape, **CASES[case][2]).compress()
    for name, found in (("network", best), ("with 9 channels", roomy), ("compress", compressed)):
        yield equal(predictor_of(case, found.conv, found.linear), w, f"{name}: the predictor")
        yield equal(cost_of(found.conv, found.linear) * fault, value, f"{name}: the cost", tol=_VALUE)
    yield at_most(max(best.channels, compressed.channels), _ENOUGH[case], "the channels")


@claim(
    "self-compression",
    place=PLACE,
    statement="Compression keeps the bias, and each input channel of the predictor in that channel's own units, at no "
    "greater cost.",
    examples=EXAMPLES,
    mutants=MUTANTS,
)
def compression(case: str, fault: float = 1.0) -> Iterator[Comparison]:
    wide = _wide(case, _FAINT)
    small = wide.compress()
    rows = (predictor_of(case, each.conv, each.linear) for each in (small, wide))
    for r, (found, wanted) in enumerate(zip(*rows, strict=True)):
        yield equal(found * fault, wanted, f"input channel {r}")
    yield equal(small.bias, _BIAS, "the bias")
    yield at_most(cost_of(small.conv, small.linear), cost_of(wide.conv, wide.linear), "the cost")
    yield at_most(small.channels, _ENOUGH[case], "the channels")


@claim(
    "self-narrow-network",
    place=PLACE,
    statement=r"The search with one channel finds $8\sqrt2$, the least cost of the $3 \times 3$ cross.",
    examples=[{}],
    mutants=MUTANTS,
)
def narrow_network(fault: float = 1.0) -> Iterator[Comparison]:
    w = np.array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
    one = numerics.induced_norm(w, 2).network(channels=1)
    yield equal(np.fft.ifft2(np.fft.fft2(one.conv[0, 0], w.shape) * np.fft.fft2(one.linear[0])).real / 3, w, "w")
    yield equal(cost_of(one.conv, one.linear) * fault, 8 * math.sqrt(2), "the cost", tol=_SEARCH)
