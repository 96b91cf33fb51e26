"""The root of the tree: a cone that holds an equally cheap copy of every network.

Rotating the channels changes no cost, and can make channel c zero at c chosen weights, the pivots. Each channel's sign
is then free, so any one inequality may be imposed on it. In the paper's convolution with one input channel, a kernel
can also be reversed, which frees the signs of its symmetric and its antisymmetric part separately.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from numerics.arrays import Array
from theory.architecture import Architecture

_NUDGE = 1e-3  # of the kernels' length: a random vector is added to them, so that no row of the root is zero


class Root(NamedTuple):
    """The cone `rows` @ u >= 0, (m, C, R K), within the span of the orthonormal `basis`, (n, C, R K)."""

    basis: Array
    rows: Array
    pivots: tuple[int, ...]


def root_cone(architecture: Architecture, kernels: Array, span: Array | None) -> Root:
    """Return a root that has the best known `kernels`, (C, R K), deep inside it.

    If only the kernels in a subspace matter, `span` has orthonormal rows for it, and only the signs are used.
    """
    channels, side = kernels.shape
    reversible = architecture.has_scalar_spectrum and span is None
    taps = architecture.side
    reversal = [*reversed(range(taps)), *range(taps, side)]  # a bias in the convolution comes last, and stays there
    centre = [taps // 2] if reversible and taps % 2 else []
    pivots = _pivots(kernels, centre) if span is None else ()
    if pivots:
        rotation, _ = linalg.qr(kernels[:, pivots])
        kernels = rotation.T @ kernels
    noise = np.random.default_rng(0).standard_normal(kernels.shape)
    kernels = kernels / np.linalg.norm(kernels) + _NUDGE * noise

    basis, rows = [], []
    for channel, unit in enumerate(np.eye(channels)):
        zeros = set(pivots[:channel])
        free = np.delete(np.eye(side), list(zeros), axis=0) if span is None else span
        basis.append(unit[:, None] * free[:, None])
        inside = free.T @ (free @ kernels[channel])
        if reversible and taps > 1 and zeros == {reversal[tap] for tap in zeros}:
            rows += [np.outer(unit, inside + inside[reversal]), np.outer(unit, inside - inside[reversal])]
        else:
            rows.append(np.outer(unit, inside))
    return Root(np.concatenate(basis), np.array(rows), pivots)


def _pivots(kernels: Array, centre: list[int]) -> tuple[int, ...]:
    """Choose C - 1 weights at which the kernels are large and unlike, so that their zeros fix the rotation well.

    A zero at the `centre` survives a reversal, so it comes first, and the second channel keeps both its rows.
    """
    channels = len(kernels)
    weighted = kernels.copy()
    if centre:
        weighted -= linalg.orth(kernels[:, centre]) @ linalg.orth(kernels[:, centre]).T @ kernels
    order = linalg.qr(weighted, mode="r", pivoting=True)[1].tolist()
    return tuple([*centre, *(tap for tap in order if tap not in centre)][: channels - 1])
