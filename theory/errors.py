"""The failures that `theory` reports."""

import math


class NotConverged(RuntimeError):
    """A solver missed its tolerance. Where it brackets a value, `lower` and `upper` are its best valid bracket."""

    def __init__(self, message: str, lower: float = -math.inf, upper: float = math.inf) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper
