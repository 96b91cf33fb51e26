"""The losses L in  minimise cost(w) + L(f),  where f holds an output for each sample.

The Fenchel dual of that problem has a variable a_n for each sample. It maximises the dual objective -L*(-2a), where L*
is the convex conjugate, subject to a bound on the dual norm of sum_n a_n x_n. At the optimum a = -L'(f) / 2.

The solvers know a loss only through the class `Loss`. To add one, subclass it here and name it in `fit.LOSSES`.
"""

import copy
import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from numerics.arrays import Array

_EPSILON = float(np.finfo(float).eps)
_INTERPOLATION_RESIDUAL = 1e-11  # relative: a predictor that misses its targets by more gives no upper bound


class Attained(NamedTuple):
    """The objective's `value` once the predictor is multiplied by `factor` and given this `bias`."""

    value: float
    factor: float
    bias: float


class Loss(ABC):
    """`weight` times a sum over the samples, whose targets are y."""

    # Whether y holds labels, +1 or -1, and the loss falls as y f grows. Otherwise it depends on f - y alone.
    takes_labels: ClassVar[bool] = False
    # The number of bounds on each dual variable. The first is y a >= 0, and the second is y a <= `dual_limit`.
    dual_bounds: ClassVar[int] = 0
    # Whether L is a constraint on f, and so 0 or infinite. The dual objective is then linear.
    is_constraint: ClassVar[bool] = False
    # Whether a sample with y f >= 1 has no loss, so that only the support vectors matter.
    has_support_vectors: ClassVar[bool] = False

    def __init__(self, y: Array, weight: float = math.inf) -> None:
        self.y = y
        self.weight = weight
        self.dual_limit = weight / 2

    def with_targets(self, y: Array) -> Self:
        """Return the same loss, of the same weight, for other targets."""
        other = copy.copy(self)
        other.y = y
        return other

    @abstractmethod
    def value(self, f: Array) -> float:
        """Return L(f)."""

    def dual_value(self, a: Array) -> float:
        """Return the dual objective -L*(-2a), for a within its bounds."""
        return 2 * float(self.y @ a)

    def outputs(self, a: Array) -> Array:
        """Return half the gradient of `dual_value`: the outputs f at which a = -L'(f) / 2."""
        return self.y

    def dual_curvature(self, a: Array) -> Array:
        """Return minus the derivative of `outputs`, sample by sample."""
        return np.zeros_like(a)

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        """Return the best bias for w = 0, and a = -L'(f) / 2 there. With a bias, a adds up to 0."""
        bias = float(self.y[0]) if biased else 0.0
        return bias, np.zeros_like(self.y)

    def attained(self, f: Array, cost: float, bias: float | None) -> Attained:
        """Return an upper bound on the optimum from a predictor with this cost and the outputs f, before any bias."""
        bias = bias or 0.0
        return Attained(cost + self.value(f + bias), 1.0, bias)

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        """Return an upper bound on the optimum from a predictor with this cost, whose f - y is residuals +- errors.

        This form serves any loss that takes labels.
        """
        return cost + self.value(self.y + residuals - self.y * errors)


class Squared(Loss):
    """(f - y)^2."""

    def value(self, f: Array) -> float:
        return self.weight * float(np.square(f - self.y).sum())

    def dual_value(self, a: Array) -> float:
        return float(a @ (2 * self.y - a / self.weight))

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        return cost + self.weight * float(np.square(np.abs(residuals) + errors).sum())

    def outputs(self, a: Array) -> Array:
        return self.y - a / self.weight

    def dual_curvature(self, a: Array) -> Array:
        return np.full_like(a, 1 / self.weight)

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        if not biased:
            return 0.0, self.weight * self.y
        mean = float(self.y[0] + (self.y - self.y[0]).mean())  # this form is exact if y is constant
        return mean, self.weight * (self.y - mean)


class Hinge(Loss):
    """max(0, 1 - y f), for y = +1 or -1."""

    takes_labels = True
    dual_bounds = 2
    has_support_vectors = True

    def value(self, f: Array) -> float:
        return self.weight * float(np.maximum(1 - self.y * f, 0).sum())

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        a = self.dual_limit * self.y
        if not biased:
            return 0.0, a
        return float(np.sign(self.y.sum())), with_zero_sum(a)


class Logistic(Loss):
    """log(1 + exp(-y f)), for y = +1 or -1. Its dual objective is the entropy of p = y a / `dual_limit`."""

    takes_labels = True
    dual_bounds = 2

    def value(self, f: Array) -> float:
        return self.weight * float(np.logaddexp(0, -self.y * f).sum())

    def dual_value(self, a: Array) -> float:
        p = np.clip(self.y * a / self.dual_limit, 0, 1)
        return self.weight * float((special.entr(p) - special.xlog1py(1 - p, -p)).sum())

    def outputs(self, a: Array) -> Array:
        return np.asarray(-self.y * special.logit(self._probability(a)))

    def dual_curvature(self, a: Array) -> Array:
        p = self._probability(a)
        return 1 / (self.dual_limit * p * (1 - p))

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        bias = float(special.logit(np.mean(self.y > 0))) if biased else 0.0
        return bias, self.dual_limit * self.y * special.expit(-self.y * bias)

    def _probability(self, a: Array) -> Array:
        """Return p, the probability that the model gives to the wrong label, kept below 1."""
        return np.minimum(self.y * a / self.dual_limit, 1 - _EPSILON)


class Margin(Loss):
    """The constraints y f >= 1, for y = +1 or -1."""

    takes_labels = True
    dual_bounds = 1
    is_constraint = True
    has_support_vectors = True

    def value(self, f: Array) -> float:
        return 0.0 if (self.y * f).min() >= 1 else math.inf

    def attained(self, f: Array, cost: float, bias: float | None) -> Attained:
        """Put the threshold midway between the classes, if there is a bias, and scale the least margin to 1."""
        threshold = 0.0
        if bias is not None:
            threshold = float(f[self.y > 0].min() + f[self.y < 0].max()) / 2
        margin = float((self.y * (f - threshold)).min())
        if not margin > 0:
            return Attained(math.inf, 1.0, 0.0)
        return Attained(cost / margin, 1 / margin, -threshold / margin)

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        margin = 1 + float((self.y * residuals - errors).min())
        return cost / min(margin, 1.0) if margin > 0 else math.inf


class Interpolation(Loss):
    """The constraints f = y. A residual f - y that rounding leaves can be removed at the cost `weight` |f - y|."""

    is_constraint = True

    def value(self, f: Array) -> float:
        residual = float(np.linalg.norm(f - self.y))
        if residual <= _INTERPOLATION_RESIDUAL * np.linalg.norm(self.y):
            return self.weight * residual
        return math.inf

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        return cost + self.weight * float(np.linalg.norm(np.abs(residuals) + errors))


def with_zero_sum(a: Array) -> Array:
    """Shrink the positive or the negative entries of a so that all add up to 0. They stay within their bounds."""
    positive = float(a[a > 0].sum())
    negative = -float(a[a < 0].sum())
    smaller = min(positive, negative)
    if not smaller:
        return np.zeros_like(a)
    return a * np.where(a > 0, smaller / positive, smaller / negative)
