"""Reading a certificate: its version, shapes and numbers. Nothing here decides whether its bounds are true."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from theory.architecture import Architecture, Shape
from theory.certificates.fields import field, integers, number, numbers
from theory.certificates.patches import check_size
from theory.certificates.problem import Certificate, InvalidCertificate, LossName, Problem
from theory.errors import InvalidInput

FORMAT, VERSION = "convcost-certificate", 3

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
    net = problem.architecture
    conv = numbers(witnesses, "conv", (None, net.inputs, *net.kernel_size))
    linear = numbers(witnesses, "linear", (len(conv), *net.positions))
    if problem.channels is not None and len(conv) > problem.channels:
        raise InvalidCertificate(f"the network has {len(conv)} channels, and the problem allows {problem.channels}")
    if problem.is_narrow or (version == 1 and problem.labels is not None):
        predictor = None
    else:
        predictor = problem.data if problem.labels is None else numbers(witnesses, "predictor", problem.shape)
    bias = number(witnesses, "bias") if problem.bias else 0.0
    pivots = tuple(integers(witnesses, "pivots", (None,))) if "pivots" in witnesses else ()
    if not all(0 <= pivot < net.side for pivot in pivots):
        raise InvalidCertificate(f'each of "pivots" must be the index of a weight, from 0 to {net.side - 1}')
    certificate = Certificate(problem, conv, linear, predictor, bias, pivots)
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
    if tolerance < 0 or (tolerance and not (problem.is_narrow and problem.has_equations)):
        raise InvalidCertificate('"tolerance" must be 0, or positive for a norm or an interpolation with few channels')
    return problem


def _problem(mapping: Any, version: int) -> Problem:
    kind, sizes = field(mapping, "kind"), field(mapping, "kernel_size")
    if not (isinstance(sizes, list | tuple) and sizes and all(type(k) is int and k > 0 for k in sizes)):
        raise InvalidCertificate('"kernel_size" must be a list of positive integers')
    free = (None,) * (len(sizes) + 1)
    if kind == "induced_norm":
        predictor = numbers(mapping, "predictor", free)
        return Problem(kind, _architecture(mapping, predictor.shape, version), predictor)
    if kind != "max_margin" and (kind != "fit" or version == 1):
        raise InvalidCertificate('"kind" must be "induced_norm", "max_margin" or, from version 2 on, "fit"')
    samples = numbers(mapping, "samples", (None, *free))
    labels, bias = numbers(mapping, "labels", (len(samples),)), version > 1 and field(mapping, "bias")
    if not isinstance(bias, bool):
        raise InvalidCertificate('the problem\'s "bias" must be true or false')
    problem = Problem(kind, _architecture(mapping, samples.shape[1:], version), samples, labels, bias)
    if kind == "fit":
        problem = _with_loss(problem, mapping)
    if problem.loss not in ("squared", "interpolate") and not (np.abs(labels) == 1).all():
        raise InvalidCertificate('each of "labels" must be 1 or -1')
    return problem


def _architecture(mapping: Any, shape: Shape, version: int) -> Architecture:
    keywords = {name: field(mapping, name) for name in ("padding", "stride", "dilation") if version > 1}
    try:
        architecture = Architecture.of(shape, mapping["kernel_size"], **keywords)
        check_size(architecture)
    except InvalidInput as error:
        raise InvalidCertificate(str(error)) from None
    return architecture


def _with_loss(problem: Problem, mapping: Any) -> Problem:
    loss = field(mapping, "loss")
    if loss not in get_args(LossName):
        raise InvalidCertificate(f'"loss" must be one of {", ".join(get_args(LossName))}')
    if loss == "interpolate":
        return replace(problem, loss=loss)
    if (penalty := number(mapping, "penalty")) <= 0:
        raise InvalidCertificate('"penalty" must be positive')
    return replace(problem, loss=loss, penalty=penalty)
