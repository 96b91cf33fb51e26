"""The ways to take a step of the interior-point method, with what each costs in time and memory."""

import math
from typing import Literal, NamedTuple, TypeAlias

from numerics.banded.band import Band
from numerics.banded.constraint import PixelConstraint
from numerics.banded.newton_systems import doubled_grid
from numerics.circulant.constraints import PatchConstraint
from numerics.circulant.lags import Lags, lag_shape
from numerics.fourier import Frequencies
from numerics.patches import Patches
from theory.architecture import Architecture

# Newton's equation reduced to the lags or entries of T, formed in all R D unknowns, or factored by its square root.
Route: TypeAlias = Literal["reduced", "dense", "square root"]

MAX_BYTES = 8 * 2**30
MAX_WORK = 1e12  # operations in a step: up to a minute
_MAX_SIDE = 4096  # in frequencies the limit is this instead, where a step takes a few
_SECOND_WORK = 1.5e11  # the same for a second attempt, which rounding may stop too
_SQUARE_ROOT_WORK = 2e10  # and for a third

_FEW_UNKNOWNS = 128  # samples included: up to this many, the dense matrix costs less than the FFTs of lag space
_CONE_WORK = 60  # products of two matrices of side R K in a step, counting the eigenvalues, times two operations each
_COPY_WORK = 60  # operations of a matrix product that take as long as gathering one entry
_FFT_WORK = 300  # the same for one entry of one transform


class Step(NamedTuple):
    """The operations of one step, counted at the speed of a matrix product, and its bytes."""

    route: Route
    work: float
    memory: float


def affordable_steps(architecture: Architecture, samples: int = 0) -> list[Step]:
    """Return the routes that fit in time and memory, in the order in which to try them; there may be none.

    The first is the cheapest. The others are more accurate, and stand behind it while they remain affordable.
    """
    first, *others = (_circulant_steps if architecture.is_circulant else _banded_steps)(architecture, samples)
    if (
        architecture.side > _MAX_SIDE if architecture.is_circulant else first.work > MAX_WORK
    ) or first.memory > MAX_BYTES:
        return []
    limits = {"reduced": _SECOND_WORK, "dense": _SECOND_WORK, "square root": 0 if samples else _SQUARE_ROOT_WORK}
    return [first, *(step for step in others if step.work <= limits[step.route] and step.memory <= MAX_BYTES)]


def constraint_for(architecture: Architecture, *, in_lags: bool = False) -> PatchConstraint | PixelConstraint:
    """Return T(z) <= I, in Fourier coordinates if they diagonalise the convolution and otherwise in pixels."""
    if not architecture.is_circulant:
        return PixelConstraint(Patches(architecture))
    lags = Lags(Frequencies(architecture.spatial), architecture.kernel_size, architecture.inputs)
    return PatchConstraint(lags, in_lags=in_lags)


def constraints_for(architecture: Architecture, samples: int) -> list[PatchConstraint | PixelConstraint]:
    """Return the constraints to try in turn for a program in the weights of so many samples; none if none fits."""
    if architecture.is_circulant:
        return [
            constraint_for(architecture, in_lags=s.route == "reduced") for s in affordable_steps(architecture, samples)
        ]
    side, positions = architecture.side, math.prod(architecture.positions)
    work = _CONE_WORK * side**3 + samples * side * (4 * side + _COPY_WORK) * positions + (samples * side) ** 2 / 2
    memory = 8 * ((24 + samples) * side**2 + 8 * side * positions + 10 * samples * math.prod(architecture.shape))
    return [constraint_for(architecture)] if work <= MAX_WORK and memory <= MAX_BYTES else []


def _circulant_steps(a: Architecture, samples: int) -> list[Step]:
    unknowns, lags = math.prod(a.shape), a.inputs**2 * math.prod(lag_shape(a.kernel_size, a.spatial))
    work = _CONE_WORK * a.side**3 + _FFT_WORK * a.inputs**3 * unknowns
    memory = 8 * (24 * a.side**2 + (20 + 16 * a.inputs + 10 * samples) * unknowns + 8 * samples**2)
    reduced = Step("reduced", work + lags**3 / 2, memory + 8 * (4 * lags**2 + 3 * samples * a.inputs * unknowns))
    dense = Step("dense", work + unknowns**2 * (unknowns / 3 + a.side + 10 * _COPY_WORK), memory + 32 * unknowns**2)
    stacked = (a.side**2 + 2 * unknowns) * unknowns
    root = Step("square root", work + stacked * (2 * unknowns + 4 * a.side + 10 * _COPY_WORK), memory + 48 * stacked)
    in_lags = unknowns + samples > _FEW_UNKNOWNS and lags < 1.5 * unknowns
    return [reduced, dense, root] if in_lags else [dense, root]


def _banded_steps(a: Architecture, samples: int) -> list[Step]:
    band, unknowns, entries = Band(a), math.prod(a.shape), a.side * (a.side + 1) // 2
    patches = a.side * math.prod(a.positions)
    work = _CONE_WORK * a.side**3 + 20 * patches * (a.side + _COPY_WORK) + band.work
    memory = 8 * (24 * a.side**2 + 8 * patches) + band.memory
    jacobian = unknowns * entries * (4 * a.side / a.inputs + 4 * _COPY_WORK)
    reduced = Step(
        "reduced",
        work + jacobian + unknowns * entries * (3 * band.width + entries) + entries**3 / 3,
        memory + 8 * entries * (unknowns + 4 * entries),
    )
    grid = doubled_grid(a).size
    dense = Step(
        "dense",
        work + unknowns**2 * (unknowns / 3 + 6 * _COPY_WORK) + _FFT_WORK * (a.inputs + 1) * (a.inputs + 2) * grid,
        memory + 8 * (5 * unknowns**2 + (a.inputs + 6) * grid),
    )
    stacked = (entries + unknowns) * unknowns
    root = Step("square root", work + jacobian + 6 * stacked * unknowns, memory + 32 * stacked)
    return [*sorted((reduced, dense), key=lambda step: (step.memory > MAX_BYTES, step.work)), root]
