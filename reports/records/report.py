"""report.json: the one record of a run, from which every view is rendered.

Text fields are plain text in which $...$ is LaTeX; no other markup is read.
"""

from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from reports.records.findings import Findings
from theory.errors import InvalidInput

SCHEMA_VERSION = 1

Outcome: TypeAlias = Literal["holds", "refuted", "inconclusive", "skipped", "error"]
Expected: TypeAlias = Literal["holds", "refuted"]
Evidence: TypeAlias = Literal["symbolic", "certified", "numerical", "empirical"]
Verdict: TypeAlias = Literal["holds", "violated", "undecided", "vacuous"]
Arithmetic: TypeAlias = Literal["exact", "interval", "float", "logic"]

EVIDENCE: dict[Evidence, str] = {
    "symbolic": "exact algebra settles every input of the sizes stated, or the witness shown",
    "certified": "exact or interval arithmetic settles each input that was tried",
    "numerical": "floating point agrees on each input that was tried, within a stated tolerance",
    "empirical": "seen in training runs",
}


class Comparison(Struct, frozen=True, kw_only=True):
    """One relation between two sides, and what became of it.

    `slack` is (right - left) / scale for an inequality and -|right - left| / scale for an equation, at the least
    favourable ends of any enclosure. `tolerance` is how far below zero it was allowed to fall.
    """

    verdict: Verdict
    name: str = ""
    left: str = ""
    relation: str = ""
    right: str = ""
    slack: float | None = None
    tolerance: float = 0.0
    arithmetic: Arithmetic = "logic"
    premise: bool = False

    def __bool__(self) -> bool:
        raise TypeError("a comparison may be undecided, so it has no truth value; return or yield it from the check")


class Case(Struct, frozen=True, kw_only=True):
    """One input: `input` is exact and can be replayed (None if it could not be stored), `shown` is for reading."""

    input: dict[str, Any] | None
    shown: dict[str, str]
    comparisons: list[Comparison] = []


class Mutant(Struct, frozen=True, kw_only=True):
    """A nearby false statement, with the input that exposed it."""

    name: str
    caught: bool
    case: Case | None = None
    message: str = ""


class Result(Struct, kw_only=True):
    """A claim and what one run made of it."""

    id: str
    expected: Expected
    outcome: Outcome
    evidence: Evidence
    cases: int = 0
    mutants: list[Mutant] = []
    statement: str = ""
    place: str = ""
    section: str = ""
    rests_on: list[str] = []
    notes: list[str] = []
    message: str = ""
    traceback: str = ""
    sampled: bool = False
    undecided: int = 0
    vacuous: int = 0
    sizes: dict[str, tuple[int, int]] = {}
    labels: dict[str, int] = {}
    slack: float | None = None
    tolerance: float = 0.0
    worst: Case | None = None
    counterexample: Case | None = None
    correction: "Result | None" = None
    seconds: float = 0.0
    replay: str = ""

    @property
    def passed(self) -> bool:
        """Whether the claim leaves the run green: skipped, or as expected with every mutant caught."""
        if self.outcome == "skipped":
            return True
        corrected = self.correction is None or self.correction.passed
        return self.outcome == self.expected and corrected and all(mutant.caught for mutant in self.mutants)


class RootPairing(Struct, frozen=True, kw_only=True):
    """Lemma 5 for one pair of kernels. A root is (real part, imaginary part, multiplicity, how many c keeps)."""

    a: list[int]
    b: list[int]
    c: list[float]
    roots: list[tuple[float, float, int, int]]


class NormCurve(Struct, frozen=True, kw_only=True):
    """The induced norm of one predictor for K = 1, ..., D, and Lemma 7's bounds on it."""

    w: list[float]
    norm: list[float]
    l2_lower: list[float]
    l2_upper: list[float]
    l1_lower: list[float]
    l1_upper: list[float]


class Approach(Struct, frozen=True, kw_only=True):
    """The weight norm at unit margin along one training run, and the max-margin optimum."""

    log10_loss: list[float]
    weight_norm: list[float]
    optimum: float
    caption: str


class Report(Struct, kw_only=True):
    """One run. It is `partial` if it was cut short, and `unfinished` then lists the claims that it did not reach.

    `files` are the user's own claim files, if those were checked in place of the paper. `errors` are failures
    outside any claim.
    """

    schema_version: int = SCHEMA_VERSION
    seed: int
    profile: str
    created: str
    versions: dict[str, str]
    files: list[str] = []
    partial: bool = False
    unfinished: list[str] = []
    errors: list[str] = []
    seconds: float = 0.0
    claims: list[Result]
    findings: Findings | None = None
    pairing: RootPairing | None = None
    norm_curve: NormCurve | None = None
    approach: Approach | None = None

    @property
    def passed(self) -> bool:
        return not self.partial and not self.errors and all(result.passed for result in self.claims)


class _Header(Struct):
    schema_version: int


def to_json(report: Report) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"


def read_report(path: Path) -> Report:
    """Read a stored record, or raise a ValueError that says what is wrong with it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).schema_version
        if version != SCHEMA_VERSION:
            raise InvalidInput(f"{path} has schema_version {version}, and this convcost reads {SCHEMA_VERSION}")
        return msgspec.json.decode(text, type=Report)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a report.json written by `convcost verify`: {error}") from None
