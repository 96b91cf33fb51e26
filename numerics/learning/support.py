"""Which samples of a hard margin bind.

A sample far longer than the others adds almost nothing to the cost, so the duality gap can close while the barrier
still holds its margin well above 1. The barrier is therefore lowered further with the kernels fixed, until every sample
either has a margin of 1 or plainly does not bind. Tapia's indicator tells the two apart at any scale: along a Newton
step towards mu = 0, a sample that does not bind loses its dual variable, and one that binds loses its excess margin.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from numerics.learning.point import LossPoint
from numerics.solver.dual_variables import DualVariables, NewtonSystem
from numerics.solver.kernel_machine import solve_for_fixed_kernels
from numerics.solver.stopping import BREAKDOWN, strict_arithmetic
from numerics.solver.witnesses import FixedKernels, Primal, recover_primal

BINDING = 1e-7  # a margin this near to 1 counts as 1
_VANISHING = 0.1  # a dual variable that a Newton step towards mu = 0 leaves less of than this share does not bind
_BARRIER_FALL = 1e-3  # the factor by which mu is lowered in each round
_MAX_ROUNDS = 12
_RISE = 1e-12  # in the cost, relative: a round whose predictor costs more than this is passed over


def with_support(point: LossPoint) -> Primal:
    """Return a predictor no worse than the point's, with its `support`, on which its margins are 1."""
    variables, kernels, working = point.variables, point.fixed_kernels, point.working
    best = point.recovered
    binding = np.zeros(len(variables.a), dtype=bool)
    mu = float(np.mean(variables.multiplier * variables.slack))
    try:
        with strict_arithmetic():
            binding, _ = _indicated(variables, NewtonSystem(variables, kernels.matrix), kernels)
            for _ in range(_MAX_ROUNDS):
                mu *= _BARRIER_FALL
                variables, system = solve_for_fixed_kernels(variables, kernels.matrix, mu, mu)
                candidate = recover_primal(variables, system, kernels, working)
                if candidate.upper <= point.upper * (1 + _RISE):
                    best = candidate
                    binding, settled = _indicated(variables, system, kernels)
                    if settled:
                        break
    except BREAKDOWN:
        pass  # the barrier is as low as rounding allows, and the last indicator stands

    samples, loss, _ = working.whole
    margins = loss.y * (samples.x @ best.primal.predictor + best.primal.bias)
    support = np.union1d(working.kept[binding], np.flatnonzero(margins <= 1 + BINDING))
    return replace(best.primal, support=support)


def _indicated(variables: DualVariables, system: NewtonSystem, kernels: FixedKernels) -> tuple[NDArray[np.bool_], bool]:
    """Return the samples that Tapia's indicator takes to bind, and whether it is beyond doubt for all of them."""
    at = system.variables
    step = system.step(at.implied_outputs(), kernels.matrix @ at.c, -at.multiplier * at.slack)
    dual_share = 1 + step.slack[0] / at.slack[0]  # the share of the excess margin that is left is 1 minus this
    at_margin = variables.multiplier[0] / 2 <= BINDING / 2
    return dual_share > 0.5, bool((at_margin | (dual_share < _VANISHING)).all())
