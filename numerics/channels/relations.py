"""The kernels with which one channel can realise a predictor that has several rows.

If w_r = u_r * v for every input channel r, then w_r * u_s = w_s * u_r. These cross relations are linear in u: A u = 0.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array, binary_scale
from theory.architecture import Architecture
from theory.certificates.cones import relation_windows
from theory.certificates.patches import patch_matrix

_ROUNDING = 1e-11  # a singular value of A that is this much smaller than |w| counts as zero
_MAX_ENTRIES = 2**25  # of A, and of the patches that it is made from


@dataclass(frozen=True, eq=False)
class Relations:
    """The singular values of A / |w|, descending, and its right singular vectors as columns. K is `taps`."""

    values: Array
    vectors: Array
    taps: int

    @property
    def size(self) -> float:
        """The Frobenius norm of A / |w|."""
        return float(np.linalg.norm(self.values))

    @property
    def null_space(self) -> Array:
        """An orthonormal basis, (R K, d), of the kernels that meet the relations to rounding."""
        return self.vectors[:, self._is_null]

    @property
    def distance(self) -> float:
        """The least relative change in w that could make the null space exact or, if it is empty, give it a kernel."""
        return float(self.values[self._is_null].max(initial=self.values[-1])) / math.sqrt(self.taps)

    def pseudo_inverse(self) -> Array:
        """Return that of Q / |w|^2, where Q = A^T A."""
        scaled = self.vectors[:, ~self._is_null] / self.values[~self._is_null]
        return scaled @ scaled.T

    @property
    def _is_null(self) -> NDArray[np.bool_]:
        return self.values <= _ROUNDING


def cross_relations(net: Architecture, w: Array) -> Relations | None:
    """Return the relations of a nonzero w, (R, *spatial), or None if there are none or they are too many to hold."""
    windows, taps = relation_windows(net), math.prod(net.kernel_size)
    if net.inputs == 1 or windows is None:
        return None
    if net.side * max(math.prod(windows.positions), math.comb(net.inputs, 2) * net.side) > _MAX_ENTRIES:
        return None
    w = w / binary_scale(w)
    w /= np.linalg.norm(w)
    # Only the inner products of the delayed rows matter, so a triangular factor stands in for the pixels.
    factor = np.asarray(np.linalg.qr(patch_matrix(windows, w).T, mode="r"))
    delayed = factor.reshape(len(factor), net.inputs, taps)[:, :, ::-1]
    pairs = list(itertools.combinations(range(net.inputs), 2))
    matrix = np.zeros((len(pairs), net.side, net.inputs, taps))
    for block, (r, s) in zip(matrix, pairs, strict=True):
        block[: len(factor), s], block[: len(factor), r] = delayed[:, r], -delayed[:, s]
    _, values, vectors = np.linalg.svd(matrix.reshape(-1, net.side), full_matrices=False)
    return Relations(values, vectors.T, taps)
