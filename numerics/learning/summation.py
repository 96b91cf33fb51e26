"""Sums of products that may cancel: a bound on their rounding, and their exact values."""

import math

import numpy as np

from numerics.arrays import Array

_EPSILON = float(np.finfo(float).eps)
_HALF_MANTISSA = 26  # bits: the product of two numbers this short is a float
_BLOCK_ENTRIES = 2**18  # exact sums are taken in blocks, to bound their memory


def relative_error(terms: int) -> float:
    """Return a bound on the error of a floating-point sum, relative to the sum of its terms' sizes.

    The errors of the additions grow as a random walk (Higham and Mary, 2019). The constant allows for a few more
    roundings in each term.
    """
    return _EPSILON * (4 + math.sqrt(terms))


def rounding(matrix: Array, vector: Array) -> Array:
    """Return a bound on the error in each entry of matrix @ vector."""
    return np.asarray(relative_error(len(vector)) * (np.abs(matrix) @ np.abs(vector)))


def exact_product(matrix: Array, vector: Array, *offsets: Array | float) -> Array:
    """Return matrix @ vector + the offsets, rounded only once. The shapes are (M, N), (N,), and (M,) or ().

    >>> exact_product(np.array([[1e17, 1, -1e17]]), np.ones(3), 0.5)
    array([1.5])
    """
    columns = [np.broadcast_to(offset, len(matrix)) for offset in offsets]
    vector_halves = _halves(vector)
    sums: list[float] = []
    step = max(1, _BLOCK_ENTRIES // len(vector))
    for start in range(0, len(matrix), step):
        block = slice(start, start + step)
        products = [left * right for left in _halves(matrix[block]) for right in vector_halves]
        terms = np.column_stack([*products, *(column[block] for column in columns)])
        sums.extend(map(math.fsum, terms.tolist()))
    return np.array(sums)


def lost_in_difference(a: Array, b: Array | float) -> Array:
    """Return what the float a - b lacks of the exact difference, by Knuth's two-sum."""
    difference = a - b
    a_part = difference + b
    return np.asarray((a - a_part) - (b - (a_part - difference)))


def _halves(values: Array) -> tuple[Array, Array]:
    """Split each float into two short ones that add up to it."""
    mantissa, exponent = np.frexp(values)
    high = np.ldexp(np.round(np.ldexp(mantissa, _HALF_MANTISSA)), exponent - _HALF_MANTISSA)
    return high, values - high
