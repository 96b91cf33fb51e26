"""Find claims: the paper's, the library's checks of itself, or those in a user's own file."""

import importlib
import itertools
import pkgutil
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from reports.checking.model import MADE, Claim
from reports.paper.outline import SECTION_OF
from reports.records.report import Result
from theory.errors import InvalidInput

_SHIPPED = ("reports.paper", "reports.library")


@dataclass
class Collection:
    """Claims by id, and an error for each module that could not be imported."""

    claims: dict[str, Claim] = field(default_factory=dict)
    broken: list[Result] = field(default_factory=list)

    def add(self, module: ModuleType) -> None:
        self.include(_held_by(module))

    def include(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if self.claims.setdefault(claim.id, claim) is not claim:
                raise InvalidInput(f"two claims have the id {claim.id}; rename one")


def made_by(module: ModuleType) -> list[Claim]:
    """Return the claims that a module's own code made, in the order of writing."""
    return list(getattr(module, "__dict__", {}).get(MADE, ()))


def _held_by(module: ModuleType) -> list[Claim]:
    """Return the claims that a module made, imported, or keeps in a list."""
    claims = made_by(module)
    for value in vars(module).values():
        items = value if isinstance(value, list | tuple) else [value]
        claims += [item for item in items if isinstance(item, Claim)]
    return claims


def own_claims(sources: Mapping[str, str]) -> Collection:
    """Run a user's claim files, given as path and text. Return their claims, with those of the user's own imports."""
    found = Collection()
    for number, (path, text) in enumerate(sources.items()):
        module_name = f"convcost_claims_{number}"
        loaded_before = {*sys.modules, module_name}
        module = _run_file(module_name, path, text)
        shipped: set[Claim] = set()
        imported: list[Claim] = []
        for name, loaded in dict(sys.modules).items():
            if name.startswith(_SHIPPED):
                shipped.update(_held_by(loaded))
            elif name not in loaded_before:
                imported += made_by(loaded)
        claims = [claim for claim in (*imported, *_held_by(module)) if claim not in shipped]
        if not claims:
            raise InvalidInput(f"{path} holds no claim; decorate a check with @claim(...), imported from reports")
        found.include(claims)
    return found


def _run_file(name: str, path: str, text: str) -> ModuleType:
    """Run a file that can import what lies beside it and, if it is part of a package, that package."""
    folders = Path(path).parents
    packages = list(itertools.takewhile(lambda folder: (folder / "__init__.py").exists(), folders))
    sys.modules[name] = module = ModuleType(name)
    module.__file__ = path
    module.__package__ = ".".join(folder.name for folder in reversed(packages))
    # The file's folders go last on the path, so that a training.py in them hides nothing of ours.
    sys.path.append(str(folders[0]))
    if packages:
        sys.path.append(str(packages[-1].parent))
    try:
        exec(compile(text, path, "exec"), vars(module))
    except BaseException as error:  # sys.exit and pytest.skip raise no Exception
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        where = f"{path}, line {lines[-1]}" if lines else path
        raise InvalidInput(f"{where}: {type(error).__name__}: {error}") from None
    return module


def shipped_claims() -> Collection:
    """Return the paper's claims, and after them the library's checks of itself."""
    return paper_claims(*_SHIPPED)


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
