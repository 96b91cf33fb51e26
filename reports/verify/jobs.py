"""What the runner and a worker process say to each other."""

from importlib import import_module
from typing import Any, Literal, TypeAlias, cast

from msgspec import Struct

from reports.checking.profiles import Profile
from reports.records.findings import Findings
from reports.records.report import Approach, NormCurve, Result, RootPairing
from reports.running.process import Tell

Exhibit: TypeAlias = Literal["findings", "pairing", "norm_curve", "approach"]
CORRECTION = ":correction"
"""Ends the id under which a claim's correction is replayed."""


class Job(Struct, frozen=True, kw_only=True):
    """List the claims, check or replay the claim `id`, or compute one of the report's exhibits.

    `sources` holds the user's claim files, text included, since a cluster need not share a disk.
    """

    kind: Literal["list", "check", "replay"] | Exhibit
    profile: Profile
    seed: int
    sources: dict[str, str] = {}
    id: str = ""
    input: dict[str, Any] = {}


class Done(Struct, frozen=True, kw_only=True):
    """A job's answer. Only the fields that belong to its kind are set."""

    results: list[Result] = []
    needing_torch: list[str] = []
    findings: Findings | None = None
    pairing: RootPairing | None = None
    norm_curve: NormCurve | None = None
    approach: Approach | None = None


def perform(job: Job, tell: Tell) -> Done:
    """Do a job in a worker. The runner names this function, and so need not import Hypothesis and the solvers."""
    return cast(Done, import_module("reports.verify.worker").do(job, tell))
