"""The `Convolution` for circular padding with unit stride and dilation."""

import math
from functools import cached_property

import numpy as np

from numerics.arrays import Array
from numerics.circulant.constraints import FourierConstraint
from numerics.circulant.domain import FrequencyDomain, SignalElimination
from numerics.circulant.elimination import least_linear
from numerics.circulant.lags import Lags
from numerics.circulant.routes import newton_routes
from numerics.convolution import Convolution, Route, RouteName
from numerics.fourier import Frequencies, half_spectrum
from numerics.machine import FLOPS_PER_SPECTRAL_ENTRY, Cost
from theory.architecture import Architecture

_SPECTRA = 16  # arrays of an input's size that a descent keeps for each kernel


class Circulant(Convolution):
    """S(G) is the kernels' power spectrum, an R x R matrix at each frequency, and T(z) is block Toeplitz."""

    has_sparse_basis = True

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.is_full_size = architecture.kernel_size == architecture.spatial

    def eliminate(self, conv: Array, ridge: float = 0.0) -> SignalElimination:
        return SignalElimination(self.domain(), conv, ridge)

    def least_linear(self, conv: Array, w: Array) -> Array:
        spatial = self.architecture.spatial
        return least_linear(conv, half_spectrum(w, spatial), spatial)

    def linear_layer(self, conv: Array, y: Array) -> None:
        return None

    def newton_routes(self, samples: int = 0) -> list[Route]:
        return newton_routes(self.architecture, samples)

    def constraint(self, route: RouteName) -> FourierConstraint:
        return FourierConstraint(self._lags, in_lags=route == "reduced")

    def domain(self) -> FrequencyDomain:
        return FrequencyDomain(self.grid)

    def gradient_cost(self, channels: int) -> Cost:
        entries = channels * self.signal_entries
        return Cost(FLOPS_PER_SPECTRAL_ENTRY * entries, 8 * _SPECTRA * entries)

    @property
    def signal_entries(self) -> int:
        return math.prod(self.architecture.shape)

    def spectral_norm(self, z: Array) -> float:
        if self.is_full_size:  # T(z) splits into a block of rank one for each frequency (Theorem 12)
            return float(np.linalg.norm(self.grid.from_input(z), axis=0).max())
        return super().spectral_norm(z)

    @cached_property
    def _lags(self) -> Lags:
        a = self.architecture
        return Lags(Frequencies(a.spatial), a.kernel_size, a.inputs)
