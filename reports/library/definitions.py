"""The network and its norm written out from their definitions, for the claims that check `numerics` against them."""

import itertools
from typing import Any

import numpy as np

from numerics.arrays import Array
from reports.checking.model import cached

OFF = 1 + 1e-4
MUTANTS = {"off by 1e-4": {"fault": OFF}}

# name: the input's shape (R, *spatial), the kernel, the public keywords, and the zeros and positions that they mean
CASES: dict[str, tuple[tuple[int, ...], tuple[int, ...], dict[str, Any], tuple[int, ...] | None, tuple[int, ...]]] = {
    "signal": ((1, 9), (3,), {}, None, (9,)),
    "two taps": ((1, 7), (2,), {}, None, (7,)),
    "image": ((2, 3, 4), (2, 2), {}, None, (3, 4)),
    "pointwise": ((3, 5), (1,), {}, None, (5,)),
    "full size": ((2, 4), (4,), {}, None, (4,)),
    "valid": ((1, 8), (4,), {"padding": "valid"}, (0,), (5,)),
    "zeros after": ((2, 6), (3,), {"padding": ((0, 2),)}, (0,), (6,)),
    "strided": ((1, 8), (4,), {"stride": 2}, None, (4,)),
    "same, dilated": ((1, 3, 4), (2, 2), {"padding": "same", "dilation": (1, 2)}, (0, 1), (3, 4)),
}
EXAMPLES = [{"case": name} for name in CASES]

_STEPS, _CLOSED = 20_000, 1e-9  # of the splitting below, and the relative gap at which it stops
_SINGULAR = 1e-12  # a smaller share of the largest eigenvalue belongs to a predictor that a pool does not allow


def gaussian(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).normal(size=shape)


def keywords(case: str, channel_axis: int = 0) -> dict[str, Any]:
    """Return the arguments that follow the predictor in a public call."""
    return {"kernel_size": CASES[case][1], "channel_axis": channel_axis, **CASES[case][2]}


@cached
def patch_tensor(case: str) -> Array:
    """Return the array, (R K, M, R D), that takes a flat input to its patches over sqrt(D)."""
    shape, kernel, options, before, positions = CASES[case]
    tensor, spatial = np.zeros((shape[0], *kernel, *positions, *shape)), shape[1:]
    for r, tap, position in itertools.product(range(shape[0]), np.ndindex(kernel), np.ndindex(positions)):
        pixel = np.multiply(position, options.get("stride", 1)) + np.multiply(tap, options.get("dilation", 1))
        pixel = pixel % spatial if before is None else pixel - before
        if (pixel >= 0).all() and (pixel < spatial).all():
            tensor[(r, *tap, *position, r, *pixel)] = np.prod(spatial) ** -0.5
    return tensor.reshape(shape[0] * np.prod(kernel), np.prod(positions), -1)


def predictor_of(case: str, conv: Array, linear: Array) -> Array:
    product = conv.reshape(len(conv), -1).T @ linear.reshape(len(conv), -1)
    return np.tensordot(product, patch_tensor(case)).reshape(CASES[case][0])


def cost_of(conv: Array, linear: Array) -> float:
    return float(np.square(conv).sum() + np.square(linear).sum())


def dual_norm_of(case: str, z: Array) -> float:
    return float(np.linalg.norm(patch_tensor(case) @ z.ravel(), 2)) / 2


def norm_of(case: str, w: Array) -> tuple[float, Array]:
    return least_nuclear_norm(patch_tensor(case), w)


def least_nuclear_norm(tensor: Array, w: Array) -> tuple[float, Array]:
    """Return twice the least nuclear norm of a matrix that realises w, and a subgradient, by Douglas-Rachford."""
    adds = tensor.reshape(-1, w.size).T
    inverse = np.linalg.pinv(adds @ adds.T, rtol=_SINGULAR, hermitian=True)
    step = float(np.linalg.norm(w)) / 4
    point = np.zeros(adds.shape[1])
    for count in range(_STEPS):
        z = inverse @ (w.ravel() - adds @ point)
        feasible = point + z @ adds
        left, values, right = np.linalg.svd((2 * feasible - point).reshape(tensor.shape[:2]), full_matrices=False)
        point += (left * np.maximum(values - step, 0) @ right).ravel() - feasible
        if count % 50 == 49:
            upper = 2 * float(np.linalg.norm(feasible.reshape(tensor.shape[:2]), "nuc"))
            gradient = 2 * z.reshape(w.shape) / np.linalg.norm(tensor @ z, 2)
            if upper - np.vdot(gradient, w) <= _CLOSED * upper:
                return upper, gradient
    raise ArithmeticError("the reference norm did not converge")


@cached
def reference(case: str) -> tuple[Array, float, Array]:
    """Return a predictor for the case, with its norm and the norm's gradient there."""
    w = gaussian(*CASES[case][0])
    return w, *norm_of(case, w)
