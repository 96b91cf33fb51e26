"""The settings of gradient descent, and the values that the paper's experiments use."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from theory.architecture import whole_number
from theory.errors import InvalidInput
from training.models.blueprint import check_choice

Mode: TypeAlias = Literal["protocol", "normalised"]
Precision: TypeAlias = Literal["float32", "float64"]

# The learning rate from each epoch on.
LEARNING_RATES: Mapping[int, float] = {
    0: 0.001, 500: 0.01, 1000: 0.05, 1200: 0.1, 1500: 0.5, 2000: 1.0, 3000: 2.0, 4000: 4.0, 4500: 10.0, 5000: 20.0,
}  # fmt: skip

# Where a run with target_loss=0 stops: further down, float64 could not tell one sample's margin from another's.
LOWEST_LOG_LOSS = -1e9

_DEFAULTS: dict[Mode, dict[str, Any]] = {
    "protocol": {
        "learning_rates": LEARNING_RATES,
        "batch_size": 32,
        "momentum": 0.3,
        "target_loss": 1e-6,
        "dtype": "float32",
    },
    # Step control compares log-losses near -700 that differ in the seventh digit, which float32 cannot.
    "normalised": {"target_loss": 1e-300, "dtype": "float64"},
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run, besides its data, network and seed. `train` describes the fields."""

    mode: Mode
    init_scale: float
    target_loss: float
    max_epochs: int
    check_every: int
    dtype: Precision
    batch_size: int | None = None
    momentum: float = 0.0
    learning_rates: tuple[tuple[int, float], ...] = ()

    @classmethod
    def checked(cls, mode: Mode, **options: Any) -> "Settings":
        """Fill the options that are None with the mode's defaults, and refuse bad ones."""
        check_choice("mode", mode, Mode)
        values = _DEFAULTS[mode] | {name: value for name, value in options.items() if value is not None}
        check_choice("dtype", values["dtype"], Precision)
        for name in ("max_epochs", "check_every"):
            values[name] = whole_number(name, values[name])
        values["init_scale"] = _number("init_scale", values["init_scale"], positive=True)
        values["target_loss"] = _number("target_loss", values["target_loss"], below=1)
        if mode == "protocol":
            values["batch_size"] = whole_number("batch_size", values["batch_size"])
            values["momentum"] = _number("momentum", values["momentum"], below=1)
            values["learning_rates"] = _schedule(values["learning_rates"])
        else:
            for name in ("batch_size", "learning_rates", "momentum"):
                if name in values:
                    raise InvalidInput(f"mode='normalised' takes full batches and sets its own step; leave out {name}")
        return cls(mode, **values)

    @property
    def log_target(self) -> float:
        """The logarithm of the loss at which a trial stops."""
        return math.log(self.target_loss) if self.target_loss else LOWEST_LOG_LOSS


def _number(name: str, value: Any, *, positive: bool = False, below: float = math.inf) -> float:
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_real and 0 <= value < below) or (positive and value == 0):
        interval = f"(0, {below})" if positive else f"[0, {below})"
        raise InvalidInput(f"{name}={value!r} must be a number in {interval}")
    return float(value)


def _schedule(rates: Any) -> tuple[tuple[int, float], ...]:
    """Return (first epoch, rate) pairs in order, from one rate or from a map of them."""
    by_epoch = rates if isinstance(rates, Mapping) else {0: rates}
    if 0 not in by_epoch:
        raise InvalidInput(f"learning_rates={rates!r} must give the rate at epoch 0")
    schedule = []
    for epoch, rate in by_epoch.items():
        start = whole_number("an epoch of learning_rates", epoch, least=0)
        schedule.append((start, _number("learning_rates", rate, positive=True)))
    return tuple(sorted(schedule))
