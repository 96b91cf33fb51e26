"""The batched, hand-differentiated steps against autograd and torch.optim.SGD on the plain module."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from tests.numerics.geometries import architectures
from training import train
from training.engine import descent, graphs, hidden, trainer, transforms
from training.engine.batched import batched
from training.models.blueprint import Blueprint
from training.models.module import with_weights

RATES = {0: 0.02, 10: 0.05}
EPOCHS = 20

# Between them: each transform and each route to the hidden layer, odd and even sizes, K = 1 and K = D.
SHAPES = [
    ((1, 1), 1, 1),
    ((1, 7), 3, 2),
    ((2, 6), 6, 1),
    ((2, 70), 66, 2),
    ((1, 4, 5), 1, 3),
    ((3, 5, 4), (2, 3), 2),
    ((2, 4, 3), (4, 3), 2),
    ((2, 9, 10), (9, 8), 2),
    ((1, 3, 34), (2, 33), 1),
    ((2, 3, 4, 2), 2, 2),
]
KINDS = [("linear", False), ("linear", True), ("relu", False), ("relu", True)]


def plain_outputs(module, x):
    """The network without its 1/sqrt(D), for which the learning rates are given."""
    return module(x * math.sqrt(module.architecture.pixels))


def plain_loop(runs, trial, x, y):
    protocol, net = runs.settings, runs.architecture
    start = net.initial_weights(protocol.init_scale, runs.seed, trial + 1)
    module = with_weights(net, [array[trial] for array in start])
    x, y = torch.tensor(x), torch.tensor(y)
    for epoch in range(protocol.max_epochs):
        if epoch in RATES:
            optimiser = torch.optim.SGD(module.parameters(), RATES[epoch], momentum=protocol.momentum)
        for inputs, labels in zip(x.split(protocol.batch_size), y.split(protocol.batch_size), strict=True):
            optimiser.zero_grad()
            torch.exp(-labels * plain_outputs(module, inputs)).mean().backward()
            optimiser.step()
    return module


def weights_of(module):
    layers = module.conv, module.linear
    return [layer.weight for layer in layers] + [layer.bias for layer in layers if layer.bias is not None]


@pytest.mark.parametrize(("activation", "bias"), KINDS)
@pytest.mark.parametrize("padding", ["circular", "zero"])
@pytest.mark.parametrize(("shape", "kernel", "channels"), SHAPES, ids=str)
def test_steps_match_autograd(device, separable, shape, kernel, channels, padding, activation, bias):
    options = {"device": device, "padding": padding, "activation": activation, "bias": bias}
    assert_matches_autograd(*separable(7, shape), kernel, channels, **options)


@pytest.mark.parametrize("route", [hidden.ByPatches, hidden.ByRows, hidden.BySpectra, "matrices", "FFT"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(net=architectures(), kind=st.sampled_from(KINDS[1:]))
def test_every_route_matches_autograd_on_any_architecture(device, separable, monkeypatch, route, net, kind):
    activation, bias = KINDS[0] if isinstance(route, str) else kind
    monkeypatch.setattr("training.engine.batched.fastest_route", lambda *_: route)
    monkeypatch.setattr(transforms, "MATRIX_TAPS", 0 if route == "FFT" else 32)
    options = {"device": device, "activation": activation, "bias": bias, "epochs": 3}
    assert_matches_autograd(*separable(7, net.shape), net.kernel_size, 2, **net.keywords, **options)


def test_the_route_suits_the_kernel():
    nets = [Blueprint.checked((1, 28, 28), kernel, 2, "circular", 1, 1, "relu", False) for kernel in (3, 8, 28)]
    routes = [hidden.fastest_route(net, torch.empty(128, 1, 28, 28)) for net in nets]
    assert routes == [hidden.ByPatches, hidden.ByRows, hidden.ByRows]


def assert_matches_autograd(x, y, kernel, channels, epochs=EPOCHS, **options):
    x /= x[0].size ** 0.25
    runs = train(
        x, y, kernel, channels, trials=2, seed=3, **options,
        init_scale=0.5, learning_rates=RATES, batch_size=4, max_epochs=epochs, dtype="float64",
    )  # fmt: skip
    module = plain_loop(runs, 1, x, y)
    for ours, theirs in zip(runs.weights, weights_of(module), strict=True):
        np.testing.assert_allclose(np.ravel(ours[1]), theirs.detach().ravel(), rtol=1e-9, atol=1e-12)
    margins = y * plain_outputs(module, torch.tensor(x)).detach().numpy()
    assert runs.margin[1] == pytest.approx(margins.min(), abs=1e-10)
    assert 10 ** runs.log10_loss[1] == pytest.approx(np.exp(-margins).mean())


def test_blocks_of_trials_change_nothing(separable, monkeypatch):
    x, y = separable(7, (1, 4, 5))
    options = {"trials": 5, "activation": "relu", "bias": True, "device": "cpu", "max_epochs": 9, "dtype": "float64"}
    whole = train(x, y, 2, 2, **options)
    monkeypatch.setattr(descent, "CACHED_ENTRIES", 2 * (2 * 7 * 20))
    for ours, theirs in zip(train(x, y, 2, 2, **options).weights, whole.weights, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-10)


@pytest.mark.parametrize("allowed", ["high", "medium"])
def test_float32_products_keep_their_precision_whatever_torch_allows(device, separable, allowed):
    x, y = separable(64, (2, 16, 16))
    options = {"trials": 8, "device": device, "learning_rates": 0.02, "max_epochs": 30, "init_scale": 0.1}
    expected, during = train(x, y, 8, 4, **options).weights, []
    torch.set_float32_matmul_precision(allowed)
    try:
        runs = train(
            x, y, 8, 4, **options, progress=lambda *_: during.append(torch.backends.cuda.matmul.fp32_precision)
        )
        assert (during, torch.get_float32_matmul_precision()) == (["ieee"], allowed)
    finally:
        torch.set_float32_matmul_precision("highest")
    np.testing.assert_equal(runs.weights, expected)


def test_float32_follows_float64(device, separable):
    x, y = separable(16, (2, 6, 6))
    single, double = (
        train(x, y, 3, 2, device=device, learning_rates=0.02, max_epochs=300, dtype=dtype)
        for dtype in ("float32", "float64")
    )
    assert single.weight_norm == pytest.approx(double.weight_norm, rel=1e-4)


@pytest.mark.parametrize(("activation", "bias"), KINDS)
def test_a_normalised_step_follows_the_gradient_of_the_log_loss(device, separable, activation, bias):
    x, y = separable(9, (2, 4, 5))
    runs = train(x, y, 2, 2, device=device, activation=activation, bias=bias, mode="normalised", max_epochs=1)
    module = with_weights(runs.architecture, [w[0] for w in runs.architecture.initial_weights(0.001, 0, 1)])
    torch.logsumexp(-torch.tensor(y) * plain_outputs(module, torch.tensor(x)), 0).backward()
    start = torch.cat([w.detach().ravel() for w in weights_of(module)]).numpy()
    gradient = torch.cat([w.grad.ravel() for w in weights_of(module)]).numpy()
    moved = np.concatenate([np.ravel(w[0]) for w in runs.weights]) - start
    np.testing.assert_allclose(moved / np.linalg.norm(moved), -gradient / np.linalg.norm(gradient), atol=1e-9)


def start_descent(runs, x, y, device, repeat=None):
    tensors = [torch.tensor(a, device=device) for a in (x, y, *runs.architecture.initial_weights(0.1, 0, 2))]
    network = batched(runs.architecture, *tensors[:2])
    kind = descent.ScheduledDescent if runs.settings.mode == "protocol" else descent.NormalisedDescent
    return kind(network, len(y), network.encode(tensors[2:]), runs.settings, repeat or graphs.Repeater())


@pytest.mark.parametrize("mode", ["protocol", "normalised"])
@pytest.mark.parametrize("activation", ["linear", "relu"])
def test_a_step_reads_no_value_on_the_host(separable, mode, activation):
    # Meta tensors hold no values, so any attempt to read one raises.
    x, y = separable(5, (1, 4, 4))
    state = start_descent(train(x, y, 2, 2, mode=mode, activation=activation, max_epochs=1), x, y, "meta")
    state.advance(2)
    assert state.exponents().shape == (2, 5)


class Recording(TorchDispatchMode):
    """Like a CUDA graph, this replays kernels with the addresses and constants that they were recorded with."""

    def __init__(self, step):
        super().__init__()
        self.kernels = []
        with self:
            step()

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        output = kernel(*args, **kwargs or {})
        self.kernels.append((kernel, args, kwargs or {}, output))
        return output

    def replay(self):
        for kernel, args, kwargs, output in self.kernels:
            if (again := kernel(*args, **kwargs)).data_ptr() != output.data_ptr():
                output.copy_(again)


@pytest.mark.parametrize(
    "options",
    [
        {"learning_rates": {0: 0.01, 25: 0.05}, "target_loss": 0.01, "init_scale": 1.0},
        {"mode": "normalised", "target_loss": 0.1},
    ],
    ids=["protocol", "normalised"],
)
def test_a_recorded_step_is_recorded_again_when_the_rate_or_the_batch_changes(separable, monkeypatch, options):
    x, y = separable(12, (1, 4, 4))
    plain = train(x, y, 2, 2, trials=4, device="cpu", check_every=10, **options)
    repeat = graphs.GraphRepeater()
    repeat._step_and_capture = lambda step: setattr(repeat, "graph", Recording(step))
    monkeypatch.setattr(trainer, "repeater", lambda _: nullcontext(repeat))
    replayed = train(x, y, 2, 2, trials=4, device="cpu", check_every=10, **options)
    assert len(set(plain.epochs)) > 1
    assert replayed.epochs.tolist() == plain.epochs.tolist()
    assert replayed.weight_norm == pytest.approx(plain.weight_norm, rel=1e-6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("mode", ["protocol", "normalised"])
@pytest.mark.parametrize(("activation", "kernel"), [("linear", 3), ("relu", 3), ("relu", 9)])
def test_a_graph_replays_the_step_and_never_waits(separable, mode, activation, kernel):
    x, y = separable(40, (1, 10, 10))
    runs = train(x, y, kernel, 2, mode=mode, activation=activation, max_epochs=1)
    assert runs.device == torch.cuda.get_device_name()
    plain = start_descent(runs, x, y, "cpu")
    plain.advance(40)
    with graphs.repeater(torch.device("cuda")) as repeat:
        graphed = start_descent(runs, x, y, "cuda", repeat)
        graphed.advance(20)
        assert repeat.graph is not None
        torch.cuda.set_sync_debug_mode("error")
        try:
            graphed.advance(40)
        finally:
            torch.cuda.set_sync_debug_mode("default")
        torch.testing.assert_close(graphed.exponents().cpu(), plain.exponents())


def test_runs_in_threads_do_not_disturb_each_other(device, separable):
    x, y = separable(40, (1, 10, 10))
    # Each change of rate captures a new graph, and there are more threads than streams.
    rates = {epoch: 0.01 + epoch / 1e4 for epoch in range(0, 60, 10)}
    cells = [(kernel, activation) for kernel in (1, 2, 3, 8, 9, 10) for activation in ("linear", "relu")]

    def weights(cell):
        return train(x, y, cell[0], 2, activation=cell[1], device=device, learning_rates=rates, max_epochs=60).weights

    with ThreadPoolExecutor(len(cells)) as pool:
        together = list(pool.map(weights, cells))
    np.testing.assert_equal(together, list(map(weights, cells)))


def test_an_interrupted_run_gives_its_stream_back(device, separable):
    x, y = separable(8, (1, 4, 4))

    def interrupt(epoch, running):
        raise KeyboardInterrupt

    for _ in range(graphs.STREAMS):
        with pytest.raises(KeyboardInterrupt):
            train(x, y, 2, 2, device=device, check_every=10, progress=interrupt)
    assert all(idle.qsize() == graphs.STREAMS for idle in graphs._IDLE_STREAMS.values())
    assert train(x, y, 2, 2, device=device, max_epochs=20).epochs.tolist() == [20]
