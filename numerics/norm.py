"""The induced norm: the least squared weight norm of a network that realises a predictor (eqs. 5, 9 and 23)."""

import math
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from numerics.arrays import Array, binary_scale, real_array
from numerics.certificates import norm_certificate
from numerics.convolution import Realisation
from numerics.narrow.branch_and_bound import Limits
from numerics.narrow.norm import lagrange_multiplier, least_cost
from numerics.network import Network
from numerics.outputs import Axes, Stack
from numerics.patches import Patches
from numerics.programs.problem import NormBracket, Problem
from numerics.programs.solving import solve
from numerics.sdp import solve_sdp
from numerics.solution import Searched, Solution, Width, checked_tolerance, require_gap, solver_tolerance, widened
from numerics.solver.bracket import Bracket
from numerics.solver.interior_point import Progress
from theory.architecture import KernelSize, Padding, Pool, Steps
from theory.errors import InvalidInput, NotConverged


@dataclass(frozen=True, eq=False, repr=False)
class InducedNorm(Solution):
    """The induced norm of `predictor`, with lower <= value <= upper in floating point.

    With several outputs, `dual` has the shape (M, R, *spatial).
    """

    _output_axis: int | None = field(default=None, kw_only=True)

    @property
    def gradient(self) -> Array:
        """A subgradient g of the norm, in the shape and axis order of w: <g, v> <= norm(v), and <g, w> = `lower`.

        With too few channels the cost is not convex, and g is its gradient at the best network, with <g, w> = `upper`.
        """
        return Axes(self._channel_axis, self._output_axis).restored(2 * self.dual)

    def certificate(self) -> dict[str, Any]:
        """Return a JSON-ready mapping from which `theory.check_certificate` proves the bracket."""
        proof = self._tree or self._wide.dual
        return norm_certificate(self._w, self._optimal, proof, self.lower, channels=self.channels)

    @property
    def _w(self) -> Array:
        return Axes(self._channel_axis, self._output_axis).arranged("w", self.predictor)

    def _search(self, channels: int, progress: Progress | None) -> Self:
        stack = Stack(self.architecture)
        wide = Bracket(self.lower, self.upper, stack.swap(self.dual) * stack.gain, self._optimal._stacked())
        limits = Limits(solver_tolerance(self._tol), self._max_leaves, progress)
        found = least_cost(stack.stacked_predictor(self._w), wide, channels, limits)
        lower, upper = widened(found.lower, found.upper, 1.0)
        network = Network._of_stack(self.architecture, found.primal.conv, found.primal.linear)
        searched = Searched(self, network, found.dual.tree, found.dual.leaves)
        dual = stack.unstacked_dual(lagrange_multiplier(found.primal))
        return replace(self, lower=lower, upper=upper, dual=dual, channels=channels, _searched=searched)


def induced_norm(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channels: int | None = None,
    channel_axis: int | None = None,
    output_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
    max_leaves: int | None = None,
    method: Literal["auto", "sdp"] = "auto",
    progress: Progress | None = None,
) -> InducedNorm:
    """Return the least |U|^2 + |V|^2 over networks with `channels` channels, or any number, whose predictor is w.

    For any number, this is the value of the paper's SDP. Every axis of `w` is spatial but `channel_axis`, and
    `output_axis`, which lists outputs that share the convolution. `kernel_size` gives one size for them all or one for
    each. `padding`, `stride`, `dilation` and `pool` are those of `Network`; a w that they do not allow raises
    NotRealizable. The result has upper - lower <= tol * upper; otherwise NotConverged is raised. method="auto" chooses
    among formulas and structured solvers; "sdp" solves the paper's (D + R K)-square program through CVXPY. `progress`
    is called with the relative gap after each step.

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
    axes = Axes(channel_axis, output_axis)
    arranged = axes.arranged("w", real_array("w", w))
    architecture = axes.architecture(arranged, kernel_size, padding, stride, dilation, pool)
    tol, width = checked_tolerance(tol), Width.checked(channels, max_leaves)
    if method not in ("auto", "sdp"):
        raise InvalidInput(f'method={method!r} must be "auto" or "sdp"')
    stack = Stack(architecture)
    # Each output and input channel is a row, so that an error names the caller's own pixels and keywords.
    rows = arranged.reshape(-1, *architecture.spatial)
    arranged = Patches(architecture.one_output).require_realisable(rows).reshape(arranged.shape)
    stacked = stack.swap(arranged)

    # The solvers see a predictor of size about 1, and `scale` takes their norm to the caller's.
    size = binary_scale(stacked)
    scale = size / stack.gain
    problem = Problem(stack.architecture, stacked / size)
    if not stacked.any():
        no_kernel = np.zeros((1, architecture.inputs, *stack.architecture.kernel_size))
        found = Bracket(0.0, 0.0, np.zeros_like(stacked), Realisation(no_kernel))
    elif method == "sdp":
        found = _by_cvxpy(problem, solver_tolerance(tol), scale)
    else:
        found = solve(problem, solver_tolerance(tol), width.convex_progress(architecture, progress))
    lower, upper = widened(found.lower, found.upper, scale)
    if upper == math.inf:
        require_gap(lower, upper, tol)

    conv, linear, _ = found.primal
    wide = InducedNorm(
        lower,
        upper,
        np.ascontiguousarray(axes.restored(arranged)),
        architecture,
        stack.unstacked_dual(found.dual),
        stack.unstacked_conv(conv) * scale**0.5,
        channel_axis,
        _output_axis=output_axis,
        _linear=None if linear is None else stack.swap(linear) * scale**0.5,
        _tol=tol,
        _max_leaves=width.max_leaves,
    )
    result = wide._with_channels(width.channels, progress)
    result._require_gap(result)
    return result


def _by_cvxpy(problem: Problem, tol: float, scale: float) -> NormBracket:
    """Solve the paper's SDP as it stands. The bracket in an error is given at the caller's `scale`."""
    a = problem.architecture
    try:
        solved = solve_sdp(problem.w, a.kernel_size, channel_axis=0, tol=tol, **a.keywords)
    except NotConverged as error:
        raise NotConverged(str(error), error.lower * scale, error.upper * scale) from None
    return Bracket(solved.lower, solved.upper, solved.dual, Realisation(solved.conv, solved.linear))
