"""How hard a run looks: the number of cases and the largest sizes."""

from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Profile:
    """The effort of one run. A claim's `inputs`, `examples` and `sizes` receive it through a parameter `profile`."""

    name: str
    cases: int
    """How many distinct inputs a sampled claim sets out to decide."""
    least_cases: int
    """Below this many decided inputs, a sampled claim is inconclusive."""
    length: int
    """The largest D, and so the largest K."""
    side: int
    """The largest D1 and D2 of an image."""
    channels: int
    """The largest R and C."""
    symbolic_length: int
    """A symbolic identity is checked for every K <= D up to this."""
    timeout: float
    """Seconds after which a claim that is still running is inconclusive."""

    def pick(self, quick: T, thorough: T) -> T:
        """Return whichever of two values belongs to this profile."""
        return thorough if self.name == "thorough" else quick

    def out_of_time(self, tried: int) -> str:
        """Say that the time limit ended a claim."""
        inputs = "1 input" if tried == 1 else f"{tried:,} inputs"
        return f"the time limit of {self.timeout:g} s came first, after {inputs}; --timeout allows longer"


QUICK = Profile("quick", cases=55, least_cases=50, length=16, side=4, channels=3, symbolic_length=5, timeout=300)
THOROUGH = Profile(
    "thorough", cases=1300, least_cases=1200, length=32, side=6, channels=4, symbolic_length=7, timeout=14400
)
PROFILES = {profile.name: profile for profile in (QUICK, THOROUGH)}
