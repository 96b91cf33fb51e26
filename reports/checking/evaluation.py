"""Check one claim in this process: its examples, then a Hypothesis search, with its mutants tried alongside."""

import contextlib
import copy
import hashlib
import importlib.util
import inspect
import math
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import hypothesis
import msgspec
import numpy as np
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable, UnsatisfiedAssumption

from reports.checking.comparisons import fact, undecided, vacuous
from reports.checking.encoding import encode_input, show
from reports.checking.model import Check, Claim, call_with, labels, resolve
from reports.checking.profiles import Profile
from reports.checking.sizes import NAMES, Sizes, corner_labels
from reports.records.report import Case, Comparison, Mutant, Outcome, Result, Verdict
from theory import NotConverged

Input = Mapping[str, Any]
Announce = Callable[[Case | None], None]

_ALLOWED_ARITHMETIC = {"symbolic": ("exact", "logic"), "certified": ("exact", "interval", "logic")}
_TRAINING_MODULES = ("torch", "sklearn", "pooch")
_UNDECIDED_SHARE = 0.1  # beyond this, the inputs that were decided may be just the easy ones
_ROUNDS = 8  # of further draws, while cases are too few or a mutant is still alive
_COMPARISONS_KEPT = 32
_SHRINKING_SHARE = 0.25  # of the time limit, so that a counterexample is not lost to it
_SMALLER_SIZES = 40  # how many of the least sizes are searched again, once a counterexample is known


def describe(claim: Claim, outcome: Outcome, message: str = "") -> Result:
    """Return the record of a claim, with nothing measured yet."""
    return Result(
        id=claim.id,
        expected=claim.expected,
        outcome=outcome,
        evidence=claim.evidence,
        mutants=[Mutant(name=name, caught=False) for name in claim.mutants],
        source=claim.source,
        proof=claim.proof,
        erratum=claim.erratum,
        repeats=claim.repeats,
        argument=list(claim.argument),
        statement=claim.statement,
        place=claim.place,
        rests_on=list(claim.rests_on),
        notes=list(claim.notes),
        message=message,
        sampled=claim.inputs is not None,
    )


def check_claim(claim: Claim, profile: Profile, seed: int, announce: Announce = lambda case: None) -> Result:
    """Run a claim, its mutants and its correction. Whatever goes wrong in them ends up in the result.

    `announce` is told of each input beforehand, since a check that hangs cannot say what it was given.
    """
    if skipped := _skipped(claim):
        return skipped
    started = time.process_time()
    trial = _Trial(claim, profile, seed, announce)
    with trial.recording_errors():
        trial.try_listed_inputs()
        if claim.inputs is not None and trial.failure is None:
            trial.search()
    result = trial.conclude()
    if claim.correction is not None:
        announce(None)
        result.correction = check_claim(claim.correction, profile, seed)
    result.seconds = round(time.process_time() - started, 2)
    return result


def replay_claim(claim: Claim, profile: Profile, case: Input) -> Result:
    """Run a claim's check on one input, without its mutants."""
    if skipped := _skipped(claim):
        return skipped
    trial = _Trial(claim, profile, 0, lambda case: None)
    trial.mutants.clear()
    with trial.recording_errors():
        trial.attempt(case)
    return trial.conclude(whole=False)


def _skipped(claim: Claim) -> Result | None:
    missing = [module for module in claim.needs if importlib.util.find_spec(module.partition(".")[0]) is None]
    if not missing:
        return None
    package = '"convcost[train]"' if set(missing) <= set(_TRAINING_MODULES) else " ".join(missing)
    result = describe(claim, "skipped", f"needs {' and '.join(missing)}: pip install {package}")
    result.mutants = []
    return result


@dataclass
class _Evaluation:
    """What one check made of one input."""

    case: Input
    comparisons: list[Comparison]
    labels: set[str]
    error: BaseException | None = None

    @property
    def verdict(self) -> Verdict:
        verdicts = {comparison.verdict for comparison in self.comparisons if not comparison.premise}
        if any(comparison.premise and comparison.verdict == "undecided" for comparison in self.comparisons):
            return "undecided"
        order: tuple[Verdict, ...] = ("violated", "undecided", "holds")
        return next((verdict for verdict in order if verdict in verdicts), "vacuous")

    @property
    def slack(self) -> float | None:
        return min((c.slack for c in self.comparisons if c.slack is not None and not c.premise), default=None)

    def record(self) -> Case:
        by_interest = sorted(self.comparisons, key=lambda c: (c.verdict == "holds", c.slack or 0))
        kept = {id(comparison) for comparison in by_interest[:_COMPARISONS_KEPT]}
        return Case(
            input=encode_input(self.case),
            shown={name: show(value) for name, value in self.case.items()},
            comparisons=[comparison for comparison in self.comparisons if id(comparison) in kept],
        )


def _evaluate(check: Check, case: Input) -> _Evaluation:
    evaluation = _Evaluation(case, [], corner_labels(case))
    token = labels.set(evaluation.labels)
    try:
        # A check that writes into its arrays must not change what is stored, or what its mutants get.
        returned = call_with(check, copy.deepcopy(dict(case)))
        for item in returned if inspect.isgenerator(returned) or isinstance(returned, list | tuple) else [returned]:
            if not isinstance(item, Comparison | bool | np.bool_):
                raise TypeError(f"a check must return or yield comparisons, such as at_most(a, b), not {show(item)}")
            comparison = item if isinstance(item, Comparison) else fact(item)
            evaluation.comparisons.append(comparison)
            if comparison.premise and comparison.verdict == "violated":
                raise ValueError(f"a premise of the check is false: {comparison.name}")
    except NotConverged as error:
        evaluation.comparisons.append(undecided(str(error)))
    except UnsatisfiedAssumption:
        evaluation.comparisons = [vacuous("assume() rejected this input")]
    except (Exception, SystemExit) as error:
        evaluation.error = error
    finally:
        labels.reset(token)
    return evaluation


class _Failed(Exception):
    """Tells Hypothesis to shrink the current input."""


class _OutOfTime(BaseException):
    """Ends shrinking. Hypothesis would take an ordinary exception for one more failure."""


class _Trial:
    """The tally of one claim."""

    def __init__(self, claim: Claim, profile: Profile, seed: int, announce: Announce) -> None:
        self.claim, self.profile, self.seed, self.announce = claim, profile, seed, announce
        self.shrink_until = math.inf
        self.result = describe(claim, "inconclusive")
        self.mutants = {mutant.name: mutant for mutant in self.result.mutants}
        self.evaluations: dict[bytes, _Evaluation] = {}
        self.verdicts: Counter[Verdict] = Counter()
        self.labels: Counter[str] = Counter()
        self.required = list(claim.reaches)
        self.worst: _Evaluation | None = None
        self.failure: _Evaluation | None = None
        self.unsettled: _Evaluation | None = None
        self.error: BaseException | None = None

    @contextlib.contextmanager
    def recording_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.error = error

    def try_listed_inputs(self) -> None:
        for witness in reversed(self.claim.witnesses):  # the first is tried last, and so is the one shown
            evaluation = self.attempt(witness)
            if evaluation.error is not None:
                return
            if evaluation.verdict != "violated" and len(self.claim.witnesses) > 1:
                self.failure = evaluation
                raise ValueError(f"a stored witness does not refute the statement (verdict: {evaluation.verdict})")
        for example in resolve(self.claim.examples, profile=self.profile, seed=self.seed):
            if self.failure is None:
                self.attempt(example)

    def search(self) -> None:
        sizes = Sizes(self.claim, self.profile)
        corners = sizes.corners()
        self.required += corners
        for name, corner in corners.items():
            self._draw(corner, max(4, self.profile.cases // 15), name)
        for round in range(_ROUNDS):
            missing = self.profile.cases - self.verdicts["holds"]
            unreached = [name for name in self.required if not self.labels[name]]
            if missing <= 0 and not unreached and all(mutant.caught for mutant in self.mutants.values()):
                break
            for name in set(unreached) & set(corners):
                self._draw(corners[name], 10, f"{name} {round}")
            self._draw(sizes.anywhere(), missing + 3 if missing > 0 else self.profile.cases, str(round))
        if found := self.failure:
            # Hypothesis shrinks sizes poorly, since each size has a strategy of its own. So climb from the least.
            self.failure = None
            for smaller in sizes.below(found.case)[:_SMALLER_SIZES]:
                self._draw(st.just(smaller), 25, str(smaller))
            self.failure = self.failure or found

    def _draw(self, sizes: st.SearchStrategy[dict[str, int]], count: int, salt: str) -> None:
        if self.failure is not None or time.monotonic() > self.shrink_until:
            return

        @hypothesis.seed(int.from_bytes(hashlib.sha256(f"{self.seed} {self.claim.id} {salt}".encode()).digest()))
        @hypothesis.settings(
            max_examples=count,
            deadline=None,
            database=None,
            derandomize=False,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            phases=(Phase.generate, Phase.target, Phase.shrink),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(sizes.flatmap(self._inputs))
        def holds(case: Input) -> None:
            if time.monotonic() > self.shrink_until:
                raise _OutOfTime
            evaluation = self.attempt(case)
            if evaluation is self.failure:
                self.shrink_until = min(self.shrink_until, time.monotonic() + _SHRINKING_SHARE * self.profile.timeout)
                raise _Failed
            slacks = [c.slack for c in evaluation.comparisons if c.slack is not None and c.relation != "="]
            if slacks:
                hypothesis.target(-min(slacks), label="tightness")

        with contextlib.suppress(_Failed, _OutOfTime, Flaky, Unsatisfiable):
            holds()

    def _inputs(self, sizes: dict[str, int]) -> st.SearchStrategy[Input]:
        inputs = self.claim.inputs
        if callable(inputs):
            inputs = call_with(inputs, {**sizes, "profile": self.profile})
        if isinstance(inputs, Mapping):
            inputs = st.fixed_dictionaries(
                {name: item if isinstance(item, st.SearchStrategy) else st.just(item) for name, item in inputs.items()}
            )
        if not isinstance(inputs, st.SearchStrategy):
            raise TypeError(f"inputs must map the check's arguments to strategies, as in {{'w': ...}}: {show(inputs)}")
        return inputs.map(lambda drawn: {**sizes, **drawn})

    def attempt(self, case: Input) -> _Evaluation:
        """Evaluate an input, once however often it is drawn."""
        stored = encode_input(case)
        key = hashlib.sha256(repr(case).encode() if stored is None else msgspec.json.encode(stored)).digest()
        if key not in self.evaluations:
            self.announce(Case(input=stored, shown={name: show(value) for name, value in case.items()}))
            self.evaluations[key] = _evaluate(self.claim.check, case)
            self._count(self.evaluations[key])
        evaluation = self.evaluations[key]
        if evaluation.error is not None:
            if self.failure is None or self.failure.error is not None or self.claim.witnesses:
                self.failure = evaluation
        elif evaluation.verdict == "violated":
            self.failure = evaluation
        return evaluation

    def _count(self, evaluation: _Evaluation) -> None:
        allowed = _ALLOWED_ARITHMETIC.get(self.claim.evidence)
        for comparison in evaluation.comparisons:
            if allowed and comparison.arithmetic not in allowed and evaluation.error is None:
                sides = f"{comparison.left} {comparison.relation} {comparison.right}"
                evaluation.error = TypeError(
                    f"{self.claim.evidence} evidence cannot rest on {comparison.arithmetic} arithmetic: {sides}"
                )
        if evaluation.error is not None:
            return
        verdict, result = evaluation.verdict, self.result
        self.verdicts[verdict] += 1
        if verdict == "undecided":
            self.unsettled = self.unsettled or evaluation
        elif verdict != "vacuous":
            self.labels.update(evaluation.labels)
            for name in NAMES:
                if isinstance(size := evaluation.case.get(name), int):
                    least, greatest = result.sizes.get(name, (size, size))
                    result.sizes[name] = min(least, size), max(greatest, size)
            result.tolerance = max(result.tolerance, *(comparison.tolerance for comparison in evaluation.comparisons))
            slack = evaluation.slack
            if self.worst is None or (slack is not None and (result.slack is None or slack < result.slack)):
                self.worst, result.slack = evaluation, slack
        if verdict in ("holds", "vacuous") and self.failure is None:
            self._try_mutants(evaluation.case)

    def _try_mutants(self, case: Input) -> None:
        for name in [name for name, mutant in self.mutants.items() if not mutant.caught]:
            evaluation = _evaluate(self.claim.mutants[name], case)
            if evaluation.error is not None:
                message = f"it crashed, which is not a catch: {_summary(evaluation.error)}"
                self.mutants[name] = Mutant(name=name, caught=False, message=message)
            elif evaluation.verdict == "violated":
                evaluation.comparisons = [c for c in evaluation.comparisons if c.verdict == "violated"][:1]
                self.mutants[name] = Mutant(name=name, caught=True, case=evaluation.record())

    def conclude(self, *, whole: bool = True) -> Result:
        result = self.result
        result.cases = self.verdicts["holds"] + self.verdicts["violated"]
        result.undecided, result.vacuous = self.verdicts["undecided"], self.verdicts["vacuous"]
        result.labels = dict(sorted(self.labels.items()))
        result.mutants = list(self.mutants.values())
        result.worst = self.worst.record() if self.worst else None
        result.counterexample = self.failure.record() if self.failure else None
        if error := self.error or (self.failure.error if self.failure else None):
            result.outcome, result.message = "error", _summary(error)
            result.traceback = "".join(traceback.format_exception(error))
        elif self.failure:
            result.outcome, result.mutants = "refuted", []  # a mutant of a false statement shows nothing
        elif doubts := list(self._doubts(whole)):
            result.outcome, result.message = "inconclusive", "; ".join(doubts)
            result.counterexample = self.unsettled.record() if self.unsettled else None
        else:
            result.outcome = "holds"
        return result

    def _doubts(self, whole: bool) -> Iterable[str]:
        result, sampled = self.result, whole and self.result.sampled
        least = max(1, self.claim.least_cases or self.profile.least_cases) if sampled else 1
        if result.cases < least:
            yield f"decided {result.cases} cases, and needs {least}"
        if result.undecided > (_UNDECIDED_SHARE * result.cases if sampled else 0):
            yield f"{result.undecided} cases stayed undecided"
        if whole and (unreached := [name for name in self.required if not self.labels[name]]):
            yield f"decided no case with {', '.join(unreached)}"


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
