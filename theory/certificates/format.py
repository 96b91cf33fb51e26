"""Reading a certificate: its version, shapes and numbers. Nothing here decides whether its bounds are true."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, get_args

import numpy as np

from theory.architecture import Architecture, Shape
from theory.certificates.fields import field, flag, integers, number, numbers
from theory.certificates.patches import check_size
from theory.certificates.problem import Certificate, InvalidCertificate, LossName, Problem, WeightDecay
from theory.errors import InvalidInput

FORMAT, VERSION = "convcost-certificate", 3

# The fields of a problem that only a penalised loss has. They came with version 3, as did "pool" and "outputs".
_OF_A_LOSS = ("sample_weight", "conv_bias", "bias_penalty", "weight_decay")

# The version in which an optional witness got its meaning.
_SINCE = {"dual_tail": 2} | dict.fromkeys(
    ["tree", "symmetry", "pivots", "multipliers", "relation_multiplier", "dual_lags", "by_factors"], 3
)


def read_certificate(mapping: Mapping[str, Any]) -> tuple[Certificate, float, float]:
    """Return a certificate with its lower and upper bounds, or raise InvalidCertificate and say what is malformed."""
    if not isinstance(mapping, Mapping) or mapping.get("format") != FORMAT:
        raise InvalidCertificate(f'this is not a certificate: it must be a mapping with "format": "{FORMAT}"')
    version = field(mapping, "version")
    if type(version) is not int or not 1 <= version <= VERSION:
        raise InvalidCertificate(f"the certificate has version {version!r}; this convcost reads 1 to {VERSION}")
    problem, witnesses = _problem(field(mapping, "problem"), version), known_witnesses(mapping)
    if version > 2:
        problem = _with_width(problem, mapping["problem"])
    net = problem.layer
    conv = numbers(witnesses, "conv", (None, net.inputs, *net.kernel_size))
    linear = numbers(witnesses, "linear", (len(conv), *net.positions))
    if problem.channels is not None and len(conv) > problem.channels:
        raise InvalidCertificate(f"the network has {len(conv)} channels, and the problem allows {problem.channels}")
    if not problem.can_add_taps or (version == 1 and problem.labels is not None):
        predictor = None
    elif problem.labels is None:
        predictor = problem.stacked(problem.data)
    else:
        predictor = numbers(witnesses, "predictor", net.shape)
    bias = numbers(witnesses, "bias", problem.architecture.output_shape)[()] if problem.bias else 0.0
    conv_bias = numbers(witnesses, "conv_bias", (len(conv),)) if problem.conv_bias else None
    pivots = tuple(integers(witnesses, "pivots", (None,))) if "pivots" in witnesses else ()
    if not all(0 <= pivot < problem.channel_weights for pivot in pivots):
        last = problem.channel_weights - 1
        raise InvalidCertificate(f'each of "pivots" must be the index of a weight, from 0 to {last}')
    certificate = Certificate(problem, conv, linear, predictor, bias, pivots, conv_bias)
    return certificate, number(mapping, "lower"), number(mapping, "upper")


def known_witnesses(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """Return the witnesses, without the fields that had no meaning yet in the certificate's version."""
    witnesses = field(mapping, "witnesses")
    if not isinstance(witnesses, Mapping):
        raise InvalidCertificate('"witnesses" must be a mapping')
    return {name: value for name, value in witnesses.items() if _SINCE.get(name, 1) <= mapping["version"]}


def _with_width(problem: Problem, mapping: Any) -> Problem:
    channels = field(mapping, "channels")
    if channels is not None and (type(channels) is not int or channels < 1):
        raise InvalidCertificate('"channels" must be a positive integer, or null for any number')
    tolerance = number(mapping, "tolerance") if "tolerance" in mapping else 0.0
    problem = replace(problem, channels=channels, tolerance=tolerance)
    if tolerance < 0 or (tolerance and (problem.can_add_taps or not problem.has_equations)):
        raise InvalidCertificate(
            '"tolerance" must be 0, or positive for a norm or an interpolation with few channels or a pool'
        )
    return problem


def _problem(mapping: Any, version: int) -> Problem:
    kind, sizes = field(mapping, "kind"), field(mapping, "kernel_size")
    if not (isinstance(sizes, list | tuple) and sizes and all(type(k) is int and k > 0 for k in sizes)):
        raise InvalidCertificate('"kernel_size" must be a list of positive integers')
    if version < 3:
        mapping = {name: value for name, value in mapping.items() if name not in ("pool", "outputs", *_OF_A_LOSS)}
    free = (None,) * (len(sizes) + 1)
    outputs = () if mapping.get("outputs") is None else (int(integers(mapping, "outputs", ())),)
    if kind == "induced_norm":
        predictor = numbers(mapping, "predictor", (*outputs, *free))
        problem = Problem(kind, _architecture(mapping, predictor.shape[len(outputs) :], version), predictor)
    elif kind == "max_margin" or (kind == "fit" and version > 1):
        samples = numbers(mapping, "samples", (None, *free))
        labels, bias = numbers(mapping, "labels", (len(samples), *outputs)), version > 1 and flag(mapping, "bias")
        problem = Problem(kind, _architecture(mapping, samples.shape[1:], version), samples, labels, bias)
        if kind == "fit":
            problem = _with_loss(problem, mapping)
        _check_labels(problem)
    else:
        raise InvalidCertificate('"kind" must be "induced_norm", "max_margin" or, from version 2 on, "fit"')
    for name in _OF_A_LOSS:
        if name in mapping and not problem.is_penalised:
            raise InvalidCertificate(f'"{name}" needs a loss with a penalty')
    try:
        check_size(problem.architecture, problem.conv_bias)
    except InvalidInput as error:
        raise InvalidCertificate(str(error)) from None
    return problem


def _architecture(mapping: Any, shape: Shape, version: int) -> Architecture:
    keywords = {name: field(mapping, name) for name in ("padding", "stride", "dilation") if version > 1}
    keywords |= {name: mapping.get(name) for name in ("pool", "outputs")}
    try:
        return Architecture.of(shape, mapping["kernel_size"], **keywords)
    except InvalidInput as error:
        raise InvalidCertificate(str(error)) from None


def _check_labels(problem: Problem) -> None:
    labels = problem.labels
    assert labels is not None
    if labels.ndim > 1 and not problem.is_penalised:
        raise InvalidCertificate('samples with several "outputs" need a loss with a penalty')
    if problem.loss == "cross_entropy":
        if labels.ndim != 2 or not np.isin(labels, (0, 1)).all() or (labels.sum(axis=1) != 1).any():
            raise InvalidCertificate('for cross-entropy, each row of "labels" must hold one 1 among zeros')
    elif problem.loss not in ("squared", "interpolate") and not (np.abs(labels) == 1).all():
        raise InvalidCertificate('each of "labels" must be 1 or -1')


def _with_loss(problem: Problem, mapping: Any) -> Problem:
    loss = field(mapping, "loss")
    if loss not in get_args(LossName):
        raise InvalidCertificate(f'"loss" must be one of {", ".join(get_args(LossName))}')
    problem = replace(problem, loss=loss)
    if loss == "interpolate":
        return problem
    if "sample_weight" in mapping:
        weights = numbers(mapping, "sample_weight", (len(problem.data),))
        if weights.min() <= 0:
            raise InvalidCertificate('each of "sample_weight" must be positive')
        problem = replace(problem, sample_weight=weights)
    return _with_decay(problem, mapping) if "weight_decay" in mapping else _with_penalty(problem, mapping)


def _with_penalty(problem: Problem, mapping: Any) -> Problem:
    if (penalty := number(mapping, "penalty")) <= 0:
        raise InvalidCertificate('"penalty" must be positive')
    bias_penalty = number(mapping, "bias_penalty") if "bias_penalty" in mapping else 0.0
    if bias_penalty < 0 or (bias_penalty and not problem.bias):
        raise InvalidCertificate('"bias_penalty" must be 0, or positive for a problem with a bias')
    conv_bias = "conv_bias" in mapping and flag(mapping, "conv_bias")
    return replace(problem, penalty=penalty, bias_penalty=Fraction(bias_penalty), conv_bias=conv_bias)


def _with_decay(problem: Problem, mapping: Any) -> Problem:
    stated = mapping["weight_decay"]
    biases = [None if field(stated, name) is None else number(stated, name) for name in ("conv_bias", "linear_bias")]
    decay = WeightDecay(number(stated, "conv"), number(stated, "linear"), *biases)
    if min(decay.conv, decay.linear) <= 0 or min(each or 0 for each in biases) < 0:
        raise InvalidCertificate('"weight_decay" must be positive for both layers, and not negative for a bias')
    decayed = problem.with_decay(decay)
    if decayed.bias != problem.bias or mapping.keys() & {"penalty", "conv_bias", "bias_penalty"}:
        raise InvalidCertificate('"weight_decay" states all penalties and biases, and another field contradicts it')
    if mapping.get("channels") is not None:
        raise InvalidCertificate('"weight_decay" is for any number of "channels"')
    return decayed
