"""The hard margin on many samples, solved on a working set that grows by those that the last predictor serves worst."""

import math
from dataclasses import replace

import numpy as np

from numerics.arrays import Array
from numerics.errors import NotSeparable
from numerics.learning import separability
from numerics.learning.solving import Learner, LossBracket
from numerics.learning.support import BINDING
from numerics.learning.task import Task
from numerics.solver.interior_point import Progress
from numerics.solver.losses import Margin
from theory.architecture import Indices

_NEAR_MARGIN = 1.1  # samples with a margin below this join the working set


def widest_margin(task: Task, tol: float, progress: Progress | None) -> LossBracket:
    """Return the solver's bracket on the least norm with margins of 1, or raise NotSeparable."""
    x, y = task.rows, task.targets
    working = np.union1d(separability.first_batch(len(x)), [y.argmin(), y.argmax()])
    while True:
        try:
            found = Learner(x[working], task.norm, task.biased, progress).solve(Margin(y[working]), tol)
        except NotSeparable as error:
            witness = _on_all(np.asarray(error.witness), working, len(x))
            raise separability.not_separable(witness, task.biased) from None
        margins = y * (x @ found.primal.predictor + found.primal.bias)
        margins[working] = math.inf
        if margins.min() >= 1 or found.upper == math.inf:
            break
        working = np.union1d(working, separability.worst_batch(margins, margins < _NEAR_MARGIN))

    support = np.union1d(working[found.primal.support], np.flatnonzero(margins <= 1 + BINDING))
    dual = replace(found.dual, a=_on_all(found.dual.a, working, len(x)))
    return replace(found, dual=dual, primal=replace(found.primal, support=support))


def _on_all(values: Array, working: Indices, count: int) -> Array:
    """Return the working set's values, with 0 for every other sample."""
    whole = np.zeros(count)
    whole[working] = values
    return whole
