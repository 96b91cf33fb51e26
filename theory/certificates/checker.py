"""Checking a certificate in exact arithmetic.

Write u * v for circular convolution without the paper's 1/sqrt(D). The norm of w is the least 2 sqrt(D) |U| |V| over
networks with sum_c U_c * V_c = w. Two facts bound it.

Above: a network that gives w - e bounds the norm by 2 sqrt(D) (|U| |V| + sum_r |e_r|), as one further channel with a
single tap realises each row e_r of the residual.

Below: let P be the D x RK matrix of the patches of any z. Then <z, w> = sum_c <V_c, P U_c> <= |P| |U| |V| for every
network that realises w, so P^T P <= t I makes the norm at least 2 sqrt(D) <z, w> / sqrt(t).

For the max-margin value, the network is divided by its least margin, and z = sum_n alpha_n y_n x_n with alpha >= 0,
so that <z, w> >= sum alpha for every w with margins of at least 1.

Floating point only suggests the factors in `_dominates`. Every decision is made in integers and fractions.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from theory.arithmetic.dyadic import (
    Dyadic,
    Integers,
    convolutions,
    correlations,
    matrix_product,
    root_above,
    squared_norm,
)
from theory.certificates.format import Certificate, Floats, InvalidCertificate, Problem, read_certificate

_BITS = 60  # after the binary point, in a rounded factor


@dataclass(frozen=True, repr=False)
class Enclosure:
    """lower <= the value of `problem` <= upper, proved. The value is that of the SDP: any number of channels."""

    lower: Fraction
    upper: Fraction
    problem: Problem

    def __repr__(self) -> str:
        return f"Enclosure({float(self.lower)!r} <= {self.problem} <= {float(self.upper)!r})"


def check_certificate(mapping: Mapping[str, Any]) -> Enclosure:
    """Prove the bounds that a certificate states, or raise InvalidCertificate."""
    certificate = read_certificate(mapping)
    problem, lower, upper = certificate.problem, Fraction(certificate.lower), Fraction(certificate.upper)
    labels = problem.labels
    z, inner_product, cost = _norm_bounds(certificate) if labels is None else _margin_bounds(certificate, labels)
    if cost > upper:
        raise InvalidCertificate("the network costs more than the stated upper bound")
    if lower > 0:
        t = 4 * math.prod(problem.shape[1:]) * (inner_product / lower) ** 2
        if not (inner_product > 0 and _dominates(t, z, problem.kernel_size)):
            raise InvalidCertificate("the dual witness does not prove the stated lower bound")
    return Enclosure(lower, upper, problem)


def _network(certificate: Certificate) -> tuple[Dyadic, Fraction]:
    """Return sum_c U_c * V_c, of shape (R, *spatial), and an upper bound on 2 sqrt(D) |U| |V|.

    The stored weights have the paper's scaling. Any rational near 1/sqrt(D) serves to undo it, as it scales both.
    """
    conv, linear = Dyadic.of(certificate.conv), Dyadic.of(certificate.linear)
    pixels = linear.integers[0].size
    unit = conv.unit * linear.unit * root_above(Fraction(1, pixels))
    cost = 2 * unit * root_above(Fraction(pixels * squared_norm(conv.integers) * squared_norm(linear.integers)))
    return Dyadic(convolutions(conv.integers, linear.integers[:, None])[:, 0], unit), cost


def _norm_bounds(certificate: Certificate) -> tuple[Integers, Fraction, Fraction]:
    """Return z, <z, w> and an upper bound on the norm of w."""
    w, z = Dyadic.of(certificate.problem.data), Dyadic.of(certificate.dual).integers
    realised, cost = _network(certificate)
    ratio = w.unit / realised.unit
    for row in w.integers * ratio.numerator - realised.integers * ratio.denominator:
        cost += 2 * root_above(Fraction(row.size * squared_norm(row))) * realised.unit / ratio.denominator
    return z, (z * w.integers).sum() * w.unit, cost


def _margin_bounds(certificate: Certificate, labels: Floats) -> tuple[Integers, Fraction, Fraction]:
    """Return z, a lower bound on <z, w> for all w with margins of at least 1, and an upper bound on the value."""
    problem = certificate.problem
    x = Dyadic.of(problem.data.reshape(len(labels), -1) * labels[:, None])
    realised, cost = _network(certificate)
    margin = matrix_product(x.integers, realised.integers.reshape(-1, 1)).min() * x.unit * realised.unit
    if margin <= 0:
        raise InvalidCertificate("the network does not separate the samples")
    alpha = Dyadic.of(certificate.dual).integers
    if alpha.min() < 0:
        raise InvalidCertificate("a sample has a negative dual weight")
    return matrix_product(alpha[None], x.integers).reshape(problem.shape), alpha.sum() / x.unit, cost / margin


def _dominates(t: Fraction, z: Integers, kernel: tuple[int, ...]) -> bool:
    """Say whether t I - P^T P was shown positive semidefinite, as a square plus a diagonally dominant remainder."""
    spatial, allowance = z.shape[1:], rounding_allowance(z.shape, kernel)
    if kernel == spatial:  # P P^T is then circulant, has the same norm, and is known by its first row
        gram = np.sum([correlations(row[None])[0, 0] for row in z], axis=0)
        identity = (np.arange(gram.size) == 0).reshape(spatial)
    else:
        taps = np.indices(kernel).reshape(len(kernel), -1)
        lags = np.ravel_multi_index(tuple(taps[:, :, None] - taps[:, None, :]), spatial, mode="wrap")
        blocks = correlations(z).reshape(len(z), len(z), -1)[:, :, lags]
        gram = blocks.swapaxes(1, 2).reshape(len(z) * len(lags), -1)
        identity = np.eye(len(gram), dtype=bool)
    if np.abs(gram).max() > t:
        return False
    # Rounding t down only makes the claim stronger. It is done after scaling, so that it loses nothing that matters.
    whole, gram = math.floor(t * 4**_BITS), gram << 2 * _BITS
    slack = identity.astype(object) * whole - gram
    lowered = (slack / max(whole, 1)).astype(np.float64) - allowance * identity
    if kernel == spatial:
        root = _rounded(np.fft.ifftn(np.sqrt(np.abs(np.fft.fftn(lowered)))).real)
        remainder = ((slack << 2 * _BITS) - correlations(root[None])[0, 0] * whole).reshape(1, -1)
    else:
        try:
            root = _rounded(np.linalg.cholesky(lowered))
        except np.linalg.LinAlgError:
            return False
        remainder = (slack << 2 * _BITS) - matrix_product(root, root.T) * whole
    return bool((2 * remainder.diagonal() >= np.abs(remainder).sum(axis=1)).all())


def _rounded(factor: Floats) -> Integers:
    return np.ldexp(factor, _BITS).astype(np.int64).astype(object)


def rounding_allowance(shape: tuple[int, ...], kernel: tuple[int, ...]) -> float:
    """Return the share of t that is kept back from the factor, to dominate its rounding errors."""
    size = 4 * math.sqrt(math.prod(kernel)) if kernel == shape[1:] else shape[0] * math.prod(kernel) / 4
    return (size + 16) * 2.0**-52
