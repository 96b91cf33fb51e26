"""Find claims: the paper's, under `reports.claims`, or those in a user's own file."""

import importlib
import pkgutil
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import ModuleType

from reports.model import Claim
from reports.outline import SECTION_OF
from reports.record import Result


@dataclass
class Collection:
    """Claims by id, and an error for each module that could not be imported."""

    claims: dict[str, Claim] = field(default_factory=dict)
    broken: list[Result] = field(default_factory=list)

    def add(self, module: ModuleType) -> None:
        for value in vars(module).values():
            for item in value if type(value) in (list, tuple) else [value]:
                if isinstance(item, Claim) and self.claims.setdefault(item.id, item) is not item:
                    raise ValueError(f"two claims have the id {item.id}; rename one")


def paper_claims(package: str = "reports.claims") -> Collection:
    """Return the paper's claims in its order. A module that fails to import does not hide the others."""
    found = Collection()
    for name in _module_names(package):
        try:
            found.add(importlib.import_module(name))
        except Exception as error:
            found.broken.append(
                Result(
                    id=name,
                    expected="holds",
                    outcome="error",
                    evidence="numerical",
                    statement="This module of claims can be imported.",
                    message=f"{type(error).__name__}: {error}",
                    traceback="".join(traceback.format_exception(error)),
                )
            )
    order = {id: position for position, id in enumerate(SECTION_OF)}
    found.claims = dict(sorted(found.claims.items(), key=lambda item: order.get(item[0], len(order))))
    return found


def _module_names(package: str) -> Iterator[str]:
    path = importlib.import_module(package).__path__
    return (module.name for module in pkgutil.walk_packages(path, f"{package}.", onerror=lambda name: None))
