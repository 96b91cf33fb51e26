"""Writing an experiment's files, and the page that shows every experiment in the folder."""

import base64
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

import jinja2
import msgspec
from rich import box
from rich.table import Table

from reports.console import err, out
from reports.files.atomic import write_atomically, write_together
from reports.records.experiment import Result, read_result
from reports.reproduce.figures import draw
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays
from reports.reproduce.summary import summarise
from reports.reproduce.tables import as_csv, as_text, outlier_share
from training.experiments import EXPERIMENTS

PAGE = "reproduce.html"


def write_experiment(plan: Plan, done: Mapping[str, Arrays], folder: Path) -> Result:
    result = summarise(plan, done)
    write_together(
        {
            folder / f"{result.name}.json": msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n",
            folder / f"{result.name}.csv": as_csv(result),
            folder / f"{result.name}.png": draw(plan, result, done),
        }
    )
    return result


def write_page(folder: Path) -> Path:
    """Write one self-contained page, with the experiments of earlier runs too."""
    sections = []
    for path in (folder / f"{name}.json" for name in EXPERIMENTS):
        if path.exists():
            try:
                result, picture = read_result(path), path.with_suffix(".png").read_bytes()
                table = as_text(result)
            except (msgspec.DecodeError, OSError, IndexError) as error:
                err.print(f"{path} is left off the page: {error}")
                continue
            sections.append((path.stem, result, table, _remarks(result), base64.b64encode(picture).decode()))
    source = files("reports.reproduce").joinpath("page.html.jinja").read_text("utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    write_atomically(folder / PAGE, template.render(sections=sections))
    return folder / PAGE


def print_result(result: Result) -> None:
    headings, lines = as_text(result)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for line in lines:
        table.add_row(*line)
    if not out.is_terminal:  # A file has no width to fit.
        table.width = out.measure(table, options=out.options.update_width(1000)).maximum
    out.print(result.title, style="bold")
    out.print(table)
    for finding in result.findings:
        out.print(f"{'yes' if finding.holds else 'NO'}: {finding.text}", style="green" if finding.holds else "red")
    out.print(*_remarks(result), "", sep="\n")


def _remarks(result: Result) -> list[str]:
    remarks = [f"Data: {result.data}."]
    if result.rows:
        devices = " and ".join(sorted({row.device for row in result.rows}))
        seconds = sum(row.seconds for row in result.rows)
        remarks += [f"Trained on {devices} in {seconds:,.0f} s in all, with seed {result.seed}.", outlier_share(result)]
    return [*remarks, *result.notes]
