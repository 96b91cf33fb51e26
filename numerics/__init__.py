"""Networks, induced norms, and predictors learned with them, in float64."""

import contextlib
import importlib.util
from typing import TYPE_CHECKING, Any

from numerics.closed_forms import (
    NormBounds,
    full_kernel_norm,
    norm_bounds,
    patterned_norm,
    pointwise_norm,
    two_tap_norm,
)
from numerics.errors import NotRealizable, NotSeparable
from numerics.factor.matrix import merge_channels
from numerics.factor.scalar import merge_kernels, minimum_phase, spectral_factor
from numerics.fit import fit
from numerics.fit_results import Fit
from numerics.margin import BaselineMargin, MaxMargin, fourier_l1_margin, l2_margin, max_margin
from numerics.network import Network
from numerics.norm import InducedNorm, induced_norm
from numerics.operators import dual_norm, norm_expression, prox
from numerics.preprocessing import preprocess
from numerics.sdp import SdpSolution, solve_sdp, solve_sdp_dual
from theory.errors import InvalidInput, NegativeSpectrum, NotConverged

if TYPE_CHECKING:
    from numerics.estimators import InducedNormClassifier, InducedNormRegressor

__all__ = [
    "BaselineMargin",
    "Fit",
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
    "dual_norm",
    "fit",
    "fourier_l1_margin",
    "full_kernel_norm",
    "induced_norm",
    "l2_margin",
    "max_margin",
    "merge_channels",
    "merge_kernels",
    "minimum_phase",
    "norm_bounds",
    "norm_expression",
    "patterned_norm",
    "pointwise_norm",
    "preprocess",
    "prox",
    "solve_sdp",
    "solve_sdp_dual",
    "spectral_factor",
    "two_tap_norm",
]

with contextlib.suppress(ImportError):
    if importlib.util.find_spec("sklearn"):  # without it, `from numerics import *` must still work
        __all__ += ["InducedNormClassifier", "InducedNormRegressor"]


def __getattr__(name: str) -> Any:
    if name not in ("InducedNormClassifier", "InducedNormRegressor"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(importlib.import_module("numerics.estimators"), name)
    except ImportError as error:
        raise ImportError(f"{name} needs scikit-learn 1.6 or later: pip install 'convcost[sklearn]'") from error
