import json
import math
import re
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import pywt
import scipy.fft
import scipy.optimize
import scipy.signal
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import numerics
import theory
from numerics.factor import scalar

pytestmark = pytest.mark.filterwarnings("error")


def lags_of(*kernels):
    return sum(np.correlate(kernel, kernel, "full")[len(kernel) - 1 :] for kernel in kernels)


def assert_taps(taps, expected):
    expected = np.array(expected, dtype=taps.dtype)
    assert np.abs(taps - expected).max() <= 1e-12 * np.abs(expected).max()


@pytest.mark.parametrize("seed", range(5))
def test_two_gaussian_kernels_of_1024_taps_need_only_float64(seed, monkeypatch):
    monkeypatch.delattr(scalar, "factor_lags")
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
    st.sampled_from([1, 1e-150, 1e150, 2 - 1j]),
    st.sampled_from([1, 1, 1j]),
)
def test_the_taps_agree_with_the_exact_routine_near_and_on_the_circle(kernels, common, scale, turn):
    kernels = [scale * np.convolve(kernel * turn ** np.arange(len(kernel)), common) for kernel in kernels]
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
    with pytest.warns(RuntimeWarning, match="only to about"):
        assert numerics.spectral_factor([2 - 1e-15, 1], tolerance=1e-14) == pytest.approx([1, 1], abs=1e-7)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ([], "empty"),
        ([[1, 2]], "one axis"),
        ([1, None], "not a real number"),
        ([[1], [2, 3]], "rectangular"),
        ([complex(0, np.nan)], "finite"),
        ([np.inf], "finite"),
        (np.ones(300_000), "limit.*minimum_phase"),
        ([1.7e308], "overflows"),
    ],
)
def test_bad_kernels(kernel, message):
    with pytest.raises(ValueError, match=message):
        numerics.merge_kernels(kernel, kernel)


def half_band_lags(order):
    nodes = range(1 - 2 * order, 2 * order, 2)
    odd = {j: math.prod(Fraction(node, node - j) for node in nodes if node != j) for j in range(1, 2 * order, 2)}
    return [1] + [odd.get(j, 0) for j in range(1, 2 * order)]


EXACT_LAGS = {
    "fourfold zero": ([Fraction(6, 25), Fraction(-4, 25), Fraction(1, 25)], [0.2, -0.4, 0.2]),
    "Daubechies 17": (half_band_lags(17), pywt.Wavelet("db17").rec_lo),
}


@pytest.mark.parametrize(
    ("lags", "taps"),
    [
        *EXACT_LAGS.values(),
        (["0.24", Decimal("-0.16"), "1/25"], [0.2, -0.4, 0.2]),
        (np.array([6, -4, 1]) * (10**9 + 1) ** 2, np.array([1, -2, 1]) * (10**9 + 1)),
        (["6e-400", "-4e-400", "1e-400"], [1e-200, -2e-200, 1e-200]),
        (["0.24", "-0.16j", "-0.04"], [0.2, -0.4j, -0.2]),
        ([Fraction(5, 9), Fraction(2, 9)], [2 / 3, 1 / 3]),
        ([6, -4, 1, *[0] * 400], [1, -2, 1, *[0] * 400]),
        ([6.0, -4.0, 1.0], [1, -2, 1]),
    ],
)
def test_exact_lags_are_used_exactly(lags, taps):
    assert_taps(numerics.spectral_factor(lags), taps)


def test_exact_kernels_are_used_exactly():
    kernel = [Fraction(math.comb(8, k), 3) for k in range(9)]
    assert_taps(numerics.merge_kernels(kernel), kernel)


def test_irrational_numbers_are_rounded():
    assert_taps(numerics.merge_kernels([sympy.sqrt(2), sympy.pi]), [math.pi, math.sqrt(2)])


def stated_error(caught):
    (warning,) = caught
    assert warning.filename == __file__
    return float(re.search(r"about (\S+) of the largest", str(warning.message))[1])


@pytest.mark.parametrize("padding", [0, 300])
@pytest.mark.parametrize("name", EXACT_LAGS)
def test_rounded_lags_warn_by_about_how_much_the_taps_are_off(name, padding):
    lags, truth = (np.pad(np.array(values, dtype=float), (0, padding)) for values in EXACT_LAGS[name])
    with pytest.warns(RuntimeWarning, match="rounded lags") as caught:
        taps = numerics.spectral_factor(lags, tolerance=1e-12)
    assert 1 / 30 < stated_error(caught) / (np.abs(taps - truth).max() / np.abs(truth).max()) < 30
    assert np.abs(lags_of(taps) - lags).max() < 1e-13


def test_long_kernels_warn_by_about_how_much_the_taps_are_off():
    truth = np.convolve([1, 2, 1], np.r_[400, np.random.default_rng(0).integers(-1, 2, 300)]) * 1048583.0
    with pytest.warns(RuntimeWarning, match="minimum_phase") as caught:
        taps = numerics.merge_kernels(truth[::-1])
    assert 1 / 30 < stated_error(caught) / (np.abs(taps - truth).max() / truth.max()) < 30


def test_float32_lags_of_a_tame_spectrum_do_not_warn():
    assert numerics.spectral_factor(np.float32([0.5, 0.1])) == pytest.approx([0.69219, 0.14447], abs=1e-5)


FILTERS = {
    "low-pass": scipy.signal.firwin(963, 0.1),
    "band-pass": scipy.signal.firwin(2048, [0.2, 0.3], pass_zero=False),
    "Hann": scipy.signal.windows.hann(1024),
    "Blackman": scipy.signal.windows.blackman(1024),
    "8,192 taps": scipy.signal.firwin(8192, 0.1),
    "room": np.random.default_rng(0).normal(size=48_000) * np.exp(-np.arange(48_000) / 7000),
    "comb": np.r_[1.0, np.zeros(998), 1.0],
    "below rounding": scipy.signal.firwin(501, 0.5, window=("kaiser", 35)),
    "complex": scipy.signal.firwin(400, 0.2) * np.exp(0.3j * np.arange(400)),
    "delayed": np.r_[0, 0, 1e-200, -3e-200],
    "one tap": np.array([-1e300]),
}


def magnitude_error(taps, h):
    size = scipy.fft.next_fast_len(8 * len(h))
    wanted = np.abs(scipy.fft.fft(h, size))
    return np.abs(np.abs(scipy.fft.fft(taps, size)) - wanted).max() / wanted.max()


@pytest.mark.parametrize("name", FILTERS)
def test_minimum_phase_keeps_the_magnitude_and_moves_the_energy_forward(name):
    h = FILTERS[name]
    taps, unit = numerics.minimum_phase(h), np.abs(h).max()
    assert (taps.shape, taps.dtype) == (h.shape, h.dtype)
    assert magnitude_error(taps, h) < 2e-9
    lead = np.cumsum(np.abs(taps / unit) ** 2 - np.abs(h / unit) ** 2)
    assert taps[0].real > 0
    assert lead.min() > -1e-8 * np.sum(np.abs(h / unit) ** 2)


@pytest.mark.parametrize(
    "h", [scipy.signal.firwin(41, 0.3), np.ones(12), scipy.signal.windows.blackman(30), [1, 4, 6, 4, 1]]
)
def test_minimum_phase_has_no_zero_in_the_disc(h):
    taps = numerics.minimum_phase(h)
    assert_taps(taps, theory.merge_kernels(taps, digits=20).taps)


@pytest.mark.parametrize("name", ["low-pass", "band-pass", "Hann", "Blackman", "8,192 taps", "room", "complex"])
def test_the_other_routines_answer_for_long_filters(name):
    h = FILTERS[name]
    lags = scipy.signal.correlate(h, h)[len(h) - 1 :]
    with warnings.catch_warnings(action="ignore"):
        assert magnitude_error(numerics.merge_kernels(h), h) < 1e-12
        assert magnitude_error(numerics.spectral_factor(lags), h) < 1e-7


@pytest.mark.parametrize("gap", [1e-8, 0])
def test_complementary_polynomial_of_degree_1000(gap):
    p, powers = np.random.default_rng(1).normal(size=(1001, 2)) @ [1, 1j], np.arange(1001)
    near = 2 * np.pi * np.abs(np.fft.ifft(p, 1 << 18)).argmax() / (1 << 18)
    top = scipy.optimize.minimize_scalar(
        lambda d: -abs(p @ np.exp(1j * powers * (near + d))), bounds=(-1e-4, 1e-4), options={"xatol": 1e-14}
    )
    p *= (1 - gap) / -top.fun
    with warnings.catch_warnings(action="ignore"):
        q = numerics.spectral_factor((powers == 0) - lags_of(p))
    assert np.abs(np.abs(np.fft.fft(p, 1 << 14)) ** 2 + np.abs(np.fft.fft(q, 1 << 14)) ** 2 - 1).max() < 1e-13


def test_one_kernel_and_either_phase():
    assert_taps(numerics.merge_kernels([1j, 2]), [2, -1j])
    assert_taps(numerics.merge_kernels([2, 1j, 0], phase="maximum"), [0, -1j, 2])
    assert_taps(numerics.spectral_factor(lags=[5, 2], phase="maximum"), [1, 2])
    assert not numerics.minimum_phase([0, 0]).any()


@pytest.mark.parametrize(
    "lags", [[3, 8, 14, 8, 3], *(np.correlate(h, h, "full") for h in (np.hanning(300), [1, 2j, 3 + 1j]))]
)
@pytest.mark.parametrize("module", [numerics, theory])
def test_two_sided_lags_are_named(module, lags):
    with pytest.raises(theory.InvalidInput, match=rf"two-sided.*lags\[{len(lags) // 2}:\]") as raised:
        module.spectral_factor(lags)
    assert "tolerance" not in str(raised.value)


def test_a_narrow_dip_in_long_float_lags_is_found_and_repaired():
    lags = lags_of(np.convolve([1, -1.2, 1], np.random.default_rng(2).normal(size=500)))
    lags[0] -= 1e-7
    with pytest.raises(theory.NegativeSpectrum, match="tolerance=") as raised:
        numerics.spectral_factor(lags)
    assert (float(raised.value.frequency), float(raised.value.value)) == pytest.approx(
        (math.acos(0.6), -1e-7), rel=0.02
    )
    with warnings.catch_warnings(action="ignore"):
        assert np.abs(lags_of(numerics.spectral_factor(lags, tolerance=1e-9)) - lags).max() < 1.1e-7


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_minimum_phase_converts_each_filter_along_an_axis(axis):
    h = np.random.default_rng(0).normal(size=(3, 50, 4))
    h[0] *= 1e-200
    h[1, :, 2] = 0
    assert np.array_equal(numerics.minimum_phase(h, axis=axis), np.apply_along_axis(numerics.minimum_phase, axis, h))


@pytest.mark.parametrize(("h", "axis"), [([1, 2], 1), ([[1, 2]], -3), ([1, 2], 0.0), ([1, 2], None), (3, -1)])
def test_minimum_phase_refuses_an_axis_that_is_not_there(h, axis):
    with pytest.raises(numerics.InvalidInput, match="axis"):
        numerics.minimum_phase(h, axis=axis)


def test_a_result_of_theory_is_a_kernel():
    first = theory.merge_kernels([1, "sqrt(2)"], [1, 1])
    np.testing.assert_allclose(numerics.merge_kernels(first, [2]), numerics.merge_kernels([1, 2**0.5], [1, 1], [2]))
    np.testing.assert_allclose(numerics.minimum_phase(first), np.array(first.taps, dtype=float))
