"""The induced norm: the least squared weight norm of a network that realises a predictor (eqs. 5, 9 and 23)."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, binary_scale, channels_first, channels_restored, real_array
from numerics.backends import convolution_for
from numerics.certificates import norm_certificate
from numerics.convolution import Realisation
from numerics.errors import NotConverged
from numerics.programs.problem import Problem
from numerics.programs.solving import solve
from numerics.sdp import solve_sdp
from numerics.solution import Solution, checked_tolerance, solver_tolerance, widened
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from theory.architecture import Architecture, KernelSize, Padding, Steps
from theory.errors import InvalidInput


@dataclass(frozen=True, eq=False, repr=False)
class InducedNorm(Solution):
    """The induced norm of `predictor`, with lower <= value <= upper in floating point."""

    def __float__(self) -> float:
        return self.value

    @property
    def gradient(self) -> Array:
        """A subgradient g of the norm, in the shape and axis order of w: <g, v> <= norm(v), and <g, w> = `lower`."""
        return channels_restored(2 * self.dual, self._channel_axis)

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping from which `theory.check_certificate` proves the bracket."""
        return norm_certificate(self._w, self.network(), self.dual, self.lower)


def induced_norm(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    tol: float = 1e-6,
    method: Literal["auto", "sdp"] = "auto",
    progress: Progress | None = None,
) -> InducedNorm:
    """Return the least |U|^2 + |V|^2 over networks, of any width, whose predictor is w.

    This is the value of the paper's SDP. Every axis of `w` is spatial but `channel_axis`, and `kernel_size` gives one
    size for them all or one for each. `padding`, `stride` and `dilation` are those of `Network`; weight on a pixel that
    no tap reads raises NotRealizable. The result has upper - lower <= tol * upper; otherwise NotConverged is raised.
    method="auto" chooses among formulas and structured solvers; "sdp" solves the paper's (D + R K)-square program
    through CVXPY. `progress` is called with the relative gap after each step.

    >>> round(induced_norm([1, 1, 1, 1], 2).value ** 2, 3)
    32.0
    >>> round(float(induced_norm([0, 1, 1, 0], 2, padding="valid")), 3)
    5.333
    """
    if getattr(w, "requires_grad", False):
        warnings.warn(
            "numerics.induced_norm returns no gradient to torch; call training.induced_norm, or pass w.detach()",
            stacklevel=2,
        )
    predictor = real_array("w", w)
    arranged = channels_first("w", predictor, channel_axis)
    architecture = Architecture.of(arranged.shape, kernel_size, padding, stride, dilation)
    convolution, tol = convolution_for(architecture), checked_tolerance(tol)
    if method not in ("auto", "sdp"):
        raise InvalidInput(f'method={method!r} must be "auto" or "sdp"')
    convolution.require_read(arranged)
    scale = binary_scale(arranged)
    if not arranged.any():
        no_kernel = np.zeros((1, len(arranged), *architecture.kernel_size))
        found = Bracket(0.0, 0.0, np.zeros_like(arranged), Realisation(no_kernel))
    elif method == "sdp":
        try:
            solved = solve_sdp(
                arranged / scale, kernel_size, channel_axis=0, tol=solver_tolerance(tol), **architecture.keywords
            )
        except NotConverged as error:
            raise NotConverged(str(error), error.lower * scale, error.upper * scale) from None
        found = Bracket(solved.lower, solved.upper, solved.dual, Realisation(solved.conv, solved.linear))
    else:
        found = solve(Problem(architecture, arranged / scale), solver_tolerance(tol), progress)
    lower, upper = widened(found.lower, found.upper, scale, tol)
    kernels = found.primal.conv * scale**0.5
    linear = None if found.primal.linear is None else found.primal.linear * scale**0.5
    return InducedNorm(lower, upper, predictor, architecture, found.dual, kernels, channel_axis, _linear=linear)
