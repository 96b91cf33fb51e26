"""What an interior-point step costs in the frequency domain, by each route through Newton's equation."""

import math

from numerics.circulant.lags import lag_shape
from numerics.convolution import Route, affordable
from numerics.machine import FLOPS_PER_CONE_CUBE, FLOPS_PER_FFT_ENTRY, FLOPS_PER_GATHER, Cost
from theory.architecture import Architecture

_MAX_SIDE = 4096  # of G, where a step takes a few minutes
_FEW_UNKNOWNS = 128  # samples included: up to this many, the dense matrix costs less than the FFTs of the lags
_LAGS_PER_UNKNOWN = 1.5  # past this, the system in the lags is no smaller than the dense one
_PASSES = 20  # elementwise passes over each entry of a dense matrix while it is formed


def newton_routes(a: Architecture, samples: int) -> list[Route]:
    """See `Convolution.newton_routes`. Memory is counted in floats of 8 bytes."""
    if a.side > _MAX_SIDE:
        return []
    unknowns = math.prod(a.shape)
    lags = a.inputs**2 * math.prod(lag_shape(a.kernel_size, a.spatial))
    forming = _PASSES * FLOPS_PER_GATHER

    # Every route takes the eigenvalues of the cone, and transforms the R x R spectra both ways.
    shared = Cost(
        work=FLOPS_PER_CONE_CUBE * a.side**3 + 2 * FLOPS_PER_FFT_ENTRY * a.inputs**3 * unknowns,
        memory=8 * (24 * a.side**2 + (20 + 16 * a.inputs + 10 * samples) * unknowns + 8 * samples**2),
    )
    routes = []
    if unknowns + samples > _FEW_UNKNOWNS and lags < _LAGS_PER_UNKNOWN * unknowns:
        reduced = shared.plus(work=lags**3 / 2, memory=8 * (4 * lags**2 + 3 * samples * a.inputs * unknowns))
        routes.append(Route("reduced", reduced))

    dense = shared.plus(work=unknowns**2 * (unknowns / 3 + a.side + forming), memory=8 * 4 * unknowns**2)
    routes.append(Route("dense", dense))

    if not samples:
        root_entries = (a.side**2 + 2 * unknowns) * unknowns
        root = shared.plus(work=root_entries * (2 * unknowns + 4 * a.side + forming), memory=8 * 6 * root_entries)
        routes.append(Route("square root", root))
    return affordable(routes, max_work=math.inf)  # the side has limited the time already
