"""The loss program on a few kernels. For fixed kernels it is a kernel machine, whose features are the hidden units."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from numerics.arrays import Array
from numerics.patches import Patches
from numerics.solver.samples import Samples
from numerics.solver.weights import Estimate, Program, Weights, centred

_BLOCK_ENTRIES = 2**17  # hidden units are transformed in blocks that stay in the cache
_FEATURE_ENTRIES = 2**24  # and are gathered up to this many for one matrix product
_BARRIER_SHARE = 0.02  # of the gap
_RESCALINGS = 30
_SPARE = 1
_WEAK = 1e-2
_RESUMED_GAP = 0.1


class Features:
    """The map from kernels to the Gram matrix of the hidden units of some signals, which is S(G) in their basis."""

    def __init__(self, patches: Patches, samples: Samples) -> None:
        self.patches, self.count, signals = patches, samples.rank, samples.basis
        a, grid = patches.architecture, patches.grid
        self._spectra = grid.from_input(signals.reshape(-1, *a.shape))
        self._diagonal = a.padding == "circular" and set(a.stride) == {1}
        if self._diagonal:
            # By Parseval's identity no transform is needed. The layout is (frequency, real or imaginary input, signal).
            twice = 2 * np.arange(self._spectra.shape[-1]) % grid.shape[-1] != 0
            self._gain = np.broadcast_to(np.sqrt((1 + twice) / grid.size), self._spectra.shape[2:]).ravel()
            turned = self._spectra.reshape(self.count, a.inputs, -1).T
            self._spectra = np.concatenate([turned.real, turned.imag], axis=1)

    def gram(self, conv: Array) -> Array:
        """Return the matrix of <U B(x_i), U B(x_j)>."""
        grid = self.patches.grid
        waves = grid.from_conv(conv).conj()
        if self._diagonal:
            mixing = waves.reshape(*conv.shape[:2], -1).transpose(2, 0, 1) * self._gain[:, None, None]
            if len(conv) > conv.shape[1]:
                mixing = np.linalg.qr(mixing, mode="r")
            real = np.block([[mixing.real, -mixing.imag], [mixing.imag, mixing.real]])
            hidden = (real @ self._spectra).reshape(-1, self.count)
            return np.asarray(hidden.T @ hidden)
        gram = np.zeros((self.count, self.count))
        wide = max(1, _FEATURE_ENTRIES // (self.count * self.patches.positions))
        for group in np.split(waves, range(wide, len(waves), wide)):
            hidden = np.empty((self.count, len(group) * self.patches.positions))
            step = max(1, _BLOCK_ENTRIES // (len(group) * grid.size))
            for start in range(0, self.count, step):
                block = self._spectra[start : start + step, None]
                mixed = block[:, :, 0] * group[:, 0]
                for r in range(1, conv.shape[1]):
                    mixed += block[:, :, r] * group[:, r]
                hidden[start : start + step] = grid.to_linear(mixed).reshape(len(block), -1)
            gram += hidden @ hidden.T
        return gram


class ReducedLoss:
    """phi(U) = |U|^2 + min over V of |V|^2 + L(f), with the walls of L's conjugate softened by a barrier of weight mu.

    It is a `few_kernels.Reduced`. `gap` is the relative gap that mu and the inner solve's accuracy are to suit.
    """

    def __init__(
        self, features: Features, kernels: Array, weights: Weights, mu: float, accuracy: float, matrix: Array | None
    ) -> None:
        self.features, self.patches, self.kernels = features, features.patches, kernels
        self._mu, self._accuracy, self.conv = mu, accuracy, self._shaped(kernels)
        self._matrix = features.gram(self.conv) if matrix is None else matrix
        self.weights, self._newton = centred(weights, self._matrix, mu, accuracy)
        (samples, loss, _), a = weights.program, self.weights.a
        self._z = samples.signal(self.weights.c).reshape(self.patches.architecture.shape)
        self._linear = self.patches.hidden(self.conv, self._z)
        self._costs = float(np.vdot(kernels, kernels)), float(np.vdot(self._linear, self._linear))
        barrier = mu * float(np.log(self.weights.room / (mu or 1.0)).sum())
        self.value = self._costs[0] - self._costs[1] + loss.conjugate(a) + barrier

    @classmethod
    def start(cls, features: Features, program: Program) -> Self:
        """Solve for random kernels, enough to reach every predictor, at the length that balances the two layers."""
        patches, (samples, loss, _) = features.patches, program
        a, count = patches.architecture, len(loss.y)
        channels = min(patches.side, math.ceil(a.inputs * a.pixels / patches.positions) + _SPARE)
        kernels = np.random.default_rng(1).standard_normal((channels, patches.side))
        kernels /= np.linalg.norm(kernels)
        matrix = features.gram(kernels.reshape(-1, a.inputs, *a.kernel_size))
        # N outputs of size 1, from samples of mean square length E, take a trace of about sqrt(N D / E).
        trace = count * math.sqrt(a.pixels / float(np.vdot(samples.x, samples.x)))
        mu = min(trace / count, loss.cap) if loss.walls else 0.0
        weights = Weights.cold(program, mu)
        for _ in range(_RESCALINGS):
            point = cls(features, kernels * math.sqrt(trace), weights, mu, math.inf, matrix * trace)
            weights, ratio = point.weights, math.sqrt(point._costs[1] / point._costs[0])
            if 0.5 < ratio < 2:
                break
            trace *= min(max(ratio, 1e-2), 1e2)
        return point

    @classmethod
    def resume(cls, features: Features, program: Program, kernels: Array, earlier: Weights, value: float) -> Self:
        """Start from the answer for the same loss with another weight."""
        growth = program.loss.weight / earlier.program.loss.weight
        _, values, rows = np.linalg.svd(kernels, full_matrices=False)
        kept = values > _WEAK * values[0]
        mu, room = _BARRIER_SHARE * _RESUMED_GAP * value / max(earlier.room.size, 1), growth * earlier.room
        weights = Weights(program, earlier.a, program.samples.combine(earlier.a), earlier.bias, mu / room, room)
        return cls(features, rows[kept] * values[kept, None], weights, mu, math.inf, None)

    @cached_property
    def estimate(self) -> Estimate:
        """The bracket's witnesses."""
        return Estimate(self.weights, self._newton, self._costs[0], self._predict)

    @property
    def upper(self) -> float:
        return self.estimate.upper

    @cached_property
    def largest(self) -> float:
        """The largest eigenvalue of T at the estimate's dual point."""
        return self.patches.spectral_norm(self.estimate.z.reshape(self._z.shape)) ** 2

    @property
    def lower(self) -> float:
        return self.bound(self.largest)

    def bound(self, largest: float) -> float:
        return self.estimate.bound(largest)

    @cached_property
    def _gram(self) -> Array:
        return self.patches.gram(self._z)

    def times(self, u: Array) -> Array:
        if self.patches.side <= 400:
            return u @ self._gram
        return self.patches.pull(self._z, self.patches.hidden(self._shaped(u), self._z)).reshape(u.shape)

    def curvature(self, du: Array) -> Array:
        grid, samples = self.patches.grid, self.weights.program.samples
        u, v, z = self._spectra
        du_hat = grid.from_conv(self._shaped(du))
        dv = self._cut((du_hat.conj() * z).sum(axis=1))
        dw = grid.to_input((du_hat * v[:, None] + u * dv[:, None]).sum(axis=0))
        dz = samples.signal(self._newton.response(samples.measure(dw.ravel())))
        dz_hat = grid.from_input(dz.reshape(dw.shape))
        dv += self._cut((u.conj() * dz_hat).sum(axis=1))
        return grid.to_conv(dv.conj()[:, None] * z + v.conj()[:, None] * dz_hat).reshape(du.shape)

    def moved(self, kernels: Array) -> Self:
        return type(self)(self.features, kernels, self.weights, self._mu, self._accuracy, None)

    def sharpened(self, gap: float) -> Self:
        size = self.upper if self.upper < math.inf else abs(self.value)
        mu = _BARRIER_SHARE * gap * size / max(self.weights.room.size, 1)
        if not self.weights.room.size or mu > self._mu / 3:
            return self
        return type(self)(self.features, self.kernels, self.weights, mu, 1e-3 * gap**1.5 * size, self._matrix)

    @cached_property
    def _spectra(self):
        grid = self.patches.grid
        return grid.from_conv(self.conv), grid.from_linear(self._linear), grid.from_input(self._z)

    def _cut(self, spectrum):
        """Keep the part of a hidden layer's spectrum that lies on the positions."""
        grid = self.patches.grid
        return spectrum if self.patches.positions == grid.size else grid.from_linear(grid.to_linear(spectrum))

    def _predict(self, z: Array) -> Array:
        return self.patches.predictor(self.conv, self.patches.hidden(self.conv, z.reshape(self._z.shape))).ravel()

    def _shaped(self, kernels: Array) -> Array:
        a = self.patches.architecture
        return kernels.reshape(-1, a.inputs, *a.kernel_size)
