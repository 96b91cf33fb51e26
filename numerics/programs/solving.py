"""Choosing a solver for the norm or its prox."""

import math
from dataclasses import replace

import numpy as np

from numerics.mixtures import mixed, row_basis
from numerics.programs.central_path import follow_central_path
from numerics.programs.low_rank import descend_on_few_kernels, expected_cost
from numerics.programs.one_kernel import solve_with_one_kernel
from numerics.programs.optima import by_formula
from numerics.programs.problem import Problem, Witnesses
from numerics.programs.routes import MAX_BYTES, affordable_steps
from numerics.solver.interior_point import Progress
from numerics.threads import threads_for
from theory.errors import InvalidInput

_RANK_NOISE = 1e-15  # an input channel that the others explain this well is a mixture of them, and the rest is paid for
_MIXING_SHARE = 0.9  # of the tolerance is left to the solver after that
_LONGEST_KERNEL = 8192  # taps, for Newton's method on one kernel: its matrices then take 3 GiB
_ATTEMPT_STEPS = (
    5  # a few kernels are tried for the time of so many interior-point steps, of which a solve takes 10 to 20
)
_LAST_RESORT = 3e12  # operations, a few minutes: what they get where no other method fits


def solve(problem: Problem, tol: float, progress: Progress | None) -> Witnesses:
    """Return the best bracket reached on the way to a relative gap of `tol`."""
    a, w, progress = problem.architecture, problem.w, progress and _falling(progress)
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
    if (
        one_signal
        and a.side <= _LONGEST_KERNEL
        and (quick := solve_with_one_kernel(problem.w[0], a.side, tol, progress))
    ):
        return quick
    steps, (work, memory) = affordable_steps(a), expected_cost(problem)
    if not steps:
        if memory > MAX_BYTES:
            raise InvalidInput(
                f"kernel_size={a.kernel_size} on {a.inputs} input channel(s) of shape {a.spatial} would need about "
                f"{memory / 2**30:.3g} GiB of memory, past the limit of {MAX_BYTES // 2**30}; use a smaller input"
            )
        return descend_on_few_kernels(problem, _LAST_RESORT, tol, progress)
    found, allowed = None, _ATTEMPT_STEPS * steps[0].work
    if work < allowed and memory <= MAX_BYTES:
        found = descend_on_few_kernels(problem, allowed, tol, progress)
        if found.gap <= tol:
            return found
    return follow_central_path(problem, [step.route for step in steps], tol, progress).joined(found)


def _falling(progress: Progress) -> Progress:
    """Report the least gap so far, since one solver may take over from another."""
    least = math.inf

    def report(gap: float) -> None:
        nonlocal least
        progress(least := min(least, gap))

    return report
