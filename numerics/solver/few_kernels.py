"""A trust-region Newton method on a few kernels, for programs whose optimal G = U^T U has low rank.

This is the Burer-Monteiro method. With the linear layer eliminated, a program is to minimise

    phi(U) = |U|^2 + psi(U^T U),        whose gradient is 2 U (I - T).

Here psi is convex, and its gradient is -T = -T(z), at the dual point z that goes with U. A stationary point is optimal
when T <= I. Otherwise an eigenvector of T with an eigenvalue above 1 is a kernel that lowers phi, and it is added
to U. Only products with T are needed, and no matrix of G's size is formed. A kernel's energy is its squared length, and
the relative gradient is |U (I - T)| / |U|.

A step minimises phi's quadratic model within a ball, by Steihaug's conjugate gradients. The ball's radius follows the
ratio of the actual to the predicted fall in phi (Nocedal and Wright, Numerical Optimization, Algorithms 4.1 and 7.2).
"""

import math
from itertools import islice
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from numerics.arrays import Array
from numerics.solver import conjugate_gradients
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from numerics.solver.stopping import BREAKDOWN, StallCounter, strict_arithmetic

_MAX_STEPS = 300
_PATIENCE, _PROGRESS = 30, 0.9  # within so many steps the gap must fall to this share of itself
_VALUE_ROUNDING = 1e-13  # of phi: a smaller predicted fall cannot be checked, and the step is taken unless phi jumps
_SMOOTHING_FALL = 10  # in a local descent, the most by which one step may change the gap that the smoothing suits

# The trust region. Its radius is relative to |U|.
_FIRST_RADIUS, _SHRINKAGE, _GROWTH = 0.25, 3, 2
_ACCEPTED, _POOR, _GOOD = 0.01, 0.25, 0.7  # ratios of the actual to the predicted fall
_KINK = 1e5  # a radius this far below the relative gradient marks a kink, where S(G) is singular and steps crawl

# Conjugate gradients. The forcing term is the share of the gradient that they may leave as their residual.
_MAX_PRODUCTS = 300  # with the Hessian, in one step
_FORCING = 0.1
_SUPERLINEAR = 10  # times the root of the relative gradient: the forcing term near the end, once that is smaller

# A long step along a curved valley ends up on its side. A second-order correction brings it down again, in a few
# products, since the sides are the directions of the Hessian's large eigenvalues.
_VALLEY_PRODUCTS = 3  # a step that took more products than this ran along a valley
_CORRECTION_PRODUCTS = 8
_HOPELESS = -50  # a step with a lower ratio is not worth correcting

# Changing the number of kernels.
_MAX_NEW_KERNELS = 4  # in one step
_KRYLOV_DEPTH = 6
_DEPENDENT = 1e-10  # a unit vector with less than this outside a subspace adds nothing to it
_LASTING_EXCESS = 4  # times the relative gradient: a smaller excess of T over I may yet go away by itself
_NEW_ENERGY = 0.1  # times its excess: a new kernel's energy, as a share of the mean kernel's
_NEGLIGIBLE = 1e-2  # times the gap, up to a tenth: a kernel with a smaller share of the strongest's energy is dropped


class Objective(Protocol):
    """A program at the kernels U, of shape (C, n), with the best linear layer for them."""

    kernels: Array
    value: float  # phi(U)

    @property
    def upper(self) -> float:
        """The upper bound that these kernels give."""

    @property
    def lower(self) -> float:
        """`lower_bound` at T's true largest eigenvalue, which may be costly."""

    def lower_bound(self, largest: float) -> float:
        """Return the lower bound that z gives, if `largest` is the largest eigenvalue of T."""

    def gram_product(self, u: Array) -> Array:
        """Return u T, for any number of rows."""

    def gram_derivative(self, du: Array) -> Array:
        """Return the derivative of U T along du. Half of phi's Hessian takes du to du minus this."""

    def precondition(self, residual: Array) -> Array:
        """Apply a positive definite guess at the Hessian's inverse, of any scale."""

    def moved(self, kernels: Array) -> Self:
        """Return the program at other kernels, or raise LinAlgError if they will not do."""

    def with_less_smoothing(self, gap: float) -> Self:
        """Return the program with any barrier or augmentation updated to suit this relative gap."""


ObjectiveT = TypeVar("ObjectiveT", bound=Objective)


class _Eigenpairs(NamedTuple):
    """Estimates of T's largest eigenvalue, and of its leading eigenpairs on the complement of the kernels' span."""

    largest: float
    excesses: Array  # those eigenvalues, less 1
    vectors: Array


def minimise(point: ObjectiveT, tol: float, progress: Progress | None) -> Bracket[ObjectiveT, ObjectiveT]:
    """Step from `point` until the relative gap is `tol`, or progress ends. The bracket's witnesses are points."""
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((_MAX_NEW_KERNELS, point.kernels.shape[1]))
    radius = _FIRST_RADIUS
    best = Bracket(-math.inf, math.inf, point, point)
    stall = StallCounter(_PROGRESS)
    for _ in range(_MAX_STEPS):
        # Bound the optimum. The lower end rests on an estimate of T's eigenvalue until the gap seems closed.
        eigenpairs = _leading_eigenpairs(point, vectors, rng)
        vectors = eigenpairs.vectors
        best = Bracket(point.lower_bound(eigenpairs.largest), point.upper, point, point).joined(best)
        if best.gap <= tol:
            best = _confirmed(best)

        # Test for convergence, and for a stall.
        if progress:
            progress(max(best.gap, 0.0))
        stall.record(best.gap)
        if best.gap <= tol or stall.steps > _PATIENCE:
            break

        # Update the smoothing, and take a step.
        try:
            with strict_arithmetic():
                point = point.with_less_smoothing(best.gap)
                point, radius = _trust_region_step(point, radius, eigenpairs, best.gap, tol, _KINK)
        except BREAKDOWN:
            break
    return _confirmed(best)


def minimise_locally(point: ObjectiveT, tol: float, cutoff: float, max_steps: int) -> tuple[ObjectiveT, int]:
    """Step towards a local minimum, with no new kernels, and return the best point and the steps taken.

    There is no duality gap here, so the relative gradient stands in for it. The descent ends when that is `tol`, or is
    too small for the upper bound to get below `cutoff`. With few kernels the minimum often lies on a kink that only the
    barrier smooths, so the steps may be as short as that takes.
    """
    no_kernels = _Eigenpairs(0.0, np.zeros(0), np.zeros((0, point.kernels.shape[1])))
    best, radius, gap = point, _FIRST_RADIUS, 1.0
    stall = StallCounter(_PROGRESS)
    steps = 0
    while steps < min(max_steps, _MAX_STEPS):
        steps += 1
        try:
            with strict_arithmetic():
                point = point.with_less_smoothing(gap)
                best = min(best, point, key=lambda each: each.upper)
                gradient = float(np.linalg.norm(_descent_direction(point)) / np.linalg.norm(point.kernels))
                error = max(gradient, gap)
                out_of_reach = cutoff < (1 - error) * point.upper < math.inf
                if error <= tol or out_of_reach:
                    break
                gap = min(max(gradient, gap / _SMOOTHING_FALL, tol), _SMOOTHING_FALL * gap, 1.0)
                if gradient > tol:
                    point, radius = _trust_region_step(point, radius, no_kernels, gap, tol, math.inf)
        except BREAKDOWN:
            break
        stall.record(gap)
        if stall.steps > _PATIENCE:
            break
    return min(best, point, key=lambda each: each.upper), steps


def _confirmed(bracket: Bracket[ObjectiveT, ObjectiveT]) -> Bracket[ObjectiveT, ObjectiveT]:
    """Return the bracket with its estimated lower end replaced by the true one."""
    return Bracket(bracket.dual.lower, bracket.upper, bracket.dual, bracket.primal)


def _trust_region_step(
    point: ObjectiveT, radius: float, eigenpairs: _Eigenpairs, gap: float, tol: float, kink: float
) -> tuple[ObjectiveT, float]:
    """Return the next point and the next radius, or raise LinAlgError if no step lowers phi.

    Steps that are `kink` times shorter than the relative gradient are not tried.
    """
    size = float(np.linalg.norm(point.kernels))
    descent = _descent_direction(point)
    relative_gradient = float(np.linalg.norm(descent)) / size

    # Solve the model, no more accurately than the remaining gap calls for.
    forcing = min(_FORCING, max(_SUPERLINEAR * math.sqrt(relative_gradient), _FORCING * tol / gap))
    path = _SteihaugPath(point, descent, radius * size, forcing, _MAX_PRODUCTS)

    # Choose the kernels to add and to drop.
    excesses = eigenpairs.excesses
    least_excess = max(_LASTING_EXCESS * relative_gradient, excesses.max(initial=0) / 2, _FORCING * tol)
    added = excesses > least_excess
    lengths = size * np.sqrt(_NEW_ENERGY * np.minimum(excesses[added], 1) / len(point.kernels))
    new_kernels = eigenpairs.vectors[added] * lengths[:, None]
    negligible = _NEGLIGIBLE * min(gap, _FORCING)

    # Shrink the region until a step is accepted.
    while radius > max(_VALUE_ROUNDING, min(relative_gradient, 1) / kink):
        step, predicted = path.within(radius * size)
        length = float(np.linalg.norm(step))
        try:
            trial = point.moved(np.vstack([_pruned(point.kernels + step, negligible), new_kernels]))
            ratio = _reduction_ratio(point, trial, predicted)
        except BREAKDOWN:
            trial, ratio = point, -math.inf
        measurable = predicted > _VALUE_ROUNDING * abs(point.value)
        if measurable and _HOPELESS < ratio < _POOR and len(path.steps) > _VALLEY_PRODUCTS:
            trial = _second_order_correction(trial, length / 2, (_POOR - ratio) * predicted)
            ratio = _reduction_ratio(point, trial, predicted)

        # The ratio decides the next radius, and whether the step is kept.
        if ratio < _POOR:
            radius = (length / size or radius) / _SHRINKAGE
        elif ratio > _GOOD:
            radius = min(max(radius, _GROWTH * length / size), 1.0)
        if ratio > _ACCEPTED:
            return trial, radius
        new_kernels, negligible = new_kernels / _SHRINKAGE, 0.0
    raise np.linalg.LinAlgError("no step lowers the objective")


def _descent_direction(point: Objective) -> Array:
    """Return U T - U, which is minus half of phi's gradient."""
    return point.gram_product(point.kernels) - point.kernels


def _reduction_ratio(point: Objective, trial: Objective, predicted: float) -> float:
    """Return the actual fall in phi over the predicted one. Where rounding hides both, it is 1 unless phi jumps."""
    rounding = _VALUE_ROUNDING * abs(point.value)
    if predicted <= rounding:
        return 1.0 if trial.value < point.value + 10 * rounding else -1.0
    return (point.value - trial.value) / predicted


def _second_order_correction(point: ObjectiveT, radius: float, needed: float) -> ObjectiveT:
    """Return the point a short step further, if that is predicted to lower phi by `needed`, and else this one."""
    try:
        path = _SteihaugPath(point, _descent_direction(point), radius, _FORCING / 3, _CORRECTION_PRODUCTS)
        step, predicted = path.within(radius)
        return point.moved(point.kernels + step) if predicted > needed else point
    except BREAKDOWN:
        return point


def _pruned(kernels: Array, negligible: float) -> Array:
    """Return orthogonal kernels with the same Gram matrix, but for those below this share of the strongest's energy."""
    _, values, rows = np.linalg.svd(kernels, full_matrices=False)
    kept = values > math.sqrt(negligible) * values[0]
    return np.asarray(rows[kept] * values[kept, None])


class _SteihaugPath:
    """The broken line that conjugate gradients trace from 0 until they converge or leave a ball.

    The model falls all along it, so it also gives the step for any smaller ball, with no further product.
    """

    def __init__(self, point: Objective, descent: Array, radius: float, forcing: float, max_products: int) -> None:
        def half_hessian(direction: Array) -> Array:
            return direction - point.gram_derivative(direction)

        self.steps: list[conjugate_gradients.Step] = []
        self._origin = end = np.zeros_like(descent)
        for step in islice(conjugate_gradients.steps(half_hessian, descent, point.precondition, forcing), max_products):
            self.steps.append(step)
            if step.length == math.inf:
                break
            end = end + step.length * step.direction
            if np.linalg.norm(end) >= radius:
                break

    def within(self, radius: float) -> tuple[Array, float]:
        """Return the point where the line ends or leaves the ball, and the fall in phi that the model predicts."""
        end, predicted = self._origin, 0.0
        for step in self.steps:
            length = min(step.length, _distance_to_sphere(end, step.direction, radius))
            end = end + length * step.direction
            predicted += length * (2 * step.slope - length * step.curvature)
            if length < step.length:
                break
        return end, predicted


def _distance_to_sphere(start: Array, direction: Array, radius: float) -> float:
    """Return the t >= 0 with |start + t direction| = radius, for a start inside the ball."""
    along, square = float(np.vdot(start, direction)), float(np.vdot(direction, direction))
    inside = max(radius**2 - float(np.vdot(start, start)), 0.0)
    return (math.sqrt(along**2 + square * inside) - along) / square


def _leading_eigenpairs(point: Objective, vectors: Array, rng: np.random.Generator) -> _Eigenpairs:
    """Estimate T's leading eigenpairs by the Rayleigh-Ritz method, on the kernels' span and a block Krylov space.

    That space starts from the last step's `vectors` and a random one, so the estimates sharpen from step to step.
    """
    side = point.kernels.shape[1]
    basis = _orthonormal_extension(np.zeros((0, side)), point.kernels)
    spanned = len(basis)
    images = [point.gram_product(basis)]
    block = np.vstack([vectors, rng.standard_normal((1, side))])
    for _ in range(_KRYLOV_DEPTH):
        block = _orthonormal_extension(basis, block)
        if not len(block):
            break
        basis = np.vstack([basis, block])
        block = point.gram_product(block)
        images.append(block)
    projected = basis @ np.vstack(images).T
    values, rotation = np.linalg.eigh(projected[spanned:, spanned:])
    leading = slice(None, -_MAX_NEW_KERNELS - 1, -1)
    largest = float(np.linalg.eigvalsh(projected)[-1])
    return _Eigenpairs(largest, values[leading] - 1, rotation.T[leading] @ basis[spanned:])


def _orthonormal_extension(basis: Array, block: Array) -> Array:
    """Return orthonormal rows that span what `block` adds to the orthonormal rows of `basis`."""
    lengths = np.linalg.norm(block, axis=1)
    block = block[lengths > 0] / lengths[lengths > 0, None]
    _, values, rows = np.linalg.svd(block - block @ basis.T @ basis, full_matrices=False)
    rows = rows[values > _DEPENDENT]
    return np.asarray(rows - rows @ basis.T @ basis)  # the second projection restores orthogonality
