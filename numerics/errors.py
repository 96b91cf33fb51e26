"""The failures that `numerics` reports."""

from theory import InvalidInput, NegativeSpectrum, NotConverged

__all__ = ["InvalidInput", "NegativeSpectrum", "NotConverged", "NotRealizable", "NotSeparable"]


class NotRealizable(InvalidInput):
    """No network with so few channels was found; the message says whether a rank condition rules one out."""


class NotSeparable(InvalidInput):
    """No linear predictor gives every sample a positive margin."""
