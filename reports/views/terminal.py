"""The summary that `convcost verify` prints."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from reports.records.report import Report, Result
from reports.views import numbered, summary, wording
from reports.views.text import printable

_COLOURS = {"holds": "green", "refuted": "yellow", "skipped": "dim"}
_PROOF_COLOURS = {"checked": "green", "shipped": "dim", "undecided": "bold red", "failed": "bold red"}
_TONES = {"good": "bold green", "refuted": "bold yellow", "bad": "bold red"}
_BRIEFLY: dict[wording.ProofState, str] = {
    "proved": "proved",
    "partly": "in part",
    "shipped": "not rechecked",
    "shipped-partly": "not rechecked",
    "attached": "not rechecked",
    "undecided": "UNDECIDED",
    "failed": "FAILED",
    "none": "",
}
_TRACEBACK_LINES = 12


def explanation(result: Result) -> Iterator[str]:
    """Say, as plain lines, what is claimed, what went wrong, on which input, and how to see it again."""
    yield result.statement
    yield from (f"Not as expected: {trouble}" for trouble in wording.troubles(result))
    for part in wording.parts([result]):
        if part is not result:
            yield f"Correction ({wording.outcome(part)}; {wording.evidence(part)}): {part.statement}"
        yield from filter(None, (wording.shortfall(part), wording.proof(part)))
        if part is not result and part.passed:
            continue
        if case := part.counterexample:
            yield f"{wording.case_title(part)}:"
            yield from (f"  {line}" for line in wording.failure_lines(case))
        lines = part.traceback.splitlines()  # Python lists the innermost frame last, and its watchdog lists it first
        yield from lines[-_TRACEBACK_LINES:] if part.traceback.startswith("Traceback") else lines[:_TRACEBACK_LINES]
        if part.replay:
            yield f"Replay: {part.replay}"


def counterparts(result: Result, report: Report) -> Iterator[str]:
    """Say how the same statement stands for images, or for signals."""
    for standing in numbered.counterparts(result, report):
        if standing.results:
            yield f"{standing.setting}: {standing.verdict}. See {', '.join(standing.ids)}."
        else:
            yield f"{standing.setting}, see {', '.join(standing.ids)}."


def print_table(results: Sequence[Result], console: Console) -> None:
    """A terminal too narrow for a whole row loses the slack, and has a proof's state in place of its scope."""
    width = max(len("claim"), *(len(result.id) for result in results)) + 2
    outcomes = max(len("outcome"), *(len(result.outcome) for result in results)) + 1
    levels = max(len("evidence"), *(len(wording.evidence(result)) for result in results)) + 1
    heading = f"  {'claim':<{width}}{'outcome':<{outcomes}}undecided  {'evidence':<{levels}}{'cases':>5}{'mutants':>9}"
    longest = len(heading) + 12 + max(len(wording.proved_for(result)) for result in results)
    narrow = console.is_terminal and longest > console.width
    if not narrow:
        heading += f"{'slack':>10}"
    if any(result.proof for result in results):
        heading += "  Coq" if narrow else "  proved in Coq for"
    console.print(heading, style="bold")
    section = ""
    for result in results:
        if result.section != section:
            section = result.section
            console.print(printable(section), style="dim")
        proof = _BRIEFLY[wording.proof_state(result)] if narrow else printable(wording.proved_for(result))
        line = Text.assemble(
            "  " if result.passed else ("! ", "bold red"),
            f"{printable(result.id):<{width}}",
            (f"{result.outcome:<{outcomes}}", _COLOURS.get(result.outcome, "") if result.passed else "bold red"),
            (f"{result.undecided:>9}  ", "yellow" if result.undecided else "dim"),
            f"{wording.evidence(result):<{levels}}",
            f"{result.cases:>5}{wording.mutants([result]):>9}",
            "  " if narrow else f"{wording.slack(result.slack):>10}  ",
            (proof, _PROOF_COLOURS[result.proof.status] if result.proof else ""),
        )
        line.rstrip()
        console.print(line)


def print_explanation(result: Result, console: Console) -> None:
    heading = f"\n{printable(result.id)}: {wording.outcome(result)}"
    console.print(heading, style="bold" if result.passed else "bold red")
    for line in explanation(result):
        console.print(f"  {printable(line)}")


def print_replay(result: Result, console: Console) -> None:
    """Show what a check made of one input, the comparisons that hold included."""
    console.print(f"{printable(result.id)}: {result.outcome}", style="bold" if result.passed else "bold red")
    case = result.counterexample or result.worst
    lines = [result.statement, *(wording.case_lines(case) if case else ()), result.traceback or result.message]
    console.print(textwrap.indent(printable("\n".join(lines).rstrip()), "  "))


def print_summary(report: Report, console: Console) -> None:
    """Print the lead, the table and the counts. A user's failures come before the table, and the paper's after it."""
    failures, groups = summary.failures(report), summary.groups(report)
    refuted = [result for result in report.claims if result.passed and result.outcome == "refuted"]
    tone = _TONES[summary.tone(report)]
    first, *rest = map(printable, summary.lead(report))
    console.print(first, style=tone)
    for sentence in rest:
        console.print(sentence, style="bold")
    for result in failures:
        if result.source == "user":
            print_explanation(result, console)
    if report.claims:
        console.print()
        print_table(report.claims, console)
    if report.findings is not None:
        console.print("\nFindings", style="bold")
        for headline in report.findings.headlines:
            doubt = summary.doubt(headline, report)
            line = f"- {headline.title} ({doubt})" if doubt else f"- {headline.title}"
            console.print(textwrap.fill(printable(line), console.width, subsequent_indent="  "))
    elif not report.partial:  # no findings speak of the known refutations, so show each
        for result in refuted:
            print_explanation(result, console)
        lines = [f"{result.id}. {line}" for result in report.claims for line in counterparts(result, report)]
        if lines:
            console.print("", *map(printable, lines), sep="\n")
    for result in failures:
        if result.source != "user":
            print_explanation(result, console)
    console.print()
    for group in groups:
        proofs = f"; {group.proofs}" if group.proofs else ""
        console.print(f"{group.name}: {group.tally}; {wording.count(group.undecided, 'input')} undecided{proofs}")
    for caveat in summary.caveats(report):
        console.print(printable(caveat))
    for message in dict.fromkeys(result.message for result in report.claims if result.outcome == "skipped"):
        console.print(printable(f"Skipped: {message}"))
    for message in report.errors:
        console.print(printable(f"error: {message}"), style="red")
    caught = wording.mutants(report.claims)
    console.print(f"{caught} mutants caught; {report.seconds:.0f} s" if caught else f"{report.seconds:.0f} s")
    console.print(summary.verdict(report), style=tone)
