"""The loss program by the interior-point method, which carries the kernels' whole Gram matrix G."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, Self

import numpy as np

from numerics.arrays import Array, Shape
from numerics.solver.cones import OrthantPair, Step
from numerics.solver.interior_point import Constraint, Direction, Newton, Point, Vector
from numerics.solver.weights import Change, Estimate, Linearised, Program, Weights

_RETREAT = 0.02  # the relative distance from the boundaries at which a warm start begins


class Coordinates(Protocol):
    """An isometry from signals (..., R, *spatial) to the vectors of a constraint, and its inverse."""

    def analyse(self, signal: Array) -> Vector: ...
    def synthesise(self, coordinates: Vector) -> Array: ...


class Bending(Constraint[Any], Protocol):
    """A constraint whose part of Newton's equation can be taken in a few directions alone."""

    def curvature(self, pair: Any, z: Vector, directions: Vector) -> Array: ...


class Space:
    """A program's samples as a constraint sees them."""

    def __init__(self, program: Program, constraint: Bending, coordinates: Coordinates, shape: Shape) -> None:
        self.program, self.constraint, self.coordinates, self.shape = program, constraint, coordinates, shape
        self.basis = coordinates.analyse(program.samples.basis.reshape(-1, *shape))

    def vector(self, signal: Array) -> Vector:
        """Return the coordinates of a flat signal."""
        return self.coordinates.analyse(signal.reshape(self.shape))

    def measure(self, vectors: Vector) -> Array:
        """Return the inner products of the basis with one vector, or with each of several."""
        basis = _real(self.basis).reshape(len(self.basis), -1)
        return np.asarray(basis @ _real(vectors).reshape(*vectors.shape[: 1 - self.basis.ndim], -1).T)

    def combine(self, c: Array) -> Vector:
        """Return c @ basis."""
        return (c @ _real(self.basis).reshape(len(c), -1)).view(self.basis.dtype).reshape(self.basis.shape[1:])


def _real(vectors: Vector) -> Array:
    return np.ascontiguousarray(vectors).view(np.float64)


class _Direction(Direction):
    change: Change


class LossIterate:
    """G with its slack, and the samples' weights with theirs. It is an `interior_point.Iterate`."""

    def __init__(self, space: Space, pair: Any, weights: Weights) -> None:
        constraint = space.constraint
        self.space, self.weights, self.point = space, weights, Point(constraint, pair, space.combine(weights.c))
        self._walls = [OrthantPair(weights.slack, weights.room)] if weights.room.size else []
        self.pairs = (pair, *self._walls)
        self._fixed = space.measure(constraint.apply(self.point.spectrum, space.basis))
        self.estimate = Estimate(weights, Linearised(weights, self._fixed), self.point.trace, self._predict)
        self.largest = constraint.largest(constraint.gram(space.vector(self.estimate.z)))
        self.lower, self.upper = self.estimate.bound(self.largest), self.estimate.upper

    @classmethod
    def start(cls, space: Space, size: float, margins: Array | float) -> Self:
        """Start from z = 0 and G = size I. Too large a size costs a step or two, and too small a one many."""
        identity = space.constraint.identity
        return cls(space, space.constraint.pair(size * identity, identity), Weights.cold(space.program, size, margins))

    @classmethod
    def resume(cls, space: Space, earlier: Self) -> Self:
        """Start from the answer for the same loss with another weight, moved back from the cones' boundaries."""
        constraint, old, growth = (
            space.constraint,
            earlier.weights,
            space.program.loss.weight / earlier.estimate.loss.weight,
        )
        identity, c = constraint.identity, old.c * math.sqrt((1 - _RETREAT) / max(earlier.largest, 1.0))
        mu = _RETREAT * max(earlier.point.trace, _RETREAT * earlier.upper) / float(np.vdot(identity, identity))
        pair = constraint.pair(earlier.point.pair.primal + mu * identity, identity - constraint.gram(space.combine(c)))
        near = Weights.near(space.program, growth * old.a, old.bias, mu)
        return cls(space, pair, Weights(space.program, near.a, c, near.bias, near.slack, near.room))

    def newton(self) -> Newton:
        space, point, weights, constraint = self.space, self.point, self.weights, self.space.constraint
        newton = Linearised(weights, self._fixed + constraint.curvature(point.pair, point.z, space.basis))
        wanted = weights.wanted()

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            drift, predictor = point.drift(totals[0], predicted)
            growth = self._walls[0].point * totals[1] if self._walls else 0.0
            change = newton.change(wanted, space.measure(predictor), growth)
            dz = space.combine(change.c)
            shared = point.direction(dz, point.pair.scale(constraint.gram_change(point.z, dz)), totals[0], drift)
            walls = (Step(change.slack / pair.weight, change.room * pair.weight) for pair in self._walls)
            whole = _Direction(dz, shared.spectrum, (*shared.steps, *walls))
            whole.change = change
            return whole

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        assert isinstance(direction, _Direction)
        pair = self.point.pair.moved(direction.steps[0], length)
        return type(self)(self.space, pair, self.weights.moved(direction.change, length))

    def _predict(self, z: Array) -> Array:
        space = self.space
        return space.coordinates.synthesise(space.constraint.apply(self.point.spectrum, space.vector(z))).ravel()
