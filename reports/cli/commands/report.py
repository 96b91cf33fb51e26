"""`convcost report`: render a stored record again."""

from pathlib import Path
from typing import Annotated

import typer

from reports import console
from reports.console import JsonOption, err, print_json


def report(
    record: Annotated[Path, typer.Argument(metavar="REPORT.json", help="A record, or the folder that holds it.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Folder for the views.", show_default="the record's own")
    ] = None,
    latex: Annotated[
        bool, typer.Option("--latex", help="Also write report.tex: the summary table and the counterexamples.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Render a stored report.json again, checking nothing anew."""
    from reports.records.report import read_report
    from reports.views.files import write_report
    from reports.views.terminal import print_summary

    path = record / "report.json" if record.is_dir() else record
    stored, folder = read_report(path), path.parent if out is None else out
    write_report(stored, folder, record=False, tex=latex)
    print_json(stored) if as_json else print_summary(stored, console.out)
    err.print(f"Report: {folder / 'report.html'}, with report.md{', report.tex' * latex} and junit.xml")
