"""The induced norm: the least squared weight norm of a network that realises a predictor (eqs. 5, 9 and 23)."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, binary_scale, channels_first, channels_restored, real_array
from numerics.backends import convolution_for
from numerics.certificates import norm_certificate
from numerics.convolution import Realisation
from numerics.errors import NotConverged
from numerics.narrow.branch_and_bound import Limits
from numerics.narrow.norm import lagrange_multiplier, least_cost
from numerics.programs.problem import Problem
from numerics.programs.solving import solve
from numerics.sdp import solve_sdp
from numerics.solution import Searched, Solution, Width, checked_tolerance, require_gap, solver_tolerance, widened
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from theory.architecture import Architecture, KernelSize, Padding, Steps
from theory.errors import InvalidInput


@dataclass(frozen=True, eq=False, repr=False)
class InducedNorm(Solution):
    """The induced norm of `predictor`, with lower <= value <= upper in floating point."""

    @property
    def gradient(self) -> Array:
        """A subgradient g of the norm, in the shape and axis order of w: <g, v> <= norm(v), and <g, w> = `lower`.

        With too few channels the cost is not convex, and g is its gradient at the best network, with <g, w> = `upper`.
        """
        return channels_restored(2 * self.dual, self._channel_axis)

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping from which `theory.check_certificate` proves the bracket."""
        proof = self._tree or self._wide.dual
        return norm_certificate(self._w, self._optimal, proof, self.lower, channels=self.channels)

    def _search(self, channels: int, progress: Progress | None) -> Self:
        wide = Bracket(self.lower, self.upper, self.dual, self._optimal)
        found = least_cost(self._w, wide, channels, Limits(solver_tolerance(self._tol), self._max_leaves, progress))
        lower, upper = widened(found.lower, found.upper, 1.0)
        searched = Searched(self, found.primal, found.dual.tree, found.dual.leaves)
        dual = lagrange_multiplier(found.primal)
        return replace(self, lower=lower, upper=upper, dual=dual, channels=channels, _searched=searched)


def induced_norm(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channels: int | None = None,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    tol: float = 1e-6,
    max_leaves: int | None = None,
    method: Literal["auto", "sdp"] = "auto",
    progress: Progress | None = None,
) -> InducedNorm:
    """Return the least |U|^2 + |V|^2 over networks with `channels` channels, or any number, whose predictor is w.

    For any number, this is the value of the paper's SDP. Every axis of `w` is spatial but `channel_axis`, and
    `kernel_size` gives one size for them all or one for each. `padding`, `stride` and `dilation` are those of
    `Network`; weight on a pixel that no tap reads raises NotRealizable. The result has upper - lower <= tol * upper;
    otherwise NotConverged is raised. method="auto" chooses among formulas and structured solvers; "sdp" solves the
    paper's (D + R K)-square program through CVXPY. `progress` is called with the relative gap after each step.

    Too few channels for the SDP's optimum take a branch and bound of at most `max_leaves` leaves, which by default is
    as many as take about a minute. NotRealizable is raised if no such network is found.

    >>> round(induced_norm([1, 1, 1, 1], 2).value ** 2, 3)
    32.0
    >>> round(float(induced_norm([0, 1, 1, 0], 2, padding="valid")), 3)
    5.333
    >>> round(induced_norm([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 2, channels=1).value ** 2, 3)
    128.0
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
    width = Width.checked(channels, max_leaves)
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
        found = solve(
            Problem(architecture, arranged / scale),
            solver_tolerance(tol),
            width.convex_progress(architecture, progress),
        )
    lower, upper = widened(found.lower, found.upper, scale)
    if upper == math.inf:
        require_gap(lower, upper, tol)
    kernels = found.primal.conv * scale**0.5
    linear = None if found.primal.linear is None else found.primal.linear * scale**0.5
    wide = InducedNorm(
        lower,
        upper,
        predictor,
        architecture,
        found.dual,
        kernels,
        channel_axis,
        _linear=linear,
        _tol=tol,
        _max_leaves=width.max_leaves,
    )
    result = wide._with_channels(width.channels, progress)
    result._require_gap(result)
    return result
