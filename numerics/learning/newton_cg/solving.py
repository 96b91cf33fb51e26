"""Posing a `SharedProgram` for a task, solving it, and evaluating the answer allowing for rounding."""

import math
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from numerics.arrays import Array, balanced
from numerics.learning.newton_cg.constraint import SharedConstraint
from numerics.learning.newton_cg.iterate import FINE, ROUGH, SHORT, SharedIterate, Steps
from numerics.learning.newton_cg.program import SampleSpan, SharedProgram
from numerics.learning.summation import relative_error, rounding
from numerics.learning.task import Task
from numerics.machine import Cost
from numerics.patches import Patches
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress, follow_central_path
from numerics.solver.losses import SmoothLoss
from numerics.solver.planner import Attempt, run_attempts
from numerics.threads import threads_for

ROUGH_WORK = 1e7  # if a fine step takes more flops than this, rough steps are tried first
_START_SHARE = 0.02  # tr G starts at this share of the objective at w = 0, which a good fit lowers about as far
_START_OUTPUTS = 1e3  # but at no more than the kernels need for outputs of this size
_LEAST_COST_SHARE = 0.01  # the solver goes no further than this share of its tolerance for the sake of the cost
_SOLVER_SHARE = 0.95  # of the tolerance is left to the solver, and the rest to rounding


class SharedDual(NamedTuple):
    """The dual variables a, (N, M), and the dual points z = a^T x, (M, F)."""

    a: Array
    z: Array


class SharedPrimal(NamedTuple):
    """A network, and the `predictor` (M, F) and `offset` (M,) that it realises, all in the solvers' units."""

    conv: Array  # (C, R K)
    conv_bias: Array  # (C,)
    linear: Array  # (M, C, positions)
    bias: Array  # (M,)
    predictor: Array
    offset: Array


SharedBracket: TypeAlias = Bracket[SharedDual, SharedPrimal]


class SharedLearner:
    """A task's samples with one output's `patches`, for any number of losses. The targets are (N, M)."""

    def __init__(self, task: Task, patches: Patches, conv_bias: bool, progress: Progress | None) -> None:
        self.task = task
        self.patches = patches
        self._conv_bias = conv_bias
        self._progress = progress
        x, operator, taps = task.rows, sparse.csr_array(patches.operator.T), patches.side
        if conv_bias:
            x = np.column_stack([x, np.ones(len(x))])
            constant = sparse.csr_array(patches.constant_row.reshape(-1, 1) / task.scale)
            operator, taps = sparse.csr_array(sparse.block_diag([operator, constant])), taps + 1
        self._constraint = SharedConstraint(operator, taps)
        self._span = SampleSpan(x, self._constraint)

    def program(self, loss: SmoothLoss, ridge: float) -> SharedProgram:
        """Return the program for this loss, and a bias with this `ridge`."""
        return SharedProgram(self._span, self._constraint, loss, ridge)

    def solve(self, program: SharedProgram, tol: float) -> SharedBracket:
        """Return the evaluated bracket. It may be wider than `tol`."""
        count, rank = self._span.coefficients.shape
        cost = Cost(work=program.loss.y.shape[1] * count * rank**2)
        plan = (ROUGH, FINE, SHORT) if cost.work > ROUGH_WORK else (FINE, SHORT)
        attempts = [Attempt(steps.name, cost, partial(self._interior_point, program, steps, tol)) for steps in plan]
        with threads_for(rank):
            best = run_attempts(attempts, _SOLVER_SHARE * tol, self._progress)
            assert best is not None  # a cold start has no step that could fail
            lower, dual = self._lower_bound(best.dual)
            upper, primal = self.upper_bound(program, *best.primal.layers(), best.primal.at_bias.bias)
        return Bracket(lower, upper, dual, primal)

    def _interior_point(
        self, program: SharedProgram, steps: Steps, tol: float, progress: Progress | None
    ) -> Bracket[SharedIterate, SharedIterate]:
        y, x = program.loss.y, self._span.x
        size = _START_SHARE * program.loss.value(np.zeros_like(y)) / self._constraint.taps
        # N M outputs of size 1, from samples of mean square length E, take a trace of about sqrt(N M D / E).
        needed = math.sqrt(y.size * self.patches.architecture.pixels * len(x) / (float(np.vdot(x, x)) or 1.0))
        start = SharedIterate.cold_start(program, min(size, _START_OUTPUTS * needed) or 1.0, steps)
        if start.largest <= 1 and start.at_bias.stationary:  # w = 0 is optimal, and no interior point reaches it
            return Bracket(start.upper, start.upper, start, start)
        best, last = follow_central_path(start, _SOLVER_SHARE * tol, progress)
        cost_tol = tol * max(best.primal.cost / best.upper, _LEAST_COST_SHARE)
        if not self._conv_bias and cost_tol < best.gap <= tol:
            # A gap this small beside the cost alone shows that the network is the cheapest for its predictors.
            best = follow_central_path(last, cost_tol, None)[0].joined(best)
        return best

    def _lower_bound(self, iterate: SharedIterate) -> tuple[float, SharedDual]:
        """Return the dual objective, once a is shrunk to be feasible whatever the rounding in its sums."""
        program, x, a = iterate.program, self._span.x, iterate.feasible_a
        size = math.sqrt(max(self._constraint.largest(self._constraint.gram((a.T @ x).T)), 0.0))
        a = a / max(size + program.patch_rounding(a), 1.0)
        return program.lower_bound(a, iterate.at_bias.bias), self.dual(a)

    def dual(self, a: Array) -> SharedDual:
        """Return dual variables with their dual points."""
        return SharedDual(a, a.T @ self.task.rows)

    def upper_bound(
        self, program: SharedProgram, kernels: Array, linear: Array, bias: Array
    ) -> tuple[float, SharedPrimal]:
        """Return the objective of the layers (C, taps) and (C, positions * M), whose predictors are formed afresh."""
        task, x = self.task, self._span.x
        kernels, linear = balanced(kernels, linear)
        w = self._constraint.adjoint(kernels.T @ linear)
        features, side = task.rows.shape[1], self.patches.side
        predictor = w[:features].T

        # The caller's bias has the centre of the samples in it, and rounds in proportion.
        bias_sizes = np.abs(bias + task.shift / task.unit) + np.abs(predictor) @ np.abs(task.centre)
        errors = rounding(x, w) + relative_error(1) * (bias_sizes * bool(w.any()) + np.abs(bias))
        errors = errors + relative_error(1) * np.abs(program.loss.y)
        cost = 2 * float(np.vdot(kernels, kernels)) + program.bias_cost(bias)
        upper = program.loss.worst_case(x @ w + bias - program.loss.y, errors, cost)

        conv_bias = kernels[:, side] if self._conv_bias else np.zeros(len(kernels))
        offset = bias + w[features] if self._conv_bias else bias
        by_output = linear.reshape(len(linear), -1, len(bias)).transpose(2, 0, 1)
        return upper, SharedPrimal(kernels[:, :side], conv_bias, by_output, bias, predictor, offset)
