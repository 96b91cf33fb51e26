"""The failures that `numerics` reports."""

from theory import NotConverged

__all__ = ["NotConverged", "NotRealizable", "NotSeparable"]


class NotRealizable(ValueError):
    """No network with so few channels was found; the message says whether a rank condition rules one out."""


class NotSeparable(ValueError):
    """No linear predictor gives every sample a positive margin."""
