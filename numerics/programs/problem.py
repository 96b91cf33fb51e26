"""The program that the norm's solvers share, and the lower bound that any dual point gives.

    primal:  minimise  norm(p) + |p - w|^2 / ridge   over predictors p
    dual:    maximise  2 <z, w> - ridge |z|^2        subject to  T(z) <= I

Without a ridge, p = w and the value is the norm of w. With one, the best p is the prox of w.
"""

import math
from typing import TypeAlias

from numerics import pairwise
from numerics.arrays import Array
from numerics.backends import convolution_for
from numerics.convolution import Realisation
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Vector
from theory.architecture import Architecture

# The witnesses are a feasible z of shape (R, *spatial), and a network whose predictor is p.
NormBracket: TypeAlias = Bracket[Array, Realisation]


class Problem:
    """The program for a w of shape (R, *spatial) that is non-zero, of moderate size, and realisable."""

    def __init__(self, architecture: Architecture, w: Array, ridge: float = 0.0) -> None:
        self.architecture, self.w, self.ridge = architecture, w, ridge
        self.convolution = convolution_for(architecture)

    def lower_bound(self, w: Vector, z: Vector, largest: float) -> tuple[float, float]:
        """Return the best dual value of a feasible multiple t z, and that t.

        `largest` is the largest eigenvalue of T(z). Both w and z may be in any orthonormal coordinates.
        """
        pairing = pairwise.inner(w, z)
        multiple = 1 / math.sqrt(largest)
        if not self.ridge:
            return 2 * pairing * multiple, multiple
        curvature = self.ridge * pairwise.inner(z, z)
        multiple = min(multiple, abs(pairing) / curvature)
        return (2 * pairing - curvature * multiple) * multiple, multiple
