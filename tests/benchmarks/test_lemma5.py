"""Lemma 5 at 50 digits, bound included, against mpmath's root finder alone on the paper's Q at K=32."""

import time

import mpmath
import numpy as np
import pytest

import theory

DIGITS = 50


def kernels(length):
    return np.random.default_rng(0).standard_normal((2, length))


@pytest.fixture(scope="module")
def peer_seconds():
    q = theory.q_polynomial(theory.summed_autocorrelation(*kernels(32)))
    timings = []
    with mpmath.workdps(DIGITS):
        coefficients = [mpmath.mpf(c.numerator) / c.denominator for c in q]
        for _ in range(2):
            start = time.perf_counter()
            mpmath.polyroots(coefficients, maxsteps=500, extraprec=100)
            timings.append(time.perf_counter() - start)
    return min(timings)


@pytest.mark.parametrize(
    ("length", "method", "target"),
    [(32, "auto", 100), (512, "auto", 1), (4096, "auto", None), (32, "roots", None), (512, "roots", None)],
)
def test_merge_kernels(benchmark, peer_seconds, capsys, length, method, target):
    rounds = max(3, 640 // length)
    factor = benchmark.pedantic(
        theory.merge_kernels, tuple(kernels(length)), {"digits": DIGITS, "method": method}, rounds=rounds
    )
    assert factor.error_bound <= max(map(abs, factor.taps)) / 10**DIGITS
    if benchmark.stats:
        seconds = benchmark.stats["min"]
        ratio = peer_seconds / seconds
        benchmark.extra_info.update(peer_seconds=peer_seconds, times_faster=ratio, target=target)
        with capsys.disabled():
            print(f"\nK={length} {method}: {seconds:.3g} s, {ratio:.3g} times faster than {peer_seconds:.3g} s", end="")
