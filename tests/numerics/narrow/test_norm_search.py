import numpy as np
import pytest

from numerics import Network, NotRealizable, induced_norm
from numerics.channels.shift_rank import require_rank_condition
from numerics.fourier import half_spectrum
from numerics.narrow.kernel_fit import KernelFit

CROSS = [[[0, 1, 0], [1, 0, 1], [0, 1, 0]]]


def search(w, kernel, channels):
    result = induced_norm(w, kernel, channel_axis=0, max_leaves=1)
    network = result.network(channels)
    assert network.channels == channels
    assert np.abs(network.predictor - w).max() <= 1e-11 * np.abs(w).max()
    assert network.cost >= result.lower * (1 - 1e-11)
    return network


@pytest.mark.parametrize(
    ("w", "optimum"),
    [
        (CROSS, 8 * 2**0.5),
        ([[[3, 0, 1, 0], [-1, 2, 1, 2], [1, 0, 3, 0], [1, 2, -1, 2]]], 32 * 2**0.5),
        ([[1, 1, 0], [0, 1, 1]], 4 * 3**0.5),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-150, 1e150])
def test_known_one_channel_optima(w, optimum, scale):
    assert search(scale * np.array(w), 2, 1).cost / scale == pytest.approx(optimum, rel=1e-10)


def test_the_search_is_deterministic():
    w = np.random.default_rng(0).normal(size=(1, 6, 6))
    assert np.array_equal(search(w, 3, 1).conv, search(w, 3, 1).conv)


@pytest.mark.parametrize(
    ("shape", "kernel", "channels"),
    [((3, 32), (3,), 1), ((3, 32), (3,), 2), ((3, 8), (4,), 1), ((3, 8, 8), (2, 3), 1), ((1, 5, 4, 3), (2, 2, 2), 1)],
)
def test_a_planted_network_is_matched_or_beaten(shape, kernel, channels):
    rng = np.random.default_rng(1)
    conv, linear = rng.normal(size=(channels, shape[0], *kernel)), rng.normal(size=(channels, *shape[1:]))
    found = search(Network(conv, linear).predictor, kernel, channels)
    assert found.cost <= 2 * np.linalg.norm(conv) * np.linalg.norm(linear) * (1 + 1e-9)


@pytest.mark.parametrize(("inputs", "length", "kernel", "channels"), [(2, 5, 3, 1), (3, 8, 3, 2), (5, 6, 3, 2)])
def test_generic_predictors_are_realised_at_the_threshold(inputs, length, kernel, channels):
    search(np.random.default_rng(2).normal(size=(inputs, length)), kernel, channels)


@pytest.mark.parametrize("faint", ["rows", "frequencies"])
def test_faint_parts_of_a_predictor_are_realised_too(faint):
    w = np.random.default_rng(6).normal(size=(3, 30))
    smooth = np.fft.irfft(np.fft.rfft(w) * np.exp(-(np.arange(16) ** 2) / 10))
    search(w * [[1], [1e-5], [1e-9]] if faint == "rows" else smooth, 8, 2)


def test_the_rank_condition_is_the_generic_threshold_in_one_dimension():
    rng = np.random.default_rng(3)
    for length, inputs, kernel, channels in np.ndindex(11, 6, 5, 5):
        if 1 <= kernel <= length and 1 <= channels < min(inputs, length):
            whole, rest = divmod(length, inputs)
            w = rng.normal(size=(inputs, length))
            if channels * (kernel - 1 + whole) + min(rest, channels) >= length:
                require_rank_condition(w, (kernel,), channels)
            else:
                with pytest.raises(NotRealizable, match="rank condition"):
                    require_rank_condition(w, (kernel,), channels)


@pytest.mark.parametrize(("shape", "kernel", "channels"), [((3, 32), 3, 2), ((3, 16, 16), 3, 2), ((3, 50_000), 4, 2)])
def test_the_error_names_the_rank_condition(shape, kernel, channels):
    with pytest.raises(NotRealizable, match=f"rank condition.* at least {channels + 1} channels"):
        search(np.random.default_rng(4).normal(size=shape), kernel, channels)


def test_a_failed_search_is_not_called_impossible():
    with pytest.raises(NotRealizable, match="only a failed search"):
        induced_norm([1, 0, 0, 1], 2, stride=2, channels=1)


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_the_gradient_matches_differences(channels):
    rng = np.random.default_rng(5)
    fit = KernelFit(half_spectrum(rng.normal(size=(3, 4, 6)), (4, 6)), (4, 6))
    start, direction = rng.normal(size=(2, 1, channels, 3, 2, 2))
    ahead, behind = (fit.costs(start + step * direction, 0.5)[0][0] for step in (1e-6, -1e-6))
    assert np.vdot(fit.costs(start, 0.5)[1], direction) == pytest.approx((ahead - behind) / 2e-6, rel=1e-6)
