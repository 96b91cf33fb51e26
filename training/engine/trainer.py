"""`train`: run all the trials of one network as a batch, and watch each until it stops."""

import math
from collections.abc import Callable, Mapping

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from numerics.arrays import Array, frozen, real_array
from numerics.labels import signed_labels
from theory.architecture import KernelSize, Padding, Steps, whole_number
from theory.errors import InvalidInput
from training.engine.batched import Batched, batched
from training.engine.descent import Descent, NormalisedDescent, ScheduledDescent, squared_norm
from training.engine.graphs import repeater
from training.engine.precision import ieee_float32
from training.engine.runs import History, Runs, Status
from training.engine.settings import Mode, Precision, Settings
from training.models.blueprint import Activation, Blueprint

LARGEST_BYTES = 64 * 10**9


def train(
    x: ArrayLike,
    y: ArrayLike,
    kernel_size: KernelSize,
    channels: int,
    *,
    trials: int = 1,
    seed: int = 0,
    device: str | torch.device = "auto",
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    activation: Activation = "linear",
    bias: bool = False,
    mode: Mode = "protocol",
    init_scale: float = 0.001,
    learning_rates: float | Mapping[int, float] | None = None,
    batch_size: int | None = None,
    momentum: float | None = None,
    target_loss: float | None = None,
    max_epochs: int = 100_000,
    check_every: int = 100,
    dtype: Precision | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Runs:
    """Train `trials` networks by gradient descent on mean(exp(-y f(x))), as in Section 5.

    x is (N, R, *spatial) and is used as given. y takes two values, of which the larger is +1. Weights start at
    `init_scale` times torch's default range, drawn from (seed, trial) alone. Every `check_every` epochs, a trial
    stops if its loss has reached `target_loss` or is no longer finite, and `progress(epoch, trials running)` is called.
    `padding`, `stride` and `dilation` are as in `numerics.Network`, and padding="zero" puts all the zeros after.

    mode="protocol" is the paper's: batches of 32 in order, momentum 0.3, float32, a target of 1e-6, and
    `learning_rates`, a map from epochs to the rate from then on, rising from 0.001 to 20. Those rates are for a
    convolution that is not divided by sqrt(D), and for inputs with a variance near 1.

    mode="normalised" takes full-batch steps on the logarithm of the loss, whose size it controls itself, in
    float64, to a target of 1e-300. It comes much closer to the max-margin limit.
    """
    samples = real_array("x", x)
    if not 3 <= samples.ndim <= 5:
        raise InvalidInput(
            f"x has shape {samples.shape}; it must be (samples, input channels, *spatial), with one to three "
            "spatial axes: for one input channel, pass x[:, None]"
        )
    signs = signed_labels(y, len(samples))
    architecture = Blueprint.checked(
        samples.shape[1:], kernel_size, channels, padding, stride, dilation, activation, bias
    )
    settings = Settings.checked(
        mode,
        init_scale=init_scale,
        learning_rates=learning_rates,
        batch_size=batch_size,
        momentum=momentum,
        target_loss=target_loss,
        max_epochs=max_epochs,
        check_every=check_every,
        dtype=dtype,
    )
    trials, seed = whole_number("trials", trials), whole_number("seed", seed, least=0)
    chosen = choose_device(device)
    _check_size(architecture, samples, settings, trials)

    def on_device(array: Array) -> torch.Tensor:
        return torch.tensor(array, dtype=getattr(torch, settings.dtype), device=chosen)

    # Capturing a CUDA graph registers tensors with torch's generator, which must not be inference tensors.
    with (
        torch.inference_mode(chosen.type == "cpu"),
        torch.no_grad(),
        torch.autocast(chosen.type, enabled=False),
        ieee_float32(),
        repeater(chosen) as repeat,
    ):
        network = batched(architecture, on_device(samples), on_device(signs))
        initial_weights = architecture.initial_weights(settings.init_scale, seed, trials)
        start = network.encode([on_device(layer) for layer in initial_weights])
        kind = ScheduledDescent if mode == "protocol" else NormalisedDescent
        descent = kind(network, len(signs), start, settings, repeat)
        monitor = _Monitor(architecture, network, trials)
        while len(monitor.running):
            descent.advance(min(descent.epoch + settings.check_every, settings.max_epochs))
            monitor.check(descent)
            if progress is not None:
                progress(descent.epoch, len(monitor.running))

    return Runs(
        architecture,
        settings,
        seed,
        torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else "CPU",
        status=tuple(monitor.status[trial] for trial in range(trials)),
        history=tuple(History(*frozen(np.array(checks)).T) for checks in monitor.checks),
        margin=frozen(monitor.margin),
        weights=tuple(map(frozen, monitor.weights)),
    )


def choose_device(device: str | torch.device) -> torch.device:
    """Resolve "auto" to CUDA where there is one, and refuse a device that is not there."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    available = ["cpu"]
    if torch.cuda.device_count():
        available += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if str(device) not in available:
        raise InvalidInput(f"device={str(device)!r} is not available; choose from auto, {', '.join(available)}")
    return torch.device(device)


def _check_size(architecture: Blueprint, samples: Array, settings: Settings, trials: int) -> None:
    """Refuse at once what the arithmetic or the memory could not hold."""
    precision = np.finfo(settings.dtype)
    largest = np.abs(samples).max()
    if largest > math.sqrt(precision.max):
        raise InvalidInput(f"x reaches {largest:g}, whose square overflows {settings.dtype}; rescale it")
    rows = 1 if architecture.is_linear else min(len(samples), settings.batch_size or len(samples))
    entries = trials * architecture.channels * architecture.shape[0] * math.prod(architecture.grid)
    # Some ten arrays as large as the weights' spectra, and four as large as the hidden layer.
    need = entries * (10 + 4 * rows) * precision.dtype.itemsize
    if need > LARGEST_BYTES:
        raise InvalidInput(
            f"trials={trials} with channels={architecture.channels} would need about {need // 10**9:,} GB, past the "
            f"limit of {LARGEST_BYTES // 10**9} GB; train fewer trials in each call, with different seeds"
        )


class _Monitor:
    """The host's record of the trials. Its loss checks are the only points at which the host waits for the device."""

    def __init__(self, architecture: Blueprint, network: Batched, trials: int) -> None:
        self.network = network
        self.sqrt_pixels = math.sqrt(architecture.pixels)
        self.running: NDArray[np.intp] = np.arange(trials)
        self.checks: list[list[tuple[float, float, float]]] = [[] for _ in range(trials)]
        self.status: dict[int, Status] = {}
        self.margin = np.empty(trials)
        self.weights = [np.empty((trials, *shape)) for shape in architecture.weight_shapes]

    def check(self, descent: Descent) -> None:
        """Record every running trial, and take those that have stopped out of the batch."""
        exponents = descent.exponents().double()
        layers = [tensor.double() for tensor in descent.coordinates[:2]]  # biases are no part of the weight norm
        log_loss = exponents.logsumexp(1) - math.log(exponents.shape[1])
        # One transfer brings every trial's log-loss, margin and squared norm to the host.
        measured = torch.stack([log_loss, -exponents.amax(1), squared_norm(layers)]).T.tolist()
        overflow = math.log(torch.finfo(descent.coordinates[0].dtype).max)
        for trial, (loss, margin, squares) in zip(self.running.tolist(), measured, strict=True):
            diverged = not (math.isfinite(loss + margin + squares) and loss < overflow)
            weight_norm = math.inf if diverged or margin <= 0 else self.sqrt_pixels * squares / margin
            self.checks[trial].append((descent.epoch, loss / math.log(10), weight_norm))
            self.margin[trial] = margin
            if diverged:
                self.status[trial] = "diverged"
            elif margin > 0 and loss <= descent.settings.log_target:
                self.status[trial] = "converged"
            elif descent.epoch == descent.settings.max_epochs:
                self.status[trial] = "out of epochs" if margin > 0 else "not separated"

        stopped = np.isin(self.running, list(self.status))
        if stopped.any():
            for store, tensor in zip(self.weights, self.network.decode(descent.coordinates), strict=True):
                store[self.running[stopped]] = tensor.numpy(force=True)[stopped]
            descent.keep(torch.tensor(np.flatnonzero(~stopped), device=exponents.device))
            self.running = self.running[~stopped]
