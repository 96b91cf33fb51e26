"""Writing an experiment's files, and the page that shows every experiment in the folder."""

import base64
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import Path

import jinja2
import msgspec
from rich import box
from rich.table import Table

from reports.console import err, out
from reports.files.atomic import write_atomically, write_together
from reports.files.ownership import PARTIAL, check_replaceable, check_writable, is_our_page, with_checksum
from reports.records.experiment import Result, read_result
from reports.reproduce.figures import draw
from reports.reproduce.plan import Plan
from reports.reproduce.store import Arrays
from reports.reproduce.summary import summarise
from reports.reproduce.tables import as_csv, as_text, distance_from_optimum, outlier_share
from training.data.datasets import PAPERS_MNIST
from training.experiments import EXPERIMENTS

PAGE = "reproduce.html"
# How the page began and ended in the releases that wrote no checksum.
_UNSIGNED_PAGE = r"<!doctype html>.*<title>The paper's experiments, beside the optimum</title>.*</html>\s*"
_OUR_RESOLUTION = b"pHYs" + 2 * (3543).to_bytes(4)  # the PNG chunk that gives 90 dots an inch, in dots a metre


def check_folder(folder: Path, names: Iterable[str]) -> None:
    """Refuse a folder that cannot take these experiments, or in which they would replace a user's file."""
    check_writable(folder)
    check_replaceable(folder / PAGE, lambda path: is_our_page(path, _UNSIGNED_PAGE))
    for name in names:
        check_replaceable(folder / f"{name}.json", lambda path: _stored_result(path) is not None)
        check_replaceable(folder / f"{name}.csv", _is_our_table)
        check_replaceable(folder / f"{name}.png", _is_our_picture)


def write_experiment(plan: Plan, done: Mapping[str, Arrays], folder: Path) -> tuple[Result, Path]:
    """Write an experiment's files, and return its record and their folder. A part leaves a fuller result in place."""
    result = summarise(plan, done)
    stored = _stored_result(folder / f"{result.name}.json")
    if stored is not None and _is_part(plan) and _is_fuller(stored, result):
        err.print(f"The {result.name} in {folder} is fuller than this one, so it is kept.")
        folder = folder / PARTIAL
    check_folder(folder, [result.name])
    write_together(
        {
            folder / f"{result.name}.json": msgspec.json.format(msgspec.json.encode(result), indent=1) + b"\n",
            folder / f"{result.name}.csv": as_csv(result),
            folder / f"{result.name}.png": draw(plan, result, done),
        }
    )
    return result, folder


def _is_part(plan: Plan) -> bool:
    """Whether the options may leave out some of the full experiment."""
    options = plan.options
    return options.quick or plan.is_shortened or bool(options.kernel_sizes or options.channels) or not options.exact


def _is_fuller(stored: Result, result: Result) -> bool:
    """Whether only the new run is shortened, or the stored one has more cells, or else more training or optima."""

    def extent(record: Result) -> tuple[int, int, int]:
        epochs = sum(len(row.trials) * record.max_epochs for row in record.rows)
        optima = sum(row.optimum is not None for row in record.rows) + len(record.solutions)
        return len(record.rows), epochs, optima

    return (result.shortened and not stored.shortened) or extent(stored) > extent(result)


def _stored_result(path: Path) -> Result | None:
    try:
        return read_result(path) if path.is_file() else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def _is_our_table(path: Path) -> bool:
    """Whether a CSV file is the one that the record beside it gives."""
    record = _stored_result(path.with_suffix(".json"))
    return record is not None and path.read_text(encoding="utf-8", errors="replace") == as_csv(record)


def _is_our_picture(path: Path) -> bool:
    """Whether a PNG file lies beside one of our records, and has the maker and the resolution of our figures."""
    content = path.read_bytes()
    has_record = _stored_result(path.with_suffix(".json")) is not None
    return has_record and b"Software\0Matplotlib" in content and _OUR_RESOLUTION in content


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
    results = [result for _, result, *_ in sections]
    page = template.render(
        sections=sections,
        distance_from_optimum=distance_from_optimum,
        has_published=any(map(_has_published, results)),
        has_papers_data=any(result.data_sha256 == PAPERS_MNIST for result in results),
    )
    write_atomically(folder / PAGE, with_checksum(folder / PAGE, page))
    return folder / PAGE


def _has_published(result: Result) -> bool:
    return any(row.published for row in result.rows) or any(solution.published for solution in result.solutions)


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
    if distance := distance_from_optimum(result):
        out.print(distance)
    out.print(*_remarks(result), "", sep="\n")


def _remarks(result: Result) -> list[str]:
    remarks = [f"Data: {result.data}."]
    if result.rows:
        devices = " and ".join(sorted({row.device for row in result.rows}))
        seconds = sum(row.seconds for row in result.rows)
        remarks += [f"Trained on {devices} in {seconds:,.0f} s in all, with seed {result.seed}.", outlier_share(result)]
    return [*remarks, *result.notes]
