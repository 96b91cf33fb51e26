"""`convcost prove`: recheck the Coq proofs."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reports.cli.proving import coq_progress
from reports.console import JobsOption, JsonOption, on_interrupt, out, print_json
from theory.errors import InvalidInput

if TYPE_CHECKING:
    from reports.proving.audit import Audit


def prove(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A copy from --export. By default, the shipped proofs.")
    ] = None,
    export_to: Annotated[
        Path | None, typer.Option("--export", metavar="DIR", help="Write the proofs as a Coq project, and check none.")
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compile the Coq proofs, and audit each theorem."""
    from reports.proving.audit import audit
    from reports.proving.compiler import installed_version, is_undecided
    from reports.proving.evidence import NO_SUCH_THEOREM
    from reports.proving.sources import Development
    from reports.verify.runner import claims_by_theorem

    if export_to is not None:
        if folder is not None:
            raise InvalidInput("give DIR to check a copy, or --export DIR to write one, but not both")
        return _export(export_to, as_json)
    with on_interrupt():
        development = Development(folder)
        installed_version(development)  # refuse before the claims take seconds to load
        claims = claims_by_theorem()
        with coq_progress() as on_step:
            result = audit(development, jobs=jobs, on_step=on_step)
    result.theorems.update({name: NO_SUCH_THEOREM for name in claims if name not in result.theorems})
    shipped = set(Development().statements)
    if as_json:
        theorems = [
            {
                "name": name,
                "claim": claims[name][0] if name in claims else None,
                "claims": claims.get(name, []),
                "checked": not fault,
                "undecided": is_undecided(fault),
                "shipped": name in shipped,
                "message": fault,
            }
            for name, fault in result.theorems.items()
        ]
        print_json({"sound": result.sound, "coq": result.coq, "theorems": theorems, "errors": result.faults})
    else:
        _print(result, claims, shipped)
    raise typer.Exit(0 if result.sound else 1)


def _export(folder: Path, as_json: bool) -> None:
    from reports.proving.export import export

    files = export(folder)
    if as_json:
        return print_json({"folder": folder, "files": files})
    out.print(f"Wrote {len(files)} files. Build them with: {shlex.join(['make', '-j2', '-C', str(folder)])}")


def _print(result: "Audit", claims: dict[str, list[str]], shipped: set[str]) -> None:
    from reports.proving.compiler import is_undecided
    from reports.views.text import printable

    width = max(map(len, result.theorems), default=0)
    for name, fault in result.theorems.items():
        note = ", ".join(claims.get(name, [])) if name in claims or name in shipped else "(new in this copy)"
        status = "checked"
        if fault:
            status = "UNDECIDED" if is_undecided(fault) else "FAILED"
        line = f"{name:<{width}}  {status:<7}  {note}"
        out.print(printable(line).rstrip(), style="red" if fault else None)
    failed = {name: fault for name, fault in result.theorems.items() if fault}
    for reason in dict.fromkeys([*result.faults, *failed.values()]):
        names = ", ".join(name for name, fault in failed.items() if fault == reason)
        out.print(f"\n{printable(names or 'No theorem depends on this file')}:\n  {printable(reason)}")
    checked = len(result.theorems) - len(failed)
    summary = f"{checked} of {len(result.theorems)} theorems checked by Coq {result.coq}, with no axiom."
    if not result.sound:
        summary += " FAILED." if result.failed else " The rest is UNDECIDED."
    out.print(f"\n{summary}", style="green" if result.sound else "bold red")
