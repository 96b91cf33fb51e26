"""Conjecture 10 is sharp: R - 1 output channels need not attain the SDP's value."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from reports import Comparison, Profile, claim, equal, less_than, premise
from reports.paper.our_results.realisability import spread_impulses
from theory.counterexamples import channel_counts
from theory.counterexamples.radicals import (
    ExactNetwork,
    convolve,
    dual_bound,
    energy,
    exact,
    hidden_layer,
    optimum,
    unknowns,
)

ROOT2, ROOT3 = sympy.sqrt(2), sympy.sqrt(3)
OVERLAP = exact(channel_counts.OVERLAP.w)
OVERLAP_NETWORK = ExactNetwork(
    exact([[[1, 0], [0, 1]], [[1, 1], [1, 1]]]),
    exact([[1 + ROOT2, 1 + ROOT2, ROOT2 - 2], [1 - ROOT2 / 2] * 3]) / ROOT3,
)
OVERLAP_DUAL = exact(channel_counts.OVERLAP.direction) / 2


def one_channel_falls_short(channels: int, ratio: Fraction) -> Iterator[Comparison]:
    """For `OVERLAP`, one channel costs 4 sqrt(3), since up to scale only one network realises it."""
    u, v = unknowns("u", 2, 2), unknowns("v", 3)

    def commutator(w: Any) -> Any:
        return convolve(u[0], w[1]) - convolve(u[1], w[0])

    yield premise(equal(commutator(ExactNetwork(u[None], v[None]).predictor), 0, "one channel has u₀ * w₁ = u₁ * w₀"))
    kernels = sympy.Matrix(commutator(OVERLAP)).jacobian(u.ravel().tolist()).nullspace()
    yield premise(equal(len(kernels), 1, "that fixes the kernels, up to scale"))
    bank = exact(kernels[0].reshape(2, 2).tolist())[None]
    (readout,) = sympy.linsolve((ExactNetwork(bank, v[None]).predictor - OVERLAP).ravel().tolist(), list(v))
    yield premise(equal(len(readout.free_symbols), 0, "the kernels fix the readout"))

    sdp = dual_bound(OVERLAP_DUAL, OVERLAP, (2,))
    yield premise(equal(OVERLAP_NETWORK.upper_bound(OVERLAP, (2,), 2), sdp, "two channels cost the dual bound"))
    best = ExactNetwork(bank, exact([list(readout)])) if channels == 1 else OVERLAP_NETWORK
    yield less_than(
        sympy.Rational(ratio) * sdp, best.upper_bound(OVERLAP, (2,), channels), f"SDP < the cost with C = {channels}"
    )


def impulses_need_every_channel(K: int, R: int, channels: int) -> Iterator[Comparison]:
    """With impulses 2K - 1 apart, each channel of a network at the SDP's cost adds one to a rank that must reach R."""
    width = 2 * K - 1
    w = exact(spread_impulses(R * width, R, width - 1).tolist())
    single_taps = np.multiply.outer(np.eye(R, dtype=int), np.eye(K, dtype=int)[0])
    z = optimum(w, single_taps.tolist(), w).dual

    def block_sums(x: Any) -> Any:
        return np.roll(x, K - 1, axis=1).reshape(R, R, width).sum(axis=2)

    u, v = unknowns("u", R, K), unknowns("v", R * width)
    forced = hidden_layer(u, z)
    excess = energy(u) + energy(v) - 2 * (z * ExactNetwork(u[None], v[None]).predictor).sum()
    yield premise(equal(excess, energy(v - forced), "at the SDP's cost, each readout is fixed by its kernels"))
    sums = block_sums(ExactNetwork(u[None], forced[None]).predictor) * sympy.sqrt(R * width)
    yield premise(equal(sums, np.outer(u.sum(axis=1), u.sum(axis=1)), "each channel's block sums then have rank 1"))
    yield less_than(channels, sympy.Matrix(block_sums(w)).rank(), f"{channels} channels cannot give those of W")


def sharp_cases(profile: Profile) -> list[dict[str, Any]]:
    top = profile.pick(3, 5)
    family = [{"predictor": "impulses", "K": K, "R": R} for K in range(1, top + 1) for R in range(2, top + 1)]
    return [{"predictor": "overlap", "K": 2, "R": 2}, *family]


@claim(
    "conjecture-10-sharp",
    place="Beyond Conjecture 10",
    source="ours",
    statement=r"$R - 1$ channels need not attain the SDP's value. For $D = 3$, $K = 2$ and the columns $(1, 1, 0)$ and "
    r"$(0, 1, 1)$, one channel costs $4\sqrt3$ and two cost $4 + 2\sqrt2$. For $R$ impulses that lie $2K - 1$ apart, "
    r"no network at the SDP's cost has fewer than $R$ channels.",
    evidence="symbolic",
    theorems=["conjecture_10_sharp", "conjecture_10_sharp_impulses"],
    scope="the witness, and impulses for every K and R",
    examples=sharp_cases,
    mutants={"R channels fall short too": {"missing": 0}, "one channel costs 2% more": {"ratio": Fraction(102, 100)}},
    rests_on=["conjecture-10"],
)
def fewer_channels_cost_more(
    predictor: str, K: int, R: int, missing: int = 1, ratio: Fraction = Fraction(1)
) -> Iterator[Comparison]:
    if predictor == "overlap":
        yield from one_channel_falls_short(R - missing, ratio)
    else:
        yield from impulses_need_every_channel(K, R, R - missing)
