"""Networks with a pool, several outputs and a bias in the convolution."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import Network
from numerics.channels.counts import channel_bound
from numerics.patches import Patches
from tests.numerics.geometries import architectures, patch_tensor, pool_matrix, pooled_architectures
from theory.architecture import Architecture
from theory.errors import InvalidInput

OUTPUTS = st.sampled_from([None, 1, 3])


def random_network(a, outputs, channels, conv_bias=True):
    rng, leading = np.random.default_rng(0), () if outputs is None else (outputs,)
    return Network._of(
        a,
        rng.normal(size=(channels, a.inputs, *a.kernel_size)),
        rng.normal(size=(*leading, channels, *a.positions)),
        rng.normal(size=leading),
        rng.normal(size=channels) if conv_bias else None,
    )


@given(architectures() | pooled_architectures(), OUTPUTS)
def test_the_output_is_that_of_the_definition(a, outputs):
    network, x = random_network(a, outputs, 2), np.random.default_rng(1).normal(size=(4, *a.shape))
    hidden = np.einsum("ck,kqp,np->ncq", network.conv.reshape(2, -1), patch_tensor(a), x.reshape(4, -1))
    hidden += np.outer(network.conv_bias, pool_matrix(a).sum(axis=0)) / np.sqrt(a.pixels)
    expected = hidden.reshape(4, -1) @ network.linear.reshape(*np.shape(network.bias), -1).T + network.bias
    assert network(x) == pytest.approx(expected)
    assert network(x[0]) == pytest.approx(expected[0])
    flat = network.predictor.reshape(*np.shape(network.bias), -1)
    assert x.reshape(4, -1) @ flat.T + network.offset == pytest.approx(expected)
    assert network.cost == pytest.approx(sum((w**2).sum() for w in (network.conv, network.conv_bias, network.linear)))
    copy = pickle.loads(pickle.dumps(network))
    assert copy.architecture == network.architecture
    assert np.array_equal(copy(x), network(x))


def test_a_pool_of_single_positions_is_none():
    assert Architecture.of((1, 4, 1), 1, pool=(1, "global")) == Architecture.of((1, 4, 1), 1)


@pytest.mark.parametrize(
    ("pool", "cause"),
    [
        (0, "at least 1"),
        (2.0, "integer"),
        (True, "integer"),
        (7, "exceed the convolution's 6 positions"),
        ("max", "not known"),
        ((2, 2), "2 entries for 1 spatial"),
        ([[]], "for one axis"),
        ([(0, 2, 2)], "for one axis"),
        ([[(2, 2, 1)]], "start < stop"),
        ([[(0, 7, 1)]], "start < stop <= 6"),
        ([[(0, 2, 0)]], "divisor"),
    ],
)
def test_a_bad_pool_is_refused_with_its_cause(pool, cause):
    with pytest.raises(InvalidInput, match=cause):
        Architecture.of((1, 6), 2, pool=pool)


@pytest.mark.parametrize(
    ("linear", "options", "cause"),
    [
        ((2, 3), {"pool": 2}, "give it as shape"),
        ((2, 3), {"pool": 2, "shape": 8}, r"\(4,\) after the pool"),
        ((2, 3, 6), {}, "the second of linear"),
        ((3, 2, 6), {"bias": [1, 2]}, "each of 3 outputs"),
        ((2, 6), {"conv_bias": [1, 2, 3]}, "each of 2 channels"),
    ],
)
def test_layers_that_do_not_fit_are_refused(linear, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        Network(np.ones((2, 1, 2)), np.ones(linear), **options)


def assert_same_function(small, network, tol):
    size = np.linalg.norm(np.append(network.predictor, network.offset - network.bias))
    change = np.append(small.predictor - network.predictor, small.offset - network.offset)
    assert np.linalg.norm(change) <= tol * size + 1e-14
    assert np.array_equal(small.bias, network.bias)
    assert small.cost <= network.cost * (1 + tol)
    assert small.architecture == network.architecture


@given(architectures() | pooled_architectures(), OUTPUTS, st.booleans())
def test_compress_keeps_the_function_with_the_channels_that_suffice(a, outputs, conv_bias):
    network = random_network(a, outputs, 14, conv_bias)
    small = network.compress()
    assert_same_function(small, network, 1e-9)
    assert small.channels <= channel_bound(a.inputs, network.architecture) + conv_bias
    searched = network.compress(1e-6)
    assert_same_function(searched, network, 1e-6)
    assert searched.channels <= small.channels
    assert searched.conv_bias.any() <= conv_bias


@pytest.mark.parametrize(
    ("options", "channels"),
    [
        ({}, 2),
        ({"padding": "valid"}, 2 + 3),
        ({"padding": "same"}, 2 + 3),
        ({"padding": "full"}, 2),
        ({"pool": 2}, 2 * 2),
        ({"pool": 2, "stride": 2}, 2 * 4),
        ({"pool": 2, "padding": "valid"}, 2 * 2 + 3),
        ({"pool": "global"}, 3),
        ({"pool": [[(0, 2, 2), (2, 5, 3), (5, 7, 2), (7, 9, 2), (9, 20, 11), (20, 24, 4)]]}, 2 * 7),
    ],
)
@pytest.mark.parametrize("conv_bias", [False, True])
def test_the_counts_for_two_inputs_and_three_outputs(options, channels, conv_bias):
    network = random_network(Architecture.of((2, 24), 7, **options), 3, 20, conv_bias)
    assert network.compress().channels <= channels + conv_bias


def test_the_search_finds_a_narrow_optimum_that_a_wide_network_hides():
    # A kernel and its reverse have one spectrum, so they and their linear layers merge into one channel.
    rng, a = np.random.default_rng(0), Architecture.of((1, 6, 6), 3)
    kernel, z = rng.normal(size=(1, 3, 3)), rng.normal(size=(4, *a.shape))
    conv = np.array([kernel, kernel[:, ::-1, ::-1]])
    network = Network(conv, Patches(a).hidden(conv, z), bias=[1, 2, 3, 4])
    assert network.compress().channels == 2
    assert network.compress(1e-7).channels == 1
    assert_same_function(network.compress(1e-7), network, 1e-7)


def test_the_search_drops_weak_channels_within_its_tolerance_only():
    network = random_network(Architecture.of((1, 8, 8), 3, padding=1, pool=2), 10, 8)
    sizes = np.array([1, 1, 1, 1e-2, 1e-2, 1e-4, 1e-4, 1e-4])
    conv, linear = network.conv * sizes[:, None, None, None], network.linear * sizes[:, None, None]
    network = Network._of(network.architecture, conv, linear, 0.5, network.conv_bias * sizes)
    assert [network.compress(tol).channels for tol in (1e-10, 1e-6, 1e-2)] == [8, 5, 3]


@pytest.mark.parametrize("tol", [0, 1, True, "small", float("nan")])
def test_a_bad_tolerance_is_refused(tol):
    with pytest.raises(InvalidInput, match="tol="):
        Network([[[1.0]]], [[1.0]]).compress(tol)
