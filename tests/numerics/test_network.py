import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numerics import Network


@st.composite
def networks(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    spatial = draw(st.lists(st.integers(1, 5), min_size=1, max_size=3))
    kernel = [draw(st.integers(1, d)) for d in spatial]
    channels, inputs = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    return Network(rng.normal(size=(channels, inputs, *kernel)), rng.normal(size=(channels, *spatial)))


def by_definition(network, x):
    axes = tuple(range(1, x.ndim))
    hidden = sum(
        np.tensordot(network.conv[(..., *k)], np.roll(x, np.negative(k), axes), 1)
        for k in np.ndindex(network.kernel_size)
    )
    return np.vdot(network.linear, hidden) / np.sqrt(x[0].size)


@given(networks())
def test_the_output_is_that_of_the_definition_and_of_the_predictor(network):
    batch = np.random.default_rng(0).normal(size=(2, *network.predictor.shape))
    expected = [by_definition(network, x) for x in batch]
    assert network(batch) == pytest.approx(expected, abs=1e-12)
    assert network(batch[0]) == pytest.approx(expected[0], abs=1e-12)
    assert [np.vdot(network.predictor, x) for x in batch] == pytest.approx(expected, abs=1e-12)


@given(networks())
def test_the_fourier_predictor_is_the_product_of_the_layers(network):
    spatial = network.linear.shape[1:]
    conv, linear = (np.fft.fftn(a, spatial, range(-len(spatial), 0), "ortho") for a in (network.conv, network.linear))
    assert network.fourier_predictor == pytest.approx((conv * linear[:, None]).sum(axis=0), abs=1e-12)


@pytest.mark.parametrize(("first", "second"), [(1e150, 1e150), (1e-150, 1e-150), (1e150, 1e-150), (1e-300, 1e150)])
def test_extreme_scales(first, second):
    network = Network([[[first, first]]], [[2 * second, 0, 0, 0]])
    assert network.predictor / (first * second) == pytest.approx(np.array([[1, 1, 0, 0]]))
    assert network.cost / (2 * first**2 + 4 * second**2) == pytest.approx(1)


def test_a_predictor_that_overflows_is_an_error():
    with pytest.raises(ValueError, match="overflows"):
        _ = Network([[[1e200]]], [[1e200]]).predictor


def test_a_network_is_a_frozen_copy_also_after_pickling():
    conv = np.ones((2, 1, 2))
    network = Network(conv, np.ones((2, 3)))
    conv[:] = 0
    for copy in (network, pickle.loads(pickle.dumps(network))):
        assert repr(copy) == "Network(channels=2, input_channels=1, kernel_size=(2,), spatial=(3,), cost=10)"
        assert not any(array.flags.writeable for array in (copy.conv, copy.linear, copy.predictor))
        with pytest.raises(dataclasses.FrozenInstanceError):
            copy.conv = conv


@pytest.mark.parametrize(
    ("conv", "linear", "message"),
    [
        (np.ones((2, 2)), np.ones((2, 4)), r"must be \(C, R, \*kernel\)"),
        (np.ones((2, 1, 2, 2)), np.ones((2, 16)), "same spatial axes"),
        (np.ones((2, 1, 2)), np.ones((3, 4)), "output channels"),
        (np.ones((1, 1, 5)), np.ones((1, 4)), "must not exceed"),
        ([[[np.nan]]], [[1]], "finite"),
    ],
)
def test_bad_weights(conv, linear, message):
    with pytest.raises(ValueError, match=message):
        Network(conv, linear)


def test_the_bias_is_free_and_survives_compression_and_pickling():
    rng = np.random.default_rng(0)
    conv, linear, x = rng.normal(size=(3, 1, 2)), rng.normal(size=(3, 4)), rng.normal(size=(5, 1, 4))
    plain, biased = Network(conv, linear), Network(conv, linear, bias=-3)
    assert (plain.bias, biased.cost) == (0, plain.cost)
    assert biased.compress().channels == 1
    for copy in (biased, biased.compress(), pickle.loads(pickle.dumps(biased))):
        assert copy(x) == pytest.approx(plain(x) - 3)
        assert "bias=-3, " in repr(copy)


@pytest.mark.parametrize(("bias", "message"), [([1, 2], "one number"), (np.inf, "finite"), ("1", "real numbers")])
def test_a_bad_bias(bias, message):
    with pytest.raises(ValueError, match=message):
        Network([[[1]]], [[1]], bias=bias)


def test_an_input_of_the_wrong_shape():
    with pytest.raises(ValueError, match=r"\(R, \*spatial\) = \(1, 3\)"):
        Network([[[1]]], [[1, 2, 3]])([1, 2, 3])
