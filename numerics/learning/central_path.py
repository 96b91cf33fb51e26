"""A loss plus the norm by the primal-dual interior-point method, which carries the kernels' whole Gram matrix G.

The conditions in `solver.dual_variables` are joined by those of `solver.interior_point`: Z = I - T(z) and G Z = mu I.
Eliminating the steps in G and Z leaves the samples' Newton equation, with the constraint's curvature added to S(G).
"""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from numerics.arrays import Array
from numerics.convolution import Route
from numerics.learning.norms import Norm
from numerics.learning.point import LossPoint
from numerics.solver.cones import OrthantPair, Step
from numerics.solver.dual_variables import DualStep, DualVariables, NewtonSystem, Program
from numerics.solver.interior_point import Direction, Newton, Point, Vector
from numerics.solver.witnesses import FixedKernels, Layers, WorkingSet

_WARM_START_DISTANCE = 0.02  # how far, relative, a warm start is moved back from the boundaries of the cones


class SampleSpace:
    """The span of a program's samples, in the coordinates of the norm's constraint."""

    def __init__(self, program: Program, norm: Norm, route: Route) -> None:
        self.program = program
        self.working = WorkingSet.of_all(program)
        self.norm = norm
        self.constraint, self.coordinates = norm.constraint(route)
        self.basis = self.coordinates.analyse(program.samples.basis.reshape(-1, *norm.shape))
        self._real_basis = _as_reals(self.basis).reshape(len(self.basis), -1)

    def vector(self, signal: Array) -> Vector:
        """Return the coordinates of a flat signal."""
        return self.coordinates.analyse(signal.reshape(self.norm.shape))

    def measure(self, vectors: Vector) -> Array:
        """Return the inner products of the basis with one vector, or with each of several."""
        batch = vectors.shape[: 1 - self.basis.ndim]
        return np.asarray(self._real_basis @ _as_reals(vectors).reshape(*batch, -1).T)

    def combine(self, c: Array) -> Vector:
        """Return c @ basis."""
        return (c @ self._real_basis).view(self.basis.dtype).reshape(self.basis.shape[1:])


def _as_reals(vectors: Vector) -> Array:
    """View each complex entry as two real ones, so that the real inner product is a plain dot product."""
    return np.ascontiguousarray(vectors).view(np.float64)


class _LossDirection(Direction):
    """A Newton direction that includes the step in the samples' dual variables."""

    dual_step: DualStep


class LossIterate(LossPoint):
    """The pair (G, Z), and the samples' dual variables. It is an `interior_point.Iterate`."""

    def __init__(self, space: SampleSpace, pair: Any, variables: DualVariables) -> None:
        self.space = space
        self.working = space.working
        self.variables = variables
        self.point = Point(space.constraint, pair, space.combine(variables.c))
        self._orthant = OrthantPair(variables.multiplier, variables.slack) if variables.bounded else None
        self.pairs = (pair,) if self._orthant is None else (pair, self._orthant)
        self._matrix = space.measure(space.constraint.apply(self.point.spectrum, space.basis))
        self.system = NewtonSystem(variables, self._matrix)
        # The bounds are computed here, so that a failure from rounding belongs to the step that made this iterate.
        self._lower = super().lower

    @classmethod
    def cold_start(cls, space: SampleSpace, size: float, margins: Array | float) -> Self:
        """Start from z = 0 and G = size I. Too large a size costs a step or two, and too small a one many."""
        identity = space.constraint.identity
        pair = space.constraint.pair(size * identity, identity)
        return cls(space, pair, DualVariables.cold_start(space.program, size, margins))

    @classmethod
    def warm_start(cls, space: SampleSpace, earlier: Self) -> Self:
        """Start from the answer for the same loss with another weight, moved back from the cones' boundaries."""
        program, constraint, identity = space.program, space.constraint, space.constraint.identity
        c = earlier.variables.c * math.sqrt((1 - _WARM_START_DISTANCE) / max(earlier.largest, 1.0))
        trace = max(earlier.point.trace, _WARM_START_DISTANCE * earlier.upper)
        mu = _WARM_START_DISTANCE * trace / float(np.vdot(identity, identity))
        pair = constraint.pair(earlier.point.pair.primal + mu * identity, identity - constraint.gram(space.combine(c)))
        a = earlier.variables.a * (program.loss.weight / earlier.space.program.loss.weight)
        inside = DualVariables.warm_start(program, a, earlier.variables.bias, mu)
        return cls(space, pair, DualVariables(program, inside.a, c, inside.bias, inside.multiplier, inside.slack))

    def newton(self) -> Newton:
        space, point, orthant = self.space, self.point, self._orthant
        curvature = space.constraint.curvature(point.pair, point.z, space.basis)
        system = NewtonSystem(self.variables, self._matrix + curvature)
        outputs = self.variables.implied_outputs()

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            # The step in the dual variables, with those in G and Z eliminated.
            slack_step, predictor = point.at_fixed_z(totals[0], predicted)
            complementarity = 0.0 if orthant is None else orthant.point * totals[1]
            dual_step = system.step(outputs, space.measure(predictor), complementarity)

            # The steps in G and Z, by substituting back.
            dz = space.combine(dual_step.c)
            gram_change = point.pair.scale(space.constraint.gram_change(point.z, dz))
            cone = point.direction(dz, gram_change, totals[0], slack_step)
            steps = cone.steps
            if orthant is not None:
                steps += (Step(dual_step.multiplier / orthant.weight, dual_step.slack * orthant.weight),)
            whole = _LossDirection(dz, cone.spectrum, steps)
            whole.dual_step = dual_step
            return whole

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        assert isinstance(direction, _LossDirection)
        pair = self.point.pair.moved(direction.steps[0], length)
        return type(self)(self.space, pair, self.variables.moved(direction.dual_step, length))

    @property
    def lower(self) -> float:
        return self._lower

    @property
    def fixed_kernels(self) -> FixedKernels:
        return FixedKernels(self.point.trace, self._matrix, self._predictor)

    def layers(self, source: Array) -> Layers:
        convolution = self.space.norm.convolution
        if convolution is None:
            return None, None
        a = convolution.architecture
        conv = self.point.pair.root.T.reshape(-1, a.inputs, *a.kernel_size)
        return conv, convolution.linear_layer(conv, source.reshape(a.shape))

    def largest_eigenvalue(self, z: Array) -> float:
        return self.space.constraint.largest(self.space.constraint.gram(self.space.vector(z)))

    def _predictor(self, z: Array) -> Array:
        space = self.space
        return space.coordinates.synthesise(space.constraint.apply(self.point.spectrum, space.vector(z))).ravel()
