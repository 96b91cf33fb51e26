"""Networks with a pool, several outputs and a bias in the convolution."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import Network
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
