"""The catalogue accounts for every statement of the paper, and the gap study measures what it says."""

import json
import pickle

import msgspec
import numpy as np
import pytest

from numerics import NotConverged, NotSeparable, max_margin
from reports.findings import Findings, gather
from reports.findings.catalogue import COPY
from reports.findings.gap import THRESHOLD, recorded_study
from reports.findings.mnist_gap import margin_study
from reports.findings.one_channel_margin import one_channel_margin
from reports.records.findings import MarginStudy
from reports.verify.discovery import paper_claims
from theory import InvalidInput
from theory.counterexamples.one_channel import CROSS, frequency_classes, project
from theory.counterexamples.radicals import exact
from training.data.datasets import PAPERS_MNIST, load_images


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


def test_the_margin_search_finds_the_proved_one_channel_optimum():
    parts = [project(exact(CROSS), k, cosines).astype(float) for k, cosines in frequency_classes(3).items()]
    samples = np.array([part / np.sum(part**2) for part in parts])
    found = one_channel_margin(samples, (2, 2), starts=10, seed=0)
    assert found.cost == pytest.approx(8 * 2**0.5, rel=1e-9)
    assert found(samples[:, None]).min() == pytest.approx(1, rel=1e-12)


@pytest.mark.parametrize(("shape", "kernel"), [((9,), (3,)), ((8,), (8,)), ((4, 5), (1, 3)), ((5, 4), (3, 1))])
def test_the_margin_search_meets_the_sdp_where_theorem_4_applies(shape, kernel):
    rng = np.random.default_rng(2)
    x, y = rng.standard_normal((6, *shape)), np.array([1, -1] * 3)
    x[4] = x[0]
    found = one_channel_margin((x.T * y).T, kernel, starts=5, seed=0)
    assert found.cost == pytest.approx(max_margin(x, y, kernel, tol=1e-8).value, rel=1e-6)


@pytest.mark.parametrize("signed", [[[1, 2, 0], [-1, -2, 0]], [[1, 2, 0], [0, -1, 3], [-1, -1, -3]], [[0, 0, 0]]])
def test_the_margin_search_refuses_samples_that_nothing_separates(signed):
    for seed in range(20):
        with pytest.raises(NotSeparable, match="separa"):
            one_channel_margin(np.array(signed, float), (2,), starts=1, seed=seed)


@pytest.mark.parametrize("width", [1e-3, 1e-6, 1e-8, 1e-10])
def test_the_margin_search_separates_a_thin_margin_or_says_that_it_did_not(width):
    signed = np.array([[1, 2, width], [-1, -2, width]])
    for seed in range(5):
        try:
            found = one_channel_margin(signed, (2,), starts=2, seed=seed)
        except NotConverged:
            assert width < 1e-6
        else:
            assert found(signed[:, None]).min() == pytest.approx(1, rel=1e-14 / width)
            # The two margins sum to 2 width w[2], and the norm is at least 2 |w^|_1 >= 2 sqrt(D) |w[2]|.
            assert found.cost * (1 + 1e-14 / width) >= 2 * 3**0.5 / width


def test_the_stored_format_opens(cases):
    sample = (cases.parent / "samples" / "margin-study-v1.json").read_bytes()
    assert len(msgspec.json.decode(sample, type=MarginStudy).rows) == 5
    with pytest.raises(msgspec.ValidationError, match="schema_version"):
        msgspec.json.decode(sample.replace(b'"schema_version": 1', b'"schema_version": 2'), type=MarginStudy)


def test_the_record_is_of_the_papers_task_and_confirms_the_exchanged_values():
    study = recorded_study()
    assert study.data_sha256 == PAPERS_MNIST
    assert [row.kernel_size[0] for row in study.rows] == [1, 3, 8, 16, 28]
    assert [round(study.rows[end].sdp_upper, 2) for end in (0, -1)] == [9.32, 2.10]
    assert all(row.gap == row.one_channel / row.sdp_lower - 1 >= 0 for row in study.rows)


def test_the_record_is_reproduced_from_the_images(image_file):
    images, recorded = load_images(image_file("mnist01_paper.npz")), recorded_study().rows
    for again, row in zip(margin_study(images, sizes=(1, 3, 8), starts=3).rows, recorded, strict=False):
        assert (again.sdp_upper, again.one_channel) == pytest.approx((row.sdp_upper, row.one_channel), rel=1e-6)
    found = one_channel_margin(images.x[:, 0] * images.y[:, None, None], (16, 16), starts=2, seed=0)
    assert found.cost == pytest.approx(recorded[3].one_channel, rel=1e-6)


def test_the_study_refuses_colour_images(tmp_path):
    np.savez(tmp_path / "task.npz", x=np.ones((2, 3, 8, 8)) / 3, y=[0, 1])
    with pytest.raises(InvalidInput, match="greyscale"):
        margin_study(load_images(tmp_path / "task.npz"))
