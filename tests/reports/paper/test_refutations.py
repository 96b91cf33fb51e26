"""The errata rest on proofs and witnesses: a corrupted one is an error, and never a refutation."""

import ast
import functools
import inspect
from dataclasses import replace

import numpy as np
import pytest
import sympy

from numerics import Network, induced_norm
from reports.checking.evaluation import replay_claim
from reports.checking.profiles import QUICK
from reports.paper.appendices_b_c_duality import duality, two_tap_slips
from reports.paper.appendix_a_tightness import monic_factor
from reports.paper.appendix_e_experiments import unique_minimiser
from reports.paper.footnote_3_images import counterexamples as image_counterexamples
from reports.paper.section_3_one_input import lemma_5
from reports.verify.discovery import paper_claims
from theory import merge_kernels
from theory.counterexamples import one_channel
from theory.counterexamples.inequalities import InvalidProof, assume
from theory.counterexamples.one_channel import (
    CROSS,
    LATTICE,
    cross_bound,
    cross_lower_bound,
    lattice_bound,
    prove_lower_bound,
)
from theory.counterexamples.radicals import ExactNetwork, dual_bound, exact, optimum
from theory.counterexamples.witnesses import separation

ROOT2, TINY = sympy.sqrt(2), sympy.Rational(1, 10**30)


def test_the_smallest_witness_is_bounded_by_8_root_2():
    assert cross_lower_bound() == 8 * ROOT2


@pytest.mark.parametrize(("image", "one", "two"), [(CROSS, 8 * 2**0.5, 32 / 3), (LATTICE, 32 * 2**0.5, 16 * 6**0.5)])
def test_the_proved_costs_are_those_that_the_solver_and_the_search_find(image, one, two):
    stored, found = separation(image), induced_norm(image, 2, tol=1e-8)
    assert [float(stored.least_cost(channels)) for channels in (1, 2)] == pytest.approx([one, two], rel=1e-14)
    assert [found.network(channels=1).cost, found.value] == pytest.approx([one, two], rel=1e-6)


def test_exact_networks_have_the_conventions_of_the_numerical_ones():
    rng = np.random.default_rng(0)
    conv, linear = rng.integers(-5, 6, (2, 3, 2, 3)), rng.integers(-5, 6, (2, 3, 4))
    predictor = ExactNetwork(exact(conv.tolist()), exact(linear.tolist())).predictor
    np.testing.assert_allclose(predictor.astype(float), Network(conv, linear).predictor, atol=1e-12)


@pytest.mark.parametrize(("image", "proof", "bound"), [(CROSS, cross_bound, 128), (LATTICE, lattice_bound, 2048)])
def test_a_slightly_larger_bound_is_not_proved(image, proof, bound):
    with pytest.raises(InvalidProof):
        prove_lower_bound(image, proof, sympy.sqrt(bound + TINY))


@pytest.mark.parametrize("image", [((0, 1, 0), (1, 1, 1), (0, 1, 0)), ((1, 0, 0), (0, 0, 0), (0, 0, 0))])
def test_the_proof_does_not_fit_another_image(image):
    with pytest.raises(InvalidProof):
        prove_lower_bound(image, cross_bound, 8 * ROOT2)


@pytest.mark.parametrize("multipliers", [(0, 96), (64, 0), (-64, 96)])
def test_wrong_multipliers_are_refused(multipliers):
    with pytest.raises(InvalidProof):
        prove_lower_bound(CROSS, functools.partial(cross_bound, multipliers=multipliers), 8 * ROOT2)


def test_a_proof_cannot_assume_anything_about_the_kernel():
    def assuming(norm, powers):
        inequality, least = lattice_bound(norm, powers)
        return inequality + 0 * assume(one_channel.p), least

    with pytest.raises(InvalidProof, match="assumes nothing"):
        prove_lower_bound(LATTICE, assuming, 32 * ROOT2)


def test_the_reduction_is_checked_against_the_network_itself(monkeypatch):
    spectrum = one_channel._power_spectrum
    monkeypatch.setattr(one_channel, "_power_spectrum", lambda taps, cosines: spectrum(taps, cosines) + taps[0] ** 2)
    with pytest.raises(InvalidProof, match="at frequency"):
        prove_lower_bound.__wrapped__(CROSS, cross_bound, 8 * ROOT2)


def test_the_proofs_make_inequalities_only_through_the_rules():
    calls = [node for node in ast.walk(ast.parse(inspect.getsource(one_channel))) if isinstance(node, ast.Call)]
    assert not {"Inequality", "replace"} & {getattr(call.func, "id", None) for call in calls}


@pytest.mark.parametrize("size", [3, 4])
def test_a_projection_keeps_one_pair_of_frequencies(size):
    image = np.random.default_rng(size).integers(-9, 10, (size, size))
    for (i, j), cosines in one_channel.frequency_classes(size).items():
        kept = np.zeros((size, size))
        kept[i, j] = kept[-i, -j] = 1
        part = one_channel.project(exact(image.tolist()), (i, j), cosines).astype(float)
        np.testing.assert_allclose(np.fft.fft2(part), kept * np.fft.fft2(image), atol=1e-12)


def nudged(array):
    array = array.copy()
    array.flat[0] += TINY
    return array


@pytest.mark.parametrize("image", [CROSS, LATTICE])
def test_a_nudged_witness_is_refused(image):
    stored = separation(image)
    one, two = stored.one_channel, stored.two_channels
    for channels, change in [
        (1, {"image": nudged(stored.image)}),
        (1, {"one_channel": replace(one, conv=nudged(one.conv))}),
        (1, {"one_channel": two}),
        (2, {"two_channels": replace(two, linear=nudged(two.linear))}),
        (2, {"two_channels": one}),
        (2, {"dual": stored.dual * (1 + TINY)}),
        (2, {"dual": stored.dual * (1 - TINY)}),
    ]:
        with pytest.raises(InvalidProof):
            replace(stored, **change).least_cost(channels)


def test_a_kernel_that_is_too_large_is_refused():
    with pytest.raises(InvalidProof, match="shape"):
        ExactNetwork.of(([1, 1, 1], [1, 0, 0])).upper_bound([[1 / sympy.sqrt(3)] * 3], (2,), 1)


def test_an_infeasible_dual_point_and_a_float_are_refused():
    assert dual_bound([[ROOT2, 0]], [[1, 0]], (2,)) == 2 * ROOT2
    for z in ([[ROOT2 + TINY, 0]], [[1, 1]], [[1.0, 0]]):
        with pytest.raises(InvalidProof):
            dual_bound(z, [[1, 0]], (2,))


def test_a_kernel_that_is_not_optimal_is_refused():
    with pytest.raises(InvalidProof):
        optimum([[1, 1, 1]], [[[2, 1]]], [[1, 1, 1]])


CORRUPTED = [
    (image_counterexamples.merging_image_kernels, {"multipliers": {(0, 1): 1, (1, 0): -1}}),
    (image_counterexamples.merging_image_kernels, {"b": [[0, 0], [0, 0]]}),
    (image_counterexamples.merging_image_kernels, {"size": 2}),
    (image_counterexamples.one_channel_attains_the_sdp, {"w": [[1, 1, 1]] * 3}),
    (unique_minimiser.minimiser_is_unique, {"predictors": [[1, 0, 0], [1, 1, 1]]}),
    (unique_minimiser.minimiser_is_unique, {"predictors": [[1, 0, 0], [2, 0, 0]], "kernels": [[1, 0], [1, 0]]}),
    (two_tap_slips.flip_decides_the_filter, {"kernels": [[1, -1], [1, 1]]}),
    (two_tap_slips.flip_decides_the_filter, {"samples": [[1, 1, 0], [1, 0, -1]]}),
    (monic_factor.leading_coefficient, {"a": [2, 1], "b": [0, 0], "monic": [3, 1]}),
    (duality.dual_objective, {"w": [1, 1, 1], "u": [1, 0]}),
]


@pytest.mark.parametrize(("claim", "change"), CORRUPTED, ids=lambda value: getattr(value, "id", ""))
def test_a_corrupted_witness_refutes_nothing(claim, change):
    assert replay_claim(claim, QUICK, claim.witnesses[0]).outcome == "refuted"
    assert replay_claim(claim, QUICK, {**claim.witnesses[0], **change}).outcome in ("error", "inconclusive")


@pytest.mark.parametrize(
    "id", ["theorem-4-2d", "corollary-6-2d", "lemma-17a-2d", "conjecture-10-2d", "theorem-4-valid"]
)
def test_a_witness_for_which_no_proof_is_stored_is_inconclusive_without_a_traceback(id):
    claim = paper_claims().claims[id]
    case = {
        name: (np.array(value) + 1).tolist() if name in "wp" else value for name, value in claim.witnesses[0].items()
    }
    result = replay_claim(claim, QUICK, case)
    assert (result.outcome, result.traceback) == ("inconclusive", "")
    assert "does not settle this one" in result.message


@pytest.mark.parametrize("id", ["theorem-4-2d", "corollary-6-2d", "lemma-17a-2d", "hypothesis-1-2d"])
def test_a_witness_with_another_kernel_size_refutes_nothing(id):
    claim = paper_claims().claims[id]
    assert replay_claim(claim, QUICK, {**claim.witnesses[0], "K1": 3}).outcome in ("inconclusive", "skipped")


def test_a_faulty_construction_does_not_refute_lemma_5(monkeypatch):
    monkeypatch.setattr(lemma_5, "merged", lambda a, b: merge_kernels(a, [0], digits=40))
    assert replay_claim(lemma_5.merged_kernel, QUICK, lemma_5.merged_kernel.examples[0]).outcome == "inconclusive"
