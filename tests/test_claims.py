"""The property test of each of the paper's statements, named by its id: `pytest tests/test_claims.py -k lemma-7`.

The statements and their checks are in reports/paper, and README.md in this folder says which file has which lemma.
CONVCOST_SEED and CONVCOST_PROFILE choose another seed and profile. Claims run in a worker process, as they do in
`convcost verify`, so a seed draws the same inputs in both.
"""

import inspect
import json
import re
from pathlib import Path

import pytest

from reports.checking.tally import describe
from reports.paper.outline import NUMBERED, SECTION_OF
from reports.records.report import Mutant, Report
from reports.verify.discovery import paper_claims, shipped_claims
from reports.verify.pytest_items import profile_and_seed
from reports.verify.runner import Runner
from reports.views import numbered, summary
from reports.views.markdown import markdown
from reports.views.terminal import explanation
from reports.views.text import pieces
from reports.views.wording import NOT_RECHECKED

PAPER, SHIPPED = paper_claims(), shipped_claims()
PROFILE, SEED = profile_and_seed()
REQUIRED = json.loads((Path(__file__).parent / "cases" / "required_claims.json").read_text())
ROOT = Path(__file__).parent.parent
COMMITTED = ROOT / "reports" / "verification.md"


@pytest.fixture(scope="session")
def runner():
    with Runner(PROFILE, SEED) as running:
        yield running


@pytest.mark.parametrize("id", SHIPPED.claims)
def test_claim(id, runner):
    runner.choose([id])
    runner.check(jobs=1)
    (result,) = runner.report.claims
    if result.outcome == "skipped":
        pytest.skip(result.message)
    print(f"{id}: {result.outcome}, {result.cases} cases, {result.undecided} undecided, {result.seconds} CPU-s")
    if not runner.report.passed:
        pytest.fail("\n".join([*explanation(result), *runner.report.errors]), pytrace=False)

    if result.source != "library":
        assert all(part.earned for part in filter(None, (result, result.correction)))
    if result.expected == "refuted":
        assert result.counterexample.input is not None
        result = result.correction
    assert result.mutants
    assert all(mutant.case.input is not None for mutant in result.mutants)
    if result.sampled and result.evidence != "empirical":
        assert result.cases >= PROFILE.least_cases
        if "D" in result.sizes and result.source != "library":
            assert result.sizes["D"][1] >= 12


def test_the_readme_leads_to_the_source_of_every_numbered_result():
    listed = set()
    for line in Path(__file__).with_name("README.md").read_text(encoding="utf-8").splitlines():
        if link := re.search(r"\((\.\./reports/paper/\S+\.py)\)", line):
            for id in re.findall("`(.+?)`", line):
                assert Path(inspect.getfile(PAPER.claims[id].check)).samefile(Path(__file__).parent / link[1])
                listed.add(id)
    assert listed >= {id for id in PAPER.claims if re.fullmatch(r"[a-z]{5,}-\d+[ab]?", id)} - {"example-1", "figure-2"}


def test_our_own_results_are_apart_from_the_papers():
    for id, claim in PAPER.claims.items():
        assert (claim.source == "ours") == claim.check.__module__.startswith("reports.paper.our_results"), id


def test_every_module_imports():
    assert not SHIPPED.broken, "\n".join(result.traceback for result in SHIPPED.broken)


@pytest.mark.parametrize("group", REQUIRED)
def test_the_required_claims_exist_with_their_expected_outcomes(group):
    assert {id: PAPER.claims[id].expected for id in REQUIRED[group] if id in PAPER.claims} == REQUIRED[group]


def test_errata_have_an_exact_witness_and_a_correction():
    for id in REQUIRED["errata"]:
        claim = PAPER.claims[id]
        assert claim.evidence in ("symbolic", "certified"), id
        assert claim.witnesses, id
        assert claim.correction is not None, id


def test_the_papers_refuted_statements_are_sorted_and_no_others():
    for id, claim in PAPER.claims.items():
        assert claim.source in (("talk",) if id.startswith("slides-") else ("paper", "ours")), id
        assert (claim.erratum is not None) == (claim.expected == "refuted" and claim.source != "ours"), id
        assert not claim.repeats or claim.erratum in (PAPER.claims[claim.repeats].erratum, None)


def test_every_claim_has_its_place_and_rests_on_claims_that_exist():
    for id, claim in PAPER.claims.items():
        assert id in SECTION_OF
        assert claim.place, id
        assert set(claim.rests_on) <= set(PAPER.claims), id


def test_no_claim_rests_on_itself():
    placed = set()
    while ready := {id for id, claim in PAPER.claims.items() if set(claim.rests_on) <= placed} - placed:
        placed |= ready
    assert placed == set(PAPER.claims)


def test_all_the_latex_can_be_typeset():
    for claim in PAPER.claims.values():
        for part in filter(None, (claim, claim.correction)):
            for text in (part.statement, *part.notes, *part.argument, *part.mutants):
                left_over = "".join(piece.text for piece in pieces(text) if piece.mathml is None)
                assert not re.search(r"[$\\]", left_over), (claim.id, text)


@pytest.fixture(scope="module")
def report():
    """The record of a whole run in which each outcome is the expected one, as `test_claim` shows that it is."""

    def as_expected(claim):
        result = describe(claim, claim.expected)
        result.mutants = [Mutant(name=mutant.name, caught=True) for mutant in result.mutants]
        result.correction = as_expected(claim.correction) if claim.correction else None
        return result

    results = [as_expected(claim) for claim in SHIPPED.claims.values()]
    return Report(seed=0, profile="quick", created="", versions={}, claims=results, numbered=NUMBERED)


def test_the_table_of_numbered_results_is_whole(report):
    rows = numbered.table(report)
    assert {int(re.search(r"\d+", row.name)[0]) for row in rows if row.name != "Hypothesis 1"} == set(range(2, 18))
    for row in rows:
        assert all(result.place.startswith(row.name) for result in row.signals.results), row.name
    false = {id for id, claim in PAPER.claims.items() if claim.erratum == "false"}
    assert false == {id for row in rows if row.images.outcome == "refuted" for id in row.images.ids}


def test_hypothesis_1_counts_once(report):
    (paper,) = [group for group in summary.groups(report) if group.source == "paper"]
    assert [result.outcome for result in paper.results if "Hypothesis 1" in result.place] == ["refuted"]


def test_the_witnesses_for_images_show_their_kernel_size():
    for id in ("theorem-4-2d", "corollary-6-2d", "lemma-17a-2d", "conjecture-10-2d", "hypothesis-1-2d"):
        assert {(witness["K1"], witness["K2"]) for witness in PAPER.claims[id].witnesses} == {(2, 2)}


def test_the_readme_says_what_the_run_says_and_counts_nothing_else(report):
    readme = " ".join(re.sub(r"\*\*|\[|\]\(\S+?\)", "", (ROOT / "README.md").read_text(encoding="utf-8")).split())
    for sentence in summary.lead(report):
        sentence = sentence.replace(f" {NOT_RECHECKED}", "").replace("’", "'")
        assert sentence in readme
        readme = readme.replace(sentence, "")
    nouns = "statements?|claims?|theorems|results|false results?|misprints?|remarks?|are refuted|hold|of those"
    assert re.findall(rf"(?<!Lemma )(?<!Theorem )\b\d+ (?:{nouns})\b", readme) == []


def test_the_committed_report_is_up_to_date(report):
    def lasting_lines(text):
        rows = re.findall(r"^\| \S+ \| (?:holds|refuted) \| \w+ \| \w+ ", text, flags=re.MULTILINE)
        statements = re.findall(r"^(### \S+: \w+)\n\n(.*)", text, flags=re.MULTILINE)
        corrections = re.findall(r"^\*\*Correction\*\*.*", text, flags=re.MULTILINE)
        return (
            rows,
            statements,
            corrections,
            re.findall(r"^- (?:Mutant (?:NOT )?caught|Note): (.*)", text, flags=re.MULTILINE),
        )

    committed = COMMITTED.read_text(encoding="utf-8")
    advice = "run `convcost verify`, then copy convcost-report/report.md to reports/verification.md"
    assert lasting_lines(committed) == lasting_lines(markdown(report)), advice
    for sentence in summary.lead(report):
        assert sentence.replace(f" {NOT_RECHECKED}", "") in committed.replace(f" {NOT_RECHECKED}", ""), advice
