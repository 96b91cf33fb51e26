"""How many output channels several input channels need: to realise every predictor, and to attain the SDP."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy

from reports import strategies
from reports.checking.comparisons import at_most, equal, less_than, premise, vacuous
from reports.checking.model import Correction, claim, label
from reports.checking.profiles import Profile
from reports.records.report import Comparison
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
from theory.networks import RationalNetwork, rationals, shift_rank


def spread_impulses(D: int, R: int, m: int) -> Any:
    """The predictor whose row r is e_{r(m+1)}: its first m shifts are as independent as D allows."""
    return np.eye(D, dtype=int)[np.arange(R) * (m + 1) % D]


def lemma_8_is_enough(D: int, K: int, R: int, C: int) -> Iterator[Comparison]:
    if min(R, D) > K * C:
        yield vacuous("Lemma 8 rules these sizes out")
        return
    for m in range(D):
        yield at_most(shift_rank(spread_impulses(D, R, m), m), C * (K + m), f"a network can reach this rank at m = {m}")


@claim(
    "lemma-8-stronger",
    place="Beyond Lemma 8",
    source="ours",
    statement=r"To realise every $W$, a network needs $C(K + m) \ge \min(D, R(m + 1))$ for every $m \ge 0$. Its "
    r"predictor and the first $m$ shifts of it span at most $C(K + m)$ dimensions, and for some $W$ they span "
    r"$\min(D, R(m + 1))$.",
    evidence="certified",
    theorems=["lemma_8_stronger"],
    scope="every D, K, R, C and m",
    inputs=lambda D, K, R, C: strategies.networks(D, K, C=C, R=R),
    examples=[
        {"D": 4, "K": 2, "R": 2, "C": 1, "conv": np.eye(2)[None], "linear": np.eye(4)[:1]},
    ],
    mutants={
        "one dimension fewer": {"ceiling": lambda C, K, m: C * (K + m) - 1},
        "shifts add no dimension": {"ceiling": lambda C, K, m: C * K},
        "Lemma 8's condition is sufficient": lemma_8_is_enough,
    },
    reaches=["stronger than Lemma 8"],
    rests_on=["eq-25", "lemma-8"],
    notes=[
        r"Lemma 8 is the case $m = 0$. For $D = 32$ and $K = R = 3$ it asks for one channel, and this asks for three.",
        r"The condition is not sufficient for every $W$: see lemma-8-not-sufficient.",
    ],
)
def shifts_bound_the_channels(
    conv: Any, linear: Any, D: int, K: int, R: int, C: int, ceiling: Any = lambda C, K, m: C * (K + m)
) -> Iterator[Comparison]:
    w = RationalNetwork(rationals(conv), rationals(linear)).predictor
    for m in range(D):
        yield at_most(shift_rank(w, m), ceiling(C, K, m), f"the network's rank at m = {m}")
        needed = min(D, R * (m + 1))
        yield equal(shift_rank(spread_impulses(D, R, m), m), needed, f"the rank that some W has at m = {m}")
        label("stronger than Lemma 8", min(R, D) <= K * C and needed > C * (K + m))


@claim(
    "lemma-8-not-sufficient",
    place="Beyond Lemma 8",
    source="ours",
    statement=r"Neither Lemma 8's condition nor the stronger one is sufficient. $D = 3$, $K = R = 2$ and $C = 1$ pass "
    r"both, yet no such network realises the columns $e_0$ and $(1, 1, 1)$.",
    evidence="symbolic",
    examples=[{"w": [[1, 0, 0], [1, 1, 1]]}],
    mutants={"nor the columns e₀ and e₁": {"w": [[1, 0, 0], [0, 1, 0]]}},
    rests_on=["lemma-8-stronger"],
)
def the_condition_is_not_sufficient(w: Any) -> Iterator[Comparison]:
    yield at_most([min(3, 2 * (m + 1)) for m in range(3)], [2 + m for m in range(3)], "the sizes pass, for each m")
    u, v = unknowns("u", 1, 2, 2), unknowns("v", 1, 3)
    equations = (ExactNetwork(u, v * ROOT3).predictor - w).ravel().tolist()
    basis = sympy.groebner(equations, *u.flat, *v.flat, order="grevlex")
    yield equal(basis.reduce(sympy.S.One)[1], 0, "1 modulo the equations, which is 0 if they have no solution")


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


@claim(
    "d2-end-thresholds",
    place="Appendix D.2",
    statement=r"For $K = 1$ and for $K = D$, $C \ge R/K$ is what it takes to realise every $W$: no fewer channels do.",
    evidence="symbolic",
    erratum="strict",
    notes=[
        r"The paper says that $C$ is large enough, “which in these cases is $C \ge R/K$”, and does not say that fewer "
        "fail. Read as a sufficient condition, it is true."
    ],
    witnesses=[{"D": 1, "K": 1, "R": 2}, {"D": 2, "K": 1, "R": 3}, {"D": 2, "K": 2, "R": 5}],
    correction=Correction(
        r"For $K = 1$ and $K = D$, realising every $W$ takes $C \ge \min(R, D)/K$. The printed $R/K$ is sufficient, "
        "and is the same unless $R > D$.",
        {"capped": True},
        examples=[{"D": D, "K": K, "R": R} for D in (1, 2, 3) for K in {1, D} for R in (1, 2, 3, 4)],
        mutants={"the larger of R and D, over K": {"count": max}},
    ),
    rests_on=["lemma-8", "theorem-11", "theorem-12"],
)
def end_thresholds(D: int, K: int, R: int, capped: bool = False, count: Any = min) -> Iterator[Comparison]:
    w, root = unknowns("w", R, D), sympy.sqrt(D)
    if K == D:
        network = ExactNetwork(w[None], exact([[root] + [0] * (D - 1)]))
    elif R <= D:
        network = ExactNetwork(exact(sympy.eye(R).tolist())[:, :, None] * root, w)
    else:
        network = ExactNetwork(w.T[:, :, None], exact(sympy.eye(D).tolist()) * root)
    channels = len(network.conv)
    yield premise(equal(network.predictor, w, f"C = {channels} realises every W"))
    yield premise(less_than(K * (channels - 1), min(R, D), "Lemma 8 rules out fewer"))
    yield equal(channels, -(-(count(R, D) if capped else R) // K), "the least C that realises every W")
