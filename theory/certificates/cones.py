"""Proving sum_c |P(z)^T u_c|^2 <= t |u|^2 for the kernels u = (u_1, ..., u_C) in one cone.

Add terms that are not negative in the cone, and prove the inequality for every u. There are two kinds of term.

Products: m <g, u> <h, u> >= 0, where m >= 0 and g and h are rows of the cone.

Cross relations, with one channel: a predictor with rows w_r = u_r * v has w_r * u_s = w_s * u_r. Let u^T Q u add up the
squared differences over r < s. A network within a distance d of w has u^T Q u <= K d^2 |u|^2, by Lagrange's identity at
each frequency. By Cauchy-Schwarz for the form Q, (u^T Y Q u)^2 <= tr(Y Q Y^T) |u|^2 u^T Q u for any Y. So
the term 2 (sqrt(K tr(Y Q Y^T)) d |u|^2 - u^T Y Q u) is not negative.
"""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from theory.architecture import Architecture
from theory.arithmetic.dyadic import Dyadic, Integers, matrix_product, root_above, squared_norm
from theory.certificates.dominance import dominates_form
from theory.certificates.patches import check_size, filter_gram, pool_denominator
from theory.certificates.problem import Certificate, Floats, InvalidCertificate, Leaf
from theory.errors import InvalidInput


def dominates_on_cone(t: Fraction, certificate: Certificate, leaf: Leaf, z: Dyadic, last_row: Integers | None) -> bool:
    """Say whether the inequality was proved. The leaf's terms are in the units of P P^T / D."""
    net, free = certificate.problem.layer, free_weights(certificate)
    identity = np.eye(len(free) // certificate.problem.channel_weights, dtype=object)
    unit = (z.unit / pool_denominator(net)) ** 2 / net.pixels
    form, t = Dyadic(np.kron(identity, filter_gram(net, z.integers, last_row)), unit), t / net.pixels
    if leaf.products:
        first, second, multipliers = (np.array(column) for column in zip(*leaf.products, strict=True))
        exact = Dyadic.of(multipliers)
        form += _plus_transpose(matrix_product(first.T * exact.integers, second), exact.unit)
    if leaf.relation_multiplier is not None:
        term, allowance = _relation_term(certificate, leaf.relation_multiplier)
        form, t = form + -term, t - allowance
    return dominates_form(t / form.unit, form.integers[np.ix_(free, free)])


def free_weights(certificate: Certificate) -> NDArray[np.bool_]:
    """Return a mask of the entries of u that the rotation of the channels leaves nonzero."""
    problem = certificate.problem
    assert problem.channels is not None
    free = np.ones((problem.channels, problem.channel_weights), dtype=bool)
    for channel, row in enumerate(free):
        row[list(certificate.pivots[:channel])] = False
    return free.ravel()


def relation_windows(net: Architecture) -> Architecture | None:
    """Return the convolution whose positions are those where w * u is known, or None if there are none.

    Under padding a network's u * v is cut off, so it is unknown there. Beyond an end with no padding it is zero.
    """
    if net.padding == "circular":
        return replace(net, stride=(1,) * len(net.spatial), pool=None)
    zeros = [[0 if count else reach for count in pair] for pair, reach in zip(net.zeros, net.reach, strict=True)]
    try:
        windows = Architecture.of(net.shape, net.kernel_size, zeros, 1, net.dilation)
    except InvalidInput:
        return None
    return windows


def _relation_term(certificate: Certificate, multiplier: Floats) -> tuple[Dyadic, Fraction]:
    """Return Y Q + Q Y^T, and a bound on its value at any unit kernel of a feasible network."""
    net, w, y = certificate.problem.layer, certificate.targets, Dyadic.of(multiplier)
    windows, taps = relation_windows(net), math.prod(net.kernel_size)
    if windows is None:
        raise InvalidCertificate("this architecture has no cross relations")
    try:
        check_size(windows)
    except InvalidInput as error:
        raise InvalidCertificate(f"for the cross relations, {error}") from None
    # gram[r, k, s, l] = <w_r delayed by tap k, w_s delayed by tap l>. Patches advance, so their taps are reversed.
    gram = filter_gram(windows, w.integers).reshape(net.inputs, taps, net.inputs, taps)[:, ::-1, :, ::-1]
    q = np.kron(np.eye(net.inputs, dtype=object), np.trace(gram, axis1=0, axis2=2))
    q -= gram.swapaxes(0, 2).reshape(net.side, net.side)
    # Y is stored times |w|^2, so that it does not depend on the scale of w.
    unit = y.unit / (squared_norm(w.integers) or 1)
    product = matrix_product(y.integers, q)
    size = root_above(Fraction(taps * (product * y.integers).sum())) * unit / w.unit
    return _plus_transpose(product, unit), 2 * size * Fraction(certificate.problem.tolerance)


def _plus_transpose(matrix: Integers, unit: Fraction) -> Dyadic:
    return Dyadic(matrix + matrix.T, unit)
