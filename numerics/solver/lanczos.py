"""The largest eigenvalue of a positive semidefinite matrix that is known only by its products."""

import math
from collections.abc import Callable

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from numerics.arrays import Array

MAX_STEPS = 2000
_CHECK_EVERY = 50  # steps
_SETTLED = 1e-14  # an estimate that rose by less than this, relative, since the last check is final
_BAD_LUCK = 1e-12  # the share of starts for which `shortfall` may be too small


def largest_eigenvalue(times: Callable[[Array], Array], side: int, *, early: bool = True) -> float:
    """Return Lanczos' estimate, which is from below. Unless `early`, it takes all its steps, as `shortfall` assumes."""
    vector = np.random.default_rng(0).standard_normal(side)
    vector, before, estimate = vector / np.linalg.norm(vector), np.zeros(side), 0.0
    diagonal, beside = [], [0.0]
    for step in range(1, MAX_STEPS + 1):
        image = times(vector) - beside[-1] * before
        diagonal.append(float(image @ vector))
        image -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(image)))
        exhausted = beside[-1] <= _SETTLED * max(diagonal)
        if exhausted or step % _CHECK_EVERY == 0:
            last, estimate = estimate, float(eigvalsh_tridiagonal(diagonal, beside[1:-1], "i", (step - 1,) * 2)[0])
            if exhausted or (early and estimate - last <= _SETTLED * estimate):
                break
        before, vector = vector, image / beside[-1]
    return estimate


def shortfall(side: int) -> float:
    """Return the relative error of a full run, whatever the spectrum (Kuczynski and Wozniakowski, 1992)."""
    return (math.log(1.648 * math.sqrt(side) / _BAD_LUCK) / (2 * MAX_STEPS - 1)) ** 2
