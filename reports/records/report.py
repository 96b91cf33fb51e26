"""report.json: the one record of a run, from which every view is rendered.

Text fields are plain text in which $...$ is LaTeX; no other markup is read.
"""

from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec import Struct

from reports.records.findings import Findings
from theory.errors import InvalidInput

SCHEMA_VERSION = 3

Outcome: TypeAlias = Literal["holds", "refuted", "inconclusive", "skipped", "error"]
Expected: TypeAlias = Literal["holds", "refuted"]
Evidence: TypeAlias = Literal["symbolic", "certified", "numerical", "empirical"]
Verdict: TypeAlias = Literal["holds", "violated", "undecided", "vacuous"]
Arithmetic: TypeAlias = Literal["exact", "interval", "float", "logic"]
Source: TypeAlias = Literal["paper", "talk", "ours", "library", "user"]
Erratum: TypeAlias = Literal["false", "misprint", "strict"]
ProofStatus: TypeAlias = Literal["checked", "shipped", "undecided", "failed"]

EVIDENCE: dict[Evidence, str] = {
    "symbolic": "exact algebra settles every input of the sizes stated, or the witness shown",
    "certified": "exact or interval arithmetic settles each input that was tried",
    "numerical": "floating point agrees on each input that was tried, within a stated tolerance",
    "empirical": "seen in training runs",
}

ERRATA: dict[Erratum, str] = {
    "false": "It is asserted in general, and is no slip of the pen: the reasoning that leads to it fails as well.",
    "misprint": "It is a slip of the pen. Changing one constant, sign, index or word, or exchanging two, makes it "
    "true, and the reasoning before and after it stands.",
    "strict": "It is an aside or an expectation, which fails only when read as an exact statement about every input.",
}
"""The one rule by which refutations are sorted."""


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


class Proof(Struct, frozen=True, kw_only=True):
    """The Coq theorems behind a claim's expected outcome: they prove it, or they refute it.

    `scope` says for which sizes. `part` is empty if they cover the whole claim, and otherwise says what they cover.
    `statements` has each theorem's text by its name, and `uses` the ids of the report's definitions that they name.
    `message` says why the status is "failed" or "undecided". The latter means that Coq was stopped before it answered.
    """

    theorems: list[str]
    scope: str
    status: ProofStatus = "shipped"
    part: str = ""
    statements: dict[str, str] = {}
    uses: list[str] = []
    message: str = ""


class Definition(Struct, frozen=True, kw_only=True):
    """A Coq sentence that some statement relies on. `name` is empty for one that sets a context, such as a Section."""

    file: str
    name: str
    text: str

    @property
    def id(self) -> str:
        return f"{Path(self.file).stem}.{self.name}"


class Numbered(Struct, frozen=True):
    """One of the paper's numbered statements, with the ids of the claims that decide it for signals and for images."""

    name: str
    signals: list[str]
    images: list[str]


class Result(Struct, kw_only=True):
    """A claim and what one run made of it.

    `earned` is whether the comparisons bear out the `evidence` that the claim declares, and `shortfall` says why they
    do not. It is None where nothing was decided, and in a record of version 1. `repeats` is the id of a claim that
    this one restates or is a special case of, so that the two count once. `argument` is a written proof, in paragraphs.
    """

    id: str
    expected: Expected
    outcome: Outcome
    evidence: Evidence
    cases: int = 0
    mutants: list[Mutant] = []
    source: Source = "user"
    earned: bool | None = None
    shortfall: str = ""
    proof: Proof | None = None
    erratum: Erratum | None = None
    repeats: str = ""
    argument: list[str] = []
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
        """Whether the claim leaves the run green: no proof in doubt, and skipped or as expected with no live mutant."""
        if self.proof is not None and self.proof.status in ("failed", "undecided"):
            return False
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
    outside any claim. `definitions` are those that the claims' Coq statements rest on, each after those that it uses.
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
    numbered: list[Numbered] = []
    definitions: list[Definition] = []
    findings: Findings | None = None
    pairing: RootPairing | None = None
    norm_curve: NormCurve | None = None
    approach: Approach | None = None

    @property
    def passed(self) -> bool:
        return not self.partial and not self.errors and all(result.passed for result in self.claims)


class _Header(Struct):
    schema_version: int


_OURS_IN_VERSION_1 = ("lemma-7-no-ceiling", "lemma-8-stronger", "conjecture-10-sharp", "channels-suffice-2d")


def _add_sources(report: Report) -> None:
    """Later versions only add fields. Of those, the source of a statement is the one that version 1 determines."""
    for result in report.claims:
        if report.files:
            result.source = "user"
        elif result.id.startswith("slides-"):
            result.source = "talk"
        else:
            result.source = "ours" if result.id in _OURS_IN_VERSION_1 else "paper"
        if result.correction is not None:
            result.correction.source = result.source


def to_json(report: Report) -> bytes:
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"


def read_report(path: Path) -> Report:
    """Read a stored record, or raise InvalidInput with what is wrong with it."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).schema_version
        if not 1 <= version <= SCHEMA_VERSION:
            raise InvalidInput(f"{path} has schema_version {version}, and this convcost reads 1 to {SCHEMA_VERSION}")
        report = msgspec.json.decode(text, type=Report)
        if version == 1:
            _add_sources(report)
        return msgspec.structs.replace(report, schema_version=SCHEMA_VERSION)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not a report.json written by `convcost verify`: {error}") from None
