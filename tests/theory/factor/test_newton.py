"""The pieces of the proof behind method="newton", each given what it must reject."""

import math

import numpy as np
import pytest
from flint import arb, arb_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from theory import NotConverged, summed_autocorrelation
from theory.arithmetic.balls import padded, precision, reverse
from theory.factor.budget import Budget
from theory.factor.newton import newton_factor
from theory.factor.schur import schur_form
from theory.factor.spectrum import palindrome_of

REFLECTIONS = st.lists(st.integers(-95, 95).map(lambda n: n / 128), min_size=1, max_size=40)


def from_reflections(reflections):
    p = arb_poly([1])
    for degree, k in enumerate(reflections, start=1):
        p += k * reverse(p, degree)
    return p


@settings(max_examples=30)
@given(REFLECTIONS, st.integers(0, 2**32 - 1))
def test_form_recovers_the_polynomial_and_solves_newtons_equation(reflections, seed):
    n = len(reflections)
    with precision(400):
        p = from_reflections(reflections)
        form = schur_form(p, n)
        assert all(abs(c) < 1e-60 for c in (form.first_kind - p).coeffs())
        assert float(form.sigma) == pytest.approx(math.prod(1 - k * k for k in reflections))
        lags = np.random.default_rng(seed).standard_normal(n + 1).tolist()
        right_side = arb_poly(lags[:0:-1] + lags)
        d = form.solve(right_side)
        assert all(abs(c.mid()) < 1e-40 for c in (p * reverse(d, n) + reverse(p, n) * d - right_side).coeffs())
        floor = form.least_modulus_of(p)
    assert 0 < floor <= np.abs(np.fft.fft([float(c) for c in padded(p, n + 1)], 1 << 14)).min()


@settings(max_examples=30)
@given(REFLECTIONS, st.sampled_from([-2, -1, 1, 1 + 2**-40]))
def test_no_form_vouches_for_a_zero_in_the_closed_disc(reflections, inverse_root):
    n = len(reflections) + 1
    with precision(400):
        stable = from_reflections(reflections)
        unstable = stable * arb_poly([1, -inverse_root])
        own, nearby = (
            schur_form(unstable, n),
            schur_form(stable * arb_poly([1, -math.copysign(0.999, inverse_root)]), n),
        )
        assert own is None or not own.least_modulus_of(unstable) > 0
        assert not nearby.least_modulus_of(unstable) > 0


@pytest.mark.parametrize("start", [[1, 3, 2.5], [2.5, 3, 1], [1, 0, 0], [1, 2, 1]])
def test_start_is_not_trusted(start):
    # The first start has no residual at all, but it is the maximum-phase factor.
    palindrome = palindrome_of([int(lag) for lag in summed_autocorrelation([5, 6, 2])])[0]
    guess = np.array(start) / np.linalg.norm(start)
    balls = newton_factor(palindrome, guess, 100, Budget(math.inf), math.inf).coeffs()
    with precision(200):
        for ball, tap in zip(balls, [5, 6, 2], strict=True):
            assert ball.contains(tap / arb(65).sqrt())
            assert ball.rad() < 2.0**-98


def test_negative_spectrum_is_never_certified():
    with pytest.raises(NotConverged):
        newton_factor(palindrome_of([2 * 10**30 - 1, 10**30])[0], np.array([1.0, 0]), 4, Budget(1e8), math.inf)


def test_balls_take_radii_and_long_midpoints_whole():
    with precision(10):
        ball = arb((2**200 + 1, -200), arb(1, 0.5))
    assert ball.mid().man_exp() == (2**200 + 1, -200)
    assert ball.rad() >= 1.5
