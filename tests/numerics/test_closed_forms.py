import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from numerics.closed_forms import (
    full_kernel_norm,
    norm_bounds,
    patterned_norm,
    pointwise_norm,
    two_tap_norm,
)
from numerics.network import Network
from numerics.norm import induced_norm
from numerics.programs.optima import full_kernel_optimum
from numerics.sdp import solve_sdp_dual

SCALES = [1e-300, 1e-150, 1e150, 1e300]


def pointwise_optimum(w):
    result = induced_norm(w, 1, channel_axis=0)
    return result.network().conv, result.network().linear, result.dual


def full_size_optimum(w):
    optimum = full_kernel_optimum(w)
    return optimum.primal.conv, optimum.primal.linear, optimum.dual


ENDS = [(pointwise_optimum, pointwise_norm), (full_size_optimum, full_kernel_norm)]


def gaussian(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def reference(w, kernel, channel_axis=None):
    return pytest.approx(solve_sdp_dual(w, kernel, channel_axis=channel_axis).value, rel=1e-6)


def assert_optimal(optimum, norm, w, scale=1.0):
    conv, linear, dual = optimum(w * scale)
    network, size = Network(conv, linear), np.abs(w).max()
    axes = tuple(range(1, w.ndim))
    taps = np.ndindex(network.kernel_size)
    shifts = np.concatenate([np.roll(dual, np.negative(tap), axes).reshape(len(w), -1) for tap in taps])
    assert np.abs(network.predictor / scale - w).max() <= 1e-13 * size
    assert np.linalg.norm(shifts, 2) <= math.sqrt(w[0].size) * (1 + 1e-13)
    for value in (network.cost, norm(w * scale, channel_axis=0)):
        assert value / scale == pytest.approx(2 * np.vdot(dual, w), rel=1e-12, abs=0)


@pytest.mark.parametrize(("optimum", "norm"), ENDS)
@settings(max_examples=60)
@given(w=arrays(np.float64, array_shapes(min_dims=2, max_dims=4, max_side=4), elements=st.integers(-3, 3)))
def test_the_network_and_the_dual_point_meet(optimum, norm, w):
    assert_optimal(optimum, norm, w)


@pytest.mark.parametrize(("optimum", "norm"), ENDS)
@pytest.mark.parametrize("scale", [1.0, *SCALES])
@pytest.mark.parametrize(
    "w",
    [
        np.zeros((2, 3, 2)),
        np.outer([1.0, -2, 3], gaussian(7)),
        np.cos(2 * np.pi * np.add.outer(np.arange(6) / 6, np.arange(10) / 5))[None],
        np.exp(-200 * np.linspace(-1, 1, 64) ** 2)[None],
        gaussian(5, 3),
    ],
    ids=["zero", "rank-one", "one-tone", "smooth", "more-inputs-than-pixels"],
)
def test_the_optima_are_right_on_degenerate_input_at_any_scale(optimum, norm, w, scale):
    assert_optimal(optimum, norm, w, scale)


@pytest.mark.parametrize("rank", [0, 1, 2, 4])
def test_the_pointwise_network_has_a_channel_for_each_singular_value(rank):
    assert induced_norm(gaussian(4, rank) @ gaussian(rank, 9), 1, channel_axis=0).network().channels == max(rank, 1)


@pytest.mark.parametrize(("shape", "channel_axis"), [((7,), None), ((3, 2), None), ((5, 2), -1)])
def test_the_end_cases_agree_with_the_sdp(shape, channel_axis):
    w = gaussian(*shape)
    spatial = shape if channel_axis is None else shape[:-1]
    assert pointwise_norm(w, channel_axis=channel_axis) == reference(w, 1, channel_axis)
    assert full_kernel_norm(w, channel_axis=channel_axis) == reference(w, spatial, channel_axis)


@pytest.mark.parametrize(
    "w",
    [gaussian(2), gaussian(9), [1, 1, 1, 1], [1, -1, 1, -1], [1, 0, -1, 0], [2, -1, -1], [1, 1, 1, 1 + 1e-9]],
    ids=str,
)
def test_two_taps_agree_with_the_sdp_also_where_alpha_is_at_an_end(w):
    assert two_tap_norm(w) == reference(w, 2)


def test_two_taps_lie_along_the_axis_named():
    w = gaussian(4, 5)
    assert two_tap_norm(w, axis=0) == reference(w, (2, 1))
    assert two_tap_norm(w) == reference(w, (1, 2))


@given(st.floats(-1e6, 1e6), st.integers(-20, 0))
def test_two_taps_keep_every_digit_near_an_end(a, exponent):
    w = [a, a * (1 + 10.0**exponent)]
    assert two_tap_norm(w) == pytest.approx(full_kernel_norm(w), rel=1e-14, abs=1e-320)


@pytest.mark.parametrize(
    ("pattern", "repeats", "kernel", "channel_axis"),
    [
        (gaussian(5), 3, 3, None),
        (gaussian(3), 4, 6, None),
        (gaussian(3), 3, 6, None),
        (gaussian(3, 2), (2, 3), (2, 4), None),
        (gaussian(2, 2), 3, 4, 0),
    ],
    ids=["a", "b", "b-where-K-does-not-divide-D", "a-on-one-axis-b-on-the-other", "two-inputs"],
)
def test_a_pattern_gives_the_norm_of_its_tiling(pattern, repeats, kernel, channel_axis):
    value = patterned_norm(pattern, repeats, kernel, channel_axis=channel_axis, tol=1e-8)
    assert value == reference(np.tile(pattern, repeats), kernel, channel_axis)


@pytest.mark.parametrize(("shape", "kernel"), [((1, 11), 4), ((1, 4, 5), (2, 3)), ((3, 5), 2)])
def test_the_bounds_hold_with_and_without_the_ceiling(shape, kernel):
    w = gaussian(*shape)
    printed, sharp = (norm_bounds(w, kernel, channel_axis=0, ceiling=ceiling) for ceiling in (True, False))
    assert printed.lower < solve_sdp_dual(w, kernel, channel_axis=0).value < sharp.upper <= printed.upper
    assert sharp.l1_upper < printed.l1_upper


def test_each_bound_is_attained():
    impulse, ones = norm_bounds(np.eye(12)[0], 3), norm_bounds(np.ones(12), 3)
    assert [impulse.l1_lower, impulse.l2_upper] == pytest.approx([2 * math.sqrt(12)] * 2)
    assert [ones.l2_lower, ones.l1_upper] == pytest.approx([24 / math.sqrt(3)] * 2)


@pytest.mark.parametrize("scale", [0.0, *SCALES])
@pytest.mark.parametrize(
    "formula", [two_tap_norm, lambda w: norm_bounds(w, 3).upper, lambda w: patterned_norm(w, 2, 7)]
)
def test_the_formulas_are_homogeneous(formula, scale):
    assert formula(gaussian(7) * scale) == pytest.approx(formula(gaussian(7)) * scale, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pointwise_norm([1, math.nan]), r"w\[1\] is nan"),
        (lambda: full_kernel_norm([1j]), "complex"),
        (lambda: full_kernel_norm([1e308] * 4), "past the range of float64"),
        (lambda: two_tap_norm([1]), "room for two taps"),
        (lambda: two_tap_norm([1, 2], axis=1), "axis=1"),
        (lambda: norm_bounds([1, 2], 3), "must not exceed"),
        (lambda: patterned_norm([1, 2], 3, 3), "or a multiple of it"),
        (lambda: patterned_norm([1, 2], 0, 1), "repeats=0"),
        (lambda: patterned_norm([1, 2], (2, 2), 1), "one for each axis"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
