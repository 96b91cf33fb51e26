"""The max-margin problem by the interior-point method: maximise 2 <b, alpha> over alpha >= 0 with gram(z) <= I.

Here z = sum_n alpha_n x_n for signed samples x_n of unit length, and b_n is the margin that sample n needs.
"""

import math
from collections.abc import Callable, Sequence
from typing import Generic, Self

import numpy as np
from scipy import linalg, optimize

from numerics.arrays import Array, ComplexArray
from numerics.circulant.constraints import Constraint, PairT
from numerics.circulant.lags import Indices
from numerics.circulant.newton_systems import positive_solver, rows
from numerics.errors import NotSeparable
from numerics.solver.cones import OrthantPair, Step
from numerics.solver.interior_point import Bracket, Direction, Newton, Point, Progress

# Unit samples whose convex hull comes this close to the origin are not told apart from ones whose hull holds it.
LEAST_MARGIN = 1e-12

# Samples join the working set this many at a time. Fewer than this are solved all at once.
BATCH = 1024


class Samples:
    """Signed unit samples x, of shape (N, R, F), with the margins b that they need and their LQ factorisation."""

    def __init__(self, x: ComplexArray, b: Array) -> None:
        self.x, self.b = x, b
        basis, triangle = np.linalg.qr(rows(x).T)
        self.coefficients, self.basis = triangle.T, basis.T


class _Reduction:
    """Solves (X M X^T + diag(t / alpha)) d alpha = r without forming X M X^T, which would square a thin margin.

    A pivoted QR factorisation of the weighted samples gives `directions` of graded lengths that span the same space.
    M is taken in those, and dz = X^T d alpha is built from them with no cancellation.
    """

    def __init__(self, samples: Samples, slacks: OrthantPair) -> None:
        self._weight = math.sqrt(2) / slacks.weight
        order = np.argsort(-self._weight)
        weighted = (samples.coefficients * self._weight[:, None])[order]
        q, r, pivots = linalg.qr(weighted, mode="economic", pivoting=True, check_finite=False)
        self._q = q[np.argsort(order)]
        self.directions = (r @ samples.basis[pivots]).view(np.complex128).reshape(-1, *samples.x.shape[1:])

    def solver(self, matrix: Array) -> Callable[[Array], tuple[ComplexArray, Array]]:
        """Given M in the directions, return the map from r to dz and the scaled change in alpha."""
        inverse, q = positive_solver(matrix + np.eye(len(matrix))), self._q

        def solve(residual: Array) -> tuple[ComplexArray, Array]:
            right = self._weight * residual
            inside = right @ q
            solved = inverse(inside)
            # What lies outside the span is projected twice, as it can be tiny beside what lies inside.
            outside = right - q @ inside
            return np.tensordot(solved, self.directions, 1), math.sqrt(2) * (outside + q @ (solved - outside @ q))

        return solve


class MarginIterate(Generic[PairT]):
    """A point, the pair (2 t, alpha) for the slacks t of the margins, and a predictor that G's kernels realise."""

    def __init__(self, samples: Samples, point: Point[PairT], slacks: OrthantPair) -> None:
        self.samples, self.point, self.slacks = samples, point, slacks
        self.pairs = (point.pair, slacks)
        constraint, x, b = point.constraint, rows(samples.x), samples.b
        # z is carried beside alpha, as their sum cancels when the margin is thin. The bound uses the sum itself.
        z = np.tensordot(slacks.dual, samples.x, 1)
        size = math.sqrt(constraint.largest(constraint.gram(z)))
        self.alpha, self.dual = slacks.dual / size, z / size
        self.lower = 2 * float(b @ self.alpha)

        # A Newton step with G held fixed restores the margins, so errors in G reach the bound only in second order.
        self._reduction = reduction = _Reduction(samples, slacks)
        self._fixed = rows(reduction.directions) @ rows(constraint.apply(point.spectrum, reduction.directions)).T
        dz, _ = reduction.solver(self._fixed)(b + slacks.primal / 2 - x @ rows(point.predictor))
        self.predictor = point.predictor + constraint.apply(point.spectrum, dz)
        self.margin = float((x @ rows(self.predictor) / b).min())
        cost = 2 * math.sqrt(point.trace * abs(np.vdot(point.z + dz, self.predictor).real))
        self.upper = cost / self.margin if self.margin > 0 else math.inf

    def newton(self) -> Newton:
        point, slacks, reduction = self.point, self.slacks, self._reduction
        constraint, x, b = point.constraint, rows(self.samples.x), self.samples.b
        solve = reduction.solver(self._fixed + constraint.bend(point.pair, point.z, reduction.directions))

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            drift, predictor = point.drift(totals[0], predicted)
            dz, scaled = solve(b + (slacks.primal + slacks.unscale(totals[1])) / 2 - x @ rows(predictor))
            shared = point.direction(dz, point.pair.scale(constraint.gram_change(point.z, dz)), totals[0], drift)
            return shared._replace(steps=(*shared.steps, Step(totals[1] - scaled, scaled)))

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        point, slacks = self.point.moved(direction, length), self.slacks.moved(direction.steps[1], length)
        return type(self)(self.samples, point, slacks)


def _widest_margin(samples: Samples) -> tuple[Array, ComplexArray]:
    """Return alpha > 0 and z = sum_n alpha_n x_n near the hard-margin SVM's, with <z, x_n> > 0 for every n.

    The SVM's z is the point of the samples' convex hull that is nearest the origin; if that is the origin itself,
    the samples cannot be separated. This is Lawson and Hanson's least-distance program.
    """
    x = samples.coefficients
    system = np.vstack([x.T, np.ones(len(x))])
    weights = optimize.nnls(system, np.arange(len(system)) == len(system) - 1, maxiter=50 * len(x))[0]
    weights /= weights.sum()
    margin, support = float(np.linalg.norm(weights @ x)), x[weights > 0]
    # The sum that gives z cancels, so z is taken from the margins of the support vectors.
    nearest = linalg.lstsq(support, np.full(len(support), margin**2), lapack_driver="gelsy")[0]
    least = float((x @ nearest).min())
    if not (margin > LEAST_MARGIN and least > 0):
        raise NotSeparable(
            "the data cannot be separated: no linear predictor without a bias gives every sample a positive margin, "
            f"to within {max(margin, LEAST_MARGIN):.0e} of the sample's length. Check the labels, look for a sample "
            "that is in both classes, or append a constant feature to stand for a bias"
        )
    share = least / (4 * len(x))
    z = (nearest + share * x.sum(axis=0)) @ samples.basis
    return weights + share, z.view(np.complex128).reshape(samples.x.shape[1:])


def _start(constraint: Constraint[PairT], samples: Samples) -> MarginIterate[PairT]:
    """Return a strictly feasible point: a flat spectrum, large enough that S z has twice the margins needed."""
    alpha, z = _widest_margin(samples)
    size = math.sqrt(2 * constraint.largest(constraint.gram(z)))
    alpha, z = alpha / size, z / size
    margins = rows(samples.x) @ rows(constraint.apply(constraint.spectrum(constraint.flat), z))
    scale = 2 * float((samples.b / margins).max())
    pair = constraint.pair(scale * constraint.flat, constraint.identity - constraint.gram(z))
    return MarginIterate(samples, Point(constraint, pair, z), OrthantPair(2 * (scale * margins - samples.b), alpha))


def solve_margin(
    constraints: Sequence[Constraint[PairT]], x: ComplexArray, b: Array, tol: float, progress: Progress | None
) -> tuple[Bracket[MarginIterate[PairT]], Indices]:
    """Bracket the least norm with <w, x_n> >= b_n, and return the indices of the samples that the solve used.

    A large data set is solved on a working set, which grows by the samples that the last predictor serves worst.
    """
    working = np.unique(np.linspace(0, len(x) - 1, min(len(x), BATCH)).astype(int))
    while True:
        bracket, samples = None, Samples(x[working], b[working])
        for constraint in constraints:
            start = _start(constraint, samples)
            bracket = bracket or Bracket(start)
            if bracket.tighten(start, tol, progress):
                break
        assert bracket is not None
        margins = rows(x) @ rows(bracket.above.predictor) / b
        margins[working] = math.inf
        if bracket.gap > tol or margins.min() >= bracket.above.margin:
            return bracket, working
        near = np.argsort(margins)[: min(BATCH, int((margins < 1.1 * bracket.above.margin).sum()))]
        working = np.union1d(working, near)
