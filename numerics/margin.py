"""Max-margin predictors: the least norm subject to y_n <w, x_n> >= 1 for every sample (Section 5, Appendix E.3)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numerics.arrays import Array, KernelSize, Shape, binary_scale, channels_first, kernel_shape, real_array
from numerics.certificates import margin_certificate
from numerics.circulant.constraints import Constraint, GroupConstraint, PairT, PatchConstraint
from numerics.circulant.frequencies import Frequencies
from numerics.circulant.lags import Lags
from numerics.circulant.limits import checked_tolerance, newton_routes
from numerics.circulant.margin_program import BATCH, solve_margin
from numerics.closed_forms import full_kernel_optimum
from numerics.errors import NotSeparable
from numerics.solution import Bracketed, Solution, solver_tolerance, widened
from numerics.solver.interior_point import Progress
from numerics.threads import threads_for
from theory.errors import InvalidInput

# The solver goes at least this far, whatever the tolerance, so that support vectors stand apart from the rest.
_SUPPORT_GAP = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class MaxMargin(Solution):
    """The least induced norm of a predictor with margins of at least 1, and a `predictor` that attains `upper`.

    `support` holds the indices, ascending, of the samples whose margin constraints bind.
    """

    support: NDArray[np.intp]
    _x: Array
    _y: Array
    _alpha: Array

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        return margin_certificate(self._x, self._y, self.network(), self._alpha, self.lower)

    def _described(self) -> list[str]:
        return [*super()._described(), f"support={len(self.support)} of {len(self._y)} samples"]


@dataclass(frozen=True, eq=False, repr=False)
class BaselineMargin(Bracketed):
    """A max-margin predictor for a norm that the paper compares with. `support` is as in `MaxMargin`."""

    support: NDArray[np.intp]


def max_margin(
    x: ArrayLike,
    y: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    tol: float = 1e-6,
    progress: Progress | None = None,
) -> MaxMargin:
    """Minimise `induced_norm(w, kernel_size)` subject to y_n <w, x_n> >= 1 for all n.

    x[n] is a sample, and `channel_axis` is an axis of x. y takes two values, of which the larger stands for +1; labels
    that are all +1 or all -1 are taken as they are. The predictor has a sample's shape, and its least margin is 1 to
    rounding. Raises NotSeparable if no such w exists, and NotConverged unless upper - lower <= tol * upper.

    >>> round(max_margin([[1, 0, 0, 0], [0, 0, -1, 0]], [1, 0], 1).value ** 2, 3)
    32.0
    """
    data = _Data(x, y, channel_axis)
    kernel, tol = kernel_shape(kernel_size, data.shape[1:]), checked_tolerance(tol)
    found: _Solved[Any]
    if kernel == data.shape[1:]:  # Theorem 12: the constraint splits into one for each frequency
        found = _Solved(data, [data.groups(1 / data.frequencies.weight**2, (0,))], tol, progress)
        kernels = full_kernel_optimum(found.w / binary_scale(found.w)).conv
    else:
        routes = newton_routes(data.shape, kernel, min(len(data.y), BATCH))
        lags = Lags(data.frequencies, kernel, data.shape[0])
        found = _Solved(data, [PatchConstraint(lags, in_lags=route == "lags") for route in routes], tol, progress)
        kernels = found.pair.root.T.reshape(-1, data.shape[0], *kernel)
    witnesses = (found.dual, kernels, data.predictor_axis, found.support, data.x, data.y, found.alpha)
    return MaxMargin(found.lower, found.upper, found.predictor, kernel, *witnesses)


def l2_margin(x: ArrayLike, y: ArrayLike, *, channel_axis: int | None = None, tol: float = 1e-6) -> BaselineMargin:
    """Minimise 2 sqrt(D) |w|_2 under the margin constraints: the hard-margin SVM without a bias.

    With one input channel this is `max_margin` at K = 1. With several it is not, as K = 1 gives the nuclear norm.
    """
    data = _Data(x, y, channel_axis)
    return _baseline(data, data.groups(1 / data.frequencies.pixels, (0, 1)), tol)


def fourier_l1_margin(
    x: ArrayLike, y: ArrayLike, *, channel_axis: int | None = None, tol: float = 1e-6
) -> BaselineMargin:
    """Minimise 2 sum_{r,d} |w^[r, d]| under the margin constraints.

    With one input channel this is `max_margin` at K = D. With several it is not, as K = D gives the l_{2,1} norm.
    """
    data = _Data(x, y, channel_axis)
    return _baseline(data, data.groups(1 / data.frequencies.weight**2, ()), tol)


def signed_labels(y: ArrayLike, samples: int) -> Array:
    """Return one label for each sample as +1, for the larger of the two values, or -1."""
    labels = np.asarray(y.detach().cpu().double() if hasattr(y, "detach") else y)
    if labels.shape not in ((samples,), (samples, 1)):
        raise InvalidInput(f"y has shape {labels.shape}; it needs one label for each of the {samples} samples in x")
    labels = labels.ravel()
    if labels.dtype.kind not in "USbiu" and not all(isinstance(label, str) for label in labels):
        labels = real_array("y", labels)
    values = np.unique(labels)
    if len(values) == 2:
        return np.where(labels == values[1], 1.0, -1.0)
    if values.tolist() in ([1], [-1]):
        return labels.astype(np.float64)
    shown = ", ".join(map(repr, values[:5].tolist())) + ", ..." * (len(values) > 5)
    raise InvalidInput(f"y has {len(values)} distinct value(s) ({shown}); give two, or only +1, or only -1")


class _Data:
    """Checked samples (N, R, *spatial) and labels, and the same problem with signed samples of unit length."""

    def __init__(self, x: ArrayLike, y: ArrayLike, channel_axis: int | None) -> None:
        given = real_array("x", x)
        self.x = channels_first("x", given, channel_axis, batch_axes=1)
        self.y, self.shape = signed_labels(y, len(given)), self.x.shape[1:]
        self.predictor_axis = None if channel_axis is None else channel_axis % given.ndim - 1
        self.frequencies = Frequencies(self.shape[1:])
        flat = self.x.reshape(len(given), -1)
        peaks = np.abs(flat).max(axis=1)
        if not peaks.all():
            raise NotSeparable(f"the data cannot be separated: sample {peaks.argmin()} is zero, and so is its margin")
        flat = flat / peaks[:, None]
        lengths = np.linalg.norm(flat, axis=1)
        self.unit_samples = (flat * (self.y / lengths)[:, None]).reshape(self.x.shape)
        self.scale = float(peaks.min())
        self.needed = np.maximum(self.scale / peaks / lengths, np.finfo(float).tiny ** 0.25)

    def groups(self, weight: Array | float, axes: Shape) -> GroupConstraint:
        return GroupConstraint(weight, (self.shape[0], self.frequencies.count), axes)


class _Solved(Generic[PairT]):
    """The solver's answer, at the caller's scale and in the signal domain."""

    def __init__(
        self, data: _Data, constraints: Sequence[Constraint[PairT]], tol: float, progress: Progress | None
    ) -> None:
        frequencies, aim = data.frequencies, min(_SUPPORT_GAP, 0.9 * solver_tolerance(tol))
        samples = frequencies.analyse(data.unit_samples)
        with threads_for(len(constraints[0].identity)):
            bracket, working = solve_margin(constraints, samples, data.needed, aim, progress)
        below, above = bracket.below, bracket.above
        w = frequencies.synthesise(above.predictor)
        margins = np.tensordot(data.unit_samples, w, w.ndim) / data.needed
        margin = float(margins.min())
        upper = above.upper * above.margin / margin if min(margin, above.margin) > 0 else math.inf
        self.lower, self.upper = widened(below.lower, upper, 1 / data.scale, tol)
        self.w = w / margin / data.scale
        self.predictor = self.w[0] if data.predictor_axis is None else np.moveaxis(self.w, 0, data.predictor_axis)
        self.pair, self.dual = above.point.pair, frequencies.synthesise(below.dual)
        self.alpha = np.zeros(len(data.y))
        self.alpha[working] = below.alpha * below.samples.b
        # On the central path a sample's share of the dual weight, times its relative slack, is about the gap.
        share, slack = bracket.last.alpha * above.samples.b, margins[working] / margin - 1
        self.support = working[share / share.max() > slack]


def _baseline(data: _Data, constraint: GroupConstraint, tol: float) -> BaselineMargin:
    found = _Solved(data, [constraint], checked_tolerance(tol), None)
    return BaselineMargin(found.lower, found.upper, found.predictor, found.support)
