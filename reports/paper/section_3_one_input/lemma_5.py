"""Lemma 5: two kernels can be merged into one, whose autocorrelation is the sum of theirs."""

from collections.abc import Iterator
from typing import Any

from reports import Comparison, claim, equal
from reports.checking.comparisons import constructed
from reports.paper.support.kernel_pairs import (
    COMMON_ROOTS,
    GENERIC,
    WRONG_KERNELS,
    enclosed,
    kernel_pairs,
    label_roots,
    merged,
    merges,
)


@claim(
    "lemma-5",
    place="Lemma 5",
    statement=r"For any $K \le D$ and $a, b \in \mathbb{R}^K$ there is a $c \in \mathbb{R}^K$ with "
    r"$c \star c = a \star a + b \star b$.",
    evidence="certified",
    theorems=["lemma_5"],
    scope="every D and K",
    inputs=lambda D, K: kernel_pairs(K),
    examples=[{"D": 4, **GENERIC}, {"D": 13, **COMMON_ROOTS}, {"D": 3, "K": 2, "a": [0, 0], "b": [0, 0]}],
    mutants=WRONG_KERNELS,
    rests_on=["lemma-13", "lemma-5-reduction"],
    reaches=["root on the unit circle", "zero root", "Q = 0"],
    notes=[
        "This is the Fejér-Riesz theorem. The paper shows that c exists; here each c is built, with a proved bound."
    ],
)
def merged_kernel(a: Any, b: Any, D: int, K: int) -> Iterator[Comparison]:
    label_roots(a, b)
    c = enclosed(merged(a, b))
    yield constructed(equal(len(c), K, "c has K taps"))
    yield constructed(merges(c, a, b, D))
