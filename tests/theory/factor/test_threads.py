"""python-flint and mpmath each have one precision for the whole process, which threads must not disturb."""

import sys
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest

import numerics
import theory


@pytest.fixture
def eager_switching():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def public_calls(digits):
    a, b = [1, 2, 3, 4], [0, 1, -1]
    q = theory.q_polynomial(theory.summed_autocorrelation(a, b))
    roots = theory.q_roots(q, digits=digits)
    groups, factor = theory.pair_roots(roots), theory.merge_kernels(a[:3], b, digits=digits)
    return [
        *[lambda: theory.monic_factor(groups, digits=digits)] * 10,
        lambda: theory.q_roots(q, digits=digits),
        lambda: theory.pair_roots(roots),
        lambda: theory.leading_coefficient(q, groups, digits=digits),
        lambda: theory.merge_kernels(a, b, digits=digits),
        lambda: theory.spectral_factor([1, 1], tolerance=2, digits=digits, method="roots"),
        lambda: numerics.merge_kernels([1, 2, 1], [0]).tolist(),
        factor.pairing,
        lambda: list(factor.factors()),
        lambda: theory.merge_kernels([1, 2j, 3], digits=digits, phase="maximum"),
        factor.exact,
    ]


def test_threads_get_what_one_thread_gets(eager_switching):
    calls = [call for pair in zip(public_calls(3), public_calls(200), strict=True) for call in pair]
    expected, before = [call() for call in calls], (flint.ctx.prec, mpmath.mp.prec)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda call: call(), calls * 8)) == expected * 8
    assert (flint.ctx.prec, mpmath.mp.prec) == before
