"""`fit`'s loss, penalties, targets and sample weights, checked."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, real_array
from numerics.labels import present_labels, several_classes, two_classes
from numerics.solver.losses import LOSSES
from theory.architecture import Indices
from theory.errors import InvalidInput

_WEIGHT_RANGE = 1e100  # of the sample weights: the solvers divide by them


class Biases(NamedTuple):
    """Whether the `linear` layer has a bias, the `penalty` on it, and whether the convolution has one."""

    linear: bool
    penalty: float
    conv: bool

    @property
    def free(self) -> bool:
        """Whether there is a bias that costs nothing."""
        return self.linear and not self.penalty


class Targets(NamedTuple):
    """Real targets, signs, or rows with a 1 at the true class: (N,) for one output, and (N, M) for several."""

    y: Array
    classes: tuple[Any, ...] | None

    @property
    def outputs(self) -> int | None:
        return self.y.shape[1] if self.y.ndim == 2 else None


def checked_loss(loss: object) -> str:
    """Return the name of a known loss, in lower case."""
    if isinstance(loss, str) and loss.lower() in LOSSES:
        return loss.lower()
    raise InvalidInput(f"loss={loss!r} is not known; choose from {', '.join(LOSSES)}")


def checked_penalties(loss: str, penalty: ArrayLike | None) -> Array | None:
    """Return one positive penalty or a vector of them, or None for interpolation."""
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


def checked_bias_penalty(bias_penalty: float, biased: bool) -> float:
    """Return a number that is 0, or positive for a bias that exists."""
    value = real_array("bias_penalty", bias_penalty)
    if value.ndim or value < 0 or isinstance(bias_penalty, bool):
        raise InvalidInput(f"bias_penalty={bias_penalty!r} must be one number, 0 or more")
    if value and not biased:
        raise InvalidInput(f"bias_penalty={bias_penalty!r} needs a bias to penalise; add bias=True")
    return float(value)


def checked_sample_weights(sample_weight: ArrayLike | None, samples: int) -> tuple[Indices, Array | None]:
    """Return the samples whose weight is not 0, and their weights, which are None if the caller gave none."""
    if sample_weight is None:
        return np.arange(samples), None
    weights = real_array("sample_weight", sample_weight)
    if weights.shape not in ((), (samples,)):
        raise InvalidInput(f"sample_weight has shape {weights.shape}; it needs a number for each of {samples} samples")
    weights = np.broadcast_to(weights, samples)
    if weights.min() < 0:
        raise InvalidInput(f"sample_weight[{weights.argmin()}] is {weights.min():g}; no weight may be negative")
    kept = np.flatnonzero(weights)
    if not len(kept):
        raise InvalidInput("sample_weight is zero for every sample; at least one weight must be positive")
    if weights[kept].min() < weights.max() / _WEIGHT_RANGE:
        raise InvalidInput(f"sample_weight spans more than a factor of {_WEIGHT_RANGE:g}; set the least weights to 0")
    return kept, weights[kept]


def checked_targets(loss: str, y: ArrayLike, samples: int, classes: Sequence[Any] | None) -> Targets:
    """Return y in the form that the loss takes."""
    if loss == "cross_entropy":
        numbers, names = several_classes(y, samples, classes)
        return Targets(np.equal.outer(numbers, np.arange(len(names))).astype(np.float64), names)
    if classes is not None:
        raise InvalidInput(f'classes is for loss="cross_entropy", and the loss is "{loss}"; leave it out')
    if not LOSSES[loss].takes_labels:
        targets = real_array("y", y)
        return Targets(targets.reshape(_shape(targets.shape, samples, "target")), None)
    try:
        labels = present_labels(y)
        shape = _shape(labels.shape, samples, "label")
        signs, names = two_classes(labels.ravel(), labels.size)
    except InvalidInput as error:
        raise InvalidInput(f'loss="{loss}" takes the labels of two classes, but {error}') from None
    return Targets(signs.reshape(shape), names)


def require_minimiser(loss: str, targets: Targets) -> None:
    """Raise InvalidInput if a free bias can lower the loss for ever, since some class has no sample."""
    y = targets.y
    if loss == "logistic" and (y.min(axis=0) == y.max(axis=0)).any():
        subject = "y" if y.ndim == 1 else f"column {int((y.min(axis=0) == y.max(axis=0)).argmax())} of y"
        raise InvalidInput(
            f'{subject} has one class only, so with a free bias loss="logistic" falls for ever and has no minimiser'
        )
    if loss == "cross_entropy" and not y.any(axis=0).all():
        assert targets.classes is not None
        absent = targets.classes[int(y.any(axis=0).argmin())]
        raise InvalidInput(
            f'the class {absent!r} has no sample of positive weight, so with a free bias loss="cross_entropy" falls '
            "for ever and has no minimiser"
        )


def _shape(shape: tuple[int, ...], samples: int, what: str) -> tuple[int, ...]:
    """Return (N,) for one output, which a single column also is, and otherwise (N, M)."""
    if len(shape) not in (1, 2) or shape[0] != samples:
        raise InvalidInput(
            f"y has shape {shape}; it needs one {what} for each of the {samples} samples in x, or a row of them"
        )
    return shape[:1] if shape[1:] == (1,) else shape
