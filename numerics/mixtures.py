"""The rank of a predictor, judged for each input channel in that channel's own units."""

import numpy as np

from numerics.arrays import Array

RANK_TOLERANCE = 1e-13  # what is left of a row below this share of its own length is rounding


def row_lengths(array: Array) -> Array:
    """Return the length of each array[r], which may be too small or too large to square."""
    flat = array.reshape(len(array), -1)
    peaks = np.abs(flat).max(axis=1)
    return np.asarray(peaks * np.linalg.norm(flat / np.where(peaks > 0, peaks, 1.0)[:, None], axis=1))


def row_basis(w: Array, noise: Array | float = 0.0, tolerance: float = RANK_TOLERANCE) -> Array:
    """Return orthonormal rows, (rank, R), that span the mixtures of input channels that w uses, strongest first.

    basis^T basis w gives each row of w back to `tolerance` of its own length, or to `noise`. An SVD would do so only
    relative to the longest row, so this is Gram-Schmidt with pivoting, in which a row drops out once it is explained.
    """
    lengths = row_lengths(w)
    units = np.where(lengths > 0, lengths, 1.0)
    unit_rows = w.reshape(len(w), -1) / units[:, None]
    # The triangle of a QR factorisation has the rows' inner products, in no more than R columns.
    rest = np.asarray(np.linalg.qr(unit_rows.T, mode="r")).T
    negligible = np.maximum(tolerance, noise / units)
    columns = []
    for _ in range(rest.shape[1]):
        left = np.linalg.norm(rest, axis=1)
        rest[left <= negligible] = left[left <= negligible] = 0
        if not left.any():
            break
        pivot = int((left * units).argmax())
        direction = rest[pivot] / left[pivot]
        shares = rest @ direction
        rest -= np.outer(shares, direction)
        rest[pivot] = 0
        columns.append(shares * units / (left[pivot] * units[pivot]))
    basis = np.reshape(columns, (len(columns), len(w)))
    # Inner products keep a faint channel's entries accurate, which the reflections of a QR factorisation would not.
    for n, row in enumerate(basis):
        for _ in range(2):  # the second pass restores orthogonality
            row -= basis[:n] @ row @ basis[:n]
        row /= np.linalg.norm(row)
    return basis


def mixed(basis: Array, conv: Array) -> Array:
    """Return kernels (C, R, *kernel) with their input channels combined by the rows of `basis`."""
    return np.ascontiguousarray(np.moveaxis(np.tensordot(basis, conv, (1, 1)), 0, 1))
