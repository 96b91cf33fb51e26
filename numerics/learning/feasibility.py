"""Whether any predictor separates or interpolates the samples.

Neither question depends on the norm, or on the units of a feature. So both are put to samples whose features have been
brought to one size, and each answer is checked on the samples themselves, feature by feature.
"""

import numpy as np
from scipy import linalg, optimize

from numerics.arrays import Array
from numerics.errors import NotSeparable
from numerics.solver.samples import graded_qr
from theory.architecture import Indices
from theory.errors import InvalidInput

BATCH = 1024  # samples join a working set this many at a time

_VANISHING = 1e-14  # a sum this small beside its terms is rounding, and so is a pivot this small beside the first
_STRAY_WEIGHT = 1e-12  # a witness's weights below this share of the largest are left by rounding
_REFINEMENTS = 3
_INTERPOLATED = 1e-10  # of the terms of an output: the miss that rounding in the data may be blamed for


def first_batch(count: int) -> Indices:
    """Return a first working set, spread over samples that may be sorted by class."""
    return np.unique(np.linspace(0, count - 1, min(count, BATCH)).astype(np.intp))


def separating(x: Array, y: Array, biased: bool) -> tuple[Array, Array] | None:
    """Return some predictor that separates flat samples, and its margins, of which the least is 1.

    Raises NotSeparable with a checked witness that there is none, and returns None if rounding hides both.
    """
    signed = y[:, None] * (np.column_stack([x, np.ones(len(x))]) if biased else x)
    unit, row_sizes, column_sizes = _equilibrated(signed)
    working = first_batch(len(x))
    while True:
        w, weights = _nearest_point(unit[working])
        margins = unit @ w
        if margins.min() > 0:
            margins *= row_sizes
            return (w / column_sizes)[: x.shape[1]] / margins.min(), margins / margins.min()
        if not margins[working].min() > 0:
            break
        working = np.union1d(working, np.argsort(margins)[: min(BATCH, int((margins <= 0).sum()))])
    support = working[weights > _STRAY_WEIGHT * weights.max()]
    witness = np.zeros(len(x))
    witness[support] = _refined(unit[support], weights[np.isin(working, support)]) / row_sizes[support]
    if not witness.any() or (np.abs(witness @ signed) > _VANISHING * (witness @ np.abs(signed))).any():
        return None
    raise not_separable(witness / witness.sum(), biased)


def not_separable(witness: Array, biased: bool) -> NotSeparable:
    """Return the error that names the samples of a checked witness."""
    support = np.flatnonzero(witness)
    listed = ", ".join(map(str, support[:8])) + f" and {len(support) - 8} more" * (len(support) > 8)
    return NotSeparable(
        f"the data cannot be separated: no linear predictor {'with' if biased else 'without'} a bias gives a positive "
        f"margin to {'each of the samples' if len(support) > 1 else 'sample'} {listed}, counted from 0. Check the "
        f"labels, {'' if biased else 'allow a bias, '}or fit a hinge or logistic loss",
        witness,
    )


def _equilibrated(x: Array) -> tuple[Array, Array, Array]:
    """Return x with its columns and then its rows divided by powers of two that bring each to size 1, and those."""
    columns = np.ldexp(1.0, np.frexp(np.abs(x).max(axis=0))[1])
    rows = np.ldexp(1.0, np.frexp(np.abs(x / columns).max(axis=1))[1])
    return x / columns / rows[:, None], rows, columns


def _independent(unit: Array) -> tuple[Array, Array, Indices]:
    """Return Q, R and an order with unit[order] = R^T Q^T to rounding, where R is triangular and of full row rank."""
    q, r, order = linalg.qr(unit.T, mode="economic", pivoting=True, check_finite=False)
    rank = int((np.abs(r.diagonal()) > _VANISHING * abs(r[0, 0])).sum())
    return np.asarray(q[:, :rank], np.float64), np.asarray(r[:rank], np.float64), order.astype(np.intp)


def _nearest_point(unit: Array) -> tuple[Array, Array]:
    """Return a w with unit @ w > 0 if one is found, and the weights of the point of the rows' hull nearest the origin.

    This is Lawson and Hanson's least-distance program, in coordinates that whiten the rows and so widen a thin margin.
    """
    basis, r, order = _independent(unit)
    if len(r) == len(unit):
        return basis @ linalg.solve_triangular(r, np.ones(len(r)), trans="T"), np.ones(len(r))
    if not len(r):
        return np.zeros(unit.shape[1]), np.eye(1, len(unit))[0]
    white, scaling = np.linalg.qr(r.T[np.argsort(order)])
    system = np.vstack([white.T, np.ones(len(white))])
    weights = optimize.nnls(system, np.arange(len(system)) == len(system) - 1, maxiter=50 * len(white))[0]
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
        weights = weights * np.maximum(1 - linalg.lstsq(system, np.append(terms.sum(axis=1), 0), _VANISHING)[0], 0)
        if not weights.any():
            break
    return weights


class Interpolants:
    """The predictors with x w = y, as those with `basis` @ w = `targets` for orthonormal rows."""

    def __init__(self, x: Array, y: Array, biased: bool) -> None:
        unit, row_sizes, _ = _equilibrated(x)
        _, r, order = _independent(unit)
        self._x, self._y, self._kept = x, y, order[: len(r)]
        self.basis, self.targets, w = x[:0], y[:0], np.zeros(x.shape[1])
        if len(r):
            self._sizes = row_sizes[self._kept]
            basis, triangle, _ = graded_qr((x[self._kept] / self._sizes[:, None]).T)
            self.basis, self._lu = np.ascontiguousarray(basis.T), linalg.lu_factor(triangle.T)
            w = self.restored(w)
            self.targets = self.basis @ w
        excess = np.abs(x @ w - y) - _INTERPOLATED * (np.abs(x) @ np.abs(w) + np.abs(y).max())
        if excess.max() > 0:
            raise InvalidInput(
                f"the data cannot be interpolated: no linear predictor {'with' if biased else 'without'} a bias gives "
                f"every sample its target, as the other samples fix the output of sample {excess.argmax()}, counted "
                'from 0. Use loss="squared" with a small penalty'
            )

    def restored(self, w: Array) -> Array:
        """Return the nearest interpolant to w."""
        for _ in range(_REFINEMENTS if len(self._kept) else 0):
            miss = (self._y - self._x @ w)[self._kept] / self._sizes
            w = w + linalg.lu_solve(self._lu, miss) @ self.basis
        return w

    def weights(self, c: Array) -> Array:
        """Return a weight for each sample, with weights @ x = c @ basis."""
        weights = np.zeros(len(self._x))
        if len(self._kept):
            weights[self._kept] = linalg.lu_solve(self._lu, c, trans=1) / self._sizes
        return weights
