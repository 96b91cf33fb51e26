"""A torch model of the audited one's form that attains the optimum with few channels."""

import copy
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor, nn

from numerics.network import Network
from theory.errors import InvalidInput, NotConverged
from training.auditing.objective import Objective
from training.models.pools import pool_layer
from training.models.reading import Reading, Weights

_SEARCH_SHARES = (0.5, 0.01)  # of the slack below the upper end, which the search for fewer channels may use
_CONSTANT_SHARE = (
    0.1  # of the slack below the upper end, which pays for a constant that only the convolution's bias can give
)


def fewest_channels(objective: Objective, network: Network, upper: float, slack: float) -> Weights:
    """Return the narrowest parameters found whose objective is at most `upper`. `network` is `slack` below that."""
    for candidate in _compressed(network, slack / upper if upper else 0.0):
        weights = objective.weights(candidate, _CONSTANT_SHARE * slack or torch.finfo(torch.float64).tiny)
        if sum(objective.terms(weights)) <= upper:
            break
    return weights


def _compressed(network: Network, share: float) -> Iterator[Network]:
    if share:
        for part in _SEARCH_SHARES:
            yield network.compress(tol=part * share)
    with suppress(NotConverged):
        yield network.compress()
    yield network


def optimal_model(
    objective: Objective, weights: Weights, upper: float, dtype: torch.dtype, device: torch.device
) -> nn.Module:
    """Return the model with these parameters, in float64 if rounding them to `dtype` would take it above `upper`."""
    rounded = weights.mapped(lambda array: torch.from_numpy(array.copy()).to(dtype).double().numpy())
    is_finite = all(each is None or np.isfinite(each).all() for each in rounded)
    needs_float64 = not (is_finite and sum(objective.terms(rounded)) <= upper)
    if needs_float64:
        dtype = torch.float64
        device = torch.device("cpu") if device.type == "mps" else device  # which has no float64
    resized = objective.reading.with_weights(weights)
    try:
        resized.checked_network(objective.geometry)
        model = _in_sequence(resized) if needs_float64 and resized.has_cast else resized.layers.model
    except InvalidInput:  # its own forward has the old number of channels written into it
        model = _in_sequence(resized)
    return model.to(device, dtype).requires_grad_(True)


def _in_sequence(reading: Reading) -> nn.Sequential:
    """Return the model's two layers, joined by plain ones that do what its `forward` does."""
    _, conv, linear = reading.layers
    is_passed_on = reading.gain == 1 and reading.sources.shape == reading.shape
    is_passed_on = is_passed_on and reading.sources.ravel().tolist() == list(range(1, reading.sources.size + 1))
    before = [] if is_passed_on else [Gather(reading)]
    pools = [] if reading.pool is None else [pool_layer(reading.padded_geometry().architecture)]
    after: list[nn.Module] = []
    if reading.output_shape != (linear.out_features,):
        after = [nn.Unflatten(1, reading.output_shape) if reading.output_shape else nn.Flatten(0)]
    return copy.deepcopy(nn.Sequential(*before, conv, *pools, nn.Flatten(), linear, *after)).eval()


class Gather(nn.Module):
    """What a model does to a sample before its convolution: pad, reshape and scale it."""

    sources: Tensor

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self.gain = reading.gain
        self.register_buffer("sources", torch.from_numpy(reading.sources.copy()))

    def forward(self, x: Tensor) -> Tensor:
        return self.gain * nn.functional.pad(x.flatten(1), (1, 0))[:, self.sources]
