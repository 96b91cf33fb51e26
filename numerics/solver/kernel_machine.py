"""The loss program for fixed kernels, which is a kernel machine such as a support vector machine.

It is the system in `dual_variables` with S(G) held fixed, and is solved by Newton's method. A step that would cross
many bounds is not cut short, as in an interior-point method. It is taken in full and projected back, as in a smoothing
Newton method with the Chen-Harker-Kanzow-Smale function, so that many samples can enter or leave the support at once.
"""

import math

import numpy as np

from numerics.arrays import Array
from numerics.solver.dual_variables import DualStep, DualVariables, NewtonSystem
from numerics.solver.samples import Matrix

_MAX_STEPS = 100
_SHORT_STEP = 0.5  # a step that the bounds cut shorter than this is replaced by a smoothing step
_MAX_SETBACKS = 3  # smoothing steps that may fail to shrink the Newton decrement, as the next one often succeeds
_OFF_CENTRE = 0.3  # how far slack * multiplier may be from mu at the end, relative


def solve_for_fixed_kernels(
    start: DualVariables, matrix: Matrix, mu: float, accuracy: float
) -> tuple[DualVariables, NewtonSystem]:
    """Return the point `mu` of the central path, where S(G) is `matrix` in the samples' basis, and its last equation.

    The last step was a full one that changed the objective by less than `accuracy`, or by no more than rounding does.
    Raises LinAlgError if that takes too many steps.
    """
    if not start.bounded:  # the conditions are linear, so one step solves them
        system = NewtonSystem(start, matrix)
        return start.moved(system.step(start.implied_outputs(), matrix @ start.c), 1.0), system

    gram_diagonal = start.program.samples.gram_diagonal(matrix)
    variables = start
    setbacks = 0
    least_decrement = math.inf  # among the smoothing steps
    previous_decrement = math.inf  # of the last step, if that was a full one
    for _ in range(_MAX_STEPS):
        # Newton's direction, and its decrement: the change in the objective that it promises.
        system = NewtonSystem(variables, matrix, gram_diagonal)
        complementarity = mu - variables.multiplier * variables.slack
        step = system.step(variables.implied_outputs(), matrix @ variables.c, complementarity)
        decrement = float(step.c @ (matrix @ step.c) + step.a @ (variables.diagonal * step.a))

        # The step. If smoothing steps keep failing, start again with damped steps alone, which are slower but sure.
        length = variables.step_length(step)
        if length >= _SHORT_STEP or setbacks > _MAX_SETBACKS:
            variables = variables.moved(step, length)
        else:
            if decrement < least_decrement:
                least_decrement = decrement
            else:
                setbacks += 1
            variables = start if setbacks > _MAX_SETBACKS else _smoothing_step(variables, step, mu, gram_diagonal)

        # The test for convergence. A small decrement that has stopped falling is rounding.
        converged = length == 1 and (decrement <= accuracy or previous_decrement <= decrement <= mu)
        if converged and np.abs(variables.multiplier * variables.slack / mu - 1).max() <= _OFF_CENTRE:
            return variables, system
        previous_decrement = decrement if length == 1 else math.inf
    raise np.linalg.LinAlgError("Newton's method did not converge for fixed kernels")


def _smoothing_step(variables: DualVariables, step: DualStep, mu: float, gram_diagonal: Array) -> DualVariables:
    """Take the full step, then restore slack * multiplier = mu with both positive.

    Each bound keeps its value of gram_diagonal * slack - multiplier, whose two terms are in the units of an output.
    """
    difference = gram_diagonal * (variables.slack + step.slack) - (variables.multiplier + step.multiplier)
    # The larger of the two terms is the root of a quadratic that is free of cancellation.
    larger = (np.abs(difference) + np.sqrt(difference**2 + 4 * gram_diagonal * mu)) / 2
    slack = np.where(difference > 0, larger / gram_diagonal, mu / larger)
    if len(slack) == 2:
        slack = _within_box(variables.slack, slack, variables.program.loss.dual_limit)
    c, bias = variables.c + step.c, variables.bias + step.bias
    return DualVariables(variables.program, variables.a, c, bias, mu / slack, slack)


def _within_box(old: Array, proposed: Array, limit: Array | float) -> Array:
    """Return slacks of the lower and the upper bound that add up to `limit`, keeping that of the nearer bound.

    A variable near one bound moves no further than the middle, which stops it from jumping to and fro.
    """
    in_middle = np.abs(old[0] / limit - 0.5) < 0.25
    nearer_upper = np.where(in_middle, proposed[1] < proposed[0], old[1] < old[0])
    nearer = np.minimum(np.where(nearer_upper, proposed[1], proposed[0]), limit / 2)
    return np.asarray(np.where([~nearer_upper, nearer_upper], nearer, limit - nearer))
