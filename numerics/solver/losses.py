"""The losses L in  minimise cost + L(f),  where f holds an output for each sample.

The dual of that problem is to maximise -L*(-2a) over weights a, one for each sample, subject to a bound on the dual
norm of sum_n a_n x_n. So a loss gives its value, its conjugate, and the conjugate's first two derivatives. The first is
the inverse of the loss's gradient: the outputs f at which a = -L'(f) / 2.
"""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from numerics.arrays import Array
from theory.architecture import Indices

_EPSILON = float(np.finfo(float).eps)
_REALISED = 1e-11  # an interpolant that misses by more than this, relative, is not near enough to its network


class Attained(NamedTuple):
    """The objective's `value` once the predictor is multiplied by `factor` and given this `bias`."""

    value: float
    factor: float
    bias: float


class Loss(ABC):
    """`weight` times a sum over the samples, whose targets are y.

    The conjugate's domain has `walls` for each sample: none, y a >= 0, or that and y a <= cap. A `hard` loss is a
    constraint on f, and its conjugate is linear. A loss that `ends` is 0 where y f >= 1.
    """

    walls: ClassVar[int] = 0
    hard: ClassVar[bool] = False
    ends: ClassVar[bool] = False

    def __init__(self, y: Array, weight: float = math.inf) -> None:
        self.y, self.weight, self.cap = y, weight, weight / 2

    def on(self, kept: Indices) -> Self:
        """Return the sum over some of the samples."""
        return type(self)(self.y[kept], self.weight)

    @abstractmethod
    def value(self, f: Array) -> float:
        """Return L(f)."""

    def conjugate(self, a: Array) -> float:
        """Return -L*(-2a), for a within the walls."""
        return 2 * float(self.y @ a)

    def outputs(self, a: Array) -> Array:
        """Return half the gradient of `conjugate`."""
        return self.y

    def stiffness(self, a: Array) -> Array:
        """Return minus the derivative of `outputs`, sample by sample."""
        return np.zeros_like(a)

    def at_rest(self, biased: bool) -> tuple[float, Array]:
        """Return the best bias for the zero predictor, and -L'/2 there. With a bias, those weights add up to 0."""
        return float(self.y[0]) * biased, np.zeros_like(self.y)

    def attained(self, f: Array, cost: float, bias: float | None) -> Attained:
        """Return an upper bound on the optimum from a predictor with outputs f, before any bias, and this cost."""
        return Attained(cost + self.value(f + (bias or 0.0)), 1.0, bias or 0.0)


class Squared(Loss):
    """(f - y)^2."""

    def value(self, f: Array) -> float:
        return self.weight * float(np.square(f - self.y).sum())

    def conjugate(self, a: Array) -> float:
        return float(a @ (2 * self.y - a / self.weight))

    def outputs(self, a: Array) -> Array:
        return self.y - a / self.weight

    def stiffness(self, a: Array) -> Array:
        return np.full_like(a, 1 / self.weight)

    def at_rest(self, biased: bool) -> tuple[float, Array]:
        bias = float(self.y[0] + (self.y - self.y[0]).mean()) * biased  # exact if y is constant
        return bias, self.weight * (self.y - bias)


class Hinge(Loss):
    """max(0, 1 - y f), for y = +1 or -1."""

    walls, ends = 2, True

    def value(self, f: Array) -> float:
        return self.weight * float(np.maximum(1 - self.y * f, 0).sum())

    def at_rest(self, biased: bool) -> tuple[float, Array]:
        a = self.cap * self.y
        return (float(np.sign(self.y.sum())), levelled(a)) if biased else (0.0, a)


class Logistic(Loss):
    """log(1 + exp(-y f)), for y = +1 or -1. Its conjugate is the entropy of p = y a / cap."""

    walls = 2

    def value(self, f: Array) -> float:
        return self.weight * float(np.logaddexp(0, -self.y * f).sum())

    def conjugate(self, a: Array) -> float:
        p = np.clip(self.y * a / self.cap, 0, 1)
        return self.weight * float((special.entr(p) - special.xlog1py(1 - p, -p)).sum())

    def outputs(self, a: Array) -> Array:
        return np.asarray(-self.y * special.logit(self._chance(a)))

    def stiffness(self, a: Array) -> Array:
        p = self._chance(a)
        return 1 / (self.cap * p * (1 - p))

    def at_rest(self, biased: bool) -> tuple[float, Array]:
        bias = float(special.logit(np.mean(self.y > 0))) if biased else 0.0
        return bias, self.cap * self.y * special.expit(-self.y * bias)

    def _chance(self, a: Array) -> Array:
        return np.minimum(self.y * a / self.cap, 1 - _EPSILON)


class Margin(Loss):
    """The constraints y f >= 1, for y = +1 or -1."""

    walls, hard, ends = 1, True, True

    def value(self, f: Array) -> float:
        return 0.0 if (self.y * f).min() >= 1 else math.inf

    def attained(self, f: Array, cost: float, bias: float | None) -> Attained:
        middle = 0.0 if bias is None else float(f[self.y > 0].min() + f[self.y < 0].max()) / 2
        margin = float((self.y * (f - middle)).min())
        return Attained(cost / margin, 1 / margin, -middle / margin) if margin > 0 else Attained(math.inf, 1.0, 0.0)


class Interpolation(Loss):
    """The constraints f = y. `weight` is a price at which any miss can be made good, for each unit of its length."""

    hard = True

    def value(self, f: Array) -> float:
        miss = float(np.linalg.norm(f - self.y))
        return self.weight * miss if miss <= _REALISED * np.linalg.norm(self.y) else math.inf


def levelled(a: Array) -> Array:
    """Shrink the positive or the negative weights so that all add up to 0. They stay within any walls."""
    plus, minus = float(a[a > 0].sum()), -float(a[a < 0].sum())
    least = min(plus, minus)
    return a * np.where(a > 0, least / plus, least / minus) if least else np.zeros_like(a)
