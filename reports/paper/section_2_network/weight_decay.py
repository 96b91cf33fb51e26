"""Weight decay on the layers is a penalty on the induced regulariser (Section 1, after eq. 1)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

import numerics
from numerics.arrays import Array
from reports import Comparison, Profile, claim, equal, undecided

_SAMPLES, _PENALTY = 12, 0.02
_STEPS = 20_000
_STATIONARY = 1e-7  # of the weight decay's own gradient: descent ends where the whole gradient is this small
_MEMORY = 10  # a step must improve on the worst of so many values, which lets Barzilai and Borwein's lengths through
_AGREED = 1e-6  # a hundred times the gap that `fit` is asked for

# Each function returns the loss of a sample with output f and target y, and its derivative in f.
_LOSSES: dict[str, Callable[[Array, Array], tuple[Array, Array]]] = {
    "squared": lambda f, y: (np.square(f - y), 2 * (f - y)),
    "logistic": lambda f, y: (np.logaddexp(0, -y * f), -y * special.expit(-y * f)),
}


def tasks(profile: Profile, seed: int) -> list[dict[str, Any]]:
    sizes = [(1, 8, 3), (1, 6, 6), (3, 4, 1), (2, 5, 2)]
    return [
        {"loss": loss, "R": R, "D": D, "K": K, "draw": 100 * seed + draw}
        for draw in range(profile.pick(1, 20))
        for R, D, K in sizes
        for loss in _LOSSES
    ]


@claim(
    "regulariser-equivalence",
    place="Section 1",
    statement=r"The least $\mathcal{L}(\Phi(\theta, \cdot)) + \lambda \|\theta\|_2^2$ over networks with $RK$ channels "
    r"is the least $\mathcal{L}(f) + \lambda \mathcal{R}(f)$ over predictors.",
    theorems=["regulariser_equivalence"],
    scope="every architecture, number of channels and loss",
    notes="The left side is what gradient descent with weight decay reaches from a random start, with a free bias. The "
    "right side is the convex problem's optimum. They share no code.",
    examples=tasks,
    mutants={"half the penalty": {"share": 0.5}, "one channel": {"channels": 1}},
)
def weight_decay(loss: str, R: int, D: int, K: int, draw: int, share: float = 1.0, channels: int = 0) -> Comparison:
    rng = np.random.default_rng(draw)
    x, y = rng.standard_normal((_SAMPLES, R, D)), rng.permutation(np.resize([1.0, -1.0], _SAMPLES))
    patches = np.concatenate([np.roll(x, -k, axis=2) for k in range(K)], axis=1) / math.sqrt(D)
    width = channels or R * K

    def objective(theta: Array) -> tuple[float, Array]:
        layers, bias = theta[:-1].reshape(width, -1), theta[-1]
        u, v = layers[:, : R * K], layers[:, R * K :]
        values, slopes = _LOSSES[loss](np.tensordot(patches, u.T @ v) + bias, y)
        loss_gradient = np.tensordot(slopes, patches, 1) / _SAMPLES  # with respect to the product u.T @ v
        gradient = np.hstack([v @ loss_gradient.T, u @ loss_gradient]) + 2 * _PENALTY * layers
        return float(values.mean() + _PENALTY * np.vdot(layers, layers)), np.append(gradient, slopes.mean())

    reached = _descend(objective, rng.standard_normal(width * (R * K + D) + 1) / math.sqrt(width))
    if reached is None:
        return undecided(f"gradient descent had not settled after {_STEPS} steps")
    best = numerics.fit(x, y, K, loss=loss, penalty=share * _PENALTY, bias=True, channel_axis=1, tol=_AGREED / 100)
    return equal(reached, best.value, tol=_AGREED)


def _descend(objective: Callable[[Array], tuple[float, Array]], theta: Array) -> float | None:
    """Return the value at a stationary point, found by gradient descent with Barzilai and Borwein's step lengths."""
    value, gradient = objective(theta)
    values, length = [value], 1.0
    for _ in range(_STEPS):
        if np.linalg.norm(gradient) <= _STATIONARY * _PENALTY * max(float(np.linalg.norm(theta)), 1.0):
            return values[-1]
        next_theta = theta - length * gradient
        value, next_gradient = objective(next_theta)
        if value > max(values[-_MEMORY:]):
            length /= 2
            continue
        curvature = float(gradient @ (gradient - next_gradient))
        length *= float(gradient @ gradient) / curvature if curvature > 0 else 2
        theta, gradient = next_theta, next_gradient
        values.append(value)
    return None
