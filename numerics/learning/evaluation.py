"""The bracket that a solver's witnesses give on the caller's own data, allowing for the rounding in evaluating it.

The outputs x w + b and the dual point a @ x are sums, which cancel when a margin is thin, a feature is large or the
samples are nearly dependent. A solver's own bounds then say little. So both ends are evaluated afresh: in floating
point with a bound on the error, and if that leaves too wide a bracket, with exact sums.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import linalg

from numerics.arrays import Array, binary_scale
from numerics.learning.solving import LossBracket
from numerics.learning.summation import exact_product, relative_error, rounding
from numerics.learning.task import Task
from numerics.solver.bracket import Bracket
from numerics.solver.losses import Loss
from numerics.solver.witnesses import Dual, Primal

_RETRY = 0.01  # if rounding takes a bracket past its tolerance, the solver is asked for this share of it
_CANCELLING = 1e3  # a pixel of z whose terms are this much larger than z gets a correction
_LARGEST_TAIL = 0.5  # of the distance to a bound: a larger correction to a dual variable is not applied
_NEGLIGIBLE = 1e-3  # of the tolerance: rounding in the bias that moves the outputs by less is left as it is
_NEIGHBOURS = 2**16  # the floats next to an entry of w that are tried, to cancel rounding in the bias


def solve_and_evaluate(task: Task, loss: Loss, solve: Callable[[float], LossBracket], tol: float) -> LossBracket:
    """Return the evaluated bracket of `solve`, which is called with the gap to aim for. It may be wider than `tol`."""
    found = solve(tol)
    best = evaluated(task, loss, found, tol)
    widened_by_rounding = found.gap <= tol < best.gap
    if widened_by_rounding and found.gap > _RETRY * tol:
        best = evaluated(task, loss, solve(_RETRY * tol), tol).joined(best)
    return best


def evaluated(task: Task, loss: Loss, found: LossBracket, tol: float) -> LossBracket:
    """Return the bracket of `found`'s witnesses in the solvers' units, exactly enough to show a gap of `tol`."""
    primal = _with_representable_bias(task, found.primal, tol)
    upper = upper_bound(task, loss, primal, exact=False) if found.upper < math.inf else math.inf
    lower, dual = lower_bound(task, loss, found.dual)
    quick = Bracket(lower, upper, dual, primal)
    if quick.gap <= tol or found.upper == math.inf:
        return quick
    lower, dual = _exact_lower_bound(task, loss, found.dual)
    return Bracket(lower, upper_bound(task, loss, primal, exact=True), dual, primal).joined(quick)


def attained(task: Task, loss: Loss, primal: Primal, tol: float) -> tuple[float, Primal]:
    """Return the upper bound of a primal point alone, from exact sums, and the point that the caller gets."""
    primal = _with_representable_bias(task, primal, tol)
    return upper_bound(task, loss, primal, exact=True), primal


def residuals(task: Task, primal: Primal, *, exact: bool) -> tuple[Array, Array]:
    """Return f - y for the predictor and the bias that the caller gets, and a bound on the error in each."""
    w = primal.predictor
    bias_rounding = task.bias(w, primal.bias)[1]
    if exact:
        small_terms = task.row_tails @ w - task.target_tails + bias_rounding
        return exact_product(task.rows, w, primal.bias, -task.targets, small_terms), np.zeros(len(task.rows))
    values = task.rows @ w + primal.bias - task.targets + bias_rounding
    return values, rounding(task.rows, w) + relative_error(1) * (abs(primal.bias) + np.abs(task.targets))


def upper_bound(task: Task, loss: Loss, primal: Primal, *, exact: bool) -> float:
    """Return the objective that a network attains, or a little more."""
    return loss.worst_case(*residuals(task, primal, exact=exact), primal.cost)


def lower_bound(task: Task, loss: Loss, dual: Dual) -> tuple[float, Dual]:
    """Return a lower bound from a feasible z, allowing for its distance from the exact a @ x."""
    a = dual.a
    errors = np.abs(a @ task.rows - dual.z) + rounding(task.rows.T, a)
    pairing_error = relative_error(len(a)) * float(np.abs(a) @ np.abs(task.targets))
    if task.biased:
        # Scaling down the entries of one sign by this share makes a add up to 0, as a free bias requires.
        share = _imbalance(math.fsum(a), a)
        errors += share * (np.abs(a) @ np.abs(task.rows))
        pairing_error += share * float(np.abs(a) @ np.abs(task.targets))
    factor = 1 / (1 + task.norm.lipschitz * float(np.linalg.norm(errors)))
    if task.labelled:  # the dual objective is a sum of positive concave terms, so its error is relative
        lower = loss.dual_value(factor * a) * (1 - pairing_error / (float(np.abs(a).sum()) or 1.0))
    else:
        lower = loss.dual_value(factor * a) - 2 * pairing_error
    return max(lower, 0.0), Dual(factor * a, factor * dual.z)


def _exact_lower_bound(task: Task, loss: Loss, dual: Dual) -> tuple[float, Dual]:
    """Return a lower bound from a + tail, whose dual point is summed exactly and then scaled to be feasible."""
    a, tail = dual.a, _tail(task, loss, dual)
    z = _exact_dual_point(task, a, tail)
    pairing = float(exact_product(task.targets[None], a, task.targets @ tail + task.target_tails @ a)[0])
    size = math.sqrt(task.norm.largest(z))
    if task.biased:
        share = _imbalance(math.fsum([*a, *tail]), a)
        size += task.norm.lipschitz * share * float(np.linalg.norm(np.abs(a) @ np.abs(task.rows)))
        pairing -= share * float(np.abs(a) @ np.abs(task.targets))
    factor = 1 / max(size, 1.0)
    if task.labelled:
        lower = loss.dual_value(factor * (a + tail))
    else:  # the loss depends on f - y alone, so the targets enter its dual objective only through 2 <a, y>
        lower = 2 * factor * pairing + loss.with_targets(np.zeros_like(a)).dual_value(factor * (a + tail))
    # Scaling rounds a again, and the tail takes up what that loses.
    scaled = factor * a
    scaled_tail = exact_product(a[:, None], np.array([factor]), -scaled) + factor * tail
    return max(lower, 0.0), Dual(scaled, factor * z, tail=scaled_tail)


def _imbalance(total: float, a: Array) -> float:
    """Return the share by which the larger of a's two signs must shrink to remove the sum `total`."""
    return 2 * abs(total) / float(np.abs(a).sum()) if total else 0.0


def _exact_dual_point(task: Task, a: Array, tail: Array) -> Array:
    return exact_product(np.hstack([task.rows.T] * 2), np.hstack([a, tail]), (a + tail) @ task.row_tails)


def _tail(task: Task, loss: Loss, dual: Dual) -> Array:
    """Return the small correction with (a + tail) @ x = z wherever that sum cancels, and with sum 0 under a bias.

    It is the least one in which each variable moves in proportion to its distance from its bounds.
    """
    a, sizes = dual.a, np.abs(dual.a)
    cancelling = sizes @ np.abs(task.rows) > _CANCELLING * np.abs(dual.z).max()
    equations = task.rows.T[cancelling]
    missing = -exact_product(equations, a, -dual.z[cancelling], a @ task.row_tails[:, cancelling])
    if task.biased:
        equations = np.vstack([equations, np.ones(len(a))])
        missing = np.append(missing, -math.fsum(a))
    if not missing.any():
        return np.zeros_like(a)
    slack = np.minimum(sizes, loss.dual_limit - sizes) if loss.dual_bounds else np.full_like(a, sizes.max())
    equations = equations * slack
    units = np.array([binary_scale(equation) for equation in equations])
    shares = linalg.lstsq(equations / units[:, None], missing / units)[0]
    return np.asarray(shares * slack) if np.abs(shares).max() < _LARGEST_TAIL else np.zeros_like(a)


def _with_representable_bias(task: Task, primal: Primal, tol: float) -> Primal:
    """Move one entry of w in its last digits, so that rounding the caller's bias to a float changes little.

    Against a huge and nearly constant feature, such as a time, the bias is huge too, and its last bit is a sizeable
    part of an output. The last bit of that feature's weight moves the bias by about as much, and the outputs far less.
    """
    w = primal.predictor
    bias, error = task.bias(w, primal.bias)
    if abs(error) <= _NEGLIGIBLE * tol:
        return primal
    pixel = int(np.abs(task.centre * w).argmax())
    changes = np.arange(_NEIGHBOURS) * -np.spacing(w[pixel])  # towards 0, so that each sum with w is exact
    last_bit = abs(float(np.spacing(bias / task.unit)))
    errors = error + changes * task.centre[pixel]
    errors -= last_bit * np.round(errors / last_bit)
    change = changes[(np.abs(errors) + np.abs(changes) * np.abs(task.rows[:, pixel]).max()).argmin()]
    moved = w.copy()
    moved[pixel] += change
    return replace(primal, predictor=moved, cost=primal.cost + task.norm.unit_cost * abs(change))
