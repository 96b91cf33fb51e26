"""The minimum-phase version of a short filter, by reflecting its inner roots in the unit circle.

For a few dozen taps this is quicker than the quadrature, whose cost is then all overhead. A root of high multiplicity
on the circle defeats it, so the result is checked.
"""

from functools import cache

import numpy as np
from scipy.linalg import lapack

from theory.factor.float_guesses.quadrature import Values

MAX_TAPS = 44  # the roots cost K^3, and past this the quadrature is the quicker

_NEGLIGIBLE = 1e-13  # of the largest tap: at either end, such a tap would put a root at infinity and spoil the others
# These three are shares of the response's peak.
_FILL = 1e-12  # a root on the circle is moved out until the response beside it is this large
_CLEAR = 3e-15  # where the response is above this, rounding the taps cannot move a root into the circle
_ACCURACY = 2e-10
_LARGEST_MOVE = 3e-6  # away from the root, the response changes by about the square of a move


def reflected(h: Values) -> Values | None:
    """Return the minimum-phase filter with the magnitude response of a nonzero h. None if the roots are too coarse."""
    sizes = abs(h)
    (significant,) = (sizes > _NEGLIGIBLE * sizes.max()).nonzero()
    core = h[significant[0] : significant[-1] + 1]
    taps = np.zeros(len(h), h.dtype)
    if len(core) == 1:
        taps[0] = sizes.max()
        return taps

    # Check that core(x) = core[0] prod (1 - w x) on a grid.
    w, powers = _reciprocal_roots(core), _grid_powers(len(core))
    x, response = powers[1], core @ powers
    magnitude = abs(response)
    peak = magnitude.max()
    if not abs(core[0] * (1 - w[:, None] * x).prod(axis=0) - response).max() <= _ACCURACY * peak:
        return None

    # Reflect each w into the disc. `slopes` is that of the response at the nearest point of the circle.
    moduli = abs(w)
    directions, radii = w / moduli, np.minimum(moduli, 1 / moduli)
    distances = abs(directions[:, None] - directions * radii)
    distances.flat[:: len(w) + 1] = 1
    slopes = distances.prod(axis=1) * (abs(core[0]) * np.sqrt((moduli / radii).prod()) / peak)

    # Move it clear of the circle, multiply out, and check again.
    radii = np.minimum(radii, 1 - _FILL / np.maximum(slopes, _FILL / _LARGEST_MOVE))
    points = np.concatenate([x, directions.conj()])
    values = (1 - (directions * radii)[:, None] * points).prod(axis=0)
    found = powers.conj() @ values[: len(x)]
    gain = np.sqrt(np.vdot(core, core).real / np.vdot(found, found).real)
    heights = abs(values) * (gain * len(x))
    if not (heights.min() > _CLEAR * peak and abs(heights[: len(x)] - magnitude).max() <= _ACCURACY * peak):
        return None
    taps[: len(core)] = gain * (found if h.dtype.kind == "c" else found.real)
    taps[0] = taps[0].real
    return taps


def _reciprocal_roots(core: Values) -> Values:
    """The eigenvalues of the companion matrix. numpy's own checks would take as long as a few taps' roots."""
    companion = np.eye(len(core) - 1, k=-1, dtype=core.dtype)
    companion[0] = core[1:] / -core[0]
    if core.dtype.kind == "c":
        return np.asarray(lapack.zgeev(companion, compute_vl=0, compute_vr=0)[0])
    real, imag, *_ = lapack.dgeev(companion, compute_vl=0, compute_vr=0)
    return np.asarray(real + 1j * imag)


@cache
def _grid_powers(taps: int) -> Values:
    """x^k for k < taps, at twice as many points x around the circle."""
    powers: Values = np.exp(1j * np.pi / taps * np.outer(np.arange(taps), np.arange(2 * taps)))
    return powers
