"""A certificate for each kind of problem.

The stated bounds are what the witnesses give in exact arithmetic, rounded outward. So sums that cancel in floating
point, as margins do on badly scaled features, do not widen them.
"""

import json
import math
from dataclasses import replace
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
from theory.certificates.problem import Certificate, InvalidCertificate, LossName, Problem, WeightDecay
from theory.certificates.upper import upper_bound
from theory.errors import InvalidInput


def norm_certificate(
    w: Array, network: Network, dual: Array | Tree, lower: float, *, channels: int | None = None
) -> dict[str, Any]:
    """Return the certificate for the norm of w, ([M,] R, *spatial). An array `dual` is a z that gives `lower`."""
    problem = Problem("induced_norm", network.architecture, w, channels=channels)
    if isinstance(dual, Tree):
        return _certificate(problem, network, dual, w, None)
    return _certificate(problem, network, problem.stacked(dual), w, None, lower)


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
    bias: float | Array | None,
    predictor: Array | None = None,
    channels: int | None = None,
    sample_weight: Array | None = None,
    conv_bias: bool = False,
    bias_penalty: float = 0.0,
    weight_decay: WeightDecay | None = None,
) -> dict[str, Any]:
    """Return the certificate for a fit to samples x, (N, R, *spatial), whose dual point is z = sum_n weights_n x_n.

    Where z cancels too far for one float a sample, `weights` may be (2, N), and stands for the sum of its rows. An
    array has the scale at which z's dual norm is the penalty, and a tree has that of `Leaf`. For any number of channels
    the loss is taken at `predictor`, (R, *spatial), which need only be near the network's.

    With M outputs, y and `weights` are (N, M). `weight_decay` takes the place of all the penalties.
    """
    problem = Problem("fit", network.architecture, x, y, bias is not None, loss, penalty, channels)
    if problem.is_penalised:
        problem = replace(
            problem, sample_weight=sample_weight, conv_bias=conv_bias, bias_penalty=Fraction(bias_penalty)
        )
    if weight_decay is not None:
        problem = problem.with_decay(weight_decay)
    return _certificate(problem, network, weights, predictor, bias)


def _certificate(
    problem: Problem,
    network: Network,
    dual: Array | Tree,
    predictor: Array | None,
    bias: float | Array | None,
    known_lower: float | None = None,
) -> dict[str, Any]:
    net = problem.layer
    check_size(problem.architecture, problem.conv_bias)
    tree = dual if isinstance(dual, Tree) else Tree(Leaf(dual))
    scale = 2 * problem.penalty if isinstance(dual, Tree) and problem.penalty else 1.0
    w = np.where(net.coverage() > 0, problem.stacked(network.predictor if predictor is None else predictor), 0.0)
    is_used = network.conv.reshape(network.channels, -1).any(axis=1) | (network.conv_bias != 0)
    used = 1 + np.flatnonzero(is_used).max(initial=0)
    certificate = Certificate(
        problem,
        conv=network.conv[:used].reshape(used, net.inputs, *net.kernel_size),
        linear=problem.stacked(network.linear)[:used],
        predictor=w if problem.can_add_taps else None,
        bias=0.0 if bias is None else bias,
        pivots=tree.pivots,
        conv_bias=network.conv_bias[:used] if problem.conv_bias else None,
    )
    try:
        if tree.by_factors:
            factor = cheapest_factor(problem)
            assert factor is not None
            return _mapping(certificate, factor.lower, factor.upper, {"by_factors": True})
        if problem.has_equations and not problem.can_add_taps:
            certificate, upper = meeting_equations(certificate)
        else:
            upper = upper_bound(certificate)
        if known_lower is None or certificate.problem.tolerance or net.pool is not None:
            lower, witnesses = written_tree(certificate, tree, scale)
        else:  # the solver's own bound saves an eigenvalue problem
            lower, witnesses = Fraction(known_lower) / rounding_room(net), {"dual": np.asarray(dual).tolist()}
    except InvalidCertificate as error:
        raise InvalidInput(f"there is no certificate, since in exact arithmetic {error}") from None
    return _mapping(certificate, lower, upper, witnesses)


def _mapping(certificate: Certificate, lower: Fraction, upper: Fraction, duals: dict[str, Any]) -> dict[str, Any]:
    problem, net = certificate.problem, certificate.problem.architecture
    geometry = {"kernel_size": net.kernel_size, **net.keywords}
    stated: dict[str, Any] = json.loads(json.dumps(geometry))  # with lists in place of tuples
    if net.outputs is not None:
        stated["outputs"] = net.outputs
    stated["channels"] = None if problem.channels is None else int(problem.channels)
    witnesses: dict[str, Any] = {"conv": certificate.conv.tolist(), "linear": certificate.linear.tolist()}
    if problem.labels is None:
        stated["predictor"] = problem.data.tolist()
    else:
        stated |= {"samples": problem.data.tolist(), "labels": problem.labels.tolist(), "bias": problem.bias}
        if certificate.predictor is not None:
            witnesses["predictor"] = certificate.predictor.tolist()
    if problem.bias:
        witnesses["bias"] = np.asarray(certificate.bias, dtype=float).tolist()
    if certificate.conv_bias is not None:
        witnesses["conv_bias"] = certificate.conv_bias.tolist()
    if problem.loss is not None:
        stated["loss"] = problem.loss
    if problem.is_penalised:
        stated |= _penalties(problem)
    if problem.sample_weight is not None:
        stated["sample_weight"] = problem.sample_weight.tolist()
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


def _penalties(problem: Problem) -> dict[str, Any]:
    if problem.weight_decay is not None:
        return {"weight_decay": problem.weight_decay._asdict()}
    stated: dict[str, Any] = {"penalty": float(problem.penalty or 0)}
    if problem.conv_bias:
        stated["conv_bias"] = True
    if problem.bias_penalty:
        stated["bias_penalty"] = float(problem.bias_penalty)
    return stated
