"""What the inputs tried so far show about one claim and its mutants, and the outcome that follows."""

import traceback
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from reports.checking.judging import RIGOROUS, Input, Judgement, is_skip, judge
from reports.checking.model import Claim
from reports.checking.sizes import NAMES
from reports.records.report import Mutant, Outcome, Result, Verdict

_UNDECIDED_SHARE = 0.1  # beyond this, the inputs that were decided may be just the easy ones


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


class Tally:
    """The counts of one claim, and the inputs that its record shows."""

    def __init__(self, claim: Claim, *, with_mutants: bool = True) -> None:
        self.claim = claim
        self.result = describe(claim, "inconclusive")
        if not with_mutants:
            self.result.mutants = []
        self.verdicts: Counter[Verdict] = Counter()
        self.labels: Counter[str] = Counter()
        self.listed_undecided = 0
        self.worst: Judgement | None = None
        self.first_undecided: Judgement | None = None
        self.first_skip: BaseException | None = None
        self.shortfall = ""
        self.only_sizes_vary = True

    @property
    def decided(self) -> int:
        return self.verdicts["holds"] + self.verdicts["violated"]

    @property
    def all_mutants_caught(self) -> bool:
        return all(mutant.caught for mutant in self.result.mutants)

    def add(self, judgement: Judgement) -> None:
        """Count an input that has not been counted before."""
        if judgement.error is not None:
            return
        self.verdicts[judgement.verdict] += 1
        self.first_skip = self.first_skip or judgement.skip
        if not set(judgement.case) <= set(NAMES):
            self.only_sizes_vary = False
        if judgement.verdict == "undecided":
            self.first_undecided = self.first_undecided or judgement
        elif judgement.verdict != "vacuous":
            self._add_decided(judgement)

    def _add_decided(self, judgement: Judgement) -> None:
        result = self.result
        self.labels.update(judgement.labels)
        self.shortfall = self.shortfall or judgement.shortfall(self.claim.evidence)
        for name in NAMES:
            size = judgement.case.get(name)
            if isinstance(size, int):
                least, greatest = result.sizes.get(name, (size, size))
                result.sizes[name] = min(least, size), max(greatest, size)
        result.tolerance = max(result.tolerance, *(comparison.tolerance for comparison in judgement.comparisons))
        slack = judgement.slack
        has_less_slack = slack is not None and (result.slack is None or slack < result.slack)
        if self.worst is None or has_less_slack:
            self.worst, result.slack = judgement, slack

    def try_mutants(self, case: Input) -> None:
        """Give an input that the claim passes to each mutant that is not yet caught."""
        mutants = self.result.mutants
        for index, mutant in enumerate(mutants):
            if mutant.caught:
                continue
            judgement = judge(self.claim.mutants[mutant.name], case, "numerical")
            if judgement.error is not None:
                message = f"it crashed, which is not a catch: {_summary(judgement.error)}"
                mutants[index] = replace(mutant, message=message)
            elif judgement.verdict == "violated":
                judgement.comparisons = [c for c in judgement.comparisons if c.verdict == "violated"][:1]
                mutants[index] = Mutant(name=mutant.name, caught=True, case=judgement.record())

    def counted(self) -> Result:
        """Return the record with its counts, and no outcome yet."""
        return replace(
            self.result,
            cases=self.decided,
            undecided=self.verdicts["undecided"],
            vacuous=self.verdicts["vacuous"],
            labels=dict(sorted(self.labels.items())),
        )

    def after_failure(self, failure: Judgement) -> Result:
        """Return the record of a claim that an input violates, or on which its check crashes."""
        result = self._measured() if failure.error is None else self.after_error(failure.error)
        result.counterexample = failure.record()
        if failure.error is None:
            result.outcome = "refuted"
            result.mutants = []  # a mutant of a false statement shows nothing
            result.shortfall = failure.shortfall(self.claim.evidence)
            result.earned = not result.shortfall
        return result

    def after_error(self, error: BaseException) -> Result:
        """Return the record of a claim whose check, or whose inputs, raised an exception."""
        if is_skip(error):
            return replace(self._measured(), outcome="skipped", message=str(error), mutants=[])
        stack = "".join(traceback.format_exception(error))
        return replace(self._measured(), outcome="error", message=_summary(error), traceback=stack)

    def after_time_limit(self, message: str) -> Result:
        return replace(self._measured(), outcome="inconclusive", message=message)

    def after_all_inputs(self, least_cases: int, required: list[str], *, sampled: bool) -> Result:
        """Return the record of a claim that no input violated. It needs `least_cases`, and the `required` labels."""
        if self.first_skip is not None:
            return self.after_error(self.first_skip)
        result = self._measured()
        if doubts := list(self._doubts(least_cases, required, sampled)):
            result.message = "; ".join(doubts)
            result.counterexample = self.first_undecided.record() if self.first_undecided else None
            return result
        result.outcome, result.shortfall = "holds", self.shortfall
        is_drawn = result.sampled and not self.only_sizes_vary
        if is_drawn and self.claim.evidence == "symbolic" and not result.shortfall:
            result.shortfall = "its inputs were drawn, so algebra has not settled every input of those sizes"
        result.earned = not result.shortfall
        return result

    def _measured(self) -> Result:
        return replace(self.counted(), worst=self.worst.record() if self.worst else None)

    def _doubts(self, least_cases: int, required: list[str], sampled: bool) -> Iterator[str]:
        if self.decided < least_cases:
            yield f"decided {self.decided} cases, and needs {least_cases}"
        undecided = self.verdicts["undecided"]
        lenient = sampled and self.claim.evidence not in RIGOROUS and not self.listed_undecided
        if undecided > (_UNDECIDED_SHARE * self.decided if lenient else 0):
            doubt = "1 case stayed undecided" if undecided == 1 else f"{undecided} cases stayed undecided"
            yield f"{doubt}, {self.listed_undecided} of them listed" if sampled and self.listed_undecided else doubt
        if unreached := [name for name in required if not self.labels[name]]:
            yield f"decided no case with {', '.join(unreached)}"


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
