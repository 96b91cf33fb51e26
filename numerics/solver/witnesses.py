"""From approximate dual variables to a feasible point on each side of  minimise cost(w) + L(x w + b).

Any network gives an upper bound. Any a within the loss's bounds gives a lower one, once it is scaled so that
T(a @ x) <= I. Neither needs the solver to have converged.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from numerics.arrays import Array
from numerics.solver.dual_variables import DualVariables, NewtonSystem, Program
from numerics.solver.losses import Loss, with_zero_sum
from numerics.solver.samples import Matrix, PivotedQr
from theory.architecture import Indices

_SUM_ROUNDING = 8 * float(np.finfo(float).eps)  # the error in a sum, relative to the sizes of its terms

Layers: TypeAlias = tuple[Array | None, Array | None]  # the convolution and the linear layer, where a solver has them


class FixedKernels(NamedTuple):
    """Kernels with the Gram matrix G, and the map S(G) that they give."""

    trace: float  # tr G
    matrix: Matrix  # S(G) in the samples' basis
    predictor: Callable[[Array], Array]  # z -> S(G) z, both flat


class WorkingSet(NamedTuple):
    """The samples that a solver works with, which are those `kept` of the `whole` program."""

    whole: Program
    kept: Indices

    @classmethod
    def of_all(cls, program: Program) -> "WorkingSet":
        return cls(program, np.arange(len(program.loss.y)))


@dataclass(frozen=True, eq=False)
class Primal:
    """A flat `predictor`, which a network realises at this `cost`, and its `bias`.

    `source` is the z with predictor = S(G) z, so the network's linear layer is U B(z).
    The network's `layers` and the `support` of a hard margin are filled in when the solver has finished.
    """

    predictor: Array
    bias: float
    cost: float
    source: Array
    layers: Layers = (None, None)
    support: Indices = field(default_factory=lambda: np.zeros(0, dtype=np.intp))


@dataclass(frozen=True, eq=False)
class Dual:
    """A dual variable for each sample, and the flat dual point z, which is a @ x but for rounding.

    `value_error` estimates what that rounding can take off the dual objective. Where a @ x cancels, `tail` holds the
    digits of a that its floats cannot.
    """

    a: Array
    z: Array
    value_error: float = 0.0
    tail: Array | None = None

    def feasible(self, loss: Loss, largest: float) -> "Dual":
        """Return the multiple of this point with T(z) <= I, if T(z) has the `largest` eigenvalue now."""
        size = math.sqrt(max(largest, 0.0))
        # A constraint's dual objective is linear, so it pays to scale a up as well as down.
        scale_up = loss.is_constraint and size > 0
        factor = 1 / size if size > 1 or scale_up else 1.0
        return Dual(factor * self.a, factor * self.z, factor * self.value_error)

    def value(self, loss: Loss) -> float:
        """Return the lower bound that this point gives, if it is feasible."""
        return max(loss.dual_value(self.a) - self.value_error, 0.0)


class Recovered(NamedTuple):
    """A `primal` point with its objective, and the `outputs` on the whole program before a margin was scaled to 1."""

    primal: Primal
    upper: float
    outputs: Array


def recover_primal(
    variables: DualVariables, system: NewtonSystem, kernels: FixedKernels, working: WorkingSet
) -> Recovered:
    """Return the predictor that the kernels give, where `system` is Newton's equation with them held fixed."""
    samples, _, biased = variables.program
    source = samples.signal(variables.c)
    w, bias = kernels.predictor(source), variables.bias

    # A Newton step restores the outputs, so that an error in G reaches the bound only in second order. Further steps
    # remove the rounding in w, which a large feature magnifies.
    outputs = variables.implied_outputs()
    for _ in range(3 if isinstance(samples, PivotedQr) else 1):
        step = system.step(outputs - samples.x @ w, np.zeros(samples.rank), feasible=True)
        correction = samples.signal(step.c)
        source = source + correction
        w = w + kernels.predictor(correction)
        bias += step.bias
        outputs = outputs - system.variables.diagonal * step.a - step.bias

    cost = 2 * math.sqrt(kernels.trace * abs(float(source @ w)))  # with the two layers scaled to equal norms
    outputs = working.whole.samples.x @ w
    upper, factor, best_bias = working.whole.loss.attained(outputs, cost, bias if biased else None)
    return Recovered(Primal(factor * w, best_bias, factor * cost, factor * source), upper, outputs + bias)


def recover_dual(variables: DualVariables, system: NewtonSystem, working: WorkingSet, predictor: Array) -> Dual:
    """Return dual variables within their bounds for the whole program, which are 0 outside the working set."""
    samples, loss, biased = variables.program
    a, c = variables.a, variables.c
    if variables is system.variables:  # otherwise a full step from the system's point has just made z = a @ x
        step = system.step(np.zeros_like(a), np.zeros_like(c))
        a, c = a + step.a, c + step.c
    if variables.bounded:
        a = loss.y * np.clip(loss.y * a, 0, loss.dual_limit)
    if biased:
        a = with_zero_sum(a)

    z, value_error = a @ samples.x, 0.0
    if isinstance(samples, PivotedQr):
        # Where the sum cancels, the solver's own z is the more accurate. The bound pays for the difference.
        rounding = _SUM_ROUNDING * (np.abs(a) @ np.abs(samples.x))
        difference = np.clip(samples.signal(c) - z, -rounding, rounding)
        z = z + difference
        value_error = 2 * float(np.abs(difference) @ np.abs(predictor))
    whole = np.zeros_like(working.whole.loss.y)
    whole[working.kept] = a
    return Dual(whole, z, value_error)
