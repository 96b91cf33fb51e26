"""Preconditioned conjugate gradients for A x = b (Nocedal and Wright, Numerical Optimization, Algorithm 5.3).

scipy's `cg` returns only the last iterate. The trust-region method needs every direction with its curvature, and
iterative refinement needs the iterate with the least residual, so the iteration is written here as a generator.
"""

import math
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from numerics.arrays import Array

LinearMap: TypeAlias = Callable[[Array], Array]


class Step(NamedTuple):
    """One step, from x to x + length * direction. Along it, x^T A x - 2 b^T x falls by t (2 slope - t curvature)."""

    direction: Array  # p
    slope: float  # r^T P r, for the preconditioner P and the residual r before the step
    curvature: float  # p^T A p
    length: float  # slope / curvature, or infinity if the curvature is not positive
    residual: Array  # b - A x after the step, or before a step of infinite length


def steps(times: LinearMap, right: Array, precondition: LinearMap, reduction: float = 0.0) -> Iterator[Step]:
    """Yield the steps from x = 0, for A = `times` and b = `right`. Each costs one call of `times`, on its direction.

    They end with a step of infinite length, or once the residual has fallen to `reduction` times b, both measured in
    the preconditioner's norm.
    """
    residual = right
    direction = precondition(residual)
    slope = float(np.vdot(residual, direction))
    enough = reduction**2 * slope
    while slope > max(enough, 0.0):
        image = times(direction)
        curvature = float(np.vdot(direction, image))
        if not curvature > 0:
            yield Step(direction, slope, curvature, math.inf, residual)
            return
        length = slope / curvature
        residual = residual - length * image
        yield Step(direction, slope, curvature, length, residual)
        preconditioned = precondition(residual)
        previous, slope = slope, float(np.vdot(residual, preconditioned))
        direction = preconditioned + slope / previous * direction


def solve(times: LinearMap, right: Array, precondition: LinearMap, tolerance: float, max_steps: int) -> Array:
    """Return an x with |b - A x| <= tolerance |b|, or the last iterate if `max_steps` do not reach that."""
    x = np.zeros_like(right)
    enough = tolerance * np.linalg.norm(right)
    for step in islice(steps(times, right, precondition), max_steps):
        if step.length == math.inf:
            break
        x += step.length * step.direction
        if np.linalg.norm(step.residual) <= enough:
            break
    return x
