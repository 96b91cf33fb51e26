"""Preconditioned L-BFGS on a few kernels, which brings them near an optimum more cheaply than Newton steps do.

It is Algorithm 7.5 of Nocedal and Wright's Numerical Optimization, with a backtracking line search. scipy's version
takes no preconditioner, and its own work in a step exceeds that of the gradient here.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from numerics.arrays import Array

_MEMORY = 6  # pairs of steps and changes in the gradient
_FIRST_SCALE = 0.02  # of the preconditioned gradient: the step before any curvature is known
_ARMIJO = 1e-4  # the share of its predicted fall that a step must achieve
_BACKTRACK, _MAX_BACKTRACKS = 0.3, 12  # a step that fails is cut to this share, at most so many times
_VALUE_ROUNDING = 1e-14  # a relative rise in the value that does not count against a step


class Objective(Protocol):
    """A function at the kernels U, with half its gradient."""

    kernels: Array
    value: float

    @property
    def gradient(self) -> Array: ...
    def precondition(self, residual: Array) -> Array: ...
    def moved(self, kernels: Array) -> Self: ...


ObjectiveT = TypeVar("ObjectiveT", bound=Objective)


class _CurvaturePair(NamedTuple):
    step: Array  # s
    change: Array  # y, the change in the gradient over that step
    curvature: float  # <s, y>


def minimise(point: ObjectiveT, max_steps: int, tolerance: float) -> ObjectiveT:
    """Step until the gradient is `tolerance` times the kernels' length, the line search fails, or the steps run out."""
    pairs: deque[_CurvaturePair] = deque(maxlen=_MEMORY)
    precondition, scale = point.precondition, _FIRST_SCALE  # the pairs assume that the preconditioner stays the same
    for _ in range(max_steps):
        if np.linalg.norm(point.gradient) <= tolerance * np.linalg.norm(point.kernels):
            break
        searched = _line_search(point, _two_loop_recursion(point.gradient, pairs, scale, precondition))
        if searched is None:
            break
        trial, step = searched
        change = trial.gradient - point.gradient
        curvature = float(np.vdot(step, change))
        if curvature > 0:
            pairs.append(_CurvaturePair(step, change, curvature))
            scale = curvature / float(np.vdot(change, precondition(change)))
        point = trial
    return point


def _two_loop_recursion(
    gradient: Array, pairs: Sequence[_CurvaturePair], scale: float, precondition: Callable[[Array], Array]
) -> Array:
    """Return -H gradient, for the inverse Hessian H that the pairs build on `scale` times the preconditioner."""
    direction, alphas = -gradient, []
    for pair in reversed(pairs):
        alphas.append(np.vdot(pair.step, direction) / pair.curvature)
        direction -= alphas[-1] * pair.change
    direction = scale * precondition(direction)
    for pair, alpha in zip(pairs, reversed(alphas), strict=True):
        direction += (alpha - np.vdot(pair.change, direction) / pair.curvature) * pair.step
    return direction


def _line_search(point: ObjectiveT, step: Array) -> tuple[ObjectiveT, Array] | None:
    """Shorten the step until it meets Armijo's condition, and return the new point with the step taken."""
    for _ in range(_MAX_BACKTRACKS):
        trial = point.moved(point.kernels + step)
        if trial.value - point.value <= _ARMIJO * np.vdot(step, point.gradient) + _VALUE_ROUNDING * point.value:
            return trial, step
        step = step * _BACKTRACK
    return None
