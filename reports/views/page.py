"""report.html: one file, which needs no network and loads nothing."""

import base64
import hashlib
import re
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from reports.records.report import EVIDENCE, Report
from reports.views import wording
from reports.views.graph import BOX_HEIGHT, lay_out
from reports.views.pictures import draw_all
from reports.views.text import pieces, printable


def page(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.views"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters["prose"] = _prose
    environment.globals |= {"report": report, "say": wording, "known": {result.id: result for result in report.claims}}
    style, script = (
        files("reports.views").joinpath("templates", name).read_text("utf-8") for name in ("report.css", "report.js")
    )
    return environment.get_template("report.html.jinja").render(
        evidence=EVIDENCE,
        graph=lay_out(report.claims),
        box_height=BOX_HEIGHT,
        pictures={name: Markup(svg) for name, svg in draw_all(report).items()},
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _prose(text: str) -> Markup:
    html = Markup().join(Markup(piece.mathml) if piece.mathml else escape(piece.text) for piece in pieces(text))
    # A browser would otherwise break the line between a formula and the comma after it.
    return Markup(re.sub(r"<math\b.*?</math>[.,;:)]*", r'<span class="formula">\g<0></span>', str(html)))
