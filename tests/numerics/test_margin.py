import math
import pickle

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics import (
    InvalidInput,
    NotSeparable,
    dual_norm,
    fourier_l1_margin,
    induced_norm,
    l2_margin,
    max_margin,
    preprocess,
)
from numerics.learning import separability
from tests.numerics.geometries import architectures
from tests.numerics.references import realisable_task, reference_value
from theory import check_certificate


def separable(shape, samples, seed=0):
    rng = np.random.default_rng(seed)
    x, w = rng.standard_normal((samples, *shape)), rng.standard_normal(shape)
    return x, np.where(np.tensordot(x, w, w.ndim) > 0, 1, -1), w / np.linalg.norm(w)


def margins(x, y, w):
    return y * np.tensordot(x, w, w.ndim)


def paper_sdp(x, y, kernel):
    """The least trace of Z = [U; V][U; V]^T under the margin constraints, written in the signal domain."""
    axes, pixels = tuple(range(2, x.ndim)), x[0, 0].size
    shifts = [np.roll(x, [-k for k in tap], axes).reshape(*x.shape[:2], pixels) for tap in np.ndindex(kernel)]
    patches = np.concatenate(shifts, axis=1) / math.sqrt(pixels)
    side = patches.shape[1]
    z = cp.Variable((side + pixels, side + pixels), PSD=True)
    outputs = patches.reshape(len(x), -1) @ cp.vec(z[:side, side:], order="C")
    return cp.Problem(cp.Minimize(cp.trace(z)), [cp.multiply(y, outputs) >= 1]).solve(solver="CLARABEL")


@st.composite
def tasks(draw):
    axes = draw(st.integers(1, 3))
    spatial = tuple(draw(st.integers(1, {1: 9, 2: 3, 3: 2}[axes])) for _ in range(axes))
    kernel = tuple(draw(st.integers(1, size)) for size in spatial)
    x, y, _ = separable((draw(st.integers(1, 2)), *spatial), draw(st.integers(1, 12)), draw(st.integers(0, 2**32)))
    return x, y, kernel


@settings(max_examples=30)
@given(tasks())
def test_agrees_with_the_papers_sdp(task):
    x, y, kernel = task
    assert max_margin(x, y, kernel, channel_axis=1).value == pytest.approx(paper_sdp(x, y, kernel), rel=1e-5)


@settings(max_examples=80)
@given(tasks(), st.sampled_from([1.0, 1e-150, 1e150]), st.sampled_from([0.1, 1e-6, 1e-9]))
def test_the_predictor_network_and_certificate_fit_together(task, scale, tol):
    x, y, kernel = task
    x = x * scale
    result = max_margin(x, y, kernel, channel_axis=1, tol=tol)
    assert result.upper - result.lower <= tol * result.upper
    assert margins(x, y, result.predictor).min() == pytest.approx(1, abs=1e-10)
    assert induced_norm(result.predictor, kernel, channel_axis=0, tol=1e-9).lower <= result.upper
    assert result.network().cost <= result.upper * (1 + 1e-10)
    assert (y * result.network()(x)).min() == pytest.approx(1, abs=1e-9)
    enclosure = check_certificate(result.certificate())
    assert enclosure.upper - enclosure.lower <= 3 * tol * enclosure.upper


def test_the_norm_of_a_max_margin_predictor_meets_a_fine_tolerance():
    # Its spectrum is within 1e-7 of sparse, so Newton's matrix has to be factored through its square root.
    x, y, _ = separable((2, 3, 2), 3, seed=3)
    result = max_margin(x, y, (1, 2), channel_axis=1)
    norm = induced_norm(result.predictor, (1, 2), channel_axis=0, tol=1e-9)
    assert result.lower <= norm.value <= result.upper


@pytest.mark.parametrize(
    ("recipe", "size", "optimum"),
    [
        ("mnist", 1, 9.316647),
        ("mnist", 3, 4.113654),
        ("mnist", 8, 2.933629),
        ("mnist", 16, 2.486562),
        ("mnist", 28, 2.095713),
    ],
)
def test_optima_on_real_images_are_certified(paper_task, recipe, size, optimum):
    result = max_margin(*paper_task(recipe), size, channel_axis=1)
    assert result.value == pytest.approx(optimum, rel=1e-6)
    enclosure = check_certificate(result.certificate())
    assert [float(enclosure.lower), float(enclosure.upper)] == pytest.approx([optimum, optimum], rel=2e-6)


@pytest.mark.parametrize(("size", "optimum"), [(1, 215.8703), (3, 154.8174), (8, 130.7326)])
def test_optima_on_colour_images(paper_task, size, optimum):
    assert max_margin(*paper_task("cifar10"), size, channel_axis=1).value == pytest.approx(optimum, rel=1e-6)


@settings(max_examples=30)
@given(architectures(2), st.integers(1, 14), st.integers(0, 2**32), st.booleans())
def test_every_architecture_agrees_with_the_nuclear_norm_in_cvxpy(a, samples, seed, bias):
    x, f = realisable_task(a, samples, seed, bias)
    y = np.where(f > 0, 1, -1)
    if not f.any():
        with pytest.raises(NotSeparable):
            max_margin(x, y, a.kernel_size, channel_axis=1, **a.keywords)
        return
    result = max_margin(x, y, a.kernel_size, channel_axis=1, bias=bias, tol=1e-9, **a.keywords)
    assert result.value == pytest.approx(reference_value(x, y, a, "margin", bias=bias), rel=1e-5, abs=1e-7)
    assert (y * (result.network()(x))).min() == pytest.approx(1, abs=1e-7)
    assert result.alpha.sum() == pytest.approx(result.lower)
    enclosure = check_certificate(result.certificate())
    assert enclosure.upper - enclosure.lower <= 3e-9 * enclosure.upper


def test_a_free_bias_is_not_a_constant_feature():
    result = max_margin([[1, 1, 1, 1], [2, 2, 2, 2]], [-1, 1], 2, bias=True, tol=1e-10)
    assert (result.value, result.bias) == pytest.approx((2 * math.sqrt(2), -3))
    np.testing.assert_allclose(result.alpha, [math.sqrt(2)] * 2)
    np.testing.assert_allclose(result.predict([[1, 1, 1, 1], [3, 3, 3, 3]]), [-1, 3])


def test_a_bias_alone_separates_one_class():
    result = max_margin(np.eye(3), [-1, -1, -1], 2, bias=True)
    assert (result.upper, result.bias, result.support.size) == (0, -1, 0)


@pytest.mark.parametrize(
    ("x", "optimum"), [([[1, 1.7e12], [-1, 1.7e12]], 2 * math.sqrt(2)), ([[1.7e9, 1], [1.7e9 + 86400, 1]], 111306.67)]
)
def test_timestamps_with_known_optima(x, optimum):
    for solve in (max_margin(x, [1, -1], 1, tol=1e-9), l2_margin(x, [1, -1], tol=1e-9)):
        assert solve.value == pytest.approx(optimum, rel=1e-7)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(("size", "samples"), [(1.7e9, 40), (1.7e12, 6), (1.7e18, 40)])
@pytest.mark.parametrize("keywords", [{"kernel_size": 3}, {"kernel_size": 10}, {"kernel_size": 3, "padding": "same"}])
def test_large_features_cost_no_digits(keywords, size, samples, bias):
    x, y, _ = separable((8,), samples)
    times = size * (1 + np.random.default_rng(1).uniform(0, 0.01, (samples, 2)))
    x = np.column_stack([x[:, :3], times, x[:, 3:]])
    result = max_margin(x, y, **keywords, bias=bias, tol=1e-8)
    assert (y * result.predict(x)).min() == pytest.approx(1, abs=1e-10)
    enclosure = check_certificate(result.certificate())
    assert [float(enclosure.lower), float(enclosure.upper)] == pytest.approx([result.value] * 2, rel=3e-8)


def test_a_kernel_past_4096_weights():
    x, y, _ = separable((66, 66), 6)
    result = max_margin(x, y, 65, tol=1e-3)
    assert max_margin(x, y, 66).lower <= result.upper
    assert result.network().cost == pytest.approx(result.upper, rel=1e-3)
    assert margins(x, y, result.predictor).min() == pytest.approx(1)
    assert dual_norm(np.tensordot(result.alpha * y, x, 1), 65) == pytest.approx(1)


@pytest.mark.parametrize("kernel", [1, 3, 16])
def test_the_support_vectors_alone_give_the_same_value(kernel):
    x, y, _ = separable((16,), 60)
    result = max_margin(x, y, kernel)
    found = margins(x, y, result.predictor)
    assert result.support.tolist() == np.flatnonzero(found < 1.001).tolist()
    assert max_margin(x[result.support], y[result.support], kernel).value == pytest.approx(result.value, rel=2e-6)


def test_the_support_is_right_when_the_start_is_already_optimal():
    assert max_margin([[1.0], [1.2], [-3.0]], [1, 1, -1], 1).support.tolist() == [0]


@pytest.mark.parametrize("width", [1e-3, 1e-5, 1e-7])
@pytest.mark.parametrize("kernel", [2, 6])
def test_thin_margins(width, kernel):
    x, y, w = separable((2, 6), 100)
    x += np.multiply.outer(y * width - np.tensordot(x, w, 2), w)
    result = max_margin(x, y, kernel, channel_axis=1)
    assert result.value == pytest.approx(induced_norm(w / width, kernel, channel_axis=0).value, rel=2e-6)


def test_samples_of_very_different_lengths_and_repeated_samples():
    x, y, _ = separable((12,), 40)
    x *= 10 ** np.random.default_rng(1).uniform(-6, 6, (40, 1))
    once, thrice = max_margin(x, y, 4), max_margin(np.vstack([x, x, -x]), np.hstack([y, y, -y]), 4)
    assert thrice.value == pytest.approx(once.value, rel=2e-6)
    assert float(check_certificate(once.certificate()).lower) == pytest.approx(once.value, rel=2e-6)


def test_a_working_set_gives_the_same_answer(monkeypatch):
    x, y, _ = separable((10,), 400)
    whole = max_margin(x, y, 3)
    monkeypatch.setattr(separability, "BATCH", 16)
    partial = max_margin(x, y, 3)
    assert partial.value == pytest.approx(whole.value, rel=2e-6)
    assert partial.support.tolist() == whole.support.tolist()
    assert float(check_certificate(partial.certificate()).upper) == pytest.approx(whole.value, rel=2e-6)


@pytest.mark.parametrize("names", [(0, 1), (False, True), (3.5, 7), ("automobile", "dog"), (-9, -2)])
def test_the_larger_of_any_two_labels_is_positive(names):
    x, y, _ = separable((6,), 9)
    result = max_margin(x, [names[int(label > 0)] for label in y], 2)
    assert margins(x, y, result.predictor).min() == pytest.approx(1)


def test_the_predictor_has_a_samples_layout_and_the_result_pickles():
    x, y, _ = separable((4, 5, 3), 10)
    result = pickle.loads(pickle.dumps(max_margin(x, y, 2, channel_axis=-1)))
    assert result.predictor.shape == (4, 5, 3)
    assert margins(x, y, result.predictor).min() == pytest.approx(1)
    np.testing.assert_allclose(result.network().predictor, np.moveaxis(result.predictor, -1, 0), atol=1e-12)
    assert "of 10 samples" in repr(result)


def test_the_comparison_predictors_agree_with_cvxpy():
    x, y, _ = separable((2, 6), 10)
    w = cp.Variable((2, 6))
    feasible = [cp.multiply(y, x.reshape(10, -1) @ cp.vec(w, order="C")) >= 1]
    spectrum = w @ np.fft.fft(np.eye(6), norm="ortho")
    for solve, norm in ((l2_margin, math.sqrt(6) * cp.norm(w, "fro")), (fourier_l1_margin, cp.sum(cp.abs(spectrum)))):
        result = solve(x, y, channel_axis=1)
        assert result.value == pytest.approx(cp.Problem(cp.Minimize(2 * norm), feasible).solve("CLARABEL"), rel=2e-6)
        w.value = np.array(result.predictor)
        assert 2 * norm.value == pytest.approx(result.value, rel=2e-6)
        assert margins(x, y, result.predictor).min() == pytest.approx(1)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([[1, 2], [1, 2]], [0, 1]),
        ([[1, 2], [0, 0]], [0, 1]),
        ([[1, 1], [-1, -1], [1, -1], [-1, 1]], [1, 1, 0, 0]),
        ([[1, 0], [2, 0], [0, 1]], [0, 1, 1]),
        (separable((5,), 3000)[0], np.arange(3000) % 2),
    ],
)
def test_inseparable_data_is_called_so(x, y):
    for kernel in (1, 2):
        with pytest.raises(NotSeparable, match="cannot be separated") as caught:
            max_margin(x, y, kernel)
        assert_witness(pickle.loads(pickle.dumps(caught.value)).witness, np.array(x), y)


def assert_witness(alpha, x, y):
    assert alpha.min() >= 0
    assert alpha.sum() == pytest.approx(1)
    assert (np.abs((alpha * np.where(np.array(y) > 0, 1, -1)) @ x) <= 2e-14 * (alpha @ np.abs(x))).all()


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(("samples", "pixels"), [(30, 4), (400, 64), (2500, 30)])
def test_the_witness_holds_for_every_feature_whatever_its_size(samples, pixels, bias):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((samples, pixels)), rng.integers(0, 2, samples)
    if samples != 400:
        x[:, 0], x[:, 1] = 1.7e12 + 1000 * np.arange(samples), 1e-9 * x[:, 1]
    with pytest.raises(NotSeparable) as caught:
        max_margin(x, y, 4, bias=bias)
    assert_witness(caught.value.witness, np.column_stack([x, np.full(samples, bias)]), y)


def test_only_pixels_that_are_read_can_separate():
    x, y = [[1, 1, 0], [1, -1, 0]], [1, -1]
    assert max_margin(x, y, 2, stride=2).predictor[1] == pytest.approx(1)
    with pytest.raises(NotSeparable):
        max_margin(x, y, 1, stride=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "one label for each of the 3"),
        ({"y": [0, 1, 2]}, "3 distinct"),
        ({"y": [0, 0, 0]}, "1 distinct"),
        ({"y": [0, 1, math.nan]}, "finite"),
        ({"x": [1, 2, 3]}, "spatial axis"),
        ({"x": np.ones((3, 2, 2)), "channel_axis": 0}, "sample axis"),
        ({"y": [0, [1, 1], 1]}, "one label for each"),
        ({"bias": 0.5}, "True or False"),
        ({"padding": "valid", "dilation": 3}, "dilation"),
        ({"stride": 0}, "stride"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        max_margin(**{"x": np.eye(3), "y": [0, 1, 1], "kernel_size": 2, **arguments})


def test_preprocessing_follows_the_papers_recipe():
    pixels = np.random.default_rng(0).integers(0, 256, (2, 3, 4, 4), dtype=np.uint8)
    for recipe, mean, deviation in (("mnist", 0.1307, 0.3081), ("cifar10", 0.5, 0.5)):
        scaled = (pixels / 255 - mean) / deviation
        np.testing.assert_allclose(preprocess(pixels, recipe), scaled - scaled.mean((2, 3), keepdims=True), atol=1e-14)
    with pytest.raises(ValueError, match="raw pixels"):
        preprocess(preprocess(pixels, "mnist"), "mnist")
