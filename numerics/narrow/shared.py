"""A fit with C channels and several outputs or penalised biases: a `SharedProgram` over networks of that width."""

from functools import cached_property

import numpy as np

from numerics.arrays import Array
from numerics.learning.newton_cg.iterate import FINE, SharedIterate
from numerics.learning.newton_cg.program import SharedProgram
from numerics.learning.newton_cg.solving import SharedBracket, SharedLearner
from numerics.narrow.branch_and_bound import Convex, Limits, Proof, prove
from numerics.narrow.loss_search import starting_kernels
from numerics.narrow.programs import BiasRows, OnSamples
from numerics.narrow.shared_search import SharedSearch
from numerics.solver.bracket import Bracket
from numerics.solver.losses import CrossEntropy, with_zero_sum

_CENTRING = 0.1  # the share of the zero predictor's dual variables in those that cells start from


def least_shared_objective(
    learner: SharedLearner, program: SharedProgram, wide: SharedBracket, rank: int, channels: int, limits: Limits
) -> tuple[SharedBracket, Proof]:
    """Search, given the optimum of any width, which needs `rank` channels.

    The lower end rests on the proof. The dual variables in the bracket are those of the best network.
    """
    kernels = np.column_stack([wide.primal.conv, wide.primal.conv_bias])[:, : program.constraint.taps]
    trace = float(np.vdot(kernels, kernels))
    starts = starting_kernels(kernels, channels) * trace**0.5
    local = SharedSearch(program, starts[0], limits.tol)
    local.start_from(starts, wide.lower, limits.progress)

    # The optimum's dual variables may all but touch their bounds, and the zero predictor's are well inside.
    a = wide.dual.a
    start = (1 - _CENTRING) * a + _CENTRING * SharedIterate.cold_start(program, 1.0, FINE).feasible_a
    convex = Convex(wide.lower, a.T.ravel(), trace, rank, start.T.ravel())
    lower, proof = prove(OnOutputs(learner, program, wide.primal.bias), convex, local, limits)

    best = local.best
    upper, primal = learner.upper_bound(program, best.kernels, best.linear.reshape(channels, -1), best.at_bias.bias)
    return Bracket(lower, upper, learner.dual(best.at_bias.a), primal), proof


class OnOutputs(OnSamples):
    """A `SharedProgram` as the tree takes it, with a flat a of M N dual variables. `bias` is about the optimal one.

    A bias in the convolution is one more tap, which reads a constant feature of the samples.
    """

    def __init__(self, learner: SharedLearner, program: SharedProgram, bias: Array) -> None:
        super().__init__(learner.patches, program.span.x, program.loss.flattened(), program.biased)
        self._program, self._bias, self._scale = program, bias, learner.task.scale
        self._samples, self.outputs = program.loss.y.shape
        self._is_softmax = isinstance(program.loss, CrossEntropy)

    @property
    def bias_count(self) -> int:
        return self._sample_biases + self._output_biases

    @property
    def _sample_biases(self) -> int:
        """Cross-entropy's flat form needs a free bias for each sample, which is minus the log of its softmax's sum."""
        return self._samples if self._is_softmax else 0

    @property
    def _output_biases(self) -> int:
        """One for each output. If they are free, the samples' biases can stand in for the last."""
        if not self.biased:
            return 0
        return self.outputs - 1 if self._is_softmax and not self._program.ridge else self.outputs

    @cached_property
    def biases(self) -> BiasRows:
        of_samples = np.tile(np.eye(self._sample_biases, self._samples), self.outputs)
        of_outputs = np.repeat(np.eye(self._output_biases, self.outputs), self._samples, axis=1)
        ridges = np.repeat([0.0, self._program.ridge], [len(of_samples), len(of_outputs)])
        return BiasRows(np.vstack([of_samples, of_outputs]), ridges)

    def with_zero_sums(self, a: Array) -> Array:
        table, y = self._table(a), self._program.loss.y
        is_free = not self._program.ridge
        if self._is_softmax:
            # Make each sample's row add up to 0, then each output's column, and keep every probability at 0 or more.
            table = table - y * table.sum(axis=1, keepdims=True)
            if is_free:
                table = table * (y @ _class_factors(y.T @ table))[:, None]
            table = table / max(1.0, float((table / self._program.loss.dual_limit).max()))
        elif is_free:
            table = np.column_stack([with_zero_sum(column) for column in table.T])
        return table.T.ravel()

    def dual_value(self, a: Array) -> float:
        return self._program.dual_value(self._table(a))

    def signal(self, a: Array) -> Array:
        """Return the flat dual points of the outputs, as columns."""
        return self.x.T @ self._table(a)

    def hidden(self, kernels: Array) -> Array:
        hidden = kernels @ self._program.constraint.patches(self._basis.T)
        return hidden.reshape(1, len(kernels), self.units, self.block_size).transpose(0, 3, 1, 2)

    def patch_gram(self, a: Array) -> Array:
        return self._program.constraint.gram(self.signal(a))

    def random_gram(self, rng: np.random.Generator) -> Array:
        return self._program.constraint.gram(rng.standard_normal((self.x.shape[1], 1)))

    def bound(self, a: Array) -> float:
        table = self._table(a)
        return self._program.lower_bound(table / (1 + self._program.patch_rounding(table)), self._bias)

    def witness(self, a: Array) -> Array:
        return self._table(a) / self._scale

    def _table(self, a: Array) -> Array:
        """Return the dual variables as (N, M)."""
        return a.reshape(self.outputs, -1).T


def _class_factors(sums: Array) -> Array:
    """Return factors t in [0, 1] with t @ sums = 0, where sums[k, m] adds up output m's dual variables over class k.

    The matrix -sums is positive off its diagonal, and its rows add up to 0. So it is the generator of a Markov chain,
    and t is a multiple of that chain's stationary distribution.
    """
    factors = np.append(1.0, np.linalg.solve(sums[1:, 1:].T, -sums[0, 1:]))
    return np.asarray(np.maximum(factors, 0) / factors.max())
