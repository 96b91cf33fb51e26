"""The induced norm by the interior-point method: maximise 2 <z, w> subject to T(z) <= I.

Its multiplier G = U^T U solves min tr G + sum_d w^_d^* S_d(G)^-1 w^_d, the paper's SDP with V eliminated.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from numerics.arrays import Array, ComplexArray, Shape
from numerics.circulant.constraints import PatchConstraint
from numerics.circulant.frequencies import Frequencies
from numerics.circulant.lags import Lags, apply_spectrum, whiten
from numerics.circulant.limits import Route
from numerics.circulant.newton_systems import solver_by_square_root, solver_in_frequencies, solver_in_lags
from numerics.solution import Witnesses
from numerics.solver.cones import SemidefinitePair
from numerics.solver.interior_point import Bracket, Direction, Newton, Point, Progress

_SOLVERS = {"lags": solver_in_lags, "frequencies": solver_in_frequencies, "square root": solver_by_square_root}


class _Iterate:
    def __init__(
        self, constraint: PatchConstraint, route: Route, w: ComplexArray, point: Point[SemidefinitePair]
    ) -> None:
        self.constraint, self.route, self.w, self.point = constraint, route, w, point
        self.pairs = (point.pair,)
        self.size = math.sqrt(constraint.largest(point.gram))
        self.lower = 2 * float(np.vdot(w, point.z).real) / self.size
        root, floor = whiten(point.spectrum)
        # The floor is the spectrum of one single-tap kernel for each input, whose cost is counted.
        trace = point.trace + floor * len(w) * constraint.lags.frequencies.pixels
        self.upper = 2 * math.sqrt(trace) * float(np.linalg.norm(apply_spectrum(root, w)))

    def newton(self) -> Newton:
        point = self.point
        solve = _SOLVERS[self.route](self.constraint.lags, point.pair, point.spectrum, point.z)

        def direction(totals: Sequence[Array], predicted: Direction | None) -> Direction:
            drift, predictor = point.drift(totals[0], predicted)
            return point.direction(*solve(self.w - predictor), totals[0], drift)

        return direction

    def moved(self, direction: Direction, length: float) -> Self:
        return type(self)(self.constraint, self.route, self.w, self.point.moved(direction, length))


def _start(constraint: PatchConstraint, route: Route, w: ComplexArray) -> _Iterate:
    """Start with z along w and G a multiple of the identity, of the size that Lemma 7's lower bound suggests."""
    lags = constraint.lags
    z = w / math.sqrt(2 * constraint.largest(constraint.gram(w)))
    size = float(np.linalg.norm(w)) * math.sqrt(lags.frequencies.pixels / math.prod(lags.kernel) / lags.side)
    pair = SemidefinitePair(size * constraint.identity, constraint.identity - constraint.gram(z))
    return _Iterate(constraint, route, w, Point(constraint, pair, z))


def solve_norm(w: Array, kernel: Shape, routes: Sequence[Route], tol: float, progress: Progress | None) -> Witnesses:
    """Return the best bracket reached on the norm of a non-zero w of shape (R, *spatial)."""
    frequencies = Frequencies(w.shape[1:])
    lags, coordinates = Lags(frequencies, kernel, len(w)), frequencies.analyse(w)
    bracket = None
    for route in routes:
        start = _start(PatchConstraint(lags), route, coordinates)
        bracket = bracket or Bracket(start)
        if bracket.tighten(start, tol, progress):
            break
    assert bracket is not None
    below, above = bracket.below, bracket.above
    kernels = above.point.pair.root.T.reshape(-1, len(w), *kernel)
    return Witnesses(below.lower, above.upper, frequencies.synthesise(below.point.z / below.size), kernels)
