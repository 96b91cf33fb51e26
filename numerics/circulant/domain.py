"""The paper's convolution in the frequency domain, where each product is elementwise (eq. 11).

Everything is a half spectrum of the unitary DFT, flattened to F frequencies: a signal is (R, F), kernels are (C, R, F)
and a linear layer is (C, F).
"""

import math

import numpy as np

from numerics import pairwise
from numerics.arrays import Array, ComplexArray
from numerics.circulant.elimination import SpectrumFactor, least_cost, power_spectrum
from numerics.convolution import SOLVE_TOLERANCE, Domain, Realisation
from numerics.fourier import half_spectrum_inner
from numerics.grid import Grid
from numerics.machine import FLOPS_PER_SPECTRAL_ENTRY

# The metric is the first share of the spectrum at each frequency, plus the second share of its mean. A multiplier's
# error then falls about fourfold with each update.
_LOCAL_SHARE, _MEAN_SHARE = 0.3, 0.03


class FrequencyDomain(Domain):
    """See `Domain`. The work of a round trip of the kernels is counted where it ends, in `to_conv`."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self._architecture = grid, grid.architecture
        self._unknowns = math.prod(grid.architecture.shape)

    def from_signal(self, z: Array) -> ComplexArray:
        return self._flat(self._grid.from_input(z))

    def to_signal(self, z: ComplexArray) -> Array:
        return self._grid.to_input(self._shaped(z)) * self._grid.size

    def from_conv(self, conv: Array) -> ComplexArray:
        return self._flat(self._grid.from_conv(conv / math.sqrt(self._grid.size)))

    def to_conv(self, kernels: ComplexArray) -> Array:
        self.work += FLOPS_PER_SPECTRAL_ENTRY * len(kernels) * self._unknowns
        return self._grid.to_conv(self._shaped(kernels)) * math.sqrt(self._grid.size)

    def inner(self, first: ComplexArray, second: ComplexArray) -> float:
        return half_spectrum_inner(self._shaped(first), self._shaped(second), self._grid.shape[-1])

    def hidden(self, kernels: ComplexArray, z: ComplexArray) -> ComplexArray:
        # Conjugating z and the result takes fewer passes than conjugating all the kernels.
        conjugate: ComplexArray = kernels[:, 0] * z[0].conj()
        for r in range(1, len(z)):
            conjugate += kernels[:, r] * z[r].conj()
        return np.conjugate(conjugate, out=conjugate)

    def conv_gradient(self, z: ComplexArray, linear: ComplexArray) -> ComplexArray:
        return linear.conj()[:, None] * z

    def predictor(self, kernels: ComplexArray, linear: ComplexArray) -> ComplexArray:
        return np.asarray((kernels * linear[:, None]).sum(axis=0))

    def metric(self, kernels: ComplexArray, trace: float) -> Array:
        local = (kernels.real**2 + kernels.imag**2).sum(axis=0).mean(axis=0)
        return np.asarray(_LOCAL_SHARE * local + _MEAN_SHARE * trace / self._unknowns)

    def eliminate(self, kernels: ComplexArray, ridge: Array | float) -> SpectrumFactor:
        return SpectrumFactor(power_spectrum(kernels), ridge)

    def upper_bound(
        self, conv: Array, w: Array, ridge: float, guess: ComplexArray, slack: float
    ) -> tuple[float, Realisation]:
        # One more kernel for each input, with a single tap, puts a floor under the spectrum.
        a, trace = self._architecture, float(np.vdot(conv, conv))
        floor = slack * trace / self._unknowns
        factor = self.eliminate(self.from_conv(conv), floor + ridge)
        floor += factor.excess
        single_taps = np.zeros((a.inputs, a.inputs, math.prod(a.kernel_size)))
        single_taps[:, :, 0] = math.sqrt(floor * a.pixels) * np.eye(a.inputs)
        kernels = np.concatenate([conv, single_taps.reshape(a.inputs, *conv.shape[1:])])

        y = self.to_signal(factor.solve(self.from_signal(w)))
        upper = least_cost(trace + floor * self._unknowns, pairwise.inner(w, y), ridge)
        return upper, Realisation(kernels, None, ridge * y if ridge else 0.0)

    def _flat(self, spectrum: ComplexArray) -> ComplexArray:
        return spectrum.reshape(*spectrum.shape[: -len(self._grid.shape)], -1)

    def _shaped(self, flat: ComplexArray) -> ComplexArray:
        return flat.reshape(*flat.shape[:-1], *self._grid.shape[:-1], -1)


class SignalElimination:
    """The `Elimination` on signals in the pixels: it transforms them, solves, and transforms back."""

    def __init__(self, domain: FrequencyDomain, conv: Array, ridge: float) -> None:
        self._domain = domain
        self._factor = domain.eliminate(domain.from_conv(conv), ridge)

    def solve(self, w: Array, tolerance: float = SOLVE_TOLERANCE, guess: Array | None = None) -> Array:
        return self._domain.to_signal(self._factor.solve(self._domain.from_signal(w)))
