"""report.md, in GitHub's dialect."""

import re

import jinja2

from reports.records.report import EVIDENCE, Case, Report
from reports.views import wording
from reports.views.text import pieces, printable

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
_LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-+= ]|$)))")


class _Written(str):
    """Markdown that is ready. Every other value that the template prints is escaped."""


def markdown(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.views"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, _Written) else _escaped(value),
    )
    environment.filters |= {"prose": _prose, "block": _block, "case": _case}
    text = environment.get_template("report.md.jinja").render(report=report, say=wording, evidence=EVIDENCE)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _escaped(value: object) -> str:
    text = _INLINE_MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", printable(value)))
    return _LIST_OR_RULE.sub(r"\1\\", text)


def _prose(text: str) -> _Written:
    # GitHub typesets $`...`$, and every other reader sees a code span, inside which nothing is markup.
    return _Written("".join(f"$`{piece.text}`$" if piece.mathml else _escaped(piece.text) for piece in pieces(text)))


def _block(text: str, language: str = "text") -> _Written:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return _Written(f"{fence}{language}\n{printable(text).rstrip()}\n{fence}")


def _case(case: Case) -> _Written:
    return _block("\n".join(wording.case_lines(case)))
