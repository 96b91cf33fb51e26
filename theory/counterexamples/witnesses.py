"""The stored witnesses of the 2-D refutations: optimal networks and dual points for two images, with 2x2 kernels.

Nothing here is trusted: `Separation.least_cost` checks each network, dual point and proof as it uses them.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sympy import sqrt

from theory.counterexamples.inequalities import Expr, InvalidProof, require
from theory.counterexamples.one_channel import (
    CROSS,
    LATTICE,
    KernelBound,
    cross_bound,
    lattice_bound,
    prove_lower_bound,
)
from theory.counterexamples.radicals import Exact, ExactNetwork, dual_bound, exact, same

KERNEL_SIZE = (2, 2)
ROOT3 = sqrt(3)

CROSS_ONE_CHANNEL = ExactNetwork.of(
    (
        [[2 + ROOT3, 0], [0, 1]],
        exact([[0, 6 - 2 * ROOT3, 3 - 2 * ROOT3], [6 - 2 * ROOT3, 0, ROOT3], [3 - 2 * ROOT3, ROOT3, 0]]) / 3,
    )
)
CROSS_TWO_CHANNELS = ExactNetwork.of(
    ([[1, 1], [1, 1]], exact([[7, 7, 4], [7, 7, 4], [4, 4, -8]]) / 12),
    ([[1, -1], [-1, 1]], exact([[-7, 7, 0], [7, -7, 0], [0, 0, 0]]) / 12),
)
CROSS_DUAL = exact([[-2, 4, -2], [4, 1, 4], [-2, 4, -2]]) / 3

LATTICE_ONE_CHANNEL = ExactNetwork.of(
    (
        [[ROOT3 + 1, 0], [0, ROOT3 - 1]],
        exact([[1, -1, -1, 1], [-1, -1, 1, 1], [-1, 1, 1, -1], [1, 1, -1, -1]])
        + exact([[5, 1, 3, -1], [-1, 5, 1, 3], [3, -1, 5, 1], [1, 3, -1, 5]]) / ROOT3,
    )
)
LATTICE_TWO_CHANNELS = ExactNetwork.of(
    ([[1, 0], [0, 1]], [[3, 1, 1, -1], [-1, 3, 1, 1], [1, -1, 3, 1], [1, 1, -1, 3]]),
    ([[0, 1], [1, 0]], [[-1, 1, 1, 3], [1, 1, 3, -1], [1, 3, -1, 1], [3, -1, 1, 1]]),
)
LATTICE_DUAL = exact([[4, 0, 0, 0], [-2, 2, 2, 2], [0, 0, 4, 0], [2, 2, -2, 2]]) / sqrt(6)


@dataclass(frozen=True)
class Separation:
    """An image with all that fixes its induced regulariser, for a 2x2 kernel and any number of channels."""

    image: Exact
    one_channel: ExactNetwork
    kernel_bound: KernelBound
    two_channels: ExactNetwork
    dual: Exact

    def least_cost(self, channels: int) -> Expr:
        """Prove and return R_{K,C}(image): the cost of a stored network, which a lower bound meets."""
        if channels == 1:
            cost = self.one_channel.upper_bound([self.image], KERNEL_SIZE, 1)
            return prove_lower_bound(tuple(map(tuple, self.image)), self.kernel_bound, cost)
        cost = self.two_channels.upper_bound([self.image], KERNEL_SIZE, channels)
        require(same(cost, dual_bound([self.dual], [self.image], KERNEL_SIZE)), "two channels cost the dual bound")
        return cost

    @property
    def sdp(self) -> Expr:
        """The SDP's value, which lies between the dual bound and the cost of any network."""
        return self.least_cost(2)

    def tiled(self, copies: int) -> "Separation":
        """The witness for the image repeated `copies` times along each axis, as in the proof of Lemma 17(a)."""

        def tile(array: Exact) -> Exact:
            return np.tile(array, (copies, copies))

        one, two = (ExactNetwork(n.conv * copies, tile(n.linear)) for n in (self.one_channel, self.two_channels))
        return replace(self, image=tile(self.image), one_channel=one, two_channels=two, dual=tile(self.dual))


SEPARATIONS = (
    Separation(exact(CROSS), CROSS_ONE_CHANNEL, cross_bound, CROSS_TWO_CHANNELS, CROSS_DUAL),
    Separation(exact(LATTICE), LATTICE_ONE_CHANNEL, lattice_bound, LATTICE_TWO_CHANNELS, LATTICE_DUAL),
)


def separation(image: Any, kernel_size: tuple[int, int] = KERNEL_SIZE) -> Separation:
    """Return what is stored for an image and a kernel size."""
    if kernel_size != KERNEL_SIZE:
        raise InvalidProof(f"no proof is stored for the kernel size {kernel_size}")
    for stored in SEPARATIONS:
        if stored.image.tolist() == np.asarray(image).tolist():
            return stored
    raise InvalidProof(f"no proof is stored for the image {np.asarray(image).tolist()}")
