"""Torch's three losses, with the targets and weights of the samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import nn

from numerics.arrays import Array, real_array
from numerics.learning.arguments import checked_sample_weights
from theory.errors import InvalidInput

_MODULES = {"cross_entropy": nn.CrossEntropyLoss, "logistic": nn.BCEWithLogitsLoss, "squared": nn.MSELoss}


@dataclass(frozen=True, eq=False)
class TorchLoss:
    """A loss by `name`. `targets` has a class for each sample, or else is (N, M), and `weights` is (N,) or None."""

    name: str
    targets: Array
    weights: Array | None
    outputs: int

    def mean(self, outputs: Array) -> float:
        """Return what torch computes for these outputs, (N, M)."""
        targets = torch.from_numpy(self.targets.copy())
        module = _MODULES[self.name](reduction="none")
        terms = module(torch.from_numpy(outputs), targets.long() if self.name == "cross_entropy" else targets)
        weights = None if self.weights is None else self.weights / self.weights.max()
        return float(np.average(terms.numpy().reshape(len(outputs), -1).mean(axis=1), weights=weights))

    def for_fit(self) -> dict[str, Any]:
        """Return the keywords of `numerics.fit` for the same loss."""
        keywords: dict[str, Any] = {"loss": self.name, "sample_weight": self.weights}
        if self.name == "cross_entropy":
            return keywords | {"y": self.targets.astype(int), "classes": range(self.outputs)}
        return keywords | {"y": 2 * self.targets - 1 if self.name == "logistic" else self.targets}


def read_loss(
    loss: str | nn.Module, y: ArrayLike, sample_weight: ArrayLike | None, samples: int, outputs: int
) -> TorchLoss:
    """Return the loss of a model with so many outputs, or raise InvalidInput where torch's would be another."""
    name, targets = _name(loss), real_array("y", y)
    kept, positive = checked_sample_weights(sample_weight, samples)
    weights = np.zeros(samples)
    weights[kept] = 1.0 if positive is None else positive
    if name == "cross_entropy":
        ignored = targets == loss.ignore_index if isinstance(loss, nn.CrossEntropyLoss) else False
        targets = _classes(np.where(ignored, 0, targets), samples, outputs)
        if isinstance(loss, nn.CrossEntropyLoss):
            weights *= _class_weights(loss, outputs, np.ndim(y))[targets.astype(int)]
            weights[np.reshape(ignored, (samples, -1)).any(axis=1)] = 0
    else:
        if targets.shape != (samples, outputs) and (targets.shape, outputs) != ((samples,), 1):
            raise InvalidInput(f"y has shape {targets.shape}; the model's outputs on x have shape {samples, outputs}")
        targets = targets.reshape(samples, outputs)
        if name == "logistic" and not np.isin(targets, (0, 1)).all():
            raise InvalidInput('with loss="logistic", each entry of y must be 0 or 1, as for BCEWithLogitsLoss')
    return TorchLoss(name, targets, None if (weights == 1).all() else weights, outputs)


def _name(loss: object) -> str:
    if isinstance(loss, str) and loss.lower() in _MODULES:
        return loss.lower()
    for name, module in _MODULES.items():
        if type(loss) is module:
            defaults = {"reduction": "mean", "label_smoothing": 0.0, "pos_weight": None}
            for option, default in (defaults if name == "cross_entropy" else defaults | {"weight": None}).items():
                value = getattr(loss, option, default)
                if isinstance(value, torch.Tensor) or value != default:
                    raise InvalidInput(f"{module.__name__} must have {option}={default!r} to be audited")
            return name
    choices = ", ".join(f'"{name}" or nn.{module.__name__}()' for name, module in _MODULES.items())
    raise InvalidInput(f"loss={loss!r} is not known; choose from {choices}")


def _classes(targets: Array, samples: int, outputs: int) -> Array:
    """Return the class of each sample, from its number or from a row that is 1 there and 0 elsewhere."""
    if outputs == 1:
        raise InvalidInput('loss="cross_entropy" needs an output for each class; with one output, use "logistic"')
    if targets.shape == (samples, outputs):
        if not np.isin(targets, (0, 1)).all() or (targets.sum(axis=1) != 1).any():
            raise InvalidInput("y holds class probabilities; give each sample one class")
        return np.asarray(targets.argmax(axis=1), dtype=np.float64)
    if targets.shape not in ((samples,), (samples, 1)):
        raise InvalidInput(f"y has shape {targets.shape}; it needs a class for each of the {samples} samples in x")
    classes = targets.ravel()
    unknown = np.flatnonzero(~np.isin(classes, np.arange(outputs)))
    if len(unknown):
        first = unknown[0]
        raise InvalidInput(f"y[{first}] is {classes[first]:g}; the model's outputs are the classes 0 to {outputs - 1}")
    return classes


def _class_weights(loss: nn.CrossEntropyLoss, outputs: int, target_axes: int) -> Array:
    if loss.weight is None:
        return np.ones(outputs)
    weights = real_array("the loss's weight", loss.weight)
    if weights.shape != (outputs,) or weights.min() < 0:
        raise InvalidInput(f"the loss's weight needs a number, 0 or more, for each of the {outputs} classes")
    if target_axes > 1:  # for rows of probabilities, torch divides by the count of the samples and not by their weight
        raise InvalidInput("with class weights, y must hold the number of each sample's class")
    return weights
