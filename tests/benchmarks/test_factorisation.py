"""Lemma 5 in float64 for two Gaussian kernels of 1,024 taps, beside scipy's factorisation."""

import numpy as np
import pytest
import scipy.signal

import numerics

KERNELS = np.random.default_rng(0).normal(size=(2, 1024))
LAGS = sum(np.correlate(kernel, kernel, "full") for kernel in KERNELS)

pytestmark = pytest.mark.benchmark(group="float64 spectral factor, K=1024")


def record_residual(benchmark, taps):
    residual = np.abs(np.correlate(taps, taps, "full") - LAGS).max() / LAGS[1023]
    benchmark.extra_info["residual"] = float(residual)
    return residual


def test_merge_kernels(benchmark):
    assert record_residual(benchmark, benchmark(numerics.merge_kernels, *KERNELS)) < 1e-13


def test_spectral_factor(benchmark):
    assert record_residual(benchmark, benchmark(numerics.spectral_factor, LAGS[1023:])) < 1e-13


def test_scipy_minimum_phase(benchmark):
    assert record_residual(benchmark, benchmark(scipy.signal.minimum_phase, LAGS)) < 1e-2
