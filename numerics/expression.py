"""The induced norm inside CVXPY. Importing this module loads CVXPY, so `norm_expression` does that on first use.

The norm of w is 2 min |X|_* over the matrices X = U^T V that realise w. X has a row for each tap of the kernel and a
column for each position, and sqrt(D) w at a pixel is the sum of the entries of X that read that pixel.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.affine_atom import AffAtom
from cvxpy.atoms.affine.wraps import nonneg_wrap
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from numpy.typing import NDArray
from scipy import sparse

from numerics.norm import induced_norm
from numerics.patches import Patches
from theory.architecture import Architecture

_VALUE_TOL = 1e-8  # what CVXPY's interior-point solvers reach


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

    def read_pixels(self) -> NDArray[np.bool_]:
        """Return whether some tap reads each entry of w, with shape (R, *spatial)."""
        return np.broadcast_to(Patches(self._architecture).read, self._architecture.shape).astype(bool)

    def _value_impl(self) -> Any:
        architecture, flat = self._architecture, self.args[1].value
        if flat is None:
            return None
        w = np.reshape(flat, architecture.shape)
        read_part = w * self.read_pixels()
        # No network realises a w that is not zero at a pixel that no tap reads. A solver leaves such zeros inexact.
        if np.abs(w - read_part).max() > math.sqrt(_VALUE_TOL) * max(1.0, np.abs(w).max()):
            return np.float64(math.inf)
        norm = induced_norm(
            read_part, architecture.kernel_size, channel_axis=0, tol=_VALUE_TOL, **architecture.keywords
        )
        return np.float64(norm.value)


def _canonical_form(atom: _InducedNorm, args: list[Any], solver_context: Any = None) -> tuple[Any, list[Any]]:
    """Return what a solver gets in place of the atom: 2 |X|_*, and the constraint that unread pixels are zero."""
    nuclear_norm, w = args
    unread = np.flatnonzero(~atom.read_pixels())
    return nuclear_norm, [w[unread] == 0] if len(unread) else []


CANON_METHODS[_InducedNorm] = _canonical_form


def nuclear_form(patches: Patches, w: Any) -> Any:
    """Return 2 min |X|_* over the X that realise w, for a flat affine expression w."""
    pixel_of_entry = patches.table.ravel()  # an entry that reads the padding has a number past the last pixel
    count = len(pixel_of_entry)
    pixels, first_entries = np.unique(pixel_of_entry, return_index=True)
    inside = pixels < w.size
    pixels, first_entries = pixels[inside], first_entries[inside]

    # The first entry that reads a pixel is fixed by the sum there, and all other entries are free.
    root = np.full(len(pixels), math.sqrt(patches.architecture.pixels))
    to_first_entries = sparse.csr_array((root, (first_entries, pixels)), shape=(count, w.size))
    entries = to_first_entries @ w
    free = np.setdiff1d(np.arange(count), first_entries)
    if len(free):
        onto_null_space = sparse.eye_array(count) - to_first_entries @ patches.operator
        entries += onto_null_space.tocsc()[:, free] @ cp.Variable(len(free))

    norm = 2 * cp.normNuc(cp.reshape(entries, (patches.side, patches.positions), order="C"))
    return _InducedNorm(norm, w, patches.architecture)
