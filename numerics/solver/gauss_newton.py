"""The Gauss-Newton method for equations f(x) = b that have many solutions, or none.

Each step is the shortest dx that solves f'(x) dx = b - f(x) in the least-squares sense, by LSQR. So the iterates move
to a solution near the start.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from numerics.arrays import Array
from numerics.solver.stopping import has_stalled

_MAX_STEPS = 30
_SOLVED = 2e-15  # a relative error that is rounding
_PATIENCE, _PROGRESS = 5, 0.9  # within so many steps the error must fall to this share of itself
_STEP_ACCURACY = 1e-4  # of the residual: what LSQR may leave, since the next step corrects it
_MAX_LSQR_STEPS = 1000


class Linearisation(NamedTuple):
    """The equations at one x. All vectors are flat."""

    residual: Array  # b - f(x)
    forward: Callable[[Array], Array]  # dx -> f'(x) dx
    adjoint: Callable[[Array], Array]  # r -> f'(x)^T r


def gauss_newton(
    linearise: Callable[[Array], Linearisation],
    x: Array,
    unit: float = 1.0,
    *,
    max_steps: int = _MAX_STEPS,
    max_lsqr_steps: int = _MAX_LSQR_STEPS,
) -> tuple[Array, float]:
    """Return the iterate from the flat start x whose residual is least, and that residual's length over `unit`."""
    iterates, errors = [], []
    for step in range(max_steps + 1):
        residual, forward, adjoint = linearise(x)
        iterates.append(x)
        errors.append(float(np.linalg.norm(residual)) / unit)
        if errors[-1] < _SOLVED or has_stalled(errors, _PATIENCE, _PROGRESS) or step == max_steps:
            break
        jacobian = LinearOperator((residual.size, x.size), forward, adjoint, dtype=np.float64)
        x = x + lsqr(jacobian, residual, atol=_STEP_ACCURACY**2, btol=_STEP_ACCURACY, iter_lim=max_lsqr_steps)[0]
    best = errors.index(min(errors))
    return iterates[best], errors[best]
