"""Kernels that meet a problem's equations exactly, without one more channel than the problem allows.

A computed network realises its predictor, or interpolates its targets, only to rounding. The checker solves for the
exact linear layer, which fails if the kernels' equations are singular or outnumber the unknowns. Nearby kernels may
then serve. If none does, the certificate is for the problem with a tolerance, which it states.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from numerics.arrays import Array
from numerics.certificates.leaves import rounded
from theory.certificates.equations import is_solved_by_frequencies, least_cost
from theory.certificates.problem import Certificate, InvalidCertificate
from theory.certificates.upper import distance_missed, upper_bound

_UNNOTICED = 1e-13  # a relative rise in the cost that is below any tolerance
_ACCEPTABLE = 1e-9  # a larger one means that the equations are ill-conditioned, and the exact bound is of no use
# Changes to the kernels that lift a zero of their spectrum: where w has none, and where w has rounding errors.
_PERTURBATIONS = (2.0**-44, 2.0**-26)
_LARGEST_DENOMINATOR = 1000  # of a ratio of two weights that is taken to be a simple fraction
_NEAR_FRACTION = 1e-7
_FEW_EQUATIONS = 128  # so few equations are cheap enough to try even if they outnumber the unknowns


def meeting_equations(certificate: Certificate) -> tuple[Certificate, Fraction]:
    """Return a certificate with the same problem, or failing that with a tolerance, and the bound that it proves."""
    distance = max(rounded(distance_missed(certificate), math.inf), math.ulp(0.0))
    tolerant = replace(certificate, problem=replace(certificate.problem, tolerance=distance))
    cost = upper_bound(tolerant)
    best, upper = tolerant, cost * Fraction(1 + _ACCEPTABLE)
    if not certificate.problem.is_narrow:  # under a pool, more channels can make up any realisable residual
        with suppress(InvalidCertificate):
            bound = upper_bound(certificate)
            if bound <= upper:
                return certificate, bound
        return tolerant, cost
    for conv in _nearby_kernels(certificate):
        linear = np.zeros((len(conv), *certificate.linear.shape[1:]))
        linear[: len(certificate.linear)] = certificate.linear
        candidate = replace(certificate, conv=conv, linear=linear)
        with suppress(InvalidCertificate):
            bound = least_cost(candidate)
            if bound <= upper:
                best, upper = candidate, bound
        if upper <= cost * Fraction(1 + _UNNOTICED):
            break
    return best, cost if best is tolerant else upper


def _nearby_kernels(certificate: Certificate) -> Iterator[Array]:
    problem, net, conv = certificate.problem, certificate.problem.layer, certificate.conv
    assert problem.channels is not None
    channels = min(problem.channels, max(len(conv), net.inputs) + 1)
    equations = net.inputs * np.count_nonzero(net.coverage()) if problem.labels is None else len(problem.labels)
    enough_unknowns = channels * math.prod(net.positions) + problem.bias >= equations
    by_frequencies = is_solved_by_frequencies(problem, channels)
    lacks_channels = by_frequencies and len(conv) < net.inputs
    if not lacks_channels and (enough_unknowns or equations <= _FEW_EQUATIONS):
        yield conv
    if not conv.any():
        return
    if not by_frequencies and (simple := _simple_fractions(conv)) is not None:
        yield simple
    if enough_unknowns:
        padded = np.zeros((channels, *conv.shape[1:]))
        padded[: len(conv)] = conv
        noise = np.random.default_rng(0).uniform(-1, 1, padded.shape) * np.abs(conv).max() / math.sqrt(padded.size)
        if channels > len(conv):  # weak spare channels reach more predictors, and lose none that the others reach
            yield np.concatenate([conv, _PERTURBATIONS[-1] * noise[len(conv) :]])
        for size in _PERTURBATIONS:
            yield padded + size * noise


def _simple_fractions(conv: Array) -> Array | None:
    """Return the kernels as small whole numbers, if they are nearly proportional to some. Their scale is immaterial."""
    ratios = (conv / np.abs(conv).max()).ravel()
    fractions = [Fraction(ratio).limit_denominator(_LARGEST_DENOMINATOR) for ratio in ratios.tolist()]
    denominator = math.lcm(*(fraction.denominator for fraction in fractions))
    if denominator > _LARGEST_DENOMINATOR or np.abs(np.array(fractions, dtype=float) - ratios).max() > _NEAR_FRACTION:
        return None
    return np.array([float(fraction * denominator) for fraction in fractions]).reshape(conv.shape)
