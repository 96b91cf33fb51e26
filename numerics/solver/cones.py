"""The cones of the interior-point method, in Nesterov-Todd scaling (Todd, Toh and Tütüncü, 1998).

A primal variable G and its dual slack Z form a complementary pair: G Z = 0 at the optimum, and G Z = mu I on the
central path. The scaling is a linear map that takes both to one diagonal point, lambda. Steps are taken in the scaled
space, where everything has the size of sqrt(mu), so eigenvalues far below rounding relative to G stay accurate.

A pair's members are matrices. With one more axis in front they are a stack, with a matrix for each of several programs
that are solved side by side. A number such as mu is then an array of shape (programs, 1, 1).
"""

import copy
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from numerics.arrays import Array

Number: TypeAlias = Any  # a float for one program, or an array of shape (programs, 1, 1) for a stack


class Step(NamedTuple):
    """The scaled changes in the two members of a pair."""

    primal: Array
    dual: Array


class Pair(Protocol):
    """What the interior-point method needs of a cone."""

    eigenvalues: Array

    @property
    def point(self) -> Array:
        """The scaled point, lambda."""

    @property
    def primal(self) -> Array:
        """G."""

    @property
    def degree(self) -> int:
        """The number of eigenvalues in one program's lambda. On the central path, <G, Z> = degree * mu."""

    @property
    def complementarity(self) -> Number:
        """<G, Z>, which is this pair's part of the duality gap."""

    def scale(self, dual: Array) -> Array:
        """Take a change in Z to the scaled space."""

    def unscale(self, primal: Array) -> Array:
        """Take a change in G back from the scaled space."""

    def corrector(self, mu: Number, predicted: Step) -> Array:
        """Return the sum of the two scaled steps that aims at G Z = mu I, with Mehrotra's second-order term."""

    def least_change(self, step: Step) -> Number:
        """Return the least eigenvalue of the step relative to lambda. If it is -t < 0, the boundary is 1 / t away."""

    def moved(self, step: Step, length: Number) -> Self:
        """Return the pair after a step, with its new scaling, or raise LinAlgError if it has left the cone."""


def eigenvalues(matrix: Array) -> Array:
    """Return the ascending eigenvalues of a symmetric matrix, or of each in a stack."""
    if matrix.ndim > 2:
        return np.asarray(np.linalg.eigvalsh(matrix))
    values: Array = lapack.dsyevd(matrix.T, compute_v=0)[0]  # quicker than numpy's for one small matrix
    return values


def inner(left: Array, right: Array) -> Number:
    """Return the inner product of two matrices, or of each two in a stack."""
    if left.ndim > 2:
        return np.einsum("pij,pij->p", left, right)[:, None, None]
    return float(np.vdot(left, right))


def _least(matrix: Array) -> Number:
    return matrix.min(axis=(1, 2), keepdims=True) if matrix.ndim > 2 else float(matrix.min())


def _diagonal(values: Array) -> Array:
    side = values.shape[-1]
    matrix = np.zeros((*values.shape[:-1], side * side))
    matrix[..., :: side + 1] = values
    return matrix.reshape(*values.shape, side)


class SemidefinitePair:
    """Positive definite matrices G = F diag(lambda) F^T and Z = F^-T diag(lambda) F^-1. F is the `frame`."""

    def __init__(self, primal: Array, dual: Array, frame: Array | None = None) -> None:
        """Find the scaling of G and Z, which are given in the scaled space of an earlier `frame` if there is one."""
        root = np.linalg.cholesky(primal)
        squares, rotation = np.linalg.eigh(root.mT @ dual @ root)
        if not squares.min() > 0:
            raise np.linalg.LinAlgError("the dual slack left the cone")
        self.eigenvalues = np.sqrt(squares)
        change = root @ (rotation / np.sqrt(self.eigenvalues)[..., None, :])
        self.frame: Array = change if frame is None else frame @ change

    @property
    def point(self) -> Array:
        return _diagonal(self.eigenvalues)

    @property
    def root(self) -> Array:
        """A factor of G, whose columns are kernels."""
        return np.asarray(self.frame * np.sqrt(self.eigenvalues)[..., None, :])

    @property
    def primal(self) -> Array:
        root = self.root
        return root @ root.mT

    @property
    def degree(self) -> int:
        return int(self.eigenvalues.shape[-1])

    @property
    def complementarity(self) -> Number:
        row = self.eigenvalues[..., None, :]
        return inner(row, row)

    def scale(self, dual: Array) -> Array:
        # Rounding leaves the product unsymmetric by far more than the last steps can bear.
        scaled = self.frame.mT @ dual @ self.frame
        return (scaled + scaled.mT) / 2

    def unscale(self, primal: Array) -> Array:
        return self.frame @ primal @ self.frame.mT

    def corrector(self, mu: Number, predicted: Step) -> Array:
        row = self.eigenvalues[..., None, :]
        centring = _diagonal((mu / row - row)[..., 0, :])
        product = predicted.primal @ predicted.dual
        total: Array = centring - (product + product.mT) / (row + row.mT)
        return total

    def least_change(self, step: Step) -> Number:
        root = np.sqrt(self.eigenvalues)[..., None, :]
        size = root.mT * root
        least = np.minimum(eigenvalues(step.primal / size), eigenvalues(step.dual / size))
        return _least(least[..., None, :])

    def moved(self, step: Step, length: Number) -> Self:
        point = self.point
        return type(self)(point + length * step.primal, point + length * step.dual, self.frame)

    def subset(self, kept: NDArray[Any]) -> Self:
        """Return some of the programs of a stack."""
        pair = copy.copy(self)
        pair.eigenvalues, pair.frame = self.eigenvalues[kept], self.frame[kept]
        return pair


class OrthantPair:
    """Arrays with positive entries, G = weight * lambda and Z = lambda / weight, which multiply entry by entry."""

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
        """Z."""
        return self.eigenvalues / self.weight

    @property
    def degree(self) -> int:
        return int(self.eigenvalues[0].size if self.eigenvalues.ndim > 2 else self.eigenvalues.size)

    @property
    def complementarity(self) -> Number:
        return inner(self.eigenvalues, self.eigenvalues)

    def scale(self, dual: Array) -> Array:
        return self.weight * dual

    def unscale(self, primal: Array) -> Array:
        return self.weight * primal

    def corrector(self, mu: Number, predicted: Step) -> Array:
        total: Array = (mu - predicted.primal * predicted.dual) / self.eigenvalues - self.eigenvalues
        return total

    def least_change(self, step: Step) -> Number:
        return _least(np.minimum(step.primal, step.dual) / self.eigenvalues)

    def moved(self, step: Step, length: Number) -> Self:
        point = self.eigenvalues
        return type(self)((point + length * step.primal) * self.weight, (point + length * step.dual) / self.weight)

    def subset(self, kept: NDArray[Any]) -> Self:
        """Return some of the programs of a stack."""
        pair = copy.copy(self)
        pair.eigenvalues, pair.weight = self.eigenvalues[kept], self.weight[kept]
        return pair
