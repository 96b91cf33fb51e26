"""The local search for a `SharedProgram`: networks with C channels, which give the upper bound.

For fixed kernels U, the best linear layer V and biases solve a convex problem, a ridge regression under the loss.
Newton's method solves it, and L-BFGS moves U along the gradient 2 (U - V B(z)^T) that goes with the solution.
"""

from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg, sparse

from numerics.arrays import Array
from numerics.learning.newton_cg.loss_block import LossBlock
from numerics.learning.newton_cg.program import AtBias, SharedProgram
from numerics.learning.newton_cg.solving import ROUGH_WORK
from numerics.narrow.budget import LOCAL_WORK, regression_work
from numerics.narrow.loss_search import CELL_STARTS
from numerics.solver import conjugate_gradients, quasi_newton
from numerics.solver.interior_point import Progress
from numerics.solver.stopping import BREAKDOWN, strict_arithmetic

_FEWEST_STEPS = 40  # of L-BFGS in all, however large the problem is
_MAX_STEPS = 300  # in one descent
_MAX_NEWTON_STEPS, _MAX_PRODUCTS = 50, 100  # for one U, and of conjugate gradients in each
_FORCING = 1e-3  # the share of its residual that conjugate gradients may leave
_SOLVED = 1e-15  # of the objective: Newton's method ends once it promises no more than this
_ARMIJO, _MAX_HALVINGS = 1e-4, 40
_VALUE_ROUNDING = 1e-14  # a relative rise in the objective that does not count against a step


class AtKernels:
    """A `quasi_newton.Objective`: the program at the kernels U, (C, taps), with their best `linear` layer and biases.

    The linear layer is (C * positions, M). The map from it to the predictors' coordinates has the LQ factorisation
    A Q^T, so the best layer is Q v for some v, and costs |v|^2. The arguments `linear` and `bias` are first guesses.
    """

    steps = 0  # how many moves led here

    def __init__(self, program: SharedProgram, kernels: Array, linear: Array, bias: Array) -> None:
        self.program, self.kernels = program, kernels
        convolution = sparse.hstack([program.constraint.convolution(kernel) for kernel in kernels])
        q, triangle = linalg.qr(program.span.measure(convolution.toarray()).T, mode="economic", check_finite=False)
        self._factor: Array = np.asarray(triangle.T, np.float64)
        v, self.at_bias, least = self._regression(q.T @ linear, bias)
        self.linear = q @ v
        self.value = float(np.vdot(kernels, kernels)) + least

    @cached_property
    def gradient(self) -> Array:
        patches = self.program.constraint.patches(self.program.span.x.T @ self.at_bias.a)
        return np.asarray(self.kernels - self.linear.reshape(len(self.kernels), -1) @ patches.T)

    def precondition(self, residual: Array) -> Array:
        return residual

    def moved(self, kernels: Array) -> Self:
        point = type(self)(self.program, kernels, self.linear, self.at_bias.bias)
        point.steps = self.steps + 1
        return point

    def _regression(self, v: Array, bias: Array) -> tuple[Array, AtBias, float]:
        """Minimise |v|^2 + L(x A v + b) + ridge |b|^2 by Newton's method, with a backtracking line search."""
        loss = self.program.loss
        if loss.value(self._outputs(v) + bias) > loss.value(np.zeros_like(loss.y)):
            v, bias = np.zeros_like(v), np.zeros_like(bias)  # Newton's method is slow from where a loss is saturated
        at_bias, value = self._evaluated(v, bias)
        for _ in range(_MAX_NEWTON_STEPS):
            descent = self._factor.T @ (self.program.span.coefficients.T @ at_bias.a) - v
            dv, db = self._newton_step(at_bias, descent)
            promised = float(np.vdot(descent, dv))
            for length in 0.5 ** np.arange(_MAX_HALVINGS):
                trial, trial_value = self._evaluated(v + length * dv, at_bias.bias + length * db)
                if trial_value <= (1 + _VALUE_ROUNDING) * value - _ARMIJO * length * promised:
                    break
            else:
                break
            v, at_bias, value = v + length * dv, trial, trial_value
            if promised <= _SOLVED * value:
                break
        return v, at_bias, value

    def _outputs(self, v: Array) -> Array:
        return self.program.span.coefficients @ (self._factor @ v)

    def _evaluated(self, v: Array, bias: Array) -> tuple[AtBias, float]:
        program = self.program
        at_bias = program.at_best_bias(self._outputs(v), bias)
        return at_bias, float(np.vdot(v, v)) + program.loss.value(at_bias.f) + program.bias_cost(at_bias.bias)

    def _newton_step(self, at_bias: AtBias, descent: Array) -> tuple[Array, Array]:
        """Solve (I + H) step = descent. The biases are a last row, whose right side is 0 as they are optimal."""
        is_large = at_bias.a.size * len(descent) ** 2 > ROUGH_WORK
        block = LossBlock(self.program, self._factor, at_bias.hessian, rough=is_large)

        def times(step: Array) -> Array:
            image = block.times(step)
            image[:-1] += step[:-1]
            return image

        right = np.vstack([descent, np.zeros(descent.shape[1])])
        step = conjugate_gradients.solve(times, right, block.precondition, _FORCING, _MAX_PRODUCTS)
        return step[:-1], step[-1]


class SharedSearch:
    """A `branch_and_bound.LocalSearch`, whose `best` network starts as that of the given kernels, (C, taps)."""

    def __init__(self, program: SharedProgram, kernels: Array, tol: float) -> None:
        self._program, self._tol = program, tol
        self._allowed_steps = max(_FEWEST_STEPS, int(LOCAL_WORK / regression_work(program, len(kernels))))
        self.best = self._cold_start(kernels)
        self.upper = self.best.value

    @property
    def kernels(self) -> Array:
        """The best network's kernels."""
        return self.best.kernels

    def start_from(self, starts: Array, lower: float, progress: Progress | None) -> None:
        """Descend from each of the `starts`, until `upper` is within the tolerance of a `lower` bound."""
        steps_left = self._allowed_steps
        for kernels in starts:
            if steps_left > 0 and lower < (1 - self._tol) * self.upper:
                if progress:
                    progress(1 - lower / self.upper)
                steps_left -= self._descend(kernels, steps_left)

    def improve(self, kernels: Array, a: Array) -> None:
        """See `branch_and_bound.LocalSearch`."""
        for start in kernels[:CELL_STARTS]:
            self._descend(start, self._allowed_steps // (4 * CELL_STARTS))

    def _cold_start(self, kernels: Array) -> AtKernels:
        outputs, positions = self._program.loss.y.shape[1], self._program.constraint.positions
        return AtKernels(self._program, kernels, np.zeros((len(kernels) * positions, outputs)), np.zeros(outputs))

    def _descend(self, kernels: Array, max_steps: int) -> int:
        """Keep the local minimum if it is the best so far, and return the steps taken."""
        steps = min(max_steps, _MAX_STEPS)
        with suppress(*BREAKDOWN), strict_arithmetic():
            point = quasi_newton.minimise(self._cold_start(kernels), steps, self._tol)
            steps = point.steps
            if point.value < self.upper:
                self.best, self.upper = point, point.value
        return steps
