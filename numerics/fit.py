"""A loss plus the induced norm, which is what that loss plus weight decay comes to in a wide network (Section 1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, KernelSize, binary_scale, real_array
from numerics.certificates import fit_certificate
from numerics.labels import signed_labels
from numerics.learning.data import Data, checked_flag, real_targets
from numerics.learning.norms import norm_of
from numerics.learning.results import Learned, Task
from numerics.learning.solving import Learner, least_interpolant
from numerics.solution import checked_tolerance, solver_tolerance
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Hinge, Interpolation, Logistic, Loss, Squared
from theory.architecture import Architecture, Padding, Steps
from theory.certificates.problem import LossName
from theory.errors import InvalidInput

LOSSES: dict[LossName, type[Loss]] = {
    "squared": Squared,
    "logistic": Logistic,
    "hinge": Hinge,
    "interpolate": Interpolation,
}

_WEIGHT_RANGE = 1e100  # of the loss beside the norm, at unit scale: the solvers square it, and it must not overflow


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Learned):
    """The least mean `loss` plus `penalty` times the induced norm, and a `predictor` and `bias` that attain `upper`."""

    loss: LossName
    penalty: float | None

    @property
    def norm(self) -> float:
        """The cost of the network that attains `upper`, which is the induced norm of `predictor` to within the gap."""
        return self._norm

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        factor, sizes = 2 * (self.penalty or 1.0), np.abs(self._weights)
        walled = np.minimum(sizes, np.abs(1 / (factor * len(sizes)) - sizes))
        weights = self._exact_weights(walled if LOSSES[self.loss].walls else np.full_like(sizes, sizes.max()), factor)
        stated = {"loss": self.loss, "penalty": self.penalty, **self._witnesses()}
        return fit_certificate(self._x, self._y, self.network(), weights, **stated)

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
    bias: bool = False,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    tol: float = 1e-6,
    progress: Progress | None = None,
) -> Fit | list[Fit]:
    """Minimise mean_n loss(f_n, y_n) + penalty * `induced_norm(w, kernel_size)`, where f_n = <w, x_n> + b.

    `loss` is "squared", (f - y)^2; "logistic", log(1 + exp(-y f)); or "hinge", max(0, 1 - y f). The last two take
    labels as `max_margin` does. "interpolate" takes no penalty, and minimises the norm subject to f = y. b is free if
    `bias`, and else 0. A sequence of penalties gives a list of fits in its order, each solved from the last. Raises
    NotConverged unless upper - lower <= tol * upper.

    >>> round(fit([[1, 0, 0, 0]], [3], 1, loss="squared", penalty=0.5).value, 4)
    5.0
    """
    name, data = _loss_name(loss), Data(x, channel_axis)
    penalties, tol = _penalties(name, penalty), checked_tolerance(tol)
    architecture = Architecture.of(data.shape, kernel_size, padding, stride, dilation)
    task = Task(data, norm_of(architecture), checked_flag("bias", bias))
    targets = _targets(name, y, len(data.x), task.biased)
    # A bias absorbs a shift of real targets, so one that dwarfs their spread costs no digits.
    shift = float(np.median(targets)) if task.biased and not LOSSES[name].walls else 0.0
    unit = binary_scale(targets - shift)
    scaled, settings = (targets - shift) / unit, (task.norm, task.biased, solver_tolerance(tol), progress)

    def solved(weight: float | None) -> Fit:
        if weight is None:
            found = least_interpolant(task.rows, scaled, *settings)
        else:
            found = learner.solve(LOSSES[name](scaled, _loss_weight(weight, task.scale * unit / len(scaled))))
        members = task.members(found, architecture, targets, tol, unit, weight or 1.0)
        return Fit(**{**members, "bias": members["bias"] + shift}, loss=name, penalty=weight)

    if penalties is None:
        return solved(None)
    learner = Learner(task.rows, *settings)
    fits = {weight: solved(weight) for weight in sorted(set(penalties.ravel().tolist()), reverse=True)}
    return [fits[weight] for weight in penalties.tolist()] if penalties.ndim else fits[float(penalties)]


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


def _targets(loss: LossName, y: ArrayLike, samples: int, biased: bool) -> Array:
    if not LOSSES[loss].walls:
        return real_targets(y, samples)
    try:
        labels = signed_labels(y, samples)
    except InvalidInput as error:
        raise InvalidInput(f'loss="{loss}" takes the labels of two classes, but {error}') from None
    if loss == "logistic" and biased and labels.min() == labels.max():
        raise InvalidInput('y has one class only, so with a bias loss="logistic" falls for ever and has no minimiser')
    return labels


def _loss_weight(penalty: float, scale: float) -> float:
    """Return the weight of the summed loss beside a norm of weight 1, for data that were divided by `scale`."""
    if not 1 / _WEIGHT_RANGE < scale / penalty < _WEIGHT_RANGE:
        raise InvalidInput(f"penalty={penalty:g} is out of all proportion to the size of the data; rescale one of them")
    return scale / penalty
