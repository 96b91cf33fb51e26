"""junit.xml: one test case for each claim. An erratum that is refuted, as expected, passes."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from reports.records.report import Report, Result
from reports.views import summary, wording
from reports.views.terminal import counterparts, explanation
from reports.views.text import printable


def junit(report: Report) -> str:
    suite = Element("testsuite", name="convcost", timestamp=report.created, time=str(report.seconds))
    properties = SubElement(suite, "properties")
    lead = " ".join(summary.lead(report))
    for name, value in {
        "summary": lead,
        "seed": report.seed,
        "profile": report.profile,
        "partial": report.partial,
    }.items():
        SubElement(properties, "property", name=name, value=printable(value))

    def add(name: str, group: str, seconds: float, status: str | None, message: str, text: str = "") -> None:
        case = SubElement(suite, "testcase", name=printable(name), classname=printable(group), time=str(seconds))
        if status is not None:
            SubElement(case, status, message=printable(message)).text = printable(text)
        if text and status in (None, "skipped"):
            SubElement(case, "system-out").text = printable(text)

    for result in report.claims:
        outcome = f"{wording.outcome(result, always=True)}; {wording.evidence(result)}"
        message = "; ".join(wording.troubles(result)) or result.message
        text = "\n".join([outcome, *explanation(result), *counterparts(result, report)])
        add(result.id, result.section or "claims", result.seconds, _status(result), message, text)
    for id in report.unfinished:
        add(id, "unfinished", 0, "skipped", "the run was cut short")
    for message in report.errors:
        add("the run", "convcost", 0, "error", message)
    if report.partial:
        add("the run", "convcost", 0, "error", summary.verdict(report))

    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in totals.items()}
    root = Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def _status(result: Result) -> str | None:
    """Return the tag that JUnit has for a claim's outcome, or None for a pass."""
    if result.passed:
        return "skipped" if result.outcome == "skipped" else None
    return "error" if any(part.outcome == "error" for part in wording.parts([result])) else "failure"
