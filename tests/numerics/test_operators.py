"""The gradient, the dual norm, the prox and the CVXPY expression, each by its defining property."""

import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics import InvalidInput, induced_norm
from numerics.operators import dual_norm, norm_expression, prox
from tests.numerics.geometries import architectures, patch_tensor

GEOMETRIES = [
    (1, {}),
    (3, {}),
    (6, {}),
    (3, {"padding": "valid"}),
    (2, {"padding": "valid", "stride": 2}),
    (3, {"padding": "same", "stride": 2}),
    (2, {"dilation": 2}),
]


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize(("kernel", "keywords"), GEOMETRIES)
def test_the_gradient_is_the_derivative_in_the_callers_axis_order(kernel, keywords):
    w, along = gaussian(6, 2), gaussian(6, 2, seed=1)
    here, after, before = (
        induced_norm(w + t * along, kernel, channel_axis=1, tol=1e-12, **keywords) for t in (0, 1e-5, -1e-5)
    )
    assert np.vdot(here.gradient, along) == pytest.approx((float(after) - float(before)) / 2e-5, rel=2e-5)
    assert np.vdot(here.gradient, w) == pytest.approx(here.value, rel=1e-11)
    assert dual_norm(here.gradient, kernel, channel_axis=1, **keywords) == pytest.approx(1, rel=1e-12)


@given(architectures(), st.sampled_from([1.0, 1e-200, 1e200]))
def test_the_dual_norm_is_attained_by_a_network_of_cost_one(a, scale):
    z, tensor = gaussian(*a.shape), patch_tensor(a)
    left, _, right = np.linalg.svd(tensor @ z.ravel())
    best = np.tensordot(np.outer(left[:, 0], right[0]) / 2, tensor) @ z.ravel()
    assert dual_norm(z * scale, a.kernel_size, channel_axis=0, **a.keywords) / scale == pytest.approx(best, rel=1e-12)


@settings(max_examples=60)
@given(architectures(), st.sampled_from([1e-6, 0.05, 0.5, 0.99]))
def test_the_prox_obeys_moreaus_identity(a, share):
    """What the prox takes off v is in the dual ball of radius `step`, and is a subgradient at what is left."""
    v, keywords = gaussian(*a.shape), {"channel_axis": 0, **a.keywords}
    step = share * (dual_norm(v, a.kernel_size, **keywords) or 1)
    w = prox(v, a.kernel_size, step, **keywords)
    assert dual_norm(v - w, a.kernel_size, **keywords) <= step * (1 + 1e-5)
    norm = induced_norm(w, a.kernel_size, **keywords).value
    assert np.vdot(v - w, w) == pytest.approx(step * norm, rel=1e-5)


def test_the_prox_at_its_ends():
    v = gaussian(5, 2)
    assert (prox(v, 3, 0, channel_axis=1) == v).all()
    assert not prox(v, 3, dual_norm(v, 3, channel_axis=1), channel_axis=1).any()
    assert prox(v[:, 0], 2, 0, padding="valid", stride=2).tolist() == [*v[:4, 0], 0]
    assert prox(v * 1e200, 3, 1e199, channel_axis=1) / 1e200 == pytest.approx(prox(v, 3, 0.1, channel_axis=1), abs=1e-7)


@pytest.mark.parametrize("step", [-1, math.nan, math.inf, "1", None, True])
def test_a_bad_step_is_named(step):
    with pytest.raises(InvalidInput, match="step="):
        prox([1, 2], 1, step)


@pytest.mark.parametrize(("kernel", "keywords"), GEOMETRIES)
def test_the_expression_has_the_norms_value_and_minimisers(kernel, keywords):
    v, w = gaussian(6, 2), cp.Variable((6, 2))
    norm = norm_expression(w, kernel, channel_axis=1, **keywords)
    assert norm.is_convex()
    cp.Problem(cp.Minimize(cp.sum_squares(w - v) / 2 + 0.1 * norm)).solve("CLARABEL")
    found = w.value.copy()
    assert found == pytest.approx(prox(v, kernel, 0.1, channel_axis=1, **keywords), abs=1e-3)
    assert norm.value == pytest.approx(induced_norm(found, kernel, channel_axis=1, **keywords).value, rel=1e-5)


def test_the_expression_serves_in_constraints_and_for_constants():
    z, w = gaussian(5), cp.Variable(5)
    best = cp.Problem(cp.Maximize(z @ w), [norm_expression(2 * w, 2, padding="same") <= 2]).solve("CLARABEL")
    assert best == pytest.approx(dual_norm(z, 2, padding="same"), rel=1e-6)
    assert norm_expression([3, 0, 4, 0], 1).value == pytest.approx(20, rel=1e-6)
    shift = cp.Parameter(5)
    moved = cp.Problem(cp.Minimize(cp.square(norm_expression(w - shift, 2))), [w == 0])
    for shift.value in (z, z**2):
        assert moved.solve("CLARABEL") == pytest.approx(induced_norm(shift.value, 2).value ** 2, rel=1e-5)
    with pytest.raises(InvalidInput, match="affine"):
        norm_expression(cp.square(w), 2)
    with pytest.raises(InvalidInput, match="past the limit"):
        norm_expression(cp.Variable((50, 50)), 2)
