"""Taking a solver's result even where its bracket is wider than the tolerance."""

from collections.abc import Callable
from typing import TypeVar

from theory.errors import NotConverged

Result = TypeVar("Result")


def best_reached(solve: Callable[[], Result]) -> tuple[Result, NotConverged | None]:
    """Return the result, and the error if the solver stopped short. One that reached no network still raises."""
    try:
        return solve(), None
    except NotConverged as error:
        if error.result is None:
            raise
        return error.result, error
