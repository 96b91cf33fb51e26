"""Ways to write a leaf's witness with fewer numbers. None needs to be exact, as the result is judged afresh."""

import numpy as np
import scipy.optimize

from numerics.arrays import Array
from theory.architecture import Architecture
from theory.certificates.tree import NEGLIGIBLE, half_lags

_NEWTON_STEPS = 40
_SOLVED = 1e-20  # the squared Newton decrement, relative to the objective
_CANCELLING = 1e-5  # a cosine series that falls this far below its coefficients would differ from machine to machine


def to_digits(values: Array, digits: int) -> Array:
    """Round each entry to this many significant decimal digits, so that JSON writes no more."""
    return np.array([float(f"{value:.{digits}g}") for value in values.ravel().tolist()]).reshape(values.shape)


def fewest_products(products: Array, rows: Array) -> Array:
    """Return rows (j, k, m) with the same sum of m (h_j h_k^T + h_k h_j^T), and no more than it has entries.

    By Caratheodory's theorem there are such multipliers, and non-negative least squares finds them.
    """
    if not len(products):
        return products
    first, second = rows[products[:, 0].astype(int)], rows[products[:, 1].astype(int)]
    above, below = np.triu_indices(rows.shape[1])
    if len(products) <= len(above):
        return products
    terms = (first[:, above] * second[:, below] + first[:, below] * second[:, above]).T
    sizes = np.linalg.norm(terms, axis=0)
    try:
        multipliers = scipy.optimize.nnls(terms / sizes, terms @ products[:, 2])[0] / sizes
    except RuntimeError:
        return products
    shorter: Array = np.column_stack([products[:, :2], multipliers])[multipliers > 0]
    return shorter


def dual_lags(net: Architecture, w: Array, z: Array) -> Array | None:
    """Return the coefficients r of a cosine series s for which w^ / s is as good a dual point as z^, or None.

    With the paper's convolution and one input channel, T(z) depends only on the moments t_l = sum_f |z^_f|^2 cos(f l).
    The point with those moments and the largest <z, w> has this form, where r minimises <t, r> + sum_f |w^_f|^2 / s_f.
    """
    if not net.has_scalar_spectrum or 8 * net.side > net.pixels:
        return None
    w_moduli, z_moduli = np.abs(np.fft.fftn(w[0])).ravel(), np.abs(np.fft.fftn(z[0])).ravel()
    present = w_moduli > NEGLIGIBLE * w_moduli.max()
    if not z_moduli[present].any():
        return None
    frequencies = np.indices(net.spatial).reshape(len(net.spatial), -1).T[present] / net.spatial
    cosines = np.cos(2 * np.pi * frequencies @ half_lags(net))
    unit = w_moduli.max()
    w_moduli, z_moduli = w_moduli[present] / unit, z_moduli[present]
    lags = np.linalg.lstsq(cosines * z_moduli[:, None], w_moduli)[0]
    lags[0] += max(0.0, -2 * (cosines @ lags).min())
    lags = _matching_moments(cosines, w_moduli**2, z_moduli**2 @ cosines, lags)
    return lags * unit if (cosines @ lags).min() > _CANCELLING * np.abs(lags).sum() else None


def _matching_moments(cosines: Array, power: Array, moments: Array, lags: Array) -> Array:
    """Minimise <moments, r> + sum power / (cosines r) by Newton's method, which halves no denominator in one step."""
    for _ in range(_NEWTON_STEPS):
        series = cosines @ lags
        if series.min() <= 0:
            break
        gradient = moments - (power / series**2) @ cosines
        step = -np.linalg.lstsq(2 * cosines.T * (power / series**3) @ cosines, gradient)[0]
        lags = lags + step / max(1.0, -2 * (cosines @ step / series).min())
        if -gradient @ step < _SOLVED * (power / series).sum():
            break
    return lags
