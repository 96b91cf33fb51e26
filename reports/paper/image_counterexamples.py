"""Footnote 3 extends every result to images. Those that rest on Lemma 5 fail, and each refutation is a proof."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sympy

from reports.checking.comparisons import at_most, equal, fact, premise, undecided
from reports.checking.model import Correction, claim
from reports.records.report import Comparison
from theory.counterexamples.one_channel import CROSS, LATTICE, TAPS
from theory.counterexamples.radicals import ExactNetwork, autocorrelation, dual_bound, exact
from theory.counterexamples.witnesses import KERNEL_SIZE, separation

IMAGES: list[dict[str, Any]] = [{"w": [list(row) for row in image]} for image in (CROSS, LATTICE)]

p, q, r, s = TAPS
# A multiplier for the equation at each lag. With them, the equations for c = [[p, q], [r, s]] add up to 1 = 0.
NULLSTELLENSATZ = {(0, 1): -p * r - q * s, (1, 0): -1, (1, 1): q**2 + r**2, (1, -1): p**2 + s**2}


def merges_on_two_rows(a: Any, b: Any, size: int) -> Comparison:
    """With K1 = D1 = 2, merge the sums of the two rows and their differences by the 1-D lemma, and transform back."""
    a, b = exact(a), exact(b)

    def merged(x: Any, y: Any) -> Any:
        low, high = (sympy.sqrt((x[0] + sign * x[1]) ** 2 + (y[0] + sign * y[1]) ** 2) for sign in (1, -1))
        return exact([low + high, low - high]) / 2

    total, difference = (merged(a[0] + sign * a[1], b[0] + sign * b[1]) for sign in (1, -1))
    c = np.stack([total + difference, total - difference]) / 2
    left, first, second = (np.vectorize(sympy.expand)(autocorrelation(u, (2, size))) for u in (c, a, b))
    return equal(left, first + second, f"c ⋆ c = a ⋆ a + b ⋆ b on 2 × {size} images")


@claim(
    "lemma-5-2d",
    place="Footnote 3, for Lemma 5",
    statement=r"For any two real image kernels $a$ and $b$ there is a $c$ of the same size with "
    r"$c \star c = a \star a + b \star b$.",
    evidence="symbolic",
    witnesses=[{"a": [[1, 1], [0, 0]], "b": [[1, 0], [1, 0]], "size": size} for size in (3, 4, 5)],
    correction=Correction(
        r"Kernels merge into one if $K_i$ is $1$ or $D_i$ on either axis, which is checked here on images of two rows. "
        r"At other sizes, $\min(K_1, K_2)$ kernels suffice.",
        merges_on_two_rows,
        examples=[{"a": [[1, 2], [3, -1]], "b": [[0, 1], [2, 2]], "size": size} for size in (2, 3)],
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


@claim(
    "theorem-4-2d",
    place="Footnote 3, for Theorems 1 and 4",
    statement=r"For images too, $\mathcal R_{K,C}(w)$ equals the SDP's value for every number of channels $C$.",
    evidence="symbolic",
    witnesses=IMAGES,
    correction=Correction(
        r"$\mathcal R_{K,C}$ equals the SDP's value once $C \ge \min(K_1, K_2)$: two channels, for the witnesses.",
        {"channels": 2},
    ),
    rests_on=["lemma-5-2d"],
    notes=[
        r"With a $2 \times 2$ kernel, the $3 \times 3$ witness costs $8\sqrt2$ with one channel and $32/3$ with two. "
        r"The $4 \times 4$ one costs $32\sqrt2$ and $16\sqrt6$, a ratio of $2/\sqrt3$.",
        "The bound on every one-channel network is proved, not searched for: the readout is eliminated by polynomial "
        "identities, and what is left is a sum of squares with weights whose signs are fixed by exact root counting.",
    ],
)
def one_channel_attains_the_sdp(w: Any, channels: int = 1) -> Comparison:
    stored = separation(w)
    return equal(stored.least_cost(channels), stored.sdp, f"the least cost with C = {channels} is the SDP's value")


@claim(
    "corollary-6-2d",
    place="Footnote 3, for Corollary 6",
    statement=r"For images too, $\mathcal R_{K,1}$ is a norm, so it obeys the triangle inequality.",
    evidence="symbolic",
    witnesses=IMAGES,
    correction=Correction(
        r"$\mathcal R_{K,C}$ is a norm once $C \ge \min(K_1, K_2)$. With two channels the same splits obey the "
        "triangle inequality.",
        {"channels": 2},
    ),
    rests_on=["theorem-4-2d"],
    notes=[r"Each witness splits into what its two optimal channels realise. For the first, $6 + 14/3 < 8\sqrt2$."],
)
def triangle_inequality(w: Any, channels: int = 1) -> Iterator[Comparison]:
    stored = separation(w)
    both = stored.two_channels
    parts = [ExactNetwork(both.conv[c : c + 1], both.linear[c : c + 1]) for c in range(2)]
    yield premise(equal(parts[0].predictor + parts[1].predictor, exact([w]), "w = w₁ + w₂"))
    for part in parts:
        bound = dual_bound([stored.dual], part.predictor, KERNEL_SIZE)
        yield premise(equal(part.cost, bound, "one channel realises this part at its dual bound"))
    yield at_most(stored.least_cost(channels), parts[0].cost + parts[1].cost, "R(w) ≤ R(w₁) + R(w₂)")


def tiling_scales_the_cost(p: Any, channels: int, pattern_channels: int) -> Comparison:
    pattern = separation(p)
    return equal(
        pattern.tiled(2).least_cost(channels),
        4 * pattern.least_cost(pattern_channels),
        f"four tiles with C = {channels} cost four times the pattern with C = {pattern_channels}",
    )


@claim(
    "lemma-17a-2d",
    place="Footnote 3, for Lemma 17(a)",
    statement=r"If an image $w$ of $D$ pixels repeats a pattern $p$ of $P$ pixels in which the kernel fits, then "
    r"$\mathcal R_{K,C}(w) = \frac DP \, \mathcal R_{K,1}(p)$ for every $C$.",
    evidence="symbolic",
    witnesses=[{"p": IMAGES[0]["w"]}],
    correction=Correction(
        r"The same $C$ belongs on both sides: $\mathcal R_{K,C}(w) = \frac DP \, \mathcal R_{K,C}(p)$.",
        lambda p: [tiling_scales_the_cost(p, channels, channels) for channels in (1, 2)],
    ),
    rests_on=["theorem-4-2d"],
)
def tiling_with_two_channels(p: Any) -> Comparison:
    return tiling_scales_the_cost(p, channels=2, pattern_channels=1)


input_channels_are_enough = claim(
    "conjecture-10-2d",
    place="Footnote 3, for Conjecture 10",
    statement=r"For images too, $C \ge R$ channels attain the SDP's value.",
    evidence="symbolic",
    witnesses=IMAGES[1:],
    correction=Correction(r"$C \ge R \min(K_1, K_2)$ channels attain the SDP's value.", {"channels": 2}),
    rests_on=["theorem-4-2d"],
    notes=["The case $R = 1$ is Theorem 4, so its witnesses serve."],
)(one_channel_attains_the_sdp.check)
