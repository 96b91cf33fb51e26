"""Mehrotra's predictor-corrector method (1992) for maximising a concave function of z subject to gram(z) <= I.

For the induced norm, gram is T. With a slack Z and a multiplier G for that constraint, the optimality conditions are

    Z = I - gram(z),        G Z = 0,        and an equation for the predictor S(G) z, which each program supplies.

The central path has G Z = mu I in place of the second, and `step` follows it towards mu = 0. All three equations are
quadratic, so the corrector carries a second-order term for each. A program may add further complementary pairs, for
bounds on z or on G. Iterates need not be feasible: any G gives an upper bound and any z a lower one, after rescaling.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, Protocol, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.solver.bracket import Bracket
from numerics.solver.cones import Number, Pair, Step
from numerics.solver.stopping import BREAKDOWN, StallCounter, strict_arithmetic

PairT = TypeVar("PairT", bound=Pair)
PairT_co = TypeVar("PairT_co", bound=Pair, covariant=True)
Vector: TypeAlias = NDArray[Any]  # in whatever orthonormal coordinates the constraint has, real or complex
Progress: TypeAlias = Callable[[float], object]

_MAX_STEPS = 200
_PATIENCE = 12  # steps without a tenth off the gap, once rounding can be the cause
_ROUNDING_GAP = 1e-4  # above this gap a slow step is the path's doing, and not rounding's
_PROGRESS = 0.9  # the share of the gap that a step must get below to count
_LONGEST_STEP = 1e3  # stands for a direction that never meets a boundary
_GAP_SHARE = 0.01  # of the true gap: complementarity is not aimed lower
_SHORT_STEP, _FULL_STEP = 0.9, 0.99  # the share of the way to the boundary that is taken, as in SDPT3


class Constraint(Protocol[PairT_co]):
    """What the interior-point method needs of a dual norm."""

    identity: Array

    def pair(self, primal: Array, dual: Array) -> PairT_co:
        """Return G and its slack Z as a scaled pair."""

    def gram(self, z: Vector) -> Array:
        """Return the left side of the constraint, which is quadratic in z."""

    def gram_change(self, z: Vector, dz: Vector) -> Array:
        """Return the derivative of gram at z along dz."""

    def largest(self, gram: Array) -> float:
        """Return the least t with gram <= t I."""

    def spectrum(self, multiplier: Array) -> Vector:
        """Return the S with <multiplier, gram(z)> = <z, S z>, in whatever form `apply` takes.

        In the frequency domain, that form is the kernels' power spectrum.
        """

    def apply(self, spectrum: Vector, z: Vector) -> Vector:
        """Return S z."""


class Direction(NamedTuple):
    """A Newton direction: the changes in z, in the spectrum S and in each complementary pair."""

    z: Vector
    spectrum: Vector
    steps: tuple[Step, ...]

    def times(self, factor: Number) -> "Direction":
        steps = tuple(Step(step.primal * factor, step.dual * factor) for step in self.steps)
        return Direction(self.z * factor, self.spectrum * factor, steps)


# Newton's equation, factored. It takes `totals`, which say what the scaled primal and dual steps of each pair must add
# up to, and for a corrector also the `predicted` direction. It returns the direction.
Newton: TypeAlias = Callable[[Sequence[Array], Direction | None], Direction]


class Iterate(Protocol):
    """A point of a program, or of each program in a stack, with the bounds on the optimum that it gives."""

    @property
    def lower(self) -> Number: ...
    @property
    def upper(self) -> Number: ...

    @property
    def pairs(self) -> Sequence[Pair]:
        """The complementary pairs, in the order of a direction's steps."""

    def newton(self) -> Newton:
        """Factor Newton's equation, which both the predictor and the corrector solve."""

    def moved(self, direction: Direction, length: Number) -> Self:
        """Return the point so far along a direction."""


IterateT = TypeVar("IterateT", bound=Iterate)


class Point(Generic[PairT]):
    """The dual point z with its multiplier G and slack Z, and the linearisation that all programs share."""

    def __init__(self, constraint: Constraint[PairT], pair: PairT, z: Vector) -> None:
        self.constraint, self.pair, self.z = constraint, pair, z
        multiplier = pair.primal
        self.trace = float(np.vdot(multiplier, constraint.identity))
        self.spectrum = constraint.spectrum(multiplier)
        self.gram = constraint.gram(z)
        self.predictor = constraint.apply(self.spectrum, z)

    def at_fixed_z(self, total: Array, predicted: Direction | None) -> tuple[Array, Vector]:
        """Return the scaled step in Z, and the predictor S z, that a step with dz = 0 would give."""
        constraint, pair = self.constraint, self.pair
        slack, predictor = constraint.identity - self.gram, self.predictor
        if predicted is not None:
            slack = slack - constraint.gram(predicted.z)
            predictor = predictor + constraint.apply(predicted.spectrum, predicted.z)
        dual = pair.scale(slack) - pair.point
        return dual, predictor + constraint.apply(constraint.spectrum(pair.unscale(total - dual)), self.z)

    def direction(self, dz: Vector, scaled_change: Array, total: Array, slack_step: Array) -> Direction:
        """Complete dz, and the scaled change that it makes in gram, to steps in G and Z that add up to `total`."""
        dual = slack_step - scaled_change
        primal = total - dual
        return Direction(dz, self.constraint.spectrum(self.pair.unscale(primal)), (Step(primal, dual),))

    def moved(self, direction: Direction, length: float) -> "Point[PairT]":
        return Point(self.constraint, self.pair.moved(direction.steps[0], length), self.z + length * direction.z)


def follow_central_path(
    start: IterateT, tol: float, progress: Progress | None
) -> tuple[Bracket[IterateT, IterateT], IterateT]:
    """Step from `start` until the relative gap is `tol`, or rounding stops the progress.

    Return the best bracket, whose witnesses are the iterates that gave its ends, and the last iterate.
    """
    best = Bracket(start.lower, start.upper, start, start)
    stall = StallCounter(_PROGRESS)
    for iterate in _path(start):
        own = Bracket(iterate.lower, iterate.upper, iterate, iterate)
        best = own.joined(best)
        if progress:
            progress(max(best.gap, 0.0))
        stall.record(own.gap)
        if best.gap <= tol or (stall.steps >= _PATIENCE and stall.reached < _ROUNDING_GAP):
            break
    return best, iterate


def step(iterate: IterateT) -> IterateT:
    """Take one predictor-corrector step, or raise LinAlgError if rounding breaks it."""
    pairs, newton = iterate.pairs, iterate.newton()

    # Predictor: the affine step, which aims at mu = 0.
    affine = newton([-pair.point for pair in pairs], None)
    affine_length = np.minimum(1.0, _to_boundary(pairs, affine))

    # Centring: the further the affine step got, the lower mu may go. But complementarity may not run far ahead of the
    # true gap, which counts infeasibility too.
    complementarity = sum(pair.complementarity for pair in pairs)
    least = np.minimum(complementarity, _GAP_SHARE * (iterate.upper - iterate.lower))
    aim = np.maximum((1 - affine_length) ** 2 * complementarity, least)
    mu = aim / sum(pair.degree for pair in pairs)

    # Corrector: a short affine step is a poor guide to the second-order terms, so they are damped by its length.
    predicted = affine.times(np.sqrt(affine_length))
    totals = [pair.corrector(mu, own) for pair, own in zip(pairs, predicted.steps, strict=True)]
    direction = newton(totals, predicted)

    # Step length: a share of the way to the boundary, which is nearer to 1 if both steps were long.
    boundary = _to_boundary(pairs, direction)
    share = _SHORT_STEP + (_FULL_STEP - _SHORT_STEP) * np.minimum(boundary, affine_length)
    return iterate.moved(direction, np.minimum(1.0, share * boundary))


def _to_boundary(pairs: Sequence[Pair], direction: Direction) -> Number:
    """Return the step length at which the first pair meets the boundary of its cone."""
    least = -1 / _LONGEST_STEP
    for pair, own in zip(pairs, direction.steps, strict=True):
        least = np.minimum(least, pair.least_change(own))
    return -1 / least


def _path(iterate: IterateT) -> Iterator[IterateT]:
    """Yield iterates along the central path until rounding breaks a step."""
    for _ in range(_MAX_STEPS):
        yield iterate
        try:
            with strict_arithmetic():
                iterate = step(iterate)
        except BREAKDOWN:
            return
