"""The one loop that tries methods in turn. A program lists its attempts, and the best ends are kept."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic

from numerics.machine import Cost
from numerics.solver.bracket import Bracket, DualT, PrimalT
from numerics.solver.interior_point import Progress
from numerics.solver.stopping import BREAKDOWN


@dataclass(frozen=True)
class Attempt(Generic[DualT, PrimalT]):
    """One method for a program, with an estimate of its cost.

    `run` takes the function that is told each new gap, if there is one. It returns the bracket that the method reached,
    or None if the method turned out not to suit the program.
    """

    name: str
    cost: Cost
    run: Callable[[Progress | None], Bracket[DualT, PrimalT] | None]


def run_attempts(
    attempts: Iterable[Attempt[DualT, PrimalT]], tol: float, progress: Progress | None
) -> Bracket[DualT, PrimalT] | None:
    """Run the attempts in order until their best ends are within a relative gap of `tol`, and return those ends.

    An attempt is passed over if it would not fit in memory, or if rounding breaks it. The result is None if no attempt
    gave a bracket. `attempts` may be a generator, which is read no further than needed.
    """
    report = _least_so_far(progress) if progress else None
    best: Bracket[DualT, PrimalT] | None = None
    for attempt in attempts:
        if not attempt.cost.fits:
            continue
        try:
            reached = attempt.run(report)
        except BREAKDOWN:
            continue
        if reached is not None:
            best = reached.joined(best)
            if best.gap <= tol:
                break
    return best


def _least_so_far(progress: Progress) -> Progress:
    """Return a `progress` whose gap does not rise again when one attempt takes over from another."""
    least = math.inf

    def report(gap: float) -> None:
        nonlocal least
        least = min(least, gap)
        progress(least)

    return report
