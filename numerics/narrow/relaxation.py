"""The convex relaxation of a cell, for a stack of cells at once.

A cell is a cone of kernels, H v >= 0. Products of its inequalities hold too, so G = v v^T has (H G H^T)[j, k] >= 0. The
relaxation is the convex program of any width with those linear inequalities added. With their multipliers M >= 0, its
optimality conditions are

    Z = I - T(a) - H^T M H,     G Z = 0,     S = H G H^T,     S * M = 0,     a K(G) + b = the outputs that a implies,

with the bounds on a as in `solver.dual_variables`, and b as in `programs.BiasRows`. `interior_point.step` solves
them. The convex solvers reduce Newton's equation to a. Here it is reduced to G, which is small and where the new
inequalities are.
"""

import copy
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.narrow.kernel_matrix import KernelMatrix, Solver
from numerics.narrow.programs import BiasRows, Program
from numerics.solver import interior_point
from numerics.solver.cholesky import positive_solver
from numerics.solver.cones import OrthantPair, Pair, SemidefinitePair, Step, eigenvalues, inner
from numerics.solver.interior_point import Direction, Newton
from numerics.solver.stopping import BREAKDOWN, strict_arithmetic
from numerics.solver.symmetric import UpperTriangle
from theory.architecture import Indices

_MAX_STEPS = 50
_ACCURACY = 0.5  # of the distance to the target: a cell that is solved this well is split, not solved better
_LEAST_ACCURACY = 0.01  # of the bound: a cell far below the target needs this much for a good cut
_ROUNDING = 1e-14  # of the target: a complementarity below this is rounding
_FIRST_SLACK = 0.1  # the size of Z at the start, and of H^T M H
_RETREAT = 0.95  # the first a is this share of the convex optimum's, which lies on the boundary
_LEAST_SLACK = 1e-6  # of mu: a dual variable that is on its lower bound starts this far inside it
_ROUNDING_LOSS = 1e-9  # a bound that falls short of its parent's by less, relative, has matched it
_TINY = 1e-30  # stands for a top eigenvalue of 0, at which a constraint's bound would be infinite


class DualPoint(NamedTuple):
    """a and M with T(a) + H^T M H <= I, and the lower bound that they give."""

    bound: float
    a: Array
    multipliers: Array


def feasible(program: Program, a: Array, multipliers: Array, largest: float) -> DualPoint:
    """Rescale a and M, given the largest eigenvalue of T(a) + H^T M H. Only a constraint's a may grow."""
    largest = max(largest, _TINY if program.loss.is_constraint else 1.0)
    a = a / largest**0.5
    return DualPoint(program.dual_value(a), a, multipliers / largest)


class _Direction(Direction):
    """A direction whose `z` is the change in a, and whose `spectrum` is the change in G's moments."""

    bias: Array


class Cells:
    """An iterate for each of several cells, whose unit rows H have the shape (cells, m, n).

    A cell with fewer rows is padded with zeros. Where j = k or a row is zero, S[j, k] is the constant 1, which
    constrains nothing and keeps all arrays rectangular. `present` is 1 at the other entries. The `pairs` are (G, Z),
    (S, M) and, if the loss bounds a, the bounds' multipliers and slacks.
    """

    def __init__(
        self,
        matrix: KernelMatrix,
        rows: Array,
        cone: SemidefinitePair,
        orthants: Sequence[OrthantPair],
        a: Array,
        bias: Array,
    ) -> None:
        loss = matrix.program.loss
        self.matrix, self.rows, self.bias = matrix, rows, bias
        self.cone, self.products, self.bounds = cone, orthants[0], orthants[1:]
        self.pairs: tuple[Pair, ...] = (cone, *orthants)
        self.signs = np.array([loss.y, -loss.y])[: loss.dual_bounds]  # the derivative of each slack in a
        self.a = loss.y * self.bounds[0].dual[:, :1] if self.bounds else a  # the slack keeps its digits near the bound

        nonzero = rows.any(axis=2, keepdims=True)
        self.present = (nonzero & nonzero.mT) * (1 - np.eye(rows.shape[1]))
        self.gram = cone.primal
        self.multipliers = self.products.dual * self.present
        self.moments = matrix.moments(self.gram)
        self.jacobian = matrix.jacobian(self.a)
        self.diagonal = loss.dual_curvature(self.a)
        self.implied_outputs = loss.outputs(self.a) - bias @ matrix.program.biases.rows
        for pair in self.bounds:
            self.diagonal = self.diagonal + (pair.weight**2).sum(axis=1, keepdims=True) / 2
            self.implied_outputs = self.implied_outputs + (self.signs * pair.primal).sum(axis=1, keepdims=True) / 2

        # The residuals of the three equations that are not complementarity.
        self.cell_term = rows.mT @ self.multipliers @ rows  # H^T M H
        constraint = _patch_gram(matrix, self.a, self.jacobian) + self.cell_term
        self.slack_residual = cone.scale(np.eye(matrix.side) - constraint) - cone.point
        self.product_residual = self._products_of(rows, self.gram) + (1 - self.present) - self.products.primal
        self.output_residual = self.implied_outputs - self.moments @ self.jacobian

        self.duals = self._dual_points(constraint)
        self.lower = np.array([dual.bound for dual in self.duals]).reshape(-1, 1, 1)
        self.complementarity = sum(pair.complementarity for pair in self.pairs)
        self.upper = self.lower + self._error()  # an estimate: only a network gives the search an upper bound

    @classmethod
    def start(cls, matrix: KernelMatrix, rows: Array, trace: float, a: Array) -> Self:
        """Start from a multiple of the identity with this `trace`, and just short of the dual variables `a`."""
        cells, count, side = rows.shape
        loss = matrix.program.loss
        identity = np.tile(np.eye(side), (cells, 1, 1))
        ones = np.ones((cells, count, count))
        cone = SemidefinitePair(identity * trace / side, identity * _FIRST_SLACK)
        orthants = [OrthantPair(ones * trace / side, ones * _FIRST_SLACK / count)]
        a = np.tile(_RETREAT * a, (cells, 1, 1))
        if loss.dual_bounds:
            mu = np.minimum(_FIRST_SLACK * trace / len(loss.y), loss.dual_limit / 4)
            size = np.maximum(loss.y * a, _LEAST_SLACK * mu)
            slack = np.concatenate([size, loss.dual_limit - size], axis=1)[:, : loss.dual_bounds]
            orthants.append(OrthantPair(mu / slack, slack))
        return cls(matrix, rows, cone, orthants, a, np.zeros((cells, 1, matrix.program.bias_count)))

    def subset(self, kept: NDArray[np.bool_]) -> Self:
        """Return some of the cells."""
        part = copy.copy(self)
        for name, member in vars(self).items():
            if isinstance(member, np.ndarray) and member.ndim == 3:  # these are the members with an axis of cells
                setattr(part, name, member[kept])
        part.duals = list(compress(self.duals, kept))
        part.cone, part.products = self.cone.subset(kept), self.products.subset(kept)
        part.bounds = [pair.subset(kept) for pair in self.bounds]
        part.pairs = (part.cone, part.products, *part.bounds)
        return part

    def newton(self) -> Newton:
        """Factor Newton's equation in the scaled change X of G, once Z, S, M and a have been eliminated.

        With H and J in the scaled space, D = M / S, and E = (K(G) + `diagonal`)^-1, its left side is

            X + H^T (D * (H X H^T)) H + 2 J E J^T X.
        """
        matrix, jacobian = self.matrix, self.jacobian
        cone, products = self.cone, self.products
        rows = self.rows @ cone.frame
        ratios = self.present / products.weight**2
        biases = matrix.program.biases
        samples = _SampleSystem(matrix.solver(self.moments, self.diagonal), biases, len(self.a))
        response, bias_response = samples.solve(jacobian)
        left, right = self._loss_hessian(response)
        # Cell by cell, each matrix stays in the cache from its assembly to its factorisation.
        solvers = [_newton_solver(*parts) for parts in zip(rows, ratios, left, right, strict=True)]

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            # The steps in a and M that would be taken if G stayed as it is.
            outputs = self.output_residual
            for pair, total in zip(self.bounds, totals[2:], strict=True):
                outputs = outputs + (self.signs * pair.unscale(total)).sum(axis=1, keepdims=True) / 2
            second_order: Array | float = 0.0
            if predicted is not None:
                quadratic = matrix.jacobian(predicted.z)
                outputs = outputs - predicted.spectrum @ quadratic
                second_order = predicted.z @ quadratic.mT
            da, db = samples.solve(outputs, self.a @ biases.rows.T - biases.ridges * self.bias)
            dm = (totals[1] / products.weight) * self.present - ratios * self.product_residual

            # The step in G.
            change = matrix.matrices(2 * da @ jacobian.mT + second_order)[:, 0]
            wanted = totals[0] - self.slack_residual + cone.scale(change) + rows.mT @ dm @ rows
            solved = [solve(each) for solve, each in zip(solvers, matrix.triangle.vector(wanted), strict=True)]
            scaled = matrix.triangle.matrix(np.array(solved))

            # Back-substitution.
            moments = matrix.moments(cone.unscale(scaled))
            da, db = da - moments @ response, db - moments @ bias_response
            ds = (self._products_of(rows, scaled) + self.product_residual) / products.weight
            steps = [Step(scaled, totals[0] - scaled), Step(ds, totals[1] - ds)]
            for pair, total in zip(self.bounds, totals[2:], strict=True):
                slack = pair.scale(self.signs * da)
                steps.append(Step(total - slack, slack))
            whole = _Direction(da, moments, tuple(steps))
            whole.bias = db
            return whole

        return direction

    def moved(self, direction: Direction, length: Array) -> Self:
        """Return the cells after a step."""
        assert isinstance(direction, _Direction)
        cone = self.cone.moved(direction.steps[0], length)
        orthants = zip((self.products, *self.bounds), direction.steps[1:], strict=True)
        moved = [pair.moved(step, length) for pair, step in orthants]
        a, bias = self.a + length * direction.z, self.bias + length * direction.bias
        return type(self)(self.matrix, self.rows, cone, moved, a, bias)

    def _products_of(self, rows: Array, gram: Array) -> Array:
        # Exact symmetry here keeps M symmetric. Otherwise it drifts in a thin cell, and the bound is then wrong.
        products = rows @ gram @ rows.mT
        return np.asarray((products + products.mT) * self.present / 2)

    def _loss_hessian(self, response: Array) -> tuple[Array, Array]:
        """Return 2 J E J^T in the scaled space as left^T right, with a row for each sample or each moment."""
        matrix, frame = self.matrix, self.cone.frame[:, None]

        def scaled(moments: Array) -> Array:
            return matrix.triangle.vector(frame.mT @ matrix.matrices(moments) @ frame)

        # The factor is 4, since an inner product of matrices is twice that of their vectors.
        if 2 * self.a.shape[-1] < matrix.count:
            return 4 * scaled(response.mT), scaled(self.jacobian.mT)
        basis = scaled(np.eye(matrix.count))
        return basis, (4 * response @ self.jacobian.mT) @ basis

    def _dual_points(self, constraint: Array) -> list[DualPoint]:
        program, a = self.matrix.program, self.a
        if program.bias_count:
            a = np.array([program.with_zero_sums(each) for each in a[:, 0]])[:, None]
            constraint = _patch_gram(self.matrix, a, self.matrix.jacobian(a)) + self.cell_term
        largest = eigenvalues(constraint)[:, -1].tolist()
        return [feasible(program, *each) for each in zip(a[:, 0], self.multipliers, largest, strict=True)]

    def _error(self) -> Array:
        """Estimate how far each cell is from its optimum: its complementarity, and what its residuals are worth."""
        padding = inner(self.products.eigenvalues**2, 1 - self.present)
        outputs = np.abs(inner(self.output_residual, self.a))
        products = inner(np.abs(self.product_residual), self.multipliers)
        slack = np.abs(inner(self.slack_residual, self.cone.point))
        return np.asarray(self.complementarity - padding + outputs + products + slack)


def _patch_gram(matrix: KernelMatrix, a: Array, jacobian: Array) -> Array:
    """Return T(a)."""
    return matrix.matrices(a @ jacobian.mT)[:, 0]


class _SampleSystem:
    """The equations da (K + diagonal) + db E = outputs and da E^T - ridges db = -excess, where E has the biases' rows.

    Eliminating da leaves the Schur complement E (K + diagonal)^-1 E^T + diag(ridges).
    """

    def __init__(self, solver: Solver, biases: BiasRows, cells: int) -> None:
        self._solver, self._rows = solver, biases.rows
        if len(biases.rows):
            self._solved_rows = solver(np.tile(biases.rows, (cells, 1, 1)))
            self._inverse = np.linalg.inv(self._solved_rows @ biases.rows.T + np.diag(biases.ridges))

    def solve(self, outputs: Array, excess: Array | float = 0.0) -> tuple[Array, Array]:
        """Return da and db for each row of `outputs`."""
        da = self._solver(outputs)
        if not len(self._rows):
            return da, np.zeros((*da.shape[:2], 0))
        db = (excess + da @ self._rows.T) @ self._inverse
        return da - db @ self._solved_rows, db


def _newton_solver(rows: Array, ratios: Array, left: Array, right: Array) -> Callable[[Array], Array]:
    """Factor one cell's matrix of X -> X + H^T (D * (H X H^T)) H + left^T right X, where D is `ratios`.

    The entries of the second term are those of P[ac, bd] = sum_jk D[j, k] H[j, a] H[j, c] H[k, b] H[k, d] in another
    order, and P takes only two matrix products.
    """
    triangle, straight, crossed, weights = _reordering(rows.shape[1])
    squares = rows[:, triangle.rows] * rows[:, triangle.columns]
    sums = (squares.T @ (ratios @ squares)).ravel()
    matrix = sums[straight]
    matrix += sums[crossed]
    matrix *= weights
    matrix += left.T @ right
    matrix.flat[:: triangle.size + 1] += 1
    return positive_solver(matrix)


@lru_cache(maxsize=4)
def _reordering(side: int) -> tuple[UpperTriangle, Indices, Indices, Array]:
    """For coordinates (a, b) and (c, d), return the flat places in P of (ac, bd) and (ad, bc), and their weight."""
    triangle = UpperTriangle(side)
    rows, columns, places = triangle.rows, triangle.columns, triangle.places
    straight = places[np.ix_(rows, rows)] * triangle.size + places[np.ix_(columns, columns)]
    crossed = places[np.ix_(rows, columns)] * triangle.size + places[np.ix_(columns, rows)]
    return triangle, straight, crossed, np.outer(triangle.weights, triangle.weights)


class Relaxed(NamedTuple):
    """Each cell's best dual point, and the last iterate's G, M and linearised loss."""

    matrix: KernelMatrix
    duals: list[DualPoint]
    gram: Array
    multipliers: Array
    a: Array
    diagonal: Array
    implied_outputs: Array
    steps: Indices  # how many each cell took

    def patch_gram_at(self, gram: Array) -> Array:
        """Return T(a) for the a that is best at another G, to the accuracy of one Newton step."""
        matrix = self.matrix
        moments = matrix.moments(gram)
        samples = _SampleSystem(matrix.solver(moments, self.diagonal), matrix.program.biases, len(gram))
        a = self.a + samples.solve(self.implied_outputs - moments @ matrix.jacobian(self.a))[0]
        return _patch_gram(matrix, a, matrix.jacobian(a))


def relax(start: Cells, known: Array, target: float) -> Relaxed:
    """Solve each cell until its bound reaches `target`, or until it is clear that the cell must be split.

    That is not before its bound has passed the one that is `known` from its parent, or thin cells would never close.
    """
    cells, places = start, np.arange(len(known))
    relaxed = Relaxed(
        start.matrix,
        list(start.duals),
        gram=start.gram.copy(),
        multipliers=start.multipliers.copy(),
        a=start.a.copy(),
        diagonal=start.diagonal.copy(),
        implied_outputs=np.broadcast_to(start.implied_outputs, start.a.shape).copy(),
        steps=np.zeros_like(places),
    )
    with suppress(*BREAKDOWN), strict_arithmetic():
        for _ in range(_MAX_STEPS):
            relaxed.steps[places] += 1
            cells = interior_point.step(cells)
            for place, dual in zip(places, cells.duals, strict=True):
                if dual.bound > relaxed.duals[place].bound:
                    relaxed.duals[place] = dual
            relaxed.gram[places] = cells.gram
            relaxed.multipliers[places] = cells.multipliers
            relaxed.a[places] = cells.a
            relaxed.diagonal[places] = cells.diagonal
            relaxed.implied_outputs[places] = cells.implied_outputs

            bounds = np.array([relaxed.duals[place].bound for place in places])
            error = np.ravel(cells.upper - cells.lower)
            allowed = np.minimum(_ACCURACY * (target - bounds), _LEAST_ACCURACY * known[places])
            unsettled = (error > allowed) | (bounds < known[places] * (1 - _ROUNDING_LOSS))
            going = (bounds < target) & unsettled & (np.ravel(cells.complementarity) > _ROUNDING * target)
            if not going.any():
                break
            if not going.all():
                cells, places = cells.subset(going), places[going]
    return relaxed
