"""A short search for fewer channels than any theorem promises, among the mixtures of a network's own.

Mixing the channels of both layers by a C x n matrix A gives a network whose predictor and cost are linear in
H = A^T A. So the search is for an H of rank C that the linear map takes to the same values as the identity. The optimal
networks for a predictor are mixtures of the widest one, since they share the dual point z and have V = U B(z).

Usually the map has no null space, and all that can be done is to drop the weakest channels. Where it has one, as under
circular padding, least squares looks for A. Either way, Gauss-Newton steps on both layers mend what is then missing.
"""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from numerics.arrays import Array
from numerics.channels.weights import Weights, principal_channels
from numerics.patches import Patches
from numerics.solver.gauss_newton import Linearisation, gauss_newton
from theory.architecture import Architecture

_Layers: TypeAlias = tuple[Array, Array]  # [U, beta] and V, flat

_NEAR = 3  # times the root of the tolerance: mending a larger error would raise the cost by more than that
_MENDING_STEPS, _MENDING_PRODUCTS = 3, 40  # Gauss-Newton steps, and LSQR's steps in each
_MAX_WORK = 3e10  # flops, about a second, for the matrix of the linear map
_STARTS, _EVALUATIONS = 3, 60  # of least squares, for each number of channels
_MAX_JACOBIAN = 50_000  # entries: a step of least squares then takes a few milliseconds
_NUDGE = 0.05  # a start gets this much noise, since it would keep any symmetry of the network
_TINY = float(np.finfo(float).tiny)


def fewest_channels(architecture: Architecture, weights: Weights, tol: float, fewer_than: int) -> Weights | None:
    """Return the narrowest network found within `tol` of these weights of `architecture.stacked`, or None.

    Its cost is at most that share higher, and its predictor and offset together are within that share of their length.
    """
    first, second, scale = weights.unit()
    target = _Target(architecture, weights, (first, second), tol)
    if not target.length:
        return None
    widest = principal_channels(first, second)
    best = _bisect(len(widest[0]), lambda count: target.mended(widest[0][:count], widest[1][:count])) or widest

    limit = min(len(best[0]), fewer_than)
    if limit > 1 and _Mixtures.is_affordable(target, len(best[0])):
        mixtures = _Mixtures(target, principal_channels(*best))
        best = _bisect(limit, mixtures.search) or best
    return weights.with_flat(best[0] * scale, best[1] * scale) if len(best[0]) < fewer_than else None


def _bisect(enough: int, attempt: Callable[[int], _Layers | None]) -> _Layers | None:
    """Return the result of the least count below `enough` that succeeds, if success is monotone in the count."""
    best, too_few = None, 0
    while too_few + 1 < enough:
        count = (too_few + enough) // 2
        found = attempt(count)
        if found is None:
            too_few = count
        else:
            best, enough = found, count
    return best


class _Target:
    """The function and the cost that a narrower network must keep."""

    def __init__(self, architecture: Architecture, weights: Weights, layers: _Layers, tol: float) -> None:
        self.patches, self._weights, self._tol = Patches(architecture.stacked), weights, tol
        self.near = _NEAR * math.sqrt(tol)
        # A network without a bias in its convolution must not gain one.
        constant_row = self.patches.constant_row * weights.conv_bias.any()
        self._constant_rows = constant_row.reshape(architecture.outputs or 1, -1)
        self._values = self.function(*layers)
        self.length = float(np.linalg.norm(self._values))
        self.size = len(self._values)
        self._cost = _cost(*layers)

    def function(self, first: Array, second: Array) -> Array:
        """Return the flat predictor, followed by what the bias in the convolution adds to each output."""
        conv, conv_bias, linear = self._weights.with_flat(first, second)
        through = (conv_bias @ second).reshape(self._constant_rows.shape)
        return np.append(self.patches.predictor(conv, linear), (through * self._constant_rows).sum(axis=1))

    def mended(self, first: Array, second: Array) -> _Layers | None:
        """Return this network, or one near it, if that is within the tolerance."""
        error = float(np.linalg.norm(self.function(first, second) - self._values)) / self.length
        if self._tol < error <= self.near:
            first, second, error = self._moved_nearer(first, second)
        if error > self._tol:
            return None
        first, second = principal_channels(first, second)
        return (first, second) if _cost(first, second) <= (1 + self._tol) * self._cost else None

    def _moved_nearer(self, first: Array, second: Array) -> tuple[Array, Array, float]:
        def layers(x: Array) -> _Layers:
            return x[: first.size].reshape(first.shape), x[first.size :].reshape(second.shape)

        def linearise(x: Array) -> Linearisation:
            u, v = layers(x)

            def forward(step: Array) -> Array:
                du, dv = layers(step)
                return self.function(np.concatenate([du, u]), np.concatenate([v, dv]))

            def adjoint(residual: Array) -> Array:
                z, offsets = np.split(residual, [-len(self._constant_rows)])
                last_row = (offsets[:, None] * self._constant_rows).ravel()
                matrix = np.vstack([self.patches.matrix(z.reshape(self.patches.architecture.shape)), last_row])
                return np.append(v @ matrix.T, u @ matrix)

            return Linearisation(self._values - self.function(u, v), forward, adjoint)

        x, error = gauss_newton(
            linearise,
            np.append(first, second),
            self.length,
            max_steps=_MENDING_STEPS,
            max_lsqr_steps=_MENDING_PRODUCTS,
        )
        return *layers(x), error


class _Mixtures:
    """The mixtures of orthogonal, balanced channels. They are scaled to length 1, so their own H is diagonal."""

    def __init__(self, target: _Target, layers: _Layers) -> None:
        self._target = target
        self._lengths = np.linalg.norm(layers[0], axis=1)
        self._first, self._second = (layer / np.maximum(self._lengths, _TINY)[:, None] for layer in layers)
        self._own = np.diag(self._lengths**2)

        # The map has a column for each entry of H's upper triangle, and a last row for the cost.
        self._rows, self._columns = np.triu_indices(len(self._own))
        pairs = [[i, j] for i, j in zip(self._rows, self._columns, strict=True)]
        images = np.array([target.function(self._first[pair], self._second[pair[::-1]]) for pair in pairs])
        on_diagonal = self._rows == self._columns
        images[on_diagonal] /= 2
        images = np.column_stack([images / target.length, on_diagonal / self._own.trace()])
        squares, vectors = np.linalg.eigh(images @ images.T)
        values = np.sqrt(np.maximum(squares, 0))
        self._least_gain = float(values[0])
        # Equations that no H of this trace can miss by much are left to the mending.
        kept = values * self._own.trace() > target.near / _NEAR**2
        self._equations = (vectors * values).T[kept]

    @staticmethod
    def is_affordable(target: _Target, channels: int) -> bool:
        """Say whether the linear map for so many channels is quick to form."""
        pairs = channels * (channels + 1) // 2
        return pairs * (target.patches.work(2) + pairs * (target.size + 10 * pairs)) <= _MAX_WORK

    def search(self, count: int) -> _Layers | None:
        """Return a network with so many channels that is within the tolerance, if one is found."""
        from scipy.optimize import least_squares  # slow to load

        # An H of this rank is at least as far from the network's own as the channels that it lacks are strong.
        distance = float(np.linalg.norm(self._lengths[count:] ** 2)) / math.sqrt(2)
        too_large = len(self._equations) * count * len(self._own) > _MAX_JACOBIAN
        if too_large or self._least_gain * distance > self._target.near:
            return None
        for start in self._starts(count):
            fitted = least_squares(self._residual, start.ravel(), self._jacobian, gtol=1e-14, max_nfev=_EVALUATIONS)
            mixing = fitted.x.reshape(start.shape)
            found = self._target.mended(mixing @ self._first, mixing @ self._second)
            if found is not None:
                return found
        return None

    def _starts(self, count: int) -> Iterator[Array]:
        """Yield the strongest channels with a little noise, and then random mixtures."""
        rng, channels = np.random.default_rng(0), len(self._own)
        yield (np.eye(count, channels) + _NUDGE * rng.normal(size=(count, channels))) * self._lengths
        for _ in range(_STARTS - 1):
            yield rng.normal(size=(count, channels)) / math.sqrt(count) * self._lengths

    def _residual(self, flat: Array) -> Array:
        mixing = flat.reshape(-1, len(self._own))
        return np.asarray(self._equations @ (mixing.T @ mixing - self._own)[self._rows, self._columns])

    def _jacobian(self, flat: Array) -> Array:
        mixing = flat.reshape(-1, len(self._own))
        upper = np.zeros((len(self._equations), *self._own.shape))
        upper[:, self._rows, self._columns] = self._equations
        return (mixing @ (upper + upper.mT)).reshape(len(upper), -1)


def _cost(first: Array, second: Array) -> float:
    return float(np.vdot(first, first) + np.vdot(second, second))
