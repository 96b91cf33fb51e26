"""A job, as a worker process does it: there a claim that hangs or crashes takes nothing else with it."""

import functools
import sys
from typing import Any

import msgspec

from reports.checking.encoding import decode
from reports.checking.evaluation import check_claim, replay_claim
from reports.checking.model import Claim
from reports.checking.tally import describe
from reports.records.report import Result
from reports.running.process import Tell, time_limit
from reports.verify import exhibits
from reports.verify.discovery import Collection, own_claims, shipped_claims
from reports.verify.jobs import CORRECTION, Done, Job
from theory.errors import InvalidInput

_LOADING_SECONDS = 60  # a short --timeout is for the claims, not for imports and pictures
_GRACE_SECONDS = 2  # a claim stops by itself between inputs, so only one that is stuck in an input loses its process


def do(job: Job, tell: Tell) -> Done:
    """Do a job within its profile's time limit, and before each input tell the result so far, as JSON."""
    time_limit(max(job.profile.timeout, _LOADING_SECONDS))
    _draw_from_the_seed_alone()
    # By way of JSON, so that the answer fits the report and holds no object of a user's own class.
    return msgspec.json.decode(msgspec.json.encode(_work(job, tell)), type=Done)


def _draw_from_the_seed_alone() -> None:
    """Keep Hypothesis from mixing in the constants of whichever modules this process happens to have imported.

    It has no setting for that. If the name below changes, this does nothing, and only repeatability suffers.
    """
    providers: Any = sys.modules.get("hypothesis.internal.conjecture.providers")
    if hasattr(providers, "_get_local_constants") and hasattr(providers, "_local_constants"):
        providers._get_local_constants = lambda: providers._local_constants


@functools.cache
def _collection(sources: tuple[tuple[str, str], ...]) -> Collection:
    if not sources:
        return shipped_claims()
    sys.dont_write_bytecode = True  # no __pycache__ in the user's folder
    return own_claims(dict(sources))


def _listed(claim: Claim) -> Result:
    result = describe(claim, "inconclusive")
    result.correction = _listed(claim.correction) if claim.correction else None
    return result


def _work(job: Job, tell: Tell) -> Done:
    if job.kind not in ("list", "check", "replay"):
        return Done(**{job.kind: getattr(exhibits, job.kind)(job.profile, job.seed)})
    found = _collection(tuple(job.sources.items()))
    if job.kind == "list":
        listed = [_listed(claim) for claim in found.claims.values()]
        needing_torch = [id for id, claim in found.claims.items() if "torch" in claim.needs]
        return Done(results=[*listed, *found.broken], needing_torch=needing_torch)
    claim = found.claims[job.id.removesuffix(CORRECTION)]
    time_limit(job.profile.timeout + _GRACE_SECONDS)
    if job.kind == "check":
        return Done(
            results=[check_claim(claim, job.profile, job.seed, lambda so_far: tell(msgspec.json.encode(so_far)))]
        )
    if job.id.endswith(CORRECTION):
        if claim.correction is None:
            raise InvalidInput(f"{claim.id} has no correction")
        claim = claim.correction
    return Done(results=[replay_claim(claim, job.profile, {name: decode(item) for name, item in job.input.items()})])
