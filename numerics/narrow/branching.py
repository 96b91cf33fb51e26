"""Where to split a cell.

The relaxation's G is the second moment of a random kernel in the cell. It is split into a mean u and a covariance, and
the relaxation is exact if the covariance is 0. The cut passes through u, across the direction in which the covariance
gains most over u alone. Cutting across the direction of the largest variance instead stalls at gaps of about 1e-3.
The exception is a cell that is already very thin across the usual cut, which is cut across its largest variance.
"""

from typing import NamedTuple

import numpy as np

from numerics.arrays import Array
from numerics.narrow.relaxation import Relaxed

_LEAST_WEIGHT = 1e-12  # of each row in the cell's axis, so that the axis exists where no multiplier does
_SHARE = 0.5  # of the way from G to u u^T: where the gain is measured. At 0 it vanishes, as G is optimal
_TINY = 1e-200  # stands for a length of 0, as in a cell so thin that its rows cancel
_THIN = 1e-3  # of the largest variance: a cell with less than this across a cut is very thin
_NO_GAIN = 1e-14  # of tr G: a gain below this is rounding


class Cuts(NamedTuple):
    """For each cell, the `normal` of its cut and the `kernel` u that its G rounds to, both of shape (cells, n).

    `width` is about the angle by which G's kernels lie off the cut.
    """

    normal: Array
    kernel: Array
    width: Array


def cuts(relaxed: Relaxed, rows: Array) -> Cuts:
    """Choose a cut for each cell, whose unit rows are (cells, m, n)."""
    gram = relaxed.gram

    # The axis c is a mean of the rows, in which those that bind count most. Where the kernels v have <c, v> near 1,
    # their mean is u = G c.
    axis = rows.mT @ np.sqrt(relaxed.multipliers.sum(axis=2, keepdims=True) + _LEAST_WEIGHT)
    axis /= np.sqrt(np.maximum(axis.mT @ gram @ axis, _TINY))
    mean = gram @ axis
    covariance = gram - mean @ mean.mT
    variances, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(np.maximum(variances, 0))[:, None]

    # By the mean value theorem, u costs <A, covariance> more than G does, where A is T(a) at a point between them, less
    # the multiple of I that keeps the trace. The cut is across the largest term of that sum.
    gain = relaxed.patch_gram_at(gram - _SHARE * covariance)
    gain -= np.eye(gram.shape[-1]) * (mean.mT @ gain @ mean) / np.maximum(mean.mT @ mean, _TINY)
    terms, mixtures = np.linalg.eigh(root.mT @ gain @ root)
    gains = terms[:, -1] > _NO_GAIN * np.trace(gram, axis1=1, axis2=2)
    across = np.where(gains[:, None, None], gain @ root @ mixtures[:, :, -1:], directions[:, :, -1:])

    normal = across - (across.mT @ mean) * axis

    moments, principal = np.linalg.eigh(gram)
    if gram.shape[-1] > 1:  # G's first eigenvector is the cell's direction, and its second has the largest variance
        is_thin = _second_moment(gram, normal) < _THIN * moments[:, -2]
        normal = np.where(is_thin[:, None, None], principal[:, :, -2:-1], normal)
    width = np.sqrt(np.maximum(_second_moment(gram, normal) / moments[:, -1], _TINY))
    return Cuts(normal[:, :, 0], mean[:, :, 0], width)


def _second_moment(gram: Array, normal: Array) -> Array:
    """Return h^T G h for each cell, where h is its `normal`, (n, 1), scaled to length 1."""
    return np.ravel((normal.mT @ gram @ normal) / np.maximum(normal.mT @ normal, _TINY))
