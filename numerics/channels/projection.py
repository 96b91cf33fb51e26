"""Moving both layers of a network until it realises a predictor."""

import numpy as np

from numerics.arrays import Array
from numerics.mixtures import row_lengths
from numerics.patches import Patches
from numerics.solver.gauss_newton import Linearisation, gauss_newton


def projected(patches: Patches, conv: Array, linear: Array, w: Array) -> tuple[Array, Array]:
    """Return a nearby network that realises w, or the closest to that which Gauss-Newton steps reach.

    Each input channel is measured in its own units, so a faint one is realised as accurately as a strong one.
    """
    lengths = row_lengths(w).reshape(-1, *[1] * (w.ndim - 1))
    kernel_units = np.sqrt(lengths)

    def layers(x: Array) -> tuple[Array, Array]:
        return x[: conv.size].reshape(conv.shape) * kernel_units, x[conv.size :].reshape(linear.shape)

    def linearise(x: Array) -> Linearisation:
        u, v = layers(x)

        def forward(step: Array) -> Array:
            du, dv = layers(step)
            change = patches.predictor(np.concatenate([du, u]), np.concatenate([v, dv]))
            return (change / lengths).ravel()

        def adjoint(residual: Array) -> Array:
            z = residual.reshape(w.shape) / lengths
            return np.append(patches.conv_gradient(z, v) * kernel_units, patches.hidden(u, z))

        missed = (w - patches.predictor(u, v)) / lengths
        return Linearisation(missed.ravel(), forward, adjoint)

    x, _ = gauss_newton(linearise, np.append(conv / kernel_units, linear))
    return layers(x)
