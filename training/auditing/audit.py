"""Reading a model and its optimiser, and solving the convex problem that they pose."""

import sys
import time

import numpy as np
from numpy.typing import ArrayLike
from torch import nn, optim

from numerics.arrays import Array, real_array
from numerics.fit_results import Fit
from numerics.learning.data import require_memory
from numerics.solution import MIN_TOL, checked_tolerance, require_gap
from numerics.solver.interior_point import Progress
from theory.errors import InvalidInput, NotConverged
from training.auditing.decay import read_decay
from training.auditing.losses import read_loss
from training.auditing.objective import Objective
from training.auditing.result import Audit
from training.models.layers import find_layers, float64_copy, unwrapped
from training.models.reading import Geometry, Reading, read

# Shares of the tolerance. The bracket is widened above for the sake of a model with fewer channels, and below so that
# the certificate proves the very same numbers.
_SOLVER_SHARE, _SHARE_ABOVE, _SHARE_BELOW = 0.6, 0.3, 0.01
_COMPARED_SAMPLES = 32  # on which the model itself is run; it may be far wider, and so slower, than its predictor
_REPORT_SECONDS = 2.0


def audit(
    model: nn.Module,
    x: ArrayLike,
    y: ArrayLike,
    *,
    loss: str | nn.Module,
    weight_decay: float | optim.Optimizer,
    sample_weight: ArrayLike | None = None,
    tol: float = 1e-6,
    progress: Progress | bool = True,
) -> Audit:
    """Return how far `model` is from the global optimum of its mean loss on (x, y) plus its weight decay.

    `model` is a convolution, optionally an average pool, and one Linear layer, with or without biases. It is left as it
    was. `loss` is "cross_entropy", "logistic" or "squared", or torch's CrossEntropyLoss, BCEWithLogitsLoss or MSELoss,
    and y is what that module takes. `weight_decay` is one number for all parameters, or the optimiser, whose groups are
    read. The mean counts each sample as often as its `sample_weight`.

    The optimum is that of any number of channels, and upper - lower <= tol * upper; otherwise NotConverged is raised.
    A solve that lasts reports its gap on stderr, unless `progress` is False or a function to call with the gap.
    """
    tol, report = checked_tolerance(tol), _reporter(progress)
    layers = find_layers(float64_copy(model))
    if len(getattr(x, "shape", ())) > 1:
        require_memory(np.shape(x), len(layers.linear.weight))  # before x is copied
    samples = real_array("x", x)
    if samples.ndim < 2:
        raise InvalidInput(f"x has shape {samples.shape}; it must be a batch of samples, as the model takes them")
    reading = read(layers, samples.shape[1:])
    original = find_layers(unwrapped(model))
    decay = read_decay(original, weight_decay)
    geometry = _checked_geometry(reading, samples)
    mean_loss = read_loss(loss, y, sample_weight, len(samples), len(layers.linear.weight))
    inputs = geometry.inputs(samples if reading.gain == 1 else reading.gain * samples)
    objective = Objective(reading, geometry, inputs, mean_loss, decay)
    own_loss, own_decay = objective.terms(reading.weights)

    solver_tol = max(_SOLVER_SHARE * tol, MIN_TOL)
    try:
        solved = objective.solve(solver_tol, report)
    except NotConverged as error:
        if not isinstance(error.result, Fit):
            raise
        solved = error.result
    slack = (tol - solver_tol) / (1 - _SOLVER_SHARE)
    result = Audit(
        loss=own_loss,
        decay=own_decay,
        lower=solved.lower * (1 - _SHARE_BELOW * slack),
        upper=solved.upper * (1 + _SHARE_ABOVE * slack),
        _objective=objective,
        _fit=solved,
        _dtype=original.conv.weight.dtype,
        _device=original.conv.weight.device,
    )
    require_gap(result.lower, result.upper, tol, "Ask for a larger tol, or take the error's .result", result)
    return result


def _checked_geometry(reading: Reading, samples: Array) -> Geometry:
    """Return the model's geometry, once it has explained the model's outputs."""
    try:
        geometry = reading.own_geometry()
    except InvalidInput:
        geometry = reading.padded_geometry()
    reading.checked_network(geometry, samples[:: 1 + len(samples) // _COMPARED_SAMPLES])
    reading.with_random_weights().checked_network(geometry)  # the optimum ranges over all weights
    return geometry


def _reporter(progress: Progress | bool | None) -> Progress | None:
    if not progress or callable(progress):
        return progress or None
    if progress is not True:
        raise InvalidInput(f"progress={progress!r} must be True, False, or a function of the relative gap")
    start = last = time.monotonic()

    def report(gap: float) -> None:
        nonlocal last
        if time.monotonic() >= last + _REPORT_SECONDS:
            last = time.monotonic()
            print(f"audit: the bracket's relative width is {gap:.1e} after {last - start:.0f} s", file=sys.stderr)

    return report
