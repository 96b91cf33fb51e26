"""The induced norm: the least squared weight norm of a network that realises a predictor (eqs. 5, 9 and 23)."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, KernelSize, Shape, binary_scale, channels_first, kernel_shape, real_array
from numerics.certificates import norm_certificate
from numerics.circulant.kernel_newton import solve_with_one_kernel
from numerics.circulant.limits import checked_tolerance, newton_routes
from numerics.circulant.norm_program import solve_norm
from numerics.closed_forms import full_kernel_optimum, pointwise_optimum
from numerics.errors import NotConverged
from numerics.sdp import solve_sdp
from numerics.solution import Solution, Witnesses, solver_tolerance, widened
from numerics.solver.interior_point import Progress
from numerics.threads import threads_for
from theory.errors import InvalidInput

# Mixtures of input channels this much weaker than the strongest are rounding noise, and are paid for at K = 1.
_RANK_NOISE = 1e-15


@dataclass(frozen=True, eq=False, repr=False)
class InducedNorm(Solution):
    """The induced norm of `predictor`, with lower <= value <= upper in floating point."""

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping from which `theory.check_certificate` proves the bracket."""
        return norm_certificate(self._w, self.network(), self.dual, self.lower)


def induced_norm(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    tol: float = 1e-6,
    method: Literal["auto", "sdp"] = "auto",
    progress: Progress | None = None,
) -> InducedNorm:
    """Return the least |U|^2 + |V|^2 over networks, of any width, whose predictor is w.

    This is the value of the paper's SDP. Every axis of `w` is spatial but `channel_axis`, and `kernel_size` gives one
    size for them all or one for each. The result has upper - lower <= tol * upper; otherwise NotConverged is raised.
    method="auto" uses the closed forms at K = 1 and K = D and a structured solver between them; "sdp" solves the
    paper's (D + R K)-square program through CVXPY. `progress` is called with the relative gap after each step.

    >>> round(induced_norm([1, 1, 1, 1], 2).value ** 2, 3)
    32.0
    """
    predictor = real_array("w", w)
    arranged = channels_first("w", predictor, channel_axis)
    kernel, tol = kernel_shape(kernel_size, arranged.shape[1:]), checked_tolerance(tol)
    if method not in ("auto", "sdp"):
        raise InvalidInput(f'method={method!r} must be "auto" or "sdp"')
    scale = binary_scale(arranged)
    if not arranged.any():
        found = Witnesses(0.0, 0.0, np.zeros_like(arranged), np.zeros((1, len(arranged), *kernel)))
    elif method == "sdp":
        found = _reference(arranged / scale, kernel, solver_tolerance(tol), scale)
    else:
        with threads_for(len(arranged) * math.prod(kernel)):
            found = _structured(arranged / scale, kernel, solver_tolerance(tol), progress)
    lower, upper = widened(found.lower, found.upper, scale, tol)
    return InducedNorm(lower, upper, predictor, kernel, found.dual, found.kernels, channel_axis)


def _reference(w: Array, kernel: Shape, tol: float, scale: float) -> Witnesses:
    try:
        solved = solve_sdp(w, kernel, channel_axis=0, tol=tol)
    except NotConverged as error:
        raise NotConverged(str(error), error.lower * scale, error.upper * scale) from None
    return Witnesses(solved.lower, solved.upper, solved.dual, solved.conv)


def _structured(w: Array, kernel: Shape, tol: float, progress: Progress | None) -> Witnesses:
    spatial = w.shape[1:]
    if kernel == spatial or math.prod(kernel) == 1:
        conv, linear, dual = full_kernel_optimum(w) if kernel == spatial else pointwise_optimum(w)
        lower, upper = 2 * float((dual * w).sum()), float(np.square(conv).sum() + np.square(linear).sum())
        return Witnesses(lower, upper, dual, conv)
    if len(w) == 1:
        return _full_rank(w, kernel, tol, progress)
    # An orthogonal mixing of the input channels keeps the norm, and leaves only rank(w) of them.
    mixing, singular, _ = np.linalg.svd(w.reshape(len(w), -1), full_matrices=False)
    kept = singular > _RANK_NOISE * singular[0]
    basis, noise = mixing[:, kept], 2 * math.sqrt(w[0].size) * float(singular[~kept].sum())
    found = _full_rank(np.tensordot(basis.T, w, 1), kernel, 0.9 * tol, progress)
    kernels = np.einsum("rs,cs...->cr...", basis, found.kernels)
    return Witnesses(found.lower, found.upper + noise, np.tensordot(basis, found.dual, 1), kernels)


def _full_rank(w: Array, kernel: Shape, tol: float, progress: Progress | None) -> Witnesses:
    routes = newton_routes(w.shape, kernel)
    one_signal = w.ndim == 2 and len(w) == 1 and 2 * kernel[0] - 1 <= w.size
    quick = solve_with_one_kernel(w[0], kernel[0], tol, progress) if one_signal else None
    return quick or solve_norm(w, kernel, routes, tol, progress)
