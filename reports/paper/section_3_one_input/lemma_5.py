"""Lemma 5: two kernels can be merged into one, whose autocorrelation is the sum of theirs."""

from collections.abc import Iterator
from typing import Any

import theory
from reports import Comparison, claim, equal, label
from reports.checking.comparisons import constructed
from reports.paper.support.kernel_pairs import (
    COMMON_ROOTS,
    DIGITS,
    GENERIC,
    WRONG_KERNELS,
    any_kernel_pairs,
    enclosed,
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
    inputs=lambda D, K: any_kernel_pairs(K),
    examples=[
        {"D": 4, **GENERIC},
        {"D": 13, **COMMON_ROOTS},
        {"D": 3, "K": 2, "a": [0, 0], "b": [0, 0]},
        {"D": 5, "K": 3, "a": ["1", "sqrt(2)", "1"], "b": [0, 0, 0]},
        {"D": 4, **GENERIC, "chained": True},
    ],
    mutants=WRONG_KERNELS,
    rests_on=["lemma-13", "lemma-5-reduction"],
    reaches=["root on the unit circle", "zero root", "Q = 0", "irrational taps", "chained"],
    notes=[
        "This is the Fejér-Riesz theorem. The paper shows that c exists; here each c is built, with a proved bound."
    ],
)
def merged_kernel(a: Any, b: Any, D: int, K: int, chained: bool = False) -> Iterator[Comparison]:
    is_rational = not isinstance(a[0], str)
    label("irrational taps", not is_rational)
    label("chained", chained)
    if is_rational:
        label_roots(a, b)
    c = enclosed(theory.merge_kernels(theory.merge_kernels(a), b, digits=DIGITS) if chained else merged(a, b))
    yield constructed(equal(len(c), K, "c has K taps"))
    yield constructed(merges(c, a, b, D))
