"""Proved enclosures of the SDP's value and of R_{K,C}, for a predictor of shape (R, *spatial), or (D,) if R = 1.

The solver only proposes witnesses. The lower end is proved by the certificate checker, and holds for every C. The upper
end for a given C is the cost of a rational network with no more channels that realises w exactly.
"""

import numpy as np
from flint import arb

from numerics.arrays import Array, KernelSize, kernel_shape
from numerics.norm import InducedNorm, induced_norm
from reports.checking.comparisons import ball
from reports.checking.model import cached
from reports.paper.support.rational_networks import RationalNetwork, few_channels, full_kernel_channel
from theory import check_certificate


@cached
def solved(w: Array, kernel_size: KernelSize) -> InducedNorm:
    """Return the solver's answer, which is not trusted."""
    return induced_norm(np.atleast_2d(w), kernel_size, channel_axis=0)


@cached
def sdp_value(w: Array, kernel_size: KernelSize) -> arb:
    """Enclose the SDP's value (eqs. 9 and 23), to about 1e-6 of it."""
    enclosure, target = check_certificate(solved(w, kernel_size).certificate()), np.atleast_2d(w)
    problem = enclosure.problem
    asked = ("induced_norm", target.shape, kernel_shape(kernel_size, target.shape[1:]))
    if (problem.kind, problem.shape, problem.kernel_size) != asked or not np.array_equal(problem.data, target):
        raise ValueError(f"the certificate is for another problem: {problem}")
    return ball(enclosure)


@cached
def regulariser(w: Array, kernel_size: KernelSize, channels: int = 1) -> arb:
    """Enclose R_{K,C}(w) for every C >= `channels` at once.

    `channels` must be a number that is known to attain the SDP: rank(W) prod(K) / max(K), or 1 in 1-D with K = D.
    """
    target, found = np.atleast_2d(w), solved(w, kernel_size).network()
    if channels == 1 < len(target) and found.conv.shape[1:] == target.shape and target.ndim == 2:
        return attained(w, kernel_size, full_kernel_channel(target, found.linear), channels)
    return attained(w, kernel_size, few_channels(target, found.conv), channels)


def attained(w: Array, kernel_size: KernelSize, network: RationalNetwork, channels: int) -> arb:
    """Enclose R_{K,C}(w) for every C >= `channels` between the SDP and `network`, after checking that it qualifies."""
    target = np.atleast_2d(w)
    kernel = kernel_shape(kernel_size, target.shape[1:])
    if network.channels > channels or network.conv.shape[2:] != kernel or not network.realises(target):
        raise ValueError(f"this is not a network for w with kernel {kernel} and at most {channels} channels")
    lower, cost = sdp_value(w, kernel_size).lower(), network.cost
    if cost < lower:
        raise ValueError(f"a network costs {cost}, which is less than the certified lower bound {lower}")
    return lower.union(cost)
