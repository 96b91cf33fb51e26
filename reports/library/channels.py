"""`channels=C` against brute force: the objective of many kernels, each with its best linear layer."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import optimize, special

import numerics
import theory
from numerics.arrays import Array
from reports.checking.comparisons import at_most, equal, fact
from reports.checking.model import claim
from reports.library.definitions import MUTANTS, cost_of, gaussian
from reports.records.report import Comparison

PLACE = "A given number of channels, in the library"

_DIRECTIONS = 400  # of the kernel, of which the best is then polished
_VALUE = 2e-6  # the search's tolerance, and the polish's
_PENALTY = 0.02
_CLASSES = 3


def _patches(x: Array, kernel: tuple[int, ...]) -> Array:
    """Return the circular patches of inputs (N, R, *spatial) over sqrt(D), as (N, R K, D)."""
    axes = tuple(range(2, x.ndim))
    shifted = np.stack([np.roll(x, np.negative(tap), axes) for tap in np.ndindex(kernel)], axis=2)
    pixels = math.prod(x.shape[2:])
    return np.reshape(shifted / math.sqrt(pixels), (len(x), -1, pixels))


def _norm(features: Array, w: Array) -> float:
    """Return 2 |v| for the shortest linear layer v with features @ v = w."""
    return 2 * float(np.linalg.norm(np.linalg.solve(features, w)))


def _margin(features: Array, y: Array) -> float:
    """Return 2 |v| for the shortest v with margins of 1. That is 2 over the distance from 0 to the samples' hull."""
    system = np.vstack([features.T * y, np.ones(len(y))])
    weights, _ = optimize.nnls(system, np.eye(len(system))[-1])
    return 2 * float(weights.sum() / np.linalg.norm(system[:-1] @ weights))


def _squared(features: Array, y: Array) -> float:
    """Return the least mean squared loss plus penalty, over the kernel's squared length t, by ridge regression."""
    values, vectors = np.linalg.eigh(features @ features.T)
    squares = np.square(y @ vectors)

    def objective(t: float) -> float:
        return _PENALTY * (t + float(np.sum(squares / (t * values + _PENALTY * len(y)))))

    return float(optimize.minimize_scalar(objective, bounds=(0, np.mean(y**2) / _PENALTY)).fun)


def _cross_entropy(features: Array, labels: Array) -> float:
    """Return the least mean cross-entropy plus penalty over linear layers v. A unit kernel makes the cost 2 |v|."""

    def objective(flat: Array) -> tuple[float, Array]:
        v, length = flat.reshape(-1, _CLASSES), float(np.linalg.norm(flat))
        logs = special.log_softmax(features @ v, axis=1)
        gradient = features.T @ (np.exp(logs) - labels) / len(labels) + 2 * _PENALTY * v / length
        return 2 * _PENALTY * length - float(np.vdot(logs, labels)) / len(labels), gradient.ravel()

    start = np.ravel(features.T @ (labels - 1 / _CLASSES))
    return float(optimize.minimize(objective, start, jac=True, method="L-BFGS-B", tol=1e-12).fun)


def _brute_force(objective: Callable[[Array], float], side: int) -> float:
    """Return the least value found among unit kernels."""

    def on_sphere(u: Array) -> float:
        return objective(u / np.linalg.norm(u))

    start = min(gaussian(_DIRECTIONS, side, seed=3), key=on_sphere)
    return float(optimize.minimize(on_sphere, start, method="Nelder-Mead", options={"fatol": 1e-10}).fun)


@claim(
    "self-channels",
    place=PLACE,
    statement="With one channel, the bracket holds the least objective that brute force finds among all kernels. The "
    "network attains the upper end, and the certificate proves both ends for that width.",
    examples=[{"problem": name} for name in ("norm", "margin", "squared loss", "cross-entropy")],
    mutants=MUTANTS,
)
def one_channel(problem: str, fault: float = 1.0) -> Iterator[Comparison]:
    result: numerics.InducedNorm | numerics.MaxMargin | numerics.Fit
    kernel: tuple[int, ...]
    objective: Callable[[Array, Array], float]
    if problem == "norm":  # the samples are the pixels, and the targets are w
        w = gaussian(6, 6)
        x, y, kernel, objective = np.eye(w.size).reshape(-1, 1, *w.shape), w.ravel(), (2, 2), _norm
        result = numerics.induced_norm(w, kernel, channels=1)
    elif problem == "margin":
        x, y, kernel, objective = gaussian(6, 2, 6, seed=1), np.array([1.0, -1] * 3), (1,), _margin
        result = numerics.max_margin(x, y, kernel, channel_axis=1, channels=1)
    elif problem == "cross-entropy":
        classes = np.arange(9) % _CLASSES
        x, y, kernel, objective = gaussian(9, 2, 3, seed=1), np.eye(_CLASSES)[classes], (1,), _cross_entropy
        result = numerics.fit(x, classes, kernel, loss="cross_entropy", penalty=_PENALTY, channel_axis=1, channels=1)
    else:
        x, y, kernel, objective = gaussian(8, 2, 4, seed=1), gaussian(8, seed=2), (1,), _squared
        result = numerics.fit(x, y, kernel, loss="squared", penalty=_PENALTY, channel_axis=1, channels=1)

    patches = _patches(x, kernel)
    least = fault * _brute_force(lambda u: objective(u @ patches, y), patches.shape[1])
    yield at_most(result.lower, least, "no kernel beats the lower end")
    yield equal(result.upper, least, "the upper end is the least found", tol=_VALUE)

    network = result.network()
    linear = network.linear.reshape(-1, patches.shape[2])  # a row for each output
    outputs, cost = np.squeeze(network.conv.ravel() @ patches @ linear.T), cost_of(network.conv, network.linear)
    if problem == "norm":
        yield equal(outputs, y, "the network's predictor")
    elif problem == "margin":
        yield equal(float((y * outputs).min()), 1.0, "the least margin")
    elif problem == "cross-entropy":
        cost = _PENALTY * cost - float(np.vdot(special.log_softmax(outputs, axis=1), y)) / len(y)
    else:
        cost = float(np.mean(np.square(outputs - y))) + _PENALTY * cost
    yield equal(cost, result.upper, "the network's objective")

    proof = theory.check_certificate(result.certificate())
    yield fact(network.channels == proof.problem.channels == 1, "the width")
    yield equal([float(proof.lower), float(proof.upper)], [result.lower, result.upper], "the proved bracket")
    yield fact(result.leaves > 1, "a tree was needed")
