"""Networks and near-optima in rationals and balls. Floats may be passed in as proposals, and are read exactly."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpq_mat
from numpy.typing import NDArray

from theory.architecture import Shape
from theory.arithmetic.ball_arrays import (
    Balls,
    balls,
    conj,
    energy,
    fourier,
    l2,
    predictor,
    product,
    shifts,
    singular_values,
)
from theory.arithmetic.convolution import convolutions

Rationals: TypeAlias = NDArray[Any]

_LEAST_TAP = 2.0**-500  # stands for the square root of a residual of exactly zero, which is divided by


@dataclass(frozen=True)
class RationalNetwork:
    """U is `conv`, (C, R, *kernel), and V is sqrt(D) times `linear`, (C, *spatial), so the predictor is rational."""

    conv: Rationals
    linear: Rationals

    @property
    def channels(self) -> int:
        """C."""
        return len(self.conv)

    @property
    def predictor(self) -> Rationals:
        """w[r, d] = sum_{c,k} conv[c, r, k] linear[c, d - k], of shape (R, *spatial)."""
        return convolutions(self.conv, self.linear[:, None])[:, 0]

    @property
    def cost(self) -> arb:
        """2 |U| |V|: the squared weight norm once the two layers are scaled to equal norms."""
        conv_energy = sum((arb(x) * arb(x) for x in self.conv.flat), arb(0))
        linear_energy = sum((arb(x) * arb(x) for x in self.linear.flat), arb(0))
        return 2 * (conv_energy * linear_energy * math.prod(self.linear.shape[1:])).sqrt()

    def realises(self, w: Any) -> bool:
        """Decide whether the predictor is w, (R, *spatial), exactly."""
        return bool(np.array_equal(self.predictor, rationals(w)))


def rationals(values: Any) -> Rationals:
    """Return an array of floats, integers or fractions as python-flint rationals, without rounding."""
    array = np.asarray(values)
    entries = (x if isinstance(x, fmpq) else fmpq(*x.as_integer_ratio()) for x in array.ravel().tolist())
    return np.fromiter(entries, dtype=object).reshape(array.shape)


def rank(w: Any) -> int:
    """Return the exact rank of the R x D matrix W."""
    return int(_rows(rationals(w)).rank())


def shift_rank(w: Any, m: int) -> int:
    """Return the exact dimension of the span of the rows of w, (R, D), and of their first m shifts."""
    return rank(np.concatenate([np.roll(w, j, axis=1) for j in range(m + 1)]))


def with_kernels(w: Any, conv: Any) -> RationalNetwork:
    """Return the network of least |V| that realises w, (R, *spatial), with exactly these kernels, (C, R, *kernel).

    Their matrix spectrum must be regular at every frequency of the grid; otherwise this raises ZeroDivisionError.
    """
    target, kernels = rationals(w), rationals(conv)
    spatial, pixels = target.shape[1:], target[0].size
    if not any(target.flat):
        return RationalNetwork(kernels, rationals(np.zeros((len(kernels), *spatial))))
    padded = np.zeros((*kernels.shape[:2], *spatial), dtype=object)
    padded[tuple(map(slice, kernels.shape))] = kernels
    places = np.indices(spatial).reshape(len(spatial), pixels)
    lags = np.ravel_multi_index(tuple(places[:, :, None] - places[:, None]), spatial, mode="wrap")
    circulants = padded.reshape(*kernels.shape[:2], pixels)[:, :, lags]
    system = _rows(circulants.transpose(1, 2, 0, 3).reshape(target.size, -1))
    column = _rows(target.reshape(-1, 1))
    if len(kernels) == len(target):
        solution = system.solve(column)
    else:
        solution = system.transpose() * (system * system.transpose()).solve(column)
    return RationalNetwork(kernels, _array(solution, (len(kernels), *spatial)))


def row_mixtures(w: Any) -> tuple[Rationals, Rationals]:
    """Write w, (R, *spatial), as basis @ core, where the rank(W) columns of `basis` are orthogonal and nearly unit."""
    target = rationals(w)
    echelon, count = _rows(target).transpose().rref()
    columns: list[Rationals] = []
    # Gram-Schmidt on a basis of the column space. Only a float near each length is divided by, to stay rational.
    for column in _array(echelon, (-1, len(target)))[:count]:
        for earlier in columns:
            column = column - earlier * ((earlier @ column) / (earlier @ earlier))
        column = column / max(map(abs, column))
        columns.append(column * rationals(1 / math.sqrt(column @ column)))
    core = [np.tensordot(column / (column @ column), target, 1) for column in columns]
    return np.stack(columns, axis=1), np.stack(core)


@dataclass(frozen=True)
class NearOptimum:
    """A feasible point of the paper's SDP, and one of its dual.

    The SDP's matrix Z is the Gram matrix of `conv`, (L, R, K), and `linear`, (L, D). The dual point z has shape (R, D).
    """

    conv: Balls
    linear: Balls
    dual: Balls
    cost: arb
    """tr Z."""
    objective: arb
    """2 <z, w>."""

    @classmethod
    def of(cls, w: Any, conv: Any, linear: Any, z: Any) -> "NearOptimum":
        """Make a solver's weights and dual point for w, (R, D), exactly feasible."""
        R, D = w.shape
        K = conv.shape[2]
        U, V, dual = balls(conv), balls(linear), balls(z)
        if w.any():
            # One more channel for each input, with a single tap, carries what the rounded weights leave of w.
            residual = (balls(w) - predictor(U, V)) * arb(D).sqrt()
            tap = float(l2(residual).upper().sqrt()) or _LEAST_TAP
            U = np.concatenate([U, balls(tap * np.eye(R * K)[::K].reshape(R, R, K))])
            V = np.concatenate([V, residual / arb(tap)])
            dual = dual / singular_values(shifts(dual, K))[0].upper()
        return cls(U, V, dual, energy(U) + energy(V), 2 * (dual * balls(w)).sum().real)

    @property
    def gap(self) -> arb:
        """tr Z - 2 <z, w>, which is <Z, Gamma> for the dual slack matrix Gamma."""
        return self.cost - self.objective


def constraint_norm(multipliers: Balls, K: int) -> arb:
    """Enclose the spectral norm of the matrices conj(F_K)^T diag(lambda_r) conj(F), stacked; lambda is (R, D)."""
    inverse = conj(fourier(multipliers.shape[1]))
    return singular_values(product(np.vstack([inverse[:K] * row for row in multipliers]), inverse))[0]


def _rows(array: Rationals) -> fmpq_mat:
    return fmpq_mat(array.reshape(len(array), -1).tolist())


def _array(matrix: fmpq_mat, shape: Shape) -> Rationals:
    return np.fromiter(matrix.entries(), dtype=object).reshape(shape)
