"""The lower bound that one leaf's dual witness proves."""

from fractions import Fraction

import numpy as np

from theory.arithmetic.dyadic import Dyadic, Integers, float_product, root_above, squared_norm
from theory.certificates.cones import dominates_on_cone
from theory.certificates.dominance import dominates
from theory.certificates.losses import gain_below
from theory.certificates.patches import patch_gram, pool_denominator
from theory.certificates.problem import Certificate, InvalidCertificate, Leaf, Problem


def proves_lower(certificate: Certificate, leaf: Leaf, lower: Fraction) -> bool:
    """Say whether the objective was proved to be at least `lower` > 0 wherever the kernels lie in the leaf's cone."""
    problem = certificate.problem
    z, weights = dual_point(certificate, leaf)
    if problem.is_penalised:
        radius = Fraction(leaf.dual_norm)
        if radius < 0 or gain(certificate, weights, radius) < lower:
            return False
    else:
        radius = pairing(certificate, weights) / lower
        if radius <= 0:
            return False
    t = 4 * problem.pixels * radius**2
    if leaf.products or leaf.relation_multiplier is not None:
        return dominates_on_cone(t, certificate, leaf, *with_last_row(problem, z, weights))
    gram = dual_gram(problem, z, weights)
    return dominates(t / gram.unit, problem.layer, gram.integers)


def dual_point(certificate: Certificate, leaf: Leaf) -> tuple[Dyadic, Dyadic]:
    """Return z, of the layer's shape, and the weights beta with z = sum_n beta_n x_n. For a norm both are z."""
    problem, stored = certificate.problem, Dyadic.of(leaf.dual)
    if problem.labels is None:
        return stored, stored
    beta, unit = stored.integers.sum(axis=0), stored.unit
    if problem.loss not in ("squared", "interpolate"):
        if beta.min() < 0:
            raise InvalidCertificate("a sample has a negative dual weight")
        beta = np.where(problem.labels > 0, beta, -beta)
    if problem.loss == "cross_entropy":
        # The true class takes the weight that makes its row add up to 0.
        beta = np.where(problem.labels > 0, beta - beta.sum(axis=1, keepdims=True), beta)
    if problem.has_free_bias and beta.ndim > 1:
        beta = _with_zero_sums(problem, beta)
    elif problem.has_free_bias and beta.sum():
        # A free bias needs sum beta = 0, which floats miss. Shrinking the heavier sign keeps each weight's range.
        positive, negative = sum(beta[beta > 0]), -sum(beta[beta < 0])
        beta, unit = np.where(beta > 0, beta * negative, beta * positive), unit / max(positive, negative)
    columns = beta.reshape(len(beta), -1)
    used = (columns != 0).any(axis=1)
    z = float_product(problem.data.reshape(len(beta), -1)[used].T, columns[used])
    by_channel = z.integers.reshape(problem.layer.inputs, problem.pixels, -1).swapaxes(1, 2)
    return Dyadic(by_channel.reshape(problem.layer.shape), unit * z.unit), Dyadic(beta, unit)


def _with_zero_sums(problem: Problem, beta: Integers) -> Integers:
    """Make each output's weights add up to 0, by changing that of one sample whose sign allows it.

    For cross-entropy the change moves to the sample's weight for class 0, so that its row still adds up to 0.
    """
    assert problem.labels is not None
    labels, has_classes = problem.labels, problem.loss == "cross_entropy"
    importance = np.ones(len(beta)) if problem.sample_weight is None else problem.sample_weight
    for output in range(1 if has_classes else 0, beta.shape[1]):
        excess = beta[:, output].sum()
        if not excess:
            continue
        if problem.loss == "squared":
            allowed = np.ones(len(beta), dtype=bool)
        elif excess < 0:
            allowed = labels[:, output] > 0
        else:
            allowed = labels[:, 0] > 0 if has_classes else labels[:, output] < 0
        if not allowed.any():
            raise InvalidCertificate("with a free bias, every class needs a sample")
        sample = (allowed * importance).argmax()
        beta[sample, output] -= excess
        if has_classes:
            beta[sample, 0] += excess
    return beta


def dual_gram(problem: Problem, z: Dyadic, weights: Dyadic) -> Dyadic:
    """Return the `patch_gram` of z, with the row of the convolution's bias."""
    z, last_row = with_last_row(problem, z, weights)
    return Dyadic(patch_gram(problem.layer, z.integers, last_row), (z.unit / pool_denominator(problem.layer)) ** 2)


def with_last_row(problem: Problem, z: Dyadic, weights: Dyadic) -> tuple[Dyadic, Integers | None]:
    """Return z and, in its unit, the row that the convolution's bias adds to P, as a weight that reads a constant.

    The row holds the sum of each output's weights. With a free bias those are 0, and it is left out.
    """
    if not problem.conv_bias or problem.has_free_bias:
        return z, None
    # A dearer bias reads a smaller constant. Overstating the constant makes the bias cheaper, and so lowers the bound.
    ratio = root_above(1 / problem.conv_bias_weight) * weights.unit / z.unit
    sums = weights.integers.reshape(len(problem.data), -1).sum(axis=0)
    return Dyadic(z.integers * ratio.denominator, z.unit / ratio.denominator), sums * ratio.numerator


def pairing(certificate: Certificate, weights: Dyadic) -> Fraction:
    """Return a lower bound on <z, w> for every feasible w: <z, w> itself for a norm, and otherwise <beta, y>."""
    targets, tolerance = certificate.targets, Fraction(certificate.problem.tolerance)
    total: int = (weights.integers * targets.integers).sum()
    lost = tolerance * weights.length_above() if tolerance else 0
    return total * weights.unit * targets.unit - lost


def gain(certificate: Certificate, weights: Dyadic, radius: Fraction) -> Fraction:
    """Return a lower bound on a penalised loss, if z has a dual norm of at most `radius`.

    The weights beta are shrunk until that norm is at most the penalty, and each, divided by its share of the mean, lies
    in the gain's domain. A penalised bias takes off the most that b sum_n beta_n - bias_penalty b^2 can be.
    """
    problem, repeats = certificate.problem, certificate.repeats
    terms = len(problem.data) if problem.loss == "cross_entropy" else weights.integers.size
    unit = terms * weights.unit
    scaled = [unit * weight for weight in weights.integers.flat]
    if repeats is not None:
        scaled = [weight / repeat for weight, repeat in zip(scaled, repeats, strict=True)]
    excess = max(Fraction(1), radius * root_above(problem.squared_penalty) / problem.squared_penalty)
    if problem.loss != "squared":
        excess = max(excess, max(scaled), -min(scaled))
    bound = gain_below(problem.loss, [weight / excess for weight in scaled], certificate.labels, repeats)
    if problem.bias_penalty:
        sums = weights.integers.reshape(len(problem.data), -1).sum(axis=0)
        bound -= squared_norm(sums) * (weights.unit / excess) ** 2 / (4 * problem.bias_penalty)
    return bound
