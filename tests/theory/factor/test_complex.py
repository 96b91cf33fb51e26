"""Complex taps and lags, against factors that are known exactly."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import theory
from theory.arithmetic.algebraic_numbers import algebraic_vector
from theory.arithmetic.balls import to_fraction

METHODS = ["auto", "roots", "newton"]
DIRECTIONS = algebraic_vector([1, -1, "j", "-j", "3/5+4/5j", "3/5-4/5j", "-5/13+12/13j"], "directions")
MODULI = [1, Fraction(1, 2), Fraction(9, 10), 1 - Fraction(1, 10**8), 1 - Fraction(1, 10**30), Fraction(1, 10**20)]


def times(*polynomials):
    product = np.array([Fraction(1)])
    for polynomial in polynomials:
        product = np.convolve(product, np.array(polynomial, dtype=object))
    return list(product)


def assert_encloses(factor, truth):
    bound = to_fraction(factor.error_bound)
    assert bound**2 <= max(x.real**2 + x.imag**2 for x in truth) / 100**factor.digits
    for tap, true in zip(factor.taps, truth, strict=True):
        assert (to_fraction(tap.real) - true.real) ** 2 + (to_fraction(tap.imag) - true.imag) ** 2 <= bound**2


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(DIRECTIONS), st.sampled_from(MODULI), st.integers(1, 3), st.booleans()), max_size=4
    ),
    st.sampled_from([2, 50]),
)
def test_bound_holds_against_a_factor_known_exactly(method, roots, digits):
    factors = [([1, modulus * turn], flip) for turn, modulus, count, flip in roots for _ in range(count)]
    kernel = times([DIRECTIONS[4]], *([x.conjugate() for x in f[::-1]] if flip else f for f, flip in factors))
    truth = [*times(*(f for f, _ in factors)), 0]
    assert_encloses(theory.merge_kernels([0, *kernel], digits=digits, method=method), truth)
    largest = theory.spectral_factor(
        theory.summed_autocorrelation(truth), digits=digits, method=method, phase="maximum"
    )
    assert_encloses(largest, [x.conjugate() for x in truth[::-1]])


def test_the_steps_compose_for_a_complex_q():
    kernel = times([1, DIRECTIONS[2]], [1, 1], [2, DIRECTIONS[4]], [5, 2, 1])
    q = theory.q_polynomial(theory.summed_autocorrelation(kernel))
    roots = theory.q_roots(q)
    groups = theory.pair_roots(roots) + theory.halve_circle_roots(roots)
    assert sorted((g.kind, g.multiplicity) for g in groups) == [
        ("circle root", 2),
        ("minus one", 2),
        *[("pair", 1)] * 3,
    ]
    with mpmath.workdps(60):
        taps = [theory.leading_coefficient(q, groups) * x for x in theory.monic_factor(groups)]
        assert all(abs(g.kept[0].value * g.dropped[0].value.conjugate() - 1) < 1e-48 for g in groups)
    assert [complex(tap) for tap in taps] == pytest.approx([complex(x) for x in kernel])


def test_a_touching_spectrum_of_degree_1000():
    rng = np.random.default_rng(0)
    kernel = times([1, DIRECTIONS[4]], algebraic_vector([3000, *rng.integers(-1, 2, (999, 2)) @ [1, 1j]], "tail"))
    assert_encloses(theory.merge_kernels([x.conjugate() for x in kernel[::-1]], digits=20), kernel)


@pytest.mark.parametrize("padding", [0, 70])
@pytest.mark.parametrize("depth", [Fraction(1), Fraction(1, 10**40)])
def test_a_dip_is_found_at_a_negative_frequency(depth, padding):
    lags = list(
        theory.summed_autocorrelation(times([1, -DIRECTIONS[4]], [2, *[0] * padding, DIRECTIONS[2] * Fraction(1, 999)]))
    )
    lags[0] -= depth
    with pytest.raises(theory.NegativeSpectrum) as raised:
        theory.spectral_factor(lags)
    assert float(raised.value.frequency) == pytest.approx(-math.acos(0.6))
    assert float(raised.value.value) == pytest.approx(-float(depth), rel=1e-6, abs=0)
    assert theory.spectral_factor(lags, tolerance=1).lift == pytest.approx(depth * Fraction(17, 16), rel=1e-6, abs=0)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=30)
@given(st.lists(st.builds(complex, st.integers(-2, 2), st.integers(-2, 2)), min_size=1, max_size=4), st.integers(0, 10))
def test_refuses_exactly_the_spectra_that_go_negative(method, tail, first):
    lags = np.array([first, *tail])
    lowest = (2 * np.fft.fft(lags, 1 << 13).real - first).min()
    if lowest < -1e-9:
        with pytest.raises(theory.NegativeSpectrum) as raised:
            theory.spectral_factor(lags, method=method)
        assert lowest - 1e-3 < raised.value.value <= lowest + 1e-9
    else:
        taps = np.array(theory.spectral_factor(lags, method=method).taps, dtype=complex)
        assert np.correlate(taps, taps, "full")[len(tail) :] == pytest.approx(lags, abs=1e-12)


def test_lag_zero_must_be_real_but_for_rounding():
    assert_encloses(theory.spectral_factor([5 + 1e-16j, 2j]), [2, DIRECTIONS[2]])
    with pytest.raises(theory.InvalidInput, match="must be real"):
        theory.spectral_factor([5 + 1j, 2])
