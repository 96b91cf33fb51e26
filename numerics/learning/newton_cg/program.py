"""minimise  |U|^2 + |V|^2 + L(x w + b) + ridge |b|^2,  for M outputs whose predictors w share the kernels U."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.learning.newton_cg.constraint import SharedConstraint
from numerics.learning.summation import relative_error, rounding
from numerics.solver.cholesky import is_positive_definite
from numerics.solver.losses import Hessian, SmoothLoss
from numerics.solver.samples import pivoted_qr

_UNSEEN = 1e-13  # an eigenvalue of S(I) this far below its diagonal is rounding
_MAX_BIAS_STEPS = 60
_LONGEST_BIAS_STEP = 1.0  # in each output: within this, the curvature of the losses changes by a bounded factor
_BALANCED = 1e-13  # the bias is optimal once its gradient is this small beside the terms that add up to it


class SampleSpan:
    """Coordinates for samples x: every network's predictor w has x w = `coefficients` @ `basis`.T w.

    The `basis` is orthonormal, or None for the pixels themselves. It spans no more than the samples do, and leaves out
    what the convolution cannot see, as behind a pool. So S(G) is positive definite in it.
    """

    def __init__(self, x: Array, constraint: SharedConstraint) -> None:
        self.x = x
        self.basis: Array | None = None
        self.coefficients = x
        if len(x) < x.shape[1]:
            self.basis, triangle, _ = pivoted_qr(x.T)
            self.coefficients = np.ascontiguousarray(triangle.T)
        seen = constraint.matrix(constraint.balanced_multiplier(), self.basis)
        floor = _UNSEEN * seen.diagonal().max()
        if floor and not is_positive_definite(seen - floor * np.eye(len(seen))):
            values, vectors = np.linalg.eigh(seen)
            visible = vectors[:, values > floor]
            self.basis = self.signal(visible)
            self.coefficients = self.coefficients @ visible

    def measure(self, w: Array) -> Array:
        """Return the coordinates of the projection of w, (F, M), on the span."""
        return w if self.basis is None else self.basis.T @ w

    def signal(self, c: Array) -> Array:
        """Return the signals, (F, M), with these coordinates."""
        return c if self.basis is None else self.basis @ c

    @cached_property
    def single(self) -> NDArray[np.float32]:
        """The coefficients in single precision."""
        return self.coefficients.astype(np.float32)


class AtBias(NamedTuple):
    """The best `bias` for some predictors, the outputs `f` with it, and the loss's derivatives there."""

    bias: Array
    f: Array
    a: Array
    hessian: Hessian
    stationary: bool


class SharedProgram(NamedTuple):
    """The `ridge` is 0 for a free bias, and infinite where there is none."""

    span: SampleSpan
    constraint: SharedConstraint
    loss: SmoothLoss
    ridge: float

    @property
    def biased(self) -> bool:
        return self.ridge < math.inf

    def bias_cost(self, bias: Array) -> float:
        """Return ridge |b|^2."""
        return self.ridge * float(bias @ bias) if self.biased else 0.0

    def dual_value(self, a: Array) -> float:
        """Return the dual objective at a feasible a. With a free bias, that requires each column to add up to 0."""
        value = self.loss.dual_value(a)
        if self.ridge:
            value -= float(np.square(a.sum(axis=0)).sum()) / self.ridge
        return value

    def lower_bound(self, a: Array, bias: Array) -> float:
        """Return `dual_value` less what rounding may have added to it, where `bias` is about the optimal one."""
        lower = self.dual_value(a)
        if not self.loss.takes_labels:
            lower -= 2 * relative_error(len(a)) * float(np.vdot(np.abs(a), np.abs(self.loss.y)))
        if self.biased:
            # An error in the sum of a changes the Lagrangian by twice its product with the optimal bias.
            sum_errors = relative_error(len(a)) * np.abs(a).sum(axis=0)
            unbalanced = sum_errors if self.ridge else sum_errors + np.abs(a.sum(axis=0))
            lower -= 2 * float(unbalanced @ np.abs(bias))
        return max(lower, 0.0)

    def patch_rounding(self, a: Array) -> float:
        """Return how far rounding in z = x^T a may move B(z), in norm.

        The entries of B are not negative, so B(errors) bounds the error in B(z) entry by entry.
        """
        return float(np.linalg.norm(self.constraint.patches(rounding(self.span.x.T, a))))

    def at_best_bias(self, outputs: Array, bias: Array) -> AtBias:
        """Minimise over b by a damped Newton method from `bias`, for the `outputs` x w."""
        for _ in range(_MAX_BIAS_STEPS):
            f = outputs + bias
            a, hessian = self.loss.derivatives(f)
            if not self.biased:
                return AtBias(bias, f, a, hessian, True)
            descent = a.sum(axis=0) - self.ridge * bias
            # The second term is the effect on a of rounding in the outputs.
            sizes = (np.abs(a) + 1e-2 * hessian.diagonal_entries() * np.abs(f)).sum(axis=0)
            found = AtBias(bias, f, a, hessian, bool((np.abs(descent) <= _BALANCED * sizes).all()))
            if found.stationary:
                break
            step = np.linalg.lstsq(hessian.total() + self.ridge * np.eye(len(bias)), descent, rcond=_BALANCED)[0]
            bias = bias + step / max(1.0, float(np.abs(step).max()) / _LONGEST_BIAS_STEP)
        return found
