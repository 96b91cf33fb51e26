"""The losses L in  minimise cost(w) + L(f),  where f holds an output for each sample.

The Fenchel dual of that problem has a variable a_n for each sample. It maximises the dual objective -L*(-2a), where L*
is the convex conjugate, subject to a bound on the dual norm of sum_n a_n x_n. At the optimum a = -L'(f) / 2.

The solvers know a loss only through the class `Loss`. To add one:

1. Subclass `Loss`, and set its class variables. `Hinge` is the shortest model to follow, and `Logistic` a whole one.
2. Give `value` and `at_zero_predictor`. Unless the dual objective is 2 <y, a>, also give `dual_value` and its
   derivatives, `outputs` and `dual_curvature`. If the loss takes labels and its slope can exceed 1, as the squared
   hinge's can, raise `dual_limit` in `__init__`, to infinity if need be.
3. For real targets, give `worst_case` too. `learning.posing.scaled_loss` takes such a loss to be quadratic when it
   changes the targets' units, so any other kind needs its own rule there.
4. Name it in `LOSSES`. docs/architecture.md says where certificates and the command line learn of it.

A `SmoothLoss` also gives its derivatives in f, and may then have M outputs for each of the N samples: y, f and a are
(N, M).
"""

import copy
import math
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from numerics.arrays import Array
from theory.architecture import Indices

_EPSILON = float(np.finfo(float).eps)
_INTERPOLATION_RESIDUAL = 1e-11  # relative: a predictor that misses its targets by more gives no upper bound


class Attained(NamedTuple):
    """The objective's `value` once the predictor is multiplied by `factor` and given this `bias`."""

    value: float
    factor: float
    bias: float


class Hessian(NamedTuple):
    """Half of L's second derivative. For sample n it is diag(diagonal[n]) - coupling[n] coupling[n]^T."""

    diagonal: Array
    coupling: Array | None = None

    def times(self, df: Array) -> Array:
        """Return the product with a change in the outputs, of shape (N, M)."""
        product = self.diagonal * df
        if self.coupling is not None:
            product -= self.coupling * np.einsum("nm,nm->n", self.coupling, df)[:, None]
        return product

    def diagonal_entries(self) -> Array:
        """Return the diagonal of each sample's matrix, coupling included."""
        return self.diagonal if self.coupling is None else np.maximum(self.diagonal - self.coupling**2, 0)

    def total(self) -> Array:
        """Return the sum over the samples, which is the (M, M) Hessian in the bias."""
        total = np.diag(self.diagonal.sum(axis=0))
        return total if self.coupling is None else total - self.coupling.T @ self.coupling

    def subset(self, kept: Indices) -> "Hessian":
        """Return the Hessian for some of the samples."""
        return Hessian(self.diagonal[kept], None if self.coupling is None else self.coupling[kept])


class Loss(ABC):
    """`weight` times a sum over the samples, whose targets are y. Each counts as often as its entry of `repeats`.

    The default methods are those of the linear dual objective 2 <y, a>.
    """

    # Whether y holds labels, +1 or -1, and the loss falls as y f grows. Otherwise it depends on f - y alone.
    takes_labels: ClassVar[bool] = False
    # The number of bounds on each dual variable. The first is y a >= 0, and the second is y a <= `dual_limit`.
    dual_bounds: ClassVar[int] = 0
    # Whether L is a constraint on f, and so 0 or infinite. The dual objective is then linear.
    is_constraint: ClassVar[bool] = False
    # Whether a sample with y f >= 1 has no loss, so that only the support vectors matter.
    has_support_vectors: ClassVar[bool] = False

    def __init__(self, y: Array, weight: float = math.inf, repeats: Array | float = 1.0) -> None:
        self.y = y
        self.weight = weight
        self.repeats = repeats
        self.sample_weights = weight * repeats
        self.dual_limit = self.sample_weights / 2  # y a = -y L' / 2 stays below this if each term's slope is at most 1

    def subset(self, kept: Indices) -> Self:
        """Return the sum over some of the samples."""
        repeats = self.repeats[kept] if isinstance(self.repeats, np.ndarray) else self.repeats
        return type(self)(self.y[kept], self.weight, repeats)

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
        """Return an upper bound on the optimum from a predictor with this cost and the outputs f, before any bias.

        `bias` is None if the problem has none.
        """
        bias = bias or 0.0
        return Attained(cost + self.value(f + bias), 1.0, bias)

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        """Return an upper bound on the optimum from a predictor with this cost, whose f - y is residuals +- errors.

        This form serves any loss that takes labels.
        """
        return cost + self.value(self.y + residuals - self.y * errors)

    def _sum(self, terms: Array) -> float:
        """Return the weighted sum of a term for each sample, or for each output of each."""
        return float(np.sum(self.sample_weights * terms))


class SmoothLoss(Loss):
    """A loss with two derivatives in f. With several outputs, `repeats` is a column."""

    @abstractmethod
    def derivatives(self, f: Array) -> tuple[Array, Hessian]:
        """Return a = -L'(f) / 2 and L''(f) / 2, for f of shape (N, M)."""

    def flattened(self) -> Loss:
        """Return the loss as a sum of M N terms with one output each. The samples of output 0 come first."""
        return type(self)(self.y.T.ravel(), self.weight, self._flat_repeats())

    def _flat_repeats(self) -> Array:
        return np.broadcast_to(self.repeats, self.y.shape).T.ravel()


class Squared(SmoothLoss):
    """(f - y)^2."""

    def value(self, f: Array) -> float:
        return self._sum(np.square(f - self.y))

    def dual_value(self, a: Array) -> float:
        return float(np.vdot(a, 2 * self.y - a / self.sample_weights))

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        return cost + self._sum(np.square(np.abs(residuals) + errors))

    def outputs(self, a: Array) -> Array:
        return self.y - a / self.sample_weights

    def dual_curvature(self, a: Array) -> Array:
        return np.ones_like(a) / self.sample_weights

    def derivatives(self, f: Array) -> tuple[Array, Hessian]:
        return self.sample_weights * (self.y - f), Hessian(self.sample_weights * np.ones_like(f))

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        if not biased:
            return 0.0, self.sample_weights * self.y
        # This form of the weighted mean is exact if y is constant.
        mean = float(self.y[0]) + self._sum(self.y - self.y[0]) / self._sum(np.ones_like(self.y))
        return mean, self.sample_weights * (self.y - mean)


class Hinge(Loss):
    """max(0, 1 - y f), for y = +1 or -1."""

    takes_labels = True
    dual_bounds = 2
    has_support_vectors = True

    def value(self, f: Array) -> float:
        return self._sum(np.maximum(1 - self.y * f, 0))

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        a = self.dual_limit * self.y
        if not biased:
            return 0.0, a
        return float(np.sign(self._sum(self.y))), with_zero_sum(a)


class Logistic(SmoothLoss):
    """log(1 + exp(-y f)), for y = +1 or -1. Its dual objective is the entropy of p = y a / `dual_limit`."""

    takes_labels = True
    dual_bounds = 2

    def value(self, f: Array) -> float:
        return self._sum(np.logaddexp(0, -self.y * f))

    def dual_value(self, a: Array) -> float:
        p = np.clip(self.y * a / self.dual_limit, 0, 1)
        return self._sum(special.entr(p) - special.xlog1py(1 - p, -p))

    def outputs(self, a: Array) -> Array:
        return np.asarray(-self.y * special.logit(self._probability(a)))

    def dual_curvature(self, a: Array) -> Array:
        p = self._probability(a)
        return 1 / (self.dual_limit * p * (1 - p))

    def derivatives(self, f: Array) -> tuple[Array, Hessian]:
        wrong, right = special.expit(-self.y * f), special.expit(self.y * f)
        return self.dual_limit * self.y * wrong, Hessian(self.dual_limit * wrong * right)

    def at_zero_predictor(self, biased: bool) -> tuple[float, Array]:
        bias = math.log(self._sum(1 + self.y) / self._sum(1 - self.y)) if biased else 0.0
        return bias, self.dual_limit * self.y * special.expit(-self.y * bias)

    def _probability(self, a: Array) -> Array:
        """Return p, the probability that the model gives to the wrong label, kept below 1."""
        return np.minimum(self.y * a / self.dual_limit, 1 - _EPSILON)


class CrossEntropy(SmoothLoss):
    """log(sum_m exp(f_m)) - f_k for the true class k, where each row of y is 1 at k and 0 elsewhere.

    Its dual objective is the entropy of the probabilities p = y - a / `dual_limit`. Those of the wrong classes are kept
    apart throughout, since 1 minus their sum would lose their digits.
    """

    takes_labels = True

    def value(self, f: Array) -> float:
        shifted = f - f.max(axis=1, keepdims=True)
        true = np.einsum("nm,nm->n", shifted, self.y)
        wrong = np.einsum("nm,nm->n", np.exp(shifted), 1 - self.y)
        return self._sum((np.log1p(np.expm1(true) + wrong) - true)[:, None])

    def dual_value(self, a: Array) -> float:
        p = np.maximum(-a / self.dual_limit, 0)
        wrong = np.minimum(p.sum(axis=1, keepdims=True), 1)
        return self._sum(special.entr(p)) - self._sum(special.xlog1py(1 - wrong, -wrong))

    def worst_case(self, residuals: Array, errors: Array, cost: float) -> float:
        return cost + self.value(self.y + residuals + (1 - 2 * self.y) * errors)

    def derivatives(self, f: Array) -> tuple[Array, Hessian]:
        p = special.softmax(f, axis=1)
        wrong = p * (1 - self.y)
        a = self.dual_limit * (self.y * wrong.sum(axis=1, keepdims=True) - wrong)
        return a, Hessian(self.dual_limit * p, np.sqrt(self.dual_limit) * p)

    def flattened(self) -> Loss:
        """Return a sum of M N terms, which is this loss once each sample has a free bias of its own."""
        return Poisson(2 * self.y.T.ravel() - 1, self.weight, self._flat_repeats())


class Poisson(Loss):
    """exp(f) for y = -1, and exp(f) - f - 1 for y = +1. It is the form in which cross-entropy's outputs are uncoupled.

    Its dual objective is in p = exp(f), which is y a / `dual_limit` for y = -1, and 1 minus that for y = +1. A sample's
    p add up to 1, so they are at most 1.
    """

    takes_labels = True
    dual_bounds = 2

    def value(self, f: Array) -> float:
        return self._sum(np.where(self.y > 0, np.expm1(f) - f, np.exp(f)))

    def dual_value(self, a: Array) -> float:
        share = np.clip(self.y * a / self.dual_limit, 0, 1)
        entropy = np.where(self.y > 0, -special.xlog1py(1 - share, -share), special.entr(share))
        return self._sum(entropy - self.y * share)

    def outputs(self, a: Array) -> Array:
        return np.log(self._probability(a))

    def dual_curvature(self, a: Array) -> Array:
        return 1 / (self.dual_limit * self._probability(a))

    def _probability(self, a: Array) -> Array:
        share = np.minimum(self.y * a / self.dual_limit, 1 - _EPSILON)
        return np.where(self.y > 0, 1 - share, share)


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


# The losses that `fit` takes.
LOSSES: dict[str, type[Loss]] = {
    "squared": Squared,
    "logistic": Logistic,
    "hinge": Hinge,
    "cross_entropy": CrossEntropy,
    "interpolate": Interpolation,
}


def with_zero_sum(a: Array) -> Array:
    """Shrink the positive or the negative entries of a so that all add up to 0. They stay within their bounds."""
    positive = float(a[a > 0].sum())
    negative = -float(a[a < 0].sum())
    smaller = min(positive, negative)
    if not smaller:
        return np.zeros_like(a)
    return a * np.where(a > 0, smaller / positive, smaller / negative)
