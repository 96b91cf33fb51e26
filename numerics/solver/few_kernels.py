"""A trust-region Newton method on a few kernels, for programs whose optimal G = U^T U has low rank.

With the linear layer eliminated, a program is to minimise phi(U) = |U|^2 + psi(U^T U) for a convex psi, whose gradient
is -T(z) at the dual point z that goes with U. So phi has the gradient 2 U (I - T), and a stationary point is optimal
when T <= I. Otherwise an eigenvector of T is a kernel that pays for itself, and it joins U (Burer and Monteiro). Only
products with T are needed, and no matrix of G's side is formed.
"""

import math
from contextlib import suppress
from typing import Protocol, Self, TypeVar

import numpy as np

from numerics.arrays import Array
from numerics.solver.interior_point import Progress

_MAX_STEPS = 300
_PATIENCE, _PROGRESS = 30, 0.9  # the steps that may pass before the gap falls to this share of itself
_VALUE_ROUNDING = 1e-13  # of phi: a step that promises less cannot be judged by phi, and is taken unless phi jumps

# The trust region's radius is relative to |U|, and follows the share of its promise that a step delivers.
_FIRST_RADIUS, _SHRINKAGE, _GROWTH = 0.25, 3, 2
_STIFFEST = 1e5  # a radius this far below the slope marks a kink, where S(G) is singular and Newton's method crawls
_ACCEPTED, _POOR, _GOOD = 0.01, 0.25, 0.7

_MAX_PRODUCTS = 300  # with the Hessian, in one step
_FORCING = 0.1  # of the gradient: what conjugate gradients may leave
_QUICKENING = 10  # times the root of the slope: the same, once that is smaller, which makes the end superlinear
_VALLEY_PRODUCTS = 3  # a step that took more than these ran along a valley, whose bend may have thrown it up a side
_RETURN_PRODUCTS = 8  # bring it down again, as the sides are the Hessian's large eigenvalues
_HOPELESS = -50  # a share below this is not worth that

_PROBES = 4  # the most kernels that join in one step
_KRYLOV_DEPTH = 6
_DEPENDENT = 1e-10  # a unit vector with less than this outside a subspace adds nothing to it
_JOINING = 4  # times the slope: a smaller excess of T over I may yet go away by itself
_SEED = 0.1  # of the mean kernel's energy, times that excess: a new kernel's energy
_FADED = 1e-2  # of the strongest kernel's energy, times the gap up to a tenth: a weaker kernel is dropped


class Reduced(Protocol):
    """A program at the kernels U, of shape (C, n), with the best linear layer for them."""

    kernels: Array
    value: float  # phi(U)

    @property
    def upper(self) -> float:
        """The upper bound that these kernels give."""

    @property
    def lower(self) -> float:
        """`bound` at the true eigenvalue, which may be costly."""

    def bound(self, largest: float) -> float:
        """Return the lower bound that z gives, if `largest` is the largest eigenvalue of T."""

    def times(self, u: Array) -> Array:
        """Return u T, for any number of rows."""

    def curvature(self, du: Array) -> Array:
        """Return the derivative of U T along du."""

    def precondition(self, residual: Array) -> Array:
        """Apply a positive definite guess at the Hessian's inverse, of any scale."""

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
    probes, radius = rng.standard_normal((_PROBES, point.kernels.shape[1])), _FIRST_RADIUS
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
        milestone, waited = (gap, 0) if gap < _PROGRESS * milestone else (milestone, waited + 1)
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
    """Return the next point and the next radius."""
    kernels = point.kernels
    size, rounding = float(np.linalg.norm(kernels)), _VALUE_ROUNDING * abs(point.value)
    descent = point.times(kernels) - kernels
    slope = float(np.linalg.norm(descent)) / size
    forcing = min(_FORCING, max(_QUICKENING * math.sqrt(slope), _FORCING * tol / gap))
    path = _conjugate_gradients(point, descent, radius * size, forcing, _MAX_PRODUCTS)
    joining = gains > max(_JOINING * slope, gains.max(initial=0) / 2, _FORCING * tol)
    new = probes[joining] * (size * np.sqrt(_SEED * np.minimum(gains[joining], 1) / len(kernels)))[:, None]
    faded = _FADED * min(gap, _FORCING)
    while radius > max(_VALUE_ROUNDING, min(slope, 1) / _STIFFEST):
        step, promised = path.within(radius * size)
        length, share = float(np.linalg.norm(step)), -math.inf
        with suppress(np.linalg.LinAlgError, FloatingPointError):
            trial = point.moved(np.vstack([_pruned(kernels + step, faded), new]))
            if promised <= rounding:
                share = 1.0 if trial.value < point.value + 10 * rounding else -1.0
            else:
                share = (point.value - trial.value) / promised
                if _HOPELESS < share < _POOR and len(path.corners) > _VALLEY_PRODUCTS:
                    trial = _returned(trial, length / 2, (_POOR - share) * promised)
                    share = (point.value - trial.value) / promised
        if share < _POOR:
            radius = (length / size or radius) / _SHRINKAGE
        elif share > _GOOD:
            radius = min(max(radius, _GROWTH * length / size), 1.0)
        if share > _ACCEPTED:
            return trial, radius
        new, faded = new / _SHRINKAGE, 0.0
    raise np.linalg.LinAlgError("no step lowers the objective")


def _returned(point: ReducedT, radius: float, needed: float) -> ReducedT:
    """Return the point a short step further, back on the valley's floor, if that promises the `needed` fall in phi."""
    descent = point.times(point.kernels) - point.kernels
    step, promised = _conjugate_gradients(point, descent, radius, _FORCING / 3, _RETURN_PRODUCTS).within(radius)
    return point.moved(point.kernels + step) if promised > needed else point


def _pruned(kernels: Array, faded: float) -> Array:
    """Return orthogonal kernels with the same Gram matrix, but for those below this share of the strongest's energy."""
    _, values, rows = np.linalg.svd(kernels, full_matrices=False)
    kept = values > math.sqrt(faded) * values[0]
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


def _conjugate_gradients(point: Reduced, descent: Array, radius: float, forcing: float, most: int) -> _Path:
    """Steihaug's method, on half the Hessian."""
    path, residual, step = _Path(descent), descent, np.zeros_like(descent)
    direction = point.precondition(residual)
    slope = float(np.vdot(residual, direction))
    goal = forcing**2 * slope
    while slope > goal and len(path.corners) < most:
        image = direction - point.curvature(direction)
        bend = float(np.vdot(direction, image))
        length = slope / bend if bend > 0 else math.inf
        path.corners.append((direction, length, slope, bend))
        if bend <= 0 or np.linalg.norm(step := step + length * direction) >= radius:
            break
        residual = residual - length * image
        smoothed = point.precondition(residual)
        previous, slope = slope, float(np.vdot(residual, smoothed))
        direction = smoothed + slope / previous * direction
    return path
