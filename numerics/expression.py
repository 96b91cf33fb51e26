"""The induced norm inside CVXPY. Importing this module loads CVXPY, so `norm_expression` does that on first use.

The norm of w is 2 min |X|_* over the matrices X = U^T V that realise w. X has a row for each tap of the kernel and a
column for each position, and sqrt(D) w at a pixel is the sum of the entries of X that read that pixel.
Under a pool, it has a column for each window, and the sum is weighted.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.affine.wraps import nonneg_wrap
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from scipy import linalg, sparse

from numerics.norm import induced_norm
from numerics.patches import Patches
from theory.architecture import Architecture, Indices

_VALUE_TOL = 1e-8  # what CVXPY's interior-point solvers reach
_RANK_NOISE = 1e-12  # a smaller share of the largest singular value of B* is rounding


class _InducedNorm(nonneg_wrap):  # type: ignore[misc]
    """An atom with the arguments 2 |X|_* and w. A solver sees the first, and `.value` is computed from the second.

    X has free variables of its own. A convex problem can only gain by lowering |X|_*, so its solver minimises over
    them. CVXPY's `partial_optimize` is meant for this, and fails in release 1.9. Since w is an argument, a copy or a
    pickle of a problem reads its own w.
    """

    def __init__(self, nuclear_norm: Any, w: Any, architecture: Architecture) -> None:
        self._architecture = architecture
        AffAtom.__init__(self, nuclear_norm, w)

    def get_data(self) -> list[Any]:
        return [self._architecture]

    def unrealisable_directions(self) -> sparse.csr_array:
        """Return orthonormal rows that span the complement of the realisable flat predictors."""
        patches = Patches(self._architecture)
        if self._architecture.pool is not None:
            triangle = np.linalg.qr(patches.operator.T.toarray(), mode="r")  # it has B's null space, in fewer rows
            return sparse.csr_array(linalg.null_space(triangle, _RANK_NOISE).T)
        unread = ~np.broadcast_to(patches.read, self._architecture.shape).ravel()
        return sparse.eye_array(len(unread), format="csr")[np.flatnonzero(unread)]

    def _value_impl(self) -> Any:
        architecture, flat = self._architecture, self.args[1].value
        if flat is None:
            return None
        w = np.reshape(flat, architecture.shape)
        realisable = Patches(architecture).nearest_realisable(w)
        # The norm of a w that no network realises is infinite, but a solver meets that constraint only roughly.
        if np.abs(w - realisable).max() > math.sqrt(_VALUE_TOL) * max(1.0, np.abs(w).max()):
            return np.float64(math.inf)
        norm = induced_norm(
            realisable, architecture.kernel_size, channel_axis=0, tol=_VALUE_TOL, **architecture.keywords
        )
        return np.float64(norm.value)


def _canonical_form(atom: _InducedNorm, args: list[Any], solver_context: Any = None) -> tuple[Any, list[Any]]:
    """Return what a solver gets in place of the atom: 2 |X|_*, and the constraint that w is realisable."""
    nuclear_norm, w = args
    directions = atom.unrealisable_directions()
    return nuclear_norm, [directions @ w == 0] if directions.shape[0] else []


CANON_METHODS[_InducedNorm] = _canonical_form


def nuclear_form(patches: Patches, w: Any) -> Any:
    """Return 2 min |X|_* over the X that realise w, for a flat affine expression w."""
    count = patches.side * patches.positions
    fixed, to_fixed_entries = _first_readers(patches) if patches.architecture.pool is None else _pivots(patches)
    entries = to_fixed_entries @ w
    free = np.setdiff1d(np.arange(count), fixed)
    if len(free):
        onto_null_space = sparse.eye_array(count) - to_fixed_entries @ patches.operator
        entries += onto_null_space.tocsc()[:, free] @ cp.Variable(len(free))

    norm = 2 * cp.normNuc(cp.reshape(entries, (patches.side, patches.positions), order="C"))
    return _InducedNorm(norm, w, patches.architecture)


def _first_readers(patches: Patches) -> tuple[Indices, sparse.csr_array]:
    """Return entries of X that realise any w by themselves, and the map from w to such an X. All others are free.

    Without a pool, the first entry that reads each pixel will do.
    """
    size = math.prod(patches.architecture.shape)
    pixel_of_entry = patches.table.ravel()  # an entry that reads the padding has a number past the last pixel
    pixels, entries = np.unique(pixel_of_entry, return_index=True)
    pixels, entries = pixels[pixels < size], entries[pixels < size]
    root = np.full(len(pixels), math.sqrt(patches.architecture.pixels))
    return entries, sparse.csr_array((root, (entries, pixels)), shape=(len(pixel_of_entry), size))


def _pivots(patches: Patches) -> tuple[Indices, sparse.csr_array]:
    """`_first_readers` for a pool, where a QR factorisation with pivoting chooses the entries."""
    operator = patches.operator.toarray()
    q, r, order = linalg.qr(operator, mode="economic", pivoting=True)
    rank = int((np.abs(r.diagonal()) > _RANK_NOISE * abs(r[0, 0])).sum())
    to_entries = np.zeros(operator.shape[::-1])
    to_entries[order[:rank]] = linalg.solve_triangular(r[:rank, :rank], q[:, :rank].T)
    return order[:rank], sparse.csr_array(to_entries)
