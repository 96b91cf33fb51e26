"""Check one claim in this process: its listed inputs, then a search, then the shrinking of any counterexample.

The inputs depend on the seed and the profile, and never on the clock. The time limit can only end a claim as
"inconclusive", or leave its counterexample larger than it might be.
"""

import contextlib
import hashlib
import importlib.util
import time
from collections.abc import Callable, Mapping

import hypothesis
import msgspec
from hypothesis import Phase
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable
from msgspec.structs import replace

from reports.checking.encoding import encode_input, show
from reports.checking.judging import Input, Judgement, judge
from reports.checking.model import Claim, resolve
from reports.checking.profiles import Profile
from reports.checking.search import SETTINGS, Parts, Search, Size, joined
from reports.checking.sizes import Sizes
from reports.checking.tally import Tally, describe
from reports.records.report import Case, Result
from theory.errors import InvalidInput

Announce = Callable[[Result], None]

_TRAINING_MODULES = ("torch", "sklearn", "pooch")
_ROUNDS = 8  # of draws, while cases are too few or a mutant is not yet caught
_SPARE_DRAWS = 3  # beyond those needed, since a draw may repeat an input
_SMALLER_SIZES = 40  # how many of the least sizes are searched again, once a counterexample is known
_SMALLER_INPUTS = 300  # how many structured inputs are tried at smaller sizes, once a counterexample is known

# Structured inputs for each drawn one. A user's conjecture gets what the shipped claims have to share among them all.
_EFFORT_FOR_A_USER = 40
_EFFORT_IF_UNPROVED = 2
_EFFORT_IF_PROVED = 0.4

_NOT_SHRUNK = "The counterexample was not fully shrunk, so there may be a smaller one."


def check_claim(claim: Claim, profile: Profile, seed: int, announce: Announce | None = None) -> Result:
    """Run a claim, its mutants and its correction. Whatever goes wrong in them ends up in the result.

    A check that hangs can report nothing. So before each input, `announce` gets the result as it would stand if the
    time limit came during that input.
    """
    return _check_until(time.monotonic() + profile.timeout, claim, profile, seed, announce)


def _check_until(deadline: float, claim: Claim, profile: Profile, seed: int, announce: Announce | None) -> Result:
    if skipped := _skipped(claim):
        return skipped
    started = time.process_time()
    result = _Evaluation(claim, profile, seed, deadline, announce).run()
    if claim.correction is not None and result.outcome != "skipped":

        def announce_correction(correction: Result) -> None:
            if announce is not None:
                announce(replace(result, correction=correction))

        announce_correction(describe(claim.correction, "inconclusive", profile.out_of_time(0)))
        result.correction = _check_until(deadline, claim.correction, profile, seed, announce_correction)
    result.seconds = round(time.process_time() - started, 2)
    return result


def replay_claim(claim: Claim, profile: Profile, case: Input) -> Result:
    """Run a claim's check on one input, without its mutants."""
    if skipped := _skipped(claim):
        return skipped
    tally, judgement = Tally(claim, with_mutants=False), judge(claim.check, case, claim.evidence)
    tally.add(judgement)
    if not judgement.fails:
        return tally.after_all_inputs(least_cases=1, required=[], sampled=False)
    result = tally.after_failure(judgement)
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
    if claim.source == "user":
        return _EFFORT_FOR_A_USER
    if claim.source == "library":
        return 0
    return _EFFORT_IF_PROVED if claim.proof is not None and not claim.proof.part else _EFFORT_IF_UNPROVED


class _Failed(Exception):
    """Tells Hypothesis to shrink the current input."""


class _OutOfTime(BaseException):
    """Ends the evaluation. Hypothesis would take an ordinary exception for one more failure."""


class _Evaluation:
    """Chooses the inputs of one claim, and judges each of them once."""

    def __init__(self, claim: Claim, profile: Profile, seed: int, deadline: float, announce: Announce | None) -> None:
        self.claim, self.profile, self.seed = claim, profile, seed
        self.deadline, self.announce = deadline, announce
        self.tally = Tally(claim)
        self.judgements: dict[bytes, Judgement] = {}
        self.required_labels = list(claim.reaches)
        self.is_searching = False
        self.failure: Judgement | None = None  # the latest failing input, which shrinking makes the smallest

    def run(self) -> Result:
        sampled = self.claim.inputs is not None
        try:
            self._try_listed_inputs()
            if sampled and self.failure is None:
                self.is_searching = True
                self._search()
        except _OutOfTime:
            return self._shrunk_so_far() or self.tally.after_time_limit(self.profile.out_of_time(len(self.judgements)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # sys.exit, pytest.skip and pytest.fail raise no Exception
            result = self.tally.after_error(error)
            if self.failure is None:
                return result
            if result.outcome == "error":
                return replace(result, counterexample=self.failure.record())
        if self.failure is not None:
            return self.tally.after_failure(self.failure)
        if not sampled:
            return self.tally.after_all_inputs(1, self.required_labels, sampled=False)
        least_cases = max(1, self.claim.least_cases or self.profile.least_cases)
        return self.tally.after_all_inputs(least_cases, self.required_labels, sampled=True)

    def _shrunk_so_far(self) -> Result | None:
        """Return the result if the search has found a failure, so that only its shrinking remains."""
        if self.failure is None or not self.is_searching:
            return None
        result = self.tally.after_failure(self.failure)
        result.notes = [*result.notes, _NOT_SHRUNK]
        if self.claim.correction is not None:
            result.correction = describe(self.claim.correction, "inconclusive", self.profile.out_of_time(0))
        return result

    def _try_listed_inputs(self) -> None:
        for witness in reversed(self.claim.witnesses):  # the first is tried last, and so is the one shown
            judgement = self._attempt(witness)
            if judgement.error is not None:
                return
            if judgement.verdict != "violated" and judgement.skip is None and len(self.claim.witnesses) > 1:
                self.failure = judgement
                raise InvalidInput(f"a stored witness does not refute the statement (verdict: {judgement.verdict})")
        for example in resolve(self.claim.examples, profile=self.profile, seed=self.seed):
            if self.failure is None:
                self._attempt(example)
        self.tally.listed_undecided = self.tally.verdicts["undecided"]

    def _search(self) -> None:
        """Draw in each corner, then anywhere, then try structured inputs, then draw whatever is still missing."""
        sizes, cases = Sizes(self.claim, self.profile), self.profile.cases
        corners = sizes.corners()
        self.required_labels += corners
        for name, corner in corners.items():
            self._draw(corner, max(4, cases // 15), name)
        structured = round(_effort(self.claim) * cases)
        drawn = cases - structured if structured < cases else cases  # a short search counts toward the profile's cases
        self._draw(sizes.anywhere(), max(1, drawn - self.tally.verdicts["holds"]) + _SPARE_DRAWS, "0")
        if structured and self.failure is None:
            search = Search(self._parts, sizes.every(), self.seed, self._attempt)
            if search.chooses_arrays():
                search.run(structured)
            else:  # inputs of the claim's own making, which only Hypothesis can vary
                self._draw(sizes.anywhere(), structured // 4, "further", Phase.target)
        for turn in range(1, _ROUNDS):
            missing = cases - self.tally.verdicts["holds"]
            unreached = {name for name in self.required_labels if not self.tally.labels[name]}
            if missing <= 0 and not unreached and self.tally.all_mutants_caught:
                break
            for name in sorted(unreached & set(corners)):
                self._draw(corners[name], 10, f"{name} {turn}")
            self._draw(sizes.anywhere(), missing + _SPARE_DRAWS if missing > 0 else cases, str(turn), Phase.target)
        self._shrink_sizes(sizes)

    def _draw(self, sizes: st.SearchStrategy[Size], count: int, salt: str, *phases: Phase) -> None:
        if self.failure is None:
            self._run_hypothesis(sizes, count, salt, *phases)

    def _shrink_sizes(self, sizes: Sizes) -> None:
        """Hypothesis shrinks sizes poorly, since each size has a strategy of its own. So search the smaller ones."""
        while self.failure is not None:
            known, smaller = self.failure, sizes.below(self.failure.case)
            if not smaller:
                return
            search = Search(self._parts, smaller, self.seed, self._attempt)
            if not search.chooses_arrays():
                for size in smaller[:_SMALLER_SIZES]:
                    if self.failure is known:
                        self._run_hypothesis(st.just(size), 25, str(size), Phase.target)
                return
            search.run(_SMALLER_INPUTS)
            if self.failure is known:
                return

    def _run_hypothesis(self, sizes: st.SearchStrategy[Size], count: int, salt: str, *phases: Phase) -> None:
        """Try `count` drawn inputs, and shrink one that fails. `salt` makes them differ from those of other calls."""

        @hypothesis.seed(int.from_bytes(hashlib.sha256(f"{self.seed} {self.claim.id} {salt}".encode()).digest()))
        @hypothesis.settings(SETTINGS, max_examples=count, phases=(Phase.generate, *phases, Phase.shrink))
        @hypothesis.given(sizes.flatmap(self._inputs))
        def holds(case: Input) -> None:
            judgement = self._attempt(case)
            if judgement is self.failure:
                raise _Failed
            if slacks := judgement.slacks:
                hypothesis.target(-min(slacks.values()), label="tightness")

        with contextlib.suppress(_Failed, Flaky, Unsatisfiable):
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

    def _attempt(self, case: Input) -> Judgement:
        """Judge an input, once however often it is drawn, and remember it if it fails."""
        if time.monotonic() > self.deadline:
            raise _OutOfTime
        stored = encode_input(case)
        key = hashlib.sha256(repr(case).encode() if stored is None else msgspec.json.encode(stored)).digest()
        if key not in self.judgements:
            if self.announce is not None:
                self.announce(self._shrunk_so_far() or self._stopped_on(case, stored))
            self.judgements[key] = self._judge(case)
        judgement = self.judgements[key]
        if judgement.error is not None:
            # A crash must not displace a counterexample. But every stored witness has to run.
            if self.failure is None or self.failure.error is not None or self.claim.witnesses:
                self.failure = judgement
        elif judgement.verdict == "violated":
            self.failure = judgement
        return judgement

    def _judge(self, case: Input) -> Judgement:
        judgement = judge(self.claim.check, case, self.claim.evidence)
        self.tally.add(judgement)
        passes = judgement.error is None and judgement.skip is None and judgement.verdict in ("holds", "vacuous")
        if passes and self.failure is None:
            self.tally.try_mutants(case)
        return judgement

    def _stopped_on(self, case: Input, stored: dict[str, object] | None) -> Result:
        result = self.tally.counted()
        result.message = self.profile.out_of_time(len(self.judgements))
        result.counterexample = Case(input=stored, shown={name: show(value) for name, value in case.items()})
        return result
