"""The views of a record, the page in a real browser, and the stored format."""

import re
import shutil
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.console import Console
from typer.testing import CliRunner

from reports.checking.profiles import QUICK
from reports.cli import application
from reports.records.report import Case, Comparison, Mutant, Report, Result, read_report, to_json
from reports.verify import exhibits
from reports.views.graph import lay_out
from reports.views.junit import junit
from reports.views.markdown import markdown
from reports.views.page import page
from reports.views.terminal import print_summary
from reports.views.text import pieces
from reports.views.wording import answers

SAMPLE = Path(__file__).parents[2] / "samples" / "report-v1.json"
MARKUP = (
    "# <script>alert(1)</script><img src=x> [bold]b[/] [a](b) *c* _d_ ~~e~~ `f` ``` a|b &amp; ]]> {{ 7*7 }} "
    "http://example.com :smile: $5 and $10"
)


def result(id, **fields):
    return Result(**{"id": id, "expected": "holds", "outcome": "holds", "evidence": "numerical"} | fields)


def record(*claims, **fields):
    return Report(seed=0, profile="quick", created="2026-01-01", versions={}, claims=list(claims), **fields)


@pytest.fixture(scope="module")
def sample():
    return read_report(SAMPLE)


@pytest.fixture(scope="module")
def marked_up():
    """A record with markup, and then control characters, wherever a user's text can land."""
    text = MARKUP + " \x1b[2J\x00"
    comparison = Comparison(verdict="violated", name=text, left=text, relation="=", right=text)
    case = Case(input=None, shown={text: text}, comparisons=[comparison])
    texts = dict.fromkeys(("statement", "place", "message", "replay", "traceback"), text)
    fields = {**texts, "notes": [text], "rests_on": [text], "labels": {text: 1}, "cases": 1, "worst": case}
    mutants = [Mutant(name=text, caught=True, case=case), Mutant(name=text, caught=False, message=text)]
    correction = result("a", mutants=mutants, **fields)
    formula = result("b", statement=r"$\text{<img src=x>} | *a* |$ $x`<img src=x>`y$", rests_on=["a"])
    return record(
        result("a", outcome="error", counterexample=case, correction=correction, **fields), formula, files=[text]
    )


def test_report_renders_a_stored_record_again(tmp_path, sample):
    stored = tmp_path / "report.json"
    stored.write_text(to_json(record(*sample.claims)).decode(), encoding="utf-8-sig", newline="\r\n")
    before = stored.read_bytes()
    assert CliRunner().invoke(application(), ["report", str(tmp_path)]).exit_code == 0
    assert stored.read_bytes() == before
    for name in ("report.html", "report.md", "junit.xml"):
        text = (tmp_path / name).read_text(encoding="utf-8")
        assert all(claim.id in text for claim in sample.claims)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a report.json"),
        (b"\xff\xfe{}", "not a report.json"),
        (b'{"schema_version": 99}', "schema_version 99"),
        (b'{"schema_version": 1, "seed": "x"}', "$.seed"),
        (b"[1, 2]", "not a report.json"),
    ],
)
def test_report_refuses_what_is_no_record(tmp_path, content, words):
    (tmp_path / "report.json").write_bytes(content)
    outcome = CliRunner().invoke(application(), ["report", str(tmp_path / "report.json")])
    assert outcome.exit_code == 2
    assert words in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        (r"$a$, and $$\frac{b}{2}$$", ["a", r"\frac{b}{2}"]),
        ("from $5 to $10", []),
        (r"$\nosuchcommand$ but $K = 1$", ["K = 1"]),
        ("$ a $ and $b", []),
    ],
)
def test_only_latex_that_parses_is_a_formula(text, formulas):
    assert [piece.text for piece in pieces(text) if piece.mathml] == formulas


def test_text_stays_text_in_markdown(marked_up):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(marked_up))
    own = {"h1", "h2", "h3", "p", "strong", "ul", "li", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) <= own
    assert html.count("<h1>") == 1
    assert unescape(html).count(MARKUP) == unescape(html).count("alert(1)") > 10
    assert "\x1b" not in html


def test_text_stays_text_in_junit_and_the_terminal(marked_up):
    assert MARKUP in ElementTree.fromstring(junit(marked_up)).find(".//error").text
    console = Console(markup=False, emoji=False, soft_wrap=True, color_system=None)
    with console.capture() as printed:
        print_summary(marked_up, console)
    assert MARKUP + r" \x1b[2J\x00" in printed.get()
    assert "\x1b" not in printed.get()


@pytest.mark.parametrize(("outcome", "words"), [("error", "not borne out"), ("skipped", "this run skipped")])
def test_a_finding_is_flagged_unless_the_run_supports_it(sample, outcome, words):
    headline = sample.findings.headlines[0]
    changed = replace(
        sample, claims=[replace(c, outcome=outcome) if c.id in headline.claims else c for c in sample.claims]
    )
    assert words not in markdown(sample)
    assert words in markdown(changed)
    assert headline in answers(sample, "refuted")
    assert headline not in answers(changed, "refuted") + answers(changed, "holds")


def test_the_graph_drops_implied_edges_and_survives_a_circle():
    bases = {"a": ["c", "a", "elsewhere"], "b": ["a"], "c": ["b"], "d": ["a", "b"], "alone": []}
    graph = lay_out([result(id, rests_on=rests_on) for id, rests_on in bases.items()])
    assert [edge[:2] for edge in graph.edges] == [("c", "a"), ("a", "b"), ("b", "d")]
    assert [node.result.id for node in sorted(graph.nodes, key=lambda node: node.y)] == ["c", "a", "b", "d"]
    assert lay_out([]).nodes == []


def test_no_two_boxes_of_the_graph_overlap():
    graph = lay_out([result("base"), *(result(f"claim-number-{n}", rests_on=["base"]) for n in range(40))])
    for one in graph.nodes:
        assert one.width / 2 <= one.x <= graph.width - one.width / 2
        for other in graph.nodes:
            assert one is other or one.y != other.y or abs(one.x - other.x) > (one.width + other.width) / 2


def test_the_pictures_show_what_their_captions_say():
    pairing = exhibits.pairing(QUICK, 0)
    assert sum(kept for *_, kept in pairing.roots) == len(pairing.c) - 1
    assert {(multiplicity, kept) for *_, multiplicity, kept in pairing.roots} == {(1, 0), (1, 1), (2, 1)}
    curve = exhibits.norm_curve(QUICK, 0)
    for K, norm in enumerate(curve.norm):
        assert max(curve.l1_lower[K], curve.l2_lower[K]) <= norm * (1 + 1e-6)
        assert norm <= min(curve.l1_upper[K], curve.l2_upper[K]) * (1 + 1e-6)


@pytest.fixture
def visit(tmp_path):
    """Open a record's page in Chromium. Afterwards, it must have logged nothing and asked for nothing."""
    playwright = pytest.importorskip("playwright.sync_api")
    if shutil.which("chromium") is None:
        pytest.skip("needs chromium on PATH")
    events = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(offline=True, viewport={"width": 1280, "height": 800})
        tab.set_default_timeout(120_000)
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda what: events.append(what))
        tab.on("request", lambda request: request.is_navigation_request() or events.append(request.url))

        def open_page(report):
            (tmp_path / "report.html").write_text(page(report), encoding="utf-8")
            tab.goto((tmp_path / "report.html").as_uri())
            return tab

        yield open_page
        browser.close()
    assert events == []


def test_the_page_in_a_browser(visit, sample):
    tab = visit(sample)

    def shown():
        return tab.locator(".claim:visible").evaluate_all("cards => cards.map(card => card.id.slice(6))")

    assert shown() == [claim.id for claim in sample.claims]
    assert tab.locator(".questions").evaluate("box => box.getBoundingClientRect().bottom") < 800
    assert tab.locator("figure svg").count() == 4
    assert tab.locator("#claim-lemma-5 .statement math").first.is_visible()
    assert "$" not in tab.locator("#claims").inner_text()
    links = tab.locator("[href^='#']").evaluate_all("links => links.map(link => link.getAttribute('href').slice(1))")
    assert set(links) <= set(tab.locator("[id]").evaluate_all("elements => elements.map(element => element.id)"))

    tab.select_option("#outcome", "refuted")
    refuted = [claim for claim in sample.claims if claim.outcome == "refuted"]
    assert shown() == [claim.id for claim in refuted]
    tab.select_option("#evidence", "empirical")
    assert shown() == [claim.id for claim in refuted if claim.evidence == "empirical"] == ["hypothesis-1-2d"]
    tab.click("#graph a[data-id='lemma-5']")
    assert len(shown()) == len(sample.claims)
    tab.fill("#search", "LEMMA-5-2d")
    assert shown() == ["lemma-5-2d"]

    tab.fill("#search", "")
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


SPLIT_NUMBERS = r"""root => {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range(), split = [];
    while (texts.nextNode()) for (const number of texts.currentNode.data.matchAll(/\d+/g)) {
        range.setStart(texts.currentNode, number.index);
        range.setEnd(texts.currentNode, number.index + number[0].length);
        if (range.getClientRects().length > 1) split.push(number[0]);
    }
    return split;
}"""


def test_no_count_breaks_across_lines(visit):
    # The page takes the reader's fonts, so three digits here stand for two in a wide one.
    tab = visit(record(*(result(f"claim-{n}") for n in range(200))))
    for width in (1280, 700, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.locator(".cover").evaluate(SPLIT_NUMBERS) == []


def test_text_stays_text_in_the_browser(visit, marked_up):
    tab = visit(marked_up)
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)
    text = tab.locator("body").text_content()
    assert text.count(MARKUP) == text.count("alert(1)") > 10
