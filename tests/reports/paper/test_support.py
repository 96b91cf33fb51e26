"""The exact tools behind the claims about the norm, each against an independent computation or a known value."""

import dataclasses
import math

import numpy as np
import pytest
from flint import acb, arb, ctx

from numerics import Network, NotConverged, induced_norm, two_tap_norm
from reports.checking.evaluation import check_claim
from reports.checking.profiles import QUICK
from reports.paper.appendices_b_c_duality.lemma_15 import least_weighted_power
from reports.paper.support import enclosures, optima
from reports.paper.support.constructions import few_channels
from reports.paper.support.enclosures import attained, attains_the_sdp, regulariser, sdp_value
from reports.paper.support.identities import Algebra
from reports.verify.discovery import paper_claims
from theory.arithmetic.ball_arrays import balls, dft, predictor, root, singular_values
from theory.networks import rank, with_kernels

CROSS = np.array([[[0.0, 1, 0], [1, 0, 1], [0, 1, 0]]])
W = np.array([[3.0, -1, 2, 0, 1], [1, 4, 0, -2, 2]])

CLAIMS = paper_claims().claims
SAMPLED = [id for id, claim in CLAIMS.items() if claim.inputs is not None or id in ("d2-sufficient", "patterned-dft")]
SAMPLED += ["theorem-4-valid", "theorem-4-same", "theorem-4-stride"]


def gaussian(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


@pytest.mark.parametrize("id", SAMPLED)
def test_the_listed_examples_catch_every_mutant_so_no_seed_can_miss_one(id):
    result = check_claim(dataclasses.replace(CLAIMS[id], inputs=None, reaches=()), QUICK, seed=0)
    result = result.correction or result
    assert result.outcome == "holds"
    assert result.mutants
    assert [mutant.name for mutant in result.mutants if not mutant.caught] == []


@pytest.mark.parametrize("D", range(1, 9))
def test_the_cyclotomic_constants_are_the_numbers_that_they_stand_for(D):
    def evaluated(array):
        zeta = np.exp(2j * np.pi / (4 * D))
        return np.reshape([sum(float(c) * zeta ** int(k) for (k,), c in p.terms()) for p in array.flat], array.shape)

    algebra, F = Algebra(D), np.fft.fft(np.eye(D), norm="ortho")
    assert evaluated(algebra.i) == pytest.approx([1j])
    assert evaluated(algebra.sqrt(D)) == pytest.approx([math.sqrt(D)])
    assert evaluated(algebra.fourier(D)) == pytest.approx(F)
    assert evaluated(algebra.conj(algebra.fourier(D))) == pytest.approx(F.conj())


def test_balls_follow_the_conventions_of_the_networks():
    conv, linear = gaussian(2, 3, 4), gaussian(2, 6)
    assert dft(conv, 6).astype(complex) == pytest.approx(np.fft.fft(conv, 6, norm="ortho"))
    assert predictor(balls(conv), balls(linear)).astype(complex) == pytest.approx(Network(conv, linear).predictor)


def test_singular_values_are_enclosed_when_repeated_zero_or_uncertain():
    with ctx.workprec(200):
        golden = (arb(5).sqrt() + 1) / 2
    for matrix, expected in [
        ([[1, 1], [0, 1]], [golden, golden - 1]),
        ([[3, 4j, 0], [4j, 3, 0], [0, 0, 0]], [5, 5, 0]),
    ]:
        for value, exact in zip(singular_values(matrix), expected, strict=True):
            assert value.overlaps(arb(exact))
            assert value.rad() < 1e-12
    assert singular_values([[acb(arb(2, 0.5))]])[0].contains(arb(2, 0.49))


def test_a_root_of_a_ball_around_zero_is_finite():
    assert root(arb(0, 0.25)).contains(arb(0.25, 0.24))


@pytest.mark.parametrize("w", [gaussian(7), np.ones(4), np.array([1, -1, 1, -1 + 1e-7]), np.zeros(3)], ids=str)
def test_the_infimum_over_alpha_is_enclosed_narrowly(w):
    enclosure, expected = least_weighted_power(w, 1), two_tap_norm(w) ** 2 / (4 * len(w))
    assert enclosure.overlaps(arb(expected, 1e-13 * expected))
    assert enclosure.rad() <= 1e-8 * expected


@pytest.mark.parametrize(
    ("w", "kernel", "channels"),
    [
        (W, 3, 2),
        (np.outer([1.0, 0, -2], W[0]), 2, 1),
        (np.outer([1.0, 0.1, -0.3], gaussian(6)), 4, 3),
        (np.array([[2.0**-40, 0, 0], [0, 1, 0], [1, 0, 0]]), 2, 2),
        (np.ones((2, 6)), 6, 1),
        (1e-150 * W, 2, 2),
        (1e150 * W, 2, 2),
        (gaussian(1, 4, 3), (3, 2), 2),
    ],
    ids=["full-rank", "rank-one", "rank-one-but-for-rounding", "uneven", "constant", "tiny", "huge", "image"],
)
def test_few_channels_realise_w_exactly_at_the_optimal_cost(w, kernel, channels):
    solution = induced_norm(w, kernel, channel_axis=0)
    network = few_channels(w, solution.network().conv)
    assert network.channels == channels == rank(w) * (w.ndim - 1)
    assert network.realises(w)
    assert solution.lower <= float(network.cost) <= solution.upper * (1 + 1e-8)


def test_the_enclosures_hold_a_known_value():
    for enclosure in (sdp_value(CROSS, 2), regulariser(CROSS, 2, channels=2)):
        assert enclosure.overlaps(arb(32) / 3)
        assert enclosure.rad() < 1e-4


def test_a_network_that_does_not_qualify_proves_nothing():
    network = few_channels(W, gaussian(2, 2, 3))
    assert attained(W, 3, lambda: network, channels=2).contains(network.cost)
    for w, kernel, channels in [(W, 3, 1), (W, 2, 2), (np.nextafter(W, 9), 3, 2)]:
        with pytest.raises(NotConverged, match="no network for w was built"):
            attained(w, kernel, lambda: network, channels)
    with pytest.raises(NotConverged, match="singular"):
        attained(W[0, :4], 2, lambda: with_kernels(W[:1, :4], [[[1, 1]]]), 1)


def test_too_few_channels_are_refuted_by_a_proof_and_never_by_a_failed_construction():
    assert [attains_the_sdp(CROSS, 2, channels).verdict for channels in (1, 2)] == ["violated", "holds"]
    with pytest.raises(NotConverged, match="at most 1 channels"):
        attains_the_sdp(CROSS + np.eye(3) / 64, 2, 1)


def test_a_certificate_for_another_predictor_proves_nothing(monkeypatch):
    monkeypatch.setattr(enclosures, "solved", lambda w, K: induced_norm(2 * w, K))
    with pytest.raises(ValueError, match="another problem"):
        sdp_value(gaussian(9), 2)


def test_a_pair_with_a_wide_gap_is_not_taken_for_an_optimum(monkeypatch):
    monkeypatch.setattr(optima, "solved", lambda w, K: enclosures.solved(w + 0.01, K))
    with pytest.raises(NotConverged, match="duality gap"):
        optima.near_optimum(gaussian(10), 3)
