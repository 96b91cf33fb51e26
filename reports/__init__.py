"""Claims, the runner that checks them, and the reports that show them. What is exported here states a claim."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reports import strategies
    from reports.checking.comparisons import at_most, equal, fact, less_than, premise, undecided, vacuous
    from reports.checking.model import Claim, Correction, cached, claim, label
    from reports.checking.profiles import Profile
    from reports.records.report import Comparison

__all__ = [
    "Claim",
    "Comparison",
    "Correction",
    "Profile",
    "at_most",
    "cached",
    "claim",
    "equal",
    "fact",
    "label",
    "less_than",
    "premise",
    "strategies",
    "undecided",
    "vacuous",
]


def __getattr__(name: str) -> Any:
    # The command line lives in this package and must start without numpy and Hypothesis.
    if name == "strategies":
        return import_module("reports.strategies")
    if name in __all__:
        for home in ("profiles", "comparisons", "model"):
            if hasattr(module := import_module(f"reports.checking.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'reports' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
