"""Posing `fit`'s loss, penalty and biases in the solvers' units."""

import math

from numerics.arrays import Array
from numerics.learning.arguments import Biases
from numerics.learning.data import Data, require_memory
from numerics.learning.newton_cg.program import SharedProgram
from numerics.learning.newton_cg.solving import SharedLearner
from numerics.learning.norms import norm_of
from numerics.learning.task import Task
from numerics.patches import Patches
from numerics.solver.interior_point import Progress
from numerics.solver.losses import LOSSES, Loss, SmoothLoss
from theory.architecture import Architecture
from theory.errors import InvalidInput

_WEIGHT_RANGE = 1e100  # of the loss beside the norm, at unit scale: the solvers square it, and it must not overflow


def scaled_loss(name: str, penalty: float | None, sample_weight: Array | None, task: Task) -> Loss:
    """Return the summed loss in the solvers' units, with its weight beside a norm of weight 1.

    Real targets are divided by `task.unit`, which is taken to divide the loss by its square. For labels it is 1.
    """
    if penalty is None:
        return LOSSES[name](task.targets)
    terms = len(task.targets) if name == "cross_entropy" else task.targets.size  # those that the mean is over
    weight = task.scale * task.unit / terms / penalty
    if not 1 / _WEIGHT_RANGE < weight < _WEIGHT_RANGE:
        raise InvalidInput(f"penalty={penalty:g} is out of all proportion to the size of the data; rescale one of them")
    if sample_weight is None:
        return LOSSES[name](task.targets, weight)
    repeats = sample_weight / sample_weight.max()
    repeats /= repeats.mean()
    return LOSSES[name](task.targets, weight, repeats if task.targets.ndim == 1 else repeats[:, None])


def shared_learner(
    data: Data, y: Array, labelled: bool, architecture: Architecture, biases: Biases, progress: Progress | None
) -> SharedLearner:
    """Return the solver for several outputs or penalised biases, on these samples and targets."""
    patches = Patches(architecture.one_output)
    require_memory(data.x.shape, architecture.outputs or 1, patches.side * patches.conv_positions, patches.side)
    task = Task(data, y.reshape(len(y), -1), norm_of(architecture.one_output), biases.free, labelled=labelled)
    # A free bias in the linear layer does at no cost what the convolution's would do.
    return SharedLearner(task, patches, biases.conv and not biases.free, progress)


def shared_program(
    learner: SharedLearner, name: str, penalty: float, sample_weight: Array | None, biases: Biases
) -> SharedProgram:
    """Return the program for a smooth loss, in the solvers' units."""
    task = learner.task
    loss = scaled_loss(name, penalty, sample_weight, task)
    assert isinstance(loss, SmoothLoss)
    # The weight of |b|^2. An infinite one holds b at 0.
    ridge = biases.penalty * task.unit * task.scale / penalty if biases.linear else math.inf
    return learner.program(loss, ridge)
