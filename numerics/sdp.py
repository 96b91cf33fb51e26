"""The paper's semidefinite program and its dual, handed to CVXPY: slow, and the reference for the fast solver.

Z = [U; V][U; V]^T has side RK + D. The constraints touch only its corner M = U V^T, and are written in the signal
domain, where they are sparse: w[r, d] = sum_k M[(r, k), d - k] / sqrt(D). Their adjoint takes a dual point z to the
matrix of its shifts, B(z)[(r, k), d] = z[r, d + k] / sqrt(D), and z is feasible when |B(z)|_2 <= 1. With another
padding, stride, dilation or pool, B is that of `patches`, and D counts its positions.

A solver's status is never believed. Its answer is moved onto the constraints, and the bracket is that of the result.
"""

import math
import numbers
import signal
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from numerics.arrays import Array, binary_scale, channels_first, frozen, real_array
from numerics.backends import convolution_for
from numerics.convolution import Convolution
from numerics.network import Network
from theory import merge_kernels
from theory.architecture import Architecture, KernelSize, Padding, Pool, Steps
from theory.errors import InvalidInput, NotConverged

# The largest side of Z. A step of SCS is one eigendecomposition of it.
MAX_SIDE = 1200

# A step of Clarabel factors a dense matrix with a row for each entry of a semidefinite block: about 1 GB at this side.
_CLARABEL_SIDE = 128

# Up to this side Clarabel's few exact steps beat the thousands that SCS takes on degenerate input.
_CLARABEL_FIRST = 32

# Merging an impulse of this relative size keeps the filter's spectrum off zero, and adds its square to the cost.
_LIFT = 1e-7

_MARGINS = (30, 1000)  # a solver's tolerance is this many times tighter than ours, in turn, as repairs cost digits
_FINEST = 1e-14  # no solver is asked for a finer tolerance
_ROUNDING = 1e-14  # the relative error in a sum of singular values, or in the largest one
_SCS_STEPS = 3000  # past so many steps SCS has stalled, and another form of the program does better
_RIDGES = np.logspace(-14, -6, 9)  # from rounding up to the noise in a solver's multiplier

# CVXPY numbers its objects from one unguarded counter, and SCS swaps the process's handler of Ctrl-C.
_CVXPY = threading.Lock()


@dataclass(frozen=True, eq=False)
class SdpSolution:
    """A feasible Z and a feasible dual point, whose objectives bracket the SDP's value. The ends allow for rounding.

    `conv` (C, R, *kernel) and `linear` (C, *positions) are a factor of Z: a network that realises w and costs `upper`.
    `dual` is z, (R, *spatial), whose unitary DFT is the paper's lambda; `lower` is 2 <z, w>. `residual` is how far the
    solver's own Z missed the constraints, relative to w, and `status` is what the solver said of it. `program` is
    "primal" or "dual": the one that the solver was given. For the primal, `solver_matrix` is that Z, unrepaired.
    """

    lower: float
    upper: float
    program: str
    solver: str
    status: str
    residual: float
    architecture: Architecture = field(repr=False)
    conv: Array = field(repr=False)
    linear: Array = field(repr=False)
    dual: Array = field(repr=False)
    solver_matrix: Array | None = field(default=None, repr=False)

    @property
    def value(self) -> float:
        """The middle of the bracket."""
        return self.lower + (self.upper - self.lower) / 2

    @property
    def matrix(self) -> Array:
        """Z itself, with the rows of U first (eq. 7)."""
        factor = np.hstack([weights.reshape(len(weights), -1) for weights in (self.conv, self.linear)])
        return factor.T @ factor

    def one_channel_network(self) -> Network:
        """Return a one-channel network that realises w at the SDP's cost (Theorem 4, built as in Appendix A).

        Lemma 5 merges the filters into one, u, with their summed power spectrum, and v^ = w^ / u^. The paper writes
        v^ = lambda conj(u^), which is the same at the optimum, and misses w by the solver's error anywhere else.
        """
        channels, inputs, *kernel = self.conv.shape
        if not self.architecture.is_circulant:
            raise InvalidInput("Theorem 4 needs circular padding, unit steps and no pool; use Network.compress()")
        if inputs > 1 or math.prod(kernel) > max(kernel):
            raise InvalidInput(
                f"Theorem 4 needs one input channel and a kernel along one axis, not {inputs} and {tuple(kernel)}; "
                "Network(solution.conv, solution.linear).compress() uses as few channels as are known to suffice"
            )
        if not self.conv.any():
            return Network(self.conv[:1], self.linear[:1])
        scale = binary_scale(self.conv)
        filters = self.conv.reshape(channels, -1) / scale
        taps = merge_kernels(*filters.tolist(), [_LIFT * float(np.linalg.norm(filters))], digits=20).taps
        u = np.array([float(tap) for tap in taps]).reshape(kernel)
        (w,) = Network(self.conv / scale, self.linear / scale).predictor
        v = math.sqrt(w.size) * fft.irfftn(fft.rfftn(w) / fft.rfftn(u, s=w.shape), s=w.shape)
        balance = math.sqrt(np.linalg.norm(v) / np.linalg.norm(u))
        return Network(scale * balance * u[None, None], scale / balance * v[None])


def solve_sdp(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
    solver: str = "auto",
) -> SdpSolution:
    """Minimise tr Z over the positive semidefinite Z that realise w (eq. 9; eq. 23 for several input channels).

    `solver` is "CLARABEL", "SCS", or "auto", which picks one by size and, if that stalls, turns to the other and to
    the dual program. The side of Z, D + RK, may be at most 1200, or 128 if Clarabel is named. Raises NotConverged
    unless upper - lower <= tol * upper.

    >>> round(solve_sdp([1, 1, 1, 1], 2).value ** 2, 3)
    32.0
    """
    return _solve("primal", w, channel_axis, (kernel_size, padding, stride, dilation, pool), tol, solver)


def solve_sdp_dual(
    w: ArrayLike,
    kernel_size: KernelSize,
    *,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
    solver: str = "auto",
) -> SdpSolution:
    """Maximise 2 sum_d |lambda_d| |w^_d| where sum_d |x^_d|^2 |lambda_d|^2 <= 1 for all unit x in C^K (eq. 22).

    With several input channels, or another architecture, the program is eq. 32: maximise 2 <z, w> where
    |B(z)|_2 <= 1. Z comes from the multipliers. The arguments and result are those of `solve_sdp`, and
    Clarabel reaches larger sizes here.
    """
    return _solve("dual", w, channel_axis, (kernel_size, padding, stride, dilation, pool), tol, solver)


@dataclass(frozen=True)
class _Constraints:
    """The equations that tie the corner M to a predictor `w`, (R, *spatial), scaled so that |w|_2 = 1."""

    w: Array
    convolution: Convolution


class _Answer(NamedTuple):
    """A solver's M and z, and its whole Z where that was a variable."""

    corner: Array
    z: Array
    matrix: Array | None = None


# A program gives its CVXPY problem, and a function that reads the answer once it is solved.
_Program: TypeAlias = tuple[Any, Callable[[], _Answer]]


def _primal(constraints: _Constraints) -> _Program:
    import cvxpy as cp

    taps, positions = constraints.convolution.side, constraints.convolution.positions
    gram = cp.Variable((taps + positions, taps + positions), PSD=True)
    realises = constraints.convolution.operator @ cp.vec(gram[:taps, taps:], order="C") == constraints.w.ravel()
    problem = cp.Problem(cp.Minimize(cp.trace(gram)), [realises])
    return problem, lambda: _Answer(gram.value[:taps, taps:], -realises.dual_value / 2, gram.value)


def _dual(constraints: _Constraints) -> _Program:
    if constraints.convolution.architecture.has_scalar_spectrum:
        return _dual_in_magnitudes(constraints)
    import cvxpy as cp

    taps, positions = constraints.convolution.side, constraints.convolution.positions
    z = cp.Variable(constraints.w.size)
    shifted = cp.reshape(constraints.convolution.operator.T @ z, (taps, positions), order="C")
    feasible = cp.bmat([[np.eye(taps), -shifted], [-shifted.T, np.eye(positions)]]) >> 0
    problem = cp.Problem(cp.Maximize(2 * constraints.w.ravel() @ z), [feasible])
    return problem, lambda: _Answer(feasible.dual_value[:taps, taps:], z.value)


def _dual_in_magnitudes(constraints: _Constraints) -> _Program:
    """Eq. 22 in y = |lambda|^2, where it says that a Toeplitz matrix, linear in y, is at most I."""
    import cvxpy as cp

    (w,) = constraints.w
    spectrum = fft.fftn(w, norm="ortho").ravel()
    taps = np.array(list(np.ndindex(constraints.convolution.architecture.kernel_size)))
    lags, lag_of_entry = np.unique((taps[:, None] - taps).reshape(-1, w.ndim), axis=0, return_inverse=True)
    # Averaging y over d and -d keeps it feasible and loses nothing, so the sines may be left out.
    frequencies = np.array(list(np.ndindex(w.shape)))
    cosines = np.cos(2 * np.pi * (lags / w.shape) @ frequencies.T) / w.size
    y, diagonals = cp.Variable(w.size), cp.Variable(len(lags))
    feasible = cp.reshape(diagonals[lag_of_entry.ravel()], (len(taps), len(taps)), order="C") << np.eye(len(taps))
    problem = cp.Problem(cp.Maximize(2 * np.abs(spectrum) @ cp.sqrt(y)), [diagonals == cosines @ y, feasible])

    def with_transform(transform: Any) -> Array:
        return np.asarray(fft.ifftn(transform.reshape(w.shape), norm="ortho").real)

    def read() -> _Answer:
        # The multiplier is U U^T, and the best V for it gives M = U U^T B(z) with z^ = w^ / (U's power spectrum).
        # That spectrum is solver noise where w^ is tiny, so several ridges are tried.
        corners = []
        for ridge in _RIDGES:
            gram = feasible.dual_value + ridge * np.eye(len(taps))
            power = np.bincount(lag_of_entry.ravel(), gram.ravel()) @ cosines
            z = with_transform(spectrum / np.maximum(power, ridge / w.size))
            corners.append(gram @ constraints.convolution.matrix(z[None]))
        best = min(corners, key=lambda corner: np.linalg.norm(_project(constraints, corner)[0], "nuc"))
        magnitudes = np.sqrt(np.maximum(y.value, 0))
        return _Answer(best, with_transform(magnitudes * np.exp(1j * np.angle(spectrum))))

    return problem, read


def _solve(
    program: str,
    w: ArrayLike,
    channel_axis: int | None,
    geometry: tuple[KernelSize, Padding, Steps, Steps, Pool],
    tol: float,
    solver: str,
) -> SdpSolution:
    array = channels_first("w", real_array("w", w), channel_axis)
    a = Architecture.of(array.shape, *geometry)
    convolution = convolution_for(a)
    if not (isinstance(tol, numbers.Real) and 0 < tol < 1):
        raise InvalidInput(f"tol={tol!r} must be a number between 0 and 1")
    attempts = _attempts(program, solver, a)
    array = convolution.require_realisable(array)
    if not array.any():
        conv, linear = np.zeros((1, a.inputs, *a.kernel_size)), np.zeros((1, *a.positions))
        return SdpSolution(0.0, 0.0, program, "none", "optimal", 0.0, a, frozen(conv), frozen(linear), frozen(array))

    scale = binary_scale(array)
    length = float(np.linalg.norm(array / scale))
    constraints = _Constraints(array / scale / length, convolution)
    lower, upper, outcomes = 0.0, math.inf, []
    for form, name in attempts:
        for status, answer in _answers(_primal if form == "primal" else _dual, constraints, name, tol):
            outcomes.append(f"{name} on the {form}: {status}")
            if answer is None:
                continue
            found = _rechecked(constraints, answer, length, scale, (form, name, status))
            if found.upper - found.lower <= tol * found.upper:
                return found
            lower, upper = max(lower, found.lower), min(upper, found.upper)
    raise NotConverged(
        f"the SDP's value lies in [{lower!r}, {upper!r}], but no one answer met tol={tol:g} ({'; '.join(outcomes)}); "
        "raise tol, or use induced_norm's default method",
        lower,
        upper,
    )


def _attempts(program: str, solver: str, a: Architecture) -> list[tuple[str, str]]:
    """Return the pairs of program and solver to try, in order, or refuse a problem that is too large for all."""
    name, side = str(solver).upper(), math.prod(a.positions) + a.side
    if name not in ("AUTO", "CLARABEL", "SCS"):
        raise InvalidInput(f"solver={solver!r} must be 'auto', 'CLARABEL' or 'SCS'")
    if name != "AUTO":
        wanted = [(program, name)]
    elif program == "dual":
        wanted = [("dual", "CLARABEL"), ("dual", "SCS")]
    elif side <= _CLARABEL_FIRST:
        wanted = [("primal", "CLARABEL"), ("dual", "CLARABEL"), ("primal", "SCS")]
    else:
        wanted = [("primal", "SCS"), ("dual", "CLARABEL"), ("primal", "CLARABEL")]
    fitting = [(form, each) for form, each in wanted if each == "SCS" or _clarabel_side(form, a) <= _CLARABEL_SIDE]
    if side > MAX_SIDE or not fitting:
        limit = f"the limit of {MAX_SIDE}" if side > MAX_SIDE else "what Clarabel holds in 1 GB; name solver='SCS'"
        raise InvalidInput(
            f"w and kernel_size give an SDP of side D + RK = {side}, past {limit}. "
            "induced_norm's default method does not form that matrix"
        )
    return fitting


def _clarabel_side(program: str, a: Architecture) -> float:
    """Return the side of the one semidefinite block that would take Clarabel as much memory as this program."""
    positions = math.prod(a.positions)
    if program == "primal":
        return positions + a.side
    if a.has_scalar_spectrum:
        return a.side
    # Clarabel splits eq. 32 into D blocks of side RK + 1, and a block's memory goes as its side^4.
    return min(positions + a.side, math.sqrt(math.sqrt(positions)) * (a.side + 1))


def _answers(
    program: Callable[[_Constraints], _Program], constraints: _Constraints, solver: str, tol: float
) -> Iterator[tuple[str, _Answer | None]]:
    """Yield the solver's status, with its M and z if it has any."""
    import cvxpy as cp

    settings: list[dict[str, Any]]
    if solver == "SCS":
        settings = [{"eps": max(tol / margin, _FINEST), "max_iters": _SCS_STEPS} for margin in _MARGINS]
    else:
        accuracy = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), max(tol / _MARGINS[-1], _FINEST))
        settings = [{**accuracy, "accept_unknown": True}]
    with _CVXPY:
        problem, read = program(constraints)
    for options in settings:
        with _CVXPY, np.errstate(invalid="ignore"):
            status = _run(problem, solver, options)
        yield status, read() if status in cp.settings.SOLUTION_PRESENT else None
        if status != cp.OPTIMAL:
            return


def _run(problem: Any, solver: str, options: dict[str, Any]) -> str:
    """Solve in CVXPY's separate steps, since `Problem.solve` reports Ctrl-C inside SCS as a failure of the solver."""
    import cvxpy as cp
    import scs

    try:
        data, chain, inverse = problem.get_problem_data(solver, solver_opts=options)
        raw = chain.solve_via_data(problem, data, warm_start=solver == "SCS", solver_opts=dict(options))
    except cp.SolverError:
        return str(cp.SOLVER_ERROR)
    if solver == "SCS" and raw["info"]["status_val"] == scs.SIGINT:
        signal.raise_signal(signal.SIGINT)  # SCS took it from the program's own handler
    solution = chain.invert(raw, inverse)
    if solution.status in cp.settings.SOLUTION_PRESENT:
        problem.unpack(solution)
    return str(solution.status)


def _project(constraints: _Constraints, corner: Array) -> tuple[Array, float]:
    """Return the nearest M that realises w, and how far `corner` missed."""
    missed = constraints.w - constraints.convolution.adjoint(corner)
    return corner + constraints.convolution.spread(missed), float(np.linalg.norm(missed))


def _rechecked(
    constraints: _Constraints, answer: _Answer, length: float, scale: float, origin: tuple[str, str, str]
) -> SdpSolution:
    """Make a solver's M and z feasible, and undo the division of w by `length` and `scale`."""
    w, convolution = constraints.w, constraints.convolution
    a = convolution.architecture
    corner, residual = _project(constraints, answer.corner)
    # The least trace of a positive semidefinite Z with corner M is twice M's nuclear norm, and the SVD attains it.
    left, singular, right = np.linalg.svd(corner, full_matrices=False)
    roots = math.sqrt(scale) * np.sqrt(length * singular[:, None])
    primal_value = 2 * float(singular.sum())

    z = convolution.nearest_realisable(answer.z.reshape(w.shape))
    z /= convolution.spectral_norm(z) or 1.0
    dual_value = min(2 * float(np.vdot(z, w)), primal_value)

    rounding = _ROUNDING * primal_value + convolution.rounding_error(w)
    lower, upper = (dual_value - rounding) * length * scale, (primal_value + rounding) * length * scale
    if not np.finfo(float).tiny <= upper < math.inf:
        raise InvalidInput(f"the norm of w, whose entries reach {scale:.3g}, is past the range of float64; rescale w")
    return SdpSolution(
        lower,
        upper,
        *origin,
        residual=residual,
        architecture=a,
        conv=frozen((roots * left.T).reshape(-1, a.inputs, *a.kernel_size)),
        linear=frozen((roots * right).reshape(-1, *a.positions)),
        dual=frozen(z),
        solver_matrix=None if answer.matrix is None else frozen(answer.matrix * length * scale),
    )
