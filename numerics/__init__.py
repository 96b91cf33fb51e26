"""Networks, induced norms and max-margin predictors in float64."""

from numerics.closed_forms import (
    NormBounds,
    full_kernel_norm,
    norm_bounds,
    patterned_norm,
    pointwise_norm,
    two_tap_norm,
)
from numerics.errors import InvalidInput, NegativeSpectrum, NotConverged, NotRealizable, NotSeparable
from numerics.factor.matrix import merge_channels
from numerics.factor.scalar import merge_kernels, spectral_factor
from numerics.margin import BaselineMargin, MaxMargin, fourier_l1_margin, l2_margin, max_margin
from numerics.network import Network
from numerics.norm import InducedNorm, induced_norm
from numerics.preprocessing import preprocess
from numerics.sdp import SdpSolution, solve_sdp, solve_sdp_dual

__all__ = [
    "BaselineMargin",
    "InducedNorm",
    "InvalidInput",
    "MaxMargin",
    "NegativeSpectrum",
    "Network",
    "NormBounds",
    "NotConverged",
    "NotRealizable",
    "NotSeparable",
    "SdpSolution",
    "fourier_l1_margin",
    "full_kernel_norm",
    "induced_norm",
    "l2_margin",
    "max_margin",
    "merge_channels",
    "merge_kernels",
    "norm_bounds",
    "patterned_norm",
    "pointwise_norm",
    "preprocess",
    "solve_sdp",
    "solve_sdp_dual",
    "spectral_factor",
    "two_tap_norm",
]
