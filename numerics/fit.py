"""`fit`: a loss plus the induced norm, which has the same least value as that loss plus weight decay (Section 1).

This module checks the arguments and poses the problem. `numerics.learning` says how it is solved.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, overload

from numpy.typing import ArrayLike

from numerics.arrays import Array
from numerics.fit_results import Fit, SharedFit, shared_fields
from numerics.learning import arguments
from numerics.learning.arguments import Biases, Targets
from numerics.learning.data import Data, checked_flag
from numerics.learning.evaluation import solve_and_evaluate
from numerics.learning.interpolation import least_interpolant
from numerics.learning.norms import norm_of
from numerics.learning.posing import scaled_loss, shared_learner, shared_program
from numerics.learning.results import learned_fields
from numerics.learning.solving import Learner, LossBracket
from numerics.learning.task import Task
from numerics.solution import Width, checked_tolerance, solver_tolerance
from numerics.solver.interior_point import Progress
from numerics.solver.losses import LOSSES, SmoothLoss
from theory.architecture import Architecture, KernelSize, Padding, Pool, Steps
from theory.errors import InvalidInput


@overload
def fit(
    x: ArrayLike, y: ArrayLike, kernel_size: KernelSize, *, loss: str, penalty: float | None = None, **options: Any
) -> Fit: ...
@overload
def fit(
    x: ArrayLike, y: ArrayLike, kernel_size: KernelSize, *, loss: str, penalty: Sequence[float] | Array, **options: Any
) -> list[Fit]: ...
def fit(  # type: ignore[misc]
    x: ArrayLike,
    y: ArrayLike,
    kernel_size: KernelSize,
    *,
    loss: str,
    penalty: float | Sequence[float] | Array | None = None,
    sample_weight: ArrayLike | None = None,
    classes: Sequence[Any] | None = None,
    channels: int | None = None,
    bias: bool = False,
    bias_penalty: float = 0.0,
    conv_bias: bool = False,
    channel_axis: int | None = None,
    padding: Padding = "circular",
    stride: Steps = 1,
    dilation: Steps = 1,
    pool: Pool = None,
    tol: float = 1e-6,
    max_leaves: int | None = None,
    progress: Progress | None = None,
) -> Fit | list[Fit]:
    """Minimise mean_n loss(f_n, y_n) + penalty * `induced_norm(w, kernel_size)`, where f_n = <w, x_n> + b.

    `loss` is "squared", (f - y)^2; "logistic", log(1 + exp(-y f)); or "hinge", max(0, 1 - y f). The last two take
    labels as `max_margin` does. "interpolate" takes no penalty, and minimises the norm subject to f = y.
    "cross_entropy" gives each of any number of classes an output, and `classes` may list them in order. With "squared"
    or "logistic", y may be (N, M) for M outputs, and the mean is over those too. All outputs share one convolution.

    The mean counts each sample as often as its `sample_weight`. b is 0 without `bias`, and otherwise costs
    `bias_penalty` |b|^2. With `conv_bias`, each channel has a bias too, whose square counts in the cost. `channels`,
    `max_leaves` and the convolution's options are those of `induced_norm`.

    A sequence of penalties gives a list of fits in its order. Raises NotConverged unless upper - lower <= tol * upper,
    once every penalty has been tried.

    >>> round(fit([[1, 0, 0, 0]], [3], 1, loss="squared", penalty=0.5).value, 4)
    5.0
    """
    name = arguments.checked_loss(loss)
    data = Data(x, channel_axis)
    penalties = arguments.checked_penalties(name, penalty)
    tol = checked_tolerance(tol)
    width = Width.checked(channels, max_leaves)
    biased = checked_flag("bias", bias)
    biases = Biases(biased, arguments.checked_bias_penalty(bias_penalty, biased), checked_flag("conv_bias", conv_bias))

    targets = arguments.checked_targets(name, y, len(data.x), classes)
    kept, weights = arguments.checked_sample_weights(sample_weight, len(data.x))
    data.keep(kept)
    targets = targets._replace(y=targets.y[kept])
    if biases.free:
        arguments.require_minimiser(name, targets)
    architecture = Architecture.of(data.shape, kernel_size, padding, stride, dilation, pool, targets.outputs)
    problem = _Problem(name, data, targets, weights, architecture, biases, tol, width.max_leaves)

    # Each fit starts from the one before it, so the path runs from the largest penalty down.
    path = [] if penalties is None else sorted(set(penalties.ravel().tolist()), reverse=True)
    solve = _shared_fits if targets.outputs or biases.conv or biases.penalty else _one_output_fits
    # The convex problem, for any number of channels, comes first. A search follows only if `channels` is too few.
    wide = solve(problem, path, width.convex_progress(architecture, progress))
    fits = {each.penalty: each._with_channels(width.channels, progress) for each in wide}

    result: Fit | list[Fit]
    if penalties is not None and penalties.ndim:
        result = [fits[each] for each in penalties.tolist()]
    else:
        (result,) = fits.values()
    for each in fits.values():
        each._require_gap(result)
    return result


class _Problem(NamedTuple):
    """`fit`'s checked arguments, but for the penalty and the width."""

    loss: str
    data: Data
    targets: Targets
    sample_weight: Array | None
    architecture: Architecture
    biases: Biases
    tol: float
    max_leaves: int | None

    def task(self) -> Task:
        """Return the samples and one output's targets in the solvers' units."""
        norm = norm_of(self.architecture)
        return Task(self.data, self.targets.y, norm, self.biases.free, labelled=self.targets.classes is not None)

    def fields(self, penalty: float | None) -> dict[str, Any]:
        """Return the fields of a `Fit` that no solver decides."""
        return {
            "loss": self.loss,
            "penalty": penalty,
            "classes": self.targets.classes,
            "_y": self.targets.y,
            "_biased": self.biases.linear,
            "_sample_weight": self.sample_weight,
            "_tol": self.tol,
            "_max_leaves": self.max_leaves,
        }


def _one_output_fits(problem: _Problem, path: list[float], progress: Progress | None) -> Iterator[Fit]:
    """Yield the fits for one output and a bias that is free or absent. An empty path stands for interpolation."""
    task, aim = problem.task(), solver_tolerance(problem.tol)

    def finished(found: LossBracket, penalty: float | None) -> Fit:
        fields = learned_fields(task, found, problem.architecture, problem.tol, penalty or 1.0)
        return Fit(**fields | problem.fields(penalty))

    if not path:
        yield finished(least_interpolant(task, aim, progress), None)
    learner = Learner(task.rows, task.norm, task.biased, progress)
    for penalty in path:
        loss = scaled_loss(problem.loss, penalty, problem.sample_weight, task)
        yield finished(solve_and_evaluate(task, loss, partial(learner.solve, loss), aim), penalty)


def _shared_fits(problem: _Problem, path: list[float], progress: Progress | None) -> Iterator[Fit]:
    """Yield the fits for several outputs, which share the convolution, or for penalised biases."""
    architecture, biases = problem.architecture, problem.biases
    if not issubclass(LOSSES[problem.loss], SmoothLoss):
        smooth = ", ".join(name for name, loss in LOSSES.items() if issubclass(loss, SmoothLoss))
        raise InvalidInput(
            f'loss="{problem.loss}" takes one output, and neither conv_bias nor bias_penalty; these take them: {smooth}'
        )
    labelled = problem.targets.classes is not None
    learner = shared_learner(problem.data, problem.targets.y, labelled, architecture, biases, progress)
    for penalty in path:
        program = shared_program(learner, problem.loss, penalty, problem.sample_weight, biases)
        found = learner.solve(program, solver_tolerance(problem.tol))
        fields = shared_fields(learner.task, found, architecture, penalty) | problem.fields(penalty)
        yield SharedFit(**fields, _biases=biases)
