"""Wilson's method, which is Newton's on A^* A = S, for scalar and matrix spectra alike.

The step X solves A^* X + X^* A = E, where E = S - A^* A. So X = [A^-* E A^-1]_+ A, where [.]_+ keeps the powers x^j
with j > 0, and of the constant term the upper triangle with half the diagonal. A minimum-phase A stays so.

Only the first K of those powers matter, and `Circle` integrates for them wherever the zeros of det A lie. A step
therefore costs O(K log K), where elimination would cost O(K^2) and a uniform grid would miss the zeros near the circle.
"""

import numpy as np

from numerics.factor.spectrum import Bank, Spectrum, transforms
from theory.factor.float_guesses.cepstrum import EPSILON
from theory.factor.float_guesses.quadrature import Values, legendre_tail

_MAX_STEPS = 60  # a zero on the unit circle halves the error at each step
_PATIENCE = 3  # steps without a smaller residual, once it is below _NEAR, after which only rounding is left
_NEAR = 1e-9
_RESOLVED = 3e-5  # the `legendre_tail` of 1 / det A at which a panel's integral is good to about 1e-9
_MAX_PANELS = 400  # for each zero of det A; one on the circle needs about 100, so more are chasing rounding noise


class Unresolved(ArithmeticError):
    """The iterate is singular to working precision."""


def wilson_step(spectrum: Spectrum, factor: Bank, residual: Values) -> Bank:
    """Solve A^* X + X^* A = E for X. A is the minimum-phase `factor`, (R, R, K) and E has the lags `residual`."""
    inputs, _, taps = factor.shape
    panels_left = _MAX_PANELS * inputs * taps + spectrum.circle.cells

    def integrand(samples: Values, _width: float) -> tuple[Values, Values]:
        nonlocal panels_left
        whitened, poles = _whitened(*samples)
        panels_left -= len(poles)
        if panels_left < 0 or not np.isfinite(poles).all():
            raise Unresolved
        return whitened, legendre_tail(poles) > _RESOLVED * np.abs(poles[:, 0])

    with np.errstate(all="ignore"):
        causal = spectrum.circle.moments(
            integrand, np.array([spectrum.circle.sample(factor), spectrum.values(residual)])
        )
    causal[:, :, 0] = np.triu(causal[:, :, 0], 1) + np.diag(causal[:, :, 0].diagonal().real / 2)
    forward, back = transforms(taps, np.isrealobj(factor))
    step: Bank = back(np.einsum("crf,rsf->csf", forward(causal), forward(factor)))[:, :, :taps]
    step[:, :, 0] = causal[:, :, 0] @ factor[:, :, 0]  # so that tap 0 stays triangular, with a real diagonal
    return step


def start(spectrum: Spectrum, floor: float) -> Bank:
    """Return the diagonal bank of each channel's own factor. For a scalar spectrum that is the answer already."""
    factors = np.array([channel.factor(floor) for channel in spectrum.channels])
    bank: Bank = np.eye(len(factors))[:, :, None] * factors
    return bank


def matched_factor(spectrum: Spectrum, floor: float) -> Bank:
    """Return the iterate for S + floor I with the least residual.

    The taps may be far less accurate than the residual, which no network can notice.
    """
    factor = best = start(spectrum, floor)
    size = np.abs(spectrum.lags[0]).max() + floor
    least, stalled = np.inf, 0
    for _ in range(_MAX_STEPS):
        residual = spectrum.residual(factor, floor)
        error = float(np.abs(residual).max() / size)
        if error < least / 2:
            stalled = 0
        elif least < _NEAR:
            stalled += 1
        if error < least:
            best, least = factor, error
        if not error > 2 * EPSILON or stalled == _PATIENCE:
            break
        try:
            factor = factor + wilson_step(spectrum, factor, residual)
        except Unresolved:
            break
    return best


def _whitened(factor: Values, residual: Values) -> tuple[Values, Values]:
    """Return A^-* E A^-1 for matrices on the first two axes, and on each panel a multiple of 1 / det A.

    Two stable solves keep the rounding in the direction in which A is weak, where it is harmless. An inverse would not.
    """
    if len(factor) == 1:
        poles = 1 / factor[0, 0]
        return residual * (poles * poles.conj()), poles
    if len(factor) == 2:  # by one rotation, as LAPACK's overhead on each tiny matrix would be most of the time
        (a, c), (b, d) = factor.conj()
        poles, scale = 1 / (a * d - b * c), 1 / (a * a.conj() + c * c.conj()).real
        first, second = a.conj() * scale, c.conj() * scale

        def solved(top: Values, bottom: Values) -> Values:
            last = (a * bottom - c * top) * poles
            return np.array([first * top + second * bottom - (first * b + second * d) * last, last])

        return solved(*solved(*residual).conj().swapaxes(0, 1)), poles
    adjoint = factor.conj().transpose(2, 3, 1, 0)
    phases, logarithms = np.linalg.slogdet(adjoint)
    if not np.isfinite(logarithms).all():
        raise Unresolved
    half = np.linalg.solve(adjoint, residual.transpose(2, 3, 0, 1))
    whitened = np.linalg.solve(adjoint, half.conj().mT).transpose(2, 3, 0, 1)
    return whitened, np.exp(logarithms[:, :1] - logarithms) / phases
