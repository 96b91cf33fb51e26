"""What the views say, and that they agree."""

import re
from html import unescape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.console import Console

from reports.records.report import ERRATA, Proof
from reports.views.junit import junit
from reports.views.latex import latex
from reports.views.markdown import markdown
from reports.views.page import page
from reports.views.summary import answers, groups, lead
from reports.views.terminal import print_summary


def terminal(report, **screen):
    console = Console(markup=False, emoji=False, soft_wrap=True, color_system=None, **screen)
    with console.capture() as printed:
        print_summary(report, console)
    return printed.get()


def as_html(report):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown(report))


def read(view, report):
    """A view's words, with its markup taken for spaces."""
    if view == "tex":
        text = latex(report).replace(r"\allowbreak{}", "").replace("{'}", "’")
        text = re.sub(r"\\[a-z]+|[&{}]", " ", re.sub(r"\{([][])\}", r"\1", text))
    elif view == "terminal":
        text = terminal(report)
    elif view == "junit":
        cases = ElementTree.fromstring(junit(report)).iter("testcase")
        text = " ".join(f"{case.get('name')} {''.join(case.itertext())}" for case in cases)
    else:
        html = as_html(report) if view == "md" else page(report).partition("<body>")[2].partition("<script>")[0]
        text = unescape(re.sub("<[^>]*>", " ", html))
    return " ".join(text.split())


READ = ["terminal", "html", "md", "tex"]
for_readers = pytest.mark.parametrize("view", READ)
every_view = pytest.mark.parametrize("view", [*READ, "junit"])


@every_view
def test_the_undecided_count_stands_beside_the_outcome(view, varied):
    assert re.search(r"wavering holds,? 3\b", read(view, varied))


@every_view
def test_a_level_that_is_not_earned_is_called_declared(view, varied):
    text = read(view, varied)
    assert re.search(r"boastful holds,? 0( undecided;)? symbolic \(declared only\)", text)
    assert "numerical (declared only)" not in text
    assert "it returns a bare bool" in text or view in ("terminal", "tex")


def test_each_source_is_counted_apart_and_a_restatement_once(varied, sample):
    assert {group.source: (group.tally, group.undecided, group.proofs) for group in groups(varied)} == {
        "paper": (
            "2 refuted (1 false result, 1 misprint), 5 hold",
            3,
            "2 proved, 1 proved in part, 1 not rechecked",
        ),
        "talk": ("1 refuted (1 strict reading)", 0, ""),
        "ours": ("1 holds", 0, ""),
        "library": ("1 holds", 0, ""),
    }
    alone = replace(varied, claims=[claim for claim in varied.claims if claim.id == "again"])
    assert lead(alone) == "1 of the paper’s 1 statement is refuted: 1 false result."
    ours = replace(alone.claims[0], id="padded", source="ours", erratum=None, repeats="")
    assert lead(replace(varied, claims=[ours, *varied.claims])) == lead(varied)
    assert lead(sample) == "3 of the paper’s 8 statements are refuted."


@for_readers
def test_the_summary_leads_with_what_is_false(view, varied):
    text = read(view, varied)
    assert text.index("2 of the paper’s 7 statements are refuted: 1 false result, 1 misprint.") < text.index("hold")
    assert "as expected" not in text.partition("Method")[0]
    for group in groups(varied):
        assert re.search(f"{group.name}:? {re.escape(group.tally)}", text)
    assert view == "terminal" or all(rule in text for rule in ERRATA.values())


@pytest.mark.parametrize("view", ["terminal", "html", "md"])
def test_a_users_report_leads_with_the_surprise_and_its_smallest_input(view, record, result, smallest):
    mine = result("mine", outcome="refuted", counterexample=smallest, sampled=True)
    text = read(view, record(result("sound"), result("stuck", outcome="error"), mine, files=["my.py"]))
    marks = ["Expected to hold, but refuted: mine.", "Smallest counterexample", "[1, 0, 0, 1, 0, 0]", "stuck", "sound"]
    assert sorted(marks, key=text.index) == marks


@for_readers
def test_the_proved_for_column(view, varied):
    text = read(view, varied)
    assert "proved for" in text.lower()
    for id, cell in {
        "lemma-5": "all sizes",
        "lemma-15": "all sizes (in part: the lower bound)",
        "shipped": "not rechecked: all sizes",
        "theorem-4-2d": "refutation: all sizes",
    }.items():
        assert re.search(rf"{id} (holds|refuted) 0 numerical (holds |refuted )?\d {re.escape(cell)}", text)


def test_the_table_fits_a_narrow_terminal(varied):
    rows = terminal(varied, force_terminal=True, width=90, height=24).split("\n\n")[1].splitlines()
    assert max(map(len, rows)) <= 90
    assert rows[2].endswith("in part")


@pytest.mark.parametrize("view", ["html", "md"])
def test_a_claim_shows_its_coq_statement_and_its_written_proof(view, varied):
    text = read(view, varied)
    assert text.count("Definition main_theorem : Prop := forall D K : nat, (0 < K <= D)%N -> tight D K.") == 3
    assert "proof of part of the statement in this run, with no axiom. The part: the lower bound." in text
    assert view == "md" or "refuted in Coq Coq accepted a proof of the refutation" in text
    assert "Factor the spectrum. Count the channels." in text


@every_view
def test_without_coq_nothing_is_called_proved(view, varied):
    text = read(view, replace(varied, claims=[claim for claim in varied.claims if claim.id == "shipped"]))
    assert re.search("ships? with convcost, and (was|were) not rechecked", text)
    assert not re.search(r"\d proved|Coq accepted a|proved in Coq", text)


@every_view
@pytest.mark.parametrize("outcome", ["holds", "skipped"])
def test_a_failed_proof_fails_every_view(view, outcome, record, result):
    proof = Proof(theorems=["t"], scope="all sizes", status="failed", message="it rests on an axiom")
    report = record(result("a", outcome=outcome, proof=proof))
    assert "the Coq proof failed: it rests on an axiom" in read(view, report)
    assert ElementTree.fromstring(junit(report)).find("testsuite").get("failures") == "1"


@every_view
def test_an_empty_record_renders(view, record):
    assert "Nothing was checked." in read(view, record()) or view == "junit"


def test_text_stays_text_in_markdown(marked_up, markup):
    html = as_html(marked_up)
    own = {"h1", "h2", "h3", "p", "strong", "ul", "li", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) <= own
    assert html.count("<h1>") == 1
    assert unescape(html).count(markup) == unescape(html).count("alert(1)") > 10
    assert "\x1b" not in html


def test_text_stays_text_in_junit_and_the_terminal(marked_up, markup):
    assert markup in ElementTree.fromstring(junit(marked_up)).find(".//error").text
    assert markup + r" \x1b[2J\x00" in terminal(marked_up)
    assert "\x1b" not in terminal(marked_up)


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
