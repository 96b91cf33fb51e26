"""Choosing a solver for the norm or its prox."""

from dataclasses import replace

import numpy as np

from numerics.mixtures import mixed, row_basis
from numerics.programs.central_path import follow_central_path
from numerics.programs.one_kernel import solve_with_one_kernel
from numerics.programs.optima import by_formula
from numerics.programs.problem import Problem, Witnesses
from numerics.programs.routes import affordable_steps
from numerics.solver.interior_point import Progress
from numerics.threads import threads_for
from theory.errors import InvalidInput

_RANK_NOISE = 1e-15  # an input channel that the others explain this well is a mixture of them, and the rest is paid for
_MIXING_SHARE = 0.9  # of the tolerance is left to the solver after that


def solve(problem: Problem, tol: float, progress: Progress | None) -> Witnesses:
    """Return the best bracket reached on the way to a relative gap of `tol`."""
    a, w = problem.architecture, problem.w
    with threads_for(a.side):
        if found := by_formula(problem):
            return found
        if a.inputs == 1:
            return _full_rank(problem, tol, progress)
        # An orthogonal mixing of the input channels keeps the norm, and leaves only rank(w) of them.
        basis = row_basis(w, tolerance=_RANK_NOISE)
        reduced = Problem(replace(a, shape=(len(basis), *a.spatial)), np.tensordot(basis, w, 1), problem.ridge)
        found = _full_rank(reduced, _MIXING_SHARE * tol, progress)
    dropped = problem.cost(0.0, w, w - np.tensordot(basis.T, reduced.w, 1)) if len(basis) < a.inputs else 0.0
    dual, multiplier = (z if z is None else np.tensordot(basis.T, z, 1) for z in (found.dual, found.multiplier))
    assert dual is not None
    return Witnesses(found.lower, found.upper + dropped, dual, mixed(basis.T, found.kernels), multiplier)


def _full_rank(problem: Problem, tol: float, progress: Progress | None) -> Witnesses:
    a = problem.architecture
    one_signal = a.is_circulant and a.shape == (1, a.pixels) and 2 * a.side - 1 <= a.pixels and not problem.ridge
    if one_signal and (found := solve_with_one_kernel(problem.w[0], a.side, tol, progress)):
        return found
    steps = affordable_steps(a)
    if not steps:
        raise InvalidInput(f"kernel_size={a.kernel_size} on shape {a.shape} needs over 8 GiB of memory")
    return follow_central_path(problem, [step.route for step in steps], tol, progress)
