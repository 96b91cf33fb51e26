"""A solver's answer to the 1-D SDP, turned into an exactly feasible pair of points held in balls.

No float is an exact minimiser, so each fact about minimisers is checked in its stable form: the error in it is at most
the duality gap, which is proved to be tiny. At a true minimiser the gap is 0, by Proposition 16.
"""

import numpy as np
from flint import arb

from numerics.arrays import Array
from numerics.sdp import SdpSolution, solve_sdp, solve_sdp_dual
from reports import Comparison, at_most, cached, label
from reports.checking.comparisons import WIDTH
from reports.paper.support.enclosures import solved, solver_tolerance
from theory import NotConverged
from theory.arithmetic.ball_arrays import singular_values
from theory.networks import NearOptimum


@cached
def dual_solution(w: Array, K: int) -> SdpSolution:
    """Return CVXPY's answer to the dual program, for w of shape (D,). It is not trusted."""
    return solve_sdp_dual(w, K, tol=solver_tolerance())


@cached
def near_optimum(w: Array, K: int) -> NearOptimum:
    """Return the pair that the structured solver finds, for w of shape (D,)."""
    solution = solved(w, K)
    return _feasible(w[None], solution.network().conv, solution.network().linear, solution.dual)


@cached
def several_filters(w: Array, K: int) -> NearOptimum:
    """Return the pair that CVXPY finds from the dual program. Unlike `near_optimum`, it does not merge its filters."""
    solution = dual_solution(w, K)
    return _feasible(w[None], solution.conv, solution.linear, solution.dual)


@cached
def highest_rank_optimum(w: Array, K: int) -> NearOptimum:
    """Return the pair from an interior-point solver's own Z, with every eigenvector kept, for w of shape (R, D).

    Such a solver tends to a minimiser of the highest rank, and nothing here limits that rank.
    """
    solution = solve_sdp(w, K, channel_axis=0, solver="CLARABEL", tol=solver_tolerance())
    values, vectors = np.linalg.eigh(solution.solver_matrix if solution.solver_matrix is not None else solution.matrix)
    factor = np.sqrt(np.maximum(values, 0))[:, None] * vectors.T
    return _feasible(w, factor[:, : len(w) * K].reshape(-1, len(w), K), factor[:, len(w) * K :], solution.dual)


def _feasible(w: Array, conv: Array, linear: Array, z: Array) -> NearOptimum:
    found = NearOptimum.of(w, conv, linear, z)
    if not found.gap <= WIDTH * found.cost:
        raise NotConverged(f"the duality gap is {found.gap}, against a cost of {found.cost}")
    return found


def rank_at_most(W: Array, K: int, bound: int) -> Comparison:
    """Compare the eigenvalues of Z after the first `bound` with the duality gap.

    Gamma has D eigenvalues of at least 1, so <Z, Gamma>, the gap, is at least the sum of the D smallest of Z.
    """
    found = highest_rank_optimum(W, K)
    factor = np.hstack([found.conv.reshape(len(found.conv), -1), found.linear])
    eigenvalues = [value * value for value in singular_values(factor)]
    label("the bound is reached", eigenvalues[len(W) * K - 1] > 100 * abs(found.gap))
    return at_most(sum(eigenvalues[bound:], arb(0)), found.gap, scale=found.cost)


HIGHEST_RANK = (
    "Checked on the $Z$ of an interior-point solver, which tends to the minimiser of highest rank, made exactly "
    "feasible. Its further eigenvalues may sum to at most its duality gap, proved to be under $10^{-5}$ of the cost."
)
