"""Check one claim in this process: its listed inputs, then a search, with its mutants tried alongside."""

import contextlib
import hashlib
import importlib.util
import math
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import hypothesis
import msgspec
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable

from reports.checking.encoding import encode_input, show
from reports.checking.judging import RIGOROUS, Input, Judgement, judge
from reports.checking.model import Claim, resolve
from reports.checking.profiles import Profile
from reports.checking.search import SETTINGS, Parts, Search, Size, joined
from reports.checking.sizes import NAMES, Sizes
from reports.records.report import Case, Mutant, Outcome, Result, Verdict
from theory.errors import InvalidInput

Announce = Callable[[Case | None], None]

_TRAINING_MODULES = ("torch", "sklearn", "pooch")
_UNDECIDED_SHARE = 0.1  # beyond this, the inputs that were decided may be just the easy ones
_ROUNDS = 8  # of further draws, while cases are too few or a mutant is still alive
_SHRINKING_SHARE = 0.25  # of the time limit, so that a counterexample is not lost to it
_SEARCH_SHARE = 0.05  # of the time limit, in CPU time, so that a slow check is searched less and still finishes
_SMALLER_SIZES = 40  # how many of the least sizes are searched again, once a counterexample is known
_SMALLER_INPUTS = 300  # and how many structured inputs

# Structured inputs for each drawn one. A user's conjecture gets what the shipped claims have to share among them all.
_EFFORT_FOR_A_USER, _EFFORT_IF_UNPROVED, _EFFORT_IF_PROVED = 40, 2, 0.4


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
    result = trial.conclude(whole=False)
    if result.outcome == "error" and claim.inputs is None and claim.source != "user":
        listed = [*claim.witnesses, *resolve(claim.examples, profile=profile, seed=0)]
        if encode_input(case) not in map(encode_input, listed):
            result.outcome, result.traceback = "inconclusive", ""
            result.message = (
                f"this check is an argument about its listed inputs, and does not settle this one ({result.message})"
            )
    return result


def _skipped(claim: Claim) -> Result | None:
    missing = [module for module in claim.needs if importlib.util.find_spec(module.partition(".")[0]) is None]
    if not missing:
        return None
    package = '"convcost[train]"' if set(missing) <= set(_TRAINING_MODULES) else " ".join(missing)
    result = describe(claim, "skipped", f"needs {' and '.join(missing)}: pip install {package}")
    result.mutants = []
    return result


def _effort(claim: Claim) -> float:
    """A claim with a proof can fail only by a fault of the code, and the library's own checks are of nothing else."""
    if claim.source in ("user", "library"):
        return _EFFORT_FOR_A_USER if claim.source == "user" else 0
    return _EFFORT_IF_PROVED if claim.proof is not None and not claim.proof.part else _EFFORT_IF_UNPROVED


class _Failed(Exception):
    """Tells Hypothesis to shrink the current input."""


class _OutOfTime(BaseException):
    """Ends a search or its shrinking. Hypothesis would take an ordinary exception for one more failure."""


class _Trial:
    """The tally of one claim."""

    def __init__(self, claim: Claim, profile: Profile, seed: int, announce: Announce) -> None:
        self.claim, self.profile, self.seed, self.announce = claim, profile, seed, announce
        self.stop_at = self.search_until = math.inf
        self.listed_undecided, self.shortfall = 0, ""
        self.result = describe(claim, "inconclusive")
        self.mutants = {mutant.name: mutant for mutant in self.result.mutants}
        self.judgements: dict[bytes, Judgement] = {}
        self.verdicts: Counter[Verdict] = Counter()
        self.labels: Counter[str] = Counter()
        self.required = list(claim.reaches)
        self.worst: Judgement | None = None
        self.failure: Judgement | None = None
        self.unsettled: Judgement | None = None
        self.error: BaseException | None = None

    @contextlib.contextmanager
    def recording_errors(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.error = error

    def try_listed_inputs(self) -> None:
        for witness in reversed(self.claim.witnesses):  # the first is tried last, and so is the one shown
            judgement = self.attempt(witness)
            if judgement.error is not None:
                return
            if judgement.verdict != "violated" and len(self.claim.witnesses) > 1:
                self.failure = judgement
                raise InvalidInput(f"a stored witness does not refute the statement (verdict: {judgement.verdict})")
        for example in resolve(self.claim.examples, profile=self.profile, seed=self.seed):
            if self.failure is None:
                self.attempt(example)
        self.listed_undecided = self.verdicts["undecided"]

    def search(self) -> None:
        sizes = Sizes(self.claim, self.profile)
        corners, anywhere = sizes.corners(), sizes.anywhere()
        self.required += corners
        for name, corner in corners.items():
            self._draw(corner, max(4, self.profile.cases // 15), name)
        effort = round(_effort(self.claim) * self.profile.cases)
        shared = effort if effort < self.profile.cases else 0  # a short search counts toward the profile's cases
        self._draw(anywhere, max(1, self.profile.cases - shared - self.verdicts["holds"]) + 3, "0")
        if effort:
            self._search_structured(sizes, effort)
        for turn in range(1, _ROUNDS):
            missing = self.profile.cases - self.verdicts["holds"]
            unreached = [name for name in self.required if not self.labels[name]]
            if missing <= 0 and not unreached and all(mutant.caught for mutant in self.mutants.values()):
                break
            for name in sorted(set(unreached) & set(corners)):
                self._draw(corners[name], 10, f"{name} {turn}")
            self._draw(anywhere, missing + 3 if missing > 0 else self.profile.cases, str(turn), Phase.target)
        if self.failure is not None:
            self._shrink_sizes(sizes, self.failure)

    def _search_structured(self, sizes: Sizes, count: int) -> None:
        if self.failure is not None:
            return
        timeout = self.profile.timeout
        self.search_until = time.process_time() + _SEARCH_SHARE * timeout
        self.stop_at = time.monotonic() + _SHRINKING_SHARE * timeout
        search = self._structured(sizes.every())
        if search.steers():
            search.run(count)
        else:  # inputs of the claim's own making, which only Hypothesis can vary
            self._draw(sizes.anywhere(), count // 4, "further", Phase.target)
        if self.failure is None and self._out_of_time():
            self.result.notes.append(f"The search was cut short after {len(self.judgements)} inputs, to save time.")
        self.search_until = self.stop_at = math.inf

    def _structured(self, sizes: Sequence[Size]) -> Search:
        return Search(self._parts, sizes, self.seed, self.attempt, self._out_of_time)

    def _out_of_time(self) -> bool:
        return time.monotonic() > self.stop_at or (self.failure is None and time.process_time() > self.search_until)

    def _shrink_sizes(self, sizes: Sizes, found: Judgement) -> None:
        """Hypothesis shrinks sizes poorly, since each size has a strategy of its own. So search the smaller ones."""
        self.stop_at = min(self.stop_at, time.monotonic() + _SHRINKING_SHARE * self.profile.timeout)
        while smaller := sizes.below(found.case):
            self.failure = None
            if steers := (search := self._structured(smaller)).steers():
                search.run(_SMALLER_INPUTS)
            else:
                for size in smaller[:_SMALLER_SIZES]:
                    self._draw(st.just(size), 25, str(size), Phase.target)
            # A crash at a smaller size must not displace a counterexample.
            if self.failure is None or (self.failure.error is not None and found.error is None):
                break
            found = self.failure
            if not steers:
                break
        self.failure = found

    def _draw(self, sizes: st.SearchStrategy[Size], count: int, salt: str, *phases: Phase) -> None:
        if self.failure is not None or self._out_of_time():
            return

        @hypothesis.seed(int.from_bytes(hashlib.sha256(f"{self.seed} {self.claim.id} {salt}".encode()).digest()))
        @hypothesis.settings(SETTINGS, max_examples=count, phases=(Phase.generate, *phases, Phase.shrink))
        @hypothesis.given(sizes.flatmap(self._inputs))
        def holds(case: Input) -> None:
            if self._out_of_time():
                raise _OutOfTime
            judgement = self.attempt(case)
            if judgement is self.failure:
                self.stop_at = min(self.stop_at, time.monotonic() + _SHRINKING_SHARE * self.profile.timeout)
                raise _Failed
            if margins := judgement.margins:
                hypothesis.target(-min(margins.values()), label="tightness")

        with contextlib.suppress(_Failed, _OutOfTime, Flaky, Unsatisfiable):
            holds()

    def _inputs(self, sizes: Size) -> st.SearchStrategy[Input]:
        return joined(self._parts(sizes)).map(lambda drawn: {**sizes, **drawn})

    def _parts(self, sizes: Size) -> Parts:
        inputs = resolve(self.claim.inputs, **sizes, profile=self.profile)
        if isinstance(inputs, Mapping):
            return {
                name: item if isinstance(item, st.SearchStrategy) else st.just(item) for name, item in inputs.items()
            }
        if not isinstance(inputs, st.SearchStrategy):
            raise InvalidInput(
                f"inputs must map the check's arguments to strategies, as in {{'w': ...}}: {show(inputs)}"
            )
        return inputs

    def attempt(self, case: Input) -> Judgement:
        """Judge an input, once however often it is drawn."""
        stored = encode_input(case)
        key = hashlib.sha256(repr(case).encode() if stored is None else msgspec.json.encode(stored)).digest()
        if key not in self.judgements:
            self.announce(Case(input=stored, shown={name: show(value) for name, value in case.items()}))
            self.judgements[key] = judge(self.claim.check, case, self.claim.evidence)
            self._count(self.judgements[key])
        judgement = self.judgements[key]
        if judgement.error is not None:
            if self.failure is None or self.failure.error is not None or self.claim.witnesses:
                self.failure = judgement
        elif judgement.verdict == "violated":
            self.failure = judgement
        return judgement

    def _count(self, judgement: Judgement) -> None:
        if judgement.error is not None:
            return
        verdict, result = judgement.verdict, self.result
        self.verdicts[verdict] += 1
        if verdict == "undecided":
            self.unsettled = self.unsettled or judgement
        elif verdict != "vacuous":
            self.labels.update(judgement.labels)
            self.shortfall = self.shortfall or judgement.shortfall(self.claim.evidence)
            for name in NAMES:
                if isinstance(size := judgement.case.get(name), int):
                    least, greatest = result.sizes.get(name, (size, size))
                    result.sizes[name] = min(least, size), max(greatest, size)
            result.tolerance = max(result.tolerance, *(comparison.tolerance for comparison in judgement.comparisons))
            slack = judgement.slack
            if self.worst is None or (slack is not None and (result.slack is None or slack < result.slack)):
                self.worst, result.slack = judgement, slack
        if verdict in ("holds", "vacuous") and self.failure is None:
            self._try_mutants(judgement.case)

    def _try_mutants(self, case: Input) -> None:
        for name in [name for name, mutant in self.mutants.items() if not mutant.caught]:
            judgement = judge(self.claim.mutants[name], case, "numerical")
            if judgement.error is not None:
                message = f"it crashed, which is not a catch: {_summary(judgement.error)}"
                self.mutants[name] = Mutant(name=name, caught=False, message=message)
            elif judgement.verdict == "violated":
                judgement.comparisons = [c for c in judgement.comparisons if c.verdict == "violated"][:1]
                self.mutants[name] = Mutant(name=name, caught=True, case=judgement.record())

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
            result.shortfall = self.failure.shortfall(self.claim.evidence)
        elif doubts := list(self._doubts(whole)):
            result.outcome, result.message = "inconclusive", "; ".join(doubts)
            result.counterexample = self.unsettled.record() if self.unsettled else None
        else:
            result.outcome, result.shortfall = "holds", self.shortfall or self._sampling_shortfall()
        if result.outcome in ("holds", "refuted"):
            result.earned = not result.shortfall
        return result

    def _sampling_shortfall(self) -> str:
        drawn = self.result.sampled and any(set(judgement.case) - set(NAMES) for judgement in self.judgements.values())
        if drawn and self.claim.evidence == "symbolic":
            return "its inputs were drawn, so algebra has not settled every input of those sizes"
        return ""

    def _doubts(self, whole: bool) -> Iterable[str]:
        result, sampled = self.result, whole and self.result.sampled
        least = max(1, self.claim.least_cases or self.profile.least_cases) if sampled else 1
        if result.cases < least:
            yield f"decided {result.cases} cases, and needs {least}"
        lenient = sampled and self.claim.evidence not in RIGOROUS and not self.listed_undecided
        if result.undecided > (_UNDECIDED_SHARE * result.cases if lenient else 0):
            listed = f", {self.listed_undecided} of them listed" * bool(sampled and self.listed_undecided)
            yield f"{result.undecided} case{'s' * (result.undecided > 1)} stayed undecided{listed}"
        if whole and (unreached := [name for name in self.required if not self.labels[name]]):
            yield f"decided no case with {', '.join(unreached)}"


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
