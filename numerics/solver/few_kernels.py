"""A trust-region Newton method on a few kernels, for programs whose optimal G = U^T U has low rank.

With the linear layer eliminated, a program is to minimise phi(U) = |U|^2 + psi(U^T U) for a convex psi, whose gradient
is -T(z) at the dual point z that goes with U. So phi has the gradient 2 U (I - T), and a stationary point is optimal
when T <= I. Otherwise an eigenvector of T is a kernel that pays for itself, and it joins U (Burer and Monteiro). Only
products with T are needed, and no matrix of G's side is formed.
"""

import math
from typing import Protocol, Self, TypeVar

import numpy as np

from numerics.arrays import Array
from numerics.solver.interior_point import Progress

_MAX_STEPS = 300
_PATIENCE = 25  # steps without a tenth off the gap
_MAX_PRODUCTS = 300  # with the Hessian, in one step
_PROBES = 4  # the most kernels that join in one step
_KRYLOV_DEPTH = 6
_VALUE_ROUNDING = 1e-13  # a step that promises less than this share of phi is judged by the gradient instead
_DEPENDENT = 1e-10  # a unit vector with less than this outside a subspace adds nothing to it


class Reduced(Protocol):
    """A program at the kernels U, of shape (C, n), with the best linear layer for them."""

    kernels: Array
    value: float  # phi(U)
    upper: float

    @property
    def lower(self) -> float:
        """`bound` at the true eigenvalue, which may be costly."""

    def bound(self, largest: float) -> float:
        """Return the lower bound that z gives, if `largest` is the largest eigenvalue of T."""

    def times(self, u: Array) -> Array:
        """Return u T, for any number of rows."""

    def curvature(self, du: Array) -> Array:
        """Return the derivative of U T along du."""

    def moved(self, kernels: Array) -> Self:
        """Return the program at other kernels, or raise LinAlgError if they will not do."""

    def sharpened(self, gap: float) -> Self:
        """Return the program with any smoothing reduced to suit this relative gap."""


ReducedT = TypeVar("ReducedT", bound=Reduced)


def descend(point: ReducedT, tol: float, progress: Progress | None) -> tuple[ReducedT, ReducedT]:
    """Return the points with the best lower and the best upper bound, once they are within `tol` or progress ends."""
    below = above = point
    lower, milestone, waited = -math.inf, math.inf, 0
    rng = np.random.default_rng(0)
    probes, radius = rng.standard_normal((_PROBES, point.kernels.shape[1])), 0.25
    for _ in range(_MAX_STEPS):
        largest, gains, probes = _leading(point, probes, rng)
        above = min(above, point, key=lambda other: other.upper)
        bound = point.bound(largest)
        if bound > lower:
            below, lower = point, bound
        if lower >= (1 - tol) * above.upper:
            lower = below.lower
        gap = 1 - lower / above.upper
        if progress:
            progress(max(gap, 0.0))
        milestone, waited = (gap, 0) if gap < 0.9 * milestone else (milestone, waited + 1)
        if gap <= tol or waited > _PATIENCE:
            break
        try:
            with np.errstate(over="raise", divide="raise", invalid="raise", under="ignore"):
                point, radius = _step(point.sharpened(max(gap, tol)), radius, gains, probes, gap, tol)
        except (np.linalg.LinAlgError, FloatingPointError):
            break
    return below, above


def _leading(point: Reduced, probes: Array, rng: np.random.Generator) -> tuple[float, Array, Array]:
    """Estimate T's largest eigenvalue, and those of T - I on the complement of the kernels, with their vectors.

    The estimates come from a block Krylov space that starts at the last vectors, so they sharpen from step to step.
    """
    side = point.kernels.shape[1]
    basis = _extension(np.zeros((0, side)), point.kernels)
    own, images = len(basis), [point.times(basis)]
    block = np.vstack([probes, rng.standard_normal((1, side))])
    for _ in range(_KRYLOV_DEPTH):
        block = _extension(basis, block)
        if not len(block):
            break
        basis, block = np.vstack([basis, block]), point.times(block)
        images.append(block)
    matrix = basis @ np.vstack(images).T
    values, vectors = np.linalg.eigh(matrix[own:, own:])
    top = slice(None, -_PROBES - 1, -1)
    return float(np.linalg.eigvalsh(matrix)[-1]), values[top] - 1, vectors.T[top] @ basis[own:]


def _extension(basis: Array, block: Array) -> Array:
    """Return orthonormal rows that span what `block` adds to the orthonormal rows of `basis`."""
    lengths = np.linalg.norm(block, axis=1)
    block = block[lengths > 0] / lengths[lengths > 0, None]
    _, values, rows = np.linalg.svd(block - block @ basis.T @ basis, full_matrices=False)
    rows = rows[values > _DEPENDENT]
    return np.asarray(rows - rows @ basis.T @ basis)


def _step(
    point: ReducedT, radius: float, gains: Array, probes: Array, gap: float, tol: float
) -> tuple[ReducedT, float]:
    """Return the next point and the next radius, which is relative to the kernels' length."""
    kernels = point.kernels
    size = float(np.linalg.norm(kernels))
    descent = point.times(kernels) - kernels
    slope = float(np.linalg.norm(descent)) / size
    forcing = max(min(0.1, math.sqrt(slope)), min(0.1, 0.05 * tol / gap))
    path = _conjugate_gradients(point, descent, radius * size, forcing)
    joining = gains > max(slope, 0.5 * gains.max(initial=0), 0.1 * tol)
    new = probes[joining] * (size * np.sqrt(0.1 * np.minimum(gains[joining], 1) / len(kernels)))[:, None]
    while radius > _VALUE_ROUNDING:
        step, promised = path.within(radius * size)
        length = float(np.linalg.norm(step)) / size
        try:
            trial = point.moved(np.vstack([_pruned(kernels + step, gap), new]))
        except (np.linalg.LinAlgError, FloatingPointError):
            share = -1.0
        else:
            share = (point.value - trial.value) / promised if promised > 0 else 1.0
            if promised < _VALUE_ROUNDING * abs(point.value):
                share = 1.0 if trial.value - point.value < 10 * _VALUE_ROUNDING * abs(point.value) else -1.0
        if share < 0.25:
            radius = (length or radius) / 3
        elif share > 0.7:
            radius = min(max(radius, 2 * length), 1.0)
        if share > 0.01:
            return trial, radius
        new = new / 3
    raise np.linalg.LinAlgError("no step lowers the objective")


def _pruned(kernels: Array, gap: float) -> Array:
    """Return orthogonal kernels with the same Gram matrix, but for those too weak to matter at this gap."""
    _, values, rows = np.linalg.svd(kernels, full_matrices=False)
    kept = values > 1e-2 * min(gap, 1e-1) * values[0]
    return np.asarray(rows[kept] * values[kept, None])


class _Path:
    """The broken line that conjugate gradients trace, along which the model falls and the step grows."""

    def __init__(self, descent: Array) -> None:
        self.descent = descent
        self.corners: list[tuple[Array, float, float, float]] = []  # direction, its length, and the model's two terms

    def within(self, radius: float) -> tuple[Array, float]:
        """Return the point where the line ends or leaves the ball, and the fall in phi that it promises."""
        step, promised = np.zeros_like(self.descent), 0.0
        for direction, full, slope, bend in self.corners:
            along, square = float(np.vdot(step, direction)), float(np.vdot(direction, direction))
            room = max(radius**2 - float(np.vdot(step, step)), 0.0)
            length = min(full, (math.sqrt(along**2 + square * room) - along) / square)
            step, promised = step + length * direction, promised + length * (2 * slope - length * bend)
            if length < full:
                break
        return step, promised


def _conjugate_gradients(point: Reduced, descent: Array, radius: float, forcing: float) -> _Path:
    """Steihaug's method, on half the Hessian."""
    path, residual, step = _Path(descent), descent, np.zeros_like(descent)
    precondition = getattr(point, "precondition", lambda r: r)
    direction = precondition(residual)
    slope = float(np.vdot(residual, direction))
    goal = forcing**2 * slope
    while slope > goal and len(path.corners) < _MAX_PRODUCTS:
        image = direction - point.curvature(direction)
        bend = float(np.vdot(direction, image))
        length = slope / bend if bend > 0 else math.inf
        path.corners.append((direction, length, slope, bend))
        if bend <= 0 or np.linalg.norm(step := step + length * direction) >= radius:
            break
        residual = residual - length * image
        smoothed = precondition(residual)
        previous, slope = slope, float(np.vdot(residual, smoothed))
        direction = smoothed + slope / previous * direction
    return path
