"""Brackets hold the exact value, with no tolerance, on inputs that make rounding errors add up."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.linalg

from numerics import NotConverged, induced_norm, norm_bounds, pairwise, solve_sdp, solve_sdp_dual
from theory import check_certificate


def assert_holds(bracket, exact):
    assert Fraction(bracket.lower) <= exact <= Fraction(bracket.upper)


@pytest.mark.parametrize("spike", [2.0**-38, 2.0**-41, 2.0**-46])
def test_fourier_coefficients_below_rounding_still_count(spike):
    """At K = D the norm is 2 |w^|_1. The spike adds to every coefficient, by less than rounding of the largest."""
    w = np.ones(256**2)
    w[0] += spike
    exact = 2 * 256 * (1 + Fraction(spike))
    assert_holds(induced_norm(w, len(w)), exact)
    assert_holds(norm_bounds(w, len(w)), exact)


def test_a_bracket_that_rounding_keeps_too_wide_is_refused():
    w = np.ones(256**2)
    w[0] += 2.0**-38
    with pytest.raises(NotConverged) as caught:
        induced_norm(w, len(w), tol=1e-12)
    assert_holds(caught.value, 2 * 256 * (1 + Fraction(2) ** -38))


@pytest.mark.parametrize("level", [0.1, 0.7, 1 / 3])
@pytest.mark.parametrize(("inputs", "size", "taps"), [(1, 300_000, 1), (4, 50_000, 1), (1, 40_000, 4)])
def test_a_long_constant_signal(inputs, size, taps, level):
    """Its norm is Lemma 7's lower bound, 2 sqrt(D / K) |w|_2, and all the terms of its sums round the same way."""
    w = np.full((inputs, size), level)
    exact = 2 * size * Fraction(level) * Fraction((inputs / taps) ** 0.5)
    assert_holds(induced_norm(w, taps, channel_axis=0, tol=1e-12), exact)
    assert_holds(norm_bounds(w, taps, channel_axis=0), exact)


@pytest.mark.parametrize("solve", [solve_sdp, solve_sdp_dual])
@pytest.mark.parametrize("size", [3, 5, 7])
def test_the_reference_holds_a_value_that_it_finds_to_rounding(solve, size):
    assert_holds(solve(np.full(size, 0.1), 1), 2 * size * Fraction(0.1))


@pytest.mark.parametrize("keywords", [{}, {"padding": "valid"}, {"stride": 2}], ids=str)
@pytest.mark.parametrize("w", [scipy.linalg.hilbert(8), scipy.linalg.invhilbert(8)], ids=["hilbert", "its inverse"])
def test_the_bracket_meets_the_certificates(w, keywords):
    result = induced_norm(w, 2, channel_axis=0, tol=1e-11, **keywords)
    proof = check_certificate(result.certificate())
    assert result.lower <= proof.upper
    assert proof.lower <= result.upper


@pytest.mark.parametrize("shape", [(3, 5000), (5000, 3), (4, 4)])
def test_the_pairwise_products_are_numpys(shape):
    matrix = np.random.default_rng(0).normal(size=shape)
    left, values, right = pairwise.svd(matrix)
    np.testing.assert_allclose(left * values @ right, matrix, atol=1e-13)
    np.testing.assert_allclose(values, np.linalg.svd(matrix, compute_uv=False))
    np.testing.assert_allclose(pairwise.gram(right), np.eye(len(values)), atol=1e-14)
    assert pairwise.inner(matrix + 1j, matrix - 2j) == pytest.approx(np.vdot(matrix + 1j, matrix - 2j).real)
