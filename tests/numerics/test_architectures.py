"""The norm and its networks under zero padding, stride and dilation."""

import itertools
import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics import InvalidInput, Network, NotRealizable, induced_norm, solve_sdp_dual
from numerics.channels.counts import channel_bound
from tests.numerics.geometries import architectures, patch_tensor, rank_in_own_units, reference_norm, row_errors
from theory import check_certificate
from theory.architecture import Architecture

SIZES = {1: ((7,), 3), 2: ((4, 3), 2), 3: ((3, 2, 3), (2, 1, 2))}


@st.composite
def problems(draw):
    a, rng = draw(architectures()), np.random.default_rng(draw(st.integers(0, 2**32)))
    w = {
        "gaussian": rng.normal(size=a.shape),
        "small integers": rng.integers(-1, 2, size=a.shape) * 1.0,
        "sparse": 1.0 * (rng.random(a.shape) < 0.2),
        "constant": np.ones(a.shape),
        "other units": (rng.normal(size=a.shape).T * 10.0 ** rng.choice([0, -8, -10, -40], a.inputs)).T,
    }
    return a, w[draw(st.sampled_from(list(w)))] * (a.coverage() > 0)


@st.composite
def networks(draw):
    a, rng = draw(architectures()), np.random.default_rng(draw(st.integers(0, 2**32)))
    channels, kind = draw(st.integers(1, 14)), draw(st.sampled_from(["gaussian", "integers", "least", "other units"]))
    conv, linear = rng.normal(size=(channels, a.inputs, *a.kernel_size)), rng.normal(size=(channels, *a.positions))
    if kind == "integers":
        conv, linear = conv.round(), linear.round()
    elif kind == "least":  # V is already the least for its predictor
        linear = (conv.reshape(channels, -1) @ (patch_tensor(a) @ rng.normal(size=a.shape).ravel())).reshape(
            linear.shape
        )
    elif kind == "other units":
        conv *= 10.0 ** rng.choice([0, -8, -10, -40], a.inputs).reshape(-1, *[1] * len(a.spatial))
    return Network(conv, linear, shape=a.spatial, **a.keywords)


def solved(w, a, **options):
    return induced_norm(w, a.kernel_size, channel_axis=0, **a.keywords, **options)


def assert_attained(result, w, a):
    network = result.network()
    assert network.architecture == a
    assert row_errors(network.predictor, w).max() <= 1e-10
    assert result.lower * (1 - 1e-10) <= network.cost <= result.upper * (1 + 1e-10)
    assert network.channels <= channel_bound(rank_in_own_units(w), a)


@pytest.mark.parametrize(
    ("axes", "padding", "stride", "dilation"),
    list(itertools.product(SIZES, ["circular", "valid", "same", "full", "pairs"], [1, 2], [1, 2])),
)
def test_every_combination_agrees_with_cvxpy(axes, padding, stride, dilation):
    spatial, kernel = SIZES[axes]
    zeros = [(0, 2), (1, 0), (0, 1)][:axes] if padding == "pairs" else padding
    a = Architecture.of((1 + (axes + stride + dilation) % 2, *spatial), kernel, zeros, stride, dilation)
    w = np.random.default_rng(0).normal(size=a.shape) * (a.coverage() > 0)
    assert solved(w, a).value == pytest.approx(reference_norm(w, a), rel=2e-6)


@settings(max_examples=100)
@given(problems())
def test_a_fine_tolerance_is_met_and_proved(problem):
    a, w = problem
    result = solved(w, a, tol=1e-9)
    assert_attained(result, w, a)
    proof = check_certificate(result.certificate())
    assert proof.upper - proof.lower <= 3e-9 * proof.upper
    assert float(proof.lower) == pytest.approx(result.value, rel=3e-9, abs=0)


def test_faint_input_channels_on_which_full_steps_overshoot(cases):
    w = np.array(json.loads((cases / "faint_channels.json").read_text())["w"])
    a = Architecture.of(w.shape, 3, ((4, 4), (6, 6)), (3, 1), (2, 3))
    proof = check_certificate(solved(w, a, tol=1e-9).certificate())
    assert proof.upper - proof.lower <= 3e-9 * proof.upper


@pytest.mark.parametrize("keywords", [{"padding": "valid"}, {"padding": 2, "stride": 2}, {"stride": 2, "dilation": 3}])
def test_the_sdp_and_its_dual_take_the_keywords(keywords):
    w = np.random.default_rng(0).normal(size=(2, 8))
    a = Architecture.of(w.shape, 3, **keywords)
    result, value = solved(w, a, method="sdp"), solved(w, a).value
    assert result.value == pytest.approx(value, rel=2e-6)
    assert solve_sdp_dual(w, 3, channel_axis=0, **keywords).value == pytest.approx(value, rel=2e-6)
    assert_attained(result, w, a)


@given(networks())
def test_a_network_is_its_definition(network):
    x = np.random.default_rng(0).normal(size=(2, *network.architecture.shape))
    u, v = (layer.reshape(network.channels, -1) for layer in (network.conv, network.linear))
    w = np.tensordot(u.T @ v, patch_tensor(network.architecture))
    assert network.predictor.ravel() == pytest.approx(w)
    assert pickle.loads(pickle.dumps(network))(x) == pytest.approx(x.reshape(2, -1) @ w)
    if max(network.stride) == 1:
        assert Network(network.conv, network.linear, **network.architecture.keywords).shape == network.shape


@settings(max_examples=200)
@given(networks())
def test_compression_keeps_each_input_channel_and_the_cost(network):
    small, w = network.compress(), network.predictor
    assert small.architecture == network.architecture
    assert small.cost <= network.cost * (1 + 1e-10)
    sizes = np.abs(network.conv).swapaxes(0, 1).reshape(len(w), -1).max(axis=1) * np.abs(network.linear).max()
    assert (np.abs(small.predictor - w).reshape(len(w), -1).max(axis=1) <= 1e-10 * sizes).all()
    assert small.channels <= channel_bound(len(w), network.architecture)


@pytest.mark.parametrize("inputs", [1, 2])
@pytest.mark.parametrize(
    ("keywords", "count"),
    [
        ({"padding": (0, 4)}, lambda r: r),
        ({"padding": (4, 0)}, lambda r: r),
        ({"padding": "full"}, lambda r: r),
        ({"padding": "valid"}, lambda r: r + 1),
        ({"padding": "same"}, lambda r: r + 1),
        ({"stride": 2}, lambda r: 2 * r),
        ({"stride": 3}, lambda r: 3 * r),
        ({"dilation": 2}, lambda r: r),
    ],
)
def test_the_known_numbers_of_channels_suffice(keywords, count, inputs):
    rng, a = np.random.default_rng(0), Architecture.of((inputs, 24), 5, **keywords)
    conv = rng.normal(size=(20, inputs, 5))
    wide = Network(conv, conv.reshape(20, -1) @ (patch_tensor(a) @ rng.normal(size=24 * inputs)), shape=24, **keywords)
    assert wide.compress().channels <= count(inputs)
    for w in (wide.predictor, np.eye(24)[11 : 11 + inputs]):  # an impulse has many optimal networks
        result = solved(w, a)
        assert result.network().channels <= count(inputs)
        assert_attained(result, w, a)


@pytest.mark.parametrize(
    ("w", "kernel", "keywords", "norm", "one_channel"),
    [
        ([1, 0, 1], 2, {"padding": "valid"}, 4, None),
        ([0, 1, 1, 0], 2, {"padding": "valid"}, 8 / 3, 2 * math.sqrt(2)),
        ([0, 1, 1, 0], 3, {"padding": "same"}, 2.488264, 2.501394),
        ([1, 0, 0, 1], 2, {"stride": 2}, 4, None),
    ],
)
def test_one_channel_falls_short(w, kernel, keywords, norm, one_channel):
    result, root = induced_norm(w, kernel, tol=1e-9, **keywords), math.sqrt(len(w))
    assert (result.value / root, result.network().channels) == (pytest.approx(norm, rel=1e-6), 2)
    if one_channel is None:
        with pytest.raises(NotRealizable, match=r"no real factor|failed search"):
            result.network(channels=1)
    else:
        network = induced_norm(w, kernel, channels=1, **keywords).network()
        assert network.cost / root == pytest.approx(one_channel, rel=1e-6)
        assert network.predictor[0] == pytest.approx(w, abs=1e-11)


@pytest.mark.parametrize("units", [1e-8, 1e-10, 1e-30])
@pytest.mark.parametrize(("spatial", "kernel"), [((16,), 1), ((16,), 4), ((16,), 16), ((5, 6), 2)])
@pytest.mark.parametrize("padding", ["circular", "same"])
def test_a_channel_in_small_units_is_kept(units, spatial, kernel, padding):
    rng, a = np.random.default_rng(0), Architecture.of((3, *spatial), kernel, padding)
    conv = rng.normal(size=(30, 3, *a.kernel_size))
    conv[:, 1] *= units
    wide = Network(conv, rng.normal(size=(30, *a.positions)), padding=padding)
    for small in (wide.compress(), solved(wide.predictor, a).network()):
        assert row_errors(small.predictor, wide.predictor).max() < 1e-11


@pytest.mark.parametrize("method", ["auto", "sdp"])
def test_weight_on_an_unread_pixel_is_not_realizable(method):
    with pytest.raises(NotRealizable, match=r"no tap reads, first at \[4\]"):
        induced_norm([1, 1, 1, 1, 1], 2, padding="valid", stride=2, method=method)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"stride": 2}, "give it as shape"),
        ({"stride": 2, "shape": 9}, r"gives positions of shape \(5,\)"),
        ({"shape": (1, 4)}, "spatial shape, with 1 sizes"),
        ({"padding": 3}, "too few for any input"),
        ({"padding": "reflect"}, "padding='reflect'"),
        ({"dilation": 0}, "dilation=0"),
    ],
)
def test_impossible_geometry_names_the_argument(keywords, message):
    with pytest.raises(InvalidInput, match=message):
        Network(np.ones((1, 1, 2)), np.ones((1, 4)), **keywords)


@pytest.mark.parametrize(("period", "size", "kernel", "tol"), [([1, 0, 0], 9, 6, 1e-6), ([0, -1], 11, 4, 1e-9)])
def test_a_comb_whose_kernels_barely_reach_it(period, size, kernel, tol):
    w = np.resize(period, (1, size)) * 1.0
    a = Architecture.of(w.shape, kernel, "valid")
    assert_attained(solved(w, a, tol=tol), w, a)
