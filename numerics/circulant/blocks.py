"""The paper's convolution where the kernel fills some axes and has size 1 on the others, as with K = D and M outputs.

The DFT along the filled axes splits it into one matrix factorisation for each frequency. With E pixels on the other
axes, w^_d is an R x E matrix, and the norm is 2 sqrt(E) times the sum of these matrices' nuclear norms. Theorem 12 is
the case E = 1.
"""

import math

import numpy as np

from numerics.arrays import Array, ComplexArray
from numerics.fourier import from_half_spectrum, half_spectrum, half_spectrum_weights
from theory.architecture import Architecture


def block_columns(a: Architecture) -> int | None:
    """Return E, or None if the architecture is not of this kind."""
    pairs = list(zip(a.kernel_size, a.spatial, strict=True))
    if not a.is_circulant or max(a.kernel_size) == 1 or any(1 < k < d for k, d in pairs):
        return None
    return math.prod(d for k, d in pairs if k == 1)


class FrequencyBlocks:
    """The singular `values` of each w^_d, of shape (*frequencies, min(R, E)), and signals made from its vectors.

    Every result is a function of w^_d that does not depend on the phases of those vectors, so it is real.
    """

    def __init__(self, a: Architecture, w: Array) -> None:
        self._architecture = a
        self._axes = [axis + 1 for axis, k in enumerate(a.kernel_size) if k > 1]
        self._filled = tuple(w.shape[axis] for axis in self._axes)
        self._last = list(range(-len(self._axes), 0))
        moved = np.moveaxis(w, self._axes, self._last)
        self._moved_shape = moved.shape
        spectrum = half_spectrum(moved.reshape(a.inputs, -1, *self._filled), self._filled)
        self._blocks = np.moveaxis(spectrum, (0, 1), (-2, -1))
        self._left, self.values, self._right = np.linalg.svd(self._blocks, full_matrices=False)

    def total(self, values: Array) -> float:
        """Return the sum of `values` over the whole spectrum."""
        return float((values * half_spectrum_weights(self._filled[-1])[:, None]).sum())

    def signal(self, values: Array) -> Array:
        """Return the signal, (R, *spatial), that has w's singular vectors with these values."""
        rows = self._transformed_back(self._left * values[..., None, :] @ self._right)
        return np.moveaxis(rows.reshape(self._moved_shape), self._last, self._axes)

    def kernels(self, values: Array) -> Array:
        """Return min(R, E) kernels whose transforms have w's left singular vectors, with these values."""
        inputs, columns = self._blocks.shape[-2:]
        if inputs <= columns:
            blocks = self._left * values[..., None, :] @ self._left.conj().mT
        else:  # mixtures of w's own columns, which keep a faint input channel accurate
            gains = np.divide(values, self.values, out=np.zeros_like(values), where=values > 0)
            blocks = (self._blocks @ self._right.conj().mT) * gains[..., None, :] @ self._right
        return self._transformed_back(blocks).swapaxes(0, 1).reshape(-1, inputs, *self._architecture.kernel_size)

    def _transformed_back(self, blocks: ComplexArray) -> Array:
        return from_half_spectrum(np.moveaxis(blocks, (-2, -1), (0, 1)), self._filled)
