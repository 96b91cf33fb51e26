"""A loss plus the induced norm, which is what that loss plus weight decay comes to in a wide network (Section 1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, real_array
from numerics.certificates import fit_certificate
from numerics.labels import two_classes
from numerics.learning.data import Data, checked_flag, real_targets
from numerics.learning.evaluation import solve_and_evaluate
from numerics.learning.interpolation import least_interpolant
from numerics.learning.norms import norm_of
from numerics.learning.results import Learned, learned_fields
from numerics.learning.solving import Learner, LossBracket
from numerics.learning.task import Task
from numerics.narrow.loss import least_objective
from numerics.network import Network
from numerics.norm import induced_norm
from numerics.solution import Width, checked_tolerance, solver_tolerance
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Hinge, Interpolation, Logistic, Loss, Squared
from theory.architecture import Architecture, KernelSize, Padding, Steps
from theory.certificates.problem import LossName
from theory.errors import InvalidInput

LOSSES: dict[LossName, type[Loss]] = {
    "squared": Squared,
    "logistic": Logistic,
    "hinge": Hinge,
    "interpolate": Interpolation,
}

_WEIGHT_RANGE = 1e100  # of the loss beside the norm, at unit scale: the solvers square it, and it must not overflow
_FINEST_NORM_TOL = 1e-9  # `induced_norm` can be relied on down to this tolerance


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Learned):
    """The least mean `loss` plus `penalty` times the induced norm, and a `predictor` and `bias` that attain `upper`."""

    loss: LossName
    penalty: float | None

    @property
    def norm(self) -> float:
        """The induced norm of `predictor`, to the fit's relative tolerance or 1e-9. It is the cost of `network()`.

        With too few channels for the convex optimum it is only that cost, which is above the norm.
        """
        return self._optimal.cost

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        proof = self._tree or self._wide._certificate_weights(2 * (self.penalty or 1.0))
        stated = {"loss": self.loss, "penalty": self.penalty, "channels": self.channels, **self._witnesses()}
        return fit_certificate(self._x, self._y, self._optimal, proof, **stated)

    def _search(self, channels: int, progress: Progress | None) -> Self:
        loss_of = partial(_scaled_loss, self.loss, self.penalty)
        fields, _ = least_objective(self, loss_of, channels, progress, self.penalty or 1.0)
        return replace(self, **fields)

    def _cheapest(self) -> Network:
        """Return the cheapest network of any width for `predictor`.

        Where the loss dwarfs the penalty, the objective meets its tolerance long before the solver's network is the
        cheapest for its predictor. The dual point shows whether it is, since 2 <z, w> <= norm(w).
        """
        tol = max(self._tol, _FINEST_NORM_TOL)
        if 2 * float(np.vdot(self.dual, self._w)) >= (1 - tol) * self._solver_cost:
            return self._realised()
        norm = induced_norm(self._w, self.kernel_size, channel_axis=0, tol=tol, **self.architecture.keywords)
        return norm.network() if norm.upper < self._solver_cost else self._realised()

    def _described(self) -> list[str]:
        return [*super()._described(), f"loss={self.loss!r}", f"penalty={self.penalty!r}", f"bias={self.bias:.10g}"]


@overload
def fit(
    x: ArrayLike, y: ArrayLike, kernel_size: KernelSize, *, loss: str, penalty: float | None = None, **options: Any
) -> Fit: ...
@overload
def fit(
    x: ArrayLike, y: ArrayLike, kernel_size: KernelSize, *, loss: str, penalty: Sequence[float] | Array, **options: Any
) -> list[Fit]: ...
def fit(  # type: ignore[misc]
    x: ArrayLike,
    y: ArrayLike,
    kernel_size: KernelSize,
    *,
    loss: str,
    penalty: float | Sequence[float] | Array | None = None,
    channels: int | None = None,
    bias: bool = False,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    tol: float = 1e-6,
    max_leaves: int | None = None,
    progress: Progress | None = None,
) -> Fit | list[Fit]:
    """Minimise mean_n loss(f_n, y_n) + penalty * `induced_norm(w, kernel_size)`, where f_n = <w, x_n> + b.

    `loss` is "squared", (f - y)^2; "logistic", log(1 + exp(-y f)); or "hinge", max(0, 1 - y f). The last two take
    labels as `max_margin` does. "interpolate" takes no penalty, and minimises the norm subject to f = y. b is free if
    `bias`, and else 0. A sequence of penalties gives a list of fits in its order, each solved from the last. Raises
    NotConverged unless upper - lower <= tol * upper, once every penalty has been tried. `channels` and `max_leaves` are
    those of `induced_norm`.

    >>> round(fit([[1, 0, 0, 0]], [3], 1, loss="squared", penalty=0.5).value, 4)
    5.0
    """
    name = _loss_name(loss)
    data = Data(x, channel_axis)
    penalties = _penalties(name, penalty)
    tol = checked_tolerance(tol)
    biased = checked_flag("bias", bias)
    architecture = Architecture.of(data.shape, kernel_size, padding, stride, dilation)
    targets, classes = _targets(name, y, len(data.x), biased)
    task = Task(data, targets, norm_of(architecture), biased, labelled=classes is not None)
    width = Width.checked(channels, max_leaves)
    convex_progress = width.convex_progress(architecture, progress)

    def finished(found: LossBracket, penalty: float | None) -> Fit:
        fields = learned_fields(task, found, architecture, tol, penalty or 1.0)
        wide = Fit(**fields, classes=classes, loss=name, penalty=penalty, _max_leaves=width.max_leaves)
        return wide._with_channels(width.channels, progress)

    fits: dict[float | None, Fit] = {}
    if penalties is None:
        fits[None] = finished(least_interpolant(task, solver_tolerance(tol), convex_progress), None)
    else:
        learner = Learner(task.rows, task.norm, biased, convex_progress)
        for each in sorted(set(penalties.ravel().tolist()), reverse=True):
            scaled_loss = _scaled_loss(name, each, task)
            found = solve_and_evaluate(task, scaled_loss, partial(learner.solve, scaled_loss), solver_tolerance(tol))
            fits[each] = finished(found, each)

    result: Fit | list[Fit]
    if penalties is not None and penalties.ndim:
        result = [fits[each] for each in penalties.tolist()]
    else:
        (result,) = fits.values()
    for each_fit in fits.values():
        each_fit._require_gap(result)
    return result


def _loss_name(loss: object) -> LossName:
    for name in LOSSES:
        if isinstance(loss, str) and loss.lower() == name:
            return name
    raise InvalidInput(f"loss={loss!r} is not known; choose from {', '.join(LOSSES)}")


def _penalties(loss: LossName, penalty: ArrayLike | None) -> Array | None:
    if loss == "interpolate":
        if penalty is not None:
            raise InvalidInput(f'penalty={penalty!r} has no meaning with loss="interpolate"; leave it out')
        return None
    if penalty is None:
        raise InvalidInput(f'loss="{loss}" needs a weight for the norm: give a positive penalty, as in penalty=0.01')
    penalties = real_array("penalty", penalty)
    if penalties.ndim > 1 or isinstance(penalty, bool):
        raise InvalidInput(f"penalty={penalty!r} must be a number or a sequence of numbers")
    if penalties.min() <= 0:
        limit = 'loss="interpolate"' if loss == "squared" else "the max-margin predictor"
        raise InvalidInput(f"penalty={penalties.min():g} must be positive; its limit at 0 is {limit}")
    return penalties


def _targets(loss: LossName, y: ArrayLike, samples: int, biased: bool) -> tuple[Array, tuple[Any, Any] | None]:
    """Return real targets and None, or the signs of labels and their two classes."""
    if not LOSSES[loss].takes_labels:
        return real_targets(y, samples), None
    try:
        signs, classes = two_classes(y, samples)
    except InvalidInput as error:
        raise InvalidInput(f'loss="{loss}" takes the labels of two classes, but {error}') from None
    if loss == "logistic" and biased and signs.min() == signs.max():
        raise InvalidInput('y has one class only, so with a bias loss="logistic" falls for ever and has no minimiser')
    return signs, classes


def _scaled_loss(name: LossName, penalty: float | None, task: Task) -> Loss:
    """Return the summed loss in the solvers' units, with its weight beside a norm of weight 1."""
    if penalty is None:
        return LOSSES[name](task.targets)
    weight = task.scale * task.unit / len(task.rows) / penalty
    if not 1 / _WEIGHT_RANGE < weight < _WEIGHT_RANGE:
        raise InvalidInput(f"penalty={penalty:g} is out of all proportion to the size of the data; rescale one of them")
    return LOSSES[name](task.targets, weight)
