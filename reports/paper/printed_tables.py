"""What the paper says of its own tables, checked on the printed numbers."""

import json
from collections.abc import Iterator
from fractions import Fraction
from importlib import resources
from typing import Any

import numpy as np

from reports import at_most, claim, equal, less_than
from reports.records.report import Comparison

FIGURE_2 = [[10581, 4948, 3875], [10571, 4945, 3910], [10578, 4945, 3912], [10576, 4946, 3881]]  # in thousandths
AGREE = Fraction(1, 200)  # about twice the spread of Table 4's rows for C >= 3 at kernel size 1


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
