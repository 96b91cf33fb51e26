"""The witness of the upper bound: a `network` of statements/Checker.v.

Python's checker bounds what a stored network misses. Coq's takes an exact network, so that is made up for here: by more
channels if the width is free, and otherwise by solving for the linear layer again.
"""

import math
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from flint import acb, acb_mat
from numpy.typing import NDArray

from reports.proving.certificates.terms import Apply, Term, odd_part
from theory.architecture import Architecture
from theory.arithmetic.ball_arrays import balls
from theory.arithmetic.balls import exact_value, precision
from theory.arithmetic.dyadic import Dyadic, root_above
from theory.certificates.equations import dft, is_solved_by_frequencies, shortest_layer
from theory.certificates.patches import unscaled_predictor
from theory.certificates.problem import Certificate, InvalidCertificate

_PRECISION = 768  # bits: a kernel's spectrum may be as small as the square of a rounding error, and is inverted twice
_INVERSE_BITS = 4  # beyond the condition number: an inverse need only be within 1/2
_LAYER_BITS = 96  # beyond it: what is left to correct must cost far less than the last bit of the bound

Rows: TypeAlias = list[list[Fraction]]
Fractions: TypeAlias = NDArray[Any]  # of dtype object


def exact_network(certificate: Certificate) -> Term:
    """Return a network whose objective is at most the one that Python's checker finds for the certificate."""
    problem = certificate.problem
    if problem.labels is None and problem.is_narrow and not problem.tolerance:
        return _solved_again(certificate)
    net, conv, linear = problem.architecture, Dyadic.of(certificate.conv), Dyadic.of(certificate.linear)
    # The stored weights have the paper's scaling, which this undoes just as Python's checker does.
    scale = root_above(Fraction(1, net.pixels))
    divisor = Fraction(odd_part(scale.denominator))
    conv = Dyadic(conv.integers, conv.unit * scale * divisor)
    w = Dyadic(unscaled_predictor(net, conv.integers, linear.integers), conv.unit * linear.unit)
    kernels, layer = _rows(conv), _rows(linear)
    if certificate.predictor is not None:
        stored = Dyadic.of(certificate.predictor)
        realised, w = w, Dyadic(stored.integers, stored.unit * divisor)
        for kernel, row in _single_taps(net, (w.integers * w.unit - realised.integers * realised.unit)):
            kernels.append(kernel)
            layer.append(row)
    bias = Fraction(float(certificate.bias)) * divisor
    if problem.kind == "max_margin":
        x = certificate.samples
        outputs = (x.integers @ w.integers.ravel()) * (x.unit * w.unit) + bias
        divisor = min(y * f for y, f in zip(certificate.labels, outputs, strict=True))
    return _network(kernels, layer, divisor, bias=bias)


def _network(
    kernels: Rows, layer: Rows, divisor: Fraction, *, bias: Fraction = Fraction(0), inverses: list[Rows] | None = None
) -> Term:
    def listed(rows: Rows) -> Term:
        return [list(row) for row in rows]

    return Apply("Network", listed(kernels), listed(layer), bias, divisor, list(map(listed, inverses or [])))


def _rows(array: Dyadic) -> Rows:
    rows: Rows = (array.integers.reshape(len(array.integers), -1) * array.unit).tolist()
    return rows


def _single_taps(net: Architecture, residual: Fractions) -> list[tuple[list[Fraction], list[Fraction]]]:
    """Return channels with one tap each that realise the residual, on every pixel that some tap reads."""
    channels, table = [], net.patches()
    for input_channel, row in enumerate(residual.reshape(net.inputs, -1)):
        left = np.array([*row, Fraction(0)])  # index -1 is the padding
        for tap, pixels in enumerate(table):
            if left[pixels].any():
                kernel = [Fraction(0)] * (input_channel * len(table) + tap) + [Fraction(1)]
                channels.append((kernel, left[pixels].tolist()))
                left[pixels] = Fraction(0)
    return channels


def _solved_again(certificate: Certificate) -> Term:
    """Return the stored kernels, with the shortest linear layer that realises the predictor."""
    problem = certificate.problem
    if not problem.data.any():
        return _network([], [], Fraction(1))
    kernels = _rows(Dyadic.of(certificate.conv))
    if is_solved_by_frequencies(problem, len(kernels)):
        layer, *inverses = _by_frequencies(certificate)
        return _network(kernels, layer, Fraction(1), inverses=inverses)
    exact = shortest_layer(certificate)
    divisor = odd_part(exact.unit.denominator)
    by_channel = Dyadic(exact.integers.reshape(len(kernels), -1), exact.unit * divisor)
    return _network(kernels, _rows(by_channel), Fraction(divisor))


def _by_frequencies(certificate: Certificate) -> list[Rows]:
    """Return the shortest layers that give w, and 1 at the first pixel of each input channel, both rounded.

    At a frequency, the kernels are an R by C matrix u, and the shortest v with u v = b is u* (u u*)^-1 b.
    """
    net, conv = certificate.problem.architecture, certificate.conv
    padded = np.zeros((len(conv), *net.shape))
    padded[tuple(map(slice, conv.shape))] = conv
    axes, identity = len(net.spatial), np.eye(net.inputs, dtype=int).astype(object)
    spectra = np.empty((1 + net.inputs, len(conv), net.pixels), dtype=object)
    with precision(_PRECISION):
        kernels, w = dft(balls(padded), axes), dft(balls(certificate.problem.data), axes)
        for frequency in range(net.pixels):
            u = acb_mat(kernels[:, :, frequency].T.tolist())
            targets, adjoint = acb_mat(np.c_[w[:, frequency], identity].tolist()), u.conjugate().transpose()
            solved = adjoint * (u * adjoint).solve(targets, nonstop=True)
            spectra[:, :, frequency] = solved.conjugate().transpose().tolist()
        # These are real, so their inverse DFT is the DFT of the conjugate, divided by D.
        layers = dft(spectra.reshape(*spectra.shape[:2], *net.spatial), axes)
        if not all(map(acb.is_finite, layers.flat)):
            raise InvalidCertificate("the kernels' spectrum is not proved to be invertible at every frequency")
        exact = np.array([exact_value(entry.real.mid()) / net.pixels for entry in layers.flat]).reshape(layers.shape)
    condition = np.abs(exact[1:]).sum() * sum(map(Fraction, np.abs(conv).flat)) * net.pixels
    lost = math.ceil(condition).bit_length()
    layer = _on_one_grid(exact[0], lost + net.pixels.bit_length() + _LAYER_BITS)
    return [layer, *(_on_one_grid(inverse, lost + _INVERSE_BITS) for inverse in exact[1:])]


def _on_one_grid(array: Fractions, bits: int) -> Rows:
    """Round to multiples of the power of two that lies `bits` below the largest entry."""
    largest = np.abs(array).max()
    unit = Fraction(2) ** (largest.numerator.bit_length() - largest.denominator.bit_length() - bits)
    return [[round(entry / unit) * unit for entry in row] for row in array]
