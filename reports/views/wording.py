"""What every view says about a record, so that they all say the same."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from reports.records.findings import Headline, Row
from reports.records.report import Case, Comparison, Report, Result

PAPER = "Inductive Bias of Multi-Channel Linear Convolutional Networks with Bounded Weight Norm"
CAUTION = "A statement that holds on every input tried is not thereby proved."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def title(report: Report) -> str:
    return f"Claims in {', '.join(report.files)}" if report.files else PAPER


def parts(results: Iterable[Result]) -> list[Result]:
    """Return the claims together with their corrections."""
    return [part for result in results for part in (result, result.correction) if part is not None]


def tally(report: Report) -> str:
    """Say, for instance, "57 hold, 14 refuted"."""
    outcomes = Counter[str](result.outcome for result in report.claims)
    words = {
        "holds": "holds" if outcomes["holds"] == 1 else "hold",
        "refuted": "refuted",
        "inconclusive": "inconclusive",
        "skipped": "skipped",
        "error": "in error",
    }
    return ", ".join(f"{outcomes[key]} {word}" for key, word in words.items() if outcomes[key]) or "no claim checked"


def verdict(report: Report) -> str:
    """Say in a sentence or two whether the run went as expected."""
    failed = [result for result in report.claims if not result.passed]
    sentences = []
    if report.partial:
        total = len(report.claims) + len(report.unfinished)
        sentences.append(f"Partial report: the run was cut short after {len(report.claims)} of {total} claims.")
    if failed:
        sentences.append(f"{count(len(failed), 'claim')} did not come out as expected.")
    if report.errors:
        sentences.append(f"The run met {count(len(report.errors), 'error')} outside the claims.")
    if sentences:
        return " ".join(sentences)
    skipped = sum(result.outcome == "skipped" for result in report.claims)
    return (
        f"Every claim {'that ran ' * bool(skipped)}came out as expected."
        if skipped < len(report.claims)
        else ("Nothing was checked.")
    )


def troubles(result: Result) -> list[str]:
    """List the reasons for which a claim fails the run."""
    if result.passed:
        return []
    found = []
    if result.outcome != result.expected:
        surprise = "a counterexample was found" if result.outcome == "refuted" else "no counterexample was found"
        found.append(result.message or surprise)
    else:
        found += [
            f"the mutant “{mutant.name}” was not caught" + f": {mutant.message}" * bool(mutant.message)
            for mutant in result.mutants
            if not mutant.caught
        ]
    return found + [f"in the correction, {text}" for text in (troubles(result.correction) if result.correction else [])]


def mutants(results: Sequence[Result]) -> str:
    """Say how many mutants were caught, those of corrections included: "3 of 3", or nothing if there are none."""
    every = [mutant for part in parts(results) for mutant in part.mutants]
    return f"{sum(mutant.caught for mutant in every)} of {len(every)}" if every else ""


def slack(value: float | None) -> str:
    return "" if value is None else f"{value + 0.0:.2g}"


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if abs(share) >= 1e-6 else "< 0.0001%"


def shape(sizes: Sequence[int]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, sizes))


def reach(result: Result) -> str:
    """Describe the inputs that were decided."""
    sizes = [
        f"{name} = {least}" if least == greatest else f"{least} ≤ {name} ≤ {greatest}"
        for name, (least, greatest) in result.sizes.items()
    ]
    kind = "drawn or listed" if result.sampled else "listed"
    sentences = [f"{count(result.cases, f'{kind} input')} decided" + (f", with {', '.join(sizes)}" if sizes else "")]
    if result.labels:
        sentences.append("Among them: " + ", ".join(f"{name} ({number})" for name, number in result.labels.items()))
    if result.undecided:
        sentences.append(f"{result.undecided} more stayed undecided")
    if result.vacuous:
        sentences.append(f"{result.vacuous} more lay outside the hypotheses")
    if result.tolerance:
        sentences.append(f"Relative tolerance: {result.tolerance:.2g} at most")
    return ". ".join(sentences) + "."


def sign(comparison: Comparison) -> str:
    """Return the relation between the sides, struck through if it fails."""
    struck = {"=": "≠", "<=": "≰", "<": "≮"} if comparison.verdict == "violated" else {"<=": "≤"}
    return struck.get(comparison.relation, comparison.relation)


def relation(comparison: Comparison) -> str:
    """Write a comparison on one line."""
    sides = f"{comparison.left}  {sign(comparison)}  {comparison.right}" if comparison.relation else ""
    measures = [f"slack {slack(comparison.slack)}"] * (comparison.slack is not None)
    measures += [f"tolerance {comparison.tolerance:.2g}"] * bool(comparison.tolerance)
    text = ": ".join(filter(None, (comparison.verdict, comparison.name, sides)))
    return f"{text}  ({', '.join(measures)})" if measures else text


def case_lines(case: Case) -> list[str]:
    return [*(f"{name} = {value}" for name, value in case.shown.items()), *map(relation, case.comparisons)]


def case_title(result: Result) -> str:
    """Name a claim's `counterexample` for what it is."""
    if result.outcome == "refuted":
        return "Smallest counterexample found" if result.sampled else "Witness"
    return "An undecided input" if result.outcome == "inconclusive" else "Input"


def sections(report: Report) -> list[tuple[str, list[Result]]]:
    return [(name, list(results)) for name, results in groupby(report.claims, key=lambda result: result.section)]


def doubt(headline: Headline, report: Report) -> str:
    """Say why this run does not fully support a headline, or nothing if it does."""
    passed = {result.id: result.outcome for result in report.claims if result.passed}
    if not set(headline.claims) <= set(passed):
        return "not borne out by this run"
    skipped = [id for id in headline.claims if passed[id] == "skipped"]
    return f"this run skipped {', '.join(skipped)}" if skipped else ""


def errata(headline: Headline, report: Report) -> list[Result]:
    """Return the refuted claims behind a headline."""
    return [result for result in report.claims if result.id in headline.claims and result.outcome == "refuted"]


def answers(report: Report, outcome: str) -> list[Headline]:
    """Return the headlines about what "holds", in the paper's order, or about what is "refuted", gravest first."""
    headlines = [h for h in (report.findings.headlines if report.findings else ()) if h.claims and not doubt(h, report)]
    if outcome == "refuted":
        return [headline for headline in headlines if errata(headline, report)]
    order = [result.id for result in report.claims]
    return sorted((h for h in headlines if not errata(h, report)), key=lambda h: order.index(h.claims[0]))


def remarks(result: Result, report: Report) -> list[Row]:
    """Return the catalogue's notes on a claim."""
    rows = report.findings.catalogue if report.findings else ()
    return [row for row in rows if row.status == "note" and row.note and row.claims[:1] == (result.id,)]


def row_status(row: Row) -> str:
    if row.confirmed is None:
        return row.status
    return (
        "its check FAILED" if not row.confirmed else "checked exactly" if row.status == "checked" else "note, checked"
    )
