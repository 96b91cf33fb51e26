"""Max-margin on real images, and `fit` beside CVXPY, beside max-margin, and on ever more samples."""

import time
from functools import partial

import numpy as np
import pytest

from numerics import fit, max_margin, preprocess
from tests.numerics.references import nuclear_form
from theory.architecture import Architecture


def timed(solve, rounds=1):
    """Return the least processor time of a call, and its result."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        result = solve()
        times.append(time.process_time() - start)
    return min(times), result


def measured(benchmark, solve, rounds=1):
    seconds, result = benchmark.pedantic(timed, (solve, rounds), rounds=1)
    benchmark.extra_info["seconds"] = seconds
    return seconds, result


@pytest.mark.benchmark(group="max-margin")
@pytest.mark.parametrize(
    ("recipe", "kernel", "tol"),
    [
        *(("mnist", kernel, 1e-9) for kernel in (1, 3, 8, 16, 28)),
        *(("cifar10", kernel, 1e-9) for kernel in (1, 3, 8, 20, 32)),
        ("mnist", 16, 1e-6),
        *(("cifar10", kernel, 1e-6) for kernel in (1, 8, 20)),
    ],
)
def test_max_margin(benchmark, paper_task, recipe, kernel, tol):
    arguments, options = (*paper_task(recipe), kernel), {"channel_axis": 1, "tol": tol}
    rounds = 3 if recipe == "mnist" else 1
    _, result = measured(benchmark, partial(max_margin, *arguments, **options), rounds)
    assert result.upper - result.lower <= tol * result.upper


@pytest.mark.benchmark(group="max-margin with Table 5's padding")
def test_zero_padding(benchmark, paper_task):
    x, y = paper_task("cifar10")

    def solve_all():
        for kernel, optimum in ((3, 158.888), (8, 141.185), (20, 120.246)):
            seconds, result = timed(partial(max_margin, x, y, kernel, channel_axis=1, padding=((0, kernel - 1),) * 2))
            assert result.value == pytest.approx(optimum, abs=1e-3)
            benchmark.extra_info[f"seconds_{kernel}"] = seconds

    benchmark.pedantic(solve_all, rounds=1)


@pytest.mark.benchmark(group="fit, N=100, D=128, K=16, against CVXPY's nuclear norm")
@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge", "interpolate"])
def test_against_cvxpy(benchmark, loss):
    """The peer is SCS, which CVXPY chooses here, at an accuracy that gives five or six digits."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((100, 128))
    y = x @ rng.standard_normal(128) / np.sqrt(128) + 0.3 * rng.standard_normal(100)
    y, penalty = np.sign(y) if loss in ("logistic", "hinge") else y, None if loss == "interpolate" else 1e-3
    seconds, result = measured(benchmark, partial(fit, x, y, 16, loss=loss, penalty=penalty), 5)
    problem = nuclear_form(x, y, Architecture.of((1, 128), 16), loss, penalty)
    peer, value = timed(partial(problem.solve, "SCS", eps=1e-6))
    assert result.value == pytest.approx(value, rel=1e-4)
    benchmark.extra_info.update(peer_seconds=peer, times_faster=peer / seconds)


@pytest.mark.benchmark(group="fit on MNIST at 8x8, against max-margin")
@pytest.mark.parametrize(
    ("loss", "penalty"),
    [
        *((loss, penalty) for loss in ("squared", "logistic", "hinge") for penalty in (1e-2, 1e-4)),
        ("interpolate", None),
    ],
)
def test_against_the_margin(benchmark, paper_task, loss, penalty):
    x, y = paper_task("mnist")
    seconds, result = measured(benchmark, partial(fit, x, y, 8, loss=loss, penalty=penalty, channel_axis=1), 3)
    margin, _ = timed(partial(max_margin, x, y, 8, channel_axis=1), 3)
    assert result.upper - result.lower <= 1e-6 * result.upper
    benchmark.extra_info["times_the_margin"] = seconds / margin


@pytest.mark.benchmark(group="fit, 28x28 at 5x5, on 100 to 10,000 images")
@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge"])
def test_ten_times_the_samples(benchmark, image_file, loss):
    """The images are the paper's, shifted by up to two pixels, with noise added and one label in twenty flipped."""
    rng, count = np.random.default_rng(0), 10_000
    with np.load(image_file("mnist01_paper.npz")) as data:
        drawn = rng.integers(len(data["y"]), size=count)
        images, y = (
            preprocess(data["x"], "mnist")[drawn, 0],
            data["y"][drawn] * rng.choice([1, -1], count, p=[0.95, 0.05]),
        )
    x = np.array([np.roll(image, rng.integers(-2, 3, 2), (0, 1)) for image in images])
    x += 0.1 * rng.standard_normal(x.shape)
    solvers = [partial(fit, x[:n], y[:n], 5, loss=loss, penalty=1e-2, bias=True) for n in (100, 1000, count)]
    small, middle = timed(solvers[0], 3)[0], timed(solvers[1])[0]
    large, result = measured(benchmark, solvers[2])
    assert result.upper - result.lower <= 1e-6 * result.upper
    benchmark.extra_info.update(seconds_100=small, seconds_1000=middle, growth=[middle / small, large / middle])
