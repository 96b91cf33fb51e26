"""What an interior-point step costs in the pixels, by each route through Newton's equation."""

import math

from numerics.banded.band import Band
from numerics.banded.newton_systems import doubled_grid
from numerics.convolution import Route, affordable
from numerics.machine import FLOPS_PER_CONE_CUBE, FLOPS_PER_FFT_ENTRY, FLOPS_PER_GATHER, Cost
from theory.architecture import Architecture

_PATCH_PRODUCTS = 20  # products with a whole matrix of patches in one step
_PATCH_COPY = 2 * FLOPS_PER_GATHER  # an entry of such a matrix is gathered from a signal, and scattered back to one
_JACOBIAN_PASSES, _DENSE_PASSES = 8, 12  # elementwise passes over each entry of these matrices while they are formed


def newton_routes(band: Band, samples: int) -> list[Route]:
    """See `Convolution.newton_routes`. Memory is counted in floats of 8 bytes."""
    a = band.architecture
    if samples:
        return affordable([Route("dense", _cost_in_samples(a, samples))])
    unknowns = math.prod(a.shape)
    entries = a.side * (a.side + 1) // 2  # of the symmetric matrix T
    patch_entries = a.side * math.prod(a.conv_positions)

    # Every route takes the eigenvalues of the cone, multiplies patches, and factors S.
    shared = Cost(
        work=FLOPS_PER_CONE_CUBE * a.side**3 + _PATCH_PRODUCTS * patch_entries * (a.side + _PATCH_COPY),
        memory=8 * (24 * a.side**2 + 8 * patch_entries),
    ).plus(*band.cost)
    jacobian_work = unknowns * entries * (4 * a.side / a.inputs + _JACOBIAN_PASSES * FLOPS_PER_GATHER)

    # The reduced route solves with S's factor for each column of the Jacobian, and factors their Gram matrix.
    reduced = shared.plus(
        work=jacobian_work + unknowns * entries * (3 * band.width + entries) + entries**3 / 3,
        memory=8 * entries * (unknowns + 4 * entries),
    )
    # The dense route forms its matrix by FFTs in twice as many axes, and factors it.
    grid = doubled_grid(a).size
    transforms = 3 * a.inputs * (a.inputs + 1) // 2 + 2 * a.inputs + 3
    dense = shared.plus(
        work=unknowns**2 * (unknowns / 3 + _DENSE_PASSES * FLOPS_PER_GATHER) + FLOPS_PER_FFT_ENTRY * transforms * grid,
        memory=8 * (5 * unknowns**2 + (a.inputs + 6) * grid),
    )
    # The square root is the Jacobian stacked on S's factor, and takes a QR factorisation.
    root_entries = (entries + unknowns) * unknowns
    root = shared.plus(work=jacobian_work + 6 * root_entries * unknowns, memory=8 * 4 * root_entries)

    quick = [Route("reduced", reduced), Route("dense", dense)]
    quick.sort(key=lambda route: route.cost.work if route.cost.fits else math.inf)
    return affordable([*quick, Route("square root", root)])


def _cost_in_samples(a: Architecture, samples: int) -> Cost:
    """Return the cost of a step whose Newton matrix is the Gram matrix of T's changes along the samples."""
    patch_entries = a.side * math.prod(a.conv_positions)
    changes_work = samples * patch_entries * (4 * a.side + _PATCH_COPY)
    return Cost(
        work=FLOPS_PER_CONE_CUBE * a.side**3 + changes_work + (samples * a.side) ** 2 / 2,
        memory=8 * ((24 + samples) * a.side**2 + 8 * patch_entries + 10 * samples * math.prod(a.shape)),
    )
