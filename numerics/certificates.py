"""Writing certificates for `theory.check_certificate`, in the format of docs/certificates.md.

The stated bounds are what the witnesses give in exact arithmetic, rounded outward. So sums that cancel in floating
point, as margins do on badly scaled features, do not widen them.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import scipy.fft

from numerics.arrays import Array
from numerics.network import Network
from theory.architecture import Architecture
from theory.arithmetic.dyadic import Dyadic, root_above
from theory.certificates.dominance import rounding_allowance
from theory.certificates.format import FORMAT, VERSION
from theory.certificates.lower import dual_point, gain, pairing
from theory.certificates.patches import check_size, has_circulant_gram, patch_gram
from theory.certificates.problem import Certificate, InvalidCertificate, LossName, Problem
from theory.certificates.upper import upper_bound
from theory.errors import InvalidInput


@dataclass(frozen=True, eq=False)
class Leaf:
    """A dual point z, and multipliers M >= 0 with kron(I_C, T(z)) + H^T M H <= I, where T(z) = P(z) P(z)^T / D.

    `dual` is z, of shape (R, *spatial), for a norm. Otherwise it holds signed weights, with z = sum_n dual[n] x[n]. H
    has the listed `rows` of the path to this leaf, as the integers that they are: the path starts with the tree's
    `symmetry` rows, and each split adds one. `multipliers` is M, symmetric, with one row for each of `rows`.
    """

    dual: Array
    rows: tuple[int, ...] = ()
    multipliers: Array = field(default_factory=lambda: np.zeros((0, 0)))


@dataclass(frozen=True, eq=False)
class Split:
    """A cut by a hyperplane: `positive` gains the row `normal`, (C, R K) whole numbers, and `negative` its negative."""

    normal: Array
    positive: "Leaf | Split"
    negative: "Leaf | Split"


@dataclass(frozen=True, eq=False)
class Tree:
    """A partition of the kernels u, (C, R K), into cones H u >= 0, with a dual point for each.

    Channel c is zero at the weights `pivots[:c]`, as a rotation of the channels makes it. Each of the `symmetry` rows,
    (C, R K) whole numbers, is nonzero in one channel only. A channel may have one such row, for its sign. It may have a
    symmetric row and then an antisymmetric one if reversing a kernel changes no cost and keeps the channel's zeros in
    place. With `cross_relations`, the leaves' inequalities hold only on the kernels with w_r * u_s = w_s * u_r.
    """

    root: Leaf | Split
    symmetry: tuple[Array, ...] = ()
    pivots: tuple[int, ...] = ()
    cross_relations: bool = False


def norm_certificate(w: Array, network: Network, dual: Array, lower: float) -> dict[str, Any]:
    """Return the certificate for the norm of w, of shape (R, *spatial), where `dual` gives `lower`."""
    net = network.architecture
    check_size(net)
    certificate = Certificate(Problem("induced_norm", net, w), network.conv, network.linear, dual, w)
    return _written(certificate, Fraction(lower) / _room(net), {"predictor": w.tolist()}, {"dual": dual.tolist()})


def margin_certificate(
    x: Array,
    y: Array,
    network: Network,
    weights: Array,
    *,
    bias: float | None = None,
    predictor: Array | None = None,
) -> dict[str, Any]:
    """Return the certificate for a max-margin value, from dual weights alpha >= 0. See `fit_certificate`."""
    problem = Problem("max_margin", network.architecture, x, y, bias is not None)
    return _with_samples(problem, network, weights, bias, predictor)


def fit_certificate(
    x: Array,
    y: Array,
    network: Network,
    weights: Array,
    *,
    loss: LossName,
    penalty: float | None,
    bias: float | None,
    predictor: Array | None = None,
) -> dict[str, Any]:
    """Return the certificate for a fit to samples x, (N, R, *spatial), whose dual point is z = sum_n weights_n x_n.

    Where z cancels too far for one float a sample, `weights` may be (2, N), and stands for the sum of its rows. The
    loss is taken at `predictor`, (R, *spatial), which need only be near the network's.
    """
    problem = Problem("fit", network.architecture, x, y, bias is not None, loss, penalty)
    return _with_samples(problem, network, weights * y if loss in ("hinge", "logistic") else weights, bias, predictor)


def _with_samples(
    problem: Problem, network: Network, weights: Array, bias: float | None, predictor: Array | None
) -> dict[str, Any]:
    net, terms = problem.architecture, np.atleast_2d(weights)
    assert problem.labels is not None
    check_size(net)
    if problem.loss not in ("squared", "interpolate"):
        terms = np.where(terms.sum(axis=0) > 0, terms, 0.0)
    w = np.where(net.coverage() > 0, network.predictor if predictor is None else predictor, 0.0)
    certificate = Certificate(problem, network.conv, network.linear, terms, w, bias or 0.0)
    z, beta = dual_point(certificate)
    radius = _rounded(_dual_norm(net, z) * _room(net), math.inf)
    stated = {"samples": problem.data.tolist(), "labels": problem.labels.tolist(), "bias": problem.bias}
    witnesses = {"predictor": w.tolist(), **dict(zip(("dual", "dual_tail"), terms.tolist(), strict=False))}
    if bias is not None:
        witnesses["bias"] = float(bias)
    if problem.loss is not None:
        stated["loss"] = problem.loss
    if problem.penalty is None:
        lower = pairing(certificate, beta) / Fraction(radius) if radius else Fraction(0)
    else:
        stated["penalty"], witnesses["dual_norm"] = float(problem.penalty), radius
        lower = gain(certificate, beta, Fraction(radius))
    return _written(certificate, lower, stated, witnesses)


def _dual_norm(net: Architecture, z: Dyadic) -> Fraction:
    """Return |P(z)| / (2 sqrt(D)), to the accuracy of one floating-point eigenvalue."""
    gram = patch_gram(net, z.integers)
    if not (size := np.abs(gram).max()):
        return Fraction(0)
    unit = (gram / size).astype(np.float64)
    top = (scipy.fft.fftn(unit).real if has_circulant_gram(net) else np.linalg.eigvalsh(unit)).max()
    return z.unit * root_above(Fraction(float(top)) * size / (4 * net.pixels))


def _room(net: Architecture) -> Fraction:
    """Return the factor by which a dual norm is overstated, so that the checker's rounded factor can prove it."""
    return 1 + 2 * Fraction(rounding_allowance(net))


def _rounded(value: Fraction, toward: float) -> float:
    """Return the nearest float on one side of `value`."""
    nearest = float(value)
    return math.nextafter(nearest, toward) if nearest != value and (nearest < value) == (toward > 0) else nearest


def _written(
    certificate: Certificate, lower: Fraction, stated: dict[str, Any], witnesses: dict[str, Any]
) -> dict[str, Any]:
    net = certificate.problem.architecture
    try:
        upper = upper_bound(certificate)
    except InvalidCertificate as error:
        raise InvalidInput(f"there is no certificate, since in exact arithmetic {error}") from None
    geometry = {"kernel_size": net.kernel_size, **net.keywords}
    return {
        "format": FORMAT,
        "version": VERSION,
        "lower": max(0.0, _rounded(lower, -math.inf)),
        "upper": _rounded(upper, math.inf),
        "problem": {
            "kind": certificate.problem.kind,
            **{name: np.array(value).tolist() for name, value in geometry.items()},
            **stated,
        },
        "witnesses": {**witnesses, "conv": certificate.conv.tolist(), "linear": certificate.linear.tolist()},
    }
