"""The samples' side of  minimise cost(w) + L(x w + b):  dual weights that a barrier keeps within the loss's walls.

Kernels with Gram matrix G turn a dual point z into the predictor w = S(G) z, at the cost tr G + <z, w>. At the optimum

    x w + b = loss.outputs(a) + the push of the walls,      z = a @ x,      sum(a) = 0 if b is free.

Both ways to treat the kernels linearise these equations with `Weights`, and bound the optimum with `Estimate`.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array
from numerics.solver.losses import Loss, levelled
from numerics.solver.samples import Factor, Graded, Matrix, Samples
from theory.architecture import Indices

_CENTRING_STEPS = 100
_BLOCKED = 0.5  # a step that the walls cut shorter than this is replaced by a leap
_SETBACKS = 3  # leaps that may be no shorter than the shortest so far, as the next one often is
_INSIDE = 0.99  # of the way to a wall: the longest step
_OFF_CENTRE = 0.3  # how far a wall's slack times its room may be from mu, relative, once centred
_SUM_ROUNDING = 8 * float(np.finfo(float).eps)  # of a sum, relative to the sizes of its terms


class Program(NamedTuple):
    """The samples, their loss, and whether there is a free bias."""

    samples: Samples
    loss: Loss
    biased: bool


class Change(NamedTuple):
    """A step in each part of `Weights`."""

    a: Array
    c: Array
    bias: float
    slack: Array
    room: Array


class Weights:
    """The weights a, the dual point's coordinates c and the bias.

    `room` holds the distance from a to each wall, and `slack` twice the wall's push, both of shape (walls, N). On the
    central path their product is mu.
    """

    def __init__(self, program: Program, a: Array, c: Array, bias: float, slack: Array, room: Array) -> None:
        self.program, self.c, self.bias, self.slack, self.room = program, c, bias, slack, room
        y = program.loss.y
        self.a = y * room[0] if len(room) else a
        self.signs = np.array([y, -y])[: len(room)]
        self.error = program.samples.combine(self.a) - c
        self.diagonal = program.loss.stiffness(self.a) + (slack / room).sum(axis=0) / 2
        self.mu = float(np.vdot(slack, room)) / max(room.size, 1)

    @classmethod
    def cold(cls, program: Program, mu: float, margins: Array | float = 1.0) -> Self:
        """Return a centred start with z = 0, for outputs that may come to be as large as `margins`."""
        samples, loss, _ = program
        near = np.minimum(mu / 2 / margins, np.full_like(loss.y, loss.cap / 2))
        room = np.array([near, loss.cap - near])[: loss.walls]
        return cls(program, np.zeros_like(near), np.zeros(samples.rank), 0.0, mu / room, room)

    @classmethod
    def near(cls, program: Program, a: Array, bias: float, mu: float) -> Self:
        """Return a centred start at weights that may lie on the walls, and are moved off them as for a slack of 1."""
        samples, loss, _ = program
        least = min(mu, loss.cap / 2)
        room = np.clip(np.array([loss.y * a, loss.cap - loss.y * a])[: loss.walls], least, loss.cap - least)
        return cls(program, a, samples.combine(loss.y * room[0] if loss.walls else a), bias, mu / room, room)

    @cached_property
    def factor(self) -> Factor:
        """The samples, weighted for Newton's equation."""
        return self.program.samples.weighted(self.diagonal, None)

    def wanted(self) -> Array:
        """Return the outputs, before the bias, that these weights and slacks call for."""
        return np.asarray(self.program.loss.outputs(self.a) + (self.signs * self.slack).sum(axis=0) / 2 - self.bias)

    def moved(self, change: Change, length: float) -> Self:
        a, c, slack, room = (
            old + length * new
            for old, new in zip((self.a, self.c, self.slack, self.room), (*change[:2], *change[3:]), strict=True)
        )
        return type(self)(self.program, a, c, self.bias + length * change.bias, slack, room)

    def leapt(self, change: Change, mu: float, firmness: Array) -> Self:
        """Take a full step through the walls, and put each sample back on the central path.

        It keeps its value of firmness * room - slack, as in smoothing Newton methods, so that many samples can change
        sides at once. None passes from one wall to the other without a stop in the middle.
        """
        cap = self.program.loss.cap
        lean = firmness * (self.room + change.room) - (self.slack + change.slack)
        larger = (np.abs(lean) + np.sqrt(lean**2 + 4 * firmness * mu)) / 2
        room = np.where(lean > 0, larger / firmness, mu / larger)
        if len(room) == 2:
            upper = self.room[1] < self.room[0]
            upper = np.where(np.abs(self.room[0] / cap - 0.5) < 0.25, room[1] < room[0], upper)
            near = np.minimum(np.where(upper, room[1], room[0]), cap / 2)
            room = np.where([~upper, upper], near, cap - near)
        return type(self)(self.program, self.a, self.c + change.c, self.bias + change.bias, mu / room, room)

    def reach(self, change: Change) -> float:
        """Return the step length, at most 1, that stops short of every wall and keeps every slack positive."""
        shrinkage = -min((change.slack / self.slack).min(initial=0), (change.room / self.room).min(initial=0))
        return _INSIDE / max(float(shrinkage), _INSIDE)


class Linearised:
    """Newton's equation at some weights, where the predictor answers a change dc with M dc, in the samples' basis."""

    def __init__(self, weights: Weights, matrix: Matrix, firmness: Array | None = None) -> None:
        factor = weights.factor if firmness is None else weights.program.samples.weighted(weights.diagonal, firmness)
        self.weights, self._solver = weights, factor(matrix)
        self._unit = None
        if weights.program.biased:
            self._unit = self._solver.solve(np.ones_like(weights.a), *np.zeros((2, len(weights.c))))

    def change(self, wanted: Array, t: Array, growth: Array | float = 0.0, *, settled: bool = False) -> Change:
        """Return the step to the `wanted` outputs from those of t = basis @ w, as slack * room rises by `growth`.

        It also restores z = a @ x and sum(a) = 0, unless an earlier step has `settled` those.
        """
        at, pending = self.weights, 0.0 if settled else 1.0
        push = growth / at.room
        da, dc = self._solver.solve(wanted + (at.signs * push).sum(axis=0) / 2, t, pending * at.error)
        db = 0.0
        if self._unit is not None:
            db = float((pending * at.a.sum() + da.sum()) / self._unit[0].sum())
            da, dc = da - db * self._unit[0], dc - db * self._unit[1]
        room = at.signs * da
        return Change(da, dc, db, push - at.slack / at.room * room, room)

    def response(self, dw: Array) -> Array:
        """Return, to a few digits, the change in z that undoes a change in the predictor."""
        dz = self._solver.respond(dw)
        return -dz if self._unit is None else self._level * (self._level @ dw / self._unit[0].sum()) - dz

    @cached_property
    def _level(self) -> Array:
        assert self._unit is not None
        return self.weights.program.samples.signal(self._unit[1])


def centred(weights: Weights, matrix: Matrix, mu: float, accuracy: float) -> tuple[Weights, Linearised]:
    """Solve for fixed kernels, whose S(G) is `matrix` in the basis, at the point `mu` of the central path.

    Newton's method leaps through the walls while its steps shrink. If they keep growing it goes back, and stops short
    of the walls, which is slower but sure. The last step was a full one that changed the objective by less than
    `accuracy`, or by no more than rounding does. Its equation is returned too.
    """
    firmness = weights.program.samples.diagonal(matrix)
    start, setbacks, least_leap, last_full = weights, 0, math.inf, math.inf
    for _ in range(_CENTRING_STEPS):
        newton = Linearised(weights, matrix, firmness if len(weights.room) else None)
        change = newton.change(weights.wanted(), matrix @ weights.c, mu - weights.slack * weights.room)
        if not len(weights.room):  # the equations are linear
            return weights.moved(change, 1.0), newton
        length = weights.reach(change)
        decrement = float(change.c @ (matrix @ change.c) + change.a @ (weights.diagonal * change.a))
        if setbacks > _SETBACKS or length >= _BLOCKED:
            weights = weights.moved(change, length)
        else:
            setbacks, least_leap = setbacks + (not decrement < least_leap), min(least_leap, decrement)
            weights = start if setbacks > _SETBACKS else weights.leapt(change, mu, firmness)
        settled = length == 1 and (decrement <= accuracy or last_full <= decrement <= mu)
        if settled and np.abs(weights.slack * weights.room / mu - 1).max() <= _OFF_CENTRE:
            return weights, newton
        last_full = decrement if length == 1 else math.inf
    raise np.linalg.LinAlgError("the weights did not settle")


class Estimate:
    """Both ends of a bracket, from kernels with this `trace` that map z to `predict(z)`, and their `fixed` equation.

    The `predictor` is predict(`source`), and with `bias` it attains `upper`. The weights `a`, whose dual point is `z`,
    give `bound`. If the weights are for some samples `within` a larger program, the bracket is that program's.
    """

    def __init__(
        self,
        weights: Weights,
        fixed: Linearised,
        trace: float,
        predict: Callable[[Array], Array],
        within: tuple[Program, Indices] | None = None,
    ) -> None:
        samples, loss, biased = weights.program
        whole, kept = within or (weights.program, np.arange(len(loss.y)))
        careful = isinstance(samples, Graded)
        # Newton steps with the kernels held fixed restore the outputs, so errors in G reach the bound in second order.
        # A second step takes away the rounding in w, which a large feature magnifies.
        source = samples.signal(weights.c)
        w, bias, wanted = predict(source), weights.bias, weights.wanted()
        for _ in range(1 + 2 * careful):
            step = fixed.change(wanted - samples.x @ w, np.zeros(samples.rank), settled=True)
            more = samples.signal(step.c)
            source, w, bias = source + more, w + predict(more), bias + step.bias
            wanted = wanted - fixed.weights.diagonal * step.a - step.bias
        cost = 2 * math.sqrt(trace * abs(float(source @ w)))
        outputs, self.loss = whole.samples.x @ w, whole.loss
        self.upper, factor, self.bias = self.loss.attained(outputs, cost, bias if biased else None)
        self.outputs = outputs + bias  # before the factor, which a sample that is not kept may have raised
        self.predictor, self.source, self.cost = factor * w, factor * source, factor * cost

        a, c = weights.a, weights.c
        if weights is fixed.weights:  # else a full step has just made z = a @ x
            step = fixed.change(np.zeros_like(a), np.zeros_like(c))
            a, c = a + step.a, c + step.c
        if loss.walls:
            a = loss.y * np.clip(loss.y * a, 0, loss.cap)
        a, self.a = levelled(a) if biased else a, np.zeros_like(outputs)
        self.a[kept], self.z, self._doubt = a, a @ samples.x, 0.0
        if careful:
            # Within its rounding the sum may as well be the carried z, and weak duality says what the swap can cost.
            rounding = _SUM_ROUNDING * (np.abs(a) @ np.abs(samples.x))
            swap = np.clip(samples.signal(c) - self.z, -rounding, rounding)
            self.z, self._doubt = self.z + swap, 2 * float(np.abs(swap) @ np.abs(self.predictor))

    def shrink(self, largest: float) -> float:
        """Return the factor that makes a and z feasible, if the largest eigenvalue of z's Gram matrix is `largest`."""
        size = math.sqrt(max(largest, 0.0))
        return 1 / size if size > (0 if self.loss.hard else 1) else 1.0

    def bound(self, largest: float) -> float:
        """Return the lower bound that goes with `shrink`."""
        factor = self.shrink(largest)
        return max(self.loss.conjugate(factor * self.a) - factor * self._doubt, 0.0)
