"""Data on which sums cancel, or on which some part of the objective is tiny. Each answer is right, or is refused."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from numerics import InvalidInput, NotConverged, fit, fourier_l1_margin, induced_norm, l2_margin, max_margin
from numerics.learning.summation import exact_product, lost_in_difference
from theory import check_certificate

LOSSES = ["margin", "interpolate", "squared", "hinge", "logistic"]


def solve(x, y, kernel, loss, penalty=1e-3, **options):
    if loss == "margin":
        return max_margin(x, y, kernel, **options)
    return fit(x, y, kernel, loss=loss, penalty=None if loss == "interpolate" else penalty, **options)


def assert_right(result, tol=1e-6):
    """The exact bracket is narrow, and the floating-point one meets it."""
    proof = check_certificate(result.certificate())
    assert proof.upper - proof.lower <= 3 * tol * proof.upper
    assert proof.lower <= result.upper
    assert result.lower <= proof.upper


@given(st.lists(st.tuples(*[st.floats(-1e100, 1e100).filter(lambda v: v == 0 or abs(v) > 1e-100)] * 2), min_size=1))
def test_exact_sums_agree_with_fractions(pairs):
    a, b = np.array(pairs).T
    assert exact_product(a[None], b, 0.1)[0] == float(sum(Fraction(u) * Fraction(v) for u, v in pairs) + Fraction(0.1))
    for (u, v), lost in zip(pairs, lost_in_difference(a, b), strict=True):
        assert Fraction(u - v) + Fraction(lost) == Fraction(u) - Fraction(v)


def test_the_norm_of_a_fit_at_a_small_penalty():
    result = fit([[60, 50], [80, 20], [60, 20]], [500, 200, 900], 2, loss="squared", penalty=1e-3)
    assert result.norm == pytest.approx(14.897, abs=1e-3)


@settings(max_examples=25)
@given(
    st.integers(0, 2**32),
    st.sampled_from(["squared", "hinge", "logistic"]),
    st.sampled_from([1e-3, 1e-6, 1e-10]),
    st.sampled_from(["circular", "same"]),
    st.booleans(),
)
def test_the_norm_and_the_network_are_the_predictors_at_any_penalty(seed, loss, penalty, padding, bias):
    rng = np.random.default_rng(seed)
    x, y = 100 * rng.standard_normal((25, 4)), rng.permutation(np.resize([1.0, -1.0], 25))
    result = solve(x, y, 2, loss, penalty, padding=padding, bias=bias)
    assert result.norm == pytest.approx(induced_norm(result.predictor, 2, padding=padding, tol=1e-8).value, rel=1.1e-6)
    assert result.network().cost == pytest.approx(result.norm, rel=1e-12)
    np.testing.assert_allclose(result.network()(x[:, None]), result.predict(x), atol=1e-8)


@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([[1.7e12, 1], [1.7e12 + 1, 1], [1.7e12 + 1, 1]], [0, 1, 2]),
        ([[1.7e12, 1], [1.7e12 + 1, 1], [1.7e12 + 2, 1]], [0, 1, 2.001]),
        ([[1, 0], [0, 1], [0, 1]], [1e12, 1, 2]),
    ],
)
def test_targets_that_disagree_are_refused_whatever_their_scale(x, y, bias):
    with pytest.raises(InvalidInput, match="cannot be interpolated"):
        fit(x, y, 1, loss="interpolate", bias=bias)


def test_samples_that_are_dependent_but_for_rounding_are_interpolated():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((6, 12)), rng.standard_normal(6)
    centred = fit(x - x.mean(axis=0), y - y.mean(), 3, loss="interpolate")
    assert centred.value == pytest.approx(fit(x, y, 3, loss="interpolate", bias=True).value, rel=2e-6)


@pytest.mark.parametrize("targets", ["alternating", "smooth"])
@pytest.mark.parametrize("size", range(4, 15))
def test_a_bracket_on_a_hilbert_matrix_holds_the_norm_of_the_exact_solution(size, targets):
    import sympy

    x = linalg.hilbert(size)
    y = np.resize([1.0, -1.0], size) if targets == "alternating" else x.sum(axis=1)
    exact = sympy.Matrix(x).applyfunc(sympy.Rational).solve(sympy.Matrix(y).applyfunc(sympy.Rational))
    truth = induced_norm(np.array(exact, dtype=float).ravel(), 2, tol=1e-9)
    try:
        lower, upper = (getattr(fit(x, y, 2, loss="interpolate"), end) for end in ("lower", "upper"))
    except NotConverged as error:
        lower, upper = error.lower, error.upper
        refused = True
    else:
        refused = False
    assert lower <= truth.upper
    assert truth.lower <= upper
    assert size > 6 or not refused


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("size", [6, 9, 11])
def test_a_hilbert_matrix_is_answered_rightly_or_refused(size, bias, loss):
    try:
        result = solve(linalg.hilbert(size), np.resize([1.0, -1.0], size), 2, loss, 1e-13, bias=bias)
    except NotConverged:
        assert size > 6
    else:
        assert_right(result)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_bias_against_a_huge_and_nearly_constant_feature(loss):
    x = np.column_stack([1.7e12 + 0.37 * np.arange(4), [0.1, -0.2, 0.3, 0.1], [0.2, 0.1, 0.0, 0.1]])
    y = np.array([-1.0, -1, 1, 1])
    result = solve(x, y, 2, loss, bias=True)
    centred = solve(x - [1.7e12, 0, 0], y, 2, loss, bias=True)
    assert result.value == pytest.approx(centred.value, rel=2e-6)
    np.testing.assert_allclose(result.predict(x), centred.predict(x - [1.7e12, 0, 0]), atol=1e-2)
    assert_right(result)


@pytest.mark.parametrize("length", [1e2, 1e4, 1e8])
@pytest.mark.parametrize("solver", [l2_margin, fourier_l1_margin, lambda x, y: max_margin(x, y, 1)])
def test_a_long_sample_that_binds_is_in_the_support(solver, length):
    x, y = np.array([[1, 1], [length, -length], [2, 2], [3 * length, -3 * length]]), np.array([1, -1, 1, -1])
    result = solver(x, y)
    assert result.support.tolist() == [0, 1]
    np.testing.assert_allclose(y * (x @ result.predictor), [1, 1, 2, 3], rtol=1e-6)


def test_both_samples_of_a_diagonal_pair_bind():
    assert max_margin([[1, 0], [0, 100]], [1, -1], 1).support.tolist() == [0, 1]


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(2, 30), st.booleans())
def test_the_support_is_where_the_margin_is_1_and_it_alone_fixes_the_value(seed, kernel, count, bias):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((count, 6)) * 10 ** rng.uniform(-2, 2, (count, 1))
    scores = x @ rng.standard_normal(6)
    y = np.sign(scores - np.sort(scores)[count // 2 - 1 : count // 2 + 1].mean() * bias)
    result = max_margin(x, y, kernel, bias=bias)
    margins = y * result.predict(x)
    assert margins[result.support].max() < 1 + 1e-6
    assert np.delete(margins, result.support).min(initial=2) > 1 + 1e-7
    alone = max_margin(x[result.support], y[result.support], kernel, bias=bias)
    assert alone.value == pytest.approx(result.value, rel=1e-4)


def test_a_network_has_the_bias():
    x = np.array([[1, 1, 1, 1], [2, 2, 2, 2]])
    result = max_margin(x, [-1, 1], 2, bias=True)
    for network in (result.network(), result.network(channels=3)):
        np.testing.assert_allclose(network(x[:, None]), [-1, 1], rtol=1e-9)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_network_that_cannot_match_predict_is_refused_and_the_certificate_stands(loss):
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((6, 8)), np.resize([1.0, -1.0], 6)
    x[:, 3] = 1.7e18 * (1 + rng.uniform(0, 0.01, 6))
    result = solve(x, y, 3, loss)
    with pytest.raises(NotConverged, match="A convolution mixes the features"):
        result.network()
    assert_right(result)


def test_a_result_names_its_classes_and_formats_as_its_value():
    result = max_margin([[1, 0], [0, 1]], ["+1", "-1"], 1)
    assert result.classes == ("-1", "+1")
    assert result.predict([1, 0]) == pytest.approx(1)
    assert (f"{result:.3f}", f"{result}", round(float(result), 3)) == ("4.000", repr(result), 4)
    assert fit([[1, 0]], [2], 1, loss="interpolate").classes is None
