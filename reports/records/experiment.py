"""The record of one experiment, which its JSON file holds and every other view is made from.

None stands for a number that does not exist, such as the weight norm of a trial that did not separate the data.
"""

from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

SCHEMA_VERSION: Literal[3] = 3
_CLOSED = 1e-5  # a relative width that the five printed digits do not show

Agreement: TypeAlias = Literal["yes", "no", "unstable"]


class Bracket(msgspec.Struct, frozen=True):
    """A solver's floating-point bounds on a value."""

    lower: float
    upper: float

    @property
    def value(self) -> float:
        return (self.lower + self.upper) / 2

    @property
    def is_closed(self) -> bool:
        return self.upper - self.lower <= _CLOSED * self.upper


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    status: str
    epochs: int
    log10_loss: float | None
    weight_norm: float | None
    outlier: bool
    induced_norm: Bracket | None


class Row(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One cell. `value` is the experiment's statistic over all trials; `induced_norm` a mean, or the median trial's."""

    variant: str
    kernel_size: int
    channels: int
    published: float | None
    published_std: float | None
    agrees: Agreement | None
    """None unless the data is the paper's own. "unstable" is a miss that another seed could make a hit."""
    value: float | None
    std: float | None
    quartiles: tuple[float | None, float | None]
    median_interval: tuple[float | None, float | None]
    """Holds the median of endlessly many trials with 95% confidence. For under six trials it is their range."""
    induced_norm: float | None
    optimum: Bracket | None
    lower_bounds: bool
    """Whether C channels are too few to be known to attain the last two, which are for any number of channels."""
    own_optimum: Bracket | None = None
    """The optimum over networks with this cell's C channels. From version 3 on, and left out if there is none."""
    device: str
    seconds: float
    trials: list[Trial]


class Solution(msgspec.Struct, frozen=True, kw_only=True):
    """One exact max-margin problem."""

    norm: str
    optimum: Bracket | None
    published: float | None


class Finding(msgspec.Struct, frozen=True):
    text: str
    holds: bool


class Result(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: Literal[2, 3]
    name: str
    title: str
    data: str
    data_sha256: str
    seed: int
    max_epochs: int
    quick: bool
    """Whether this was a first look, with --quick."""
    shortened: bool
    """Whether it had fewer trials or epochs than the full experiment, through --quick or otherwise."""
    statistic: str
    versions: dict[str, str]
    as_expected: bool
    """False if a solve failed, or if a full run on the paper's own data disagrees with it."""
    findings: list[Finding]
    notes: list[str]
    rows: list[Row]
    solutions: list[Solution]


def read_result(path: Path) -> Result:
    """Open a record of any version, or raise msgspec.DecodeError."""
    fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
    if fields.get("schema_version") == 1:  # it has a note, and does not say whether --quick was the cause
        shortened = any("shortened" in note for note in msgspec.convert(fields.get("notes"), list[str]))
        fields |= {"schema_version": 2, "quick": False, "shortened": shortened}
    return msgspec.convert(fields, Result)
