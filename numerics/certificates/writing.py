"""A certificate for each kind of problem.

The stated bounds are what the witnesses give in exact arithmetic, rounded outward. So sums that cancel in floating
point, as margins do on badly scaled features, do not widen them.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from numerics.arrays import Array
from numerics.certificates.leaves import rounded, rounding_room, written_tree
from numerics.certificates.tree import Leaf, Tree
from numerics.certificates.width import meeting_equations
from numerics.network import Network
from theory.certificates.factors import cheapest_factor
from theory.certificates.format import FORMAT, VERSION
from theory.certificates.patches import check_size
from theory.certificates.problem import Certificate, InvalidCertificate, LossName, Problem
from theory.certificates.upper import upper_bound
from theory.errors import InvalidInput


def norm_certificate(
    w: Array, network: Network, dual: Array | Tree, lower: float, *, channels: int | None = None
) -> dict[str, Any]:
    """Return the certificate for the norm of w, of shape (R, *spatial). An array `dual` is a z that gives `lower`."""
    problem = Problem("induced_norm", network.architecture, w, channels=channels)
    return _certificate(problem, network, dual, w, None, None if isinstance(dual, Tree) else lower)


def margin_certificate(
    x: Array,
    y: Array,
    network: Network,
    weights: Array | Tree,
    *,
    bias: float | None = None,
    predictor: Array | None = None,
    channels: int | None = None,
) -> dict[str, Any]:
    """Return the certificate for a max-margin value, from dual weights alpha >= 0 or a tree. See `fit_certificate`."""
    problem = Problem("max_margin", network.architecture, x, y, bias is not None, channels=channels)
    return _certificate(problem, network, weights if isinstance(weights, Tree) else weights * y, predictor, bias)


def fit_certificate(
    x: Array,
    y: Array,
    network: Network,
    weights: Array | Tree,
    *,
    loss: LossName,
    penalty: float | None,
    bias: float | None,
    predictor: Array | None = None,
    channels: int | None = None,
) -> dict[str, Any]:
    """Return the certificate for a fit to samples x, (N, R, *spatial), whose dual point is z = sum_n weights_n x_n.

    Where z cancels too far for one float a sample, `weights` may be (2, N), and stands for the sum of its rows. An
    array has the scale at which z's dual norm is the penalty, and a tree has that of `Leaf`. For any number of channels
    the loss is taken at `predictor`, (R, *spatial), which need only be near the network's.
    """
    problem = Problem("fit", network.architecture, x, y, bias is not None, loss, penalty, channels)
    return _certificate(problem, network, weights, predictor, bias)


def _certificate(
    problem: Problem,
    network: Network,
    dual: Array | Tree,
    predictor: Array | None,
    bias: float | None,
    known_lower: float | None = None,
) -> dict[str, Any]:
    net = problem.architecture
    check_size(net)
    tree = dual if isinstance(dual, Tree) else Tree(Leaf(dual))
    scale = 2 * problem.penalty if isinstance(dual, Tree) and problem.penalty else 1.0
    w = np.where(net.coverage() > 0, network.predictor if predictor is None else predictor, 0.0)
    used = 1 + np.flatnonzero(network.conv.reshape(network.channels, -1).any(axis=1)).max(initial=0)
    layers = network.conv[:used], network.linear[:used]
    certificate = Certificate(problem, *layers, None if problem.is_narrow else w, bias or 0.0, tree.pivots)
    try:
        if tree.by_factors:
            factor = cheapest_factor(problem)
            assert factor is not None
            return _mapping(certificate, factor.lower, factor.upper, {"by_factors": True})
        if problem.is_narrow and problem.has_equations:
            certificate, upper = meeting_equations(certificate)
        else:
            upper = upper_bound(certificate)
        if known_lower is None or certificate.problem.tolerance:
            lower, witnesses = written_tree(certificate, tree, scale)
        else:  # the solver's own bound saves an eigenvalue problem
            lower, witnesses = Fraction(known_lower) / rounding_room(net), {"dual": np.asarray(dual).tolist()}
    except InvalidCertificate as error:
        raise InvalidInput(f"there is no certificate, since in exact arithmetic {error}") from None
    return _mapping(certificate, lower, upper, witnesses)


def _mapping(certificate: Certificate, lower: Fraction, upper: Fraction, duals: dict[str, Any]) -> dict[str, Any]:
    problem, net = certificate.problem, certificate.problem.architecture
    geometry = {"kernel_size": net.kernel_size, **net.keywords}
    stated: dict[str, Any] = {name: np.array(value).tolist() for name, value in geometry.items()}
    stated["channels"] = None if problem.channels is None else int(problem.channels)
    witnesses: dict[str, Any] = {"conv": certificate.conv.tolist(), "linear": certificate.linear.tolist()}
    if problem.labels is None:
        stated["predictor"] = problem.data.tolist()
    else:
        stated |= {"samples": problem.data.tolist(), "labels": problem.labels.tolist(), "bias": problem.bias}
        if certificate.predictor is not None:
            witnesses["predictor"] = certificate.predictor.tolist()
    if problem.bias:
        witnesses["bias"] = float(certificate.bias)
    if problem.loss is not None:
        stated["loss"] = problem.loss
    if problem.penalty is not None:
        stated["penalty"] = float(problem.penalty)
    if problem.tolerance:
        stated["tolerance"] = problem.tolerance
    return {
        "format": FORMAT,
        "version": VERSION,
        "lower": max(0.0, rounded(lower, -math.inf)),
        "upper": rounded(upper, math.inf),
        "problem": {"kind": problem.kind, **stated},
        "witnesses": witnesses | duals,
    }
