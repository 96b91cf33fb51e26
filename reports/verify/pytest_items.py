"""Claims as pytest's tests. They run in pytest's process, so its paths, fixtures and coverage apply to them."""

import dataclasses
import functools
import os
from pathlib import Path
from typing import Any

import pytest

from reports.checking.evaluation import check_claim
from reports.checking.model import Claim
from reports.checking.profiles import PROFILES, Profile
from reports.proving.evidence import theorems_of, with_proofs
from reports.proving.sources import Development
from reports.verify.discovery import Collection, made_by
from reports.verify.replay import add_commands
from reports.views.terminal import explanation
from reports.views.text import printable
from reports.views.wording import parts
from theory.errors import InvalidInput


class ClaimTest(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def items(collector: pytest.Module) -> list[Any]:
    """Return a test, named by its id, for each claim that a test file made."""
    folder, path = collector.config.invocation_params.dir, collector.path
    file = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    found, tests = Collection(), []
    try:
        profile, seed = profile_and_seed()
        found.include(made_by(collector.obj))
        for id, claim in found.claims.items():
            test: Any = functools.partial(_test, claim, profile, seed, file)
            test.pytestmark = _marks(claim)
            test.__globals__ = vars(collector.obj)  # where pytest evaluates a condition that is written as a string
            tests.append(ClaimTest.from_parent(collector, name=id, callobj=test))
    except InvalidInput as error:
        raise collector.CollectError(str(error)) from None
    return tests


def profile_and_seed() -> tuple[Profile, int]:
    """Read CONVCOST_PROFILE, CONVCOST_TIMEOUT and CONVCOST_SEED."""
    name = os.environ.get("CONVCOST_PROFILE") or "quick"
    if name.lower() not in PROFILES:
        raise InvalidInput(f"CONVCOST_PROFILE={name} must be {' or '.join(PROFILES)}")
    profile = PROFILES[name.lower()]
    if timeout := os.environ.get("CONVCOST_TIMEOUT"):
        if not timeout.replace(".", "", 1).isdecimal() or float(timeout) == 0:
            raise InvalidInput(f"CONVCOST_TIMEOUT={timeout} must be a positive number of seconds")
        profile = dataclasses.replace(profile, timeout=float(timeout))
    seed = os.environ.get("CONVCOST_SEED") or "0"
    if not seed.isdecimal() or int(seed) >= 2**32:
        raise InvalidInput(f"CONVCOST_SEED={seed} must be a whole number from 0 to {2**32 - 1}")
    return profile, int(seed)


def _marks(claim: Claim) -> list[pytest.Mark]:
    """Return the marks below `@claim`, which are on the check, and those above it."""
    marks = [*getattr(claim.check, "pytestmark", ()), *getattr(claim, "pytestmark", ())]
    if any(mark.name == "parametrize" for mark in marks):
        raise InvalidInput(f"claim {claim.id} cannot be parametrized; give the values as its examples or inputs")
    return marks


def _test(claim: Claim, profile: Profile, seed: int, file: str) -> None:
    result = check_claim(claim, profile, seed)
    proofs = Path(folder) if (folder := os.environ.get("CONVCOST_PROOFS")) else None
    if theorems_of([result]):
        result = with_proofs(result, Development(added=proofs))
    if result.outcome == "skipped" and result.passed:
        pytest.skip(result.message)
    for part in parts([result]):
        exception, _, reason = part.message.partition(": ")
        if part.outcome == "error" and exception == pytest.xfail.Exception.__name__:
            pytest.xfail(reason)
    if not result.passed:
        add_commands(result, claim.id, [file], profile, seed, proofs)
        text = "\n".join(map(printable, [f"{claim.id}: {result.outcome}", *explanation(result)]))
        pytest.fail(text.replace("--timeout allows", "CONVCOST_TIMEOUT allows"), pytrace=False)
