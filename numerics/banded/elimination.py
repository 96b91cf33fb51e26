"""Solving (S(U^T U) + ridge) y = w in the pixels, by a banded Cholesky factor or by conjugate gradients."""

import math
from collections.abc import Callable

import numpy as np

from numerics import pairwise
from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.circulant.elimination import SpectrumFactor, power_spectrum
from numerics.convolution import SOLVE_TOLERANCE, Convolution, Realisation
from numerics.machine import FLOPS_PER_SUBSTITUTION, Cost
from numerics.mixtures import row_lengths
from numerics.patches import Patches
from numerics.solver import conjugate_gradients

_MAX_FACTOR = Cost(work=3e10, memory=2**31)  # about a second: a larger S is left to conjugate gradients
_MAX_STEPS = 500  # of conjugate gradients
_SHIFT = 1e-3  # of its mean, added to a periodic spectrum, whose zeros S need not share
_NEGLIGIBLE = 1e-15  # a scale this far below the largest is raised to that before it is divided by


class PixelElimination:
    """The `Elimination` in the pixels. S is factored unless `expected_steps` of conjugate gradients would be cheaper.

    `spend` is told the flops of each piece of work.
    """

    def __init__(
        self,
        patches: Patches,
        band: Band,
        conv: Array,
        ridge: Array | float,
        *,
        expected_steps: int = _MAX_STEPS,
        spend: Callable[[float], None] = lambda work: None,
    ) -> None:
        self._patches = patches
        self._band = band
        self._conv = conv
        self._ridge = ridge
        self._spend = spend
        self._product_work = 2 * patches.work(len(conv))
        allowed = min(expected_steps * self._product_work, _MAX_FACTOR.work)
        self._is_factored = band.cost.work <= allowed and band.cost.memory <= _MAX_FACTOR.memory
        self._inverse: Callable[[Array], Array]  # exact if S is factored, and else the preconditioner
        if self._is_factored:
            spend(band.cost.work)
            flat = conv.reshape(len(conv), -1)
            self._inverse = band.factor(flat.T @ flat, ridge).solve
        elif patches.architecture.pool is None:
            self._inverse = _preconditioner(patches, conv, ridge)
        else:
            self._inverse = _pool_preconditioner(patches, conv, ridge)

    def solve(self, w: Array, tolerance: float = SOLVE_TOLERANCE, guess: Array | None = None) -> Array:
        if w.ndim > len(self._patches.architecture.shape):
            guesses = [None] * len(w) if guess is None else list(guess)
            return np.array([self.solve(each, tolerance, near) for each, near in zip(w, guesses, strict=True)])
        if guess is not None:
            return guess + self.solve(w - self._times(guess), tolerance)
        if self._is_factored:
            self._spend(FLOPS_PER_SUBSTITUTION * w.size * self._band.width)
            return self._inverse(w)
        return conjugate_gradients.solve(self._times, w, self._inverse, tolerance, _MAX_STEPS)

    def _times(self, y: Array) -> Array:
        """Return (S + ridge) y."""
        self._spend(self._product_work)
        return self._patches.predictor(self._conv, self._patches.hidden(self._conv, y)) + self._ridge * y


def network_bound(convolution: Convolution, conv: Array, y: Array, w: Array, ridge: float) -> tuple[float, Realisation]:
    """Return the bound on the least norm(p) + |p - w|^2 / ridge from the network (U, U B(y)), and that network.

    It holds however inexact y is: the layers cost 2 |U| |V| once they are balanced, and the residual is paid for.
    """
    linear = convolution.hidden(conv, y)
    residual = w - convolution.predictor(conv, linear)
    balanced_cost = 2 * math.sqrt(pairwise.inner(conv, conv) * pairwise.inner(linear, linear))
    upper = balanced_cost + convolution.residual_cost(residual, ridge)
    return upper, Realisation(conv, linear, residual if ridge else 0.0)


def _preconditioner(patches: Patches, conv: Array, ridge: Array | float) -> Callable[[Array], Array]:
    """Scale by S's diagonal and, without a stride, divide by the spectrum that S has away from the edges."""
    a = patches.architecture
    tap_energies = np.square(conv).sum(axis=0, keepdims=True)
    diagonal = patches.predictor(tap_energies, np.ones((1, *a.positions))) / math.sqrt(a.pixels) + ridge
    scale: Array = patches.read / np.sqrt(np.maximum(diagonal, _NEGLIGIBLE * diagonal.max()))
    if max(a.stride) > 1:
        return lambda w: w * scale * scale

    # Each input channel's kernels are brought to length 1, as the scaling has done to S's diagonal.
    grid = patches.grid
    lengths = np.maximum(row_lengths(conv.swapaxes(0, 1)), _NEGLIGIBLE * np.abs(conv).max())
    spectra = grid.from_conv(conv).reshape(len(conv), a.inputs, -1) / lengths[:, None]
    shifts = _SHIFT + float(np.mean(ridge)) * a.pixels / lengths**2
    factor = SpectrumFactor(power_spectrum(spectra), shifts[:, None])

    def precondition(w: Array) -> Array:
        spectrum = grid.from_input(w * scale)
        divided = factor.solve(spectrum.reshape(a.inputs, -1))
        return scale * grid.to_input(divided.reshape(spectrum.shape))

    return precondition


def _pool_preconditioner(patches: Patches, conv: Array, ridge: Array | float) -> Callable[[Array], Array]:
    """Invert S + ridge as if G were a multiple of I and the ridge the same at every pixel."""
    realisable, mean_ridge = patches.realisable, float(np.mean(ridge))
    strength = float(np.vdot(conv, conv)) / (patches.side * patches.architecture.pixels)
    outside = 1 / mean_ridge if mean_ridge else 0.0  # the gain off the range of B*
    gains = 1 / (strength * realisable.eigenvalues + mean_ridge) - outside
    return lambda w: realisable.filtered(w, gains) + outside * w
