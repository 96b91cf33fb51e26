"""Proving that a symmetric matrix A is at most t I, by writing t I - A as a square plus a diagonally dominant matrix.

Floating point only suggests the square's factor. What remains is computed, and judged, in integers.
"""

import math
from fractions import Fraction

import numpy as np

from theory.architecture import Architecture
from theory.arithmetic.convolution import correlations
from theory.arithmetic.dyadic import Integers, matrix_product
from theory.certificates.patches import has_circulant_gram
from theory.certificates.problem import Floats

_BITS = 60  # after the binary point, in a rounded factor


def dominates(t: Fraction, net: Architecture, gram: Integers) -> bool:
    """Say whether |P|^2 <= t was proved, given the `patch_gram` of P."""
    if np.abs(gram).max() > t:
        return False
    return _is_below(t, gram, rounding_allowance(net), circulant=has_circulant_gram(net))


def dominates_form(t: Fraction, form: Integers) -> bool:
    """Say whether u^T form u <= t |u|^2 was proved, for a symmetric matrix of any signature."""
    return _is_below(t, form, form_allowance(len(form)), circulant=False)


def rounding_allowance(net: Architecture) -> float:
    """Return the share of t that is kept back from the factor, to dominate its rounding errors."""
    size = 4 * math.sqrt(net.pixels) if has_circulant_gram(net) else net.side / 4
    return (size + 16) * 2.0**-52


def form_allowance(side: int) -> float:
    """Return the share of t, or of a form's largest entry if that is larger, that is kept back from its factor."""
    return (2 * side + 16) * 2.0**-52


def _is_below(t: Fraction, matrix: Integers, allowance: float, *, circulant: bool) -> bool:
    """Say whether t I - matrix was proved positive semidefinite. A circulant matrix is given by its first row."""
    if not matrix.any():
        return t >= 0
    identity = (np.arange(matrix.size) == 0).reshape(matrix.shape) if circulant else np.eye(len(matrix), dtype=bool)
    # Rounding t down only makes the claim stronger. It is done after scaling, so that it loses nothing that matters.
    whole, scaled = math.floor(t * 4**_BITS), matrix << 2 * _BITS
    slack, size = identity.astype(object) * whole - scaled, max(abs(whole), np.abs(scaled).max())
    lowered = (slack / size).astype(np.float64) - allowance * identity
    if circulant:
        root = _rounded(np.fft.ifftn(np.sqrt(np.abs(np.fft.fftn(lowered)))).real)
        remainder = ((slack << 2 * _BITS) - correlations(root[None])[0, 0] * size).reshape(1, -1)
    else:
        try:
            root = _rounded(np.linalg.cholesky(lowered))
        except np.linalg.LinAlgError:
            return False
        remainder = (slack << 2 * _BITS) - matrix_product(root, root.T) * size
    return bool((2 * remainder.diagonal() >= np.abs(remainder).sum(axis=1)).all())


def _rounded(factor: Floats) -> Integers:
    return np.ldexp(factor, _BITS).astype(np.int64).astype(object)
