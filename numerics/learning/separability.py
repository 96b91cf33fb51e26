"""Whether any predictor separates the samples.

The answer depends neither on the norm nor on the units of a feature. So the question is put to samples whose features
have been brought to one size, and the answer is checked on the samples themselves, feature by feature.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from numerics.arrays import Array
from numerics.errors import NotSeparable
from numerics.learning.rank import VANISHING, equilibrated, independent_rows
from theory.architecture import Indices

BATCH = 1024  # samples join a working set this many at a time

_STRAY_WEIGHT = 1e-12  # a witness's weights below this share of the largest are left by rounding
_REFINEMENTS = 3
_MOST_LISTED = 8


def first_batch(count: int) -> Indices:
    """Return a first working set, spread over samples that may be sorted by class."""
    return np.unique(np.linspace(0, count - 1, min(count, BATCH)).astype(np.intp))


def worst_batch(margins: Array, eligible: NDArray[np.bool_]) -> Indices:
    """Return the samples with the least margins, as many as are `eligible` but at most one batch."""
    return np.argsort(margins)[: min(BATCH, np.count_nonzero(eligible))]


def separating(x: Array, y: Array, biased: bool) -> tuple[Array, Array] | None:
    """Return some predictor that separates flat samples, and its margins, of which the least is 1.

    Raises NotSeparable with a checked witness that there is none, and returns None if rounding hides both.
    """
    signed = y[:, None] * (np.column_stack([x, np.ones(len(x))]) if biased else x)
    unit, row_sizes, column_sizes = equilibrated(signed)
    working = first_batch(len(x))
    while True:
        w, weights = _nearest_point(unit[working])
        margins = unit @ w
        if margins.min() > 0:
            margins *= row_sizes
            return (w / column_sizes)[: x.shape[1]] / margins.min(), margins / margins.min()
        if not margins[working].min() > 0:
            break
        working = np.union1d(working, worst_batch(margins, margins <= 0))
    support = working[weights > _STRAY_WEIGHT * weights.max()]
    witness = np.zeros(len(x))
    witness[support] = _refined(unit[support], weights[np.isin(working, support)]) / row_sizes[support]
    if not witness.any() or (np.abs(witness @ signed) > VANISHING * (witness @ np.abs(signed))).any():
        return None
    raise not_separable(witness / witness.sum(), biased)


def not_separable(witness: Array, biased: bool) -> NotSeparable:
    """Return the error that names the samples of a checked witness."""
    support = np.flatnonzero(witness)
    listed = ", ".join(map(str, support[:_MOST_LISTED]))
    if len(support) > _MOST_LISTED:
        listed += f" and {len(support) - _MOST_LISTED} more"
    samples = f"each of the samples {listed}" if len(support) > 1 else f"sample {listed}"
    predictor = "with a bias" if biased else "without a bias"
    advice = "Check the labels," if biased else "Check the labels, allow a bias,"
    return NotSeparable(
        f"the data cannot be separated: no linear predictor {predictor} gives a positive margin to {samples}, counted "
        f"from 0. {advice} or fit a hinge or logistic loss",
        witness,
    )


def _nearest_point(unit: Array) -> tuple[Array, Array]:
    """Return a w with unit @ w > 0 if one is found, and the weights of the point of the rows' hull nearest the origin.

    This is Lawson and Hanson's least-distance program, in coordinates that whiten the rows and so widen a thin margin.
    """
    basis, r, order = independent_rows(unit)
    if len(r) == len(unit):
        return basis @ linalg.solve_triangular(r, np.ones(len(r)), trans="T"), np.ones(len(r))
    if not len(r):
        return np.zeros(unit.shape[1]), np.eye(1, len(unit))[0]
    white, scaling = np.linalg.qr(r.T[np.argsort(order)])
    system = np.vstack([white.T, np.ones(len(white))])
    right = np.append(np.zeros(len(r)), 1.0)
    weights = optimize.nnls(system, right, maxiter=50 * len(white))[0]
    # The sum that gives the point cancels, so w is taken from the margins of the support vectors.
    support = white[weights > 0]
    nearest = linalg.lstsq(support, np.ones(len(support)), lapack_driver="gelsy")[0]
    return basis @ linalg.solve_triangular(scaling, nearest), weights / weights.sum()


def _refined(unit: Array, weights: Array) -> Array:
    """Return weights >= 0 near these, whose sum of the rows vanishes as far as floats allow."""
    for _ in range(_REFINEMENTS):
        terms = unit.T * weights
        sizes = np.abs(terms).sum(axis=1, keepdims=True)
        terms = terms / np.where(sizes > 0, sizes, 1.0)
        system = np.vstack([terms, weights / weights.sum()])
        relative_change = linalg.lstsq(system, np.append(terms.sum(axis=1), 0), VANISHING)[0]
        weights = weights * np.maximum(1 - relative_change, 0)
        if not weights.any():
            break
    return weights
