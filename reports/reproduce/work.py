"""The three kinds of work behind an experiment. Each can be sent to another process, and names its own result."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeAlias

import numpy as np

import numerics
import training
from numerics.arrays import Array
from reports.reproduce.store import Arrays, name_for
from reports.running.process import Tell
from reports.unconverged import best_reached
from theory.architecture import Padding, Shape
from theory.errors import InvalidInput
from training.data.datasets import Images
from training.experiments import VARIANTS

# The tables print five digits.
TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Cell:
    """One cell of a table: all the trials of one network.

    Devices differ by rounding alone, so the device is recorded but is no part of the name.
    """

    images: Images
    canvas: int
    variant: str
    kernel_size: int
    channels: int
    trials: int
    seed: int
    max_epochs: int
    device: str

    @cached_property
    def options(self) -> dict[str, Any]:
        """The arguments of `train`."""
        return {
            "kernel_size": self.kernel_size,
            "channels": self.channels,
            "trials": self.trials,
            "seed": self.seed,
            "max_epochs": self.max_epochs,
            **VARIANTS[self.variant],
        }

    @cached_property
    def name(self) -> str:
        return name_for("cell", self.images.digest, self.canvas, self.options)

    @property
    def spatial(self) -> Shape:
        return tuple(self.canvas * size for size in self.images.x.shape[2:])

    @property
    def has_induced_norm(self) -> bool:
        """Whether the network is linear and circular, as the paper's theory needs. Only then are predictors saved."""
        return not self.options.keys() & {"activation", "bias", "padding"}

    @property
    def optimum(self) -> "Optimum | None":
        """The max-margin problem of this architecture, if it is linear."""
        if self.options.keys() & {"activation", "bias"}:
            return None
        zeros = self.kernel_size - 1 if "padding" in self.options else 0
        return Optimum(self.images, self.kernel_size, zeros)

    def __str__(self) -> str:
        return f"{self.variant}, K={self.kernel_size}, C={self.channels}"

    def run(self, progress: Callable[[int, int], None] | None = None) -> Arrays:
        """Train, and return the arrays to store.

        `history` has a row (trial, epoch, log10 loss, weight norm) for each check. The predictor of a trial that failed
        is NaN.
        """
        blank = [(0, wide - size) for wide, size in zip(self.spatial, self.images.x.shape[2:], strict=True)]
        x = np.pad(self.images.x, [(0, 0), (0, 0), *blank])
        train = training.train  # This loads torch, which is no part of the cell's time.
        start = time.perf_counter()
        runs = train(x, self.images.y, device=self.device, progress=progress, **self.options)
        checks = [
            np.column_stack(
                [np.full(len(history.epoch), trial), history.epoch, history.log10_loss, history.weight_norm]
            )
            for trial, history in enumerate(runs.history)
        ]
        arrays = {
            "seconds": np.array(time.perf_counter() - start),
            "device": np.array(runs.device),
            "status": np.array(runs.status),
            "epochs": runs.epochs,
            "log10_loss": runs.log10_loss,
            "weight_norm": runs.weight_norm,
            "history": np.concatenate(checks),
        }
        if self.has_induced_norm:
            arrays["predictors"] = np.full((self.trials, *x.shape[1:]), np.nan)
            for trial in np.flatnonzero(np.isfinite(runs.weight_norm)).tolist():
                arrays["predictors"][trial] = runs.network(trial).predictor
        return arrays


def median_trial(trained: Arrays) -> int:
    """Return the trial of a finished cell that has the median weight norm, or the lower of the middle two."""
    order = np.argsort(trained["weight_norm"])
    return int(order[(len(order) - 1) // 2])


@dataclass(frozen=True, eq=False)
class Norm:
    """The induced norm of one trained predictor, of shape (R, height, width)."""

    predictor: Array
    kernel_size: int

    @cached_property
    def name(self) -> str:
        digest = hashlib.sha256(self.predictor.tobytes()).hexdigest()
        return name_for("norm", digest, self.predictor.shape, self.kernel_size, TOLERANCE)

    def __str__(self) -> str:
        return f"an induced norm, K={self.kernel_size}"

    def run(self) -> Arrays:
        return _solved(lambda: numerics.induced_norm(self.predictor, self.kernel_size, channel_axis=0, tol=TOLERANCE))


@dataclass(frozen=True, eq=False)
class Optimum:
    """A max-margin predictor: in the induced norm for a kernel size, or in the norm "l2" or "Fourier l1"."""

    images: Images
    norm: int | str
    zeros: int = 0
    """How many zeros lie right of the image and below it, as in Table 5. With none, the padding is circular."""
    channels: int | None = None
    max_leaves: int | None = None

    @property
    def padding(self) -> Padding:
        return ((0, self.zeros), (0, self.zeros)) if self.zeros else "circular"

    @cached_property
    def name(self) -> str:
        facts: list[Any] = [self.images.digest, self.norm, TOLERANCE]
        if self.zeros:
            facts.append(self.padding)
        if self.channels:
            facts.append({"channels": self.channels, "max_leaves": self.max_leaves})
        return name_for("optimum", *facts)

    @property
    def label(self) -> str:
        return self.norm if isinstance(self.norm, str) else f"K={self.norm}"

    def __str__(self) -> str:
        width = f", C={self.channels}" if self.channels else ""
        return f"the max-margin optimum, {self.label}{width}"

    def run(self) -> Arrays:
        x, y, norm = self.images.x, self.images.y, self.norm
        if isinstance(norm, int):
            margin = partial(numerics.max_margin, x, y, norm, channel_axis=1, padding=self.padding, tol=TOLERANCE)
            if self.channels is None:
                return _solved(margin)
            # A search that does not close is no failure: its bracket is shown as it is.
            search = partial(margin, channels=self.channels, max_leaves=self.max_leaves)
            return _solved(lambda: best_reached(search)[0])
        solve = numerics.l2_margin if norm == "l2" else numerics.fourier_l1_margin
        return _solved(lambda: solve(x, y, channel_axis=1, tol=TOLERANCE))


Work: TypeAlias = Cell | Norm | Optimum


def perform(work: Work, tell: Tell) -> Arrays:
    """Do one piece of work in a worker. `tell` sends a line of progress to the command."""
    if isinstance(work, Cell):
        return work.run(lambda epoch, running: tell(f"epoch {epoch:,}, {running} of {work.trials} trials running"))
    return work.run()


def unsolved(problem: str, lower: float = -math.inf, upper: float = math.inf) -> Arrays:
    """One failed solve must not cost the rest of a table, so it comes back as a `problem`, with any bracket it has."""
    return {"problem": np.array(problem), "bracket": np.array([lower, upper])}


def _solved(solve: Callable[[], Any]) -> Arrays:
    start = time.perf_counter()
    try:
        solution = solve()
    except numerics.NotConverged as error:
        return unsolved(str(error), error.lower, error.upper)
    except InvalidInput as error:
        return unsolved(str(error))
    return {
        "seconds": np.array(time.perf_counter() - start),
        "bracket": np.array([solution.lower, solution.upper]),
        "predictor": solution.predictor,
    }
