"""What the solvers need of a convolution. `backends.convolution_for` chooses one of the two implementations.

With the patch operator B of `patches`, and kernels U whose Gram matrix is G = U^T U, the solvers work with

    T(z) = B(z) B(z)^T,     the Gram matrix of the patches of a dual point z, which is feasible if T(z) <= I;
    S(G) z = B*(G B(z)),    the map from a dual point to a predictor, so that <z, S(G) z> = <G, T(z)>.

For fixed kernels, the least |V|^2 + |predictor - w|^2 / ridge over linear layers V is <w, y>, where

    (S(G) + ridge) y = w,    and it is attained at V = U B(y).

Solving this equation is called eliminating V. `Circulant` does so one frequency at a time, since the DFT diagonalises
the paper's convolution. `Banded` serves any padding, stride, dilation and pool, where S(G) is a banded matrix in the
pixels. Under a pool it is singular for every G, and the equation is solved on the predictors that can be realised.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np

from numerics import pairwise
from numerics.arrays import Array
from numerics.machine import Cost
from numerics.patches import Patches
from numerics.solver.cones import SemidefinitePair
from numerics.solver.interior_point import Constraint, Point, Vector

# Newton's equation can be reduced to the distinct entries of T, formed densely in all R D unknowns, or factored through
# a square root of its matrix. Each is more accurate than the one before.
RouteName: TypeAlias = Literal["reduced", "dense", "square root"]

# b -> (dz, the scaled change in T). Recomputing that change from dz would amplify the rounding in dz.
NewtonSolver: TypeAlias = Callable[[Vector], tuple[Vector, Array]]

SOLVE_TOLERANCE = 1e-9  # the relative residual at which an iterative elimination stops, unless it is told another

_BACKWARD_ERROR = 2.0**-50  # four units of rounding

_MAX_STEP_WORK = 1e12  # flops in one interior-point step: up to a minute
# A route that is tried only after another has stalled may stall too, so its steps are allowed less.
_MAX_FALLBACK_WORK: dict[RouteName, float] = {"reduced": 1.5e11, "dense": 1.5e11, "square root": 2e10}


class Route(NamedTuple):
    """A way to solve Newton's equation in the interior-point method, and the cost of one step that uses it."""

    name: RouteName
    cost: Cost


class Realisation(NamedTuple):
    """A network whose predictor is w - `residual`. Without a ridge, it realises w and the residual is left at 0.

    `conv` is (C, R, *kernel). `linear` is (C, *positions), or None if `least_linear` is to find it.
    """

    conv: Array
    linear: Array | None = None
    residual: Array | float = 0.0


class Elimination(Protocol):
    """S(U^T U) + ridge for fixed kernels U, factored or preconditioned once for any number of right-hand sides."""

    def solve(self, w: Vector, tolerance: float = SOLVE_TOLERANCE, guess: Vector | None = None) -> Vector:
        """Return y, for one w or for a stack of them on leading axes.

        A factorisation solves to rounding. An iteration starts from `guess`, and aims to cut the residual by the factor
        `tolerance`.
        """


class NewtonSystem(Protocol):
    """An interior point, with S(G) + ridge factored. Vectors are in the constraint's coordinates."""

    def upper_bound(self, w: Vector) -> float:
        """Return the bound on the least norm(p) + |p - w|^2 / ridge that G gives. Without a ridge, p = w."""

    def realisation(self, w: Vector) -> Realisation:
        """Return the network that attains `upper_bound`."""

    def solver(self, route: RouteName) -> NewtonSolver:
        """Factor Newton's matrix, which is S(G) + ridge plus the constraint's curvature."""


class PatchConstraint(Constraint[SemidefinitePair], Protocol):
    """T(z) <= I, in orthonormal coordinates for z that the back end chooses."""

    def analyse(self, signal: Array) -> Vector:
        """Return the coordinates of signals (..., R, *spatial)."""

    def synthesise(self, coordinates: Vector) -> Array:
        """Undo `analyse`."""

    def curvature(self, pair: SemidefinitePair, z: Vector, directions: Vector) -> Array:
        """Return the N x N matrix <dT_i, W dT_j W> / 2, for T's changes along N directions and the pair's scaling W."""

    def newton_system(self, point: Point[SemidefinitePair], ridge: float) -> NewtonSystem:
        """Eliminate V at this point's G."""


class Domain(ABC):
    """The convolution's products where they are cheapest, for a solver that takes many with the same operands.

    That is the frequency domain, or the pixels themselves. Kernels, signals and linear layers stay there between
    products. `work` counts the flops spent so far.
    """

    work = 0.0

    @abstractmethod
    def from_signal(self, z: Array) -> Vector:
        """Bring in a signal of shape (R, *spatial)."""

    @abstractmethod
    def to_signal(self, z: Vector) -> Array:
        """Undo `from_signal`."""

    @abstractmethod
    def from_conv(self, conv: Array) -> Vector:
        """Bring in kernels of shape (C, R, *kernel)."""

    @abstractmethod
    def to_conv(self, kernels: Vector) -> Array:
        """Return the kernels, (C, R, *kernel), for a result of `conv_gradient` or a sum of such results."""

    @abstractmethod
    def inner(self, first: Vector, second: Vector) -> float:
        """Return the inner product of two signals, or of two linear layers."""

    @abstractmethod
    def hidden(self, kernels: Vector, z: Vector) -> Vector:
        """Return U B(z)."""

    @abstractmethod
    def conv_gradient(self, z: Vector, linear: Vector) -> Vector:
        """Return V B(z)^T."""

    @abstractmethod
    def predictor(self, kernels: Vector, linear: Vector) -> Vector:
        """Return B*(U^T V)."""

    @abstractmethod
    def metric(self, kernels: Vector, trace: float) -> Array:
        """Return a positive diagonal matrix that is a fraction of S, for kernels with |U|^2 = `trace`.

        Adding it to S, which is nearly singular at an optimum, leaves a well-conditioned matrix.
        """

    @abstractmethod
    def eliminate(self, kernels: Vector, ridge: Array | float) -> Elimination:
        """Return S + ridge on this domain's signals, for a ridge that includes `metric`."""

    @abstractmethod
    def upper_bound(
        self, conv: Array, w: Array, ridge: float, guess: Vector, slack: float
    ) -> tuple[float, Realisation]:
        """Return the bound on the least norm(p) + |p - w|^2 / ridge that these kernels give, and its network.

        `guess` is near y. A share `slack` of the kernels' cost may be spent on keeping S regular.
        """


class Convolution(Patches, ABC):
    """The products of `Patches`, and the linear algebra that depends on the back end."""

    is_full_size = False  # whether this is the paper's convolution with K = D, which Theorem 12 solves
    has_sparse_basis = False  # whether S(G) is sparse in the basis of `fourier.hartley`

    @abstractmethod
    def eliminate(self, conv: Array, ridge: float = 0.0) -> Elimination:
        """Return S(U^T U) + ridge on signals of shape (..., R, *spatial), for kernels of shape (C, R, *kernel)."""

    @abstractmethod
    def least_linear(self, conv: Array, w: Array) -> Array:
        """Return the least linear layer with which `conv` realises w, or comes as close to it as was found.

        This stays accurate where S is nearly singular, as U B(y) from one elimination would not.
        """

    @abstractmethod
    def linear_layer(self, conv: Array, y: Array) -> Array | None:
        """Return U B(y), or None if it is not worth keeping because `least_linear` is quick and exact."""

    @abstractmethod
    def newton_routes(self, samples: int = 0) -> list[Route]:
        """Return the routes that fit in time and memory, in the order in which to try them. There may be none.

        They are for the norm, or for a program whose dual point is a combination of so many `samples`.
        """

    @abstractmethod
    def constraint(self, route: RouteName) -> PatchConstraint:
        """Return T(z) <= I, with its `curvature` computed by this route."""

    @abstractmethod
    def domain(self) -> Domain:
        """Return a new domain, whose count of work starts at 0."""

    @abstractmethod
    def gradient_cost(self, channels: int) -> Cost:
        """Return what it takes to eliminate V in `domain` and find the gradient in so many kernels."""

    @property
    @abstractmethod
    def signal_entries(self) -> int:
        """How many numbers the constraint handles for each direction: its coordinates, or its patches."""

    def norm_bound(self, w: Array) -> float:
        """Return a bound on the norm of w that needs no solve. In the paper's convolution it is 2 sqrt(R D) |w|_2.

        Sharing each pixel out among the entries of B that read it gives a matrix that realises w. Its nuclear norm is
        at most the root of its rank times its Frobenius norm. Under a pool, the bound is for w's realisable part.
        """
        shared = np.vdot(w, w) / self.reads if self.shift_invariant else np.vdot(w, self.shared(w))
        return 2 * math.sqrt(min(self.side, self.positions) * self.architecture.pixels * max(float(shared), 0.0))

    @cached_property
    def unit_cost(self) -> float:
        """The most that a realisable predictor of length 1 can cost, by `norm_bound`."""
        a = self.architecture
        if a.pool is None:
            return 2 * math.sqrt(a.pixels * a.side)  # with a channel for each tap
        least = float(self.realisable.eigenvalues.min(initial=math.inf))
        return 2 * math.sqrt(min(self.side, self.positions) * a.pixels / least)

    @cached_property
    def lipschitz(self) -> float:
        """A bound on |B(z)|_2 for every z of length 1."""
        a = self.architecture
        reads = self.reads if a.pool is None else a.coverage()
        return self.pooling.norm_bound * math.sqrt(np.max(reads) / a.pixels)

    def rounding_error(self, w: Array) -> float:
        """Return how far rounding may move a bound on the norm of w, or on the value of its prox.

        An FFT, an SVD or a sum of products is exact for an input that is off by a few units of rounding in length. This
        is the most that such a change can cost. For a smooth w and many taps, it is many units of the norm.
        """
        if self.architecture.pool is None:
            return _BACKWARD_ERROR * self.norm_bound(w)
        return self._pool_error * self.unit_cost * float(np.linalg.norm(w))

    @property
    def relative_rounding(self) -> float:
        """The most that `rounding_error` can be, as a share of the norm."""
        if self.architecture.pool is None:
            return _BACKWARD_ERROR * math.sqrt(min(self.side, self.positions))
        return self._pool_error * self.unit_cost * self.lipschitz * math.sqrt(min(self.side, self.positions)) / 2

    @property
    def _pool_error(self) -> float:
        """The backward error, with half a unit of rounding more for each term in the sum over a window."""
        terms = sum(max(stop - start for start, stop, _ in windows) for windows in self.architecture.pool or ())
        return _BACKWARD_ERROR + terms * 2.0**-53

    def residual_cost(self, residual: Array, ridge: float) -> float:
        """Return what a network pays for missing w by `residual`: the ridge's term, or else channels to make it up."""
        if ridge:
            return pairwise.inner(residual, residual) / ridge
        return self.norm_bound(residual)


def affordable(routes: Sequence[Route], max_work: float = _MAX_STEP_WORK) -> list[Route]:
    """Return the first route with those of its fallbacks that are affordable, or nothing if it is not so itself."""
    first, *fallbacks = routes
    if first.cost.work > max_work or not first.cost.fits:
        return []
    kept = [route for route in fallbacks if route.cost.fits and route.cost.work <= _MAX_FALLBACK_WORK[route.name]]
    return [first, *kept]
