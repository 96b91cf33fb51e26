"""The failures that `numerics` reports."""

from theory import NegativeSpectrum, NotConverged

__all__ = ["NegativeSpectrum", "NotConverged", "NotRealizable", "NotSeparable"]


class NotRealizable(ValueError):
    """No network with so few channels was found; the message says whether a rank condition rules one out."""


class NotSeparable(ValueError):
    """No linear predictor gives every sample a positive margin."""
