"""The dual variables of  minimise cost(w) + L(x w + b),  and Newton's equation for them.

Each sample has a dual variable a_n, which the loss may bound: y a >= 0, and perhaps y a <= limit. Each bound has a
slack, which is the distance to it, and a Lagrange multiplier. Kernels with the Gram matrix G turn the dual point z
into the predictor w = S(G) z, at the cost tr G + <z, w>. With a barrier of weight mu, the optimality conditions are

    x w + b = loss.outputs(a) + y (lower bound's multiplier - upper bound's multiplier) / 2
    z = a @ x
    sum(a) = 0,  if the bias b is free
    slack * multiplier = mu,  for each bound.

For a hard margin, half the multiplier is the amount by which a sample's margin exceeds 1. `NewtonSystem` linearises
these conditions. The solvers differ only in how G moves with z.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array
from numerics.solver.losses import Loss
from numerics.solver.samples import Factoriser, Matrix, Samples

_FRACTION_TO_BOUNDARY = 0.99  # the share of the way to the nearest bound that a step may take


class Program(NamedTuple):
    """The samples, their loss, and whether there is a free bias."""

    samples: Samples
    loss: Loss
    biased: bool


class DualStep(NamedTuple):
    """A change in each member of `DualVariables`."""

    a: Array
    c: Array
    bias: float
    multiplier: Array
    slack: Array


class DualVariables:
    """a, of shape (N,); z's coordinates c; the bias; and each bound's `multiplier` and `slack`, (bounds, N)."""

    def __init__(self, program: Program, a: Array, c: Array, bias: float, multiplier: Array, slack: Array) -> None:
        y = program.loss.y
        self.program = program
        self.bounded = len(slack) > 0
        self.a = y * slack[0] if self.bounded else a  # the slack keeps its digits near the bound
        self.c = c
        self.bias = bias
        self.multiplier = multiplier
        self.slack = slack
        self.signs = np.array([y, -y])[: len(slack)]  # the derivative of each slack in a
        self.residual = program.samples.combine(self.a) - c
        # The diagonal of Newton's equation: the curvature of the dual objective and of the barrier.
        self.diagonal = program.loss.dual_curvature(self.a) + (multiplier / slack).sum(axis=0) / 2

    @classmethod
    def cold_start(cls, program: Program, mu: float, margins: Array | float = 1.0) -> Self:
        """Return a start with z = 0 and slack * multiplier = mu, for outputs that may grow as large as `margins`."""
        samples, loss, _ = program
        size = np.minimum(mu / 2 / margins, np.ones_like(loss.y) * loss.dual_limit / 2)
        slack = _slacks(loss, size)
        return cls(program, np.zeros_like(size), np.zeros(samples.rank), 0.0, mu / slack, slack)

    @classmethod
    def warm_start(cls, program: Program, a: Array, bias: float, mu: float) -> Self:
        """Return a start near `a`, moved inside its bounds, with slack * multiplier = mu."""
        samples, loss, _ = program
        least = np.minimum(mu, loss.dual_limit / 2)
        slack = np.clip(_slacks(loss, loss.y * a), least, loss.dual_limit - least)
        if loss.dual_bounds:
            a = loss.y * slack[0]
        return cls(program, a, samples.combine(a), bias, mu / slack, slack)

    @cached_property
    def factoriser(self) -> Factoriser:
        """The part of Newton's equation that does not depend on the kernels, to full precision."""
        return self.program.samples.factoriser(self.diagonal, None)

    def implied_outputs(self) -> Array:
        """Return the x w that the first optimality condition asks for."""
        from_bounds = (self.signs * self.multiplier).sum(axis=0) / 2
        return np.asarray(self.program.loss.outputs(self.a) + from_bounds - self.bias)

    def step_length(self, step: DualStep) -> float:
        """Return the longest step, at most 1, that keeps every slack and multiplier safely positive."""
        fastest_fall = -min(
            (step.multiplier / self.multiplier).min(initial=0), (step.slack / self.slack).min(initial=0)
        )
        return _FRACTION_TO_BOUNDARY / max(float(fastest_fall), _FRACTION_TO_BOUNDARY)

    def moved(self, step: DualStep, length: float) -> Self:
        """Return the variables after `length` times the step."""
        return type(self)(
            self.program,
            self.a + length * step.a,
            self.c + length * step.c,
            self.bias + length * step.bias,
            self.multiplier + length * step.multiplier,
            self.slack + length * step.slack,
        )


def _slacks(loss: Loss, size: Array) -> Array:
    """Return the slack of each bound, of shape (bounds, N), where y a = `size`."""
    return np.array([size, loss.dual_limit - size])[: loss.dual_bounds]


class NewtonSystem:
    """The optimality conditions, linearised at `variables`, where a change dc moves basis @ w by `matrix` @ dc.

    With a `gram_diagonal`, the equation is solved to three digits or more, which is quicker.
    """

    def __init__(self, variables: DualVariables, matrix: Matrix, gram_diagonal: Array | None = None) -> None:
        samples = variables.program.samples
        self.variables = variables
        if gram_diagonal is None:
            self._solver = variables.factoriser(matrix)
        else:
            self._solver = samples.factoriser(variables.diagonal, gram_diagonal)(matrix)
        if variables.program.biased:
            # The bias is eliminated through the step that raising every output by 1 calls for.
            zero = np.zeros(samples.rank)
            self._unit_da, self._unit_dc = self._solver.solve(np.ones_like(variables.a), zero, zero)

    def step(
        self, outputs: Array, t: Array, complementarity: Array | float = 0.0, *, feasible: bool = False
    ) -> DualStep:
        """Return the step from the predictor with basis @ w = t to one with x w = `outputs`.

        It raises slack * multiplier by `complementarity`. It also restores z = a @ x and sum(a) = 0, unless an earlier
        step from these variables has already made them `feasible`.
        """
        variables = self.variables
        residual = np.zeros_like(variables.residual) if feasible else variables.residual
        multiplier_rise = complementarity / variables.slack
        da, dc = self._solver.solve(outputs + (variables.signs * multiplier_rise).sum(axis=0) / 2, t, residual)
        db = 0.0
        if variables.program.biased:
            excess = da.sum() if feasible else variables.a.sum() + da.sum()
            db = float(excess / self._unit_da.sum())
            da = da - db * self._unit_da
            dc = dc - db * self._unit_dc
        slack_step = variables.signs * da
        multiplier_step = multiplier_rise - variables.multiplier / variables.slack * slack_step
        return DualStep(da, dc, db, multiplier_step, slack_step)

    def response(self, dw: Array) -> Array:
        """Return, to a few digits, the change in z that keeps the conditions when the kernels add dw to w."""
        dz = -self._solver.respond(dw)
        if self.variables.program.biased:
            dz += self._unit_dz * (self._unit_dz @ dw / self._unit_da.sum())
        return dz

    @cached_property
    def _unit_dz(self) -> Array:
        return self.variables.program.samples.signal(self._unit_dc)
