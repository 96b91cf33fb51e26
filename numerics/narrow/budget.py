"""What the search's work costs, in the flops of `machine`. They are counted, and no clock is read."""

import math

from numerics.learning.newton_cg.program import SharedProgram
from numerics.machine import FLOPS_PER_CELL_CALLS, FLOPS_PER_CONE_CUBE, FLOPS_PER_GATHER, FLOPS_PER_NEWTON_ENTRY, Cost
from numerics.narrow.programs import Program
from numerics.patches import Patches

DEFAULT_WORK = 2e12  # about a minute
LOCAL_WORK = 1e12  # for the first local search. Each later one may take a quarter of this.
MOST_BYTES = 2**31  # past this, the bound stays that of any width


def kernel_matrix_cost(program: Program, dimension: int, channels: int) -> Cost:
    """Return the cost of forming a `KernelMatrix` for a G of this side."""
    rows = program.block_size * dimension
    hidden = program.blocks * rows * channels * program.units
    products = program.blocks * rows**2
    work = hidden * (rows + 10 * FLOPS_PER_GATHER) + 3 * FLOPS_PER_GATHER * products
    return Cost(work, 8 * (2 * hidden + 3 * products))


def step_cost(program: Program, dimension: int) -> Cost:
    """Return the cost of one step of the interior-point method in one cell."""
    coordinates = dimension * (dimension + 1) // 2
    samples, size = len(program.loss.y), program.block_size
    work = FLOPS_PER_CELL_CALLS + FLOPS_PER_NEWTON_ENTRY * coordinates**2
    blocks = program.blocks * program.outputs
    work += blocks * size**2 * (30 * coordinates + 4 * size)  # K(G), its derivative and its inverse
    work += samples * coordinates * (2 * FLOPS_PER_GATHER + 2 * min(samples, coordinates))
    if program.coefficients is not None:
        work += samples * size * (20 * size + 12 * coordinates)
    biases = max(program.bias_count - 1, 0)  # the first is in the cell's overhead
    work += samples * biases * (2 * FLOPS_PER_GATHER + 8 * size + 4 * biases)
    return Cost(work, 8 * 12 * (coordinates**2 + samples * (coordinates + size + biases)))


def descent_step_work(patches: Patches, samples: int, channels: int) -> float:
    """Return the flops in a loss's trust-region step: a Gram matrix, a few factorisations and 30 Hessian products."""
    features = math.prod(patches.architecture.shape)
    rank = min(samples, features)
    product = 4 * samples * features + 6 * patches.work(channels)
    return rank**2 * (channels * max(patches.positions, patches.side) + 3 * samples) + 30 * product


def regression_work(program: SharedProgram, channels: int) -> float:
    """Return the flops in finding a shared program's best linear layer: a QR factorisation and four Newton steps."""
    samples, rank = program.span.coefficients.shape
    outputs, weights = program.loss.y.shape[1], channels * program.constraint.positions
    features = min(rank, weights)
    newton_step = 2 * samples * rank * features + outputs * features * (5 * features**2 + 200 * samples)
    return float(12 * weights * rank * features + 4 * (newton_step + outputs * FLOPS_PER_CELL_CALLS))


def confirmation_cost(program: Program, free: int, channels: int) -> Cost:
    """Return the cost of one cell's eigenvalues in the whole space, which has `free` dimensions."""
    side = program.patches.side
    work = FLOPS_PER_CONE_CUBE * free**3 / 4 + program.outputs * program.patches.work(side)
    return Cost(work, 8 * 4 * free * channels * side)
