"""Lemma 5 in float64, beside scipy's cepstral factorisation: time, and the error in what each is asked for."""

import time
import warnings

import numpy as np
import pytest
import scipy.fft
import scipy.signal

import numerics

KERNELS = np.random.default_rng(0).normal(size=(2, 1024))
LAGS = sum(np.correlate(kernel, kernel, "full") for kernel in KERNELS)

FILTERS = {
    "low-pass, 3": lambda: scipy.signal.firwin(3, 0.3),
    "low-pass, 7": lambda: scipy.signal.firwin(7, 0.3),
    "low-pass, 15": lambda: scipy.signal.firwin(15, 0.3),
    "binomial, 9": lambda: np.poly([-1.0] * 8),
    "triangle, 31": lambda: np.convolve(np.ones(16), np.ones(16)),
    "low-pass, 31": lambda: scipy.signal.firwin(31, 0.3),
    "low-pass, 63": lambda: scipy.signal.firwin(63, 0.3),
    "low-pass, 963": lambda: scipy.signal.firwin(963, 0.1),
    "Hann, 1024": lambda: scipy.signal.windows.hann(1024),
    "Blackman, 1024": lambda: scipy.signal.windows.blackman(1024),
    "comb, 1300": lambda: np.r_[1.0, np.zeros(1298), 1.0],
    "band-pass, 2048": lambda: scipy.signal.firwin(2048, [0.2, 0.3], pass_zero=False),
    "low-pass, 8192": lambda: scipy.signal.firwin(8192, 0.1),
    "room, 48000": lambda: np.random.default_rng(0).normal(size=48_000) * np.exp(-np.arange(48_000) / 7000),
    "low-pass, 262144": lambda: scipy.signal.firwin(2**18, 0.1),
}

two_kernels = pytest.mark.benchmark(group="float64 spectral factor, K=1024")


def record_residual(benchmark, taps):
    residual = np.abs(np.correlate(taps, taps, "full") - LAGS).max() / LAGS[1023]
    benchmark.extra_info["residual"] = float(residual)
    return residual


@two_kernels
def test_merge_kernels(benchmark):
    assert record_residual(benchmark, benchmark(numerics.merge_kernels, *KERNELS)) < 1e-13


@two_kernels
def test_spectral_factor(benchmark):
    assert record_residual(benchmark, benchmark(numerics.spectral_factor, LAGS[1023:])) < 1e-13


@two_kernels
def test_scipy_minimum_phase(benchmark):
    assert record_residual(benchmark, benchmark(scipy.signal.minimum_phase, LAGS)) < 1e-2


def magnitude_error(taps, h):
    """The largest, over the peak, on a grid 32 times finer than the filter's own."""
    size = scipy.fft.next_fast_len(32 * len(h), real=True)
    ours, wanted = (np.abs(scipy.fft.rfft(x, size)) for x in (taps, h))
    return float(np.abs(ours - wanted).max() / wanted.max())


@pytest.mark.benchmark(group="minimum phase")
@pytest.mark.parametrize("name", FILTERS)
def test_minimum_phase(benchmark, name):
    h = FILTERS[name]()
    rounds, peer_seconds = 1 if len(h) > 10_000 else 5, []
    for _ in range(rounds):
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):  # scipy warns of a filter that is not symmetric
            theirs = scipy.signal.minimum_phase(h, half=False)
        peer_seconds.append(time.process_time() - start)
    error = magnitude_error(benchmark.pedantic(numerics.minimum_phase, (h,), rounds=rounds), h)
    benchmark.extra_info.update(
        error=error, peer_error=magnitude_error(theirs, h), peer_seconds=float(np.median(peer_seconds))
    )
    assert error < 1e-7


@pytest.mark.benchmark(group="merge_channels")
@pytest.mark.parametrize("shape", [(2, 2, 500), (2, 2, 1000), (2, 2, 4000), (1, 2, 1000), (8, 2, 1000)], ids=str)
def test_merge_channels(benchmark, shape):
    bank = np.random.default_rng(0).normal(size=shape)
    merged = benchmark.pedantic(numerics.merge_channels, (bank,), rounds=1)
    ours, wanted = ((x := scipy.fft.rfft(b, 2 * shape[2]).T) @ x.conj().mT for b in (merged, bank))
    benchmark.extra_info["residual"] = residual = float(np.abs(ours - wanted).max() / np.abs(wanted).max())
    assert residual < 1e-12
