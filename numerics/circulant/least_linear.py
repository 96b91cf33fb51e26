"""The least linear layer for given kernels, one frequency at a time."""

import math

import numpy as np

from numerics.arrays import Array, ComplexArray, Shape
from numerics.fourier import from_half_spectrum, half_spectrum

_VANISHING = 1e-14  # a spectrum this far below its mean is rounding, and is not divided by


def least_linear(conv: Array, target: ComplexArray, spatial: Shape) -> Array:
    """Return the least V with which `conv` realises the half spectrum `target`.

    At each frequency this is a system with R equations, solved by Gram-Schmidt for all frequencies at once. The
    strongest remaining equation goes first, since a weak one may be mostly rounding.
    """
    spectra = half_spectrum(conv, spatial)
    vanishing = _VANISHING * np.linalg.norm(conv) / math.sqrt(math.prod(spatial))
    solution = np.zeros_like(spectra[:, 0])
    rest = spectra.conj()
    directions: list[ComplexArray] = []
    for _ in range(min(conv.shape[:2])):
        pivot = (rest.real**2 + rest.imag**2).sum(axis=0).argmax(axis=0)[None]
        equation, direction = (np.take_along_axis(rows, pivot[None], 1)[:, 0] for rows in (spectra, rest))
        for earlier in directions:  # a second pass restores orthogonality
            direction -= earlier * (earlier.conj() * direction).sum(axis=0)
        length = np.linalg.norm(direction, axis=0)
        length[length <= vanishing] = np.inf
        direction /= length
        missing = np.take_along_axis(target, pivot, 0)[0] - (equation * solution).sum(axis=0)
        solution += direction * (missing / length)
        rest -= direction[:, None] * np.einsum("c...,cr...->r...", direction.conj(), rest)
        directions.append(direction)
    return from_half_spectrum(solution, spatial)
