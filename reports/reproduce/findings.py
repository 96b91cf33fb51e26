"""What a table shows: agreement with the paper on its own data, and otherwise the pattern that it describes."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.stats

from numerics.arrays import Array
from reports.records.experiment import Agreement, Finding, Row
from training.engine.runs import OUTLIER_FACTOR
from training.experiments import Statistic

# The published Tables 4 and 5 vary by up to 2.6% over C >= 3, and C=1 stands at least 4.7% above them for K > 1.
SAME = 0.03
_TAIL = 0.025  # the probability on each side of a median's 95% confidence interval


STATISTICS: dict[Statistic, Callable[..., Any]] = {"mean": np.mean, "median": np.median}


def median_interval(values: Array) -> tuple[float, float]:
    """Return the two order statistics between which the true median lies with 95% confidence, whatever the law."""
    ordered = np.sort(values)
    rank = max(0, int(scipy.stats.binom.ppf(_TAIL, len(values), 0.5)) - 1)
    return ordered[rank], ordered[-1 - rank]


def agrees(values: Array, statistic: Statistic, published: float, tolerance: float) -> Agreement:
    """A median that misses is "unstable" if its interval spans two clusters and reaches the paper's value."""
    if abs(STATISTICS[statistic](values) - published) <= tolerance:
        return "yes"
    low, high = median_interval(values)
    spans_two_clusters = high > OUTLIER_FACTOR * low
    reaches_published = low - tolerance <= published <= high + tolerance
    return "unstable" if statistic == "median" and spans_two_clusters and reaches_published else "no"


def agreement(rows: Sequence[Row], rule: str) -> list[Finding]:
    """Say how many cells agree with the paper by `rule`, and name those that do not or are unstable."""
    judged = [row for row in rows if row.agrees is not None]
    count = sum(row.agrees == "yes" for row in judged)
    sentences = [f"{count} of {len(judged)} cells agree with the paper, within {rule}."]
    for row in judged:
        low, high = (end or math.inf for end in row.median_interval)
        if row.agrees == "no":
            sentences.append(f"K={row.kernel_size}, C={row.channels} does not.")
        elif high > OUTLIER_FACTOR * low and row.published_std is None:
            sentences.append(
                f"At K={row.kernel_size}, C={row.channels} the median is unstable: other seeds can put it "
                f"anywhere from {low:.5g} to {high:.5g}."
            )
    return [Finding(" ".join(sentences), count == len(judged))] if judged else []


def pattern(values: Mapping[tuple[int, int], float], inputs: int) -> list[Finding]:
    """Test Appendix E.2's three observations on values by (K, C), as far as the grid allows. R is `inputs`."""
    sizes = sorted({k for k, _ in values})
    counts = sorted({c for _, c in values})
    if not all(map(math.isfinite, values.values())):
        return [Finding("Some cells have no value, so the paper's pattern does not appear.", False)]
    # For each K, the values of the networks with at least R channels.
    wide = {k: [values[k, c] for c in counts if c >= inputs] for k in sizes}
    findings = []
    if len(wide[sizes[0]]) > 1:
        spread = max(max(column) / min(column) - 1 for column in wide.values())
        text = f"From C={inputs} on, C changes the weight norm by under {SAME:.0%}: here by at most {spread:.1%}."
        findings.append(Finding(text, spread < SAME))
    if inputs > 1 and counts[0] == 1 and counts[-1] >= inputs and sizes[-1] > 1:
        excess = [values[k, 1] / min(wide[k]) - 1 for k in sizes if k > 1]
        text = f"For K>1, one channel costs over {SAME:.0%} more: here {min(excess):.1%} to {max(excess):.1%}."
        findings.append(Finding(text, min(excess) > SAME))
    if len(sizes) > 1:
        steps = [values[large, c] < values[small, c] for c in counts for small, large in itertools.pairwise(sizes)]
        text = f"The weight norm falls as K grows: here in {sum(steps)} of {len(steps)} steps."
        findings.append(Finding(text, all(steps)))
    return findings
