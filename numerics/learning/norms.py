"""The norms that a loss can be paired with, as the solvers need them."""

from numerics.arrays import Array, Shape
from numerics.backends import convolution_for
from numerics.circulant.constraints import GroupConstraint
from numerics.fourier import Frequencies
from numerics.learning.central_path import Bending, Coordinates
from theory.architecture import Architecture


class GroupNorm:
    """A sum of the lengths of groups of Fourier coefficients, whose groups run along `axes` of (R, frequencies).

    The axes (0,) give the induced norm at K = D (Theorem 12), () gives 2 |w^|_1, and (0, 1) gives 2 sqrt(D) |w|_2.
    """

    patches = None
    read = True

    def __init__(self, shape: Shape, axes: Shape) -> None:
        self.shape, self._frequencies = shape, Frequencies(shape[1:])
        weight = 1 / self._frequencies.pixels if 1 in axes else 1 / self._frequencies.weight**2
        self._constraint = GroupConstraint(weight, (shape[0], self._frequencies.count), axes)

    def constraints(self, directions: int) -> list[tuple[Bending, Coordinates]]:
        return [(self._constraint, self._frequencies)]

    def largest(self, z: Array) -> float:
        """Return four times the squared dual norm of a flat z."""
        return self._constraint.largest(self._constraint.gram(self._frequencies.analyse(z.reshape(self.shape))))


class PatchNorm:
    """The induced norm of any architecture."""

    def __init__(self, architecture: Architecture) -> None:
        self.shape, self.patches = architecture.shape, convolution_for(architecture)
        self.read = self.patches.read

    def constraints(self, directions: int) -> list[tuple[Bending, Coordinates]]:
        """Return the ways to run the interior-point method that time and memory allow, cheapest first."""
        constraints = [self.patches.constraint(route.name) for route in self.patches.newton_routes(directions)]
        return [(each, each) for each in constraints]

    def largest(self, z: Array) -> float:
        """Return four times the squared dual norm of a flat z."""
        return self.patches.spectral_norm(z.reshape(self.shape)) ** 2


Norm = GroupNorm | PatchNorm


def norm_of(architecture: Architecture) -> Norm:
    """Return the induced norm, in the form that is quickest to solve with."""
    full = architecture.is_circulant and architecture.kernel_size == architecture.spatial
    return GroupNorm(architecture.shape, (0,)) if full else PatchNorm(architecture)
