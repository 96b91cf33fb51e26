"""Claims as pytest's tests. They run in pytest's process, so its paths, fixtures and coverage apply to them."""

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
from theory.errors import InvalidInput


class ClaimTest(pytest.Function):
    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def items(collector: pytest.Module) -> list[Any]:
    """Return a test, named by its id, for each claim that a test file made."""
    try:
        profile, seed = _effort()
        (found := Collection()).include(made_by(collector.obj))
    except InvalidInput as error:
        raise collector.CollectError(str(error)) from None
    folder, path = collector.config.invocation_params.dir, collector.path
    file = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    return [
        ClaimTest.from_parent(collector, name=id, callobj=functools.partial(_test, claim, profile, seed, file))
        for id, claim in found.claims.items()
    ]


def _effort() -> tuple[Profile, int]:
    name, seed = os.environ.get("CONVCOST_PROFILE") or "quick", os.environ.get("CONVCOST_SEED") or "0"
    if name.lower() not in PROFILES:
        raise InvalidInput(f"CONVCOST_PROFILE={name} must be {' or '.join(PROFILES)}")
    if not seed.isdecimal() or int(seed) >= 2**32:
        raise InvalidInput(f"CONVCOST_SEED={seed} must be a whole number from 0 to {2**32 - 1}")
    return PROFILES[name.lower()], int(seed)


def _test(claim: Claim, profile: Profile, seed: int, file: str) -> None:
    result = check_claim(claim, profile, seed)
    if theorems_of([result]):
        result = with_proofs(result, Development())
    if result.outcome == "skipped" and result.passed:
        pytest.skip(result.message)
    if not result.passed:
        add_commands(result, claim.id, [file], profile, seed)
        pytest.fail("\n".join(map(printable, [f"{claim.id}: {result.outcome}", *explanation(result)])), pytrace=False)
