"""When an iteration gives up: its progress has stalled, or rounding has broken a step."""

import math
from collections.abc import Sequence

import numpy as np

BREAKDOWN = (np.linalg.LinAlgError, FloatingPointError)  # what a step raises if rounding breaks it


def strict_arithmetic() -> np.errstate:
    """Return a context in which overflow, division by zero and NaN raise FloatingPointError."""
    return np.errstate(all="raise", under="ignore")


def has_stalled(errors: Sequence[float], steps: int, share: float) -> bool:
    """Say whether the last error is above this `share` of the error that came so many `steps` before it."""
    return len(errors) > steps and errors[-1] > share * errors[-1 - steps]


class StallCounter:
    """Counts the `steps` since the last progress, for a gap that may rise as well as fall.

    Progress is a gap below this `share` of `reached`, which is the gap at the progress before.
    """

    def __init__(self, share: float) -> None:
        self._share = share
        self.reached = math.inf
        self.steps = 0

    def record(self, gap: float) -> None:
        """Count one more step, which ended at this gap."""
        if gap < self._share * self.reached:
            self.reached, self.steps = gap, 0
        else:
            self.steps += 1
