"""The induced norm as a building block: its dual norm, its proximal map, and its form in CVXPY."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, binary_scale, channels_first, channels_restored, real_array, rescaled
from numerics.backends import convolution_for
from numerics.patches import Patches
from numerics.programs.problem import Problem
from numerics.programs.solving import solve
from numerics.sdp import MAX_SIDE
from numerics.solution import MIN_TOL, checked_tolerance, require_gap, widened
from theory.architecture import Architecture, KernelSize, Padding, Steps
from theory.errors import InvalidInput

_NEGLIGIBLE_STEP = 1e-17  # a prox that can move no entry by this share of the largest is the identity, to rounding


def dual_norm(
    z: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
) -> float:
    """Return the largest <z, w> with `induced_norm(w)` <= 1, which is |P(z)|_2 / (2 sqrt(D)) for z's patches P(z).

    The keywords are those of `induced_norm`. Pixels that no tap reads do not count.

    >>> round(dual_norm([3, 0, 4, 0], 1), 12)
    1.25
    """
    signal = channels_first("z", real_array("z", z), channel_axis)
    convolution = convolution_for(Architecture.of(signal.shape, kernel_size, padding, stride, dilation))
    signal *= convolution.read
    scale = binary_scale(signal)
    return rescaled(convolution.spectral_norm(signal / scale) / 2, scale) if signal.any() else 0.0


def prox(
    v: ArrayLike,
    kernel_size: KernelSize,
    step: float,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    tol: float = 1e-6,
) -> Array:
    """Return the w, shaped like v, that minimises |w - v|^2 / 2 + step * `induced_norm(w)`.

    It is exactly zero if `dual_norm(v)` <= step, and at pixels that no tap reads. The objective is within `tol`,
    relative, of its least value, or NotConverged is raised with a bracket on that. An error in w shows there only as
    its square, so the solver goes on towards tol^2 for as long as it gains.

    >>> prox([3, 0, 4, 0], 1, step=0.25).round(12) + 0
    array([2.4, 0. , 3.2, 0. ])
    """
    signal = channels_first("v", real_array("v", v), channel_axis)
    architecture = Architecture.of(signal.shape, kernel_size, padding, stride, dilation)
    if isinstance(step, bool) or not (isinstance(step, numbers.Real) and 0 <= step < math.inf):
        raise InvalidInput(f"step={step!r} must be a finite number, 0 or more")
    convolution, tol = convolution_for(architecture), checked_tolerance(tol)
    w = np.where(convolution.read, signal, 0.0)
    scale = binary_scale(w)
    # Divided by step * scale, the objective is that of `Problem` for w / scale and this ridge.
    ridge = 2 * (float(step) / scale)
    if not w.any() or convolution.spectral_norm(w / scale) <= ridge:
        return channels_restored(np.zeros_like(w), channel_axis)
    if ridge * math.sqrt(architecture.pixels) <= _NEGLIGIBLE_STEP:
        return channels_restored(w, channel_axis)
    found = solve(Problem(architecture, w / scale, ridge), max(tol**2, MIN_TOL / 10), None)
    if found.gap > tol:
        # The pixels that no tap reads add a constant to the objective. The gap may be too wide even so.
        unread = float(np.square(signal - w).sum()) / 2 / step / scale
        require_gap(*widened(found.lower + unread, found.upper + unread, step * scale), tol)
    return channels_restored(w - found.primal.residual * scale * convolution.read, channel_axis)


def norm_expression(
    w: Any,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
) -> Any:
    """Return `induced_norm(w)` as a convex CVXPY expression in w, which is affine or an array.

    It is twice the least nuclear norm of a matrix that realises w, so each use adds free variables and a semidefinite
    block, of side R K plus the number of positions. That suits small problems. Its `.value` is the norm of w's.

    >>> import cvxpy as cp
    >>> w = cp.Variable(4)
    >>> round(float(cp.Problem(cp.Minimize(norm_expression(w, 1)), [w[0] >= 3, w[2] >= 4]).solve("CLARABEL")), 4)
    20.0
    """
    import cvxpy as cp

    from numerics.expression import nuclear_form

    expression = w if isinstance(w, cp.Expression) else cp.Constant(real_array("w", w))
    if not expression.is_affine() or expression.is_complex():
        raise InvalidInput("w must be a real, affine CVXPY expression, or the norm of it would not be convex")
    places = channels_first("w", np.arange(float(expression.size)).reshape(expression.shape), channel_axis)
    patches = Patches(Architecture.of(places.shape, kernel_size, padding, stride, dilation))
    side = patches.side + patches.positions
    if side > MAX_SIDE:
        raise InvalidInput(
            f"w and kernel_size give a semidefinite block of side {side}, past the limit of {MAX_SIDE}; "
            "prox and fit do not form that matrix"
        )
    return nuclear_form(patches, cp.vec(expression, order="C")[places.ravel().astype(int)])
