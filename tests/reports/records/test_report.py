"""report.json: every stored version opens whole."""

import json
from pathlib import Path

import pytest

from reports.records.report import SCHEMA_VERSION, Proof, Result, read_report, to_json

SAMPLES = Path(__file__).parents[2] / "samples"


def kept(stored, again):
    """What `again` has at the places that `stored` has."""
    if isinstance(stored, dict):
        return {key: kept(value, again[key]) for key, value in stored.items()}
    return [kept(*pair) for pair in zip(stored, again, strict=True)] if isinstance(stored, list) else again


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("report-v*.json")), ids=lambda path: path.stem)
def test_a_stored_record_is_read_without_loss(sample):
    stored = json.loads(sample.read_text(encoding="utf-8"))
    assert kept(stored, json.loads(to_json(read_report(sample)))) == stored | {"schema_version": SCHEMA_VERSION}


def test_the_current_version_has_a_sample():
    stored = read_report(SAMPLES / f"report-v{SCHEMA_VERSION}.json")
    assert stored.numbered
    assert stored.findings.gap.recorded.schema_version == 2
    assert {id for claim in stored.claims for id in claim.proof.uses} <= {each.id for each in stored.definitions}


@pytest.mark.parametrize(("files", "sources"), [([], ["paper", "talk", "ours"]), (["mine.py"], ["user"] * 3)])
def test_version_1_gains_its_sources_and_no_verdict_that_it_did_not_have(tmp_path, files, sources):
    stored = json.loads((SAMPLES / "report-v1.json").read_text(encoding="utf-8"))
    claims = [stored["claims"][0] | {"id": id} for id in ("lemma-2", "slides-beta", "lemma-8-stronger")]
    (tmp_path / "report.json").write_text(json.dumps(stored | {"claims": claims, "files": files}))
    results = read_report(tmp_path / "report.json").claims
    assert [result.source for result in results] == sources
    assert {(result.proof, result.earned, result.erratum) for result in results} == {(None, None, None)}


@pytest.mark.parametrize(
    ("status", "passed"), [("checked", True), ("shipped", True), ("undecided", False), ("failed", False)]
)
def test_a_failed_or_undecided_proof_fails_its_claim(status, passed):
    proof = Proof(theorems=["lemma_5"], scope="every K", status=status)
    assert Result(id="c", expected="holds", outcome="holds", evidence="certified", proof=proof).passed == passed
