"""Run claims in parallel and gather what became of them into one record."""

import contextlib
import difflib
import fnmatch
import importlib.util
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from reports.checking.profiles import QUICK, Profile
from reports.paper.outline import NUMBERED, SECTION_OF
from reports.proving.audit import Audit, OnStep, audit
from reports.proving.definitions import used_by
from reports.proving.evidence import theorems_of, with_proofs
from reports.proving.sources import Development
from reports.records.report import Report, Result
from reports.running.pool import Pool
from reports.running.process import Failure
from reports.verify.jobs import CORRECTION, Done, Exhibit, Job, perform
from reports.verify.replay import add_commands
from theory.errors import InvalidInput

_PACKAGES = "convcost hypothesis numpy scipy sympy mpmath python-flint cvxpy scs clarabel torch scikit-learn"
# The picture that is drawn if a claim is checked.
_PICTURE_OF: dict[str, Exhibit] = {
    "lemma-5": "pairing",
    "lemma-7-l2-lower": "norm_curve",
    "weight-norm-proxy": "approach",
}


class Runner:
    """One run, as a context manager that stops its worker processes. `report` is valid at any moment.

    `files` are a user's own claim files, to check in place of the paper's claims, and `proofs` is a folder of the Coq
    files that they name.
    """

    def __init__(self, profile: Profile, seed: int, files: Sequence[Path] = (), proofs: Path | None = None) -> None:
        self._started = time.monotonic()
        self._created = datetime.now(UTC).isoformat(timespec="seconds")
        self._files = list(dict.fromkeys(map(str, files)))
        sources = {str(path.resolve()): _read_source(path) for path in files}
        self._own_proofs = proofs
        self._proofs = Development(added=proofs)
        self._pool = Pool()
        self._job = Job(kind="list", profile=profile, seed=seed, sources=sources)
        self._chosen: dict[str, Result] = {}
        self._needing_torch: list[str] = []
        self._finished: dict[str, Result] = {}
        self._exhibits: dict[str, Any] = {}
        self._errors: list[str] = []
        self._audit: Audit | None = None
        self._is_whole_paper = False
        self._complete = False

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def choose(self, patterns: Sequence[str] = ()) -> list[Result]:
        """Select claims by id, by the first words of an id or by a shell pattern; all of them by default."""
        reply = self._pool.call(perform, self._job)
        if isinstance(reply, Failure):
            raise reply.error or InvalidInput(f"the claims could not be loaded: {reply.message}")
        broken = {result.id: result for result in reply.results if result.outcome == "error"}
        known = [result.id for result in reply.results]
        wanted = {id for pattern in patterns for id in _matching(pattern, known, list(broken.values()))}
        self._is_whole_paper = not patterns and not self._files
        self._chosen = {result.id: result for result in reply.results if not patterns or result.id in wanted}
        self._finished = {id: result for id, result in broken.items() if id in self._chosen}
        self._needing_torch = reply.needing_torch
        self._exhibits, self._errors = {}, []
        self._audit = None
        self._complete = False
        return list(self._chosen.values())

    def check(
        self, jobs: int | None = None, scheduler: str | None = None, on_result: Callable[[Result], None] | None = None
    ) -> None:
        """Check the chosen claims, and compute the findings and pictures that go with them."""
        replies = self._pool.as_finished(
            perform, self._jobs(), jobs=jobs, scheduler=scheduler, from_both_ends=not self._files
        )
        with contextlib.closing(replies):
            for job, reply in replies:
                if job.kind == "check":
                    self._finished[job.id] = self._result(job.id, reply)
                    if on_result is not None:
                        on_result(self._finished[job.id])
                elif isinstance(reply, Failure):
                    self._errors.append(f"{job.kind} could not be computed: {reply.message}")
                else:
                    self._exhibits[job.kind] = getattr(reply, job.kind)
        self._complete = True

    def _jobs(self) -> list[Job]:
        """List the work still to do, in the order in which the pool takes it from both ends.

        What needs torch comes first: it takes longest, and on two cores only one worker then imports torch. The other
        exhibits come last, so that they start early too, and the workers meet among the short claims.
        """
        ids = [id for id in self._chosen if id not in self._finished]
        exhibits = [kind for id, kind in _PICTURE_OF.items() if id in self._chosen and not self._files]
        if self._is_whole_paper:
            exhibits.append("findings")
        first = [replace(self._job, kind="check", id=id) for id in ids if id in self._needing_torch]
        first += [replace(self._job, kind=kind) for kind in exhibits if kind == "approach"]
        middle = [replace(self._job, kind="check", id=id) for id in ids if id not in self._needing_torch]
        last = [replace(self._job, kind=kind) for kind in exhibits if kind != "approach"]
        return first + middle + last

    @property
    def theorems(self) -> set[str]:
        """The Coq theorems that the checked claims name."""
        return theorems_of(self._finished.values())

    def prove(self, jobs: int | None, on_step: OnStep) -> None:
        """Have Coq recheck the theorems of the claims that were checked; in a run of the whole paper, every theorem."""
        was_complete = self._complete
        self._complete = False  # so that an interrupt during the proofs leaves a partial report
        named = self.theorems
        self._audit = audit(self._proofs, only=None if self._is_whole_paper else named, jobs=jobs, on_step=on_step)
        unnamed = {name: fault for name, fault in self._audit.theorems.items() if fault and name not in named}
        self._errors += [f"Coq: {fault}" for fault in self._audit.faults]
        self._errors += [f"Coq: {name}: {fault}" for name, fault in unnamed.items() if fault not in self._audit.faults]
        self._complete = was_complete

    def replay(self, id: str, case: Mapping[str, Any]) -> None:
        """Check one claim, or its correction, on one stored input."""
        chosen = self.choose([id.removesuffix(CORRECTION)])
        if len(chosen) != 1:
            raise InvalidInput(f"--replay takes one claim, and {id} names {len(chosen)}")
        part = CORRECTION if id.endswith(CORRECTION) else ""
        reply = self._pool.call(perform, replace(self._job, kind="replay", id=chosen[0].id + part, input=dict(case)))
        if isinstance(reply, Failure) and reply.error:  # not the check's own, which is in its result
            if isinstance(reply.error, InvalidInput):
                raise InvalidInput(f"--replay: {reply.error}")
            raise reply.error
        self._finished[chosen[0].id] = self._result(chosen[0].id, reply, part)
        self._complete = True

    def fail(self, message: str) -> None:
        """Note why the run could not go on."""
        self._errors.append(message)

    @property
    def report(self) -> Report:
        verdicts = self._audit.theorems if self._audit else None
        claims = [
            with_proofs(self._finished[id], self._proofs, verdicts) for id in self._chosen if id in self._finished
        ]
        named = self.theorems
        stated = [name for name in self._proofs.statements if name in named]
        return Report(
            seed=self._job.seed,
            profile=self._job.profile.name,
            created=self._created,
            versions=_versions() | ({"coq": self._audit.coq} if self._audit else {}),
            files=self._files,
            partial=not self._complete,
            unfinished=[id for id in self._chosen if id not in self._finished],
            errors=self._errors,
            seconds=round(time.monotonic() - self._started, 1),
            claims=claims,
            definitions=used_by(stated, self._proofs),
            numbered=[] if self._files else NUMBERED,
            **self._exhibits,
        )

    def _result(self, id: str, reply: Done | Failure, part: str = "") -> Result:
        result = reply.results[0] if isinstance(reply, Done) else self._after_lost_worker(id, reply)
        result.section = "" if self._files else _section(id)
        add_commands(result, id + part, self._files, self._job.profile, self._job.seed, self._own_proofs)
        return result

    def _after_lost_worker(self, id: str, failure: Failure) -> Result:
        """Complete the result that the worker last announced. A counterexample that it had found stands."""
        if failure.note is None:
            result = replace(self._chosen[id], correction=None, message=self._job.profile.out_of_time(0))
        else:
            result = msgspec.json.decode(failure.note, type=Result)
        running = result.correction or result
        if running.outcome == "inconclusive":
            running.traceback = failure.traceback
            if not failure.timed_out:
                running.outcome, running.message = "error", failure.message
        return result


def claims_by_theorem() -> dict[str, list[str]]:
    """Return the ids of the shipped claims that name each Coq theorem. First is the one that it is named after."""
    with Runner(QUICK, seed=0) as runner:
        claims = runner.choose()
    corrections = [claim.correction for claim in claims if claim.correction is not None]  # each has its claim's id
    ids: dict[str, list[str]] = {}
    for part in [*claims, *corrections]:
        for theorem in part.proof.theorems if part.proof else ():
            named = ids.setdefault(theorem, [])
            if part.id not in named:
                named.insert(0 if part.id == theorem.replace("_", "-") else len(named), part.id)
    return ids


def _section(id: str) -> str:
    return SECTION_OF.get(id, "The library's checks of itself" if id.startswith("self-") else "Further claims")


def _read_source(path: Path) -> str:
    try:
        return importlib.util.decode_source(path.read_bytes())
    except (SyntaxError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{path} is not Python source in UTF-8: {error}") from None


def _matching(pattern: str, known: Sequence[str], broken: Sequence[Result]) -> list[str]:
    """Return the id itself, or else the ids that fit it as a shell pattern, or else those that begin with it."""
    if pattern in known:
        return [pattern]
    lowered = pattern.lower()
    if fitting := [id for id in known if fnmatch.fnmatchcase(id.lower(), lowered)]:
        return fitting
    if beginning := [id for id in known if id.lower().startswith(f"{lowered}-")]:
        return beginning
    close = difflib.get_close_matches(lowered, known)
    hints = [f"Did you mean {' or '.join(close)}?" if close else "`convcost verify --list` shows them all."]
    hints += [f"{result.id} could not be imported ({result.message})." for result in broken]
    raise InvalidInput(f"no claim has the id {pattern!r}. {' '.join(hints)}")


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
