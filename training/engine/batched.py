"""Many copies of one network, evaluated and differentiated at once.

Every tensor of weights has trials on its first axis. As in the paper's experiments, the convolution here is not
divided by sqrt(D). Gradients are written out, since autograd's bookkeeping would cost more than the arithmetic.
"""

import math
from collections.abc import Callable
from typing import Protocol, TypeAlias

import torch
from torch import Tensor

from training.engine.hidden import Workspace, fastest_route
from training.engine.transforms import Support, input_spectrum, parseval_weights, total, transform
from training.models.blueprint import Blueprint

# A vector-Jacobian product. It maps coefficients a, of shape (trials, n), to the gradient of sum_n a_n e_n
# for each tensor of coordinates, where e_n = -y_n f(x_n).
Pullback: TypeAlias = Callable[[Tensor], list[Tensor]]
# Maps coordinates to the exponents e_n = -y_n f(x_n) on one batch of samples, of shape (trials, n), and their pullback.
Objective: TypeAlias = Callable[[list[Tensor]], tuple[Tensor, Pullback]]


class Batched(Protocol):
    """A network in coordinates that keep inner products, so that descent in them is descent in the weights."""

    def encode(self, weights: list[Tensor]) -> list[Tensor]:
        """Return the coordinates of U, V and any biases."""

    def decode(self, coordinates: list[Tensor]) -> list[Tensor]:
        """Return the weights that have these coordinates."""

    def objective(self, rows: slice) -> Objective:
        """Return the objective on this batch of the samples."""

    def hidden_entries(self, samples: int) -> int:
        """The size of the hidden layer that one trial computes for this many samples."""


def batched(net: Blueprint, x: Tensor, y: Tensor) -> Batched:
    """Choose how to evaluate `net` on samples x, (N, R, *spatial), with labels y of +1 and -1."""
    return ByPredictor(net, x, y) if net.is_linear else ByActivations(net, x, y)


class ByPredictor:
    """A linear network: form w^ = sum_c U^_c V^_c (eq. 4), and get every margin from one matrix product."""

    def __init__(self, net: Blueprint, x: Tensor, y: Tensor) -> None:
        self.conv = transform(Support.of_taps(net, x), x, unitary=False)
        self.linear = transform(Support.of_positions(net, x), x, unitary=True)
        unitary = input_spectrum(x, net) * parseval_weights(net.grid, x).sqrt()
        # Row n is -y_n x^_n, with real and imaginary parts side by side, so that e_n is its dot product with w^.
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
                # g is the gradient in w^. Since w^ = sum_c U^_c V^_c, each layer's is g times the other's conjugate.
                g = (coefficients @ samples).view(u.dtype).view(trials, 1, inputs, frequencies)
                return [self.conv.adjoint(v.conj() * g), self.linear.adjoint(total(u.conj() * g, 2))]

            predictors = total(u * v, 1).view(samples.dtype).view(trials, -1)
            return predictors @ columns, pullback

        return evaluate


class ByActivations:
    """A network with a ReLU or biases: compute the hidden layer, of shape (trials * C, positions, n)."""

    def __init__(self, net: Blueprint, x: Tensor, y: Tensor) -> None:
        self.net, self.x, self.y = net, x, y
        self.route, self.workspace = fastest_route(net, x), Workspace(x)

    def encode(self, weights: list[Tensor]) -> list[Tensor]:
        return weights

    def decode(self, coordinates: list[Tensor]) -> list[Tensor]:
        return coordinates

    def hidden_entries(self, samples: int) -> int:
        return self.net.channels * samples * math.prod(self.net.positions)

    def objective(self, rows: slice) -> Objective:
        convolution = self.route(self.net, self.x[rows], self.workspace)
        signs = -self.y[rows]
        relu, channels = self.net.activation == "relu", self.net.channels

        def evaluate(coordinates: list[Tensor]) -> tuple[Tensor, Pullback]:
            u, v, *biases = coordinates
            hidden = convolution.forward(u.flatten(0, 1), biases[0].flatten() if biases else None)
            if relu:
                hidden.relu_()
            readout = v.view(len(hidden), 1, -1)
            output = total(torch.bmm(readout, hidden).view(len(v), channels, -1), 1).flatten(1)
            if biases:
                output += biases[1][:, None]

            def pullback(coefficients: Tensor) -> list[Tensor]:
                output_gradient = coefficients * signs
                per_channel = output_gradient[:, None].expand(-1, channels, -1).reshape(len(hidden), 1, -1)
                v_gradient = torch.bmm(per_channel, hidden.mT).view(v.shape)
                # The hidden layer is by far the largest array, so its gradient takes its place.
                if relu:  # ReLU's own backward pass: V where the unit is active, and 0 elsewhere
                    torch.ops.aten.threshold_backward.grad_input(readout.mT, hidden, 0, grad_input=hidden)
                else:
                    hidden.copy_(readout.mT)
                u_gradient, bias_gradient = convolution.adjoint(hidden.mul_(per_channel))
                gradients = [u_gradient.reshape(u.shape), v_gradient]
                if bias_gradient is not None:
                    gradients += [bias_gradient.view(-1, channels), output_gradient.sum(1)]
                return gradients

            return output * signs, pullback

        return evaluate
