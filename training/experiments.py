"""The paper's tables and figures (Section 5 and Appendix E), as grids of training runs."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from typing import Any, Literal, NamedTuple, TypeAlias

from training.data.datasets import Task
from training.engine.settings import LEARNING_RATES

Kind: TypeAlias = Literal["table", "approach", "predictors", "optima"]
Statistic: TypeAlias = Literal["mean", "median"]

_RELU = {"activation": "relu", "learning_rates": {**LEARNING_RATES, 200: 0.005}}
_CIFAR = {"learning_rates": {**LEARNING_RATES, 0: 0.005}}

# Arguments of `train`, as the authors' notebooks have them. They hold no code for zero padding.
VARIANTS: dict[str, dict[str, Any]] = {
    "linear": {"learning_rates": LEARNING_RATES},
    "relu": {**_RELU, "init_scale": 0.005},
    "relu with biases": {**_RELU, "init_scale": 0.01, "bias": True},
    "cifar": _CIFAR,
    "cifar with zero padding": {**_CIFAR, "padding": "zero"},
    "normalised to 1e-6": {"mode": "normalised", "target_loss": 1e-6},
    "normalised": {"mode": "normalised", "check_every": 20},
}


class Published(NamedTuple):
    value: float
    std: float | None = None


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """A network is trained for each variant, kernel size and number of channels.

    A "table" compares weight norms, and an "approach" follows them as the loss falls. "predictors" draws what was
    learned. "optima" trains nothing: it draws the exact max-margin predictors, and the `comparisons` beside them.
    """

    name: str
    title: str
    """The title, with {data} where the name of the images goes."""
    kind: Kind
    task: Task
    kernel_sizes: tuple[int, ...]
    channels: tuple[int, ...] = ()
    variants: tuple[str, ...] = ()
    exceptions: Mapping[int, str] = field(default_factory=dict)
    """The kernel sizes that are trained with another variant, and that variant."""
    trials: int = 1
    more_trials: Mapping[int, int] = field(default_factory=dict)
    """The number of trials for each number of channels that needs more than `trials`."""
    statistic: Statistic = "median"
    canvas: int = 1
    """Each image is put in the top-left corner of one this many times as wide and high."""
    comparisons: tuple[str, ...] = ()
    published: Mapping[tuple[int, int | None], Published] = field(default_factory=dict)
    """The paper's values, by kernel size and number of channels."""
    published_notes: tuple[str, ...] = ()
    """Notes that are shown only beside the paper's values."""
    notes: tuple[str, ...] = ()

    def tolerance(self, kernel_size: int, published: Published) -> float:
        """How far from a published value a run on the paper's own data may fall, and still agree with it."""
        if published.std is not None:
            return max(0.01, 2 * published.std)
        return published.value * (0.01 if kernel_size <= 3 else 0.05)


_PUBLISHED = json.loads(files("training").joinpath("published.json").read_bytes())


def _table(name: str, title: str, task: Task, variant: str, trials: int, **more: Any) -> Experiment:
    table = _PUBLISHED[name]
    published: dict[tuple[int, int | None], Published] = {}
    for row, channels in enumerate(table["C"]):
        for column, kernel_size in enumerate(table["K"]):
            std = table["std"][row][column] if "std" in table else None
            published[kernel_size, channels] = Published(table["value"][row][column], std)
    return Experiment(
        name=name,
        title=title,
        kind="table",
        task=task,
        kernel_sizes=tuple(table["K"]),
        channels=tuple(table["C"]),
        variants=(variant,),
        trials=trials,
        published=published,
        **more,
    )


def _predictors(name: str, title: str, table: Experiment, **changes: Any) -> Experiment:
    """Return a figure that draws the predictors which a table's networks learn."""
    return replace(table, name=name, title=title, kind="predictors", statistic="median", **changes)


# With few channels many ReLU trials stop at a poor stationary point, so the paper's five are too few for a median.
_RELU_TRIALS = {1: 51, 2: 25, 4: 13}

_TABLE1 = _table("table1", "Table 1. Linear networks on {data}", "mnist", "linear", 10, statistic="mean")
_TABLE2 = _table("table2", "Table 2. ReLU networks on {data}", "mnist", "relu", 9, more_trials=_RELU_TRIALS)
_TABLE3 = _table(
    "table3", "Table 3. ReLU networks with biases on {data}", "mnist", "relu with biases", 9, more_trials=_RELU_TRIALS
)
_TABLE4 = _table("table4", "Table 4. Linear networks on {data}", "cifar10", "cifar", 3)
_TABLE5 = _table(
    "table5",
    "Table 5. Linear networks with zero padding on {data}",
    "cifar10",
    "cifar with zero padding",
    3,
    notes=("The paper does not say where the zeros go. Here K-1 of them lie right of the image and below it.",),
)

_ALL = [
    _TABLE1,
    _TABLE2,
    _TABLE3,
    _TABLE4,
    _TABLE5,
    Experiment(
        name="approach",
        title="The weight norm approaches the optimum as the loss falls, on {data}",
        kind="approach",
        task="mnist",
        kernel_sizes=_TABLE1.kernel_sizes,
        channels=(2,),
        variants=("linear", "normalised"),
        trials=_TABLE1.trials,
    ),
    _predictors("figure1", "Figure 1. Predictors learned on {data} with a 3x3 kernel", _TABLE1, kernel_sizes=(3,)),
    replace(_TABLE3, name="figure2", title="Figure 2. The first three columns of Table 3", kernel_sizes=(1, 3, 8)),
    _predictors("figure3", "Figure 3. Predictors learned on {data}", _TABLE1, channels=(1, 2, 4)),
    Experiment(
        name="figure4",
        title="Figure 4. Exact max-margin predictors on {data}",
        kind="optima",
        task="mnist",
        kernel_sizes=_TABLE1.kernel_sizes,
        published={(1, None): Published(2.10), (28, None): Published(9.32)},
        published_notes=(
            "The paper solves K=1 and K=28 only. Its two values stand here as printed, and are exchanged: "
            "9.32 belongs to K=1, and 2.10 to K=28.",
        ),
    ),
    _predictors("figure5", "Figure 5. Predictors learned on {data} with K=1", _TABLE4, kernel_sizes=(1,)),
    _predictors("figure6", "Figure 6. Predictors learned on {data} with K=3", _TABLE4, kernel_sizes=(3,)),
    _predictors("figure7", "Figure 7. Predictors learned on {data} with K=8", _TABLE4, kernel_sizes=(8,)),
    _predictors(
        "figure8",
        "Figure 8. Periodic patterns, from {data} in the corner of a canvas four times as wide",
        _TABLE1,
        kernel_sizes=(1, 3, 27, 45, 65, 84),
        channels=(1,),
        trials=1,
        canvas=4,
        published={},
    ),
    Experiment(
        name="figure9",
        title="Figure 9. Exact max-margin predictors on {data}",
        kind="optima",
        task="cifar10",
        kernel_sizes=(32,),
        comparisons=("Fourier l1", "l2"),
        published={(32, None): Published(82.85)},
        notes=("With a kernel as large as the image, the induced norm is twice the Fourier l2,1 norm.",),
    ),
    _predictors(
        "figure10",
        "Figure 10. Predictors learned on {data} with three channels",
        _TABLE4,
        kernel_sizes=(*_TABLE4.kernel_sizes, 32),
        channels=(3,),
        exceptions={32: "normalised to 1e-6"},
        published={**_TABLE4.published, (32, 3): Published(114.85)},
        notes=(
            "At K=32 the paper's rates diverge on our CIFAR-10 subset, so that network takes loss-normalised steps.",
        ),
    ),
]
EXPERIMENTS = {experiment.name: experiment for experiment in _ALL}
