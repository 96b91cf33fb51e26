"""The catalogue accounts for every statement of the paper, and the gap study measures what it says."""

import json
import pickle

import msgspec
import numpy as np
import pytest

from reports.findings import Findings, gather
from reports.findings.catalogue import COPY
from reports.findings.gap import THRESHOLD, recorded_study
from reports.findings.mnist_gap import margin_study
from reports.records.findings import MarginStudy
from reports.verify.discovery import paper_claims
from theory.counterexamples.one_channel import CROSS, frequency_classes, project
from theory.counterexamples.radicals import exact
from training.data.datasets import PAPERS_MNIST, Images, load_images


@pytest.fixture(scope="module")
def findings():
    return gather(seed=1, thorough=False)


@pytest.fixture(scope="module")
def claims():
    return paper_claims().claims


@pytest.fixture(scope="module")
def statements(cases):
    return json.loads((cases / "paper_statements.json").read_text())


def test_every_statement_is_a_claim_or_a_row(findings, claims, statements):
    rows = [row.id for row in findings.catalogue]
    assert len(rows) == len(set(rows))
    assert set(statements["ids"]) <= {*rows, *claims}
    assert set(rows) <= set(statements["ids"])


def test_every_row_says_how_it_is_accounted_for(findings, claims):
    for row in findings.catalogue:
        assert set(row.claims) <= set(claims), row.id
        assert {
            "checked": row.claims,
            "note": row.claims and row.note,
            "not checked": row.note and not row.claims and row.id not in claims,
        }[row.status], row.id


def test_accidents_of_the_copy_are_not_errata(findings, claims, statements):
    rows = {row.id: row for row in findings.catalogue}
    for id in statements["copy"]:
        assert COPY in rows[id].note or "accident of the text copy" in rows[id].note
        assert id not in claims or claims[id].expected == "holds"


def test_every_gap_in_a_proof_has_its_repair(findings, claims, statements):
    rows = {row.id: row for row in findings.catalogue}
    for id in statements["gap"]:
        assert "repair" in rows[id].note.lower()
        assert claims[rows[id].claims[0]].expected == "holds"


def test_every_erratum_is_exact_corrected_and_in_a_headline(findings, claims):
    mentioned = {id for headline in findings.headlines for id in headline.claims}
    assert mentioned <= set(claims)
    for claim in claims.values():
        if claim.expected == "refuted":
            assert claim.id in mentioned
        if claim.expected == "refuted" and claim.evidence != "empirical":
            assert claim.evidence in ("symbolic", "certified")
            assert claim.witnesses
            assert claim.correction is not None


def test_findings_survive_json_and_pickle(findings):
    assert msgspec.json.decode(msgspec.json.encode(findings), type=Findings) == findings
    assert pickle.loads(pickle.dumps(findings)) == findings


def test_images_have_a_gap_and_the_controls_have_none(findings):
    controls = [row for row in findings.gap.random if row.control]
    assert len(controls) == 2
    assert all(row.above == 0 and -1e-12 < row.median <= row.largest < THRESHOLD for row in controls)
    assert all(row.above > 0 and THRESHOLD < row.largest < 0.1 for row in findings.gap.random if not row.control)


def test_the_picture_shows_networks_for_its_image(findings):
    from numerics import Network

    drawn = findings.counterexample
    for shown, formula in ((drawn.one_channel, "8√2"), (drawn.two_channels, "32/3")):
        network = Network(np.array(shown.conv)[:, None], shown.linear)
        np.testing.assert_allclose(network.predictor[0], drawn.image, atol=1e-14)
        assert (network.cost, shown.exact_cost) == (shown.cost, formula)


def test_the_study_proves_the_known_gap_of_five_images():
    parts = [project(exact(CROSS), k, cosines).astype(float) for k, cosines in frequency_classes(3).items()]
    x = np.array([part / np.sum(part**2) for part in parts])[:, None]
    (row,) = margin_study(Images(x, np.ones(5), "", "", digest="0"), sizes=(2, 4)).rows
    assert (row.sdp_lower, row.sdp_upper) == pytest.approx([32 / 3] * 2, rel=3e-7)
    assert (row.one_channel_lower, row.one_channel) == pytest.approx([8 * 2**0.5] * 2, rel=3e-7)
    assert row.gap >= row.least_gap == pytest.approx((9 / 8) ** 0.5 - 1, rel=1e-4)


@pytest.mark.parametrize(("version", "proved"), [(1, 0), (2, 1)])
def test_the_stored_formats_open_whole(cases, version, proved):
    sample = (cases.parent / "samples" / f"margin-study-v{version}.json").read_bytes()
    study = msgspec.json.decode(sample, type=MarginStudy)
    assert json.loads(msgspec.json.encode(study)) == json.loads(sample)
    assert sum(row.least_gap > 0 for row in study.rows) == proved
    with pytest.raises(msgspec.ValidationError, match="schema_version"):
        msgspec.convert(json.loads(sample) | {"schema_version": 3}, MarginStudy)


def test_the_record_is_of_the_papers_task_and_confirms_the_exchanged_values():
    study = recorded_study()
    assert study.data_sha256 == PAPERS_MNIST
    assert [row.kernel_size[0] for row in study.rows] == [1, 3, 8, 16, 28]
    assert [round(study.rows[end].sdp_upper, 2) for end in (0, -1)] == [9.32, 2.10]
    assert all(row.gap == pytest.approx(row.one_channel / row.sdp_lower - 1, abs=1e-15) for row in study.rows)
    assert [row.kernel_size[0] for row in study.rows if row.gap > 1e-7] == [16]


@pytest.mark.parametrize("size", [3, 8, 16])
def test_the_record_is_proved_again_from_the_images(image_file, size):
    (again,) = margin_study(load_images(image_file("mnist01_paper.npz")), sizes=[size]).rows
    (row,) = (row for row in recorded_study().rows if row.kernel_size == again.kernel_size)
    ends = ("sdp_lower", "sdp_upper", "one_channel_lower", "one_channel")
    assert [getattr(again, end) for end in ends] == pytest.approx([getattr(row, end) for end in ends], rel=3e-7)
    assert (again.least_gap > 0) == (size == 16)


def test_the_manual_names_every_erratum_and_shows_the_recorded_figures(cases, claims):
    page = (cases.parent.parent / "docs" / "findings.md").read_text(encoding="utf-8")
    assert [id for id, claim in claims.items() if claim.expected == "refuted" and f"`{id}`" not in page] == []
    for row in recorded_study().rows:
        assert f"{row.kernel_size[1]} | {row.sdp_upper:.6f} | {row.one_channel:.6f} |" in page
