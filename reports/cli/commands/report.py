"""`convcost report`: render a stored record again."""

from pathlib import Path
from typing import Annotated

import typer

from reports import console
from reports.console import JsonOption, print_json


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
    from reports.views.files import folder_for, print_location, write_report
    from reports.views.terminal import print_summary

    path = record / "report.json" if record.is_dir() else record
    stored = read_report(path)
    # A record does not say whether its claims were selected, so it is taken that they may have been.
    folder = folder_for(stored, path.parent if out is None else out, is_selection=True)
    names = write_report(stored, folder, record=False, tex=latex)
    if as_json:
        print_json(stored)
    else:
        print_summary(stored, console.out)
    print_location(folder, names)
