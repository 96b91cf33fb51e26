"""The induced norm of Gaussian predictors beside its peers, at a gap of 1e-9 unless a case says otherwise."""

import math
import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
import scipy.fft
import scipy.sparse

from numerics import induced_norm, max_margin
from theory import check_certificate

TOL = 1e-9


def gaussian(*shape):
    w = np.random.default_rng(0).standard_normal(shape)
    return w / np.linalg.norm(w)


def once(benchmark, function, *arguments, **options):
    return benchmark.pedantic(function, arguments, options, rounds=1)


def paper_sdp(w, taps):
    """Eq. 9 with sparse constraints in the signal domain."""
    size = len(w)
    places = (np.arange(taps)[:, None] + np.arange(size)).ravel() % size
    adds = scipy.sparse.csr_array((np.full(places.size, size**-0.5), (places, np.arange(places.size))))
    z = cp.Variable((taps + size, taps + size), PSD=True)
    problem = cp.Problem(cp.Minimize(cp.trace(z)), [adds @ cp.vec(z[:taps, taps:], order="C") == w])
    return problem.solve(solver="SCS", eps=TOL)


def reduced_form(w, taps, solver, **options):
    """The least tr G + sum_d |w^_d|^2 / s_d(G), on half of the spectrum and with the lags of G as variables."""
    power = np.abs(scipy.fft.rfft(w, norm="ortho")) ** 2
    power[1:-1] *= 2
    apart = np.abs(np.subtract.outer(np.arange(taps), np.arange(taps))).ravel()
    sums = scipy.sparse.csr_array((np.ones(apart.size), (apart, np.arange(apart.size))))
    cosines = np.cos(2 * np.pi * np.outer(np.arange(len(power)), np.arange(taps)) / len(w))
    g, lags = cp.Variable((taps, taps), PSD=True), cp.Variable(taps)
    objective = cp.Minimize(cp.trace(g) + power @ cp.inv_pos(cosines @ lags))
    return math.sqrt(len(w)) * cp.Problem(objective, [lags == sums @ cp.vec(g, order="C")]).solve(solver, **options)


@pytest.mark.benchmark(group="norm, D=512, K=32")
class TestAgainstThePapersSdp:
    w = gaussian(512)

    def test_induced_norm(self, benchmark):
        result = benchmark(induced_norm, self.w, 32, tol=TOL)
        assert result.upper - result.lower <= TOL * result.upper

    def test_paper_sdp_scs(self, benchmark):
        assert once(benchmark, paper_sdp, self.w, 32) == pytest.approx(induced_norm(self.w, 32).value, rel=1e-6)


@pytest.mark.benchmark(group="norm, D=1024, K=64")
class TestAgainstTheReducedForm:
    w = gaussian(1024)

    def test_induced_norm(self, benchmark):
        result = benchmark(induced_norm, self.w, 64, tol=TOL)
        assert result.upper - result.lower <= TOL * result.upper

    def test_induced_norm_interior_point(self, benchmark):
        """The same problem as a 1 x D image, which skips the single-kernel route."""
        result = benchmark(induced_norm, self.w[None], (1, 64), tol=TOL)
        assert result.upper - result.lower <= TOL * result.upper

    @pytest.mark.parametrize(
        ("solver", "options"),
        [("SCS", {"eps": TOL}), ("CLARABEL", dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), TOL))],
        ids=["scs", "clarabel"],
    )
    def test_reduced_form(self, benchmark, solver, options):
        value = benchmark.pedantic(reduced_form, (self.w, 64, solver), options, rounds=3)
        assert value == pytest.approx(induced_norm(self.w, 64).value, rel=1e-6)


@pytest.mark.benchmark(group="norm, long signals, K=64")
class TestLongSignals:
    @pytest.mark.parametrize("size", [10**4, 10**5, 10**6, 2**20, 10**7])
    def test_induced_norm(self, benchmark, size):
        w = gaussian(size)
        result = benchmark(induced_norm, w, 64, tol=TOL)
        assert result.upper - result.lower <= TOL * result.upper
        tracemalloc.start()
        induced_norm(w, 64, tol=TOL)
        benchmark.extra_info["peak_megabytes"] = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()

    def test_induced_norm_interior_point(self, benchmark):
        result = once(benchmark, induced_norm, gaussian(1, 2**20), (1, 64), tol=TOL)
        assert result.upper - result.lower <= TOL * result.upper

    def test_one_rfft(self, benchmark):
        assert len(benchmark(scipy.fft.rfft, gaussian(2**20))) == 2**19 + 1


@pytest.mark.benchmark(group="norm, images")
@pytest.mark.parametrize(
    ("inputs", "side", "kernel"), [(1, 28, 8), (1, 28, 16), (1, 224, 7), (3, 224, 7), (3, 32, 8), (3, 32, 20)]
)
def test_images(benchmark, inputs, side, kernel):
    result = once(benchmark, induced_norm, gaussian(inputs, side, side), kernel, channel_axis=0, tol=TOL)
    assert result.upper - result.lower <= TOL * result.upper


@pytest.mark.benchmark(group="norm, gap 1e-6")
@pytest.mark.parametrize(
    ("shape", "kernel", "rounds"),
    [
        ((1, 1024), 64, 50),
        ((1, 1, 1024), (1, 64), 10),
        ((1, 10**6), 64, 5),
        ((1, 28, 28), 8, 10),
        ((1, 28, 28), 16, 2),
        ((1, 224, 224), 7, 5),
        ((3, 224, 224), 7, 1),
        ((3, 32, 32), 8, 1),
        ((3, 32, 32), 20, 1),
    ],
    ids=str,
)
def test_at_the_default_gap(benchmark, shape, kernel, rounds):
    result = benchmark.pedantic(induced_norm, (gaussian(*shape), kernel), {"channel_axis": 0}, rounds=rounds)
    assert result.upper - result.lower <= 1e-6 * result.upper


@pytest.mark.benchmark(group="norm, other architectures, gap 1e-6")
@pytest.mark.parametrize(
    ("shape", "kernel", "keywords"),
    [
        ((1, 10**4), 16, {"padding": "valid"}),
        ((1, 28, 28), 8, {"padding": "same"}),
        ((3, 32, 32), 3, {"padding": "same"}),
        ((3, 32, 32), 8, {"padding": "same"}),
        ((3, 32, 32), 5, {"padding": 2, "stride": 2}),
        ((1, 96, 96), 66, {}),
    ],
    ids=str,
)
def test_other_architectures(benchmark, shape, kernel, keywords):
    result = once(benchmark, induced_norm, gaussian(*shape), kernel, channel_axis=0, **keywords)
    assert result.upper - result.lower <= 1e-6 * result.upper


@pytest.mark.benchmark(group="checking a certificate, 28x28 with an 8x8 kernel")
@pytest.mark.parametrize("kind", ["norm", "margin"])
def test_check_certificate(benchmark, paper_task, kind):
    result = (
        induced_norm(gaussian(28, 28), 8) if kind == "norm" else max_margin(*paper_task("mnist"), 8, channel_axis=1)
    )
    assert benchmark(check_certificate, result.certificate()).lower <= result.value
