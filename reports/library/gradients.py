"""The gradients of `training`, which are written by hand, against differences of the functions that they belong to."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

import training
from numerics.arrays import Array
from reports import Comparison, cached, claim, equal

STEP = 1e-8  # of a central difference: short enough to miss a ReLU's kinks, and its rounding error is near 1e-8
AGREEMENT = 1e-5  # far above that error, and below a fault of 1e-4
RATE = 0.5

# The first two are trained through the predictor's spectrum. The others take the routes ByPatches and ByRows.
_NETWORKS: list[tuple[tuple[int, ...], dict[str, Any]]] = [
    ((2, 5), {"kernel_size": 3}),
    ((1, 4, 5), {"kernel_size": 2, "padding": "same", "stride": (1, 2), "dilation": (2, 1)}),
    ((2, 4, 3), {"kernel_size": 2, "activation": "relu", "bias": True}),
    ((1, 9, 9), {"kernel_size": 9, "activation": "relu", "bias": True}),
]


@cached
def _one_step(x: Array, options: dict[str, Any]) -> tuple[list[float], list[float], float, float]:
    """Return the loss's slopes along each layer by one step and by differences, then the least margin both ways."""
    y = np.resize([1.0, -1.0], len(x))
    protocol: dict[str, Any] = {"init_scale": 1.0, "learning_rates": RATE, "max_epochs": 1, "dtype": "float64"}
    runs = training.train(x, y, channels=2, device="cpu", **protocol, **options)
    net = runs.architecture
    start = [layer[0] for layer in net.initial_weights(1.0, 0, 1)]
    end = [layer[0] for layer in runs.weights]
    # A tap that reads the padding has the index -1, so a zero is put after the last pixel.
    pixels = np.append(x.reshape(*x.shape[:2], -1), np.zeros((*x.shape[:2], 1)), axis=2)
    patches = pixels[:, :, net.patches()].reshape(len(x), net.side, -1)

    def margins(u: Array, v: Array, *biases: Array) -> Array:
        conv_bias, linear_bias = biases or (np.zeros(2), np.zeros(()))
        hidden = u.reshape(2, -1) @ patches + conv_bias[:, None]
        if net.activation == "relu":
            hidden = np.maximum(hidden, 0)
        return np.asarray(y * (hidden.reshape(len(x), -1) @ v.ravel() + linear_bias))

    def loss(index: int, change: Array) -> float:
        weights = list(start)
        weights[index] = start[index] + change
        return float(np.exp(-margins(*weights)).mean())

    rng = np.random.default_rng(0)
    by_step, by_differences = [], []
    for index, (before, after) in enumerate(zip(start, end, strict=True)):
        direction = rng.standard_normal(np.shape(before))
        by_step.append(float(((before - after) / RATE * direction).sum()))
        by_differences.append((loss(index, STEP * direction) - loss(index, -STEP * direction)) / (2 * STEP))
    return by_step, by_differences, float(runs.margin[0]), float(margins(*end).min())


def _batches(seed: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    return [{"x": rng.standard_normal((3, *shape)), "options": options} for shape, options in _NETWORKS]


@claim(
    "self-training-gradient",
    statement=r"One step of train moves each layer by its rate times the gradient of the mean of $e^{-y f(x)}$.",
    examples=_batches,
    mutants={"a gradient 0.01% larger": {"factor": 1 + 1e-4}},
    needs=["torch"],
)
def training_gradient(x: Array, options: dict[str, Any], factor: float = 1.0) -> Iterator[Comparison]:
    by_step, by_differences, reported, margin = _one_step(x, options)
    yield equal(factor * np.array(by_step), np.array(by_differences), "the slope along each layer", tol=AGREEMENT)
    yield equal(reported, margin, "the least margin", tol=AGREEMENT, scale=max(1.0, abs(margin)))


@claim(
    "self-norm-gradient",
    statement=r"training.induced_norm has the value of the closed forms at $K = 1$ and $K = D$, and their gradients.",
    examples=lambda seed: [{"w": np.random.default_rng(seed).standard_normal(6), "K": K} for K in (1, 6)],
    mutants={"a gradient 0.01% larger": {"factor": 1 + 1e-4}},
    needs=["torch"],
)
def norm_gradient(w: Array, K: int, factor: float = 1.0) -> Iterator[Comparison]:
    import torch

    tensor = torch.tensor(w, requires_grad=True)
    value = training.induced_norm(tensor, K)
    value.backward()  # type: ignore[no-untyped-call]
    assert tensor.grad is not None
    spectrum = np.fft.fft(w, norm="ortho")
    if K == 1:
        gradient = 2 * math.sqrt(len(w)) * w / np.linalg.norm(w)
    else:
        gradient = 2 * np.fft.ifft(spectrum / np.abs(spectrum), norm="ortho").real
    yield equal(value.item(), float(gradient @ w), "the value", tol=AGREEMENT)
    yield equal(factor * tensor.grad.numpy(), gradient, "the gradient", tol=AGREEMENT)
