"""The two kinds of gradient descent on the loss mean(exp(-y f(x))).

`step` changes tensors in place and reads no value on the host, so a CUDA graph can replay it.
"""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from training.engine.batched import Batched
from training.engine.graphs import Repeater
from training.engine.settings import Settings

# Armijo's test: a step must achieve this share of the decrease that the gradient predicts. With a tenth in place of a
# half, the steps stay close to unstable, and end several times further from the optimum.
SUFFICIENT_DECREASE = 0.5
GROWTH = 1.05  # the factor on the step size after a step that passes
SHRINKAGE = 0.5  # the factor on the step size after a step that fails
# Scaling separating weights up always lowers the loss, so the test alone would let a huge step through.
LARGEST_RELATIVE_STEP = 0.02

# A CPU takes the trials in blocks whose hidden layers have about this size, and so stay in its cache.
CACHED_ENTRIES = 450_000


class Descent(ABC):
    """The trials that are still running: their coordinates, and the count of epochs."""

    def __init__(
        self, network: Batched, samples: int, coordinates: list[Tensor], settings: Settings, repeat: Repeater
    ) -> None:
        size = settings.batch_size or samples
        self.objectives = [network.objective(slice(start, start + size)) for start in range(0, samples, size)]
        self.settings = settings
        self.coordinates = coordinates
        self.epoch = 0
        self.repeat = repeat

    @abstractmethod
    def step(self) -> None:
        """Take every trial through one epoch."""

    def advance(self, end: int) -> None:
        """Step until `end` epochs are done."""
        self.repeat(self.step, end - self.epoch)
        self.epoch = end

    def exponents(self) -> Tensor:
        """Return -y_n f(x_n) for all samples, of shape (trials, N)."""
        return torch.cat([objective(self.coordinates)[0] for objective in self.objectives], dim=1)

    def keep(self, rows: Tensor) -> None:
        """Go on with these trials only."""
        self.coordinates = [tensor[rows] for tensor in self.coordinates]
        self.repeat.forget()


class ScheduledDescent(Descent):
    """The paper's protocol: mini-batches in order, with torch.optim.SGD's momentum, reset at each change of rate."""

    def __init__(
        self, network: Batched, samples: int, coordinates: list[Tensor], settings: Settings, repeat: Repeater
    ) -> None:
        super().__init__(network, samples, coordinates, settings, repeat)
        self.velocities = [torch.zeros_like(tensor) for tensor in coordinates]
        self.rate = 0.0
        hidden = network.hidden_entries(min(samples, settings.batch_size or samples))
        self.trials_per_block = len(coordinates[0])
        if hidden and coordinates[0].is_cpu:
            self.trials_per_block = max(1, CACHED_ENTRIES // hidden)

    def step(self) -> None:
        for start in range(0, len(self.coordinates[0]), self.trials_per_block):
            trials = slice(start, start + self.trials_per_block)
            self._epoch([tensor[trials] for tensor in self.coordinates], [tensor[trials] for tensor in self.velocities])

    def _epoch(self, coordinates: list[Tensor], velocities: list[Tensor]) -> None:
        for objective in self.objectives:
            exponents, pullback = objective(coordinates)
            gradients = pullback(exponents.exp_().div_(exponents.shape[1]))
            for tensor, velocity, gradient in zip(coordinates, velocities, gradients, strict=True):
                torch.add(gradient, velocity, alpha=self.settings.momentum, out=velocity)
                tensor.sub_(velocity, alpha=self.rate)

    def advance(self, end: int) -> None:
        for start, rate in self.settings.learning_rates:
            if self.epoch <= start < end:
                super().advance(start)
                self.rate = rate
                for velocity in self.velocities:
                    velocity.zero_()
                self.repeat.forget()
        super().advance(end)

    def keep(self, rows: Tensor) -> None:
        super().keep(rows)
        self.velocities = [tensor[rows] for tensor in self.velocities]


class NormalisedDescent(Descent):
    """Full-batch steps along grad(L)/L = grad(log L), which a softmax gives long after L itself has underflowed.

    Each trial has its own step size. A step that fails Armijo's test on log L is undone and halves that size;
    one that passes lengthens it. So the loss never rises by more than rounding.
    """

    def __init__(
        self, network: Batched, samples: int, coordinates: list[Tensor], settings: Settings, repeat: Repeater
    ) -> None:
        super().__init__(network, samples, coordinates, settings, repeat)
        self.log_loss, self.gradients = self._evaluate(coordinates)
        self.rate = torch.full_like(self.log_loss, math.inf)
        # From a tiny start, the first steps change log L by less than its own rounding error.
        self.rounding = 64 * torch.finfo(self.rate.dtype).eps

    def _evaluate(self, coordinates: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Return log L and its gradient, for each trial."""
        exponents, pullback = self.objectives[0](coordinates)
        softmax = exponents.softmax(1)
        # The softmax's largest entry is exp(largest exponent) / (N L), which spares a second pass of exponentials.
        log_loss = exponents.amax(1) - softmax.amax(1).mul_(softmax.shape[1]).log_()
        return log_loss, pullback(softmax)

    def step(self) -> None:
        # The candidate: a step along the gradient, no longer than a fixed share of the weights.
        slope = squared_norm(self.gradients)
        longest = LARGEST_RELATIVE_STEP * (squared_norm(self.coordinates) / slope).sqrt()
        torch.minimum(self.rate, longest, out=self.rate)
        candidates = [
            torch.addcmul(tensor, gradient, _by_trial(self.rate, gradient), value=-1)
            for tensor, gradient in zip(self.coordinates, self.gradients, strict=True)
        ]

        # Armijo's test. A trial that has reached its target stays where it is.
        new_log_loss, gradients = self._evaluate(candidates)
        accepted = new_log_loss <= self.log_loss - SUFFICIENT_DECREASE * self.rate * slope + self.rounding
        accepted &= self.log_loss > self.settings.log_target

        # The trials that passed move, and every trial's step size is adapted.
        current = [self.log_loss, *self.coordinates, *self.gradients]
        for old, new in zip(current, [new_log_loss, *candidates, *gradients], strict=True):
            torch.where(_by_trial(accepted, old), new, old, out=old)
        torch.where(accepted, self.rate * GROWTH, self.rate * SHRINKAGE, out=self.rate)

    def keep(self, rows: Tensor) -> None:
        super().keep(rows)
        self.log_loss, self.rate = self.log_loss[rows], self.rate[rows]
        self.gradients = [tensor[rows] for tensor in self.gradients]


def squared_norm(tensors: list[Tensor]) -> Tensor:
    """Return each trial's sum of squares over all the tensors."""
    entries = torch.cat([tensor.reshape(len(tensor), -1) for tensor in tensors], dim=1)
    return entries.square_().sum(1)


def _by_trial(values: Tensor, like: Tensor) -> Tensor:
    """Give one value for each trial the axes that let it broadcast against `like`."""
    return values.view(-1, *[1] * (like.ndim - 1))
