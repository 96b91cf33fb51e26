"""The upper bound that a certificate's network proves."""

import math
from fractions import Fraction

import numpy as np

from theory.architecture import Architecture
from theory.arithmetic.dyadic import Dyadic, root_above, squared_norm
from theory.certificates.equations import least_cost, shortest_solution
from theory.certificates.losses import loss_above
from theory.certificates.patches import unscaled_predictor
from theory.certificates.problem import Certificate, InvalidCertificate


def upper_bound(certificate: Certificate) -> Fraction:
    """Return the objective at the certificate's predictor and bias, or a little more."""
    problem = certificate.problem
    if problem.is_narrow and problem.has_equations and not problem.tolerance:
        return least_cost(certificate)
    w, norm = _predictor(certificate)
    if problem.tolerance:
        if distance_missed(certificate) > problem.tolerance:
            raise InvalidCertificate("the network misses by more than the stated tolerance")
        return norm
    if problem.labels is None:
        return norm
    outputs, labels = _outputs(certificate, w), certificate.labels
    if problem.penalty is not None:
        return loss_above(problem.loss, outputs, labels) + Fraction(problem.penalty) * norm
    if problem.loss == "interpolate":
        misses = [y - f for y, f in zip(labels, outputs, strict=True)]
        return norm + _norm_above(problem.architecture, _interpolant(certificate, misses))
    margin: Fraction = min(y * f for y, f in zip(labels, outputs, strict=True))
    if margin <= 0:
        raise InvalidCertificate("the network does not separate the samples")
    return norm / margin


def distance_missed(certificate: Certificate) -> Fraction:
    """Return an upper bound on the distance from the network to the predictor of a norm, or to the targets."""
    w, _ = _predictor(certificate)
    if certificate.problem.labels is None:
        return (w + -certificate.targets).length_above()
    misses = [y - f for y, f in zip(certificate.labels, _outputs(certificate, w), strict=True)]
    return root_above(sum((miss**2 for miss in misses), Fraction(0)))


def _outputs(certificate: Certificate, w: Dyadic) -> list[Fraction]:
    x, bias = certificate.samples, Fraction(certificate.bias)
    return [product * x.unit * w.unit + bias for product in x.integers @ w.integers.ravel()]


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
    return w, cost + _norm_above(net, w + Dyadic(-realised, unit))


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
    whole = Dyadic(np.array([int(t * denominator) for t in targets], object), Fraction(1, denominator))
    e = shortest_solution(Dyadic(x.integers * read.ravel(), x.unit), whole, up_to_constant=problem.bias)
    if e is None:
        raise InvalidCertificate("no predictor interpolates the samples exactly")
    return Dyadic(e.integers.reshape(problem.shape), e.unit)
