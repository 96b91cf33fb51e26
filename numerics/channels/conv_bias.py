"""Compression with a bias in the convolution, which takes one channel more than the predictor alone.

A rotation of the channels changes neither the function nor the cost, and one rotation puts the whole bias in the first
channel. The other channels are a network without one, which `compression` takes.
"""

import numpy as np

from numerics.channels.compression import compress
from numerics.channels.counts import channel_bound
from numerics.channels.weights import Weights, principal_channels
from numerics.mixtures import mixed, row_basis
from numerics.patches import Patches
from theory.architecture import Architecture


def compress_with_bias(architecture: Architecture, weights: Weights) -> Weights | None:
    """See `Network.compress`. Return None for a network that is narrow enough as it is."""
    patches = Patches(architecture)
    first, second, scale = weights.unit()
    unit = weights.with_flat(first, second)
    basis = row_basis(patches.predictor(unit.conv, unit.linear))
    enough = channel_bound(len(basis), architecture) + 1
    if len(first) <= min(enough, patches.positions):
        return None

    # Keeping the kernels to w's own mixtures of the inputs leaves the other channels a predictor of no higher rank.
    first, _ = unit._replace(conv=mixed(basis.T, mixed(basis, unit.conv))).flat()
    first, second = principal_channels(first, second)
    if len(first) > enough:
        rotation = np.linalg.qr(first[:, -1:], mode="complete")[0].T
        conv, conv_bias, linear = weights.with_flat(rotation @ first, rotation @ second)
        other_conv, other_linear = compress(architecture, conv[1:], linear[1:]) or (conv[1:], linear[1:])
        only_first = np.append(conv_bias[0], np.zeros(len(other_conv)))
        joined = Weights(np.concatenate([conv[:1], other_conv]), only_first, np.concatenate([linear[:1], other_linear]))
        first, second = joined.flat()
    return weights.with_flat(first * scale, second * scale)
