"""The plan for the norm or its prox: which methods to try, and in what order."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from numerics.arrays import Array
from numerics.circulant.blocks import block_columns
from numerics.convolution import Realisation
from numerics.machine import MAX_BYTES, Cost
from numerics.mixtures import mixed, row_basis
from numerics.programs import low_rank, one_kernel
from numerics.programs.central_path import solve_by_interior_point
from numerics.programs.optima import by_formula, least_squares_bracket
from numerics.programs.problem import NormBracket, Problem
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from numerics.solver.planner import Attempt, run_attempts
from numerics.threads import threads_for
from theory.architecture import Architecture
from theory.errors import InvalidInput, NotConverged

_RANK_NOISE = 1e-15  # an input channel that the others explain this well is a mixture of them, and the rest is paid for
_MIXING_SHARE = 0.9  # of the tolerance is left to the solver once such channels are dropped
# A few kernels are tried for the time of so many interior-point steps, of which a solve takes 10 to 20.
_TRIAL_STEPS = 5
_PATCH_COPIES = 6  # arrays of the size of B that a product with its table and an SVD take
_SHORT_STEP_WORK = 1e9  # flops in a step, up to which a last attempt can afford many short ones
_LAST_RESORT = 3e12  # flops, a few minutes: what a few kernels get where no other method fits


def solve(problem: Problem, tol: float, progress: Progress | None) -> NormBracket:
    """Return the best bracket reached on the way to a relative gap of `tol`, allowing for the rounding in w."""
    convolution = problem.convolution
    aim = max(tol - 2 * convolution.relative_rounding, tol / 2)
    with threads_for(problem.architecture.side):
        found = by_formula(problem) or _solve_on_row_space(problem, aim, progress)
    rounding = convolution.rounding_error(problem.w)
    return replace(found, lower=max(min(found.lower, found.upper) - rounding, 0.0), upper=found.upper + rounding)


def _attempts(problem: Problem, tol: float) -> Iterator[Attempt[Array, Realisation]]:
    """Yield the methods that suit a problem whose w has full rank, the most promising first."""
    a = problem.architecture
    if one_kernel.applies(problem):
        yield Attempt("one kernel", one_kernel.expected_cost(a), partial(one_kernel.solve, problem, tol))

    if a.pool is not None and not problem.ridge:
        entries = a.side * problem.convolution.conv_positions
        cost = Cost(work=entries * min(a.side, problem.convolution.positions), memory=8 * _PATCH_COPIES * entries)
        if cost.fits:
            yield Attempt("least squares", cost, lambda _: least_squares_bracket(problem))

    routes, descent = problem.convolution.newton_routes(), low_rank.expected_cost(problem)
    if not routes and not descent.fits:
        raise InvalidInput(
            f"kernel_size={a.kernel_size} on {a.inputs} input channel(s) of shape {a.spatial} would need about "
            f"{descent.memory / 2**30:.3g} GiB of memory, past the limit of {MAX_BYTES // 2**30}; use a smaller input"
        )
    allowed = _TRIAL_STEPS * routes[0].cost.work if routes else _LAST_RESORT
    if descent.work < allowed or not routes:
        yield Attempt("few kernels", descent, partial(low_rank.solve, problem, allowed, tol))

    for route in routes:
        run = partial(solve_by_interior_point, problem, route.name, tol)
        yield Attempt(f"interior point, {route.name}", route.cost, run)
    if routes and routes[-1].cost.work <= _SHORT_STEP_WORK:
        run = partial(solve_by_interior_point, problem, routes[-1].name, tol, short_steps=True)
        yield Attempt("interior point, short steps", routes[-1].cost, run)


def _solve_full_rank(problem: Problem, tol: float, progress: Progress | None) -> NormBracket:
    found = run_attempts(_attempts(problem, tol), tol, progress)
    if found is None:
        raise NotConverged("rounding stopped every method at its first step", 0.0, math.inf)
    return found


def _solve_on_row_space(problem: Problem, tol: float, progress: Progress | None) -> NormBracket:
    """Solve for rank(w) mixtures of the input channels, since an orthogonal mixing keeps the norm."""
    a, w, ridge = problem.architecture, problem.w, problem.ridge
    if a.inputs == 1:
        return _solve_full_rank(problem, tol, progress)
    basis = row_basis(w, tolerance=_RANK_NOISE)
    reduced = Problem(replace(a, shape=(len(basis), *a.spatial)), np.tensordot(basis, w, 1), ridge)
    found = _solve_full_rank(reduced, _MIXING_SHARE * tol, progress)

    def unmixed(signal: Array) -> Array:
        return np.tensordot(basis.T, signal, 1)

    upper = found.upper
    if len(basis) < a.inputs:  # what the mixtures leave out of w is realised by further channels
        upper += problem.convolution.norm_bound(w - unmixed(reduced.w))
    conv, linear, residual = found.primal
    network = Realisation(mixed(basis.T, conv), linear, unmixed(np.asarray(residual)) if ridge else 0.0)
    return Bracket(found.lower, upper, unmixed(found.dual), network)


def refuse_by_shape(architecture: Architecture) -> None:
    """Raise now the InvalidInput that `solve` would raise for lack of memory, even if w's input channels were alike."""
    a = Architecture.of((1, *architecture.spatial), architecture.kernel_size, **architecture.keywords)
    problem = Problem(a, np.broadcast_to(1.0, a.shape))
    axes = zip(a.stride, a.kernel_size, a.spatial, a.dilation, strict=True)
    patches_overlap = any(stride < taps <= size - stride and dilation == 1 for stride, taps, size, dilation in axes)
    if patches_overlap and a.pool is None and block_columns(a) is None:  # so that no formula applies
        next(_attempts(problem, tol=1.0))
