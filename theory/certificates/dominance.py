"""Proving |P(z)|^2 <= t, by writing t I - P P^T as a square plus a diagonally dominant remainder.

Floating point only suggests the square's factor. The remainder is computed, and judged, in integers.
"""

import math
from fractions import Fraction

import numpy as np

from theory.architecture import Architecture
from theory.arithmetic.convolution import correlations
from theory.arithmetic.dyadic import Integers, matrix_product
from theory.certificates.patches import has_circulant_gram, patch_gram
from theory.certificates.problem import Floats

_BITS = 60  # after the binary point, in a rounded factor


def dominates(t: Fraction, net: Architecture, z: Integers) -> bool:
    """Say whether |P(z)|^2 <= t was proved."""
    gram, circulant = patch_gram(net, z), has_circulant_gram(net)
    if not gram.any():
        return t >= 0
    if np.abs(gram).max() > t:
        return False
    identity = (np.arange(gram.size) == 0).reshape(gram.shape) if circulant else np.eye(len(gram), dtype=bool)
    # Rounding t down only makes the claim stronger. It is done after scaling, so that it loses nothing that matters.
    whole = math.floor(t * 4**_BITS)
    slack = identity.astype(object) * whole - (gram << 2 * _BITS)
    lowered = (slack / whole).astype(np.float64) - rounding_allowance(net) * identity
    if circulant:
        root = _rounded(np.fft.ifftn(np.sqrt(np.abs(np.fft.fftn(lowered)))).real)
        remainder = ((slack << 2 * _BITS) - correlations(root[None])[0, 0] * whole).reshape(1, -1)
    else:
        try:
            root = _rounded(np.linalg.cholesky(lowered))
        except np.linalg.LinAlgError:
            return False
        remainder = (slack << 2 * _BITS) - matrix_product(root, root.T) * whole
    return bool((2 * remainder.diagonal() >= np.abs(remainder).sum(axis=1)).all())


def rounding_allowance(net: Architecture) -> float:
    """Return the share of t that is kept back from the factor, to dominate its rounding errors."""
    size = 4 * math.sqrt(net.pixels) if has_circulant_gram(net) else net.side / 4
    return (size + 16) * 2.0**-52


def _rounded(factor: Floats) -> Integers:
    return np.ldexp(factor, _BITS).astype(np.int64).astype(object)
