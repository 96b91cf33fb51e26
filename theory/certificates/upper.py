"""The upper bound that a certificate's network proves."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpz_mat

from theory.architecture import Architecture
from theory.arithmetic.dyadic import Dyadic, root_above, squared_norm
from theory.certificates.losses import loss_above
from theory.certificates.patches import unscaled_predictor
from theory.certificates.problem import Certificate, InvalidCertificate


def upper_bound(certificate: Certificate) -> Fraction:
    """Return the objective at the certificate's predictor and bias, or a little more."""
    problem = certificate.problem
    w, norm = _predictor(certificate)
    if problem.labels is None:
        return norm
    x, bias, labels = certificate.samples, Fraction(certificate.bias), certificate.labels
    outputs = [product * x.unit * w.unit + bias for product in x.integers @ w.integers.ravel()]
    if problem.penalty is not None:
        return loss_above(problem.loss, outputs, labels) + Fraction(problem.penalty) * norm
    if problem.loss == "interpolate":
        misses = [y - f for y, f in zip(labels, outputs, strict=True)]
        return norm + _norm_above(problem.architecture, _interpolant(certificate, misses))
    margin: Fraction = min(y * f for y, f in zip(labels, outputs, strict=True))
    if margin <= 0:
        raise InvalidCertificate("the network does not separate the samples")
    return norm / margin


def _predictor(certificate: Certificate) -> tuple[Dyadic, Fraction]:
    """Return w, of shape (R, *spatial), and an upper bound on its norm.

    The stored weights have the paper's scaling. Any rational near 1/sqrt(D) serves to undo it, as it scales both the
    network's predictor and 2 sqrt(D) |U| |V|.
    """
    net = certificate.problem.architecture
    conv, linear = Dyadic.of(certificate.conv), Dyadic.of(certificate.linear)
    unit = conv.unit * linear.unit * root_above(Fraction(1, net.pixels))
    cost = 2 * unit * root_above(Fraction(net.pixels * squared_norm(conv.integers) * squared_norm(linear.integers)))
    realised = unscaled_predictor(net, conv.integers, linear.integers)
    if certificate.predictor is None:
        return Dyadic(realised, unit), cost
    w = Dyadic.of(certificate.predictor)
    ratio = w.unit / unit
    residual = Dyadic(w.integers * ratio.numerator - realised * ratio.denominator, unit / ratio.denominator)
    return w, cost + _norm_above(net, residual)


def _norm_above(net: Architecture, e: Dyadic) -> Fraction:
    """Return 2 sqrt(D T) sum_r |e_r|, which bounds the norm of e if T taps between them read every pixel of it."""
    if not net.is_circulant and e.integers[:, net.coverage() == 0].any():
        raise InvalidCertificate("the predictor has weight on a pixel that no tap reads")
    taps = 1 if net.is_circulant else math.prod(net.kernel_size)
    return 2 * e.unit * sum(root_above(Fraction(net.pixels * taps * squared_norm(row))) for row in e.integers)


def _interpolant(certificate: Certificate, targets: list[Fraction]) -> Dyadic:
    """Return the shortest e on the pixels that are read with <e, x_n> = targets[n]; with a bias, up to a constant."""
    problem, x = certificate.problem, certificate.samples
    read = np.broadcast_to(problem.architecture.coverage() > 0, problem.shape)
    denominator = math.lcm(*(target.denominator for target in targets))
    system = np.column_stack([x.integers * read.ravel(), np.array([int(t * denominator) for t in targets], object)])
    if problem.bias:
        system = system - system[0]
    if not system[:, -1].any():
        return Dyadic(np.zeros(problem.shape, dtype=object), Fraction(1))
    # The echelon form picks independent samples. Whichever it picks, every sample is checked below.
    echelon, _, rank = fmpz_mat(system[:, :-1].T.tolist()).rref()
    rows = system[[next(n for n in range(len(system)) if echelon[i, n]) for i in range(rank)]]
    e, scale = np.zeros(read.size, dtype=object), 1
    if rank:
        basis = fmpz_mat(rows[:, :-1].tolist())
        solution: Any = (basis * basis.transpose()).solve(fmpz_mat(rows[:, -1:].tolist()))
        weights, divisor = solution.numer_denom()
        e, scale = np.array([int(entry) for entry in (basis.transpose() * weights).entries()], object), int(divisor)
    if (system[:, :-1] @ e != system[:, -1] * scale).any():
        raise InvalidCertificate("no predictor interpolates the samples exactly")
    return Dyadic(e.reshape(problem.shape), 1 / (scale * denominator * x.unit))
