"""`convcost verify`: check claims and write the report."""

import dataclasses
import math
import signal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from reports import console
from reports.checking.profiles import PROFILES
from reports.cli.proving import coq_progress
from reports.console import JobsOption, JsonOption, SchedulerOption, err, on_interrupt, print_json, progress_bar
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from reports.records.report import Result
    from reports.verify.runner import Runner

_LONGEST_TIMEOUT = 10**7


class ProfileName(StrEnum):
    quick = "quick"
    thorough = "thorough"


def verify(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="Claims to check: lemma-5, lemma-7 or 'kkt-*'. By default, all."),
    ] = None,
    profile: Annotated[
        ProfileName, typer.Option(case_sensitive=False, help="thorough draws over 20 times the cases, at larger sizes.")
    ] = ProfileName.quick,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seed of the inputs drawn.")] = 0,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the report.")] = Path("convcost-report"),
    claims: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Check the claims in this Python file, not the paper's. May be repeated."),
    ] = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    timeout: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS", help="Call a claim inconclusive after this long.", show_default="300; thorough 14400"
        ),
    ] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="INPUT", help="Try one claim on one input from a report. Writes nothing.")
    ] = None,
    prove: Annotated[bool, typer.Option("--prove", help="Recheck the claims' Coq proofs too. Needs Coq.")] = False,
    proofs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Your own Coq files, in statements/ and proofs/, for the claims of --claims."),
    ] = None,
    list_only: Annotated[bool, typer.Option("--list", help="List the claims without checking them.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the paper's claims, or your own, and write a report."""
    from reports.proving.compiler import installed_version
    from reports.proving.sources import Development
    from reports.verify.runner import Runner
    from reports.views.files import check_folder, folder_for, print_location, write_report
    from reports.views.terminal import print_summary

    settings = PROFILES[profile.value]
    if timeout is not None:
        if math.isnan(timeout) or timeout <= 0:
            raise InvalidInput(f"--timeout {timeout:g} must be a positive number of seconds")
        settings = dataclasses.replace(settings, timeout=min(timeout, _LONGEST_TIMEOUT))
    if prove and (list_only or replay is not None):
        raise InvalidInput("--prove goes with a run of the claims, not with --list or --replay")
    if proofs is not None and not claims:
        raise InvalidInput("--proofs goes with --claims FILE; `convcost prove DIR` checks a copy of the shipped proofs")

    with on_interrupt(), Runner(settings, seed, claims or (), proofs) as runner:
        if list_only:
            return _list(runner.choose(ids or ()), as_json)
        if replay is not None:
            return _replay(runner, ids or [], replay, as_json)
        check_folder(out)
        if prove:
            installed_version(Development())  # refuse now, not after the claims
        status = _check(runner, ids or [], jobs, scheduler, prove)

    with on_interrupt(signal.SIG_IGN):
        report = runner.report
        folder = folder_for(report, out, is_selection=bool(ids))
        try:
            names = write_report(report, folder)
        finally:  # the results are worth seeing even if the disk is full
            if as_json:
                print_json(report)
            else:
                print_summary(report, console.out)
    print_location(folder, names)
    raise typer.Exit(status or (0 if report.passed else 1))


def _check(runner: "Runner", ids: list[str], jobs: int | None, scheduler: str | None, prove: bool) -> int:
    """Run the claims, and return 130 if the run was interrupted."""
    try:
        total, finished = len(runner.choose(ids)), 0
        with progress_bar(f"0 of {total} claims", total) as update:

            def on_result(result: "Result") -> None:
                nonlocal finished
                finished += 1
                update(advance=1, description=f"{finished} of {total} claims")
                if not err.is_terminal or not result.passed:
                    err.print(f"[{finished}/{total}] {result.id}: {result.outcome}")

            runner.check(jobs, scheduler, on_result)
        if prove and not runner.theorems:
            err.print("None of these claims names a Coq theorem, so --prove had nothing to check.")
        elif prove:
            with coq_progress() as on_step:
                runner.prove(jobs, on_step)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except ConnectionError as error:
        runner.fail(str(error))
    return 0


def _list(results: "list[Result]", as_json: bool) -> None:
    from reports.views.text import printable

    if as_json:
        fields = ("id", "expected", "evidence", "place", "statement")
        return print_json([{name: getattr(result, name) for name in fields} for result in results])
    width = max((len(result.id) for result in results), default=0)
    for result in results:
        line = f"{result.id:<{width}}  {result.expected:<8} {result.evidence:<10} {result.place or result.message}"
        console.out.print(printable(line).rstrip())


def _replay(runner: "Runner", ids: list[str], stored: str, as_json: bool) -> None:
    from reports.views.terminal import print_replay

    if len(ids) != 1:
        raise InvalidInput("--replay needs the id of exactly one claim")
    try:
        case = msgspec.json.decode(stored, type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise InvalidInput(f"--replay takes an input as a report prints it, in single quotes: {error}") from None
    runner.replay(ids[0], case)
    report = runner.report
    if as_json:
        print_json(report)
    else:
        print_replay(report.claims[0], console.out)
    raise typer.Exit(0 if report.passed else 1)
