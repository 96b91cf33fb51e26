"""Footnote 3 extends every result to images. Those that rest on Lemma 5 fail, and each refutation is a proof."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb

from reports import Comparison, Correction, at_most, claim, equal, fact, premise, strategies, undecided
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attains_the_sdp, regulariser
from reports.paper.support.inputs import BELOW
from theory.counterexamples.one_channel import CROSS, LATTICE, TAPS
from theory.counterexamples.radicals import ExactNetwork, autocorrelation, dual_bound, exact
from theory.counterexamples.witnesses import KERNEL_SIZE, separation

IMAGES: list[dict[str, Any]] = [{"w": [list(row) for row in image], "K1": 2, "K2": 2} for image in (CROSS, LATTICE)]

p, q, r, s = TAPS
# A multiplier for the equation at each lag. With them, the equations for c = [[p, q], [r, s]] add up to 1 = 0.
NULLSTELLENSATZ = {(0, 1): -p * r - q * s, (1, 0): -1, (1, 1): q**2 + r**2, (1, -1): p**2 + s**2}


def merges_on_two_rows(a: Any, b: Any, size: int, rows: int = 2) -> Comparison:
    """With K1 = D1 = 2, merge the sums of the two rows and their differences by the 1-D lemma, and transform back."""
    a, b = exact(a), exact(b)

    def merged(x: Any, y: Any) -> Any:
        low, high = (sympy.sqrt((x[0] + sign * x[1]) ** 2 + (y[0] + sign * y[1]) ** 2) for sign in (1, -1))
        return exact([low + high, low - high]) / 2

    total, difference = (merged(a[0] + sign * a[1], b[0] + sign * b[1]) for sign in (1, -1))
    c = np.stack([total + difference, total - difference]) / 2
    left, first, second = (np.vectorize(sympy.expand)(autocorrelation(u, (rows, size))) for u in (c, a, b))
    return equal(left, first + second, f"c ⋆ c = a ⋆ a + b ⋆ b on {rows} × {size} images")


@claim(
    "lemma-5-2d",
    place="Footnote 3, for Lemma 5",
    statement=r"For any two real image kernels $a$ and $b$ there is a $c$ of the same size with "
    r"$c \star c = a \star a + b \star b$.",
    evidence="symbolic",
    theorems=["lemma_5_2d_fails"],
    scope="a counterexample",
    erratum="false",
    witnesses=[{"a": [[1, 1], [0, 0]], "b": [[1, 0], [1, 0]], "size": size} for size in (3, 4, 5)],
    correction=Correction(
        r"Kernels merge into one if $K_i$ is $1$ or $D_i$ on either axis, which is checked here on images of two rows. "
        r"At other sizes, $\min(K_1, K_2)$ kernels suffice.",
        merges_on_two_rows,
        examples=[{"a": [[1, 2], [3, -1]], "b": [[0, 1], [2, 2]], "size": size} for size in (2, 3)],
        mutants={"the same c serves on three rows": {"rows": 3}},
    ),
    notes=[
        r"For $c = \begin{pmatrix} p & q \\ r & s \end{pmatrix}$ the witness needs $pq + rs = pr + qs = 1$ and "
        r"$ps = qr = 0$. But $(pq + rs)(pr + qs) = qr(p^2 + s^2) + ps(q^2 + r^2)$, so not even a complex $c$ exists."
    ],
)
def merging_image_kernels(
    a: Any, b: Any, size: int, multipliers: Mapping[tuple[int, int], Any] = NULLSTELLENSATZ
) -> Iterator[Comparison]:
    of_c, of_a, of_b = (autocorrelation(exact(u), (size, size)) for u in ([[p, q], [r, s]], a, b))
    equations = size * (of_c - of_a - of_b)
    combination = sympy.expand(sum(multiplier * equations[lag] for lag, multiplier in multipliers.items()))
    yield premise(fact(combination.is_Rational, "a combination of the equations for c does not depend on c"))
    if combination == 0:
        yield undecided("these multipliers do not rule out a solution")
    yield equal(combination, 0, "that combination vanishes, as it must at a solution")


def some_images(seed: int, count: int = 8) -> Iterator[tuple[Any, dict[str, int]]]:
    """Draw pairs of small integer images, each with a kernel that is neither 1 nor the whole side on either axis."""
    rng = np.random.default_rng(abs(seed))
    for _ in range(count):
        shape = rng.integers(3, 5, 2)
        K1, K2 = rng.integers(2, shape).tolist()
        yield rng.integers(-4, 5, (2, *shape)).astype(float), {"K1": K1, "K2": K2}


def enough_channels(w: Any, K1: int = 2, K2: int = 2, fewer: int = 0) -> Comparison:
    inputs = np.array(w, dtype=float, ndmin=3)
    return attains_the_sdp(inputs, (K1, K2), len(inputs) * min(K1, K2) - fewer)


def least_cost(w: Any, K1: int, K2: int) -> arb:
    return regulariser(np.array([w], dtype=float), (K1, K2), min(K1, K2))


@claim(
    "theorem-4-2d",
    place="Footnote 3, for Theorems 1 and 4",
    statement=r"For images too, $\mathcal R_{K,C}(w)$ equals the SDP's value for every number of channels $C$.",
    evidence="symbolic",
    theorems=["theorem_4_2d_fails"],
    scope="a counterexample",
    erratum="false",
    witnesses=IMAGES,
    correction=Correction(
        r"$\mathcal R_{K,C}$ equals the SDP's value once $C \ge \min(K_1, K_2)$.",
        enough_channels,
        evidence="certified",
        inputs=lambda D1, K1, D2, K2: {"w": strategies.signals(D1, D2)},
        theorems=["channels_suffice_2d"],
        scope="every image and kernel",
        mutants={"one channel fewer": {"fewer": 1}},
    ),
    rests_on=["lemma-5-2d"],
    notes=[
        r"With a $2 \times 2$ kernel, the $3 \times 3$ witness costs $8\sqrt2$ with one channel and $32/3$ with two. "
        r"The $4 \times 4$ one costs $32\sqrt2$ and $16\sqrt6$, a ratio of $2/\sqrt3$.",
        "The bound on every one-channel network is proved, not searched for: the readout is eliminated by polynomial "
        "identities, and what is left is a sum of squares with weights whose signs are fixed by exact root counting.",
    ],
)
def one_channel_attains_the_sdp(w: Any, K1: int = 2, K2: int = 2) -> Comparison:
    stored = separation(w, (K1, K2))
    return equal(stored.least_cost(1), stored.sdp, "the least cost with C = 1 is the SDP's value")


def subadditive(w: Any, part: Any = None, K1: int = 2, K2: int = 2, c: Fraction | int = 1) -> Comparison:
    part = np.divide(w, 2) if part is None else part
    whole, first, second = (least_cost(image, K1, K2) for image in (w, part, w - part))
    return at_most(whole, ball(c) * (first + second), "R(w) ≤ R(w₁) + R(w₂)")


def triangle_inequality(w: Any, K1: int = 2, K2: int = 2) -> Iterator[Comparison]:
    stored = separation(w, (K1, K2))
    both = stored.two_channels
    parts = [ExactNetwork(both.conv[c : c + 1], both.linear[c : c + 1]) for c in range(2)]
    yield premise(equal(parts[0].predictor + parts[1].predictor, exact([w]), "w = w₁ + w₂"))
    for part in parts:
        bound = dual_bound([stored.dual], part.predictor, KERNEL_SIZE)
        yield premise(equal(part.cost, bound, "one channel realises this part at its dual bound"))
    yield at_most(stored.least_cost(1), parts[0].cost + parts[1].cost, "R(w) ≤ R(w₁) + R(w₂)")


is_a_norm_for_images = claim(
    "corollary-6-2d",
    place="Footnote 3, for Corollary 6",
    statement=r"For images too, $\mathcal R_{K,1}$ is a norm, so it obeys the triangle inequality.",
    evidence="symbolic",
    theorems=["corollary_6_2d_fails"],
    scope="a counterexample",
    erratum="false",
    witnesses=IMAGES,
    correction=Correction(
        r"$\mathcal R_{K,C}$ is a norm once $C \ge \min(K_1, K_2)$, since it is then the SDP's value. The triangle "
        "inequality is what is checked.",
        subadditive,
        evidence="certified",
        examples=lambda seed: [{"w": pair[0], "part": pair[1], **kernel} for pair, kernel in some_images(seed)],
        mutants={"with 1% to spare": {"c": BELOW}, "with one channel fewer": triangle_inequality},
    ),
    rests_on=["theorem-4-2d"],
    notes=[r"Each witness splits into what its two optimal channels realise. For the first, $6 + 14/3 < 8\sqrt2$."],
)(triangle_inequality)


def tiling_scales_the_cost(p: Any, channels: int, pattern_channels: int, K1: int, K2: int) -> Comparison:
    pattern = separation(p, (K1, K2))
    return equal(
        pattern.tiled(2).least_cost(channels),
        4 * pattern.least_cost(pattern_channels),
        f"four tiles with C = {channels} cost four times the pattern with C = {pattern_channels}",
    )


def tiling_with_the_same_channels(p: Any, K1: int = 2, K2: int = 2, factor: int = 4) -> Iterator[Comparison]:
    yield equal(least_cost(np.tile(p, (2, 2)), K1, K2), factor * least_cost(p, K1, K2), "with C = min(K₁, K₂)")
    if np.array_equal(p, CROSS):
        yield tiling_scales_the_cost(p, channels=1, pattern_channels=1, K1=K1, K2=K2)


@claim(
    "lemma-17a-2d",
    place="Footnote 3, for Lemma 17(a)",
    statement=r"If an image $w$ of $D$ pixels repeats a pattern $p$ of $P$ pixels in which the kernel fits, then "
    r"$\mathcal R_{K,C}(w) = \frac DP \, \mathcal R_{K,1}(p)$ for every $C$.",
    evidence="symbolic",
    theorems=["lemma_17a_2d_fails"],
    scope="a counterexample",
    erratum="false",
    witnesses=[{"p": IMAGES[0]["w"], "K1": 2, "K2": 2}],
    correction=Correction(
        r"The same $C$ belongs on both sides: $\mathcal R_{K,C}(w) = \frac DP \, \mathcal R_{K,C}(p)$.",
        tiling_with_the_same_channels,
        evidence="certified",
        examples=lambda seed: [{"p": pair[0], **kernel} for pair, kernel in some_images(seed, 3)],
        mutants={"the root of D/P": {"factor": 2}},
    ),
    rests_on=["theorem-4-2d"],
    notes=[
        r"The correction changes one index, but the $1$ is no misprint. It is right in one dimension, and the proof "
        "reaches it through Theorem 4, which fails for images."
    ],
)
def tiling_with_two_channels(p: Any, K1: int = 2, K2: int = 2) -> Comparison:
    return tiling_scales_the_cost(p, channels=2, pattern_channels=1, K1=K1, K2=K2)


input_channels_are_enough = claim(
    "conjecture-10-2d",
    place="Footnote 3, for Conjecture 10",
    statement=r"For images too, $C \ge R$ channels attain the SDP's value.",
    evidence="symbolic",
    theorems=["conjecture_10_2d_fails"],
    scope="a counterexample",
    erratum="false",
    witnesses=IMAGES[1:],
    correction=Correction(
        r"$C \ge R \min(K_1, K_2)$ channels attain the SDP's value.",
        enough_channels,
        evidence="certified",
        theorems=["channels_suffice_2d"],
        scope="every image, kernel and R",
        examples=lambda seed: [IMAGES[0], *({"w": pair, **kernel} for pair, kernel in some_images(seed))],
        mutants={"one channel fewer": {"fewer": 1}},
    ),
    repeats="theorem-4-2d",
    rests_on=["theorem-4-2d"],
    notes=["The case $R = 1$ is Theorem 4, so this is no second error, and is not counted as one."],
)(one_channel_attains_the_sdp.check)
