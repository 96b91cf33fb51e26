"""Write a record and its views into a folder."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from reports.files.atomic import write_together
from reports.records.report import Report, to_json
from reports.views.junit import junit
from reports.views.latex import latex
from reports.views.markdown import markdown
from reports.views.page import page
from theory.errors import InvalidInput

_VIEWS: dict[str, Callable[[Report], str | bytes]] = {"report.html": page, "report.md": markdown, "junit.xml": junit}


def check_writable(folder: Path) -> None:
    """Refuse, before any work is done and without leaving a trace, a folder that cannot take a report."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InvalidInput(f"cannot write a report into {folder}: {error.strerror}; choose another --out") from None


def write_report(report: Report, folder: Path, *, record: bool = True, tex: bool = False) -> None:
    """Write the views, and report.json or report.tex if asked. Earlier files stay as they were unless all succeed."""
    views = _VIEWS | ({"report.json": to_json} if record else {}) | ({"report.tex": latex} if tex else {})
    write_together({folder / name: view(report) for name, view in views.items()})
