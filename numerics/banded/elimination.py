"""Eliminating the linear layer of a network with a few kernels, in any architecture."""

import math
from collections.abc import Callable

import numpy as np

from numerics.arrays import Array
from numerics.banded.band import Band
from numerics.circulant.lags import apply_spectrum, whiten
from numerics.mixtures import row_lengths
from numerics.patches import Patches

_BAND_WORK = 3e10  # operations, about a second: a larger S is not factored, and conjugate gradients do all the work
_BAND_BYTES = 2**31
_SUBSTITUTION_WORK = 40  # operations of a matrix product that take as long as one entry of the factor in a solve
_SHIFT = 1e-3  # of its mean, added to a periodic spectrum, whose zeros S need not share
_MAX_STEPS = 500
_ROUNDING = 1e-15  # a predictor is right once each row is this close
_PASSES = 6  # each one gains three digits or more where S is regular
_PASS_TOLERANCE = 1e-7


class Elimination:
    """Solves (S + ridge) y = w for S y = B*(U^T U B(y)). Then U B(y) is the least linear layer for w - ridge y.

    S is factored unless `steps` of conjugate gradients would be cheaper.
    """

    def __init__(
        self, patches: Patches, band: Band, conv: Array, ridge: Array | float = 0.0, steps: int = _MAX_STEPS
    ) -> None:
        self._patches, self._conv, self._ridge = patches, conv, ridge
        iterating = steps * 2 * patches.work(len(conv))
        self.factored = band.work <= min(iterating, _BAND_WORK) and band.memory <= _BAND_BYTES
        self.work, self._width = float(band.work * self.factored), band.width  # the operations so far
        flat = conv.reshape(len(conv), -1)
        self._guess = band.factor(flat.T @ flat, ridge).solve if self.factored else self._preconditioner()

    def times(self, y: Array) -> Array:
        """Return (S + ridge) y."""
        self.work += 2 * self._patches.work(len(self._conv))
        return self._patches.predictor(self._conv, self._patches.hidden(self._conv, y)) + self._ridge * y

    def solve(self, w: Array, tolerance: float) -> Array:
        """Return y: to rounding if S is factored, and otherwise to this relative residual if the steps allow."""
        if self.factored:
            self.work += _SUBSTITUTION_WORK * w.size * self._width
            return self._guess(w)
        y, direction, before = np.zeros_like(w), np.zeros_like(w), 1.0
        enough = tolerance * np.linalg.norm(w)
        for _ in range(_MAX_STEPS):
            guess = self._guess(w)
            size = float(np.vdot(guess, w))
            direction, before = guess + direction * (size / before), size
            image = self.times(direction)
            if not (size > 0 and (bend := float(np.vdot(direction, image))) > 0):
                break
            y, w = y + size / bend * direction, w - size / bend * image
            if np.linalg.norm(w) <= enough:
                break
        return y

    def _preconditioner(self) -> Callable[[Array], Array]:
        """Scale by S's diagonal and, without a stride, divide by the spectrum that S has away from the edges."""
        patches, conv, a = self._patches, self._conv, self._patches.architecture
        power = np.square(conv).sum(axis=0, keepdims=True)
        diagonal = patches.predictor(power, np.ones((1, *a.positions))) / math.sqrt(a.pixels) + self._ridge
        scale: Array = patches.read / np.sqrt(np.maximum(diagonal, _ROUNDING * diagonal.max()))
        if max(a.stride) > 1:
            return lambda w: w * scale * scale
        grid, sizes = patches.grid, np.maximum(row_lengths(conv.swapaxes(0, 1)), _ROUNDING * np.abs(conv).max())
        waves = grid.from_conv(conv).reshape(len(conv), a.inputs, -1) / sizes[:, None]
        shift = _SHIFT + float(np.mean(self._ridge)) * a.pixels / sizes**2
        root, _ = whiten(np.einsum("crd,csd->rsd", waves, waves.conj()) + np.diag(shift)[..., None])
        inverse = np.einsum("trd,tsd->rsd", root.conj(), root)

        def guess(w: Array) -> Array:
            spectrum = grid.from_input(w * scale)
            return scale * grid.to_input(
                apply_spectrum(inverse, spectrum.reshape(a.inputs, -1)).reshape(spectrum.shape)
            )

        return guess


def least_linear(patches: Patches, conv: Array, w: Array) -> Array:
    """Return the least linear layer with which `conv` realises w, or comes as close to it as was found."""
    elimination, lengths = Elimination(patches, Band(patches.architecture), conv), row_lengths(w)
    linear, missed, error = np.zeros((len(conv), *patches.architecture.positions)), w, math.inf
    for _ in range(_PASSES):
        better = linear + patches.hidden(conv, elimination.solve(missed, _PASS_TOLERANCE))
        missed = w - patches.predictor(conv, better)
        before, error = error, float((row_lengths(missed) / lengths).max())
        if error < before:
            linear = better
        if not _ROUNDING < error < before / 2:
            break
    return linear
