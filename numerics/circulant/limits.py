"""What the structured solver needs for a problem, and where it refuses."""

import math
from typing import Literal, TypeAlias

from numerics.arrays import Shape
from numerics.circulant.lags import lag_shape
from numerics.solution import checked_tolerance as checked_tolerance
from theory.certificates.format import MAX_SIDE
from theory.errors import InvalidInput

Route: TypeAlias = Literal["lags", "frequencies", "square root"]

MAX_BYTES = 8 * 2**30

# Up to this many unknowns, the dense Newton matrix costs less than the overhead of the FFTs in lag space.
_FEW_UNKNOWNS = 128
# Past this many, a second attempt with the dense matrix would take many minutes.
_MANY_UNKNOWNS = 6000
_SQUARE_ROOT_ENTRIES = 2**24


def newton_routes(shape: Shape, kernel: Shape, samples: int = 0) -> list[Route]:
    """Return the ways to solve Newton's equation for predictors (R, *spatial), in the order in which to try them.

    The first is the cheapest. The others are more accurate, and stand behind it while they remain affordable. Raises
    ValueError past the size limits, with the memory that the arrays of one step would take.
    """
    inputs, unknowns = shape[0], math.prod(shape)
    side, lags = inputs * math.prod(kernel), inputs**2 * math.prod(lag_shape(kernel, shape[1:]))
    in_lags = unknowns > _FEW_UNKNOWNS and lags < 1.5 * unknowns
    newton = 4 * lags**2 + 3 * samples * inputs * unknowns if in_lags else 4 * unknowns**2
    memory = 8 * (24 * side**2 + newton + (20 + 16 * inputs + 10 * samples) * unknowns + 8 * samples**2)
    if side > MAX_SIDE or memory > MAX_BYTES:
        raise InvalidInput(
            f"kernel_size={kernel} on {inputs} input channel(s) of shape {shape[1:]} has {side} weights a filter and "
            f"would need about {memory / 2**30:.3g} GiB of memory; the limits are {MAX_SIDE} weights and "
            f"{MAX_BYTES // 2**30} GiB. Use a smaller kernel or input, or a kernel of the input's full size"
        )
    affordable: dict[Route, bool] = {
        "lags": in_lags,
        "frequencies": not in_lags or unknowns <= _MANY_UNKNOWNS,
        "square root": not samples and (side**2 + 2 * unknowns) * unknowns <= _SQUARE_ROOT_ENTRIES,
    }
    return [route for route, fits in affordable.items() if fits]
