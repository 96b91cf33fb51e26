"""Max-margin predictors: the least norm subject to y_n (<w, x_n> + b) >= 1 for all n (Section 5, Appendix E.3)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, frozen
from numerics.certificates import margin_certificate
from numerics.labels import two_classes
from numerics.learning.data import Data, checked_flag
from numerics.learning.evaluation import solve_and_evaluate
from numerics.learning.norms import GroupNorm, norm_of
from numerics.learning.results import Learned, callers_bracket, learned_fields
from numerics.learning.solving import LossBracket
from numerics.learning.task import Task
from numerics.learning.working_set import widest_margin
from numerics.narrow.loss import least_objective
from numerics.solution import Bracketed, Width, checked_tolerance, solver_tolerance
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Margin
from theory.architecture import Architecture, Indices, KernelSize, Padding, Pool, Shape, Steps

# The solver goes at least this far, whatever the tolerance, so that support vectors stand apart from the rest.
_SUPPORT_GAP = 1e-6


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MaxMargin(Learned):
    """The least induced norm of a predictor with margins of at least 1, and a `predictor` that attains `upper`.

    `support` holds the indices, ascending, of the samples whose margin constraints bind.
    """

    support: Indices

    @property
    def alpha(self) -> Array:
        """The multiplier of each sample's constraint. They add up to `lower`, and sum_n alpha_n y_n x_n = 2 `dual`.

        With too few channels for the convex optimum they are the best network's, and add up to about `upper`.
        """
        return frozen(2 * np.abs(self._dual_variables))

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        proof = self._tree or self._wide._certificate_weights(1.0) * self._y
        return margin_certificate(self._x, self._y, self._optimal, proof, channels=self.channels, **self._witnesses())

    def _search(self, channels: int, progress: Progress | None) -> Self:
        fields, found = least_objective(self, lambda task: Margin(task.targets), channels, progress)
        return replace(self, **fields, support=found.primal.support)

    def _described(self) -> list[str]:
        return [*super()._described(), f"support={len(self.support)} of {len(self._y)} samples"]


@dataclass(frozen=True, eq=False, repr=False)
class BaselineMargin(Bracketed):
    """A max-margin predictor for a norm that the paper compares with. Its other members are as in `MaxMargin`."""

    support: Indices
    classes: tuple[Any, Any]


def max_margin(
    x: ArrayLike,
    y: ArrayLike,
    kernel_size: KernelSize,
    *,
    channels: int | None = None,
    bias: bool = False,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
    max_leaves: int | None = None,
    progress: Progress | None = None,
) -> MaxMargin:
    """Minimise `induced_norm(w, kernel_size)` subject to y_n (<w, x_n> + b) >= 1, where b is free if `bias` and else 0.

    x[n] is a sample, and `channel_axis` is an axis of x. y takes two values, of which the larger number or the later
    word stands for +1; labels that are all +1 or all -1 are taken as they are. The predictor has a sample's shape, and
    its least margin is 1 to rounding. Raises NotSeparable, with a witness, if no such w exists, and NotConverged unless
    upper - lower <= tol * upper. `channels` and `max_leaves` are those of `induced_norm`.

    >>> round(max_margin([[1, 0, 0, 0], [0, 0, -1, 0]], [1, 0], 1).value ** 2, 3)
    32.0
    """
    data = Data(x, channel_axis)
    labels = two_classes(y, len(data.x))
    architecture = Architecture.of(data.shape, kernel_size, padding, stride, dilation, pool)
    task = Task(data, labels.signs, norm_of(architecture), checked_flag("bias", bias), labelled=True)
    width = Width.checked(channels, max_leaves)
    found = _solve(task, tol, width.convex_progress(architecture, progress))
    fields = learned_fields(task, found, architecture, tol)
    wide = MaxMargin(**fields, classes=labels.classes, support=found.primal.support, _max_leaves=width.max_leaves)
    result = wide._with_channels(width.channels, progress)
    result._require_gap(result)
    return result


def l2_margin(x: ArrayLike, y: ArrayLike, *, channel_axis: int | None = None, tol: float = 1e-6) -> BaselineMargin:
    """Minimise 2 sqrt(D) |w|_2 under the margin constraints: the hard-margin SVM without a bias.

    With one input channel this is `max_margin` at K = 1. With several it is not, as K = 1 gives the nuclear norm.
    """
    return _baseline(Data(x, channel_axis), y, (0, 1), tol)


def fourier_l1_margin(
    x: ArrayLike, y: ArrayLike, *, channel_axis: int | None = None, tol: float = 1e-6
) -> BaselineMargin:
    """Minimise 2 sum_{r,d} |w^[r, d]| under the margin constraints.

    With one input channel this is `max_margin` at K = D. With several it is not, as K = D gives the l_{2,1} norm.
    """
    return _baseline(Data(x, channel_axis), y, (), tol)


def _solve(task: Task, tol: float, progress: Progress | None) -> LossBracket:
    def solve(aim: float) -> LossBracket:
        return widest_margin(task, min(aim, _SUPPORT_GAP), progress)

    return solve_and_evaluate(task, Margin(task.targets), solve, solver_tolerance(checked_tolerance(tol)))


def _baseline(data: Data, y: ArrayLike, axes: Shape, tol: float) -> BaselineMargin:
    labels = two_classes(y, len(data.x))
    task = Task(data, labels.signs, GroupNorm(data.shape, axes), False, labelled=True)
    found = _solve(task, tol, None)
    lower, upper = callers_bracket(task, found, tol)
    predictor = data.arranged(task.predictor(found.primal.predictor))
    return BaselineMargin(lower, upper, predictor, found.primal.support, labels.classes)
