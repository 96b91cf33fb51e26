"""Preconditioned L-BFGS on a few kernels, which brings them near an optimum more cheaply than Newton steps do.

scipy's version takes no preconditioner, and its own work in a step exceeds that of the gradient here.
"""

from collections import deque
from typing import Protocol, Self, TypeVar

import numpy as np

from numerics.arrays import Array

_MEMORY = 6  # pairs of steps and changes in the gradient
_FIRST_STEP = 0.02  # of the preconditioned gradient, before any curvature is known
_ARMIJO, _BACKTRACK = 1e-4, 0.3  # the share of its promise that a step must keep, and by what it is cut otherwise
_MAX_CUTS = 12
_VALUE_ROUNDING = 1e-14


class Smooth(Protocol):
    """An objective at the kernels U, with half its gradient."""

    kernels: Array
    value: float

    @property
    def gradient(self) -> Array: ...
    def precondition(self, residual: Array) -> Array: ...
    def moved(self, kernels: Array) -> Self: ...


SmoothT = TypeVar("SmoothT", bound=Smooth)


def approach(point: SmoothT, steps: int, slope: float) -> SmoothT:
    """Take so many steps, or fewer if the gradient falls to `slope`, relative to the kernels' length."""
    pairs: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    precondition, scale = point.precondition, _FIRST_STEP
    for _ in range(steps):
        if np.linalg.norm(point.gradient) <= slope * np.linalg.norm(point.kernels):
            break
        step, shares = -point.gradient, []
        for moved, change, bend in reversed(pairs):
            shares.append(np.vdot(moved, step) / bend)
            step -= shares[-1] * change
        step = scale * precondition(step)
        for (moved, change, bend), share in zip(pairs, reversed(shares), strict=True):
            step += (share - np.vdot(change, step) / bend) * moved
        for _ in range(_MAX_CUTS):
            trial = point.moved(point.kernels + step)
            if trial.value - point.value <= _ARMIJO * np.vdot(step, point.gradient) + _VALUE_ROUNDING * point.value:
                break
            step *= _BACKTRACK
        else:
            break
        change, point = trial.gradient - point.gradient, trial
        if (bend := float(np.vdot(step, change))) > 0:
            pairs.append((step, change, bend))
            scale = bend / float(np.vdot(change, precondition(change)))
    return point
