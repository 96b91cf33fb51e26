"""The lower bound that one leaf's dual witness proves."""

from fractions import Fraction

import numpy as np

from theory.arithmetic.dyadic import Dyadic
from theory.certificates.cones import dominates_on_cone
from theory.certificates.dominance import dominates
from theory.certificates.losses import gain_below
from theory.certificates.problem import Certificate, InvalidCertificate, Leaf


def proves_lower(certificate: Certificate, leaf: Leaf, lower: Fraction) -> bool:
    """Say whether the objective was proved to be at least `lower` > 0 wherever the kernels lie in the leaf's cone."""
    problem = certificate.problem
    z, weights = dual_point(certificate, leaf)
    if problem.penalty is None:
        radius = pairing(certificate, weights) / lower
        if radius <= 0:
            return False
    else:
        radius = Fraction(leaf.dual_norm)
        if radius < 0 or gain(certificate, weights, radius) < lower:
            return False
    t = 4 * problem.architecture.pixels * radius**2
    if leaf.products or leaf.relation_multiplier is not None:
        return dominates_on_cone(t, certificate, leaf, z)
    return dominates(t / z.unit**2, problem.architecture, z.integers)


def dual_point(certificate: Certificate, leaf: Leaf) -> tuple[Dyadic, Dyadic]:
    """Return z, of shape (R, *spatial), and the weights beta with z = sum_n beta_n x_n. For a norm both are z."""
    problem, stored = certificate.problem, Dyadic.of(leaf.dual)
    if problem.labels is None:
        return stored, stored
    beta, unit = stored.integers.sum(axis=0), stored.unit
    if problem.loss not in ("squared", "interpolate"):
        if beta.min() < 0:
            raise InvalidCertificate("a sample has a negative dual weight")
        beta = np.where(problem.labels > 0, beta, -beta)
    if problem.bias and beta.sum():
        # A free bias needs sum beta = 0, which floats miss. Shrinking the heavier sign keeps each weight's range.
        positive, negative = sum(beta[beta > 0]), -sum(beta[beta < 0])
        beta, unit = np.where(beta > 0, beta * negative, beta * positive), unit / max(positive, negative)
    x, used = certificate.samples, beta != 0
    z = np.zeros(problem.shape, dtype=object) + (beta[used] @ x.integers[used]).reshape(problem.shape)
    return Dyadic(z, unit * x.unit), Dyadic(beta, unit)


def pairing(certificate: Certificate, weights: Dyadic) -> Fraction:
    """Return a lower bound on <z, w> for every feasible w: <z, w> itself for a norm, and otherwise <beta, y>."""
    targets, tolerance = certificate.targets, Fraction(certificate.problem.tolerance)
    total: int = (weights.integers * targets.integers).sum()
    lost = tolerance * weights.length_above() if tolerance else 0
    return total * weights.unit * targets.unit - lost


def gain(certificate: Certificate, weights: Dyadic, radius: Fraction) -> Fraction:
    """Return a lower bound on a penalised loss, if z has a dual norm of at most `radius`.

    The weights N beta are shrunk until that norm is at most the penalty, and they lie in the gain's domain.
    """
    problem = certificate.problem
    assert problem.penalty is not None
    scaled = [len(problem.data) * weights.unit * weight for weight in weights.integers]
    excess = max(Fraction(1), radius / Fraction(problem.penalty))
    if problem.loss != "squared":
        excess = max(excess, *map(abs, scaled))
    return gain_below(problem.loss, [weight / excess for weight in scaled], certificate.labels)
