"""The work budget of a call. It counts operations, not seconds, so a call ends the same way everywhere."""

from dataclasses import dataclass

from theory.errors import NotConverged

WORK_BUDGET = 1e9
"""For a named method, in multiplications of 128-bit numbers as each method estimates them: a minute or two."""
AUTO_BUDGET = 2e9
"""For "auto", which may try one method before the other, and for the calls that only find roots."""


@dataclass
class Budget:
    """What one call may spend."""

    limit: float = AUTO_BUDGET
    spent: float = 0.0

    def spend(self, multiplications: float, bits: int) -> None:
        """Charge for work that is about to start, at Karatsuba's price for long numbers, or refuse it."""
        self.spent += multiplications * (0.9 + 0.1 * (bits / 128) ** 1.6)
        if self.spent > self.limit:
            larger = "method='auto' has a larger one, and " if self.limit < AUTO_BUDGET else ""
            raise NotConverged(
                f"the error bound was not proved within the work budget of {self.limit:.0e} multiplications: "
                f"{larger}numerics.minimum_phase matches a magnitude response in float64 at any length"
            )
