"""`audit` on digits beside SCS and torch's own optimisers, and on 10,000 larger images, all on one core."""

import json
import multiprocessing
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import ndimage
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional

from tests.benchmarks.test_learning import measured, timed
from theory import check_certificate
from training import audit

DECAY, CHANNELS, BATCH, EPOCHS = 5e-4, 16, 64, 200
OPTIMUM = 0.0360248
SCS_SECONDS = 70  # it is stopped here, which is over a hundred times the audit's time


@pytest.fixture(autouse=True)
def _one_core():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@cache
def digits():
    images, labels = load_digits(return_X_y=True)
    return torch.tensor(images / 16, dtype=torch.float32).view(-1, 1, 8, 8), torch.tensor(labels)


def enlarged(count):
    """Return digits enlarged to 28x28, shifted by up to a pixel, with noise added."""
    rng, (x, y) = np.random.default_rng(0), digits()
    drawn = rng.integers(len(x), size=count)
    large = np.pad(ndimage.zoom(x[:, 0].numpy(), (1, 3, 3), order=1), [(0, 0), (2, 2), (2, 2)])
    images = torch.tensor(np.array([np.roll(large[n], rng.integers(-1, 2, 2), (0, 1)) for n in drawn]))
    return images[:, None] + 0.05 * torch.from_numpy(rng.standard_normal((count, 1, 28, 28), np.float32)), y[drawn]


def new_model(size=8, taps=3, pool=1):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        pools = [nn.AvgPool2d(pool)] if pool > 1 else []
        linear = nn.Linear(CHANNELS * (size // pool) ** 2, 10)
        return nn.Sequential(nn.Conv2d(1, CHANNELS, taps, padding=taps // 2), *pools, nn.Flatten(), linear)


def audited(model, x, y):
    """Audit a model, and build the optimal one."""
    result = audit(model, x, y, loss="cross_entropy", weight_decay=DECAY, progress=False)
    assert result.model is not model
    assert result.upper - result.lower <= 1e-6 * result.upper
    return result


def objective(model, x, y):
    return functional.cross_entropy(model(x), y) + DECAY / 2 * sum(p.square().sum() for p in model.parameters())


def minibatches(model, optimiser):
    """Train for all the epochs, with a learning rate that falls to 0 along a cosine."""
    (x, y), generator = digits(), torch.Generator().manual_seed(0)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, EPOCHS)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(x), generator=generator).split(BATCH):
            optimiser.zero_grad()
            functional.cross_entropy(model(x[batch]), y[batch]).backward()
            optimiser.step()
        schedule.step()


def full_batch(model, optimiser):
    x, y = digits()

    def closure():
        optimiser.zero_grad()
        value = objective(model, x, y)
        value.backward()
        return value

    optimiser.step(closure)


PEERS = {
    "sgd": (minibatches, partial(torch.optim.SGD, lr=0.1, momentum=0.9, weight_decay=DECAY)),
    "adam": (minibatches, partial(torch.optim.Adam, lr=0.003, weight_decay=DECAY)),
    "lbfgs": (full_batch, partial(torch.optim.LBFGS, max_iter=500, history_size=20, line_search_fn="strong_wolfe")),
}


@pytest.mark.benchmark(group="audit, 1,797 digits at 3x3, against torch's optimisers")
@pytest.mark.parametrize("peer", PEERS)
def test_against_torch(benchmark, peer):
    """SGD and Adam take 200 epochs, and L-BFGS up to 500 steps."""
    model, (train, optimiser) = new_model(), PEERS[peer]
    peer_seconds, _ = timed(partial(train, model, optimiser(model.parameters())))
    seconds, result = measured(benchmark, partial(audited, model, *digits()), 3)
    assert result.lower == pytest.approx(OPTIMUM, abs=1e-7)
    excess = result.gap / result.lower
    benchmark.extra_info.update(peer_seconds=peer_seconds, times_faster=peer_seconds / seconds, peer_excess=excess)


@pytest.mark.benchmark(group="audit, 1,797 digits at 3x3, against SCS")
@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_against_scs(benchmark):
    """SCS gets the convex problem in the product X of the two layers. Its time leaves out CVXPY's own."""
    import cvxpy as cp

    x, y = digits()
    seconds, result = measured(benchmark, partial(audited, new_model(), x, y), 3)
    patches = functional.unfold(x.double(), 3, padding=1).numpy()
    features = np.concatenate([patches, np.ones((len(x), 1, 64))], axis=1).reshape(len(x), -1)
    # The outputs depend on X only through the predictors and offsets, which keeps the data matrix small.
    affine = np.column_stack([x.flatten(1).double(), np.ones(len(x))])
    adjoint = np.linalg.lstsq(affine, features, rcond=None)[0].round()
    blocks, w, bias = [cp.Variable((10, 64)) for _ in range(10)], cp.Variable((65, 10)), cp.Variable((1, 10))
    realised = adjoint @ cp.vstack([cp.vec(block, order="C") for block in blocks]).T
    outputs = affine @ w + np.ones((len(x), 1)) @ bias
    loss = (cp.sum(cp.log_sum_exp(outputs, axis=1)) - cp.sum(cp.multiply(np.eye(10)[y], outputs))) / len(x)
    total = loss + DECAY * cp.normNuc(cp.hstack(blocks)) + DECAY / 2 * cp.sum_squares(bias)
    problem = cp.Problem(cp.Minimize(total), [w == realised])
    problem.solve("SCS", eps=1e-6, time_limit_secs=SCS_SECONDS)
    w.value, peer_seconds = realised.value, problem.solver_stats.solve_time
    excess = total.value / result.lower - 1
    assert excess >= 0
    benchmark.extra_info.update(peer_seconds=peer_seconds, times_faster=peer_seconds / seconds, peer_excess=excess)


@pytest.mark.benchmark(group="audit, 1,797 digits at 3x3 with AvgPool2d(2)")
def test_with_a_pool(benchmark):
    _, result = measured(benchmark, partial(audited, new_model(pool=2), *digits()), 3)
    benchmark.extra_info["channels"] = result.channels


def peak_megabytes():
    """Return this process's largest resident size, where Linux reports it."""
    status = Path("/proc/self/status")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024 if status.exists() else None


def on_large_images():
    torch.set_num_threads(1)
    model, (x, y) = new_model(28, 5), enlarged(10_000)
    figures = {}
    figures["seconds"], result = timed(partial(audited, model, x, y))
    figures["peak_megabytes"] = peak_megabytes()
    figures["seconds_1000"], _ = timed(partial(audited, model, x[:1000], y[:1000]))
    figures["growth"] = figures["seconds"] / figures["seconds_1000"]
    figures["seconds_to_certify"], certificate = timed(result.certificate)
    figures["seconds_to_check"], proof = timed(partial(check_certificate, certificate))
    figures["certificate_megabytes"] = len(json.dumps(certificate)) / 2**20
    assert (proof.lower, proof.upper) == (result.lower, result.upper)
    return figures


@pytest.mark.benchmark(group="audit, 10,000 images of 28x28 at 5x5")
def test_ten_thousand_images(benchmark):
    """It runs in a new process, so that the peak of memory is its own, with torch and the images included."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        benchmark.extra_info.update(benchmark.pedantic(pool.apply, (on_large_images,), rounds=1))
