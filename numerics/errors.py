"""The failures that only `numerics` reports. The others are in `theory.errors`."""

from numerics.arrays import Array
from theory.errors import InvalidInput


class NotRealizable(InvalidInput):
    """No network of this architecture, or with so few channels, was found; the message says what rules one out."""


class NotSeparable(InvalidInput):
    """No linear predictor gives every sample a positive margin.

    `witness` has a weight alpha_n >= 0 for each sample, with sum 1, for which sum_n alpha_n y_n x_n vanishes to 14
    digits of its terms at every pixel that is read. With a bias, so does sum_n alpha_n y_n.
    """

    def __init__(self, message: str, witness: Array | None = None) -> None:
        super().__init__(message)
        self.witness = witness
