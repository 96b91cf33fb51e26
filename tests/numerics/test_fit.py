import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics import InvalidInput, NotConverged, dual_norm, fit, induced_norm, max_margin
from numerics.learning import solving
from tests.numerics.geometries import architectures
from tests.numerics.references import realisable_task, reference_value
from theory import check_certificate
from theory.architecture import Architecture

PENALISED = ["squared", "logistic", "hinge"]
LOSSES = [*PENALISED, "interpolate"]


def task(a, samples, seed, loss, bias):
    """Return noisy data and both classes where the loss allows them, and whole numbers that can be interpolated."""
    x, f = realisable_task(a, samples, seed, bias)
    if loss == "interpolate":
        x, w = np.round(4 * x), np.round(3 * realisable_task(a, 1, seed + 1)[0][0]) * (a.coverage() > 0)
        return x, np.tensordot(x, w, w.ndim) + 5 * bias
    f = f + np.random.default_rng(seed + 1).normal(size=samples)
    return x, f if loss == "squared" else np.where(f > np.median(f), 1.0, -1.0)


def solve(x, y, a, loss, penalty=0.01, **options):
    penalty = None if loss == "interpolate" else penalty
    return fit(x, y, a.kernel_size, loss=loss, penalty=penalty, channel_axis=1, **a.keywords, **options)


def objective(result, x, y):
    f, cost = result.predict(x), result.norm
    if result.loss == "interpolate":
        np.testing.assert_allclose(f, y, atol=1e-9 * np.abs(y).max())
        return cost
    losses = {"squared": (f - y) ** 2, "logistic": np.logaddexp(0, -y * f), "hinge": np.maximum(1 - y * f, 0)}
    return losses[result.loss].mean() + result.penalty * cost


def assert_proved(result, tol):
    proof = check_certificate(result.certificate())
    assert proof.upper - proof.lower <= 3 * tol * proof.upper
    assert float(proof.upper) == pytest.approx(result.value, rel=3 * tol)


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=12)
@given(architectures(2), st.integers(2, 14), st.integers(0, 2**32), st.booleans(), st.sampled_from([1, 0.03, 0.003]))
def test_agrees_with_the_nuclear_norm_in_cvxpy(loss, a, samples, seed, bias, penalty):
    x, y = task(a, samples, seed, loss, bias)
    expected = reference_value(x, y, a, loss, penalty, bias)
    assert solve(x, y, a, loss, penalty, bias=bias).value == pytest.approx(expected, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=20)
@given(
    architectures(),
    st.integers(2, 40),
    st.integers(0, 2**32),
    st.booleans(),
    st.sampled_from([1, 1e-2, 1e-6]),
    st.sampled_from([1e-6, 1e-9]),
)
def test_the_predictor_network_and_certificate_fit_together(loss, a, samples, seed, bias, penalty, tol):
    x, y = task(a, samples, seed, loss, bias)
    result = solve(x, y, a, loss, penalty, bias=bias, tol=tol)
    assert result.upper - result.lower <= tol * result.upper
    assert objective(result, x, y) == pytest.approx(result.value, rel=2 * tol)
    np.testing.assert_allclose(result.network().predictor, result.predictor, atol=1e-9 * np.abs(result.predictor).max())
    assert bias or result.bias == 0
    assert_proved(result, tol)


@pytest.mark.parametrize("loss", PENALISED)
@pytest.mark.parametrize("shape", [(1, 15), (1, 5, 6), (3, 4, 5), (2, 3, 4, 3)])
def test_many_samples_in_waves_reach_the_value_that_they_do_in_pixels(loss, shape, monkeypatch):
    a = Architecture.of(shape, 2)
    x, y = task(a, 5 * math.prod(shape), 0, loss, True)
    expected = solve(x, y, a, loss, bias=True).value
    monkeypatch.setattr(solving, "_SPARSE_FEATURES", 0)
    monkeypatch.setattr(solving, "_FEW_KERNELS_WORK", {"bounded": 0, "unbounded": 0})
    monkeypatch.setattr(solving.Learner, "_forms", lambda *_: ["squared"])
    monkeypatch.setattr(solving.Learner, "_interior_point_attempts", lambda *_: ())
    result = solve(x, y, a, loss, bias=True)
    assert result.value == pytest.approx(expected, rel=2e-6)
    assert_proved(result, 1e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("shape", "samples", "keywords"),
    [
        ((2, 6, 6), 30, {}),
        ((2, 5, 5), 90, {"padding": "same"}),
        ((2, 6, 6), 30, {"padding": "valid", "stride": 2}),
        ((2, 48), 60, {"padding": "full", "dilation": 2}),
    ],
)
def test_a_few_kernels_alone_reach_the_interior_points_value(loss, shape, samples, keywords, monkeypatch):
    a = Architecture.of(shape, 4, **keywords)
    x, y = task(a, min(samples, 30) if loss == "interpolate" else samples, 0, loss, True)
    monkeypatch.setattr(solving, "_FEW_KERNELS_WORK", {"bounded": math.inf, "unbounded": math.inf})
    expected = solve(x, y, a, loss, bias=True).value
    monkeypatch.setattr(solving, "_FEW_KERNELS_WORK", {"bounded": 0, "unbounded": 0})
    monkeypatch.setattr(solving, "_CHEAP_QR", 0)
    monkeypatch.setattr(solving.Learner, "_interior_point_attempts", lambda *_: ())
    result = solve(x, y, a, loss, bias=True, tol=1e-8)
    assert result.value == pytest.approx(expected, rel=1e-6)
    assert_proved(result, 1e-8)


@pytest.mark.parametrize("loss", PENALISED)
@pytest.mark.parametrize(("kernel", "work"), [(8, math.inf), (8, 0), (48, 0)], ids=["interior", "few kernels", "full"])
def test_a_path_gives_each_penaltys_fit_in_fewer_steps(loss, kernel, work, monkeypatch):
    monkeypatch.setattr(solving, "_FEW_KERNELS_WORK", {"bounded": work, "unbounded": work})
    a = Architecture.of((1, 48), kernel)
    x, y = task(a, 30, 0, loss, True)
    penalties, warm, cold = [0.008, 50, 0.005, 0.01, 0.006, 0.005], [], []
    path = solve(x, y, a, loss, penalties, bias=True, progress=warm.append)
    alone = {penalty: solve(x, y, a, loss, penalty, bias=True, progress=cold.append) for penalty in set(penalties)}
    assert [each.penalty for each in path] == penalties
    assert [each.value for each in path] == pytest.approx([alone[penalty].value for penalty in penalties], rel=1e-6)
    assert len(warm) < len(cold)


@pytest.mark.parametrize("loss", PENALISED)
@pytest.mark.parametrize("bias", [False, True])
def test_the_predictor_is_zero_from_the_dual_norm_of_the_gradient_up(loss, bias):
    a = Architecture.of((1, 9), 3)
    x, y = task(a, 10, 0, loss, bias)
    slopes = {"squared": 2 * (y - bias * y.mean()), "logistic": y / 2, "hinge": y}[loss]
    threshold = dual_norm(np.tensordot(slopes, x, 1) / len(x), 3, channel_axis=0)
    above, below = solve(x, y, a, loss, [1.001 * threshold, 0.99 * threshold], bias=bias, tol=1e-9)
    assert above.norm == above.network().cost == 0
    assert not above.predictor.any()
    assert below.norm > 1e-4
    assert_proved(above, 1e-9)


def test_small_penalties_tend_to_the_margin_and_the_interpolant():
    a = Architecture.of((1, 16), 4)
    x, f = realisable_task(a, 10, 0)
    hard = max_margin(x, np.sign(f), 4, channel_axis=1).value
    assert solve(x, np.sign(f), a, "hinge", 1e-12).value == pytest.approx(1e-12 * hard, rel=2e-6)
    assert solve(x, f, a, "squared", 1e-12).norm == pytest.approx(solve(x, f, a, "interpolate").value, rel=2e-6)


def test_interpolating_a_basis_gives_the_norm():
    w = np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
    result = fit(np.vstack([np.eye(8), np.ones(8)]), [*w, w.sum()], 3, loss="interpolate")
    assert result.value == pytest.approx(induced_norm(w, 3).value, rel=2e-6)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bias", [False, True])
def test_a_timestamp_among_the_features(loss, bias):
    a = Architecture.of((1, 12), 3)
    x, y = task(a, 10, 0, loss, bias)
    x[:, 0, 5] = 1.7e12 + 86_400_000 * np.arange(10)
    result = solve(x, y, a, loss, bias=bias)
    assert objective(result, x, y) == pytest.approx(result.value, rel=2e-6)
    assert_proved(result, 1e-6)


@pytest.mark.parametrize("scale", [2.0**-300, 2.0**300])
def test_the_units_of_the_data_do_not_matter(scale):
    a = Architecture.of((1, 8), 3)
    x, y = task(a, 12, 0, "squared", True)
    plain = solve(x, y, a, "squared", bias=True)
    assert solve(x * scale, y, a, "squared", 0.01 * scale, bias=True).value == pytest.approx(plain.value, rel=2e-6)
    assert solve(x, y + 1e9, a, "squared", bias=True).value == pytest.approx(plain.value, rel=1e-5)


@pytest.mark.parametrize(("loss", "y", "bias"), [("squared", 2.5, 2.5), ("interpolate", 2.5, 2.5), ("hinge", -1, -1)])
def test_a_bias_alone_fits_constant_targets(loss, y, bias):
    result = solve(np.eye(3)[:, None], [y] * 3, Architecture.of((1, 3), 2), loss, bias=True)
    assert (result.lower, result.upper, result.bias) == (0, 0, bias)
    assert check_certificate(result.certificate()).upper == 0


def test_a_fit_keeps_the_samples_layout_and_pickles():
    x = np.random.default_rng(0).normal(size=(8, 4, 5, 3))
    result = fit(x, ["no", "yes"] * 4, 2, loss="Logistic", penalty=1e-3, bias=True, channel_axis=-1)
    result = pickle.loads(pickle.dumps(result))
    assert (np.sign(result.predict(x)) == [-1, 1] * 4).all()
    assert result.predict(x[0]) == pytest.approx(result.network()(np.moveaxis(x[0], -1, 0)))
    assert "loss='logistic'" in repr(result)
    with pytest.raises(InvalidInput, match=r"those of a sample, \(4, 5, 3\)"):
        result.predict(x.reshape(8, -1))


def test_threads_get_the_answers_of_one():
    a = Architecture.of((1, 12), 3, padding="same")
    jobs = [(*task(a, 12, seed, loss, False), a, loss, [0.1, 0.01]) for seed in range(2) for loss in PENALISED]
    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(lambda job: solve(*job)[1].value, jobs))
    assert values == pytest.approx([solve(*job)[1].value for job in jobs], rel=1e-12)


def test_a_missed_tolerance_carries_a_true_bracket(monkeypatch):
    a = Architecture.of((1, 12), 3)
    x, y = task(a, 12, 0, "hinge", False)
    value = solve(x, y, a, "hinge").value
    monkeypatch.setattr("numerics.solver.interior_point._MAX_STEPS", 3)
    monkeypatch.setattr("numerics.solver.few_kernels._MAX_STEPS", 1)
    with pytest.raises(NotConverged) as caught:
        solve(x, y, a, "hinge")
    assert 0 < caught.value.lower < value < caught.value.upper < math.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"penalty": None}, "give a positive penalty"),
        ({"penalty": -1}, "must be positive"),
        ({"penalty": [1, 0]}, "must be positive"),
        ({"penalty": math.nan}, "finite"),
        ({"penalty": []}, "empty"),
        ({"penalty": "0.1"}, "real numbers"),
        ({"penalty": [[1, 2]]}, "a number or a sequence"),
        ({"penalty": 1e-200}, "out of all proportion"),
        ({"loss": "huber"}, "choose from squared"),
        ({"loss": "interpolate"}, "leave it out"),
        ({"loss": "hinge", "y": [0.1, 0.2, 0.3]}, "labels of two classes, but y has 3 distinct"),
        ({"loss": "logistic", "y": [1, 1, 1], "bias": True}, "no minimiser"),
        ({"y": ["a", "b", "a"]}, "real numbers"),
        ({"y": [1, math.nan, 2]}, r"y\[1\] is nan"),
        ({"y": [1, 2]}, "one target for each of the 3"),
        ({"x": [[1, 2], [3, math.nan], [0, 0]]}, r"x\[1, 1\] is nan"),
        ({"loss": "interpolate", "penalty": None, "x": [[1, 0], [0, 1], [1, 1]]}, "cannot be interpolated"),
        ({"loss": "interpolate", "penalty": None, "x": np.ones((3, 2)), "bias": True}, "cannot be interpolated"),
        ({"loss": "interpolate", "penalty": None, "kernel_size": 1, "stride": 2}, "cannot be interpolated"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        fit(**{"x": np.eye(3), "y": [1, 2, 4], "kernel_size": 2, "loss": "squared", "penalty": 0.1, **arguments})
