"""The norms that a loss can be paired with, as the solvers need them.

Each has two constants that bound what rounding can do. For every flat signal e that a network can realise,

    norm(e) <= unit_cost |e|,        2 dual norm(e) <= lipschitz |e|.
"""

import math
from typing import Any, Protocol

from numerics.arrays import Array
from numerics.backends import convolution_for
from numerics.circulant.constraints import GroupConstraint
from numerics.convolution import Convolution, Route
from numerics.fourier import Frequencies
from numerics.machine import Cost
from numerics.mixtures import RANK_TOLERANCE, row_lengths
from numerics.solver.interior_point import Constraint, Vector
from theory.architecture import Architecture, Shape


class Coordinates(Protocol):
    """An isometry from signals (..., R, *spatial) to the vectors of a constraint, and its inverse."""

    def analyse(self, signal: Array) -> Vector: ...
    def synthesise(self, coordinates: Vector) -> Array: ...


class CurvedConstraint(Constraint[Any], Protocol):
    """A constraint whose part of Newton's equation can be taken in a few directions alone."""

    def curvature(self, pair: Any, z: Vector, directions: Vector) -> Array: ...


class GroupNorm:
    """A sum of the lengths of groups of Fourier coefficients, whose groups run along `axes` of (R, frequencies).

    The axes (0,) give the induced norm at K = D (Theorem 12), () gives 2 |w^|_1, and (0, 1) gives 2 sqrt(D) |w|_2.
    """

    convolution = None
    read = True  # a mask of the pixels that count, which here is all of them
    lipschitz = 1.0

    def __init__(self, shape: Shape, axes: Shape) -> None:
        self.shape = shape
        self.unit_cost = 2 * math.sqrt(math.prod(shape))
        self._frequencies = Frequencies(shape[1:])
        weight = 1 / self._frequencies.pixels if 1 in axes else 1 / self._frequencies.weight**2
        self._constraint = GroupConstraint(weight, (shape[0], self._frequencies.count), axes)

    def visible(self, x: Array) -> Array:
        """Return the part of flat samples that a network can see, which is all."""
        return x

    def routes(self, samples: int) -> list[Route]:
        """Return the one way to take an interior-point step, whose arrays are no larger than the samples."""
        return [Route("reduced", Cost(work=samples**2 * math.prod(self.shape)))]

    def constraint(self, route: Route) -> tuple[CurvedConstraint, Coordinates]:
        """Return the bound on the dual norm, and the coordinates in which it is written."""
        return self._constraint, self._frequencies

    def largest(self, z: Array) -> float:
        """Return four times the squared dual norm of a flat z."""
        return self._constraint.largest(self._constraint.gram(self._frequencies.analyse(z.reshape(self.shape))))


class PatchNorm:
    """The induced norm of any convolution."""

    def __init__(self, convolution: Convolution) -> None:
        architecture = convolution.architecture
        self.convolution = convolution
        self.shape = architecture.shape
        self.read = convolution.read
        self.lipschitz = convolution.lipschitz

    @property
    def unit_cost(self) -> float:
        """The bound for a realisable e. Under a pool it takes a decomposition, so it is found only when needed."""
        return self.convolution.unit_cost

    def visible(self, x: Array) -> Array:
        """Return what a pool lets a network see of flat samples, which are zero where no tap reads.

        That is their projection onto the realisable predictors. Past the limit of that, the samples come back whole.
        """
        convolution = self.convolution
        if convolution.architecture.pool is None or not convolution.realisable.is_small:
            return x
        seen = convolution.nearest_realisable(x.reshape(-1, *self.shape)).reshape(x.shape)
        seen[row_lengths(seen) <= RANK_TOLERANCE * row_lengths(x)] = 0
        return seen

    def routes(self, samples: int) -> list[Route]:
        """Return the ways to take an interior-point step that time and memory allow, cheapest first."""
        return self.convolution.newton_routes(samples)

    def constraint(self, route: Route) -> tuple[CurvedConstraint, Coordinates]:
        """Return the bound on the dual norm, and the coordinates in which it is written."""
        constraint = self.convolution.constraint(route.name)
        return constraint, constraint

    def largest(self, z: Array) -> float:
        """Return four times the squared dual norm of a flat z."""
        return self.convolution.spectral_norm(z.reshape(self.shape)) ** 2


Norm = GroupNorm | PatchNorm


def norm_of(architecture: Architecture) -> Norm:
    """Return the induced norm, in the form that is quickest to solve with."""
    convolution = convolution_for(architecture)
    return GroupNorm(architecture.shape, (0,)) if convolution.is_full_size else PatchNorm(convolution)
