"""What `audit` returns, and how it prints."""

import decimal
import math
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import nn

from numerics.fit_results import Fit, SharedFit
from numerics.network import Network
from training.auditing.objective import Objective
from training.auditing.optimal_model import fewest_channels, optimal_model
from training.models.reading import Weights

_WIDTH = 88  # of the printed sentences


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Audit:
    """A model's mean `loss` and weight `decay`, and a bracket on the least that their sum can be at any width.

    Everything is in torch's own units. `model` and `channels` are found when one of them is first used or printed.
    """

    loss: float
    decay: float
    lower: float
    upper: float
    _objective: Objective
    _fit: Fit
    _dtype: torch.dtype
    _device: torch.device

    @property
    def objective(self) -> float:
        """The audited model's mean loss, plus decay / 2 times the squared norm of each of its parameters."""
        return self.loss + self.decay

    @property
    def gap(self) -> float:
        """`objective` - `lower`: the most that any training, at any width, can still gain."""
        return max(self.objective - self.lower, 0.0)

    @cached_property
    def model(self) -> nn.Module:
        """A new model of the same form, with few channels, whose objective lies in the bracket.

        It is in evaluation mode, on the audited model's device. It has that model's dtype, or float64 if rounding to
        that dtype would take it out of the bracket.
        """
        return optimal_model(self._objective, self._weights, self.upper, self._dtype, self._device)

    @property
    def channels(self) -> int:
        """The number of channels in `model`. So many suffice for the optimum, and fewer may."""
        return len(self._weights.conv)

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping, samples included, from which `theory.check_certificate` proves the bracket."""
        certificate = self._objective.certificate(self._fit, self._network)
        return certificate | {
            "lower": min(certificate["lower"], self.lower),
            "upper": max(certificate["upper"], self.upper),
        }

    @property
    def _network(self) -> Network:
        return self._fit._network if isinstance(self._fit, SharedFit) else self._fit.network()

    @cached_property
    def _weights(self) -> Weights:
        return fewest_channels(self._objective, self._network, self.upper, self.upper - self._fit.upper)

    def __repr__(self) -> str:
        problem, own = self._objective, len(self._objective.reading.layers.conv.weight)
        lower, upper = _outward(self.lower, self.upper)
        share = f", which is {100 * self.gap / self.objective:.3g}% of the objective" if self.gap else ""
        lines = [
            f"Audit of a model with {_channels(own)}, for the {problem.loss.name} loss on {len(problem.x):,} samples",
            f"  objective  {self.objective:.8g} = loss {self.loss:.4g} + weight decay {self.decay:.4g}",
            f"  optimum    between {lower:g} and {upper:g}, at any width",
            f"  gap        {self.gap:.4g}{share}",
        ]
        return "\n".join([*lines, *textwrap.wrap(" ".join(self._remarks(own)), _WIDTH)])

    def _remarks(self, own: int) -> list[str]:
        if self.objective <= self.upper:
            remarks = ["The model is optimal, to within the bracket."]
        elif own >= self.channels:
            remarks = [f"The model is wide enough to close the gap: .model does so with {_channels(self.channels)}."]
        else:
            remarks = [
                f"The model may be too narrow to close the gap: it has {_channels(own)}, and the smallest optimal "
                f"model that was found, .model, has {self.channels}."
            ]
        if self._objective.is_infimum:
            remarks.append("The convolution's bias has no decay, so the optimum is only approached as that bias grows.")
        if self._objective.reading.with_random_weights().differs_in_training():
            remarks.append(
                "Dropout, or whatever else the model does only in training mode, was switched off. Training with it "
                "minimises another objective."
            )
        return remarks


def _channels(count: int) -> str:
    return "1 channel" if count == 1 else f"{count} channels"


def _outward(lower: float, upper: float) -> tuple[decimal.Decimal, decimal.Decimal]:
    """Round a bracket outward, to two more digits than it settles."""
    digits = 2 + math.ceil(math.log10(upper / (upper - lower))) if upper > lower else 17
    return (
        decimal.Context(digits, decimal.ROUND_FLOOR).create_decimal_from_float(lower),
        decimal.Context(digits, decimal.ROUND_CEILING).create_decimal_from_float(upper),
    )
