"""From an experiment, its data and the user's options to the work that it needs."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from numerics.channels.counts import channel_bound
from reports.console import progress_bar
from reports.reproduce.store import Arrays
from reports.reproduce.work import Cell, Norm, Optimum, median_trial
from theory.architecture import Architecture
from theory.errors import InvalidInput
from training.data.datasets import STANDARD, Images, Task, load_images
from training.experiments import EXPERIMENTS, Experiment, Published

MAX_EPOCHS = 100_000
# --quick runs the paper's protocol on the smallest kernels and widths, and does not wait for trials that have stalled.
QUICK_TRIALS = 3
QUICK_EPOCHS = 6000
QUICK_KERNEL_SIZES = 2
QUICK_WIDTHS = 2
QUICK_LEAVES = 32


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
    max_leaves: int | None = None
    device: str = "auto"


@dataclass(frozen=True, eq=False)
class Plan:
    """The cells to train and the exact problems to solve, for one experiment on given images."""

    experiment: Experiment
    images: Images
    options: Options

    def __post_init__(self) -> None:
        size = max(self.options.kernel_sizes, default=1)
        if size > self.side:
            raise InvalidInput(f"--kernel-size {size} exceeds the side of {self.experiment.name}'s images, {self.side}")

    @property
    def side(self) -> int:
        """The shorter side of the images that are trained on."""
        return int(min(self.images.x.shape[2:])) * self.experiment.canvas

    @property
    def published(self) -> Mapping[tuple[int, int | None], Published]:
        """The paper's values, which say nothing about images other than the standard subset of its task."""
        return self.experiment.published if self.images.digest == STANDARD[self.experiment.task] else {}

    @property
    def kernel_sizes(self) -> list[int]:
        """The paper's sizes, cut down to the image's where it is smaller than theirs."""
        if self.options.kernel_sizes:
            return sorted(set(self.options.kernel_sizes))
        sizes = sorted({min(size, self.side) for size in self.experiment.kernel_sizes})
        return sizes[:QUICK_KERNEL_SIZES] if self.options.quick else sizes

    @property
    def channels(self) -> list[int]:
        if self.options.channels:
            return sorted(set(self.options.channels))
        widths = list(self.experiment.channels)
        return widths[:QUICK_WIDTHS] if self.options.quick else widths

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
        """Whether there are fewer epochs or trials than in the full experiment."""
        return self.max_epochs < MAX_EPOCHS or any(self._trials(c) < self._full_trials(c) for c in self.channels)

    @cached_property
    def cells(self) -> list[Cell]:
        grid = itertools.product(self.experiment.variants, self.channels, self.kernel_sizes)
        return [
            Cell(
                images=self.images,
                canvas=self.experiment.canvas,
                variant=self.experiment.exceptions.get(kernel_size, variant),
                kernel_size=kernel_size,
                channels=channels,
                trials=self._trials(channels),
                seed=self.options.seed,
                max_epochs=self.max_epochs,
                device=self.options.device,
            )
            for variant, channels, kernel_size in grid
        ]

    def optimum(self, cell: Cell) -> Optimum | None:
        """Return the optimum that is shown beside a cell."""
        return cell.optimum if self.options.exact and self.experiment.kind != "predictors" else None

    def lacks_channels(self, cell: Cell) -> bool:
        """Say whether a cell has an optimum, and too few channels for a theorem to show that it can attain it."""
        optimum = self.optimum(cell)
        if optimum is None:
            return False
        inputs = cell.images.x.shape[1]
        architecture = Architecture.of((inputs, *cell.spatial), cell.kernel_size, optimum.padding)
        return cell.channels < channel_bound(inputs, architecture)

    def own_optimum(self, cell: Cell) -> Optimum | None:
        """Return the optimum over the networks with a cell's own number of channels. Only tables search for one."""
        optimum = self.optimum(cell)
        if optimum is None or not self.lacks_channels(cell):
            return optimum
        if self.experiment.kind != "table":
            return None
        max_leaves = self.options.max_leaves or (QUICK_LEAVES if self.options.quick else None)
        return replace(optimum, channels=cell.channels, max_leaves=max_leaves)

    @property
    def optima(self) -> list[Optimum]:
        """The max-margin problems to solve, without repeats."""
        if self.experiment.kind == "optima":
            norms: list[int | str] = [*self.kernel_sizes, *self.experiment.comparisons]
            return [Optimum(self.images, norm) for norm in norms]
        shown = filter(None, [*map(self.optimum, self.cells), *map(self.own_optimum, self.cells)])
        return list({optimum.name: optimum for optimum in shown}.values())

    def norms(self, cell: Cell, trained: Arrays) -> Iterator[tuple[int, Norm]]:
        """Yield the trials of a finished cell whose induced norm is shown: all for a mean, else the median one."""
        if not (self.optimum(cell) and cell.has_induced_norm):
            return
        trials = range(cell.trials) if self.experiment.statistic == "mean" else [median_trial(trained)]
        for trial in trials:
            if np.isfinite(trained["weight_norm"][trial]):
                yield trial, Norm(trained["predictors"][trial], cell.kernel_size)

    def all_norms(self, done: Mapping[str, Arrays]) -> list[Norm]:
        """Return the induced norms to solve for, once every cell is in `done`."""
        return [norm for cell in self.cells for _, norm in self.norms(cell, done[cell.name])]


def make_plans(names: Sequence[str], source: str | None, options: Options) -> list[Plan]:
    """Plan the named experiments. With a `source`, "all" means all those whose task has as many colours as it has."""
    chosen = dict.fromkeys(name.lower() for name in names)
    for name in chosen:
        if name not in (*EXPERIMENTS, "all"):
            raise InvalidInput(f"{name!r} is not an experiment; choose from {', '.join(EXPERIMENTS)} and all")

    @cache
    def images(task: Task) -> Images:
        with progress_bar(f"loading {task if source is None else source}"):
            return load_images(task if source is None else source, prefer=task)

    def is_wanted(experiment: Experiment) -> bool:
        if experiment.name in chosen:
            return True
        if "all" not in chosen:
            return False
        is_grey: bool = images(experiment.task).x.shape[1] == 1
        return is_grey == (experiment.task == "mnist")

    wanted = filter(is_wanted, EXPERIMENTS.values())
    return [Plan(experiment, images(experiment.task), options) for experiment in wanted]
