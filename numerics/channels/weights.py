"""The layers of a network with a bias in its convolution, and the orthogonal channels that give the same product."""

from typing import NamedTuple, Self

import numpy as np

from numerics.arrays import Array, balanced, binary_scale


class Weights(NamedTuple):
    """`conv` (C, R, *kernel), `conv_bias` (C,) and `linear` (C, *positions), for an architecture with one output.

    The bias is one more weight of each kernel. So the network's function depends only on X = [U, beta]^T V.
    """

    conv: Array
    conv_bias: Array
    linear: Array

    def flat(self) -> tuple[Array, Array]:
        """Return [U, beta] and V, with a row for each channel."""
        channels = len(self.conv)
        return np.column_stack([self.conv.reshape(channels, -1), self.conv_bias]), self.linear.reshape(channels, -1)

    def with_flat(self, first: Array, second: Array) -> Self:
        """Undo `flat`, for any number of channels."""
        conv = first[:, :-1].reshape(-1, *self.conv.shape[1:])
        return type(self)(conv, first[:, -1], second.reshape(-1, *self.linear.shape[1:]))

    def unit(self) -> tuple[Array, Array, float]:
        """Return `flat` with its channels balanced and of a size near 1, and the factor that each layer has lost."""
        first, second = balanced(*self.flat())
        scale = binary_scale(first)
        return first / scale, second / scale, scale


def principal_channels(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the SVD of first^T second as balanced layers, strongest channel first. No other factors cost less.

    Each column of `first` is only ever mixed with itself, so a faint one stays accurate.
    """
    basis, triangle = np.linalg.qr(second.T)
    mixed = triangle @ first
    rotation = np.linalg.svd(mixed, full_matrices=False)[0].T
    return balanced(rotation @ mixed, rotation @ basis.T)
