"""Complementary primal-dual pairs in Nesterov-Todd scaling.

A pair (G, Z) is held as a scaling and the point lambda to which it maps both. Steps are taken in the scaled space,
where everything has the size of sqrt(mu), so eigenvalues far below rounding relative to G stay accurate.
"""

from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.linalg import lapack

from numerics.arrays import Array


class Step(NamedTuple):
    """The scaled changes in the two members of a pair."""

    primal: Array
    dual: Array


class Pair(Protocol):
    """What the interior-point method needs of a cone."""

    eigenvalues: Array

    @property
    def point(self) -> Array: ...
    @property
    def primal(self) -> Array: ...
    def scale(self, dual: Array) -> Array: ...
    def unscale(self, primal: Array) -> Array: ...
    def correction(self, mu: float, predicted: Step) -> Array: ...
    def shrinkage(self, step: Step) -> float: ...
    def moved(self, step: Step, length: float) -> Self: ...


def eigenvalues(matrix: Array) -> Array:
    """Return the ascending eigenvalues of a symmetric matrix."""
    values: Array = lapack.dsyevd(matrix.T, compute_v=0)[0]
    return values


class SemidefinitePair:
    """G = F diag(lambda) F^T and Z = F^-T diag(lambda) F^-1."""

    def __init__(self, primal: Array, dual: Array, frame: Array | None = None) -> None:
        root = np.linalg.cholesky(primal)
        squares, rotation = np.linalg.eigh(root.T @ dual @ root)
        if not squares[0] > 0:
            raise np.linalg.LinAlgError("the dual slack left the cone")
        self.eigenvalues = np.sqrt(squares)
        change = root @ (rotation / np.sqrt(self.eigenvalues))
        self.frame: Array = change if frame is None else frame @ change

    @property
    def point(self) -> Array:
        return np.diag(self.eigenvalues)

    @property
    def root(self) -> Array:
        """A factor of G, whose columns are kernels."""
        return np.asarray(self.frame * np.sqrt(self.eigenvalues))

    @property
    def primal(self) -> Array:
        root = self.root
        return root @ root.T

    def scale(self, dual: Array) -> Array:
        # Rounding leaves the product unsymmetric by far more than the last steps can bear.
        scaled = self.frame.T @ dual @ self.frame
        return (scaled + scaled.T) / 2

    def unscale(self, primal: Array) -> Array:
        return self.frame @ primal @ self.frame.T

    def correction(self, mu: float, predicted: Step) -> Array:
        """Return the sum of the two scaled steps that aims at G Z = mu I, with Mehrotra's second-order term."""
        values = self.eigenvalues
        product = predicted.primal @ predicted.dual
        total: Array = np.diag(mu / values - values) - (product + product.T) / np.add.outer(values, values)
        return total

    def shrinkage(self, step: Step) -> float:
        """Return the reciprocal of the step length at which a member reaches the boundary."""
        root = np.sqrt(self.eigenvalues)
        size = np.outer(root, root)
        return max(-float(eigenvalues(change / size)[0]) for change in step)

    def moved(self, step: Step, length: float) -> Self:
        point = self.point
        return type(self)(point + length * step.primal, point + length * step.dual, self.frame)


class OrthantPair:
    """The same for non-negative arrays: g = weight * lambda and z = lambda / weight."""

    def __init__(self, primal: Array, dual: Array) -> None:
        if not (primal.min() > 0 and dual.min() > 0):
            raise np.linalg.LinAlgError("a variable left the cone")
        self.eigenvalues = np.sqrt(primal * dual)
        self.weight: Array = np.sqrt(primal / dual)

    @property
    def point(self) -> Array:
        return self.eigenvalues

    @property
    def primal(self) -> Array:
        return self.weight * self.eigenvalues

    @property
    def dual(self) -> Array:
        return self.eigenvalues / self.weight

    def scale(self, dual: Array) -> Array:
        return self.weight * dual

    def unscale(self, primal: Array) -> Array:
        return self.weight * primal

    def correction(self, mu: float, predicted: Step) -> Array:
        return (mu - predicted.primal * predicted.dual) / self.eigenvalues - self.eigenvalues

    def shrinkage(self, step: Step) -> float:
        return max(-float((change / self.eigenvalues).min()) for change in step)

    def moved(self, step: Step, length: float) -> Self:
        point = self.eigenvalues
        return type(self)((point + length * step.primal) * self.weight, (point + length * step.dual) / self.weight)
