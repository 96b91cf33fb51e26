"""What the paper says of its own tables, checked on the printed numbers."""

import json
from collections.abc import Iterator
from fractions import Fraction
from importlib import resources
from typing import Any

import numpy as np

from reports import Comparison, Correction, at_most, claim, equal, less_than

FIGURE_2 = [[10581, 4948, 3875], [10571, 4945, 3910], [10578, 4945, 3912], [10576, 4946, 3881]]  # in thousandths


def printed(table: str, field: str = "value") -> Any:
    """Return a table with a row for each C and a column for each K."""
    tables = json.loads(resources.files("training").joinpath("published.json").read_bytes(), parse_float=Fraction)
    return np.array(tables[table][field], dtype=object)


@claim(
    "figure-2",
    place="Figure 2",
    statement="The values of Figure 2 are the first three columns of Table 3.",
    evidence="symbolic",
    examples=[{"table": "table3"}],
    mutants={"those of Table 1": {"table": "table1"}},
)
def figure_repeats_the_table(table: str) -> Comparison:
    return equal(1000 * printed(table)[:, :3], FIGURE_2)


@claim(
    "table-1-overlap",
    place="Table 1",
    statement="The printed values agree across $C$ within a standard deviation: in each column, the four intervals "
    "share a point.",
    evidence="symbolic",
    examples=[{"table": "table1"}],
    mutants={"within a quarter of one": {"width": Fraction(1, 4)}},
)
def intervals_meet(table: str, width: Fraction | int = 1) -> Comparison:
    means, reach = printed(table), width * printed(table, "std")
    return at_most((means - reach).max(axis=0), (means + reach).min(axis=0))


AGREE = Fraction(1, 200)  # about twice the spread of Table 4's rows for C >= 3 at kernel size 1


@claim(
    "table-4-small-c",
    place="Table 4",
    statement=r"For $C < 3$, some printed values differ by over 0.5% from the mean for $C \ge 3$: those for $C = 1$ "
    r"from kernel size $3$ on, and for $C = 2$ from $8$ on. The other three do not.",
    evidence="symbolic",
    examples=[{"C": 1, "alike": 1}, {"C": 2, "alike": 2}],
    mutants={"all of them differ": {"alike": 0}},
)
def few_channels_differ(C: int, alike: int) -> Iterator[Comparison]:
    values = printed("table4")
    differences = np.abs(3 * values[C - 1] / values[2:].sum(axis=0) - 1)
    yield at_most(differences[:alike], AGREE, "the smallest kernels")
    yield less_than(AGREE, differences[alike:], "the others")


@claim(
    "e31-values",
    place="Appendix E.3.1",
    statement=r"On the MNIST task, the max-margin value is $9.32$ for $K = D$ and $2.10$ for $K = 1$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"pointwise": "2.10", "full": "9.32"}],
    correction=Correction(
        r"The two MNIST max-margin values are exchanged: $9.32$ belongs to $K = 1$ and $2.10$ to $K = D$. So read, "
        "they agree with Remark 1 and with Table 1.",
        {"pointwise": "9.32", "full": "2.10"},
        mutants={"both are 9.32": {"full": "9.32"}},
    ),
    rests_on=["remark-1"],
    notes=[
        "No images are needed: on any data, a larger kernel cannot cost more. The values themselves are recomputed "
        "from the images in the recorded part of the gap study."
    ],
)
def printed_values_are_possible(pointwise: str, full: str) -> Iterator[Comparison]:
    rounding = Fraction(1, 100)
    yield at_most(Fraction(full) - rounding, Fraction(pointwise), "the value for K = D is at most that for K = 1")
    for value, trained, size in ((pointwise, "10.28", "1"), (full, "2.72", "D")):
        yield at_most(
            Fraction(value) - rounding, Fraction(trained), f"at K = {size} it is at most Table 1's weight norm"
        )
