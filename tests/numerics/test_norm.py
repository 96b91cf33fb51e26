import dataclasses
import json
import math
import os
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from numerics import NotConverged, NotRealizable, induced_norm, prox, solve_sdp, solve_sdp_dual
from numerics.solver import interior_point
from reports import strategies
from theory import check_certificate


@st.composite
def problems(draw):
    axes = draw(st.integers(1, 3))
    spatial = tuple(draw(st.integers(1, {1: 14, 2: 4, 3: 3}[axes])) for _ in range(axes))
    kernel = tuple(draw(st.integers(1, size if axes < 3 else min(size, 2))) for size in spatial)
    return draw(strategies.multichannel_signals(draw(st.integers(1, 3)), *spatial)), kernel


def predictor(family, shape):
    rng = np.random.default_rng(0)
    noise, axes = rng.standard_normal(shape), range(1, len(shape))
    radius = sum(np.meshgrid(*(np.fft.fftfreq(size) ** 2 for size in shape[1:]), indexing="ij"))
    tones = rng.permutation(radius.size).reshape(radius.shape) < 3
    gains = {
        "gaussian": 1.0,
        "smooth": np.exp(-200 * radius),
        "zero-mean": (radius > 0) / (radius + 1e-3),
        "tones": tones,
        "noisy tones": tones + 1e-7,
        "twelve decades": 10 ** (-12 * rng.random(radius.shape)),
    }
    if family in gains:
        return np.fft.ifftn(np.fft.fftn(noise, axes=axes) * gains[family], axes=axes).real
    return {
        "constant": np.ones(shape),
        "sparse": noise * (rng.random(shape) < 0.05),
        "nearly rank one": noise[:1] + 1e-9 * noise,
    }[family]


FAMILIES = ["gaussian", "smooth", "zero-mean", "tones", "noisy tones", "twelve decades"]
FAMILIES += ["constant", "sparse", "nearly rank one"]


def assert_attained(result, w, tol):
    assert result.lower <= result.value <= result.upper
    assert result.upper - result.lower <= tol * result.upper
    network = result.network()
    assert np.abs(network.predictor - w).max() <= 1e-12 * np.abs(w).max()
    assert result.lower * (1 - 1e-12) <= network.cost <= result.upper * (1 + 1e-10)
    assert network.channels <= max(1, len(w) * math.prod(result.kernel_size) // max(result.kernel_size))


@pytest.mark.parametrize("method", ["auto", "sdp"])
def test_stored_cases(cases, method):
    for case in json.loads((cases / "induced_norm.json").read_text()):
        result = induced_norm(case["w"], case["kernel_size"], channel_axis=case["channel_axis"], method=method)
        assert result.value == pytest.approx(case["value"], rel=1e-6), case["name"]
        assert result.network().cost == pytest.approx(case["value"], rel=2e-6), case["name"]
        enclosure = check_certificate(result.certificate())
        assert enclosure.upper - enclosure.lower <= 3e-6 * enclosure.upper


@settings(max_examples=60)
@given(problems())
def test_agrees_with_cvxpy(problem):
    w, kernel = problem
    ours, reference = induced_norm(w, kernel, channel_axis=0), solve_sdp_dual(w, kernel, channel_axis=0)
    assert ours.value == pytest.approx(reference.value, rel=1.1e-6, abs=0)


@settings(max_examples=150)
@given(problems(), st.sampled_from([1.0, 1e-150, 1e150]))
def test_meets_a_fine_tolerance_at_every_scale(problem, scale):
    w, kernel = problem
    w = w / (np.abs(w).max() or 1) * scale
    assert_attained(induced_norm(w, kernel, channel_axis=0, tol=1e-9), w, 1e-9)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("shape", "kernel"), [((1, 256), 16), ((3, 80), 6), ((1, 20, 17), (5, 4)), ((2, 9, 10), 3), ((1, 6, 7, 8), 2)]
)
def test_hard_spectra_meet_a_fine_tolerance(family, shape, kernel):
    w = predictor(family, shape)
    assert_attained(induced_norm(w, kernel, channel_axis=0, tol=1e-9), w, 1e-9)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("shape", "kernel"), [((1, 10007), 24), ((2, 64, 64), 3)])
def test_hard_spectra_meet_the_default_tolerance_in_lags_alone(family, shape, kernel):
    w = predictor(family, shape)
    assert_attained(induced_norm(w, kernel, channel_axis=0), w, 1e-6)


def test_the_dual_point_is_feasible_and_gives_the_lower_bound():
    w = predictor("smooth", (2, 6, 5))
    result = induced_norm(w, (3, 2), channel_axis=0)
    patches = np.array([np.roll(z, (-i, -j), (0, 1)).ravel() for z in result.dual for i, j in np.ndindex(3, 2)])
    assert np.linalg.norm(patches, 2) == pytest.approx(math.sqrt(30), rel=1e-12)
    assert 2 * np.vdot(result.dual, w) == pytest.approx(result.lower, rel=1e-12)


@pytest.mark.parametrize("family", ["gaussian", "sparse", "zero-mean"])
@pytest.mark.parametrize(("size", "taps"), [(512, 32), (20001, 8)])
def test_the_single_kernel_route_agrees_with_the_general_one(family, size, taps):
    w = predictor(family, (1, size))
    quick, general = induced_norm(w[0], taps, tol=1e-9), induced_norm(w, (1, taps), tol=1e-9)
    assert quick.value == pytest.approx(general.value, rel=1e-9)
    assert_attained(quick, w, 1e-9)


@pytest.mark.parametrize("size", [4200, 16385, 40001])
def test_a_long_signal_is_solved_on_its_first_lags(size):
    gaps, w = [], predictor("gaussian", (1, size))
    result = induced_norm(w[0], 8, tol=1e-9, progress=gaps.append)
    assert len(gaps) == 1
    assert_attained(result, w, 1e-9)
    assert 2 * np.vdot(result.dual, w) == pytest.approx(result.lower, rel=1e-12)
    assert float(check_certificate(result.certificate()).lower) == pytest.approx(result.value, rel=1e-9)


def test_a_near_singular_newton_step_falls_back():
    w = np.cos(np.pi * np.arange(12) / 3) + np.cos(np.pi * np.arange(12) / 2 + 1)
    assert induced_norm(w, 3).value == pytest.approx(solve_sdp_dual(w, 3).value, rel=2e-6)


def test_the_channel_axis_may_be_anywhere():
    w = predictor("gaussian", (3, 5, 4))
    last = induced_norm(np.moveaxis(w, 0, -1), (2, 3), channel_axis=-1)
    assert last.value == pytest.approx(induced_norm(w, (2, 3), channel_axis=0).value, rel=1e-12)
    assert last.predictor.shape == (5, 4, 3)
    np.testing.assert_allclose(last.network().predictor, w, atol=1e-12)


def test_zero_has_one_channel_of_zeros():
    result = induced_norm(np.zeros((2, 5)), 3, channel_axis=0)
    assert (result.value, result.network().channels, result.network().cost) == (0, 1, 0)
    assert check_certificate(result.certificate()).upper == 0


def test_a_chosen_number_of_channels():
    cross = induced_norm([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 2, tol=1e-9)
    assert [cross.network(c).channels for c in (1, 2, 5)] == [1, 2, 5]
    assert [cross.network(c).cost for c in (1, 2, 5)] == pytest.approx([8 * math.sqrt(2), 32 / 3, 32 / 3], rel=1e-8)
    with pytest.raises(NotRealizable, match="rank"):
        induced_norm(np.eye(3), 1, channel_axis=0).network(channels=2)
    with pytest.raises(ValueError, match="channels=0"):
        cross.network(0)


def test_results_are_frozen_picklable_and_own_their_data():
    w = np.array([1.0, 2, 3, 5, 8])
    result = induced_norm(w, 2)
    w[:] = 0
    copy = pickle.loads(pickle.dumps(result))
    assert copy.network().predictor[0] == pytest.approx([1, 2, 3, 5, 8])
    assert repr(copy) == repr(result)
    assert repr(copy).startswith("InducedNorm(value=")
    with pytest.raises(dataclasses.FrozenInstanceError):
        copy.lower = 0
    with pytest.raises(ValueError, match="read-only"):
        copy.predictor[0] = 0


def test_a_missed_tolerance_raises_with_a_valid_bracket(monkeypatch):
    w = predictor("smooth", (1, 6, 6))[0] * 1e9
    value = induced_norm(w, 3).value
    monkeypatch.setattr(interior_point, "_MAX_STEPS", 2)
    with pytest.raises(NotConverged, match="short of tol") as caught:
        induced_norm(w, 3)
    assert 0 < caught.value.lower < value < caught.value.upper < math.inf


def test_progress_reports_a_falling_gap():
    gaps = []
    induced_norm(predictor("smooth", (1, 6, 6))[0], 3, progress=gaps.append)
    assert len(gaps) > 2
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] <= 1e-6


@pytest.mark.parametrize(
    ("w", "arguments", "message"),
    [
        ([1, math.nan], {}, r"w\[1\] is nan"),
        ([], {}, "empty"),
        ([1j, 2], {}, "complex"),
        ([[1, 2], [3]], {}, "rectangular"),
        (["1", "2"], {}, "real numbers"),
        (3.0, {}, "at least one spatial axis"),
        ([1, 2], {"kernel_size": 3}, "must not exceed"),
        ([1, 2], {"kernel_size": 0}, "at least 1"),
        ([1, 2], {"kernel_size": 1.5}, "integer"),
        ([1, 2], {"kernel_size": (1, 1)}, "one size for each axis"),
        (np.ones((3, 8)), {"kernel_size": 4}, "channel_axis"),
        (np.ones((3, 8)), {"channel_axis": 2}, "not an axis"),
        ([1, 2], {"tol": 0}, "tol=0"),
        ([1, 2], {"tol": math.nan}, "tol=nan"),
        ([1, 2], {"method": "fast"}, "method='fast'"),
        ([1e308, 1e308], {}, "float64's range"),
        (np.ones((2000, 2000)), {"kernel_size": 40, "stride": 8}, "GiB of memory"),
        (np.ones(8), {"kernel_size": 3, "padding": 2**29}, "positions, past the limit"),
    ],
)
def test_bad_input_is_named(w, arguments, message):
    with pytest.raises(ValueError, match=message):
        induced_norm(w, **{"kernel_size": 1, **arguments})


@pytest.mark.parametrize("kernel", [2, 3, 4])
def test_inputs_that_are_shifts_of_one_another(kernel):
    # Each mixture of these inputs vanishes, to rounding, at some frequency.
    signal = np.array([3.2938458809674027, -0.00512548347011072, 0.5275655198334265, 146.24773966822747])
    w = np.array([signal, np.roll(signal, 2)])
    assert_attained(induced_norm(w, kernel, channel_axis=0), w, 1e-6)


def test_blas_threads_are_limited_during_a_solve_and_restored_after_it():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    during = set()
    with threadpool_limits(2, user_api="blas"):
        before = threads()
        induced_norm(predictor("smooth", (1, 6, 6))[0], 3, progress=lambda _: during.update(threads()))
        assert threads() == before
    assert during <= {1}


def test_concurrent_solves_leave_the_blas_threads_as_they_were():
    script = """
from concurrent.futures import ThreadPoolExecutor
import numpy, numerics, threadpoolctl
before, w = threadpoolctl.threadpool_info(), numpy.random.default_rng(0).normal(size=(6, 6))
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda i: numerics.induced_norm(w, 2 + i % 3), range(60)))
print(threadpoolctl.threadpool_info() == before)
"""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "True"


def test_calls_from_several_threads_give_what_they_give_alone():
    w = predictor("gaussian", (2, 8))
    calls = [
        lambda: induced_norm(w, 3, channel_axis=0).network().cost,
        lambda: induced_norm(w, 3, channel_axis=0, padding="same").network().cost,
        lambda: solve_sdp(w, 3, channel_axis=0, solver="SCS").value,
        lambda: solve_sdp_dual(w[0], 3).one_channel_network().cost,
        lambda: prox(w, 3, 0.1, channel_axis=0, stride=2).sum(),
    ]
    alone, filters = [call() for call in calls], list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda call: call(), calls * 4)) == pytest.approx(alone * 4, rel=1e-9)
    assert warnings.filters == filters


def test_a_tensor_that_needs_a_gradient_is_warned_of():
    torch = pytest.importorskip("torch")
    with pytest.warns(UserWarning, match="training.induced_norm"):
        assert float(induced_norm(torch.tensor([3.0, 0, 4, 0], requires_grad=True), 1)) == pytest.approx(20)


def test_input_channels_that_nearly_cancel_meet_a_fine_tolerance():
    w = np.reshape(
        [
            [-0.11551559991847823, -0.06103255544333661, -0.11551609565601906, -0.06103250919119785],
            [-0.14653682622097197, 0.1358291744764153, -0.14653649231485066, 0.13582918189403712],
            [0.10921694360317162, 0.05770445488251878, 0.10921680585022506, 0.05770442840234113],
            [0.13854599308834575, -0.1284226573749683, 0.1385459811488167, -0.12842255320617746],
        ],
        (2, 2, 2, 2),
    )
    assert_attained(induced_norm(w, (1, 2, 1), channel_axis=0, tol=1e-9), w, 1e-9)
