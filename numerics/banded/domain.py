"""The `Domain` of any architecture: the pixels themselves, with the products of `Patches`."""

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.banded.elimination import PixelElimination, network_bound
from numerics.convolution import Convolution, Domain, Realisation

STEPS_WITH_METRIC = 15  # about how many steps conjugate gradients take on S plus the metric
_METRIC_SHARE = 0.05  # of the diagonal that S would have if all taps were equally strong
_CORRECTION_TOLERANCE = 1e-3  # of the residual of a y that is nearly right


class PixelDomain(Domain):
    """See `Domain`. Nothing is transformed."""

    def __init__(self, convolution: Convolution, band: Band) -> None:
        self._convolution, self._band = convolution, band

    def from_signal(self, z: Array) -> Array:
        return z

    def to_signal(self, z: Array) -> Array:
        return z

    def from_conv(self, conv: Array) -> Array:
        return conv

    def to_conv(self, kernels: Array) -> Array:
        return kernels

    def inner(self, first: Array, second: Array) -> float:
        return float(np.vdot(first, second))

    def hidden(self, kernels: Array, z: Array) -> Array:
        self._spend(self._convolution.work(len(kernels)))
        return self._convolution.hidden(kernels, z)

    def conv_gradient(self, z: Array, linear: Array) -> Array:
        self._spend(self._convolution.work(len(linear)))
        return self._convolution.conv_gradient(z, linear)

    def predictor(self, kernels: Array, linear: Array) -> Array:
        self._spend(self._convolution.work(len(kernels)))
        return self._convolution.predictor(kernels, linear)

    def metric(self, kernels: Array, trace: float) -> Array:
        a = self._convolution.architecture
        return np.asarray(_METRIC_SHARE * trace * self._convolution.reads / (a.side * a.pixels))

    def eliminate(self, kernels: Array, ridge: Array | float) -> PixelElimination:
        return PixelElimination(
            self._convolution, self._band, kernels, ridge, expected_steps=STEPS_WITH_METRIC, spend=self._spend
        )

    def upper_bound(self, conv: Array, w: Array, ridge: float, guess: Array, slack: float) -> tuple[float, Realisation]:
        elimination = PixelElimination(self._convolution, self._band, conv, ridge, spend=self._spend)
        corrected = elimination.solve(w, _CORRECTION_TOLERANCE, guess)
        # Where S is nearly singular, the correction can cost more in V than the residual that it removes.
        bounds = [network_bound(self._convolution, conv, y, w, ridge) for y in (guess, corrected)]
        return min(bounds, key=lambda bound: bound[0])

    def _spend(self, work: float) -> None:
        self.work += work
