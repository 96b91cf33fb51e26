"""Write a record and its views into a folder, replacing neither a user's file nor a fuller report."""

from collections.abc import Callable
from pathlib import Path

from reports.console import err
from reports.files.atomic import write_together
from reports.files.ownership import PARTIAL, check_replaceable, check_writable, is_our_page, with_checksum
from reports.records.report import Report, read_report, to_json
from reports.views.junit import junit
from reports.views.latex import latex
from reports.views.markdown import markdown
from reports.views.page import page
from theory.errors import InvalidInput

_RECORD, _TEX = "report.json", "report.tex"
_VIEWS: dict[str, Callable[[Report], str]] = {
    "report.html": page,
    "report.md": markdown,
    "junit.xml": junit,
    _TEX: latex,
}
# How each view began and ended in the releases that wrote no checksum.
_UNSIGNED_FORMS = {
    "report.html": r'\s*<!DOCTYPE html>.*<p class="kicker">Verification report <span>convcost .*</html>\s*',
    "report.md": r"# Verification report\n.*\nWritten by `convcost verify`, profile .*\n## Versions\s*[^\n]*\s*",
    "junit.xml": r'<\?xml [^>]*>\s*<testsuites>\s*<testsuite name="convcost" .*</testsuites>\s*',
    _TEX: r"% Written by convcost report --latex\. .*\n\\convcostend\s*",
}


def check_folder(folder: Path, *, record: bool = True, tex: bool = False) -> None:
    """Refuse a folder that cannot take a report, or in which one would replace a user's file."""
    check_writable(folder)
    for name in _VIEWS:
        if tex or name != _TEX:
            check_replaceable(folder / name, _is_our_view)
    if record:
        check_replaceable(folder / _RECORD, lambda path: _stored_report(path) is not None)


def folder_for(report: Report, folder: Path, *, is_selection: bool = False) -> Path:
    """Return `folder`, or its subfolder if this report is only a part and the folder holds a fuller one.

    A report is a part if its run was cut short, or checked a selection of the claims.
    """
    stored = _stored_report(folder / _RECORD) if report.partial or is_selection else None
    if stored is None:
        return folder
    if len(stored.claims) > len(report.claims) or (report.partial and not stored.partial):
        err.print(f"The report in {folder} is fuller than this one, so it is kept.")
        return folder / PARTIAL
    return folder


def write_report(report: Report, folder: Path, *, record: bool = True, tex: bool = False) -> list[str]:
    """Write the views, and report.json if `record`. Return their names. Earlier files stay unless all succeed.

    report.tex is written if `tex`, and also if an earlier one of ours is there, which would otherwise be stale.
    """
    check_folder(folder, record=record, tex=tex)
    if not tex and (folder / _TEX).is_file():
        tex = _is_our_view(folder / _TEX)
        if not tex:
            err.print(
                f"{folder / _TEX} is yours, or has your edits, so it is left as it is and not brought up to date."
            )
    files: dict[Path, str | bytes] = {}
    for name, view in _VIEWS.items():
        if tex or name != _TEX:
            files[folder / name] = with_checksum(folder / name, view(report))
    if record:
        files[folder / _RECORD] = to_json(report)
    write_together(files)
    return [path.name for path in files]


def print_location(folder: Path, names: list[str]) -> None:
    first, *others, last = names
    err.print(f"Report: {folder / first}, with {', '.join(others)} and {last}")


def _is_our_view(path: Path) -> bool:
    return is_our_page(path, _UNSIGNED_FORMS[path.name])


def _stored_report(path: Path) -> Report | None:
    try:
        return read_report(path) if path.is_file() else None
    except InvalidInput:
        return None
