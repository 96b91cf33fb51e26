"""What the views say, and that they agree."""

import re
from html import unescape
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace
from rich.console import Console

from reports.records.report import ERRATA, Definition, Numbered, Proof
from reports.views import coq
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
        text = latex(report).replace(r"\allowbreak{}", "").replace("{'}", "’").replace("-{}-", "--")
        text = re.sub(r"\\[a-z]+|[&{}]", " ", re.sub(r"\{([][])\}", r"\1", text))
    elif view == "terminal":
        text = terminal(report)
    elif view == "junit":
        root = ElementTree.fromstring(junit(report))
        cases = [f"{case.get('name')} {''.join(case.itertext())}" for case in root.iter("testcase")]
        text = " ".join([root.find(".//property[@name='summary']").get("value"), *cases])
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
            "1 proved in Coq, 1 refuted in Coq, 1 partly proved in Coq, 1 proved in Coq (not rechecked in this run)",
        ),
        "talk": ("1 refuted (1 strict reading)", 0, ""),
        "ours": ("1 holds", 0, ""),
        "library": ("1 holds", 0, ""),
    }
    alone = replace(varied, claims=[claim for claim in varied.claims if claim.id == "again"])
    assert lead(alone) == ["1 of the paper’s 1 statement is refuted: 1 false result."]
    ours = replace(alone.claims[0], id="padded", source="ours", erratum=None, repeats="")
    assert lead(replace(varied, claims=[ours, *varied.claims])) == lead(varied)
    assert lead(sample) == ["3 of the paper’s 8 statements are refuted."]


@for_readers
def test_a_selection_leads_with_what_is_false(view, varied):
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
    assert "proved in coq for" in text.lower()
    for id, cell in {
        "lemma-5": "all sizes",
        "lemma-15": "all sizes (in part: the lower bound)",
        "shipped": "all sizes (not rechecked in this run)",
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
    assert re.search(r"(?i)partly proved in Coq\.? The part: the lower bound. Scope: all sizes. Coq accepted", text)
    assert re.search(r"(?i)refuted in Coq\.? Scope", text)
    assert "Factor the spectrum. Count the channels." in text


@every_view
def test_a_proof_that_was_not_rechecked_is_never_called_proved_without_saying_so(view, paper):
    text = re.sub(r"(?i)proved in Coq for", "", read(view, paper("shipped")))
    assert re.search(r"(?i)proved in Coq \(not rechecked in this run\)", text)
    assert not re.search(r"(?i)(proved|refuted) in Coq(?! \(not rechecked in this run\))|Coq accepted", text)
    assert "not rechecked" not in read(view, paper("checked")).partition("Method")[0]


@every_view
def test_a_users_proof_is_only_attached_until_coq_has_checked_it(view, record, result):
    text = read(view, record(result("mine", proof=Proof(theorems=["t"], scope="all sizes")), files=["my.py"]))
    assert "Coq proof attached (not rechecked in this run)" in text
    assert not re.search(r"(?i)proved in Coq(?! for)", text)


@pytest.fixture
def paper(record, result, smallest):
    """Return a function that makes a whole run of a small paper, with its proofs in one state."""

    def make(status):
        proof = Proof(theorems=["t"], scope="all sizes", status=status, statements={"t": "t"}, uses=["Words.cost"])

        def holding(id, **fields):
            return result(id, **{"source": "paper", "proof": proof} | fields)

        def refuted(id, erratum="false", **fields):
            return holding(
                id, expected="refuted", outcome="refuted", erratum=erratum, counterexample=smallest, **fields
            )

        trained = {"evidence": "empirical", "proof": None}
        return record(
            *map(holding, ("t4", "c10", "l7", "l7-2d")),
            holding("h1", repeats="h1-2d", **trained),
            refuted("t4-2d"),
            refuted("c10-2d", repeats="t4-2d"),
            refuted("h1-2d", **trained),
            refuted("slip", "misprint", proof=None),
            numbered=[
                Numbered(name, [id], [f"{id}-2d"])
                for name, id in {
                    "Theorem 4": "t4",
                    "Lemma 7": "l7",
                    "Conjecture 10": "c10",
                    "Hypothesis 1": "h1",
                }.items()
            ],
            definitions=[Definition(file="statements/Words.v", name="cost", text="Definition cost := 2.")],
        )

    return make


@every_view
def test_a_whole_run_leads_with_one_dimension_then_images_then_misprints(view, paper):
    sentences = [
        "In one dimension, all the paper’s numbered results and its Conjecture 10 are proved in Coq.",
        "For images, Theorem 4 (and with it Conjecture 10) and Hypothesis 1 fail.",
        "The paper also has 1 misprint; correcting it changes no result.",
    ]
    assert " ".join(sentences) in read(view, paper("checked")).partition("refuted")[0]


def test_the_lead_claims_no_more_than_the_run_shows(paper):
    def changed(id, /, **fields):
        report = paper("checked")
        return lead(replace(report, claims=[replace(c, **fields) if c.id == id else c for c in report.claims]))

    assert changed("l7", proof=None)[0].endswith("hold on every input tried.")
    assert changed("l7", proof=Proof(theorems=["t"], scope="s", status="checked", part="p"))[0].endswith("tried.")
    assert changed("l7", outcome="skipped")[0].startswith("This run does not settle")
    assert changed("l7", outcome="refuted") == ["Expected to hold, but refuted: l7."]
    assert changed("h1-2d", outcome="skipped")[1] == "For images, Theorem 4 (and with it Conjecture 10) fails."
    assert changed("l7", id="other") == ["3 of the paper’s 7 statements are refuted: 2 false results, 1 misprint."]


def test_a_special_case_that_holds_counts_with_its_refuted_statement(paper):
    (group,) = groups(paper("checked"))
    assert group.tally == "3 refuted (2 false results, 1 misprint), 4 hold"
    errata = page(paper("checked")).partition('id="errata"')[2].partition("</section>")[0]
    assert errata.count("<tr><td>") == 3
    assert "#claim-c10-2d" in errata


def test_a_result_links_to_its_refutation_for_images_and_back(paper):
    report = paper("checked")
    cards = dict(re.findall(r'(?s)<article [^>]*id="claim-([^"]+)"(.*?)</article>', page(report)))
    assert re.search(r'For images:.*refuted in Coq.*href="#claim-t4-2d"', cards["t4"])
    assert re.search(r'In one dimension:.*proved in Coq.*href="#claim-t4"', cards["t4-2d"])
    assert "- For images, refuted in Coq: [t4-2d](#t4-2d-refuted).\n" in markdown(report)
    assert "### t4-2d: refuted\n" in markdown(report)
    assert "For images: refuted in Coq. See t4-2d." in read("junit", report)
    assert "In one dimension: proved in Coq." in read("tex", report)
    assert "t4. For images, see t4-2d." in terminal(replace(report, claims=report.claims[:1]))


@pytest.mark.parametrize("view", ["html", "md", "tex"])
def test_what_must_be_trusted_and_the_definitions_are_shown(view, paper):
    text = read(view, paper("shipped"))
    assert all(item in text for item in coq.TRUSTED)
    if view != "tex":
        assert "F : rcfType F is any real closed field" in text
        assert "Definition cost := 2." in text
    assert 'href="#coq-Words.cost"' in page(paper("shipped")).partition('id="coq-Words.cost"')[0]


@every_view
def test_a_proof_that_coq_did_not_finish_is_undecided_and_not_green(view, record, result):
    report = record(result("a", proof=Proof(theorems=["t"], scope="all sizes", status="undecided", message="stopped")))
    text = read(view, report)
    assert "Undecided in this run: a." in text
    assert "the Coq proof is undecided: stopped" in text
    assert not re.search("(?i)failed|passed", text.partition("What rests on what A line")[0])
    assert not report.passed


@every_view
@pytest.mark.parametrize("outcome", ["holds", "skipped"])
def test_a_failed_proof_fails_every_view(view, outcome, record, result):
    proof = Proof(theorems=["t"], scope="all sizes", status="failed", message="it rests on an axiom")
    report = record(result("a", outcome=outcome, proof=proof))
    assert "the Coq proof failed: it rests on an axiom" in read(view, report)
    assert ElementTree.fromstring(junit(report)).find("testsuite").get("failures") == "1"


@every_view
def test_an_empty_record_renders(view, record):
    assert "Nothing was checked." in read(view, record())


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
