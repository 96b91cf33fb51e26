"""R_{K,C}(w), the least cost of realising w with C channels (eq. 5)."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from numerics.arrays import Array, binary_scale
from numerics.backends import convolution_for
from numerics.convolution import Convolution
from numerics.narrow import algebra
from numerics.narrow.branch_and_bound import Convex, Limits, Proof, prove
from numerics.narrow.norm_search import NormSearch
from numerics.narrow.programs import Norm
from numerics.network import Network
from numerics.solver.bracket import Bracket

_RIDGE = 1e-10  # relative to the mean of S(G): it keeps the first guess at the multiplier finite
_STATIONARY = 1e-6  # how well a local search's network meets the optimality conditions, relative


def least_cost(w: Array, wide: Bracket[Array, Network], channels: int, limits: Limits) -> Bracket[Proof, Network]:
    """Bracket the cost of w, (R, *spatial), given the bracket for any width with its z and its network.

    Raises NotRealizable if no network is found.
    """
    architecture = wide.primal.architecture
    exact = algebra.solve(architecture, w, channels)
    if exact is not None:
        return Bracket(
            exact.lower, exact.upper, Proof(exact.tree, 1), Network._of(architecture, exact.conv, exact.linear)
        )

    scale = binary_scale(w)
    convolution = convolution_for(architecture)
    local = NormSearch(convolution, w / scale, wide.primal.conv, wide.upper / scale, channels)
    program = Norm.of(convolution, w / scale)
    related = algebra.kernel_space(architecture, w, channels)
    if related is not None:
        program.span = related.T
    a = program.variables(wide.dual)
    convex = Convex(wide.lower / scale, a, wide.upper / scale / 2, wide.primal.channels, start=a)
    lower, proof = prove(program, convex, local, limits)
    if related is not None and proof.tree is not None:
        proof = proof._replace(tree=replace(proof.tree, cross_relations=True))
    network = Network._of(architecture, local.conv * math.sqrt(scale), local.linear * math.sqrt(scale))
    return Bracket(lower * scale, local.upper * scale, proof, network)


def lagrange_multiplier(network: Network) -> Array:
    """Return the z with V = U B(z) and U = V B(z)^T, which holds at a local minimum of the cost for a fixed w."""
    convolution: Convolution = convolution_for(network.architecture)
    size = float(np.linalg.norm(network.conv / binary_scale(network.conv))) * binary_scale(network.conv)
    conv, linear = network.conv / size, network.linear / size
    w = convolution.predictor(conv, linear)

    def layers(z: Array) -> Array:
        signal = z.reshape(w.shape)
        return np.append(convolution.hidden(conv, signal), convolution.conv_gradient(signal, linear))

    def adjoint(both: Array) -> Array:
        dv, du = both[: linear.size].reshape(linear.shape), both[linear.size :].reshape(conv.shape)
        return convolution.predictor(np.concatenate([conv, du]), np.concatenate([dv, linear])).ravel()

    # The first equation decides z wherever S(G) is regular, and least squares on both decides the rest.
    guess = convolution.eliminate(conv, _RIDGE / w.size).solve(w)
    operator = LinearOperator((linear.size + conv.size, w.size), layers, adjoint, dtype=np.float64)
    z = lsqr(operator, np.append(linear, conv), atol=0, btol=_STATIONARY, iter_lim=10 * conv.size, x0=guess.ravel())[0]
    return np.reshape(z, w.shape)
