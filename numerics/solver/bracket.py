"""The one record that every solver returns: two bounds on a least value, each with the point that gives it."""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

DualT = TypeVar("DualT")
PrimalT = TypeVar("PrimalT")


@dataclass(frozen=True, eq=False)
class Bracket(Generic[DualT, PrimalT]):
    """lower <= the least value of a program <= upper.

    The two witnesses are a feasible `dual` point, whose objective is `lower`, and a feasible `primal` point, whose
    objective is `upper`. Each program chooses their types. They need not come from the same step, or the same method.
    """

    lower: float
    upper: float
    dual: DualT
    primal: PrimalT

    @property
    def gap(self) -> float:
        """The width relative to `upper`. It is 1 while there is no finite upper bound."""
        if self.upper == math.inf:
            return 1.0
        return 1 - self.lower / self.upper if self.upper else 0.0

    def joined(self, other: "Bracket[DualT, PrimalT] | None") -> "Bracket[DualT, PrimalT]":
        """Return the better end of each of two brackets on one value, with its witness. A tie goes to `other`."""
        if other is None:
            return self
        below = self if self.lower > other.lower else other
        above = self if self.upper < other.upper else other
        return Bracket(below.lower, above.upper, below.dual, above.primal)
