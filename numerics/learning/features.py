"""The hidden units of many signals at once, as far as a kernel machine needs them: their Gram matrix."""

import numpy as np

from numerics.arrays import Array
from numerics.patches import Patches

_BLOCK_ENTRIES = 2**17  # hidden units are transformed in blocks that stay in the cache
_GATHERED_ENTRIES = 2**24  # and are gathered up to this many for one matrix product


class Features:
    """The map from kernels U to the matrix of <U B(x_i), U B(x_j)> for flat signals x, which is S(G) in their basis."""

    def __init__(self, patches: Patches, signals: Array) -> None:
        self.patches, self._count = patches, len(signals)
        a, grid = patches.architecture, patches.grid
        self._spectra = grid.from_input(signals.reshape(-1, *a.shape))
        self.everywhere = a.padding == "circular" and set(a.stride) == {1}  # each point of the grid is a position
        if self.everywhere:
            # By Parseval's identity no transform is needed. The layout is (frequency, real or imaginary input, signal).
            twice = 2 * np.arange(self._spectra.shape[-1]) % grid.shape[-1] != 0
            self._gain = np.broadcast_to(np.sqrt((1 + twice) / grid.size), self._spectra.shape[2:]).ravel()
            turned = self._spectra.reshape(self._count, a.inputs, -1).T
            self._parts = np.empty((len(turned), 2 * a.inputs, self._count))
            self._parts[:, : a.inputs], self._parts[:, a.inputs :] = turned.real, turned.imag
            del self._spectra

    def gram(self, conv: Array) -> Array:
        """Return that matrix for kernels (C, R, *kernel)."""
        grid, count = self.patches.grid, self._count
        waves = grid.from_conv(conv).conj()
        if self.everywhere:
            mixing = waves.reshape(*conv.shape[:2], -1).transpose(2, 0, 1) * self._gain[:, None, None]
            if len(conv) > conv.shape[1]:
                mixing = np.linalg.qr(mixing, mode="r")
            real = np.block([[mixing.real, -mixing.imag], [mixing.imag, mixing.real]])
            hidden = (real @ self._parts).reshape(-1, count)
            return np.asarray(hidden.T @ hidden)
        gram = np.zeros((count, count))
        wide = max(1, _GATHERED_ENTRIES // (count * self.patches.positions))
        for group in np.split(waves, range(wide, len(waves), wide)):
            hidden = np.empty((count, len(group) * self.patches.positions))
            step = max(1, _BLOCK_ENTRIES // (len(group) * grid.size))
            for start in range(0, count, step):
                block = self._spectra[start : start + step, None]
                mixed = block[:, :, 0] * group[:, 0]
                for r in range(1, conv.shape[1]):
                    mixed += block[:, :, r] * group[:, r]
                hidden[start : start + step] = grid.to_linear(mixed).reshape(len(block), -1)
            gram += hidden @ hidden.T
        return gram
