"""One and two channels to a proved optimum, beside the global solver SCIP on the same problems.

SCIP is given a formulation that suits it: a kernel of unit length, the norm as a sum over the frequencies, and bounds
on the linear layer from our own optimum. Its gap runs from its lower bound to the best network that either found.
"""

import json
import math
import time

import numpy as np
import pyscipopt as scip
import pytest
from sklearn.datasets import load_digits

from numerics import NotConverged, fit, induced_norm, max_margin
from numerics.patches import Patches
from theory import check_certificate

SCIP_SECONDS = 60
SCIP_GAP = 2e-5  # on a squared cost, so 1e-5 on the cost. Its own tolerances stop it from going much further.
LABELS = np.array([1.0, -1] * 10)


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape)


def measured(benchmark, solve, *arguments, **options):
    """Solve, check the certificate, and record the processor time of both."""

    def reached():
        try:
            return solve(*arguments, **options)
        except NotConverged as error:
            return error.result

    start = time.process_time()
    result = benchmark.pedantic(reached, rounds=1)
    solved = time.process_time()
    certificate = result.certificate()
    written = time.process_time()
    proof = check_certificate(certificate)
    record(
        benchmark,
        seconds=solved - start,
        leaves=result.leaves,
        proved_gap=float(1 - proof.lower / proof.upper),
        write_seconds=written - solved,
        check_seconds=time.process_time() - written,
        megabytes=len(json.dumps(certificate)) / 1e6,
    )
    return result, benchmark.extra_info["proved_gap"]


def record(benchmark, **figures):
    benchmark.extra_info.update(figures)
    print("\n", ", ".join(f"{name} {value:.4g}" for name, value in figures.items()))


def unit_kernel(side):
    model = scip.Model()
    model.hideOutput()
    kernel = [model.addVar(lb=-1 if tap else 0, ub=1) for tap in range(side)]
    model.addCons(scip.quicksum(u * u for u in kernel) <= 1)
    return model, kernel


def scip_norm(w, size):
    """Minimise |v|^2 = sum_d |w^_d|^2 / |u^_d|^2, where |u^_d|^2 is linear in the kernel's autocorrelation."""
    model, kernel = unit_kernel(size**2)
    taps = list(np.ndindex(size, size))
    products = {}
    for j, k in zip(*np.triu_indices(len(taps)), strict=True):
        lag = (taps[k][0] - taps[j][0], taps[k][1] - taps[j][1])
        products.setdefault(lag, []).append(kernel[j] * kernel[k] * (1 if j == k else 2))
    lags = {lag: model.addVar(lb=-2, ub=2) for lag in products}
    for lag, terms in products.items():
        model.addCons(lags[lag] == scip.quicksum(terms))

    power, terms = np.abs(np.fft.fft2(w, norm="ortho")) ** 2, []
    for frequency in np.ndindex(w.shape):
        opposite = tuple(np.negative(frequency) % w.shape)
        if frequency <= opposite:
            angles = 2 * np.pi * np.divide(frequency, w.shape)
            spectrum, term = model.addVar(lb=0, ub=len(taps)), model.addVar(lb=0)
            model.addCons(spectrum == scip.quicksum(math.cos(angles @ lag) * r for lag, r in lags.items()))
            model.addCons(term * spectrum >= 1)
            terms.append(term * w.size * power[frequency] * (1 if frequency == opposite else 2))
    model.setObjective(scip.quicksum(terms))
    return model


def scip_margin(x, result):
    """Minimise |v|^2 with margins of 1, which are linear in the products of u and v."""
    patches = Patches(result.architecture).matrix(x)
    model, kernel = unit_kernel(patches.shape[1])
    longest = 1.01 * result.upper / 2
    linear = [model.addVar(lb=-longest, ub=longest) for _ in range(patches.shape[2])]
    for label, patch in zip(LABELS, patches, strict=True):
        model.addCons(
            scip.quicksum(label * patch[j, m] * kernel[j] * linear[m] for j, m in np.ndindex(patch.shape)) >= 1
        )
    square = model.addVar(lb=0)
    model.addCons(scip.quicksum(v * v for v in linear) <= square)
    model.setObjective(square)
    return model


def run_scip(benchmark, model, result):
    model.setParams({"limits/time": SCIP_SECONDS, "limits/gap": SCIP_GAP, "timing/clocktype": 1})
    start = time.process_time()
    model.optimize()
    seconds = time.process_time() - start
    lower, upper = (2 * math.sqrt(max(bound, 0)) for bound in (model.getDualbound(), model.getPrimalbound()))
    record(benchmark, scip_seconds=seconds, scip_gap=1 - lower / min(upper, result.upper))
    assert lower <= result.upper * (1 + 1e-4)
    assert upper >= result.lower * (1 - 1e-4)


@pytest.mark.benchmark(group="one channel: the norm of noise")
@pytest.mark.parametrize(
    ("size", "kernel", "peer"), [(6, 2, "scip"), (6, 3, "scip"), (12, 3, "alone"), (28, 3, "scip")]
)
def test_norm(benchmark, size, kernel, peer):
    w = gaussian(size, size)
    result, gap = measured(benchmark, induced_norm, w, kernel, channels=1)
    assert gap <= 1e-6
    if peer == "scip":
        run_scip(benchmark, scip_norm(w, kernel), result)


@pytest.mark.benchmark(group="one channel: the margin of 20 samples")
@pytest.mark.parametrize(
    ("inputs", "kernel", "peer"), [(1, 2, "alone"), (1, 4, "alone"), (3, 2, "alone"), (3, 3, "scip")]
)
def test_margin(benchmark, inputs, kernel, peer):
    x = np.random.default_rng(2).normal(size=(20, inputs, 6, 6))
    result, gap = measured(benchmark, max_margin, x, LABELS, kernel, channel_axis=1, channels=1)
    assert gap <= 1e-6
    if peer == "scip":
        run_scip(benchmark, scip_margin(x, result), result)


@pytest.mark.benchmark(group="one channel: the paper's MNIST margin")
def test_mnist(benchmark, paper_task):
    _, gap = measured(benchmark, max_margin, *paper_task("mnist"), 16, channel_axis=1, channels=1)
    assert gap <= 1e-6


@pytest.mark.benchmark(group="one channel: cross-entropy on digits")
def test_cross_entropy(benchmark):
    images, digits = load_digits(return_X_y=True)
    x, y = images[digits < 3][:200].reshape(-1, 8, 8) / 16, digits[digits < 3][:200]
    _, gap = measured(benchmark, fit, x, y, 3, loss="cross_entropy", penalty=3e-5, bias=True, padding=1, channels=1)
    assert gap <= 1e-6


@pytest.mark.benchmark(group="two channels at 3x3")
def test_two_channels(benchmark, cases):
    (case,) = (case for case in json.loads((cases / "narrow.json").read_text()) if case["name"] == "five")
    result, gap = measured(benchmark, induced_norm, case["w"], 3, channel_axis=0, channels=2, tol=1e-5)
    assert gap <= 1e-5
    assert case["lower"] <= result.upper
    assert result.lower <= case["upper"]


@pytest.mark.benchmark(group="one channel: a norm that stays open")
def test_open_norm(benchmark):
    w = gaussian(8, 8)
    result, _ = measured(benchmark, induced_norm, w, 4, channels=1, max_leaves=1000)
    assert result.lower > induced_norm(w, 4).upper
