"""The norm and its operators with a pool and with several outputs."""

import json
import math
from dataclasses import replace
from pathlib import Path

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import (
    Network,
    NotConverged,
    NotRealizable,
    NotSeparable,
    dual_norm,
    fit,
    induced_norm,
    max_margin,
    norm_expression,
    prox,
)
from numerics.banded.band import Band
from numerics.channels.counts import channel_bound
from numerics.programs import low_rank
from numerics.programs.central_path import solve_by_interior_point
from numerics.programs.problem import Problem
from tests.numerics.geometries import architectures, patch_tensor, pooled_architectures, reference_norm
from tests.numerics.references import reference_value
from theory.architecture import Architecture
from theory.errors import InvalidInput

CASES = json.loads((Path(__file__).parents[1] / "cases" / "torch_models.json").read_text())
NORMS = [case for case in CASES if case["kind"] == "norm" and case["offset"] is None]

WITH_OPTIONS = st.one_of(
    pooled_architectures(2),
    st.builds(replace, architectures(2) | pooled_architectures(2), outputs=st.integers(1, 3)),
)


def keywords(a):
    axes = {"channel_axis": 0} if a.outputs is None else {"output_axis": 0, "channel_axis": 1}
    return axes | a.keywords


def realisable(a, seed=0):
    tensor = patch_tensor(a)
    w = np.tensordot(np.random.default_rng(seed).normal(size=tensor.shape[:2]), tensor)
    return w.reshape(*a.output_shape, *a.shape)


@pytest.mark.parametrize("case", NORMS, ids=lambda case: case["name"])
def test_the_norms_of_torch_models(case):
    spec, w = case["spec"], np.array(case["w"])
    padding = spec.get("padding_mode", "valid")
    if padding == "circular":  # torch centres the kernel, which moves the input against the pool's windows
        w = np.roll(w, (spec["kernel"] - 1) // 2, axis=-1)
    pool = spec["pool"][1]["kernel_size"] if "pool" in spec else None
    found = induced_norm(w, spec["kernel"], output_axis=0, channel_axis=1, padding=padding, pool=pool, tol=1e-9)
    assert found.value / math.sqrt(w[0, 0].size) == pytest.approx(case["value"], rel=1e-7)


@given(WITH_OPTIONS)
def test_both_ends_have_their_witnesses(a):
    w = realisable(a)
    found = induced_norm(w, a.kernel_size, **keywords(a))
    assert np.linalg.norm(patch_tensor(a) @ found.dual.ravel(), 2) <= 1 + 1e-12
    assert np.vdot(found.gradient, w) == pytest.approx(found.lower, rel=1e-10)
    network = found.network()
    assert network.architecture == a
    assert network.predictor == pytest.approx(w, abs=1e-9 * np.abs(w).max())
    assert found.lower * (1 - 1e-9) <= network.cost <= found.upper * (1 + 1e-9)
    assert network.channels <= channel_bound(a.inputs, a)


@given(WITH_OPTIONS, st.sampled_from([0.01, 0.5, 2]))
def test_the_prox_meets_its_optimality_conditions(a, share):
    v = np.random.default_rng(0).normal(size=(*a.output_shape, *a.shape))
    dual = dual_norm(v, a.kernel_size, **keywords(a))
    assert dual == pytest.approx(np.linalg.norm(patch_tensor(a) @ v.ravel(), 2) / 2)
    step = share * dual
    w = prox(v, a.kernel_size, step, **keywords(a))
    assert dual_norm(v - w, a.kernel_size, **keywords(a)) <= step * (1 + 1e-3)
    cost = induced_norm(w, a.kernel_size, **keywords(a)).value
    assert np.vdot(v - w, w) == pytest.approx(step * cost, rel=1e-3)


@pytest.mark.parametrize("method", ["reduced", "dense", "square root", "few kernels"])
@pytest.mark.parametrize(
    "a",
    [
        Architecture.of((2, 12), 3, pool=2),
        Architecture.of((1, 7, 6), (3, 2), "valid", pool=2),
        Architecture.of((1, 13), 3, "same", 2, 3, pool=[[(0, 3, 3), (2, 5, 3), (5, 7, 2)]]),
    ],
)
def test_every_method_solves_a_pool(a, method):
    problem = Problem(a, realisable(a))
    if method == "few kernels":
        found = low_rank.solve(problem, 1e11, 1e-6, None)
    else:
        found = solve_by_interior_point(problem, method, 1e-6, None)
    assert found.gap <= 1e-6
    assert found.upper == pytest.approx(reference_norm(problem.w, a), rel=1e-5)


@given(pooled_architectures())
def test_the_band_is_the_matrix_of_the_definition(a):
    kernels, tensor, band = np.random.default_rng(0).normal(size=(2, a.side)), patch_tensor(a), Band(a)
    if len(band.order):
        hidden = np.tensordot(kernels, tensor, 1).reshape(-1, tensor.shape[2])[:, band.order]
        assert band.dense(band.matrix(kernels.T @ kernels)) == pytest.approx(np.tril(hidden.T @ hidden))


@pytest.mark.parametrize(
    "a",
    [
        Architecture.of((2, 6), 2, outputs=2),
        Architecture.of((1, 8), 3, pool=2, outputs=2),
        Architecture.of((1, 5, 4), 2, "valid", pool=[2, [(0, 2, 2), (1, 3, 2)]]),
        Architecture.of((2, 7), 3, "same", 2, pool="global", outputs=3),
        Architecture.of((1, 1), 1, (2, 0), pool=2),
    ],
)
def test_cvxpy_agrees(a):
    w = realisable(a)
    expected = induced_norm(w, a.kernel_size, **keywords(a)).value
    assert induced_norm(w, a.kernel_size, method="sdp", **keywords(a)).value == pytest.approx(expected, rel=3e-6)
    variable = cp.Variable(w.size)
    norm = norm_expression(cp.reshape(variable, w.shape, order="C"), a.kernel_size, **keywords(a))
    problem = cp.Problem(cp.Minimize(norm), [variable == w.ravel()])
    problem.solve("CLARABEL", canon_backend="SCIPY")
    assert problem.solution.opt_val == pytest.approx(expected, rel=1e-5, abs=1e-7)


def test_the_expression_keeps_w_realisable():
    w = cp.Variable(4)
    cp.Problem(cp.Minimize(norm_expression(w, 1, pool=2)), [w[0] >= 1]).solve("CLARABEL")
    assert w.value == pytest.approx([1, 1, 0, 0], abs=1e-6)


def test_a_predictor_off_the_subspace_is_refused_with_its_distance():
    w = np.array([1.0, 0, 0, 0])  # windows of two on a circle cannot see the alternating signal
    with pytest.raises(NotRealizable, match=r"pool=\(2,\) realises w.* 5\.0e-01 of its length"):
        induced_norm(w, 2, pool=2)
    nearest = prox(w, 2, 0, pool=2)
    assert nearest == pytest.approx([0.75, 0.25, -0.25, 0.25])
    assert induced_norm(nearest + 1e-11 * w, 2, pool=2).network().predictor[0] == pytest.approx(nearest)
    with pytest.raises(NotRealizable, match=r"no tap reads, first at \[4\]"):
        induced_norm(np.ones((3, 5)), 1, output_axis=0, pool=2)


@pytest.mark.parametrize("size", [6, 4096, 10**5])
def test_a_global_pool_has_a_closed_form_within_the_bracket(size):
    # One tap of weight sqrt(D) D gives the predictor of ones, and K taps share that.
    found = induced_norm(np.ones(size), 4, pool="global", tol=1e-9)
    assert found.lower <= size**1.5 <= found.upper


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 3), (3, 1), (2, 3), (4, 2)])
def test_a_full_kernel_gives_nuclear_norms_with_the_smaller_number_of_channels(inputs, outputs):
    w = np.random.default_rng(0).normal(size=(outputs, inputs, 4, 5))
    expected = 2 * np.linalg.norm(np.fft.fft2(w, norm="ortho"), "nuc", axis=(0, 1)).sum()
    found = induced_norm(w, (4, 5), output_axis=0, channel_axis=1, tol=1e-12)
    assert found.lower <= expected <= found.upper
    assert found.network().channels == min(inputs, outputs)
    assert found.network().predictor == pytest.approx(w)


def test_the_axes_may_lie_anywhere():
    w = np.random.default_rng(0).normal(size=(3, 2, 5))
    first = induced_norm(w, 2, output_axis=0, channel_axis=1)
    last = induced_norm(w.T, 2, output_axis=-1, channel_axis=1)
    assert last.value == first.value
    assert np.array_equal(last.predictor, w.T)
    assert np.array_equal(last.gradient, first.gradient.T)
    assert np.array_equal(prox(w[:, 0].T, 2, 0.1, output_axis=1), prox(w[:, 0], 2, 0.1, output_axis=0).T)


@pytest.mark.parametrize(
    ("axes", "cause"),
    [
        ({"output_axis": 2}, "output_axis=2 is not an axis"),
        ({"output_axis": 0, "channel_axis": -2}, "the same axis"),
        ({"output_axis": 0, "channel_axis": 1}, "one spatial axis besides output_axis and channel_axis"),
        ({"output_axis": 0.0}, "must be an integer"),
    ],
)
def test_bad_axes_are_refused(axes, cause):
    with pytest.raises(InvalidInput, match=cause):
        induced_norm(np.ones((2, 3)), 1, **axes)


def test_a_given_number_of_channels_with_several_outputs():
    # Equal outputs cost sqrt(M) times one, whose norm with one channel is sqrt(128).
    w = np.array([[[0, 1, 0], [1, 0, 1], [0, 1, 0]]] * 2)
    found = induced_norm(w, 2, output_axis=0, channels=1)
    assert found.value == pytest.approx(16, rel=1e-6)
    assert found.network().predictor[:, 0] == pytest.approx(w, abs=1e-9)
    assert induced_norm(w, 2, output_axis=0, channels=5).network().linear.shape == (2, 5, 3, 3)


def test_a_given_number_of_channels_with_a_pool():
    # Two taps and two windows fix U^T V up to a multiple of [[1, 1], [-1, -1]], and only one choice has rank 1.
    w = Network([[[1, -3]]], [[1, 2]], shape=4, pool=2).predictor[0]
    with pytest.raises(NotConverged) as stopped:
        induced_norm(w, 2, pool=2, channels=1, max_leaves=4)
    found = stopped.value.result
    assert found.lower <= 2 * math.sqrt(10 * 5) <= found.upper
    assert found.network().cost == pytest.approx(2 * math.sqrt(10 * 5))
    assert found.network().predictor[0] == pytest.approx(w)
    with pytest.raises(NotRealizable):
        induced_norm([2, 1, 0, 1], 2, pool=2, channels=1)  # here every choice has the same determinant


def test_an_axis_past_the_limit_is_refused_but_still_compresses():
    rng = np.random.default_rng(0)
    network = Network(rng.normal(size=(3, 1, 2)), rng.normal(size=(3, 5000)), shape=10_000, pool=2)
    with pytest.raises(InvalidInput, match="past the limit of 4,096"):
        induced_norm(network.predictor[0], 2, pool=2)
    assert network.compress().channels == 2
    assert network.compress().predictor == pytest.approx(network.predictor)


@pytest.mark.parametrize("bias", [False, True])
def test_what_a_pool_hides_neither_separates_nor_interpolates(bias):
    # There are fewer samples than pixels, but four times as many as the pool leaves dimensions.
    rng, layer = np.random.default_rng(0), {"padding": 1, "pool": "global", "bias": bias}
    x, y = rng.normal(size=(35, 6, 6)), rng.normal(size=35)
    with pytest.raises(NotSeparable):
        max_margin(x, np.sign(y), 3, **layer)
    with pytest.raises(InvalidInput, match="cannot be interpolated"):
        fit(x, y, 3, loss="interpolate", **layer)


@pytest.mark.parametrize("samples", [3, 20])
def test_a_pooled_interpolant_is_realisable_and_the_cheapest(samples):
    a = Architecture.of((1, 12), 2, pool=3)
    x = np.random.default_rng(1).normal(size=(samples, 12))
    y = x @ realisable(a)[0]
    found = fit(x, y, 2, loss="interpolate", pool=3)
    assert found.value == pytest.approx(reference_value(x[:, None], y, a, "interpolate"), rel=1e-5)
    assert found.network()(x[:, None]) == pytest.approx(y)
