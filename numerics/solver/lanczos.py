"""Lanczos' method for the largest eigenvalue of a positive semidefinite matrix that is known only by its products."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from numerics.arrays import Array

_MAX_STEPS = 2000
_CHECK_EVERY = 50  # steps
_SETTLED = 1e-14  # an estimate that rose by less than this, relative, since the last check is final
_BAD_LUCK = 1e-12  # the share of starts for which `shortfall` may be too small


def largest_eigenvalue(times: Callable[[Array], Array], side: int, *, early: bool = True) -> float:
    """Return Lanczos' estimate, which is from below. Unless `early`, it takes all its steps, as `shortfall` assumes."""
    vector = np.random.default_rng(0).standard_normal(side)
    vector /= np.linalg.norm(vector)
    previous = np.zeros(side)
    alphas: list[float] = []  # the tridiagonal matrix's diagonal
    betas: list[float] = []  # the entries beside that diagonal
    beta = estimate = 0.0
    for step in range(1, _MAX_STEPS + 1):
        residual = times(vector) - beta * previous
        alphas.append(float(residual @ vector))
        residual -= alphas[-1] * vector
        beta = float(np.linalg.norm(residual))
        exhausted = beta <= _SETTLED * max(alphas)  # the Krylov space is invariant, so the estimate is exact
        if exhausted or step % _CHECK_EVERY == 0:
            earlier = estimate
            estimate = float(eigvalsh_tridiagonal(alphas, betas, "i", (step - 1, step - 1))[0])
            if exhausted or (early and estimate - earlier <= _SETTLED * estimate):
                break
        betas.append(beta)
        previous, vector = vector, residual / beta
    return estimate


def shortfall(side: int) -> float:
    """Return the relative error of a full run, whatever the spectrum (Kuczynski and Wozniakowski, 1992)."""
    return (math.log(1.648 * math.sqrt(side) / _BAD_LUCK) / (2 * _MAX_STEPS - 1)) ** 2
