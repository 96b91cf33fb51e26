"""A solver's answer to the 1-D SDP, turned into an exactly feasible pair of points held in balls.

No float is an exact minimiser, so each fact about minimisers is checked in its stable form: the error in it is at most
the duality gap, which is proved to be tiny. At a true minimiser the gap is 0, by Proposition 16.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb

from numerics.arrays import Array
from numerics.sdp import solve_sdp, solve_sdp_dual
from reports.checking.comparisons import WIDTH
from reports.checking.model import cached
from theory import NotConverged
from theory.arithmetic.ball_arrays import (
    Balls,
    balls,
    conj,
    energy,
    fourier,
    l2,
    predictor,
    product,
    shifts,
    singular_values,
)


@dataclass(frozen=True)
class NearOptimum:
    """A factor of a feasible Z, `conv` (L, R, K) and `linear` (L, D), and a feasible dual point z, (R, D)."""

    conv: Balls
    linear: Balls
    dual: Balls
    cost: arb
    """tr Z."""
    objective: arb
    """2 <z, w>."""

    @property
    def gap(self) -> arb:
        """tr Z - 2 <z, w>, which is <Z, Gamma>."""
        return self.cost - self.objective


@cached
def near_optimum(w: Array, K: int) -> NearOptimum:
    """Return the pair that CVXPY finds from the dual program, for w of shape (D,)."""
    solution = solve_sdp_dual(w, K)
    return _feasible(w[None], solution.conv, solution.linear, solution.dual)


@cached
def highest_rank_optimum(w: Array, K: int) -> NearOptimum:
    """Return the pair from an interior-point solver's own Z, with every eigenvector kept, for w of shape (R, D).

    Such a solver tends to a minimiser of the highest rank, and nothing here limits that rank.
    """
    solution = solve_sdp(w, K, channel_axis=0, solver="CLARABEL")
    values, vectors = np.linalg.eigh(solution.solver_matrix if solution.solver_matrix is not None else solution.matrix)
    factor = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    return _feasible(w, factor[:, : len(w) * K].reshape(-1, len(w), K), factor[:, len(w) * K :], solution.dual)


def constraint_norm(multipliers: Balls, K: int) -> arb:
    """Enclose the spectral norm of the matrices conj(F_K)^T diag(lambda_r) conj(F), stacked; lambda is (R, D)."""
    inverse = conj(fourier(multipliers.shape[1]))
    return singular_values(product(np.vstack([inverse[:K] * row for row in multipliers]), inverse))[0]


def _feasible(w: Array, conv: Array, linear: Array, z: Array) -> NearOptimum:
    (R, D), K = w.shape, conv.shape[2]
    U, V, dual = balls(conv), balls(linear), balls(z)
    if w.any():
        # One more channel for each input, with a single tap, carries what the rounded weights leave of w.
        missed = (balls(w) - predictor(U, V)) * arb(D).sqrt()
        tap = float(l2(missed).upper().sqrt()) or 2.0**-500
        U = np.concatenate([U, balls(tap * np.eye(R * K)[::K].reshape(R, R, K))])
        V = np.concatenate([V, missed / arb(tap)])
        dual = dual / singular_values(shifts(dual, K))[0].upper()
    found = NearOptimum(U, V, dual, energy(U) + energy(V), 2 * (dual * balls(w)).sum().real)
    if not found.gap <= WIDTH * found.cost:
        raise NotConverged(f"the duality gap is {found.gap}, against a cost of {found.cost}")
    return found
