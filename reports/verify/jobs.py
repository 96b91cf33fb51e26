"""What the runner and a worker process say to each other."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from reports.checking.profiles import Profile
from reports.records.findings import Findings
from reports.records.report import Approach, NormCurve, Result, RootPairing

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
    findings: Findings | None = None
    pairing: RootPairing | None = None
    norm_curve: NormCurve | None = None
    approach: Approach | None = None
