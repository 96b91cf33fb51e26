"""What the templates share. Whatever one prints is escaped, unless it is marked as written already."""

from collections.abc import Callable
from typing import Any

import jinja2
from markupsafe import Markup

from reports.records.report import EVIDENCE, Report
from reports.views import coq, numbered, summary, wording


class Written(str):
    """Markdown or LaTeX that is ready, as a `Markup` is HTML that is ready."""


def environment(report: Report, escape: Callable[[object], str], **options: Any) -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.views"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Written | Markup) else escape(value),
        **options,
    )
    templates.globals |= {
        "report": report,
        "say": wording,
        "run": summary,
        "numbered": numbered,
        "coq": coq,
        "counted_with": summary.counted_with(report),
        "groups": summary.groups(report),
        "any_proof": any(part.proof for part in wording.parts(report.claims)),
        "EVIDENCE": EVIDENCE,
    }
    return templates
