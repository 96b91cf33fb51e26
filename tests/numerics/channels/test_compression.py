import math

import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from numerics.channels.compression import realise
from numerics.factor.matrix import merge_channels
from numerics.network import Network
from tests.numerics.geometries import rank_in_own_units

FILTERS = {
    "none": [1.0],
    "zero at -1": [1.0, 1.0],
    "zeros at +1 and -1": [1.0, 0.0, -1.0],
    "zero near the circle": [1.0, -1.0 + 1e-7],
    "box": np.ones(5),
    "fourfold zero": np.poly([-1.0] * 4),
    "twelvefold zero": np.poly([-1.0] * 12),
    "gaussian": np.exp(-((np.arange(24) - 12.0) ** 2) / 8),
    "late": [0.0, 0.0, 1.0],
    "early": [1.0, 0.0, 0.0],
}


def filtered(conv, taps):
    return scipy.signal.convolve(conv, np.reshape(taps, (1,) * (conv.ndim - 1) + (-1,)), method="direct")


@st.composite
def banks(draw, axes):
    """Kernels whose spectra are regular, singular on the circle or everywhere, or badly scaled."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = (draw(st.integers(1, 14)), draw(st.integers(1, 3)), *(draw(st.integers(1, 3)) for _ in range(axes)))
    kind = draw(st.sampled_from(["gaussian", "small integers", "any floats", "few directions", "graded"]))
    conv = rng.normal(size=shape)
    if kind == "small integers":
        conv = draw(arrays(float, shape, elements=st.integers(-1, 1)))
    elif kind == "any floats":
        conv = draw(arrays(float, shape, elements=st.floats(-10, 10)))
    elif kind == "few directions":
        few = draw(st.integers(1, 3))
        conv = np.tensordot(rng.normal(size=(shape[0], few)), rng.normal(size=(few, *shape[1:])), 1)
    elif kind == "graded":
        conv *= 10.0 ** rng.integers(-12, 1, size=shape[:2] + (1,) * axes)
    return filtered(conv, FILTERS[draw(st.sampled_from(list(FILTERS)[: None if axes == 1 else 6]))])


@st.composite
def networks(draw, axes):
    conv = draw(banks(axes))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    spatial = tuple(k + draw(st.sampled_from([0, 1, 2, 7])) for k in conv.shape[2:])
    linear = rng.normal(size=(len(conv), *spatial))
    kind = draw(st.sampled_from(["gaussian", "least", "small integers", "constant"]))
    if kind == "least":  # V is already the least for its predictor, so compression has nothing to gain
        z = np.fft.fftn(rng.normal(size=(conv.shape[1], *spatial)), axes=range(-axes, 0))
        linear = np.fft.ifftn(
            (np.fft.fftn(conv, spatial, axes=range(-axes, 0)).conj() * z).sum(axis=1), axes=range(-axes, 0)
        ).real
        size = np.abs(linear).max()
        if size > 1e-100:
            linear *= np.linalg.norm(conv / size) / np.linalg.norm(linear / size)
    elif kind == "small integers":
        linear = draw(arrays(float, linear.shape, elements=st.integers(-1, 1)))
    elif kind == "constant":
        linear[:] = 1
    return Network(conv, linear)


def assert_compressed(network, cost_slack=1e-10):
    small = network.compress()
    w, kernel = network.predictor, network.kernel_size
    rounding = 1e-14 * np.vdot(*(np.abs(a).reshape(len(a), -1).sum(axis=1) for a in (network.conv, network.linear)))
    assert np.abs(small.predictor - w).max() <= 1e-12 * np.abs(w).max() + rounding / w[0].size ** 0.5 + 1e-300
    assert small.cost <= network.cost * (1 + cost_slack) + 1e-300
    assert small.kernel_size == kernel
    partial = [k for k, d in zip(kernel, w.shape[1:], strict=True) if k < d]
    rank = rank_in_own_units(w)
    assert small.channels <= (max(1, rank * math.prod(partial) // max(partial)) if partial else 1)
    return small


def matrix_lags(bank):
    taps = bank.shape[2]
    return np.array([np.einsum("crk,csk->rs", bank[:, :, : taps - j], bank[:, :, j:]) for j in range(taps)])


@settings(max_examples=300)
@given(banks(1))
def test_merged_channels_have_the_same_matrix_spectrum(conv):
    merged = merge_channels(conv)
    assert merged.shape == (conv.shape[1], *conv.shape[1:])
    assert np.abs(matrix_lags(merged) - matrix_lags(conv)).max() <= 1e-10 * np.square(conv).sum() + 1e-300


@pytest.mark.parametrize("channels", [1, 2, 4, 30])
@pytest.mark.parametrize("name", ["none", "zero at -1", "box", "late"])
def test_singular_and_rank_deficient_spectra_are_matched_to_rounding(channels, name):
    conv = filtered(np.random.default_rng(0).normal(size=(channels, 4, 6)), FILTERS[name])
    assert np.abs(matrix_lags(merge_channels(conv)) - matrix_lags(conv)).max() <= 1e-14 * np.square(conv).sum()


def test_one_input_channel_gives_the_minimum_phase_kernel():
    assert merge_channels([[[1, 2]]]) == pytest.approx(np.array([[[2, 1]]]))


def test_merge_channels_refuses_images():
    with pytest.raises(ValueError, match=r"must be \(C, R, K\)"):
        merge_channels(np.ones((2, 1, 2, 2)))


@settings(max_examples=400)
@given(networks(1))
def test_a_signal_needs_rank_many_channels(network):
    assert_compressed(network)


@settings(max_examples=200)
@given(st.integers(2, 3).flatmap(networks))
def test_an_image_needs_one_slab_of_channels(network):
    assert_compressed(network)


@pytest.mark.parametrize(
    ("channels", "inputs", "kernel", "spatial"),
    [(300, 8, (64,), (100,)), (200, 1, (64,), (4096,)), (3, 1, (1024,), (4096,)), (200, 3, (8, 8), (32, 32))],
)
def test_hundreds_of_channels_and_long_kernels(channels, inputs, kernel, spatial):
    rng = np.random.default_rng(1)
    assert_compressed(Network(rng.normal(size=(channels, inputs, *kernel)), rng.normal(size=(channels, *spatial))))


@pytest.mark.parametrize("name", FILTERS)
def test_long_kernels_with_singular_spectra(name):
    rng = np.random.default_rng(2)
    conv = filtered(rng.normal(size=(3, 1, 80)), FILTERS[name])
    linear = np.fft.irfft(np.fft.rfft(conv[:, 0], 240).conj() * np.fft.rfft(rng.normal(size=240)))
    assert assert_compressed(Network(conv, linear * np.linalg.norm(conv) / np.linalg.norm(linear))).channels == 1


def test_the_rank_of_the_predictor_counts_not_that_of_the_kernels():
    rng = np.random.default_rng(3)
    mix = rng.normal(size=(5, 2))
    useful, idle = np.einsum("rs,csk->crk", mix, rng.normal(size=(6, 2, 3))), rng.normal(size=(4, 5, 3))
    linear = rng.normal(size=(10, 12))
    network = Network(np.concatenate([useful, idle, -idle]), np.concatenate([linear, linear[6:]]))
    assert assert_compressed(network).channels == 2


@pytest.mark.parametrize(
    "network",
    [
        Network(np.zeros((3, 2, 2)), np.ones((3, 5))),
        Network(np.ones((1, 2, 2)), np.zeros((1, 5))),
        Network([[[0.1, 0.7]], [[-0.3, -2.1]]], [[3, 6, 9], [1, 2, 3]]),
        Network([[[1, 1]]], [[1, -1, 1, -1]]),
    ],
)
def test_a_zero_predictor_gives_one_channel_of_zeros(network):
    small = network.compress()
    assert (small.channels, small.cost, small.kernel_size) == (1, 0, network.kernel_size)


@pytest.mark.parametrize(("first", "second"), [(1e150, 1e150), (1e-150, 1e-150), (1e150, 1e-150), (1e-150, 1)])
def test_extreme_scales(first, second):
    rng = np.random.default_rng(4)
    network = Network(first * rng.normal(size=(5, 2, 3)), second * rng.normal(size=(5, 8)))
    assert assert_compressed(network).channels == 2


@pytest.mark.parametrize("scale", [1e-150, 1, 1e150])
def test_realise_needs_only_the_kernels(scale):
    rng = np.random.default_rng(5)
    wide = Network(scale * rng.normal(size=(9, 2, 2, 3)), rng.normal(size=(9, 5, 6)))
    cost = 2 * np.linalg.norm(wide.conv) * np.linalg.norm(wide.linear)
    small = Network(*realise(wide.architecture, wide.conv, None, wide.predictor, cost))
    assert small.channels <= 4
    assert small.cost <= cost
    assert np.abs(small.predictor - wide.predictor).max() <= 1e-13 * scale


def test_weak_channels_are_dropped_without_a_factorisation():
    """The kernel of ones is optimal for a constant image, so the others only add cost."""
    noise = 1e-4 * np.random.default_rng(6).normal(size=(8, 1, 3, 3))
    linear = np.multiply.outer([0.5] + [1e-4] * 8, np.ones((6, 6)))
    network = Network(np.concatenate([np.ones((1, 1, 3, 3)), noise]), linear)
    assert assert_compressed(network).channels == 1
