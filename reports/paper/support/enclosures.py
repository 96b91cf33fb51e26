"""Proved enclosures of the SDP's value and of R_{K,C}, for a predictor of shape (R, *spatial), or (D,) if R = 1.

The solver only proposes witnesses. The lower end is proved by the certificate checker, and holds for every C. The upper
end for a given C is the cost of a rational network with no more channels that realises w exactly. A construction that
fails raises NotConverged, and so leaves its input undecided: it does not show that no such network exists.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from numerics.arrays import Array
from numerics.norm import InducedNorm, induced_norm
from reports import Comparison, at_most, cached, equal
from reports.checking.comparisons import ball
from reports.checking.model import retries
from reports.paper.support.constructions import few_channels, full_kernel_channel
from theory import NotConverged, check_certificate
from theory.architecture import Architecture, KernelSize, kernel_shape
from theory.arithmetic import ball_arrays as balls
from theory.counterexamples.channel_counts import channels_needed
from theory.networks import RationalNetwork

_TOLERANCES = (1e-6, 1e-7, 1e-8)  # at first a tenth of the width that is allowed, and less with each retry


def solver_tolerance() -> float:
    """Return the gap to ask of a solver, for the input that is being checked."""
    return _TOLERANCES[retries.get()]


@cached
def solved(w: Array, kernel_size: KernelSize, **geometry: Any) -> InducedNorm:
    """Return the solver's answer, which is not trusted. `geometry` is the padding and stride."""
    return induced_norm(np.atleast_2d(w), kernel_size, channel_axis=0, tol=solver_tolerance(), **geometry)


@cached
def sdp_value(w: Array, kernel_size: KernelSize, **geometry: Any) -> arb:
    """Enclose the SDP's value (eqs. 9 and 23), to about 1e-6 of it."""
    enclosure, target = check_certificate(solved(w, kernel_size, **geometry).certificate()), np.atleast_2d(w)
    problem, asked = enclosure.problem, ("induced_norm", Architecture.of(target.shape, kernel_size, **geometry))
    if (problem.kind, problem.architecture) != asked or not np.array_equal(problem.data, target):
        raise ValueError(f"the certificate is for another problem: {problem}")
    return ball(enclosure)


@cached
def regulariser(w: Array, kernel_size: KernelSize, channels: int = 1) -> arb:
    """Enclose R_{K,C}(w) for every C >= `channels` at once.

    The construction has rank(W) prod(K) / max(K) channels, or 1 in 1-D with K = D.
    """
    target, found = np.atleast_2d(w), solved(w, kernel_size).network()
    if channels == 1 < len(target) and found.conv.shape[1:] == target.shape and target.ndim == 2:
        return attained(w, kernel_size, lambda: full_kernel_channel(target, found.linear), channels)
    return attained(w, kernel_size, lambda: few_channels(target, found.conv), channels)


def attained(w: Array, kernel_size: KernelSize, construct: Callable[[], RationalNetwork], channels: int) -> arb:
    """Enclose R_{K,C}(w) for every C >= `channels` between the SDP and a network, once that is seen to qualify."""
    target = np.atleast_2d(w)
    kernel = kernel_shape(kernel_size, target.shape[1:])
    try:
        network = construct()
    except ZeroDivisionError:
        raise NotConverged("the rounded kernels have a singular spectrum, and give no network for w") from None
    if network.channels > channels or network.conv.shape[2:] != kernel or not network.realises(target):
        raise NotConverged(f"no network for w was built with kernel {kernel} and at most {channels} channels")
    lower, cost = sdp_value(w, kernel_size).lower(), network.cost
    if cost < lower:
        raise ValueError(f"a network costs {cost}, which is less than the certified lower bound {lower}")
    return lower.union(cost)


def attains_the_sdp(
    w: Array, kernel_size: KernelSize, channels: int, least: Callable[..., arb] = regulariser, **geometry: Any
) -> Comparison:
    """Decide whether R_{K,C}(w), as `least` encloses it, is the SDP's value. Only an exact argument can say no."""
    target = np.atleast_2d(w)
    needed = channels_needed(target, Architecture.of(target.shape, kernel_size, **geometry))
    if needed > channels:
        return at_most(needed, channels, "the channels that every network at the SDP's cost has, against C")
    value = least(w, kernel_size, channels, **geometry)
    return equal(value, sdp_value(w, kernel_size, **geometry), f"the least cost with C = {channels} is the SDP's value")


def image_spectrum(w: Array) -> balls.Balls:
    """Enclose the unitary DFT of the last two axes."""
    return balls.dft(balls.dft(w).swapaxes(-1, -2)).swapaxes(-1, -2)


def sqrt_ratio(numerator: int, denominator: int = 1) -> arb:
    """Enclose sqrt(numerator / denominator)."""
    return ball(Fraction(numerator, denominator)).sqrt()
