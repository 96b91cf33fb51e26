"""From an experiment, its data and the user's options to the work that it needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from reports.console import progress_bar
from reports.reproduce.store import Arrays
from reports.reproduce.work import Cell, Norm, Optimum, median_trial
from theory.errors import InvalidInput
from training.data.datasets import Images, Task, load_images
from training.experiments import EXPERIMENTS, Experiment

MAX_EPOCHS = 100_000
# A first look: the paper's protocol, on a corner of the grid, not waiting for trials that have stalled.
QUICK_TRIALS, QUICK_EPOCHS, QUICK_COLUMNS, QUICK_ROWS = 3, 6000, 2, 2


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user may change. None and () leave the experiment's own choice."""

    seed: int = 0
    trials: int | None = None
    max_epochs: int | None = None
    kernel_sizes: Sequence[int] = ()
    channels: Sequence[int] = ()
    quick: bool = False
    exact: bool = True
    device: str = "auto"


@dataclass(frozen=True, eq=False)
class Plan:
    experiment: Experiment
    images: Images
    options: Options

    def __post_init__(self) -> None:
        if (size := max(self.options.kernel_sizes, default=1)) > self.side:
            raise InvalidInput(f"--kernel-size {size} exceeds the side of {self.experiment.name}'s images, {self.side}")

    @property
    def side(self) -> int:
        return int(min(self.images.x.shape[2:])) * self.experiment.canvas

    @property
    def kernel_sizes(self) -> list[int]:
        """The paper's sizes, cut down to the image's where it is smaller than theirs."""
        sizes = sorted({min(size, self.side) for size in self.experiment.kernel_sizes})
        return sorted(set(self.options.kernel_sizes)) or (sizes[:QUICK_COLUMNS] if self.options.quick else sizes)

    @property
    def channels(self) -> list[int]:
        counts = list(self.experiment.channels)
        return sorted(set(self.options.channels)) or (counts[:QUICK_ROWS] if self.options.quick else counts)

    def _full_trials(self, channels: int) -> int:
        return self.experiment.more_trials.get(channels, self.experiment.trials)

    def _trials(self, channels: int) -> int:
        full = self._full_trials(channels)
        return self.options.trials or (min(full, QUICK_TRIALS) if self.options.quick else full)

    @property
    def max_epochs(self) -> int:
        return self.options.max_epochs or (QUICK_EPOCHS if self.options.quick else MAX_EPOCHS)

    @property
    def is_shortened(self) -> bool:
        return self.max_epochs < MAX_EPOCHS or any(self._trials(c) < self._full_trials(c) for c in self.channels)

    @cached_property
    def cells(self) -> list[Cell]:
        images, experiment, seed, device = self.images, self.experiment, self.options.seed, self.options.device
        return [
            Cell(images, experiment.canvas, v, k, c, self._trials(c), seed, self.max_epochs, device)
            for usual in experiment.variants
            for c in self.channels
            for k in self.kernel_sizes
            for v in [experiment.exceptions.get(k, usual)]
        ]

    def optimum(self, cell: Cell) -> Optimum | None:
        """Return the optimum that is shown beside a cell."""
        return cell.optimum if self.options.exact and self.experiment.kind != "predictors" else None

    @property
    def optima(self) -> list[Optimum]:
        if self.experiment.kind == "optima":
            norms: list[int | str] = [*self.kernel_sizes, *self.experiment.comparisons]
            return [Optimum(self.images, norm) for norm in norms]
        return list({optimum.name: optimum for cell in self.cells if (optimum := self.optimum(cell))}.values())

    def norms(self, cell: Cell, trained: Arrays) -> Iterator[tuple[int, Norm]]:
        """Yield the trials of a finished cell whose induced norm is shown: all for a mean, else the median one."""
        if self.optimum(cell) and cell.has_induced_norm:
            for trial in range(cell.trials) if self.experiment.statistic == "mean" else [median_trial(trained)]:
                if np.isfinite(trained["weight_norm"][trial]):
                    yield trial, Norm(trained["predictors"][trial], cell.kernel_size)


def make_plans(names: Sequence[str], source: str | None, options: Options) -> list[Plan]:
    """Plan the named experiments. With a `source`, "all" means all those whose task has as many colours as it has."""
    chosen = dict.fromkeys(name.lower() for name in names)
    if unknown := [name for name in chosen if name not in (*EXPERIMENTS, "all")]:
        raise InvalidInput(f"{unknown[0]!r} is not an experiment; choose from {', '.join(EXPERIMENTS)} and all")

    @cache
    def images(task: Task) -> Images:
        with progress_bar(f"loading {task if source is None else source}"):
            return load_images(task if source is None else source, prefer=task)

    def fits(experiment: Experiment) -> bool:
        return (len(images(experiment.task).x[0]) == 1) == (experiment.task == "mnist")

    wanted = [each for each in EXPERIMENTS.values() if each.name in chosen or ("all" in chosen and fits(each))]
    return [Plan(experiment, images(experiment.task), options) for experiment in wanted]
