"""The numerical rank of samples, whatever the units of their features."""

import numpy as np
from scipy import linalg

from numerics.arrays import Array
from theory.architecture import Indices

VANISHING = 1e-14  # a pivot this small beside the first is rounding, and so is a sum this small beside its terms


def equilibrated(x: Array) -> tuple[Array, Array, Array]:
    """Return x with its columns and then its rows divided by powers of two that bring each to size 1.

    The rows' divisors come second, and the columns' third.
    """
    columns = np.ldexp(1.0, np.frexp(np.abs(x).max(axis=0))[1])
    rows = np.ldexp(1.0, np.frexp(np.abs(x / columns).max(axis=1))[1])
    return x / columns / rows[:, None], rows, columns


def independent_rows(unit: Array) -> tuple[Array, Array, Indices]:
    """Return Q, R and an order with unit[order] = R^T Q^T to rounding, where R is triangular and of full row rank."""
    q, r, order = linalg.qr(unit.T, mode="economic", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(r.diagonal()) > VANISHING * abs(r[0, 0]))
    return np.asarray(q[:, :rank], np.float64), np.asarray(r[:rank], np.float64), order.astype(np.intp)
