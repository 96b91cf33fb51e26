"""What every view says about a run as a whole: what is false first, and each author's claims counted apart."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from reports.records.findings import Headline
from reports.records.report import ERRATA, Outcome, Report, Result, Source
from reports.views import wording
from reports.views.wording import ProofState, count

PAPER = "Inductive Bias of Multi-Channel Linear Convolutional Networks with Bounded Weight Norm"
CAUTION = "A statement that holds on every input tried is not thereby proved."

# For each source: its name in a table, and the words around a number of its claims.
_SOURCES: dict[Source, tuple[str, str, str]] = {
    "user": ("Your claims", "your", "claim"),
    "paper": ("The paper", "the paper’s", "statement"),
    "talk": ("The talk", "the talk’s", "statement"),
    "ours": ("Our own statements", "our own", "statement"),
    "library": ("The library’s self-checks", "the library’s", "self-check"),
}
_OPEN: dict[Outcome, str] = {"inconclusive": "inconclusive", "error": "in error", "skipped": "skipped"}
_NAMED = 5  # how many ids a sentence lists


@dataclass(frozen=True)
class Group:
    """The claims of one source, with a restatement of another counted once."""

    source: Source
    results: list[Result]
    undecided: int

    @property
    def name(self) -> str:
        return _SOURCES[self.source][0]

    @property
    def whole(self) -> str:
        """Say, for instance, "the paper's 62 statements"."""
        _, owner, noun = _SOURCES[self.source]
        return f"{owner} {count(len(self.results), noun)}"

    def having(self, outcome: Outcome) -> list[Result]:
        return [result for result in self.results if result.outcome == outcome]

    def count_with(self, state: ProofState) -> int:
        return sum(wording.proof_state(result) == state for result in self.results)

    @property
    def errata(self) -> str:
        """Say, for instance, "4 false results, 1 misprint"."""
        kinds = Counter(map(wording.erratum, self.results))
        return ", ".join(count(kinds[kind], kind) for kind in wording.ERRATUM.values() if kinds[kind])

    @property
    def unsettled(self) -> str:
        """Say, for instance, "1 inconclusive, 2 skipped"."""
        counts = {word: len(self.having(outcome)) for outcome, word in _OPEN.items()}
        return ", ".join(f"{number} {word}" for word, number in counts.items() if number)

    @property
    def tally(self) -> str:
        """Say, for instance, "2 refuted (2 misprints), 5 hold, 1 skipped"."""
        refuted, holding = len(self.having("refuted")), len(self.having("holds"))
        counts = []
        if refuted:
            counts.append(f"{refuted} refuted ({self.errata})" if self.errata else f"{refuted} refuted")
        if holding:
            counts.append("1 holds" if holding == 1 else f"{holding} hold")
        if self.unsettled:
            counts.append(self.unsettled)
        return ", ".join(counts)

    @property
    def proofs(self) -> str:
        """Count the Coq proofs, those of a part apart from those of a whole claim."""
        shipped = [r.proof for r in self.results if r.proof is not None and r.proof.status == "shipped"]
        of_a_part = sum(bool(proof.part) for proof in shipped)
        counts = {
            "failed": self.count_with("failed"),
            "proved": self.count_with("proved"),
            "proved in part": self.count_with("partly"),
            "not rechecked": len(shipped) - of_a_part,
            "of a part not rechecked": of_a_part,
        }
        return ", ".join(f"{number} {words}" for words, number in counts.items() if number)


def groups(report: Report) -> list[Group]:
    """Return the sources that have claims. The first is the report's subject."""
    found = []
    for source in _SOURCES:
        if own := [result for result in report.claims if result.source == source]:
            originals = {result.id: result.outcome for result in own if not result.repeats}
            once = [result for result in own if originals.get(result.repeats) != result.outcome or not result.passed]
            found.append(Group(source, once, sum(part.undecided for part in wording.parts(own))))
    return found


def title(report: Report) -> str:
    return f"Claims in {', '.join(report.files)}" if report.files else PAPER


def failures(report: Report) -> list[Result]:
    """Return the claims that fail the run, those with a counterexample first."""
    return sorted((r for r in report.claims if not r.passed), key=lambda result: result.outcome != "refuted")


def refutations(report: Report) -> list[tuple[str, str, list[Result]]]:
    """Sort the refuted claims, gravest first. Each kind has a heading, and perhaps a sentence that defines it."""
    refuted = [result for result in report.claims if result.outcome == "refuted"]
    known = [result for result in refuted if result.expected == "refuted"]
    unsorted = [result for result in known if result.erratum is None]
    kinds = [("Not expected", "", [result for result in refuted if result.expected == "holds"])]
    for kind, name in wording.ERRATUM.items():
        of_this_kind = [result for result in known if result.erratum == kind]
        kinds.append((f"{name.capitalize()}s", f"The rule for each: {ERRATA[kind]}", of_this_kind))
    kinds += [
        ("Known refutations", "", [result for result in unsorted if result.source != "ours"]),
        ("Our own statements", "The paper does not assert these.", [r for r in unsorted if r.source == "ours"]),
    ]
    return [(heading, rule, results) for heading, rule, results in kinds if results]


def lead(report: Report) -> str:
    """Say the worst first: an unexpected failure, or else what is false."""
    if failed := failures(report):
        refuted = [result for result in failed if result.outcome == "refuted" and result.expected == "holds"]
        if refuted:
            return f"Expected to hold, but refuted: {_named(refuted)}."
        return f"Not as expected: {_named(failed)}."
    for group in groups(report):
        if refuted := group.having("refuted"):
            kinds = f": {group.errata}" if group.errata else ""
            return f"{len(refuted)} of {group.whole} {'is' if len(refuted) == 1 else 'are'} refuted{kinds}."
    ran = any(result.outcome != "skipped" for result in report.claims)
    return "No counterexample was found." if ran else "Nothing was checked."


def verdict(report: Report) -> str:
    """Say whether the run passed. That is a statement about the checks, and no all-clear for the claims."""
    sentences = []
    if report.partial:
        total = len(report.claims) + len(report.unfinished)
        sentences.append(f"Partial report: the run was cut short after {len(report.claims)} of {total} claims.")
    if failed := failures(report):
        sentences.append(f"The run failed: {count(len(failed), 'claim')} did not come out as expected.")
    if report.errors:
        sentences.append(f"The run met {count(len(report.errors), 'error')} outside the claims.")
    if sentences:
        return " ".join(sentences)
    outcomes = Counter(result.outcome for result in report.claims)
    sentence = "The run passed"
    if outcomes["skipped"]:
        sentence += f", with {count(outcomes['skipped'], 'claim')} skipped"
    if outcomes["refuted"]:
        sentence += ": every refutation is a known one"
    return sentence + "."


def caveats(report: Report) -> list[str]:
    """Say what a reader of the counts alone would overrate."""
    every = wording.parts(report.claims)
    sentences = []
    if declared := [result for result in every if result.earned is False]:
        sentences.append(f"The level of evidence is declared only, and not earned, in: {_named(declared)}.")
    if any(wording.proof_state(result) == "shipped" for result in every):
        sentences.append(
            "Coq proofs ship with convcost, and were not rechecked in this run: convcost verify --prove does that."
        )
    once = {result.id for group in groups(report) for result in group.results}
    sentences += [f"{r.id} restates {r.repeats}, and is counted with it." for r in report.claims if r.id not in once]
    return sentences


def _named(results: list[Result]) -> str:
    ids = list(dict.fromkeys(result.id for result in results))
    named = ", ".join(ids[:_NAMED])
    return f"{named} and {len(ids) - _NAMED} more" if len(ids) > _NAMED else named


def sections(report: Report) -> list[tuple[str, list[Result]]]:
    return [(name, list(results)) for name, results in groupby(report.claims, key=lambda result: result.section)]


def doubt(headline: Headline, report: Report) -> str:
    """Say why this run does not fully support a headline, or nothing if it does."""
    passed = {result.id: result.outcome for result in report.claims if result.passed}
    if not set(headline.claims) <= set(passed):
        return "not borne out by this run"
    skipped = [id for id in headline.claims if passed[id] == "skipped"]
    return f"this run skipped {', '.join(skipped)}" if skipped else ""


def _errata(headline: Headline, report: Report) -> list[Result]:
    """Return the refuted claims behind a headline."""
    return [result for result in report.claims if result.id in headline.claims and result.outcome == "refuted"]


def answers(report: Report, outcome: str) -> list[Headline]:
    """Return the headlines about what "holds", in the paper's order, or about what is "refuted", gravest first."""
    if report.findings is None:
        return []
    headlines = [headline for headline in report.findings.headlines if headline.claims and not doubt(headline, report)]
    if outcome == "refuted":
        return [h for h in headlines if any(result.source != "ours" for result in _errata(h, report))]
    order = [result.id for result in report.claims]
    return sorted((h for h in headlines if not _errata(h, report)), key=lambda h: order.index(h.claims[0]))
