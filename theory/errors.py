"""The failures that `theory` reports."""

import math
from typing import Any


class InvalidInput(ValueError):
    """The caller's input is at fault, and the message says how. Any other ValueError is a bug in convcost."""


class NotConverged(RuntimeError):
    """A solver missed its tolerance. Where it brackets a value, `lower` and `upper` are its best valid bracket.

    For a norm, a margin or a fit, `result` is what the call would have returned, with that bracket. Its network and its
    certificate are valid. It is None if the solver reached no network.
    """

    def __init__(self, message: str, lower: float = -math.inf, upper: float = math.inf, result: Any = None) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper
        self.result = result


class NegativeSpectrum(InvalidInput):
    """No kernel has the given autocorrelation, because r[0] + 2 Re sum_j r[j] exp(i j t) is negative for some t.

    `frequency` is such a t in radians, in [0, pi] for real lags and otherwise in (-pi, pi]. `value` is the spectrum
    there, or its least eigenvalue. Both are mpmath numbers.
    """

    def __init__(self, message: str, frequency: Any = None, value: Any = None) -> None:
        super().__init__(message)
        self.frequency = frequency
        self.value = value
