"""Table 1's 200 runs, against a plain nn.Conv2d loop on the same device.

The plain loop would take hours, so it is timed for a few epochs of each cell, and that time an epoch is multiplied by
the epochs that the cell's trials really took. Its loss checks are left out, in its favour.
"""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import nn

from training import train
from training.engine import graphs
from training.experiments import EXPERIMENTS, VARIANTS

TABLE = EXPERIMENTS["table1"]
CELLS = [(kernel, channels) for kernel in TABLE.kernel_sizes for channels in TABLE.channels]
TIMED_EPOCHS = 10

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def seconds(action, device):
    """Processor time on the CPU, where both sides have one thread, and elapsed time on a GPU."""

    def clock():
        if device == "cpu":
            return time.process_time()
        torch.cuda.synchronize()
        return time.perf_counter()

    start = clock()
    result = action()
    return clock() - start, result


def plain_epoch_seconds(x, y, kernel, channels, device, relu=False, bias=False):
    x, y = (torch.tensor(array, dtype=torch.float32, device=device) for array in (x, y))
    model = nn.Sequential(
        nn.CircularPad2d((0, kernel - 1, 0, kernel - 1)),
        nn.Conv2d(1, channels, kernel, bias=bias),
        *([nn.ReLU()] if relu else []),
        nn.Flatten(),
        nn.Linear(channels * x[0].numel(), 1, bias=bias),
    ).to(device)
    for weight in model.parameters():
        weight.data *= 0.001
    optimiser = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.3)

    def epoch():
        for inputs, labels in zip(x.split(32), y.split(32), strict=True):
            optimiser.zero_grad()
            torch.exp(-labels * model(inputs)[:, 0]).mean().backward()
            optimiser.step()

    return min(seconds(epoch, device)[0] for _ in range(TIMED_EPOCHS))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_table_1_against_a_plain_loop(benchmark, paper_task, device):
    x, y = paper_task("mnist")
    train(x, y, 3, 2, device=device, max_epochs=20)

    def table():
        return {cell: train(x, y, *cell, trials=TABLE.trials, device=device) for cell in CELLS}

    ours, runs = benchmark.pedantic(seconds, (table, device), rounds=1)
    plain = sum(plain_epoch_seconds(x, y, *cell, device) * int(runs[cell].epochs.sum()) for cell in CELLS)
    benchmark.extra_info.update(seconds=ours, plain_loop_seconds_extrapolated=plain, times_faster=plain / ours)
    print(f"\nTable 1 on {device}: {ours:.1f} s; plain loop, extrapolated: {plain:.0f} s; ratio {plain / ours:.0f}")
    for cell, published in TABLE.published.items():
        assert abs(runs[cell].weight_norm.mean() - published.value) <= TABLE.tolerance(cell[0], published)


@pytest.mark.parametrize("name", ["table2", "table3"])
@pytest.mark.parametrize("kernel", TABLE.kernel_sizes)
def test_relu_epochs_against_a_plain_loop(benchmark, paper_task, name, kernel):
    """The first 60 epochs of the cell C=2, with its 25 trials. Every epoch costs the same."""
    x, y = paper_task("mnist")
    trials, epochs, variant = 25, 60, VARIANTS[EXPERIMENTS[name].variants[0]]

    def cell():
        return train(x, y, kernel, 2, trials=trials, max_epochs=epochs, device="cpu", **variant)

    ours, runs = benchmark.pedantic(seconds, (cell, "cpu"), rounds=1)
    assert runs.log10_loss.mean() < 0
    plain = trials * epochs * plain_epoch_seconds(x, y, kernel, 2, "cpu", relu=True, bias="bias" in variant)
    benchmark.extra_info.update(seconds=ours, plain_loop_seconds_extrapolated=plain, times_faster=plain / ours)
    print(f"\n{name}, K={kernel}: {1000 * ours / epochs:.0f} ms an epoch; ratio to the plain loop {plain / ours:.1f}")


@needs_cuda
def test_a_cuda_graph_against_the_same_steps_without_one(benchmark, paper_task, monkeypatch):
    x, y = paper_task("mnist")

    def cell():
        return train(x, y, 16, 8, trials=TABLE.trials, device="cuda")

    cell()
    graphed, with_graph = benchmark.pedantic(seconds, (cell, "cuda"), rounds=1)
    monkeypatch.setattr(graphs, "STEPS_WORTH_A_GRAPH", float("inf"))
    eager, without = seconds(cell, "cuda")
    benchmark.extra_info.update(seconds=graphed, seconds_without_graph=eager, times_faster=eager / graphed)
    print(f"\nK=16, C=8: {graphed:.2f} s with a graph and {eager:.2f} s without; ratio {eager / graphed:.1f}")
    assert with_graph.weight_norm == pytest.approx(without.weight_norm, rel=1e-4)


@needs_cuda
def test_cuda_cells_side_by_side_against_one_at_a_time(benchmark, paper_task):
    x, y = paper_task("mnist")

    def table(threads):
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda cell: train(x, y, *cell, trials=TABLE.trials).weight_norm.tolist(), CELLS))

    train(x, y, 3, 2, max_epochs=20)
    together, overlapped = benchmark.pedantic(seconds, (lambda: table(graphs.STREAMS), "cuda"), rounds=1)
    in_turn, alone = seconds(lambda: table(1), "cuda")
    benchmark.extra_info.update(seconds=together, seconds_in_turn=in_turn, times_faster=in_turn / together)
    print(f"\nTable 1: {together:.1f} s side by side and {in_turn:.1f} s in turn; ratio {in_turn / together:.1f}")
    assert overlapped == alone
