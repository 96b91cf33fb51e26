"""The loss program on a few kernels. For fixed kernels it is a kernel machine, whose features are the hidden units."""

import math
from functools import cached_property
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.learning.features import Features
from numerics.solver.samples import Graded, Matrix, Tall
from numerics.solver.weights import Estimate, Program, Weights, centred
from theory.architecture import Indices

_BARRIER_SHARE = 0.02  # of the gap is the barrier's
_BARRIER_FALL = 3  # its weight is lowered by at least this factor, or not at all
_CENTRING_SHARE = 1e-3  # of gap^1.5: the weights' last step. The error left is about its square, and phi's own is gap^2
_RESCALINGS, _RESCALING = 30, 1e2  # of the first kernels' trace: how many, and the most in one
_BALANCED = 2.0  # the layers' lengths are within this factor at the start
_RISE = 1.2  # or shrinking the kernels has stopped raising that ratio by this factor
_WEAK = 1e-2  # kernels this much shorter than the longest are not carried over to the next penalty
_RESUMED_GAP = 0.1  # the gap that is expected there
_DENSE_SIDE = 400  # up to this side, T is formed for products with it
_SCREENED_SHARE = 0.8  # samples are set aside only if no more than this share is left
_LEAST_CLEARANCE = 0.02  # a sample is set aside if its margin clears 1 by this, and by the root of the gap

Layers: TypeAlias = tuple[
    Array | None, Array | None
]  # the convolution and the linear layer, flat, where a solver has them


class Setting(NamedTuple):
    """The `whole` program, and the samples `kept` of it, which are the `program` that is solved."""

    whole: Program
    kept: Indices
    program: Program
    features: Features


class ReducedLoss:
    """phi(U) = |U|^2 + min over V of |V|^2 + L(f), with the walls of L's conjugate softened by a barrier of weight mu.

    It is a `few_kernels.Objective`, with U the layer that `Features` moves.
    Samples that are well clear of their margin are set aside until they come near it.
    """

    def __init__(
        self, setting: Setting, kernels: Array, weights: Weights, mu: float, accuracy: float, matrix: Matrix | None
    ) -> None:
        features, (samples, loss, _) = setting.features, setting.program
        self._setting, self._patches, self.kernels = setting, features.patches, kernels
        self._moved, self._eliminated, self._mu, self._accuracy = features.moved, features.eliminated, mu, accuracy
        self._u_hat = self._moved.spectrum(kernels)
        self._matrix = features.gram(self._u_hat) if matrix is None else matrix
        self._weights, self._newton = centred(weights, self._matrix, mu, accuracy)
        self._z = samples.signal(self._weights.c)
        self._z_hat = self._spectrum(self._z)
        other = self._eliminated.weights(self._eliminated.gradient(self._u_hat, self._z_hat))
        self._trace, self._energy = float(np.vdot(kernels, kernels)), float(np.vdot(other, other))
        barrier = mu * float(np.log(self._weights.room / (mu or 1.0)).sum())
        # This is the Lagrangian, on which what the weights miss of their equations has no first-order effect.
        a, error = self._weights.a, self._weights.error
        missed = float(error @ (self._matrix @ self._weights.c)) + self._weights.bias * float(a.sum())
        self.value = self._trace - self._energy + loss.conjugate(a) + barrier - 2 * missed

    @classmethod
    def start(cls, features: Features, program: Program) -> Self:
        """Solve for random kernels, enough to fit the samples, at a length that balances the two layers."""
        a, (samples, loss, _), count = features.patches.architecture, program, len(program.loss.y)
        needed = math.ceil(
            min(math.prod(a.shape) / features.eliminated.size, count / features.eliminated.size + a.inputs)
        )
        kernels = np.random.default_rng(1).standard_normal((min(needed + 1, features.moved.size), features.moved.size))
        kernels /= np.linalg.norm(kernels)
        matrix = features.gram(features.moved.spectrum(kernels))
        # N outputs of size 1, from samples of mean square length E, take a trace of about sqrt(N D / E).
        trace = count * math.sqrt(a.pixels / float(np.vdot(samples.x, samples.x)))
        mu = min(trace / count, loss.cap) if loss.walls else 0.0
        setting, weights = Setting(program, np.arange(count), program, features), Weights.cold(program, mu)
        earlier = 0.0
        for _ in range(_RESCALINGS):
            point = cls(setting, kernels * math.sqrt(trace), weights, mu, math.inf, matrix * trace)
            weights, ratio = point._weights, math.sqrt(point._energy / point._trace)
            # Kernels that do not pay for themselves at any length would shrink for ever.
            if 1 / _BALANCED < ratio < _BALANCED or ratio < min(1, _RISE * earlier):
                break
            trace, earlier = trace * min(max(ratio, 1 / _RESCALING), _RESCALING), ratio
            mu = min(mu, trace / count)
        return point

    @classmethod
    def resume(cls, features: Features, program: Program, point: Self) -> Self:
        """Start from the answer for the same loss with another weight."""
        earlier, (_, values, rows) = point.estimate, np.linalg.svd(point.kernels, full_matrices=False)
        strong, count = values > _WEAK * values[0], len(earlier.a)
        mu = _BARRIER_SHARE * _RESUMED_GAP * earlier.upper / (program.loss.walls * count or math.inf)
        weights = Weights.near(program, earlier.a * (program.loss.weight / earlier.loss.weight), earlier.bias, mu)
        setting = Setting(program, np.arange(count), program, features)
        return cls(setting, rows[strong] * values[strong, None], weights, mu, math.inf, None)

    @cached_property
    def estimate(self) -> Estimate:
        """The witnesses of the whole program's bracket."""
        return Estimate(self._weights, self._newton, self._trace, self._predict, self._setting[:2])

    @property
    def upper(self) -> float:
        return self.estimate.upper

    @cached_property
    def largest(self) -> float:
        """The largest eigenvalue of T at the estimate's dual point."""
        return self._patches.spectral_norm(self.estimate.z.reshape(self._patches.architecture.shape)) ** 2

    @property
    def lower(self) -> float:
        return self.lower_bound(self.largest)

    def lower_bound(self, largest: float) -> float:
        return self.estimate.bound(largest)

    def layers(self) -> Layers:
        """Return the flat convolution and linear layer whose predictor is the estimate's."""
        other = self._eliminated.weights(self._eliminated.gradient(self._u_hat, self._spectrum(self.estimate.source)))
        return (other, self.kernels) if self._moved.linear else (self.kernels, other)

    def gram_product(self, u: Array) -> Array:
        if self._moved.size <= _DENSE_SIDE:
            return u @ self._gram
        other = self._other(self._moved.spectrum(u), self._z_hat)
        return self._moved.weights(self._moved.gradient(other, self._z_hat))

    def gram_derivative(self, du: Array) -> Array:
        u, v, z = self._rounded
        du_hat = self._moved.spectrum(du.astype(z.real.dtype))
        dv = self._other(du_hat, z)
        dw = self._patches.grid.to_input((du_hat * v + u * dv).sum(axis=0))
        dz = self._spectrum(self._newton.response(dw.ravel()).astype(dw.dtype))
        dv += self._other(u, dz)
        return self._moved.weights(self._moved.gradient(dv, z) + self._moved.gradient(v, dz)).astype(np.float64)

    def precondition(self, residual: Array) -> Array:
        return residual

    def moved(self, kernels: Array) -> Self:
        return type(self)(self._setting, kernels, self._weights, self._mu, self._accuracy, None)

    def with_less_smoothing(self, gap: float) -> Self:
        if not self._weights.room.size:
            return self
        size = self.upper if self.upper < math.inf else abs(self.value)
        mu, accuracy = _BARRIER_SHARE * gap * size / self._weights.room.size, _CENTRING_SHARE * gap**1.5 * size
        if mu > self._mu / _BARRIER_FALL:
            mu = self._mu
        if (kept := self._screened(gap, shrink=mu < self._mu and self._accuracy < math.inf)) is None:
            same = mu == self._mu and accuracy > self._accuracy / _BARRIER_FALL**2
            return self if same else type(self)(self._setting, self.kernels, self._weights, mu, accuracy, self._matrix)
        whole, _, old, features = self._setting
        program = Program(whole.samples.on(kept), whole.loss.on(kept), whole.biased)
        if not (isinstance(program.samples, Tall) and isinstance(old.samples, Tall)):
            features = Features(self._patches, program.samples)
        weights = Weights.near(program, self.estimate.a[kept], self._weights.bias, mu)
        return type(self)(Setting(whole, kept, program, features), self.kernels, weights, mu, accuracy, None)

    def _screened(self, gap: float, shrink: bool) -> Indices | None:
        """Return the samples to keep, if one that was set aside has lost its margin or if far fewer will do."""
        (samples, loss, _), kept = self._setting[:2]
        if not loss.ends or isinstance(samples, Graded):
            return None
        margins = loss.y * self.estimate.outputs
        needed = margins < 1 + max(math.sqrt(gap), _LEAST_CLEARANCE)
        needed[[np.where(loss.y == label, margins, math.inf).argmin() for label in (-1, 1)]] = True
        if np.delete(margins, kept).min(initial=math.inf) < 1:
            return np.union1d(kept, np.flatnonzero(needed))
        return np.flatnonzero(needed) if shrink and needed.sum() <= _SCREENED_SHARE * len(kept) else None

    @cached_property
    def _gram(self) -> Array:
        z = self._z.reshape(self._patches.architecture.shape)
        return (patches := self._patches.matrix(z)).T @ patches if self._moved.linear else self._patches.gram(z)

    @cached_property
    def _rounded(self) -> list[ComplexArray]:
        """The spectra of U, V and z. The Hessian needs few digits, so they are single unless the data are delicate."""
        spectra = [self._u_hat, self._other(self._u_hat, self._z_hat), self._z_hat]
        delicate = isinstance(self._setting.program.samples, Graded)
        return [spectrum.astype(np.complex128 if delicate else np.complex64) for spectrum in spectra]

    def _other(self, moved: ComplexArray, z: ComplexArray) -> ComplexArray:
        """Return the spectrum of V = U B(z), from theirs."""
        return self._eliminated.cut(self._eliminated.gradient(moved, z))

    def _spectrum(self, z: Array) -> ComplexArray:
        return self._patches.grid.from_input(z.reshape(self._patches.architecture.shape))

    def _predict(self, z: Array) -> Array:
        spectrum = (self._u_hat * self._other(self._u_hat, self._spectrum(z))).sum(axis=0)
        return np.ravel(self._patches.grid.to_input(spectrum) * self._patches.read)
