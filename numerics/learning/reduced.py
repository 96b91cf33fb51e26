"""A loss plus the norm as a function of a few kernels U, for the Burer-Monteiro method in `solver.few_kernels`.

    phi(U) = |U|^2 + min over V and b of  |V|^2 + L(f),        f_n = <U B(x_n), V> + b.

The inner problem is a kernel machine whose features are the hidden units U B(x_n). `solver.kernel_machine` solves its
dual, for a variable a_n for each sample, and z = sum_n a_n x_n. Then V = U B(z), and phi has the gradient
2 U (I - T(z)).

A logarithmic barrier of weight mu on the dual variables' bounds makes phi smooth, and mu falls with the duality gap.
Samples that are well clear of their margin leave the working set until they come near it again.

U is whichever layer `Features` moves, and V is the other.
"""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.learning.features import Features
from numerics.learning.point import LossPoint
from numerics.solver.dual_variables import DualVariables, Program
from numerics.solver.kernel_machine import solve_for_fixed_kernels
from numerics.solver.samples import Matrix, NormalEquations, PivotedQr
from numerics.solver.witnesses import FixedKernels, Layers, WorkingSet
from theory.architecture import Indices

_BARRIER_SHARE = 0.02  # the share of the duality gap that the barrier may account for
_BARRIER_FALL = 3  # mu is lowered by at least this factor, or not at all
# The inner problem's last step is this share of gap^1.5. The error left is about its square, and phi's own is gap^2.
_INNER_ACCURACY = 1e-3

# A cold start rescales random kernels until |V| / |U| is within a factor of _BALANCED of 1.
_BALANCED = 2.0
_MAX_RESCALINGS = 30
_LARGEST_RESCALING = 1e2  # of |U|^2, in one round
_LEAST_RISE = 1.2  # shrinking U goes on only while it raises |V| / |U| by this factor

_WEAK_KERNEL = 1e-2  # a warm start drops the kernels that are this much shorter than the longest
_WARM_START_GAP = 0.1  # the relative gap that is expected at a warm start

_DENSE_SIDE = 400  # up to this side, T is formed for products with it
_LEAST_CLEARANCE = 0.02  # a sample may leave the working set if its margin clears 1 by this, and by the root of the gap
_WORTH_SHRINKING = 0.8  # the working set shrinks only if no more than this share of it is left


class InnerProblem(NamedTuple):
    """The kernel machine on a `working` set, with its barrier's weight `mu` and the `accuracy` to solve it to."""

    working: WorkingSet
    features: Features
    mu: float
    accuracy: float = math.inf


class ReducedLoss(LossPoint):
    """phi and its derivatives at `kernels`, of shape (C, n). It is a `few_kernels.Objective`.

    The inner problem is solved from the variables `start`. A name that ends in `_hat` is a spectrum, that is, a DFT.
    """

    def __init__(self, inner: InnerProblem, kernels: Array, start: DualVariables, matrix: Matrix | None = None) -> None:
        self._inner = inner
        self._patches = inner.features.patches
        self._u_layer = inner.features.moved
        self._v_layer = inner.features.eliminated
        self.working = inner.working
        self.kernels = kernels

        self._u_hat = self._u_layer.spectrum(kernels)
        self._matrix = inner.features.gram(self._u_hat) if matrix is None else matrix
        self.variables, self.system = solve_for_fixed_kernels(start, self._matrix, inner.mu, inner.accuracy)
        self._z = start.program.samples.signal(self.variables.c)
        self._z_hat = self._input_spectrum(self._z)

        v = self._v_weights(self._z_hat)
        self._u_squared = float(np.vdot(kernels, kernels))
        self._v_squared = float(np.vdot(v, v))
        self.value = self._u_squared + self._inner_value()

    @classmethod
    def cold_start(cls, features: Features, program: Program, kernels: Array | None = None) -> Self:
        """Start from these kernels, or random ones enough to fit the samples, at a length that balances the layers."""
        a, samples, loss = features.patches.architecture, program.samples, program.loss
        count, v_size = len(loss.y), features.eliminated.size
        if kernels is None:
            needed = math.ceil(min(math.prod(a.shape) / v_size, count / v_size + a.inputs))
            shape = (min(needed + 1, features.moved.size), features.moved.size)
            kernels = np.random.default_rng(1).standard_normal(shape)
        kernels = kernels / np.linalg.norm(kernels)
        matrix = features.gram(features.moved.spectrum(kernels))

        # N outputs of size 1, from samples of mean square length E, take a trace of about sqrt(N D / E).
        trace = count * math.sqrt(a.pixels / float(np.vdot(samples.x, samples.x)))
        mu = min(trace / count, loss.weight / 2) if loss.dual_bounds else 0.0
        variables = DualVariables.cold_start(program, mu)
        earlier_ratio = 0.0
        for _ in range(_MAX_RESCALINGS):
            inner = InnerProblem(WorkingSet.of_all(program), features, mu)
            point = cls(inner, kernels * math.sqrt(trace), variables, matrix * trace)
            ratio = math.sqrt(point._v_squared / point._u_squared)
            balanced = 1 / _BALANCED < ratio < _BALANCED
            # Kernels that lower the loss by less than they cost, at any length, would shrink for ever.
            useless = ratio < min(1, _LEAST_RISE * earlier_ratio)
            if balanced or useless:
                break
            trace *= min(max(ratio, 1 / _LARGEST_RESCALING), _LARGEST_RESCALING)
            mu = min(mu, trace / count)
            variables, earlier_ratio = point.variables, ratio
        return point

    @classmethod
    def warm_start(cls, features: Features, program: Program, earlier: Self) -> Self:
        """Start from the answer for the same loss with another weight."""
        _, lengths, directions = np.linalg.svd(earlier.kernels, full_matrices=False)
        strong = lengths > _WEAK_KERNEL * lengths[0]
        bounds = program.loss.dual_bounds * len(program.loss.y)
        mu = _BARRIER_SHARE * _WARM_START_GAP * earlier.upper / bounds if bounds else 0.0
        a = earlier.unscaled_dual.a * (program.loss.weight / earlier.working.whole.loss.weight)
        variables = DualVariables.warm_start(program, a, earlier.recovered.primal.bias, mu)
        inner = InnerProblem(WorkingSet.of_all(program), features, mu)
        return cls(inner, directions[strong] * lengths[strong, None], variables)

    # The members that `solver.few_kernels` calls.

    def gram_product(self, u: Array) -> Array:
        if self._u_layer.size <= _DENSE_SIDE:
            return u @ self._dense_gram
        v_hat = self._v_spectrum(self._u_layer.spectrum(u), self._z_hat)
        return self._u_layer.weights(self._u_layer.gradient(v_hat, self._z_hat))

    def gram_derivative(self, du: Array) -> Array:
        u, v, z = self._hessian_spectra
        du_hat = self._u_layer.spectrum(du.astype(z.real.dtype))
        # With z fixed, du changes V and the predictor. The inner problem then moves z, which changes V again.
        dv = self._v_spectrum(du_hat, z)
        dw = self._patches.grid.to_input((du_hat * v + u * dv).sum(axis=0))
        dz = self._input_spectrum(self.system.response(dw.ravel()).astype(dw.dtype))
        dv += self._v_spectrum(u, dz)
        change = self._u_layer.gradient(dv, z) + self._u_layer.gradient(v, dz)
        return self._u_layer.weights(change).astype(np.float64)

    def precondition(self, residual: Array) -> Array:
        return residual

    def moved(self, kernels: Array) -> Self:
        return type(self)(self._inner, kernels, self.variables)

    def with_less_smoothing(self, gap: float) -> Self:
        if not self.variables.bounded:
            return self
        old = self._inner
        size = self.upper if self.upper < math.inf else abs(self.value)
        mu = _BARRIER_SHARE * gap * size / self.variables.slack.size
        if mu > old.mu / _BARRIER_FALL:
            mu = old.mu
        inner = old._replace(mu=mu, accuracy=_INNER_ACCURACY * gap**1.5 * size)

        kept = self._new_working_set(gap, may_shrink=mu < old.mu and old.accuracy < math.inf)
        if kept is not None:
            return self._on(kept, inner)
        if mu == old.mu and inner.accuracy > old.accuracy / _BARRIER_FALL**2:
            return self
        return type(self)(inner, self.kernels, self.variables, self._matrix)

    # The members of a `LossPoint`.

    @property
    def fixed_kernels(self) -> FixedKernels:
        return FixedKernels(self._u_squared, self._matrix, self._predictor)

    def layers(self, source: Array) -> Layers:
        v = self._v_weights(self._input_spectrum(source))
        return (v, self.kernels) if self._u_layer.linear else (self.kernels, v)

    def largest_eigenvalue(self, z: Array) -> float:
        return self._patches.spectral_norm(z.reshape(self._patches.architecture.shape)) ** 2

    def _inner_value(self) -> float:
        """Return the inner problem's Lagrangian, on which the residuals of its equations have no first-order effect."""
        variables, mu = self.variables, self._inner.mu
        barrier = mu * float(np.log(variables.slack / mu).sum()) if variables.bounded else 0.0
        residual_terms = variables.residual @ (self._matrix @ variables.c) + variables.bias * variables.a.sum()
        return variables.program.loss.dual_value(variables.a) - self._v_squared + barrier - 2 * float(residual_terms)

    def _new_working_set(self, gap: float, may_shrink: bool) -> Indices | None:
        """Return the samples to work with, if one outside the set has lost its margin or if far fewer will do."""
        (samples, loss, _), kept = self.working
        if not loss.has_support_vectors or isinstance(samples, PivotedQr):
            return None
        margins = loss.y * self.recovered.outputs
        needed = margins < 1 + max(math.sqrt(gap), _LEAST_CLEARANCE)
        for label in (-1, 1):  # a bias needs a sample of each class
            needed[np.where(loss.y == label, margins, math.inf).argmin()] = True
        if np.delete(margins, kept).min(initial=math.inf) < 1:
            return np.union1d(kept, np.flatnonzero(needed))
        if may_shrink and needed.sum() <= _WORTH_SHRINKING * len(kept):
            return np.flatnonzero(needed)
        return None

    def _on(self, kept: Indices, inner: InnerProblem) -> Self:
        """Return the point with the same kernels on another working set."""
        whole = self.working.whole
        program = Program(whole.samples.subset(kept), whole.loss.subset(kept), whole.biased)
        # The normal equations keep their basis whatever the samples are, and so their features.
        forms = (program.samples, self.variables.program.samples)
        same_basis = all(isinstance(samples, NormalEquations) for samples in forms)
        features = inner.features if same_basis else Features(self._patches, program.samples)
        variables = DualVariables.warm_start(program, self.unscaled_dual.a[kept], self.variables.bias, inner.mu)
        return type(self)(inner._replace(working=WorkingSet(whole, kept), features=features), self.kernels, variables)

    @cached_property
    def _dense_gram(self) -> Array:
        """T(z), or its counterpart B(z)^T B(z) if U is the linear layer."""
        z = self._z.reshape(self._patches.architecture.shape)
        if not self._u_layer.linear:
            return self._patches.gram(z)
        patches = self._patches.matrix(z)
        return patches.T @ patches

    @cached_property
    def _hessian_spectra(self) -> list[ComplexArray]:
        """The spectra of U, V and z. The Hessian needs few digits, so they are single unless the data need QR."""
        spectra = [self._u_hat, self._v_spectrum(self._u_hat, self._z_hat), self._z_hat]
        precision = np.complex128 if isinstance(self.variables.program.samples, PivotedQr) else np.complex64
        return [spectrum.astype(precision) for spectrum in spectra]

    def _input_spectrum(self, z: Array) -> ComplexArray:
        return self._patches.grid.from_input(z.reshape(self._patches.architecture.shape))

    def _v_weights(self, z_hat: ComplexArray) -> Array:
        """Return V = U B(z), given the spectrum of z."""
        return self._v_layer.weights(self._v_layer.gradient(self._u_hat, z_hat))

    def _v_spectrum(self, u_hat: ComplexArray, z_hat: ComplexArray) -> ComplexArray:
        """Return the spectrum of V = U B(z), given those of U and z."""
        return self._v_layer.restricted(self._v_layer.gradient(u_hat, z_hat))

    def _predictor(self, z: Array) -> Array:
        spectrum = (self._u_hat * self._v_spectrum(self._u_hat, self._input_spectrum(z))).sum(axis=0)
        return np.ravel(self._patches.grid.to_input(spectrum) * self._patches.read)
