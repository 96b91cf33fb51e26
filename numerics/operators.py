"""The induced norm as a building block: its dual norm, its proximal map, and its form in CVXPY."""

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, binary_scale, real_array, rescaled
from numerics.backends import convolution_for
from numerics.outputs import Axes, Stack
from numerics.patches import Patches
from numerics.programs.problem import Problem
from numerics.programs.solving import solve
from numerics.sdp import MAX_SIDE
from numerics.solution import MIN_TOL, checked_tolerance, require_gap, widened
from theory.architecture import Architecture, KernelSize, Padding, Pool, Steps
from theory.errors import InvalidInput

_NEGLIGIBLE_STEP = 1e-17  # a prox that can move no entry by this share of the largest is the identity, to rounding
_MAX_DENSE_ENTRIES = 2**23  # of B*, which `norm_expression` factors if there is a pool


def dual_norm(
    z: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    output_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
) -> float:
    """Return the largest <z, w> with `induced_norm(w)` <= 1, which is |P(z)|_2 / (2 sqrt(D)) for z's patches P(z).

    The keywords are those of `induced_norm`. Pixels that no tap reads do not count.

    >>> round(dual_norm([3, 0, 4, 0], 1), 12)
    1.25
    """
    axes = Axes(channel_axis, output_axis)
    arranged = axes.arranged("z", real_array("z", z))
    stack = Stack(axes.architecture(arranged, kernel_size, padding, stride, dilation, pool))
    convolution = convolution_for(stack.architecture)
    signal = stack.swap(arranged) * convolution.read
    scale = binary_scale(signal)
    return rescaled(stack.gain * convolution.spectral_norm(signal / scale) / 2, scale) if signal.any() else 0.0


def prox(
    v: ArrayLike,
    kernel_size: KernelSize,
    step: float,
    *,
    channel_axis: int | None = None,
    output_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
) -> Array:
    """Return the w, shaped like v, that minimises |w - v|^2 / 2 + step * `induced_norm(w)`.

    It is exactly zero if `dual_norm(v)` <= step, and always realisable. The objective is within `tol`,
    relative, of its least value, or NotConverged is raised with a bracket on that. An error in w shows there only as
    its square, so the solver goes on towards tol^2 for as long as it gains. step=0 gives the nearest realisable w.

    >>> prox([3, 0, 4, 0], 1, step=0.25).round(12) + 0
    array([2.4, 0. , 3.2, 0. ])
    """
    axes = Axes(channel_axis, output_axis)
    arranged = axes.arranged("v", real_array("v", v))
    stack = Stack(axes.architecture(arranged, kernel_size, padding, stride, dilation, pool))
    if isinstance(step, bool) or not (isinstance(step, numbers.Real) and 0 <= step < math.inf):
        raise InvalidInput(f"step={step!r} must be a finite number, 0 or more")
    w = _prox(stack.architecture, stack.swap(arranged), float(step) / stack.gain, checked_tolerance(tol))
    return axes.restored(stack.swap(w))


def _prox(architecture: Architecture, v: Array, step: float, tol: float) -> Array:
    """`prox` for one output, and v of shape (R, *spatial)."""
    convolution = convolution_for(architecture)
    read = np.where(convolution.read, v, 0.0)
    scale = binary_scale(read)
    w = convolution.nearest_realisable(read / scale)
    # Divided by step * scale, the objective is that of `Problem` for this w and ridge.
    ridge = 2 * (step / scale)
    if not w.any() or convolution.spectral_norm(w) <= ridge:
        return np.zeros_like(w)
    # A subgradient's entries reach about sqrt(D), and more under a pool.
    largest = math.sqrt(architecture.pixels) if architecture.pool is None else convolution.unit_cost
    if ridge * largest <= _NEGLIGIBLE_STEP:
        return read if architecture.pool is None else w * scale
    found = solve(Problem(architecture, w, ridge), max(tol**2, MIN_TOL / 10), None)
    if found.gap > tol:
        # The part of v that cannot be realised adds a constant to the objective. The gap may be too wide even so.
        rest = float(np.square(v - w * scale).sum()) / 2 / step / scale
        require_gap(*widened(found.lower + rest, found.upper + rest, step * scale), tol)
    return convolution.nearest_realisable(w - found.primal.residual) * scale


def norm_expression(
    w: Any,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    output_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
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
    axes = Axes(channel_axis, output_axis)
    places = axes.arranged("w", np.arange(float(expression.size)).reshape(expression.shape))
    stack = Stack(axes.architecture(places, kernel_size, padding, stride, dilation, pool))
    patches = Patches(stack.architecture)
    side = patches.side + patches.positions
    if side > MAX_SIDE:
        raise InvalidInput(
            f"w and kernel_size give a semidefinite block of side {side}, past the limit of {MAX_SIDE}; "
            "prox and fit do not form that matrix"
        )
    entries = places.size * patches.side * patches.positions
    if stack.architecture.pool is not None and entries > _MAX_DENSE_ENTRIES:
        raise InvalidInput(
            f"with a pool, w and kernel_size give a dense matrix of {entries:,} entries, past the limit of "
            f"{_MAX_DENSE_ENTRIES:,}; prox and fit do not form that matrix"
        )
    return nuclear_form(patches, cp.vec(expression, order="C")[stack.swap(places).ravel().astype(int)] / stack.gain)
