"""Networks with rational weights that realise a predictor exactly, so that their cost bounds R_{K,C} from above.

The kernels come from floating point and are rounded. V is then the exact solution of a linear system.
"""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from flint import arb, fmpq, fmpq_mat
from numpy.typing import NDArray

from numerics.arrays import Array, Shape, binary_scale
from numerics.factor.matrix import outer_factor

Rationals: TypeAlias = NDArray[Any]

# Rounding a kernel whose spectrum is singular could lose the predictor altogether. Raising the spectrum by this share
# of its trace prevents that, and adds half as much to the cost.
_LIFT = 1e-9

# Kernels are rounded to this many bits: an error of 1e-12, against the 3e-5 that the lift keeps from zero.
_BITS = 40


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
        inputs, spatial = self.conv.shape[1], self.linear.shape[1:]
        axes = tuple(range(len(spatial)))
        delayed = [
            np.roll(v, tap, axes).ravel().tolist() for v in self.linear for tap in np.ndindex(self.conv.shape[2:])
        ]
        return _array(_rows(self.conv.swapaxes(0, 1)) * fmpq_mat(delayed), (inputs, *spatial))

    @property
    def cost(self) -> arb:
        """2 |U| |V|: the squared weight norm once the two layers are scaled to equal norms."""
        u, v = (sum((arb(x) * arb(x) for x in layer.flat), arb(0)) for layer in (self.conv, self.linear))
        return 2 * (u * v * math.prod(self.linear.shape[1:])).sqrt()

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


def few_channels(w: Any, conv: Array) -> RationalNetwork:
    """Return a network for w with rank(W) prod(K) / max(K) channels (one if w = 0), which is rank(W) in 1-D.

    It costs no more, to about 1e-9, than the best network with the kernels `conv`, (C, R, *kernel), for any C.
    """
    target = rationals(w)
    if not any(target.flat):
        return with_kernels(w, np.zeros((1, *conv.shape[1:])))
    # Kernels that mix the inputs only as W does leave as many equations as unknowns, and rounding loses none of them.
    mixtures = _orthogonal_columns(target)
    core = (mixtures.transpose() * mixtures).solve(mixtures.transpose() * _rows(target))
    basis = _array(mixtures, (len(target), -1))
    reduced = _lifted(np.einsum("sr,cr...->cs...", np.linalg.pinv(basis.astype(float)), conv))
    small = with_kernels(_array(core, (-1, *target.shape[1:])), reduced)
    return RationalNetwork(np.tensordot(basis, small.conv, (1, 1)).swapaxes(0, 1), small.linear)


def square_bank(w: Any, conv: Array) -> RationalNetwork:
    """Return a network for w with R prod(K) channels, whose U U^T is that of `conv`, raised as in `few_channels`."""
    rows = conv.reshape(len(conv), -1) / binary_scale(conv)
    lift = math.sqrt(_LIFT * float(np.vdot(rows, rows)) / rows.shape[1]) * np.eye(rows.shape[1])
    root = np.asarray(np.linalg.qr(np.vstack([rows, lift]), mode="r"))
    return with_kernels(w, np.round(root * 2.0**_BITS).reshape(-1, *conv.shape[1:]))


def full_kernel_channel(w: Any, linear: Array) -> RationalNetwork:
    """Return a one-channel network with K = D for w, (R, D), from a readout (1, D): here it is U that is solved for."""
    if not linear.any():
        return few_channels(w, np.zeros((1, *np.shape(w))))
    readout = _lifted(linear[None])
    kernels = [with_kernels([row], readout).linear[0] for row in rationals(w)]
    return RationalNetwork(np.stack(kernels)[None], rationals(readout[0]))


def _lifted(conv: Array) -> Array:
    """Return as few kernels as Lemma 5's matrix form allows, rounded, whose spectrum is that of `conv`, raised."""
    longest = 2 + int(np.argmax(conv.shape[2:]))
    arranged = np.moveaxis(conv, longest, -1) / binary_scale(conv)
    bank = arranged.reshape(len(conv), -1, arranged.shape[-1])
    factor = outer_factor(bank, _LIFT * float(np.vdot(bank, bank)) / bank.shape[1])
    rounded: Array = np.round(factor * 2.0**_BITS)
    return np.moveaxis(rounded.reshape(-1, *arranged.shape[1:]), -1, longest)


def _orthogonal_columns(w: Rationals) -> fmpq_mat:
    """Return rank(W) orthogonal columns of length R, of nearly unit norm, that span the columns of W exactly."""
    echelon, count = _rows(w).transpose().rref()
    columns: list[Rationals] = []
    for column in _array(echelon, (-1, len(w)))[:count]:
        for earlier in columns:
            column = column - earlier * ((earlier @ column) / (earlier @ earlier))
        column = column / max(map(abs, column))
        columns.append(column * rationals(1 / math.sqrt(column @ column)))
    return _rows(np.stack(columns, axis=1))


def _rows(array: Rationals) -> fmpq_mat:
    return fmpq_mat(array.reshape(len(array), -1).tolist())


def _array(matrix: fmpq_mat, shape: Shape) -> Rationals:
    return np.fromiter(matrix.entries(), dtype=object).reshape(shape)
