"""The upper bound that a certificate's network proves."""

import math
from fractions import Fraction

import numpy as np

from theory.arithmetic.dyadic import Dyadic, float_product, root_above, squared_norm
from theory.certificates.equations import correction_cost, least_cost, shortest_solution
from theory.certificates.losses import loss_above
from theory.certificates.patches import pool_denominator, unpooled, unscaled_predictor
from theory.certificates.problem import Certificate, InvalidCertificate, Problem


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
    if problem.has_equations and not problem.can_add_taps:
        return norm + correction_cost(certificate, _misses(certificate, w))
    if problem.labels is None:
        return norm
    if problem.loss == "interpolate":
        return norm + _norm_above(problem, _interpolant(certificate, _misses(certificate, w)))
    outputs, labels = _outputs(certificate, w), certificate.labels
    if problem.is_penalised:
        bias_cost = problem.bias_penalty * sum(b**2 for b in _biases(certificate))
        loss = loss_above(problem.loss, outputs, labels, certificate.repeats)
        return loss + root_above(problem.squared_penalty) * norm + bias_cost
    margin: Fraction = min(y * f for y, f in zip(labels, outputs, strict=True))
    if margin <= 0:
        raise InvalidCertificate("the network does not separate the samples")
    return norm / margin


def distance_missed(certificate: Certificate) -> Fraction:
    """Return an upper bound on the distance from the network to the predictor of a norm, or to the targets."""
    w, _ = _predictor(certificate)
    return _misses(certificate, w).length_above()


def _misses(certificate: Certificate, w: Dyadic) -> Dyadic:
    """Return what w lacks of the predictor of a norm, or its outputs of the targets, as a vector."""
    if certificate.problem.labels is None:
        difference = certificate.targets + -w
        return Dyadic(difference.integers.ravel(), difference.unit)
    misses = [y - f for y, f in zip(certificate.labels, _outputs(certificate, w), strict=True)]
    denominator = math.lcm(*(miss.denominator for miss in misses))
    return Dyadic(np.array([int(miss * denominator) for miss in misses], object), Fraction(1, denominator))


def _outputs(certificate: Certificate, w: Dyadic) -> list[Fraction]:
    """Return the outputs, one sample's after another."""
    problem = certificate.problem
    x = problem.data.reshape(len(problem.data), -1)
    columns = w.integers.reshape(problem.layer.inputs, -1, problem.pixels).swapaxes(1, 2)
    products = float_product(x, columns.reshape(x.shape[1], -1))
    return list((products.integers * (products.unit * w.unit) + _offsets(certificate)).flat)


def _biases(certificate: Certificate) -> list[Fraction]:
    outputs = certificate.problem.architecture.outputs or 1
    return list(map(Fraction, np.broadcast_to(certificate.bias, outputs).tolist()))


def _offsets(certificate: Certificate) -> list[Fraction]:
    """Return the outputs at x = 0: the bias, and what the convolution's bias adds through the linear layer."""
    biases = _biases(certificate)
    if certificate.conv_bias is None:
        return biases
    net, beta, linear = certificate.problem.layer, Dyadic.of(certificate.conv_bias), Dyadic.of(certificate.linear)
    sums = unpooled(net, linear.integers).reshape(len(beta.integers), len(biases), -1).sum(axis=2)
    unit = beta.unit * linear.unit * _scale(certificate.problem) / pool_denominator(net)
    return [bias + unit * total for bias, total in zip(biases, beta.integers @ sums, strict=True)]


def _scale(problem: Problem) -> Fraction:
    """Return the factor that undoes the paper's scaling of the stored weights.

    Any rational near 1/sqrt(D) serves, as it scales both the network's outputs and 2 sqrt(D) |U| |V|.
    """
    return root_above(Fraction(1, problem.pixels))


def _predictor(certificate: Certificate) -> tuple[Dyadic, Fraction]:
    """Return w, of the layer's shape, and an upper bound on its cost. The convolution's bias counts as part of U."""
    problem, net = certificate.problem, certificate.problem.layer
    conv, linear = Dyadic.of(certificate.conv), Dyadic.of(certificate.linear)
    first_layer = Fraction(squared_norm(conv.integers))
    if certificate.conv_bias is not None:
        beta = Dyadic.of(certificate.conv_bias)
        first_layer += problem.conv_bias_weight * squared_norm(beta.integers) * (beta.unit / conv.unit) ** 2
    unit = conv.unit * linear.unit * _scale(problem)
    cost = 2 * unit * root_above(problem.pixels * first_layer * squared_norm(linear.integers))
    realised = Dyadic(unscaled_predictor(net, conv.integers, linear.integers), unit / pool_denominator(net))
    if certificate.predictor is None:
        return realised, cost
    w = Dyadic.of(certificate.predictor)
    return w, cost + _norm_above(problem, w + -realised)


def _norm_above(problem: Problem, e: Dyadic) -> Fraction:
    """Return 2 sqrt(D T) sum_r |e_r|, which bounds the norm of e if T taps between them read every pixel of it."""
    assert problem.can_add_taps
    net = problem.layer
    if not net.is_circulant and e.integers[:, net.coverage() == 0].any():
        raise InvalidCertificate("the predictor has weight on a pixel that no tap reads")
    taps = 1 if net.is_circulant else math.prod(net.kernel_size)
    return 2 * e.unit * sum(root_above(Fraction(problem.pixels * taps * squared_norm(row))) for row in e.integers)


def _interpolant(certificate: Certificate, targets: Dyadic) -> Dyadic:
    """Return the shortest e on the pixels that are read with <e, x_n> = targets[n]; with a bias, up to a constant."""
    problem, x = certificate.problem, certificate.samples
    read = np.broadcast_to(problem.architecture.coverage() > 0, problem.shape)
    e = shortest_solution(Dyadic(x.integers * read.ravel(), x.unit), targets, up_to_constant=problem.bias)
    if e is None:
        raise InvalidCertificate("no predictor interpolates the samples exactly")
    return Dyadic(e.integers.reshape(problem.shape), e.unit)
