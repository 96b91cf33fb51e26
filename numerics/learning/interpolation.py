"""The least norm subject to x w + b = y.

The constraints are restated on an orthonormal basis of the samples, which the solver takes in their place. A bias is
eliminated by subtracting one sample, and its target, from all the others.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import linalg

from numerics.arrays import Array
from numerics.learning.evaluation import residuals, solve_and_evaluate
from numerics.learning.rank import VANISHING, equilibrated, independent_rows
from numerics.learning.solving import Learner, LossBracket
from numerics.learning.summation import exact_product, rounding
from numerics.learning.task import Task
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Interpolation
from numerics.solver.samples import pivoted_qr
from numerics.solver.witnesses import Dual, Primal
from theory.architecture import Indices
from theory.errors import InvalidInput, NotConverged

_REFINEMENTS = 3
_AGREEMENT = 1e-10  # a dependent sample's target must agree this well, relative, with the targets that it depends on
_CLEAR_RANK = 1e-8  # samples count as dependent only if the pivots of the others stand this far above 0
_INVERSE_ERROR = 2.0  # allows for the rounding in a computed inverse, whose condition is at most 1 / VANISHING
_ADVICE = 'Use loss="squared" with a small penalty'


def least_interpolant(task: Task, tol: float, progress: Progress | None) -> LossBracket:
    """Return the evaluated bracket. Raises InvalidInput if nothing interpolates, and NotConverged if no floats do."""
    interpolants = Interpolants(task)
    if not interpolants.targets.any():
        zero = np.zeros(task.rows.shape[1])
        return Bracket(0.0, 0.0, Dual(0 * task.targets, zero), interpolants.restored(Primal(zero, 0.0, 0.0, zero)))

    def solve(aim: float) -> LossBracket:
        learner = Learner(interpolants.basis, task.norm, False, progress)
        found = learner.solve(Interpolation(interpolants.targets, task.norm.unit_cost), aim)
        return replace(found, dual=interpolants.on_samples(found.dual), primal=interpolants.restored(found.primal))

    found = solve_and_evaluate(task, SampleConstraints(task, interpolants), solve, tol)
    if found.upper < math.inf:
        require_interpolating(task, found.primal, tol)
    return found


def require_interpolating(task: Task, primal: Primal, tol: float) -> None:
    """Raise NotConverged unless every output meets its target, to `tol` of the largest target."""
    size = np.abs(task.targets).max()
    values, errors = residuals(task, primal, exact=False)
    if (np.abs(values) + errors).max() <= tol * size:
        return
    misses = np.abs(residuals(task, primal, exact=True)[0]) / size
    if misses.max() > max(tol, _AGREEMENT):
        raise NotConverged(
            f"the samples are so nearly dependent that the terms of an output cancel. Rounded to float64, the "
            f"predictor misses the target of sample {misses.argmax()}, counted from 0, by {misses.max():.1e} of the "
            f"largest target. {_ADVICE}, or ask for a larger tol"
        )


class Interpolants:
    """The predictors that interpolate a task, as those with `basis` @ w = `targets` for orthonormal rows."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._reference = int(np.abs(task.targets).argmin())  # subtracting the least target loses the fewest digits
        self._x, self._y = self._differences(task.norm.visible(task.rows)), self._differences(task.targets)
        unit, row_sizes, _ = equilibrated(self._x)
        _, triangle, order = independent_rows(unit)
        self._independent = order[: len(triangle)]
        self._sizes = row_sizes[self._independent]
        self.basis, self.targets = self._x[:0], self._y[:0]
        if len(triangle):
            samples = len(unit) - 1 if task.biased else len(unit)
            _require_clear_rank(triangle, full_rank=min(samples, int(unit.any(axis=0).sum())))
            basis, factor, _ = pivoted_qr((self._x[self._independent] / self._sizes[:, None]).T)
            self.basis = np.ascontiguousarray(basis.T)
            self._lu = linalg.lu_factor(factor.T)
        shortest = self._nearest(np.zeros(self._x.shape[1]))
        self.targets = self.basis @ shortest
        self._require_agreement(shortest, order[len(triangle) :])

    def restored(self, primal: Primal) -> Primal:
        """Return the interpolant nearest to a solver's predictor, with its bias and the cost of the change."""
        task, w = self._task, self._nearest(primal.predictor)
        bias = float(task.targets[self._reference] - task.rows[self._reference] @ w) if task.biased else 0.0
        cost = primal.cost + task.norm.unit_cost * float(np.linalg.norm(w - primal.predictor))
        return replace(primal, predictor=w, bias=bias, cost=cost)

    def on_samples(self, dual: Dual) -> Dual:
        """Return the same dual point with a variable for each sample, given one for each row of the basis."""
        a = np.zeros(len(self._x))
        a[self._independent] = linalg.lu_solve(self._lu, dual.a, trans=1) / self._sizes
        if self._task.biased:
            a[self._reference] = -a.sum()
        return Dual(a, dual.z)

    def distance(self, residuals: Array, errors: Array) -> float:
        """Return a bound on the distance to an exact interpolant, from a predictor with f - y = residuals +- errors."""
        if self._task.biased:
            errors = errors + errors[self._reference]
        nearest = np.abs(self._inverse @ self._differences(residuals)[self._independent])
        return _INVERSE_ERROR * float(np.linalg.norm(nearest + np.abs(self._inverse) @ errors[self._independent]))

    def _differences(self, values: Array) -> Array:
        return values - values[self._reference] if self._task.biased else values

    @cached_property
    def _inverse(self) -> Array:
        """The matrix that takes the independent samples' outputs to the coordinates of w in the basis."""
        if not len(self._independent):
            return np.zeros((0, 0))
        return np.asarray(linalg.lu_solve(self._lu, np.diag(1 / self._sizes)))

    def _correction(self, misses: Array) -> Array:
        """Return the shortest change in w that adds `misses` to the outputs of the independent samples."""
        if not len(self._independent):
            return np.zeros(self._x.shape[1])
        return np.asarray(linalg.lu_solve(self._lu, misses[self._independent] / self._sizes) @ self.basis)

    def _nearest(self, w: Array) -> Array:
        for _ in range(_REFINEMENTS):
            w = w + self._correction(self._y - self._x @ w)
        return w

    def _require_agreement(self, w: Array, dependent: Indices) -> None:
        """Raise InvalidInput if w, which fits the independent samples, clearly misses a `dependent` one."""
        x, y = self._x, self._y
        if not len(dependent):
            return
        combinations = x[dependent] @ self.basis.T @ self._inverse
        allowed = _AGREEMENT * (np.abs(y[dependent]) + np.abs(combinations) @ np.abs(y[self._independent]))
        if (np.abs(y - x @ w)[dependent] + rounding(x[dependent], w) <= allowed).all():
            return
        # Part of a miss comes from the rounding in w, and the independent samples show which part.
        misses = exact_product(x, -w, y)
        correction = self._correction(misses)
        unexplained = np.abs(misses - x @ correction)[dependent]
        allowed += VANISHING * np.abs(combinations).max(initial=1) * np.abs(misses[self._independent]).sum()
        excess = unexplained - allowed - rounding(x[dependent], correction)
        if excess.max() > 0:
            raise InvalidInput(
                f"the data cannot be interpolated: no linear predictor {'with' if self._task.biased else 'without'} a "
                f"bias gives every sample its target, as the other samples fix the output of sample "
                f"{dependent[excess.argmax()]}, counted from 0. {_ADVICE}"
            )


def _require_clear_rank(triangle: Array, full_rank: int) -> None:
    """Raise NotConverged if the pivots fade into rounding with no gap, as those of a Hilbert matrix do."""
    pivots = np.abs(triangle.diagonal())
    if len(pivots) < full_rank and pivots[-1] < _CLEAR_RANK * pivots[0]:
        raise NotConverged(
            f"the samples are too nearly dependent for float64 to tell how many of them are independent. {_ADVICE}"
        )


class SampleConstraints(Interpolation):
    """f = y on the task's own samples, where removing a residual costs more the nearer they are to dependent."""

    def __init__(self, task: Task, interpolants: Interpolants) -> None:
        super().__init__(task.targets, task.norm.unit_cost)
        self._interpolants = interpolants

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        return cost + self.weight * self._interpolants.distance(residuals, errors)
