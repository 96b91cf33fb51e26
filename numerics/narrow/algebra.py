"""The norm with one channel, where almost no kernel realises the predictor and so a search would find none.

With several rows, the kernel must meet the cross relations w_r * u_s = w_s * u_r, which usually leave one kernel or
none. For a signal under "valid" padding, it must be one of the real factors of w's polynomial.

The first is decided to rounding, as a predictor that one channel made has been rounded since. The second is exact.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from numerics.arrays import Array, binary_scale
from numerics.certificates import Leaf, Tree
from numerics.channels.relations import cross_relations
from numerics.errors import NotRealizable
from theory.architecture import Architecture
from theory.certificates.factors import cheapest_factor, is_polynomial_product
from theory.certificates.patches import patch_matrix
from theory.certificates.problem import InvalidCertificate, Problem

_REALISED = 1e-9  # the relative distance within which a network counts as realising w
_MOST_ITERATIONS = 5000  # of LSQR


@dataclass(frozen=True, eq=False)
class Exact:
    """A bracket on the norm, a balanced network, (1, R, *kernel) and (1, *positions), and the lower end's proof."""

    lower: float
    upper: float
    conv: Array
    linear: Array
    tree: Tree


def solve(net: Architecture, w: Array, channels: int) -> Exact | None:
    """Return the norm of w, (R, *spatial), or None if algebra does not settle it, or raise NotRealizable."""
    if channels != 1 or net.pool is not None or not w.any():
        return None
    if is_polynomial_product(net):
        return _by_factors(net, w)
    basis = kernel_space(net, w, channels)
    if basis is None or basis.shape[1] > 1:
        return None
    return _with_kernel(net, w, basis[:, 0])


def kernel_space(net: Architecture, w: Array, channels: int) -> Array | None:
    """Return an orthonormal basis, (R K, d), of the kernels that meet the cross relations, or None if all may.

    Raise NotRealizable if none does.
    """
    relations = cross_relations(net, w) if channels == 1 and net.pool is None and w.any() else None
    if relations is None or relations.null_space.shape[1] == net.side:
        return None
    if not relations.null_space.size:
        raise NotRealizable(
            "no network with one channel realises this predictor: its input channels are not one signal convolved with "
            f"kernels of this size. It would have to change by about {relations.distance:.0e} of its length, or more. "
            "Allow more channels"
        )
    return relations.null_space


def _by_factors(net: Architecture, w: Array) -> Exact | None:
    try:
        factor = cheapest_factor(Problem("induced_norm", net, w, channels=1))
    except InvalidCertificate:  # there are too many factors to list
        return None
    if factor is None:
        raise NotRealizable(
            'no network with one channel realises this predictor: with "valid" padding the kernel is a factor of its '
            f"polynomial, which has no real factor of degree {net.side - 1}. Two channels always suffice"
        )
    upper = float(factor.upper)
    sign = np.sign(np.convolve(factor.kernel, factor.cofactor) @ (w[0] / binary_scale(w)))
    size = math.sqrt(upper / 2)
    tree = Tree(Leaf(np.zeros_like(w)), by_factors=True)
    return Exact(
        float(factor.lower), upper, size * factor.kernel[None, None], sign * size * factor.cofactor[None], tree
    )


def _with_kernel(net: Architecture, w: Array, kernel: Array) -> Exact | None:
    """Return the cost 2 |v| of the shortest v with A v = w, for a unit kernel. The z with A^T z = v / |v| proves it."""
    scale, matrix = binary_scale(w), _convolution_matrix(net, kernel)
    target = w.ravel() / scale
    linear = _least_squares(matrix, target)
    z = None if linear is None else _least_squares(matrix.T, linear)
    if linear is None or z is None:
        return None
    if np.linalg.norm(matrix @ linear - target) > _REALISED * np.linalg.norm(target):
        raise NotRealizable(
            "no network with one channel realises this predictor: its input channels fix the kernel, and no linear "
            "layer fits that kernel. Allow more channels"
        )
    z /= np.linalg.norm(matrix.T @ z)
    length = float(np.linalg.norm(linear))
    size = math.sqrt(length) * math.sqrt(scale)
    return Exact(
        lower=2 * min(length, float(z @ target)) * scale,
        upper=2 * length * scale,
        conv=size * kernel.reshape(1, net.inputs, *net.kernel_size),
        linear=size / length * linear.reshape(1, *net.positions),
        tree=Tree(Leaf(z.reshape(w.shape)), cross_relations=True),
    )


def _convolution_matrix(net: Architecture, kernel: Array) -> scipy.sparse.csr_array:
    """Return the matrix A that takes a linear layer to the flat predictor."""
    count = math.prod(net.shape)
    pixels = patch_matrix(net, np.arange(1, count + 1).reshape(net.shape))  # counted from 1, so that 0 is the padding
    weights, positions = np.nonzero(pixels)
    entries = kernel[weights] / math.sqrt(net.pixels)
    return scipy.sparse.csr_array((entries, (pixels[weights, positions] - 1, positions)), (count, pixels.shape[1]))


def _least_squares(matrix: scipy.sparse.csr_array | scipy.sparse.csc_array, target: Array) -> Array | None:
    """Return the shortest minimiser of |matrix x - target|, or None if it is not reached."""
    solution, _, iterations, *_ = scipy.sparse.linalg.lsqr(
        matrix, target, atol=1e-15, btol=1e-15, conlim=0, iter_lim=_MOST_ITERATIONS
    )
    return solution if iterations < _MOST_ITERATIONS else None
