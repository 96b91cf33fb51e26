"""Many copies of one network, evaluated and differentiated at once.

Every tensor of weights has trials on its first axis. As in the paper's experiments, the convolution here is not
divided by sqrt(D). Gradients are written out, since autograd's bookkeeping would cost more than the arithmetic.
"""

import math
from collections.abc import Callable
from typing import Protocol, TypeAlias

from torch import Tensor

from training.engine.transforms import corner, parseval_weights, spectrum, transform
from training.models.architecture import Architecture
from training.models.module import pad

# Maps coefficients a, of shape (trials, n), to the gradient of sum_n a_n e_n for each tensor of coordinates.
Pullback: TypeAlias = Callable[[Tensor], list[Tensor]]
# Maps coordinates to the exponents e_n = -y_n f(x_n) on one batch of samples, of shape (trials, n).
Objective: TypeAlias = Callable[[list[Tensor]], tuple[Tensor, Pullback]]

# Up to this many taps, a product with the matrix of patches beats one FFT for each sample and channel.
PATCH_TAPS = 64
PATCH_ENTRIES = 2**26


class Batched(Protocol):
    """A network in coordinates that keep inner products, so that descent in them is descent in the weights."""

    def encode(self, weights: list[Tensor]) -> list[Tensor]: ...
    def decode(self, coordinates: list[Tensor]) -> list[Tensor]: ...
    def objective(self, rows: slice) -> Objective: ...
    def hidden_entries(self, samples: int) -> int:
        """The size of the hidden layer that one trial computes for this many samples."""


def batched(architecture: Architecture, x: Tensor, y: Tensor) -> Batched:
    """Choose how to evaluate `architecture` on samples x, (N, R, *spatial), with labels y of +1 and -1."""
    return (ByPredictor if architecture.is_linear else ByActivations)(architecture, x, y)


class ByPredictor:
    """A linear network: form w^ = sum_c U^_c V^_c (eq. 4), and get every margin from one matrix product."""

    def __init__(self, architecture: Architecture, x: Tensor, y: Tensor) -> None:
        grid = architecture.grid
        self.conv = transform(architecture.kernel_size, grid, x, unitary=False)
        self.linear = transform(architecture.spatial, grid, x, unitary=True)
        unitary = spectrum(x, grid) * parseval_weights(grid, x).sqrt()
        self.samples = -y[:, None] * unitary.flatten(1).view(x.dtype)

    def encode(self, weights: list[Tensor]) -> list[Tensor]:
        return [self.conv.encode(weights[0]), self.linear.encode(weights[1].unsqueeze(2))]

    def decode(self, coordinates: list[Tensor]) -> list[Tensor]:
        return [self.conv.decode(coordinates[0]), self.linear.decode(coordinates[1]).squeeze(2)]

    def hidden_entries(self, samples: int) -> int:
        return 0

    def objective(self, rows: slice) -> Objective:
        samples = self.samples[rows]
        columns = samples.T

        def evaluate(coordinates: list[Tensor]) -> tuple[Tensor, Pullback]:
            u, v = self.conv.forward(coordinates[0]), self.linear.forward(coordinates[1])
            trials, _, inputs, frequencies = u.shape

            def pullback(coefficients: Tensor) -> list[Tensor]:
                g = (coefficients @ samples).view(u.dtype).view(trials, 1, inputs, frequencies)
                return [self.conv.adjoint(v.conj() * g), self.linear.adjoint(_total(u.conj() * g, 2))]

            return _total(u * v, 1).view(samples.dtype).view(trials, -1) @ columns, pullback

        return evaluate


class ByActivations:
    """A network with a ReLU or biases: compute the hidden layer, of shape (trials, C, n, D)."""

    def __init__(self, architecture: Architecture, x: Tensor, y: Tensor) -> None:
        self.architecture, self.x, self.y = architecture, x, y
        taps = math.prod(architecture.kernel_size)
        self.convolution = ByPatches if taps <= PATCH_TAPS and taps * x.numel() <= PATCH_ENTRIES else BySpectra

    def encode(self, weights: list[Tensor]) -> list[Tensor]:
        return weights

    def decode(self, coordinates: list[Tensor]) -> list[Tensor]:
        return coordinates

    def hidden_entries(self, samples: int) -> int:
        return self.architecture.channels * samples * self.architecture.pixels

    def objective(self, rows: slice) -> Objective:
        convolution, signs = self.convolution(self.architecture, self.x[rows]), -self.y[rows]
        relu = self.architecture.activation == "relu"

        def evaluate(coordinates: list[Tensor]) -> tuple[Tensor, Pullback]:
            u, v, *biases = coordinates
            hidden, readout = convolution.forward(u), v.flatten(2).unsqueeze(2)
            if biases:
                hidden += biases[0][:, :, None, None]
            if relu:
                hidden.relu_()
            output = _total(readout @ hidden.mT, 1).flatten(1)
            if biases:
                output += biases[1][:, None]

            def pullback(coefficients: Tensor) -> list[Tensor]:
                signed = (coefficients * signs)[:, None, None, :]
                by_v = (signed @ hidden).view(v.shape)
                # The hidden layer is by far the largest array, so its gradient takes its place.
                by_hidden = (hidden.sign_() if relu else hidden.fill_(1)).mul_(readout).mul_(signed.mT)
                gradients = [convolution.adjoint(by_hidden), by_v]
                return [*gradients, by_hidden.sum((2, 3)), signed.sum((1, 2, 3))] if biases else gradients

            return output * signs, pullback

        return evaluate


class ByPatches:
    """The map from U to the hidden layer, as a product with the (R K, n D) matrix of patches."""

    def __init__(self, architecture: Architecture, x: Tensor) -> None:
        patches = pad(x, architecture)
        for axis, size in enumerate(architecture.spatial, start=2):
            patches = patches.unfold(axis, size, 1)
        self.patches = patches.movedim(0, len(architecture.shape)).reshape(-1, len(x) * architecture.pixels)
        self.architecture = architecture

    def forward(self, u: Tensor) -> Tensor:
        return (u.flatten(2) @ self.patches).view(*u.shape[:2], -1, self.architecture.pixels)

    def adjoint(self, hidden: Tensor) -> Tensor:
        return (hidden.flatten(2) @ self.patches.T).view(-1, *self.architecture.weight_shapes[0])


class BySpectra:
    """The same map, by the convolution theorem."""

    def __init__(self, architecture: Architecture, x: Tensor) -> None:
        self.architecture, self.grid = architecture, architecture.grid
        self.spectra = spectrum(x, self.grid) / math.prod(self.grid)

    def forward(self, u: Tensor) -> Tensor:
        product = _total(spectrum(u, self.grid).conj_physical().unsqueeze(2) * self.spectra, 3)
        return corner(product, self.grid, self.architecture.spatial).flatten(3).contiguous()

    def adjoint(self, hidden: Tensor) -> Tensor:
        values = spectrum(hidden.view(*hidden.shape[:3], *self.architecture.spatial), self.grid)
        product = (values.unsqueeze(3) * self.spectra.conj()).sum(2)
        return corner(product.conj_physical(), self.grid, self.architecture.kernel_size)


def _total(values: Tensor, axis: int) -> Tensor:
    """Sum over `axis`, keeping it. With one channel there is nothing to add, and a step is short enough to notice."""
    return values if values.shape[axis] == 1 else values.sum(axis, keepdim=True)
