"""The summary that `convcost verify` prints."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from reports.records.report import Report, Result
from reports.views import wording
from reports.views.text import printable

_COLOURS = {"holds": "green", "refuted": "yellow", "skipped": "dim"}
_TRACEBACK_LINES = 12


def explanation(result: Result) -> Iterator[str]:
    """Say, as plain lines, what is claimed, what went wrong, on which input, and how to see it again."""
    yield result.statement
    yield from (f"Not as expected: {trouble}" for trouble in wording.troubles(result))
    for part in wording.parts([result]):
        if part is not result:
            yield f"Correction ({part.outcome}): {part.statement}"
            if part.passed:
                continue
        if case := part.counterexample:
            yield f"{wording.case_title(part)}:"
            yield from (f"  {name} = {value}" for name, value in case.shown.items())
            yield from (f"  {wording.relation(c)}" for c in case.comparisons if c.verdict != "holds")
        lines = part.traceback.splitlines()  # Python lists the innermost frame last, and its watchdog lists it first
        yield from lines[-_TRACEBACK_LINES:] if part.traceback.startswith("Traceback") else lines[:_TRACEBACK_LINES]
        if part.replay:
            yield f"Replay: {part.replay}"


def print_table(results: Sequence[Result], console: Console) -> None:
    width = max(len("claim"), *(len(result.id) for result in results)) + 2
    console.print(
        f"{'claim':<{width + 2}}{'outcome':<14}{'evidence':<10}{'cases':>6}{'mutants':>9}{'slack':>10}", style="bold"
    )
    section = ""
    for result in results:
        if result.section != section:
            console.print(printable(section := result.section), style="dim")
        measures = f"{result.cases:>6}{wording.mutants([result]):>9}{wording.slack(result.slack):>10}"
        console.print(
            Text.assemble(
                "  " if result.passed else ("! ", "bold red"),
                f"{printable(result.id):<{width}}",
                (f"{result.outcome:<14}", _COLOURS.get(result.outcome, "") if result.passed else "bold red"),
                f"{result.evidence:<10}{measures}".rstrip(),
            )
        )


def print_explanation(result: Result, console: Console) -> None:
    console.print(f"\n{printable(result.id)}: {result.outcome}", style="bold" if result.passed else "bold red")
    for line in explanation(result):
        console.print(f"  {printable(line)}")


def print_replay(result: Result, console: Console) -> None:
    """Show what a check made of one input, the comparisons that hold included."""
    console.print(f"{printable(result.id)}: {result.outcome}", style="bold" if result.passed else "bold red")
    case = result.counterexample or result.worst
    lines = [result.statement, *(wording.case_lines(case) if case else ()), result.traceback or result.message]
    console.print(textwrap.indent(printable("\n".join(lines).rstrip()), "  "))


def print_summary(report: Report, console: Console) -> None:
    if report.claims:
        print_table(report.claims, console)
    if report.findings is not None:
        console.print("\nFindings", style="bold")
        for headline in report.findings.headlines:
            doubt = f" ({why})" if (why := wording.doubt(headline, report)) else ""
            console.print(textwrap.fill(printable(f"- {headline.title}{doubt}"), console.width, subsequent_indent="  "))
    for result in report.claims:
        if not result.passed or (result.outcome == "refuted" and report.findings is None and not report.partial):
            print_explanation(result, console)
    console.print()
    for message in dict.fromkeys(result.message for result in report.claims if result.outcome == "skipped"):
        console.print(printable(f"Skipped: {message}"))
    for message in report.errors:
        console.print(printable(f"error: {message}"), style="red")
    caught = wording.mutants(report.claims)
    console.print(f"{wording.tally(report)}{f'; {caught} mutants caught' * bool(caught)}; {report.seconds:.0f} s")
    console.print(wording.verdict(report), style="bold green" if report.passed else "bold red")
