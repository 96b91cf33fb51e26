"""Networks with few channels, from a solver's kernels. These are rounded, and the readout is solved for exactly."""

import math
from typing import Any

import numpy as np

from numerics.arrays import Array, binary_scale
from numerics.factor.matrix import outer_factor
from theory.networks import RationalNetwork, rationals, row_mixtures, with_kernels

# Rounding a kernel whose spectrum is singular could lose the predictor altogether. Raising the spectrum by this share
# of its trace prevents that, and adds half as much to the cost.
_LIFT = 1e-9

# Kernels are rounded to this many bits: an error of 1e-12, against the 3e-5 that the lift keeps from zero.
_BITS = 40


def few_channels(w: Any, conv: Array) -> RationalNetwork:
    """Return a network for w with rank(W) prod(K) / max(K) channels (one if w = 0), which is rank(W) in 1-D.

    It costs no more, to about 1e-9, than the best network with the kernels `conv`, (C, R, *kernel), for any C.
    """
    if not np.any(w):
        return with_kernels(w, np.zeros((1, *conv.shape[1:])))
    # Kernels that mix the inputs only as W does leave as many equations as unknowns, and rounding loses none of them.
    basis, core = row_mixtures(w)
    small = with_kernels(core, _lifted(np.einsum("sr,cr...->cs...", np.linalg.pinv(basis.astype(float)), conv)))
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
