"""`KernelFit` for any architecture: the least cost over V is |U|^2 + <w, (S + ridge)^-1 w>, with S in the pixels."""

import numpy as np

from numerics.arrays import Array
from numerics.backends import convolution_for
from numerics.channels.projection import projected
from numerics.narrow.kernel_fit import FINE, ROUGH, Descent
from theory.architecture import Architecture

_START_RIDGE = 1e-8  # keeps the first V of a projection moderate where the kernels nearly miss part of w


class PixelFit(Descent):
    """The problem for a predictor, scaled so that the optimal kernels have norm about 1.

    A `ridge` is relative to the mean of S, which is 1 / (R D) under circular padding.
    """

    def __init__(self, architecture: Architecture, w: Array, effort: float = 1.0) -> None:
        self.effort = effort
        self._convolution = convolution_for(architecture)
        self._w = self._target = w
        self._mean = float(architecture.coverage().mean()) / (architecture.side * architecture.pixels)

    def costs(self, starts: Array, ridge: float) -> tuple[Array, Array]:
        values, gradient = np.empty(len(starts)), np.empty_like(starts)
        for n, conv in enumerate(starts):
            y = self._multiplier(conv, ridge)
            values[n] = np.vdot(conv, conv) + np.vdot(y, self._target)
            gradient[n] = 2 * (conv - self._convolution.conv_gradient(y, self._convolution.hidden(conv, y)))
        return values, gradient

    def enforce(self, kernels: Array, ridges: tuple[float, ...]) -> Array:
        """Descend by the method of multipliers, which reaches w(U, V) = w while the ridge stays positive."""
        y = np.zeros_like(self._w)
        for ridge in ridges:
            self._target = self._w + ridge * self._mean * y
            kernels = self.descend(kernels[None], ridge, 300, FINE)[0]
            y = self._multiplier(kernels, ridge)
        self._target = self._w
        return kernels

    def project(self, kernels: Array) -> tuple[Array, Array]:
        """Return a network near these kernels that realises w, or comes closest to it."""
        linear = self._convolution.hidden(kernels, self._multiplier(kernels, _START_RIDGE))
        return projected(self._convolution, kernels, linear, self._w)

    def _multiplier(self, conv: Array, ridge: float) -> Array:
        return self._convolution.eliminate(conv, ridge * self._mean).solve(self._target, ROUGH)
