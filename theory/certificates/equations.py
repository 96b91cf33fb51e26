"""The least cost at which given kernels meet a problem's equations exactly. They are linear in the second layer."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, fmpz_mat, nmod_mat

from theory.architecture import Architecture
from theory.arithmetic.ball_arrays import Balls, balls
from theory.arithmetic.balls import exact_value, precision
from theory.arithmetic.dyadic import Dyadic, Integers, matrix_product, root_above
from theory.certificates.patches import patch_matrix, pool_denominator, pooled
from theory.certificates.problem import Certificate, Floats, InvalidCertificate, Problem

MAX_EQUATIONS = 1024  # that are solved in integers
MAX_ENTRIES = 2**24  # of their matrix, and of the patches that it is made from
MAX_FREQUENCIES = 2**20  # times the numbers of input and output channels

_PRIME = 2**62 - 57  # equations that are independent modulo a prime are independent, and far quicker to find
_PRECISION = 256  # bits: a kernel's spectrum may be as small as the square of a rounding error


def least_cost(certificate: Certificate) -> Fraction:
    """Return 2 sqrt(D) |U| |V|, or a little more, for the stored kernels U and the shortest V that is feasible."""
    problem = certificate.problem
    conv = Dyadic.of(certificate.conv)
    if problem.labels is None and not problem.data.any():
        return Fraction(0)
    if is_solved_by_frequencies(problem, len(certificate.conv)):
        length = _length_by_frequencies(problem.layer, certificate.conv, problem.stacked(problem.data))
    else:
        length = shortest_layer(certificate).length_above()
    return 2 * root_above(Fraction(problem.pixels)) * conv.length_above() * length


def shortest_layer(certificate: Certificate) -> Dyadic:
    """Return the shortest V with which the stored kernels meet the equations, one channel after another."""
    equations = _equations(certificate, Dyadic.of(certificate.conv))
    targets = Dyadic(certificate.targets.integers.ravel(), certificate.targets.unit)
    linear = shortest_solution(equations, targets, up_to_constant=certificate.problem.bias)
    if linear is None:
        raise InvalidCertificate("no linear layer makes these kernels meet the problem's equations exactly")
    return linear


def correction_cost(certificate: Certificate, misses: Dyadic) -> Fraction:
    """Bound the cost of more channels, one for each weight of a filter, that make up what the equations miss."""
    if not misses.integers.any():
        return Fraction(0)
    problem = certificate.problem
    conv = Dyadic(np.eye(problem.layer.side, dtype=object), Fraction(1))
    linear = shortest_solution(_equations(certificate, conv), misses, up_to_constant=problem.bias)
    if linear is None:
        raise InvalidCertificate("no network with this pool meets the problem's equations exactly")
    return 2 * root_above(Fraction(problem.pixels)) * conv.length_above() * linear.length_above()


def is_solved_by_frequencies(problem: Problem, channels: int) -> bool:
    """Say whether the DFT parts the equations into small systems, none with more equations than unknowns."""
    return problem.labels is None and problem.architecture.is_circulant and channels >= problem.architecture.inputs


def shortest_solution(matrix: Dyadic, targets: Dyadic, *, up_to_constant: bool) -> Dyadic | None:
    """Return the shortest e with matrix e = targets, perhaps plus a constant, or None if there is none."""
    system = np.column_stack([matrix.integers, targets.integers])
    if up_to_constant:
        system = system - system[0]
    e, scale = np.zeros(system.shape[1] - 1, dtype=object), 1
    if not system[:, -1].any():
        return Dyadic(e, Fraction(1))
    # The echelon form picks independent equations. Whichever it picks, every equation is checked below.
    echelon, rank = nmod_mat(fmpz_mat(system[:, :-1].T.tolist()), _PRIME).rref()
    rows = system[[next(n for n in range(len(system)) if int(echelon[i, n])) for i in range(rank)]]
    if rank:
        basis = fmpz_mat(rows[:, :-1].tolist())
        solution: Any = (basis * basis.transpose()).solve(fmpz_mat(rows[:, -1:].tolist()))
        weights, divisor = solution.numer_denom()
        e, scale = np.array([int(entry) for entry in (basis.transpose() * weights).entries()], object), int(divisor)
    if (system[:, :-1] @ e != system[:, -1] * scale).any():
        return None
    return Dyadic(e, targets.unit / (scale * matrix.unit))


def _equations(certificate: Certificate, conv: Dyadic) -> Dyadic:
    """Return the matrix from V to the outputs on the samples or, for a norm, to the pixels of the predictor."""
    problem, net = certificate.problem, certificate.problem.layer
    count, positions = certificate.targets.integers.size, math.prod(net.conv_positions)
    unit = conv.unit / pool_denominator(net)
    kernels = conv.integers.reshape(-1, net.side)
    per_equation = len(kernels) if problem.labels is None else net.side
    if count > MAX_EQUATIONS or count * per_equation * max(positions, math.prod(net.positions)) > MAX_ENTRIES:
        raise InvalidCertificate(f"{count:,} equations on {positions:,} positions are too many to solve exactly")
    if problem.labels is not None:
        x = certificate.samples
        hidden = [matrix_product(kernels, patch_matrix(net, sample.reshape(net.shape))) for sample in x.integers]
        return Dyadic(np.reshape(hidden, (count, -1)), unit * x.unit)
    numbered = np.arange(1, count + 1).reshape(net.shape)  # from 1, so that 0 is the padding
    pixels = patch_matrix(replace(net, pool=None), numbered)
    matrix: Integers = np.zeros((count + 1, positions, len(kernels)), dtype=object)
    for read, weights in zip(pixels, kernels.T, strict=True):
        matrix[read, np.arange(positions)] += weights
    by_channel = matrix[1:].swapaxes(1, 2).reshape(-1, positions)
    return Dyadic(pooled(net, by_channel).reshape(count, -1), unit)


def _length_by_frequencies(net: Architecture, conv: Floats, w: Floats) -> Fraction:
    """Bound |V| by |V|^2 = mean_f w^(f)* S(f)^-1 w^(f), where S(f) = sum_c u_c^(f) u_c^(f)* is R by R."""
    if len(conv) * w.size > MAX_FREQUENCIES:
        raise InvalidCertificate(f"{w.size:,} equations in {len(conv)} channels are too many to solve exactly")
    padded = np.zeros((len(conv), *net.shape))
    padded[tuple(map(slice, conv.shape))] = conv
    with precision(_PRECISION):
        kernels, rows = dft(balls(padded), len(net.spatial)), dft(balls(w), len(net.spatial))
        total = arb(0)
        for frequency in range(net.pixels):
            u, column = acb_mat(kernels[:, :, frequency].T.tolist()), acb_mat(rows[:, frequency, None].tolist())
            solved = (u * u.conjugate().transpose()).solve(column, nonstop=True)
            total += (column.conjugate().transpose() * solved)[0, 0].real
        if not total.is_finite():
            raise InvalidCertificate("the kernels' spectrum is not proved to be invertible at every frequency")
        return root_above(exact_value(total.upper()) / net.pixels)


def dft(array: Balls, axes: int) -> Balls:
    """Return the DFT over the last `axes` axes, with no scaling, and with those axes made into one."""
    spectrum = array
    for axis in range(-axes, 0):
        spectrum = np.apply_along_axis(lambda line: np.array(acb.dft(line.tolist()), dtype=object), axis, spectrum)
    return spectrum.reshape(*array.shape[:-axes], -1)
