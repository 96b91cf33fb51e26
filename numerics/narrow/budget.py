"""How many leaves a search may make. The count follows from the sizes, so it is the same on any machine."""

from numerics.machine import FLOPS_PER_CONE_CUBE, FLOPS_PER_GATHER, Cost
from numerics.narrow.cells import relaxed_dimension
from numerics.narrow.programs import Program

_DEFAULT_WORK = 2e12  # flops, about a minute
_STEPS_PER_LEAF = 22  # of the interior-point method: a split makes two cells
_SUBSPACES_PER_LEAF = 3  # where cells are relaxed in a subspace, which grows between attempts
_STEP_OVERHEAD = 4.5e6  # flops that take as long as one cell's share of the calls in a step
_FLOPS_PER_NEWTON_ENTRY = 700  # assembling and factoring Newton's matrix, at the sizes that occur
_MOST_BYTES = 2**31  # for K(G) as a stored map


def affordable_leaves(program: Program, free: int, channels: int, rank: int, max_leaves: int | None) -> int:
    """Return the limit on the leaves, for `free` weights in the stacked kernels and a convex optimum of this rank.

    That is `max_leaves` if given, and otherwise what about a minute allows. It is 1 if no cell fits in memory.
    """
    dimension = relaxed_dimension(free, channels, rank)
    stored, step = _stored_map(program, dimension, channels), _step(program, dimension)
    if stored.memory + step.memory + 8 * 4 * free * channels * program.patches.side > _MOST_BYTES:
        return 1
    if max_leaves is not None:
        return max_leaves
    confirmation = FLOPS_PER_CONE_CUBE * free**3 / 4 + program.patches.work(program.patches.side)
    leaf = _STEPS_PER_LEAF * step.work + 2 * confirmation
    if dimension < free:
        leaf = _SUBSPACES_PER_LEAF * (leaf + stored.work)
    return max(1, int((_DEFAULT_WORK - stored.work) / leaf))


def _stored_map(program: Program, dimension: int, channels: int) -> Cost:
    """Return the cost of forming a `KernelMatrix`."""
    rows = program.block_size * dimension
    hidden = program.blocks * rows * channels * program.units
    products = program.blocks * rows**2
    return Cost(
        hidden * (rows + 10 * FLOPS_PER_GATHER) + 3 * FLOPS_PER_GATHER * products, 8 * (2 * hidden + 3 * products)
    )


def _step(program: Program, dimension: int) -> Cost:
    """Return the cost of one step of the interior-point method in one cell."""
    coordinates = dimension * (dimension + 1) // 2
    samples, size = len(program.loss.y), program.block_size
    work = _STEP_OVERHEAD + _FLOPS_PER_NEWTON_ENTRY * coordinates**2
    work += program.blocks * size**2 * (20 * coordinates + 4 * size)  # K(G), its derivative and its inverse
    work += samples * coordinates * (2 * FLOPS_PER_GATHER + 2 * min(samples, coordinates))
    if program.coefficients is not None:
        work += samples * size * (8 * size + 12 * coordinates)
    return Cost(work, 8 * 12 * (coordinates**2 + samples * (coordinates + size)))
