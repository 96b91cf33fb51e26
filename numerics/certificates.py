"""Writing certificates for `theory.check_certificate`, in the format of docs/norms.md.

The stated bounds are the floating-point ones, moved out by enough for the exact check to go through.
"""

import math
from typing import Any

import numpy as np

from numerics.arrays import Array, binary_scale
from numerics.network import Network
from theory.certificates.checker import rounding_allowance
from theory.certificates.format import FORMAT, VERSION, check_size


def norm_certificate(w: Array, network: Network, dual: Array, lower: float) -> dict[str, Any]:
    """Return the certificate for the norm of w, of shape (R, *spatial)."""
    scale = binary_scale(w)
    residual = np.linalg.norm((w / scale - network.predictor / scale).reshape(len(w), -1), axis=1).sum()
    upper = network.cost + 2 * math.sqrt(w[0].size) * float(residual) * scale
    problem = {"kind": "induced_norm", "predictor": w.tolist()}
    return _certificate(problem, network, dual, lower, upper * (1 + 2e-15 * math.sqrt(network.conv[0].size + 64)))


def margin_certificate(x: Array, y: Array, network: Network, weights: Array, lower: float) -> dict[str, Any]:
    """Return the certificate for the max-margin value of samples x, of shape (N, R, *spatial), with labels y."""
    samples, w = x.reshape(len(x), -1), network.predictor.ravel()
    # Margins and the dual point are sums that cancel, so their rounding is relative to the sizes of their terms.
    sizes = np.linalg.norm(samples / binary_scale(samples), axis=1) * (binary_scale(samples) * binary_scale(w))
    rounding = 4e-15 * sizes * float(np.linalg.norm(w / binary_scale(w)))
    upper = network.cost / float((y * (samples @ w) - rounding).min())
    lower *= 1 - float(rounding @ weights) / float(weights.sum())
    problem = {"kind": "max_margin", "samples": x.tolist(), "labels": y.astype(int).tolist()}
    return _certificate(problem, network, weights, lower, upper * (1 + 1e-14))


def _certificate(problem: dict[str, Any], network: Network, dual: Array, lower: float, upper: float) -> dict[str, Any]:
    kernel, shape = network.kernel_size, (network.conv.shape[1], *network.linear.shape[1:])
    check_size(shape, kernel)
    return {
        "format": FORMAT,
        "version": VERSION,
        "lower": lower * (1 - 2 * rounding_allowance(shape, kernel)),
        "upper": upper,
        "problem": {"kernel_size": list(kernel), **problem},
        "witnesses": {"dual": dual.tolist(), "conv": network.conv.tolist(), "linear": network.linear.tolist()},
    }
