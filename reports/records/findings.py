"""What the report says besides its claims: the headlines, the catalogue, the gap study and one picture's data."""

from typing import Literal

from msgspec import Struct

Grid = list[list[float]]


class Headline(Struct, frozen=True):
    """A finding in a few sentences, and the ids of the claims that carry it."""

    title: str
    text: str
    claims: tuple[str, ...] = ()


class Row(Struct, frozen=True):
    """One statement of the paper or its slides, and what the report does about it.

    A "checked" row is decided by its `claims`. A "note" is a remark on `claims[0]`. A row that is "not checked" gives
    the reason as its `note`. Only a record of version 1 has `confirmed`, the result of a check of the row's own.
    """

    id: str
    where: str
    statement: str
    status: Literal["checked", "note", "not checked"]
    claims: tuple[str, ...] = ()
    note: str = ""
    confirmed: bool | None = None


class RandomGap(Struct, frozen=True):
    """The gap, (best one-channel cost found) / SDP - 1, over Gaussian predictors of one shape.

    `control` marks a shape for which one channel is known to attain the SDP. `above` counts gaps over the study's
    threshold.
    """

    shape: tuple[int, ...]
    kernel_size: tuple[int, ...]
    control: bool
    trials: int
    above: int
    median: float
    largest: float


class MarginGap(Struct, frozen=True, omit_defaults=True):
    """The least cost of unit margin with any number of channels, and with one. `gap` is one_channel / sdp_lower - 1.

    `one_channel` is the cost of a network. In version 1 nothing was proved, and there is no `one_channel_lower`.
    """

    kernel_size: tuple[int, ...]
    sdp_lower: float
    sdp_upper: float
    one_channel: float
    gap: float
    one_channel_lower: float | None = None

    @property
    def least_gap(self) -> float:
        """The share by which one channel is proved to cost more, or 0."""
        return max(0.0, (self.one_channel_lower or 0.0) / self.sdp_upper - 1)


class MarginStudy(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Stored bounds for a data set that the package does not ship, with what is needed to prove them again.

    Only version 1 has `seed` and `starts`, those of its local search.
    """

    schema_version: Literal[1, 2]
    label: str
    data: str
    data_sha256: str
    command: str
    seed: int | None = None
    starts: int | None = None
    versions: dict[str, str]
    rows: tuple[MarginGap, ...]


class GapStudy(Struct, frozen=True):
    """How much one channel loses on images. `random` is measured in the run; `recorded` was proved earlier."""

    method: str
    threshold: float
    random: tuple[RandomGap, ...]
    recorded: MarginStudy


class DrawnNetwork(Struct, frozen=True):
    """An optimal network with balanced layers: a kernel and a readout for each channel, and its cost."""

    conv: list[Grid]
    linear: list[Grid]
    cost: float
    exact_cost: str


class Counterexample(Struct, frozen=True):
    """The smallest image for which one channel costs more than two."""

    image: Grid
    one_channel: DrawnNetwork
    two_channels: DrawnNetwork


class Findings(Struct, frozen=True):
    """The part of the report that is about the paper as a whole."""

    headlines: tuple[Headline, ...]
    catalogue: tuple[Row, ...]
    gap: GapStudy
    counterexample: Counterexample
