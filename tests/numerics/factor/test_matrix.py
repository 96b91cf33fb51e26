import numpy as np
import pytest
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

import numerics
from numerics.factor.doubling import doubled_factor
from numerics.factor.matrix import outer_factor

FILTERS = [[1], [1, 1], [1, -1 + 1e-7], [1, 4, 6, 4, 1], [0, 0, 1], [1, 1j], scipy.signal.firwin(15, 0.3)]


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape)


def filtered(bank, taps):
    return scipy.signal.convolve(bank, np.reshape(taps, (1, 1, -1)), method="direct")


def lags_of(bank):
    taps = bank.shape[2]
    return np.array([np.einsum("crk,csk->rs", bank[:, :, : taps - j].conj(), bank[:, :, j:]) for j in range(taps)])


def assert_spectrum(factor, bank, tolerance):
    """Each entry is right for the sizes of its two channels."""
    assert factor.shape == (bank.shape[1], *bank.shape[1:])
    peaks = np.abs(bank).max(axis=(0, 2), keepdims=True)
    factor, bank = (array / np.where(peaks > 0, peaks, 1) for array in (factor, bank))
    norms = np.linalg.norm(bank, axis=(0, 2))
    assert (np.abs(lags_of(factor) - lags_of(bank)) <= tolerance * np.outer(norms, norms)).all()


@pytest.mark.parametrize("taps", [5, 60])
@pytest.mark.parametrize("unit", [1e-8, 1e-10, 1e-100, 0])
def test_each_channel_is_right_in_its_own_units(unit, taps):
    bank = gaussian(4, 2, taps) * [[1], [unit]]
    assert_spectrum(numerics.merge_channels(bank), bank, 1e-13)
    assert_spectrum(numerics.spectral_factor(lags_of(bank)), bank, 1e-13)


@settings(max_examples=25)
@given(
    st.integers(1, 4), st.integers(2, 3), st.sampled_from([1, 2, 5, 50]), st.sampled_from(FILTERS), st.integers(0, 999)
)
def test_singular_and_complex_spectra(kernels, inputs, taps, common, seed):
    bank = filtered(np.random.default_rng(seed).integers(-3, 4, (kernels, inputs, taps)) / 7, common)
    for factor in (numerics.merge_channels(bank), numerics.spectral_factor(lags_of(bank))):
        assert factor.dtype == bank.dtype
        assert_spectrum(factor, bank, 1e-11)


@pytest.mark.parametrize("bank", [gaussian(2, 2, 1000), filtered(gaussian(1, 2, 20), scipy.signal.firwin(181, 0.2))])
def test_long_banks(bank):
    assert_spectrum(numerics.merge_channels(bank), bank, 1e-12)


@pytest.mark.parametrize("bank", [gaussian(2, 2, 50), gaussian(3, 1, 50), gaussian(6, 5, 4, 2) @ [1, 1j]])
def test_wilson_and_doubling_find_the_same_minimum_phase_bank(bank):
    expected = doubled_factor(bank, 1e-30)
    assert np.abs(numerics.spectral_factor(lags_of(bank)) - expected).max() < 1e-10
    assert np.abs(outer_factor(bank, 0.01) - doubled_factor(bank, 0.01)).max() < 1e-12


def test_maximum_phase_has_every_zero_inside():
    bank = gaussian(3, 2, 4, 2) @ [1, 1j]
    factor = numerics.spectral_factor(lags_of(bank), phase="maximum")
    assert_spectrum(factor, bank, 1e-14)
    determinant = np.convolve(factor[0, 0], factor[1, 1]) - np.convolve(factor[0, 1], factor[1, 0])
    assert np.abs(np.roots(determinant[::-1])).max() < 1
    assert numerics.merge_channels(bank, phase="maximum") == pytest.approx(factor)


def test_a_negative_eigenvalue_is_refused_or_repaired():
    lags = np.array([np.eye(2), [[0, 1.2], [0, 0]]])
    with pytest.raises(numerics.NegativeSpectrum, match=r"eigenvalue is negative, -0\.2,"):
        numerics.spectral_factor(lags, tolerance=0.1)
    raised = lags_of(numerics.spectral_factor(lags, tolerance=0.3)) - lags
    assert raised == pytest.approx(np.array([0.2125 * np.eye(2), np.zeros((2, 2))]))


@pytest.mark.parametrize(
    ("lags", "message"),
    [
        (np.ones((3, 2)), r"\(K, R, R\)"),
        (np.ones((2, 2, 5)), r"\(K, R, R\)"),
        ([[[1, 0.5], [0, 1]]], "Hermitian"),
        ([[[1, 0], [2, 1]], [[9, 1], [1, 9]], [[1, 2], [0, 1]]], "two-sided"),
        ([[[1, 0], [0, 1]], [[9, 1], [1, 9]], [[1, 0], [0, 1]]], "two-sided"),
        ([[[1, 0], [0, -1e-30]]], "negative"),
        ([[[1, 1e-9], [1e-9, 0]]], "negative"),
        (np.zeros((200_000, 2, 2)), "limit"),
    ],
)
def test_bad_matrix_lags(lags, message):
    with pytest.raises(numerics.InvalidInput, match=message):
        numerics.spectral_factor(lags)


@pytest.mark.parametrize("inputs", [2, 3])
def test_a_late_kernel_of_rank_one_is_matched_to_rounding(inputs):
    """Its factor's weak direction turns with the frequency until the last steps, which an unstable solve ruins."""
    bank = gaussian(1, inputs, 20) * 0.5 ** np.arange(20)[::-1]
    bank[0, 0, -1] += 12
    assert_spectrum(numerics.spectral_factor(lags_of(bank)), bank, 1e-13)
