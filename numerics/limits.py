"""What the structured solver needs for a problem, and where it refuses."""

import math
import numbers

from numerics.arrays import Shape
from numerics.lags import lag_shape

MAX_SIDE = 4096  # of the R K-square matrix; a step's time grows with its cube
MAX_BYTES = 8 * 2**30
MIN_TOL = 1e-12

# Up to this many unknowns, the dense Newton matrix costs less than the overhead of the FFTs in lag space.
_FEW_UNKNOWNS = 128


def checked_tolerance(tol: float) -> float:
    """Return `tol` as a float, if float64 can deliver it."""
    if not (isinstance(tol, numbers.Real) and MIN_TOL <= tol < 1):
        raise ValueError(f"tol={tol!r} must be a number from {MIN_TOL:g} up to, but not including, 1")
    return float(tol)


def memory(shape: Shape, kernel: Shape, *, in_lags: bool, samples: int = 0) -> int:
    """Estimate the peak bytes for predictors of shape (R, *spatial), counting the arrays that a step holds."""
    inputs, unknowns = shape[0], math.prod(shape)
    side, lags = inputs * math.prod(kernel), inputs**2 * math.prod(lag_shape(kernel, shape[1:]))
    newton = 3 * lags**2 + 3 * samples * inputs * unknowns if in_lags else 8 * unknowns**2
    return 8 * (24 * side**2 + newton + (20 + 16 * inputs + 5 * samples) * unknowns + 4 * samples**2)


def newton_routes(shape: Shape, kernel: Shape, samples: int = 0) -> list[bool]:
    """Return the values of `in_lags` to try in turn, or refuse a problem that is too large.

    The Fourier coordinates are the more accurate route, so where they fit they also stand behind the lags.
    """
    unknowns, side = math.prod(shape), shape[0] * math.prod(kernel)
    lags = shape[0] ** 2 * math.prod(lag_shape(kernel, shape[1:]))
    routes = [True, False] if unknowns > _FEW_UNKNOWNS and lags < 1.5 * unknowns else [False]
    needs = {in_lags: memory(shape, kernel, in_lags=in_lags, samples=samples) for in_lags in routes}
    if side > MAX_SIDE or min(needs.values()) > MAX_BYTES:
        raise ValueError(
            f"kernel_size={kernel} on {shape[0]} input channel(s) of shape {shape[1:]} has {side} weights a filter and "
            f"would need about {min(needs.values()) / 2**30:.3g} GiB of memory; the limits are {MAX_SIDE} weights and "
            f"{MAX_BYTES // 2**30} GiB. Use a smaller kernel or input, or a kernel of the input's full size"
        )
    return [in_lags for in_lags in routes if needs[in_lags] <= MAX_BYTES]
