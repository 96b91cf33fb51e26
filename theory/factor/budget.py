"""The work budget of a named method. It counts operations, not seconds, so a call ends the same way everywhere."""

from dataclasses import dataclass

from theory.errors import NotConverged

WORK_BUDGET = 1e9
"""In multiplications of 128-bit numbers, as each method estimates them."""


@dataclass
class Budget:
    """What one call may spend."""

    limit: float
    spent: float = 0.0

    def spend(self, multiplications: float, bits: int) -> None:
        """Charge for work that is about to start, at Karatsuba's price for long numbers, or refuse it."""
        self.spent += multiplications * (0.9 + 0.1 * (bits / 128) ** 1.6)
        if self.spent > self.limit:
            raise NotConverged(
                f"the error bound was not proved within the work budget of {self.limit:.0e} multiplications: "
                "use method='auto', which has no budget"
            )
