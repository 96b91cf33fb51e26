"""The loss's part of Newton's equation: H = Phi^T (L'' / 2) Phi, on the whitened features Phi = [x A, 1].

L is the loss, and A is a `factor` of S(G) = A A^T. H couples the M outputs, so it is only ever multiplied with.
The preconditioner keeps each output's own block. A sample's leverage is its part of H's trace, and samples with little
of it change H by little.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.arrays import Array
from numerics.learning.newton_cg.program import SharedProgram
from numerics.solver.cholesky import positive_solver
from numerics.solver.losses import Hessian
from theory.architecture import Indices

_NEGLIGIBLE_LEVERAGE = 0.1  # samples whose leverages add up to less than this are left out of a rough H
_SAMPLES_PER_FEATURE = 3  # a rough preconditioner is built from about so many samples for each feature


class LossBlock:
    """Acts on (rank + 1, M) arrays: the whitened predictors, and the biases in a last row. It includes their ridge.

    If `rough`, it works in single precision on the samples that matter, which only makes Newton's step inexact.
    """

    def __init__(self, program: SharedProgram, factor: Array, hessian: Hessian, rough: bool) -> None:
        span, rank = program.span, factor.shape[1]
        x: NDArray[Any] = span.single if rough else span.coefficients
        if rough:
            lengths = np.einsum("nr,nr,r->n", x, x, np.square(factor).sum(axis=1).astype(x.dtype))
            kept = _all_but_negligible(hessian.diagonal_entries().sum(axis=1) * lengths)
            x, hessian = x[kept], hessian.subset(kept)
        self._hessian = hessian
        self._features = np.empty((len(x), rank + 1), dtype=x.dtype)
        self._features[:, :rank] = x @ factor.astype(x.dtype)
        self._features[:, rank] = program.biased
        self._bias_ridge = program.ridge if program.biased else 1.0

        regulariser = np.append(np.ones(rank), self._bias_ridge)
        lengths = np.einsum("nr,nr->n", self._features, self._features)
        self._solvers = []
        for curvature in hessian.diagonal_entries().T:
            kept, weights = np.arange(len(x)), curvature
            if rough:
                kept, multiples = _importance_sample(curvature * lengths, _SAMPLES_PER_FEATURE * rank)
                weights = curvature[kept] * multiples
            scaled = self._features[kept] * np.sqrt(weights).astype(x.dtype)[:, None]
            block = scaled.T @ scaled
            block[np.diag_indices(rank + 1)] += regulariser
            self._solvers.append(positive_solver(block))

    def times(self, v: Array) -> Array:
        """Return H v, plus the bias's ridge."""
        features = self._features
        change = self._hessian.times(features @ v.astype(features.dtype))
        product = (change.T.astype(features.dtype) @ features).T.astype(np.float64)
        product[-1] += self._bias_ridge * v[-1]
        return np.asarray(product)

    def precondition(self, residual: Array) -> Array:
        """Apply the inverse of I + H without the coupling between the outputs."""
        columns = self._centred(residual).T
        solved = [solve(column) for solve, column in zip(self._solvers, columns, strict=True)]
        return self._centred(np.column_stack(solved))

    def _centred(self, v: Array) -> Array:
        """Remove what all the outputs have in common, if the loss is a softmax, which ignores that."""
        return v if self._hessian.coupling is None else v - v.mean(axis=1, keepdims=True)


def _all_but_negligible(leverage: Array) -> Indices:
    order = np.argsort(leverage)
    dropped = min(int(np.searchsorted(np.cumsum(leverage[order]), _NEGLIGIBLE_LEVERAGE)), len(order) - 1)
    return np.sort(order[dropped:])


def _importance_sample(leverage: Array, count: int) -> tuple[Indices, Array]:
    """Choose up to `count` samples in proportion to their leverage, and return how many each one stands for.

    This is systematic sampling, which needs no random numbers. No sample is chosen for a leverage under 1 alone.
    """
    falling = np.sort(leverage)[::-1]
    # With the k largest certain to be chosen, the others share the remaining places.
    certain = np.arange(min(count, len(falling)))
    thresholds = np.cumsum(falling[::-1])[::-1][certain] / (count - certain)
    chance = np.minimum(leverage / max(float(thresholds.min(initial=np.inf)), 1.0), 1.0)
    kept = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + 0.5), prepend=0) > 0)
    return kept, 1 / chance[kept]
