import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import numerics
import theory


def lags_of(*kernels):
    return sum(np.correlate(kernel, kernel, "full")[len(kernel) - 1 :] for kernel in kernels)


def assert_taps(taps, expected):
    expected = np.array(expected, dtype=float)
    assert np.abs(taps - expected).max() <= 1e-12 * np.abs(expected).max()


@pytest.mark.parametrize("seed", range(5))
def test_two_gaussian_kernels_of_1024_taps_need_only_float64(seed, monkeypatch):
    monkeypatch.delattr(theory, "merge_kernels")
    a, b = np.random.default_rng(seed).normal(size=(2, 1024))
    lags = lags_of(a, b)
    merged = numerics.merge_kernels(a, b)
    assert np.abs(lags_of(merged) - lags).max() < 1e-14 * lags[0]
    assert_taps(numerics.spectral_factor(lags), merged)


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.integers(-4, 4), min_size=1, max_size=6), min_size=2, max_size=3),
    st.sampled_from(
        [[1], [1, 1], [1, -2, 1], [1, 1, 1], [1, -0.999], [1, 1 + 1e-6], [1, 1 - 1e-9], [1, -1.98, 0.9801]]
    ),
    st.sampled_from([1, 1e-150, 1e150]),
)
def test_the_taps_agree_with_the_exact_routine_near_and_on_the_circle(kernels, common, scale):
    kernels = [scale * np.convolve(kernel, common) for kernel in kernels]
    assert_taps(numerics.merge_kernels(*kernels), theory.merge_kernels(*kernels, digits=20).taps)


def test_the_hard_cases_that_float64_holds_exactly(cases):
    tried = 0
    for case in json.loads((cases / "spectral_factor.json").read_text()):
        rows = [[Fraction(x) for x in row] for row in case.get("kernels") or [case["autocorrelation"]]]
        if all(abs(x) < 1e308 and Fraction(float(x)) == x for row in rows for x in row):
            tried += 1
            if "error" in case:
                with pytest.raises(theory.NegativeSpectrum):
                    numerics.spectral_factor(rows[0])
            else:
                taps = numerics.merge_kernels(*rows, [0]) if "kernels" in case else numerics.spectral_factor(rows[0])
                assert_taps(taps, case["expected"])
    assert tried == 17


def test_a_spectrum_rounded_below_zero_needs_a_tolerance():
    with pytest.raises(theory.NegativeSpectrum):
        numerics.spectral_factor([2 - 1e-15, 1])
    assert numerics.spectral_factor([2 - 1e-15, 1], tolerance=1e-14) == pytest.approx([1, 1], abs=1e-7)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ([], "empty"),
        ([[1, 2]], "one axis"),
        ([1j], "complex"),
        ([np.inf], "finite"),
        (np.ones(40_000), "limit"),
        ([1.7e308], "overflows"),
    ],
)
def test_bad_kernels(kernel, message):
    with pytest.raises(ValueError, match=message):
        numerics.merge_kernels(kernel, kernel)
