"""What every view says about a run as a whole: what matters most first, and each author's claims counted apart."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from reports.records.findings import Headline
from reports.records.report import ERRATA, Outcome, Report, Result, Source
from reports.views import numbered, wording
from reports.views.wording import count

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
    """The claims of one source, without those that are counted with another."""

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
        """Say, for instance, "5 proved in Coq, 1 refuted in Coq"."""
        return ", ".join(f"{number} {label}" for label, number in wording.labels(self.results).items())


def counted_with(report: Report) -> dict[str, str]:
    """Map each claim that adds nothing to the counts to the one that stands for both.

    A restatement or a special case counts apart if it fails the run, or if its outcome is worse than the original's.
    """
    originals = {(result.source, result.id): result.outcome for result in report.claims if not result.repeats}
    return {
        result.id: result.repeats
        for result in report.claims
        if result.passed and originals.get((result.source, result.repeats)) in (result.outcome, "refuted")
    }


def groups(report: Report) -> list[Group]:
    """Return the sources that have claims. The first is the report's subject."""
    found, uncounted = [], counted_with(report)
    for source in _SOURCES:
        if own := [result for result in report.claims if result.source == source]:
            counted = [result for result in own if result.id not in uncounted]
            found.append(Group(source, counted, sum(part.undecided for part in wording.parts(own))))
    return found


def title(report: Report) -> str:
    return f"Claims in {', '.join(report.files)}" if report.files else PAPER


def failures(report: Report) -> list[Result]:
    """Return the claims that fail the run, those with a counterexample first."""
    return sorted((r for r in report.claims if not r.passed), key=lambda result: result.outcome != "refuted")


def refutations(report: Report) -> list[tuple[str, str, list[Result]]]:
    """Sort the refuted claims, gravest first. Each kind has a heading, and perhaps a sentence that defines it."""
    uncounted = counted_with(report)
    refuted = [result for result in report.claims if result.outcome == "refuted" and result.id not in uncounted]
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


def restatements(original: Result, report: Report) -> list[Result]:
    """Return the refuted claims that are counted with a refuted one."""
    ids = [id for id, counted in counted_with(report).items() if counted == original.id]
    return [result for result in report.claims if result.id in ids and result.outcome == "refuted"]


def lead(report: Report) -> list[str]:
    """Say what matters most: an unexpected failure; else how the paper's results stand; else what is false."""
    if failed := failures(report):
        if refuted := [result for result in failed if result.outcome == "refuted" and result.expected == "holds"]:
            return [f"Expected to hold, but refuted: {_named(refuted)}."]
        if all(map(wording.is_undecided, failed)):
            return [f"Undecided in this run: {_named(failed)}."]
        return [f"Not as expected: {_named(failed)}."]
    if rows := numbered.table(report):
        return list(filter(None, [numbered.in_one_dimension(rows), numbered.for_images(rows), _slips(report)]))
    for group in groups(report):
        if refuted := group.having("refuted"):
            kinds = f": {group.errata}" if group.errata else ""
            return [f"{len(refuted)} of {group.whole} {'is' if len(refuted) == 1 else 'are'} refuted{kinds}."]
    ran = any(result.outcome != "skipped" for result in report.claims)
    return ["No counterexample was found." if ran else "Nothing was checked."]


def _slips(report: Report) -> str:
    """Count the paper's errata that are no false results."""
    refuted = [result for group in groups(report) if group.source == "paper" for result in group.having("refuted")]
    kinds = Counter(result.erratum for result in refuted)
    slips = []
    if kinds["misprint"]:
        slips.append(count(kinds["misprint"], "misprint"))
    if kinds["strict"]:
        verb = "fails" if kinds["strict"] == 1 else "fail"
        slips.append(f"{count(kinds['strict'], 'remark')} that {verb} only on a strict reading")
    pronoun = "it" if kinds["misprint"] + kinds["strict"] == 1 else "them"
    return f"The paper also has {wording.listing(slips)}; correcting {pronoun} changes no result." if slips else ""


def tone(report: Report) -> str:
    """Say whether the first sentence of the lead is "bad" news, is about something "refuted", or is "good"."""
    if not report.passed:
        return "bad"
    return "refuted" if refutations(report) and not numbered.table(report) else "good"


def verdict(report: Report) -> str:
    """Say whether the run passed. That is a statement about the checks, and no all-clear for the claims."""
    sentences = []
    if report.partial:
        total = len(report.claims) + len(report.unfinished)
        sentences.append(f"Partial report: the run was cut short after {len(report.claims)} of {total} claims.")
    if failed := failures(report):
        claims = count(len(failed), "claim")
        if all(map(wording.is_undecided, failed)):
            sentences.append(f"The run did not pass: {claims} stayed undecided.")
        else:
            sentences.append(f"The run failed: {claims} did not come out as expected.")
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
    if any(result.proof is not None and result.proof.status == "shipped" for result in every):
        sentences.append("The Coq proofs were not rechecked in this run: convcost verify --prove does that.")
    sentences += [f"{id} is counted with {original}." for id, original in counted_with(report).items()]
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


def proofs_behind(headline: Headline, report: Report) -> str:
    """Say how many of a headline's claims have a Coq proof, in the words used for each of them."""
    results = [result for result in report.claims if result.id in headline.claims]
    counts = [f"{number} {label}" for label, number in wording.labels(results).items()]
    return f"Of its {count(len(results), 'claim')}: {', '.join(counts)}." if counts else ""


def _errata(headline: Headline, report: Report) -> list[Result]:
    """Return the refuted claims behind a headline."""
    return [result for result in report.claims if result.id in headline.claims and result.outcome == "refuted"]


def answers(report: Report, outcome: str) -> list[Headline]:
    """Return the headlines about what "holds", or about what is "refuted", in their order of importance."""
    if report.findings is None:
        return []
    headlines = [headline for headline in report.findings.headlines if headline.claims and not doubt(headline, report)]
    if outcome == "refuted":
        return [h for h in headlines if any(result.source != "ours" for result in _errata(h, report))]
    return [headline for headline in headlines if not _errata(headline, report)]
