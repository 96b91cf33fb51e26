"""Find claims: the paper's, the library's checks of itself, or those in a user's own file."""

import importlib
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from reports.checking.model import Claim, defined
from reports.paper.outline import SECTION_OF
from reports.records.report import Result
from theory.errors import InvalidInput


@dataclass
class Collection:
    """Claims by id, and an error for each module that could not be imported."""

    claims: dict[str, Claim] = field(default_factory=dict)
    broken: list[Result] = field(default_factory=list)

    def add(self, module: ModuleType, defined: Iterable[Claim] = ()) -> None:
        for value in (*defined, *vars(module).values()):
            for item in value if isinstance(value, list | tuple) else [value]:
                if isinstance(item, Claim) and self.claims.setdefault(item.id, item) is not item:
                    raise InvalidInput(f"two claims have the id {item.id}; rename one")


def own_claims(sources: Mapping[str, str]) -> Collection:
    """Run a user's claim files, given as path and text, and return their claims in the order of writing."""
    found = Collection()
    for number, (path, text) in enumerate(sources.items()):
        module = ModuleType(f"convcost_claims_{number}")
        module.__file__ = path
        sys.modules[module.__name__] = module
        sys.path.append(str(Path(path).parent))  # last, so that a training.py beside it hides nothing of ours
        made: list[Claim] = []
        token = defined.set(made)
        try:
            exec(compile(text, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
            where = f"{path}, line {lines[-1]}" if lines else path
            raise InvalidInput(f"{where}: {type(error).__name__}: {error}") from None
        finally:
            defined.reset(token)
        if not made and not any(isinstance(value, Claim) for value in vars(module).values()):
            raise InvalidInput(f"{path} holds no claim; decorate a check with @claim(...), imported from reports")
        found.add(module, made)
    return found


def shipped_claims() -> Collection:
    """Return the paper's claims, and after them the library's checks of itself."""
    return paper_claims("reports.paper", "reports.library")


def paper_claims(package: str = "reports.paper", *more: str) -> Collection:
    """Return the claims below packages, in the paper's order. A module that fails to import hides no other."""
    found = Collection()
    for name in [name for each in (package, *more) for name in _module_names(each)]:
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
