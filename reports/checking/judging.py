"""What one check makes of one input: a verdict, its slack, and whether the comparisons earn an evidence level."""

import copy
import inspect
import sys
import unittest
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from reports.checking.comparisons import WIDTH, fact, undecided, vacuous
from reports.checking.encoding import encode_input, show
from reports.checking.model import Check, call_with, labels, retries
from reports.checking.sizes import corner_labels
from reports.records.report import Case, Comparison, Evidence, Verdict
from theory import NotConverged
from theory.arithmetic.balls import precision
from theory.errors import InvalidInput

Input: TypeAlias = Mapping[str, Any]

RIGOROUS: dict[Evidence, tuple[str, ...]] = {"symbolic": ("exact",), "certified": ("exact", "interval")}
"""The arithmetic on which each of the two rigorous levels may rest."""
_RETRY_BITS = (256, 1024)
_COMPARISONS_KEPT = 32


@dataclass
class Judgement:
    """The comparisons that a check made of `case` and the labels that it set, up to its `error` or `skip` if any."""

    case: Input
    comparisons: list[Comparison]
    labels: set[str]
    error: BaseException | None = None
    skip: BaseException | None = None

    @property
    def verdict(self) -> Verdict:
        verdicts = {comparison.verdict for comparison in self.comparisons if not comparison.premise}
        if any(comparison.premise and comparison.verdict == "undecided" for comparison in self.comparisons):
            return "undecided"
        order: tuple[Verdict, ...] = ("violated", "undecided", "holds")
        return next((verdict for verdict in order if verdict in verdicts), "vacuous")

    @property
    def fails(self) -> bool:
        return self.error is not None or self.verdict == "violated"

    @property
    def slack(self) -> float | None:
        return min((c.slack for c in self.comparisons if c.slack is not None and not c.premise), default=None)

    @property
    def slacks(self) -> dict[str, float]:
        """The slack of each inequality, by its place among the comparisons. That of an equation is only rounding."""
        return {
            str(place): comparison.slack
            for place, comparison in enumerate(self.comparisons[:_COMPARISONS_KEPT])
            if comparison.slack is not None and comparison.relation != "=" and not comparison.premise
        }

    def shortfall(self, evidence: Evidence) -> str:
        """Say why the comparisons behind the verdict do not earn `evidence`, or nothing if they do."""
        if evidence not in RIGOROUS:
            return ""
        verdict = self.verdict
        reasons = [_shortfall(c, evidence) for c in self.comparisons if c.verdict == verdict and not c.premise]
        if verdict == "violated" and "" in reasons:
            return ""  # one rigorous violation is a disproof, whatever else failed
        return max(reasons, default="")

    def record(self) -> Case:
        """Return the input with its comparisons. Of many, those that fail or have the least slack are kept."""
        by_interest = sorted(self.comparisons, key=lambda c: (c.verdict == "holds", c.slack or 0))
        kept = {id(comparison) for comparison in by_interest[:_COMPARISONS_KEPT]}
        return Case(
            input=encode_input(self.case),
            shown={name: show(value) for name, value in self.case.items()},
            comparisons=[comparison for comparison in self.comparisons if id(comparison) in kept],
        )


def _shortfall(comparison: Comparison, evidence: Evidence) -> str:
    if comparison.arithmetic == "logic":
        return "a bare yes or no decides it, which does not show what arithmetic was used"
    widest = WIDTH if evidence == "certified" else 0
    if comparison.verdict == "holds" and comparison.tolerance > widest:
        return f"a comparison has the tolerance {comparison.tolerance:g}, and {evidence} evidence allows {widest:g}"
    return ""


def judge(check: Check, case: Input, evidence: Evidence) -> Judgement:
    """Run a check on an input. At a rigorous level, an undecided one is tried again at higher precision."""
    judgement = _judge(check, case)
    if evidence not in RIGOROUS:
        return judgement
    for retry, bits in enumerate(_RETRY_BITS, start=1):
        if judgement.error is None and judgement.verdict == "undecided":
            token = retries.set(retry)
            try:
                with precision(bits):
                    judgement = _judge(check, case)
            finally:
                retries.reset(token)
    for comparison in judgement.comparisons:
        if comparison.arithmetic not in (*RIGOROUS[evidence], "logic") and judgement.error is None:
            sides = f"{comparison.left} {comparison.relation} {comparison.right}"
            judgement.error = InvalidInput(
                f"{evidence} evidence cannot rest on {comparison.arithmetic} arithmetic: {sides}"
            )
    return judgement


def _judge(check: Check, case: Input) -> Judgement:
    judgement = Judgement(case, [], corner_labels(case))
    token = labels.set(judgement.labels)
    try:
        # A check that writes into its arrays must not change what is stored, or what its mutants get.
        returned = call_with(check, copy.deepcopy(dict(case)))
        is_several = inspect.isgenerator(returned) or isinstance(returned, list | tuple)
        for item in returned if is_several else [returned]:
            if not isinstance(item, Comparison | bool | np.bool_):
                raise InvalidInput(f"a check must return or yield comparisons, such as at_most(a, b), not {show(item)}")
            comparison = item if isinstance(item, Comparison) else fact(item)
            judgement.comparisons.append(comparison)
            if comparison.premise and comparison.verdict == "violated":
                raise ValueError(f"a premise of the check is false: {comparison.name}")
    except NotConverged as error:
        judgement.comparisons.append(undecided(str(error)))
    except UnsatisfiedAssumption:
        judgement.comparisons = [vacuous("assume() rejected this input")]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit, pytest.skip and pytest.fail raise no Exception
        if not is_skip(error):
            judgement.error = error
        elif judgement.verdict != "violated":
            judgement.comparisons, judgement.skip = [vacuous(f"skipped: {error}")], error
    finally:
        labels.reset(token)
    return judgement


def is_skip(error: BaseException) -> bool:
    """Whether this is how pytest or unittest skips a test."""
    pytest = sys.modules.get("pytest")
    return isinstance(error, unittest.SkipTest) or (pytest is not None and isinstance(error, pytest.skip.Exception))
