"""A point of the interior-point method for a `SharedProgram`, and its Newton step by conjugate gradients.

The unknowns are the pair (G, Z), the dual point z, the predictors w and the biases b. With a = -L'(x w + b) / 2,

    z = x^T a,        ridge b = sum_n a_n,        w = S(G) z,        Z = I - T(z),        G Z = mu I.

Write the step in w as A dv, where S(G) = A A^T, and let g be the scaled step in T(z) over sqrt(2). Eliminating the
other steps leaves a positive definite system, with H from `loss_block` and Y from `cone_block`:

    [ I + H      -Y     ] [ dv ]   [ A^T (x^T a - z) - offset ]
    [ -Y^T    I + Y^T Y ] [ g  ] = [        Y^T offset        ]

The biases are one more row of dv. The offset is by how much w exceeds the predictors that a step with dz = 0 gives.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array
from numerics.learning.newton_cg.cone_block import ConeBlock
from numerics.learning.newton_cg.loss_block import LossBlock
from numerics.learning.newton_cg.program import SharedProgram
from numerics.learning.newton_cg.whitening import Whitening
from numerics.solver import conjugate_gradients
from numerics.solver.cones import SemidefinitePair
from numerics.solver.interior_point import Direction, Newton, Point

_MAX_PRODUCTS = 300  # in one solve
_MODEL_ERROR = 0.5  # of a step's promised fall: the loss may exceed its quadratic model by this much
_BACKTRACK, _MAX_BACKTRACKS = 0.6, 20
_VALUE_ROUNDING = 1e-13  # of the loss


class Steps(NamedTuple):
    """How carefully to step. A forcing term is the share of its residual that conjugate gradients may leave."""

    name: str
    rough: bool  # whether the loss's block is approximated
    predictor_forcing: float
    corrector_forcing: float
    longest: float  # step length


ROUGH = Steps("rough", True, 0.1, 0.03, 1.0)  # much the quickest, but it can stall where S(G) is nearly singular
FINE = Steps("fine", False, 1e-5, 1e-5, 1.0)
SHORT = Steps("short", False, 1e-8, 1e-8, 0.6)  # these stay near the central path, where the loss dwarfs the penalty


class _SharedDirection(Direction):
    """A Newton direction with the steps in the whitened predictors and in the biases."""

    dv: Array
    db: Array


class SharedIterate:
    """An `interior_point.Iterate`. The predictors are held as their coordinates t in the samples' span, (rank, M)."""

    def __init__(
        self, program: SharedProgram, pair: SemidefinitePair, z: Array, t: Array, bias: Array, steps: Steps
    ) -> None:
        span, constraint = program.span, program.constraint
        self.program = program
        self.point = Point(constraint, pair, z)
        self.pairs = (pair,)
        self._steps = steps
        self._whitening = Whitening(constraint.matrix(self.point.spectrum, span.basis))

        # The upper bound is that of the kernels with their least linear layer, and the best biases.
        self._v = self._whitening.whitened(t)
        self._t = self._whitening.factor @ self._v
        self.at_bias = program.at_best_bias(span.coefficients @ self._t, bias)
        self._loss = program.loss.value(self.at_bias.f)
        self.cost = 2 * math.sqrt(self.point.trace * float(np.vdot(self._v, self._v)))
        self.upper = self.cost + self._loss + program.bias_cost(self.at_bias.bias)

        # The lower bound is that of the loss's gradient, shrunk until it is feasible.
        self._gradient = (self.at_bias.a.T @ span.coefficients).T
        self.largest = constraint.largest(constraint.gram(span.signal(self._gradient)))
        self.feasible_a = self.at_bias.a / math.sqrt(max(self.largest, 1.0))
        if not (program.ridge or self.at_bias.stationary):
            self.feasible_a = np.zeros_like(self.feasible_a)
        self.lower = max(program.dual_value(self.feasible_a), 0.0)

    @classmethod
    def cold_start(cls, program: SharedProgram, size: float, steps: Steps) -> Self:
        """Start from zero predictors, z = 0 and G = size I."""
        identity, outputs = program.constraint.identity, program.loss.y.shape[1]
        z = np.zeros((program.span.x.shape[1], outputs))
        pair = SemidefinitePair(size * identity, identity)
        return cls(program, pair, z, program.span.measure(z), np.zeros(outputs), steps)

    def layers(self) -> tuple[Array, Array]:
        """Return U, (C, taps), and V, (C, positions * M), which attain `upper` once they are balanced."""
        kernels = self.point.pair.root.T
        source = self.program.span.signal(self._whitening.dual_point(self._v))
        return kernels, kernels @ self.program.constraint.patches(source)

    def newton(self) -> Newton:
        program, point, whitening = self.program, self.point, self._whitening
        system = _System(
            LossBlock(program, whitening.factor, self.at_bias.hessian, self._steps.rough),
            ConeBlock(program, whitening, point.pair, point.z),
            (whitening.rank, point.z.shape[1]),
            program.constraint.taps,
        )
        descent = whitening.factor.T @ (self._gradient - program.span.measure(point.z))

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            slack_step, predictor = point.at_fixed_z(totals[0], predicted)
            offset = whitening.whitened(self._t - program.span.measure(predictor))
            forcing = self._steps.predictor_forcing if predicted is None else self._steps.corrector_forcing
            dv, db, g = system.solve(descent - offset, system.cone.adjoint(offset), forcing)
            dz = program.span.signal(whitening.dual_point(dv + offset - system.cone.times(g)))
            whole = _SharedDirection(*point.direction(dz, math.sqrt(2) * g, totals[0], slack_step))
            whole.dv, whole.db = dv, db
            return whole

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        assert isinstance(direction, _SharedDirection)
        dt = self._whitening.factor @ direction.dv
        df = self.program.span.coefficients @ dt + direction.db
        length = self._backtracked(df, direction.dv, min(length, self._steps.longest))
        pair = self.point.pair.moved(direction.steps[0], length)
        z = self.point.z + length * direction.z
        bias = self.at_bias.bias + length * direction.db
        return type(self)(self.program, pair, z, self._t + length * dt, bias, self._steps)

    def _backtracked(self, df: Array, dv: Array, length: float) -> float:
        """Shorten a step until the loss stays near its quadratic model, on which Newton's direction relies."""
        slope = -2 * float(np.vdot(self.at_bias.a, df))
        curvature = float(np.vdot(df, self.at_bias.hessian.times(df)))
        promised = curvature + float(np.vdot(dv, dv))
        for _ in range(_MAX_BACKTRACKS):
            model = self._loss + length * slope + length**2 * curvature
            excess = self.program.loss.value(self.at_bias.f + length * df) - model
            if excess <= _MODEL_ERROR * length * promised + _VALUE_ROUNDING * self._loss:
                break
            length *= _BACKTRACK
        return length


class _System:
    """The system above, on flat vectors (dv, db, g). Each solve starts from the last one's solution."""

    def __init__(self, loss: LossBlock, cone: ConeBlock, shape: tuple[int, int], taps: int) -> None:
        self.loss = loss
        self.cone = cone
        self._shape = (shape[0] + 1, shape[1])
        self._taps = taps
        self._solution = np.zeros(math.prod(self._shape) + taps**2)

    def solve(self, right_v: Array, right_g: Array, forcing: float) -> tuple[Array, Array, Array]:
        """Return dv, db and g. The biases' right side is 0, since they are already optimal for the predictors."""
        right = _joined(np.vstack([right_v, np.zeros(self._shape[1])]), right_g)
        solution = self._solution.copy()
        # Y is large, so g is solved for first. The residual then measures what is left to do in the predictors.
        v, g = self._split(solution)
        g += self.cone.precondition(right_g - g + self.cone.adjoint(v[:-1] - self.cone.times(g)))
        steps = conjugate_gradients.steps(self._times, right - self._times(solution), self._precondition, forcing)
        for step in islice(steps, _MAX_PRODUCTS):
            if step.length == math.inf:
                break
            solution += step.length * step.direction
        self._solution = solution
        return v[:-1], v[-1], g

    def _split(self, vector: Array) -> tuple[Array, Array]:
        """Return views of the two parts."""
        count = math.prod(self._shape)
        return vector[:count].reshape(self._shape), vector[count:].reshape(self._taps, self._taps)

    def _times(self, vector: Array) -> Array:
        v, g = self._split(vector)
        difference = v[:-1] - self.cone.times(g)
        image = self.loss.times(v)
        image[:-1] += difference
        return _joined(image, g - self.cone.adjoint(difference))

    def _precondition(self, vector: Array) -> Array:
        v, g = self._split(vector)
        return _joined(self.loss.precondition(v), self.cone.precondition(g))


def _joined(v: Array, g: Array) -> Array:
    return np.concatenate([v.ravel(), g.ravel()])
