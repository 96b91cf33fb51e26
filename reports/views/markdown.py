"""report.md, in GitHub's dialect."""

import re

from reports.records.report import Report, Result
from reports.views import wording
from reports.views.formulas import portable
from reports.views.templating import Written, environment
from reports.views.text import pieces, printable

_INLINE_MARKUP = re.compile(r"[\\`*\[\]<>&|~$#@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
_LIST_OR_RULE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=](?:[-+= ]|$)))")

# GitHub charges a formula 1, and 1 more for each "{". It typesets nothing past these sums.
_PAGE_BUDGET, _FORMULA_BUDGET = 2000, 1000


def markdown(report: Report) -> str:
    templates, formulas = environment(report, _escaped), _Formulas()
    templates.filters |= {"prose": formulas.prose, "block": _block, "link": _link, "written": Written}
    text = templates.get_template("report.md.jinja").render()
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _escaped(value: object) -> str:
    text = _INLINE_MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", printable(value)))
    return _LIST_OR_RULE.sub(r"\1\\", text)


class _Formulas:
    """Writes the formulas of one page. One that GitHub would refuse is shown as its source."""

    def __init__(self) -> None:
        self.budget = _PAGE_BUDGET

    def prose(self, text: str, cell: bool = False) -> Written:
        parts = (self._formula(piece.text, cell) if piece.mathml else _escaped(piece.text) for piece in pieces(text))
        return Written("".join(parts))

    def _formula(self, source: str, cell: bool) -> str:
        # GitHub typesets $`...`$, and every other reader sees a code span, inside which nothing is markup.
        latex = portable(source)
        cost = 1 + (latex or "").count("{")
        if latex is not None and cost <= min(self.budget, _FORMULA_BUDGET):
            self.budget -= cost
            span = f"$`{latex.strip()}`$"
        else:
            span = f"`{source}`"
        return span.replace("|", r"\|") if cell else span


def _link(result: Result) -> Written:
    """Link to a claim's heading, by the name that GitHub gives it."""
    anchor = re.sub(r"[^\w -]", "", f"{result.id}: {wording.outcome(result)}".lower()).replace(" ", "-")
    return Written(f"[{_escaped(result.id)}](#{anchor})")


def _block(text: str, language: str = "text") -> Written:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Written(f"{fence}{language}\n{printable(text).rstrip()}\n{fence}")
