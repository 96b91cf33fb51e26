"""`phase`, `factors()`, and `exact()` for each of them."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
import pywt
import sympy

import theory
from theory.arithmetic.balls import to_fraction
from theory.factor.choices import Pairings
from theory.factor.construction import ball_of
from theory.factor.spectrum import palindrome_of

DAUBECHIES_4 = [1, "1225/2048", 0, "-245/2048", 0, "49/2048", 0, "-5/2048"]


def rounded(factor):
    return np.array(factor.taps, dtype=complex)


def test_sym4_is_a_factor_of_the_daubechies_spectrum():
    factors = list(theory.spectral_factor(DAUBECHIES_4).factors())
    assert [factor.phase for factor in factors] == ["minimum", "mixed", "mixed", "maximum"]
    sym4 = np.array(pywt.Wavelet("sym4").rec_lo)
    assert sum(np.abs(rounded(factor) - sym4).max() < 1e-11 for factor in factors) == 1
    assert factors[-1].taps == factors[0].taps[::-1]


@pytest.mark.parametrize(
    ("kernel", "count"),
    [
        ([0, 0], 1),
        ([3], 1),
        ([1, 1, 1], 1),
        ([0, 2, 1], 4),
        ([4, 4, 1], 3),
        ([2, 5, 2], 3),
        ([1, 2, 3, 4], 4),
        ([4, 0, 4, 0, 1], 3),
        ([1, 2j, 3, 4], 8),
        ([4, 4j, 1, 1j], 4),
    ],
)
def test_every_factor_comes_once_with_its_bound_and_its_pairing(kernel, count):
    factors = list(theory.merge_kernels(kernel, digits=30).factors())
    assert len({tuple(rounded(factor).round(9)) for factor in factors}) == len(factors) == count
    assert any(abs(np.vdot(rounded(factor), kernel)) == pytest.approx(np.vdot(kernel, kernel)) for factor in factors)
    for factor in factors:
        assert pickle.loads(pickle.dumps(factor)) == factor
        assert factor.error_bound <= 1e-30 * np.abs(rounded(factor)).max()
        room = 3 * len(kernel) * to_fraction(factor.error_bound) * Fraction(np.abs(rounded(factor)).max())
        for lag, wanted in zip(theory.summed_autocorrelation(factor.taps), factor.autocorrelation, strict=True):
            assert max(abs((lag - wanted).real), abs((lag - wanted).imag)) <= room
        kept = [complex(r.value) for group in factor.pairing() for r in group.kept for _ in range(r.multiplicity)]
        taps = np.trim_zeros(rounded(factor), "b")
        assert not any(kernel) or np.atleast_1d(np.poly(kept))[::-1] * taps[-1] == pytest.approx(taps)


def test_factors_are_lazy():
    kernel = np.random.default_rng(0).normal(size=100)
    first, second = itertools.islice(theory.merge_kernels(kernel, digits=10).factors(), 2)
    assert np.abs(np.fft.fft(rounded(second), 512)) == pytest.approx(np.abs(np.fft.fft(kernel, 512)), abs=1e-9)
    assert second.taps[0] < first.taps[0]


def test_groups_keep_their_order_at_a_higher_precision():
    kernel = np.convolve(np.convolve([4, -2, 1], [9, -3, 1]), [25, -5, 1])  # three roots at one angle
    pairings = Pairings(palindrome_of([int(lag) for lag in theory.summed_autocorrelation(kernel)])[0], 0, 30)
    for coarse, fine in zip(pairings.groups((0, 1, 0), 30), pairings.groups((0, 1, 0), 900), strict=True):
        assert ball_of(coarse.kept[0]).overlaps(ball_of(fine.kept[0]))
        assert fine.kept[0].radius < 1e-250


@pytest.mark.parametrize("lags", [DAUBECHIES_4, [16, 7, 3, 0], [33, 20, 4]], ids=str)
def test_every_real_factor_has_exact_taps(lags):
    for factor in theory.spectral_factor(lags).factors():
        for exact, tap in zip(factor.exact(), factor.taps, strict=True):
            assert abs(sympy.N(exact, 60) - sympy.Float(tap, 60)) < 1e-49


@pytest.mark.parametrize(
    "kernel",
    [[1] * 7, [1] * 200, [5, -6, 5] * 3, [30, 1, -2, 3, 4, 1, 0, 2, 1], np.convolve([1] * 7, [3, 1, 0, 0, 0, 0, 1])],
)
def test_a_rational_factor_of_any_length_is_exact(kernel):
    assert theory.merge_kernels(kernel[::-1]).exact() == tuple(kernel)


def test_a_rational_polynomial_times_a_short_factor_is_exact():
    taps = theory.merge_kernels(*(np.convolve([1] * 9, rest) for rest in ([1, 2, 3], [0, 1, -1]))).exact()
    assert sympy.expand(taps[1] - taps[0]) == 3 - sympy.sqrt(2)


@pytest.mark.parametrize(
    ("a", "b"), [([1e300, 1.1, 1e-300], [0.3, 1e-200, 1]), ([1e10, 0.1, 0.3, 0.7, 1e-10], [0.3, 1e-20, 1])]
)
def test_exact_taps_of_very_unequal_sizes(a, b):
    factor = theory.merge_kernels(a, b)
    assert abs(sympy.N(factor.exact()[0], 40, maxn=10_000) / sympy.Float(factor.taps[0], 50) - 1) < 1e-39


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ([2, 1j], "real lags"),
        ([2, *[0] * 600, 1], "1,024"),
        ([1, 9, 2, 3, 1, 4, 7], "K <= 5"),
    ],
)
def test_exact_names_what_it_cannot_do(kernel, message):
    with pytest.raises(theory.InvalidInput, match=message):
        theory.merge_kernels(kernel).exact()
