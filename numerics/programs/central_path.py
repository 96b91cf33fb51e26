"""The norm and its prox by the primal-dual interior-point method of `solver.interior_point`.

The dual program's constraint T(z) <= I has the multiplier G = U^T U and the slack Z. The central path is

    (S(G) + ridge) z = w,        Z = I - T(z),        G Z = mu I,

and as mu falls to 0, G tends to the minimiser of tr G + <w, (S(G) + ridge)^-1 w>. Without a ridge, that is the paper's
SDP with V eliminated.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from numerics.arrays import Array
from numerics.convolution import PatchConstraint, RouteName
from numerics.programs.problem import NormBracket, Problem
from numerics.solver.bracket import Bracket
from numerics.solver.cones import SemidefinitePair
from numerics.solver.interior_point import Direction, Newton, Point, Progress, Vector, follow_central_path

_SHORT_STEP = 0.6  # steps no longer than this stay near the central path


def solve_by_interior_point(
    problem: Problem, route: RouteName, tol: float, progress: Progress | None, *, short_steps: bool = False
) -> NormBracket:
    """Return the best bracket reached when Newton's equation is solved by this route."""
    constraint = problem.convolution.constraint(route)
    w = constraint.analyse(problem.w)
    kind = _ShortStepIterate if short_steps else _Iterate
    start = kind(problem, constraint, route, w, _starting_point(problem, constraint, w))
    best, _ = follow_central_path(start, tol, progress)
    return Bracket(best.lower, best.upper, best.dual.feasible_dual(), best.primal.system.realisation(w))


def _starting_point(problem: Problem, constraint: PatchConstraint, w: Vector) -> Point[SemidefinitePair]:
    """Start with z along w, half way to the boundary, and with G a multiple of I whose size Lemma 7 suggests."""
    a = problem.architecture
    taps = math.prod(a.kernel_size)
    z: Vector = taps * problem.convolution.shared(w)  # a pixel that fewer taps read costs more
    size = math.sqrt(float(np.vdot(w, z).real) * a.pixels / taps / a.side)
    gram = constraint.gram(z)
    shrink = 2 * constraint.largest(gram)
    pair = SemidefinitePair(size * constraint.identity, constraint.identity - gram / shrink)
    return Point(constraint, pair, z / math.sqrt(shrink))


class _Iterate:
    """An `interior_point.Iterate`: a point, with the bounds that it gives. `w` is in the constraint's coordinates."""

    def __init__(
        self, problem: Problem, constraint: PatchConstraint, route: RouteName, w: Vector, point: Point[SemidefinitePair]
    ) -> None:
        self._problem, self._constraint, self._route = problem, constraint, route
        self._w, self._point = w, point
        self.pairs = (point.pair,)
        self.system = constraint.newton_system(point, problem.ridge)
        self.lower, self._multiple = problem.lower_bound(w, point.z, constraint.largest(point.gram))
        self.upper = self.system.upper_bound(w)

    def feasible_dual(self) -> Array:
        """Return the multiple of z that gives `lower`, as a signal."""
        return self._constraint.synthesise(self._point.z * self._multiple)

    def newton(self) -> Newton:
        point, solve = self._point, self.system.solver(self._route)

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            (total,) = totals
            slack_step, predictor = point.at_fixed_z(total, predicted)
            dz, scaled_change = solve(self._w - predictor - self._problem.ridge * point.z)
            return point.direction(dz, scaled_change, total, slack_step)

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        return type(self)(self._problem, self._constraint, self._route, self._w, self._point.moved(direction, length))


class _ShortStepIterate(_Iterate):
    """Short steps are slower, but converge where full ones overshoot, as they can in very faint input channels."""

    def moved(self, direction: Direction, length: float) -> Self:
        return super().moved(direction, min(length, _SHORT_STEP))
