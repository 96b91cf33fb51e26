"""Reading a certificate: its version, shapes and numbers. Nothing here decides whether its bounds are true."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from theory.architecture import Architecture, Shape
from theory.certificates.patches import check_size
from theory.certificates.problem import Certificate, Floats, InvalidCertificate, LossName, Problem
from theory.errors import InvalidInput

FORMAT, VERSION = "convcost-certificate", 2


def read_certificate(mapping: Mapping[str, Any]) -> tuple[Certificate, float, float]:
    """Return a certificate with its lower and upper bounds, or raise InvalidCertificate and say what is malformed."""
    if not isinstance(mapping, Mapping) or mapping.get("format") != FORMAT:
        raise InvalidCertificate(f'this is not a certificate: it must be a mapping with "format": "{FORMAT}"')
    version = _field(mapping, "version")
    if type(version) is not int or not 1 <= version <= VERSION:
        raise InvalidCertificate(f"the certificate has version {version!r}; this convcost reads 1 to {VERSION}")
    problem, witnesses = _problem(_field(mapping, "problem"), version), _field(mapping, "witnesses")
    conv = _numbers(witnesses, "conv", (None, problem.architecture.inputs, *problem.kernel_size))
    linear = _numbers(witnesses, "linear", (len(conv), *problem.architecture.positions))
    if problem.labels is None:
        certificate = Certificate(problem, conv, linear, _numbers(witnesses, "dual", problem.shape), problem.data)
    else:
        terms = ["dual", "dual_tail"] if version > 1 and "dual_tail" in witnesses else ["dual"]
        certificate = Certificate(
            problem,
            conv,
            linear,
            dual=np.array([_numbers(witnesses, name, problem.labels.shape) for name in terms]),
            predictor=_numbers(witnesses, "predictor", problem.shape) if version > 1 else None,
            bias=_number(witnesses, "bias") if problem.bias else 0.0,
            dual_norm=0.0 if problem.penalty is None else _number(witnesses, "dual_norm"),
        )
    return certificate, _number(mapping, "lower"), _number(mapping, "upper")


def _problem(mapping: Any, version: int) -> Problem:
    kind, sizes = _field(mapping, "kind"), _field(mapping, "kernel_size")
    if not (isinstance(sizes, list | tuple) and sizes and all(type(k) is int and k > 0 for k in sizes)):
        raise InvalidCertificate('"kernel_size" must be a list of positive integers')
    free = (None,) * (len(sizes) + 1)
    if kind == "induced_norm":
        predictor = _numbers(mapping, "predictor", free)
        return Problem(kind, _architecture(mapping, predictor.shape, version), predictor)
    if kind != "max_margin" and (kind != "fit" or version == 1):
        raise InvalidCertificate('"kind" must be "induced_norm", "max_margin" or, from version 2 on, "fit"')
    samples = _numbers(mapping, "samples", (None, *free))
    labels, bias = _numbers(mapping, "labels", (len(samples),)), version > 1 and _field(mapping, "bias")
    if not isinstance(bias, bool):
        raise InvalidCertificate('the problem\'s "bias" must be true or false')
    problem = Problem(kind, _architecture(mapping, samples.shape[1:], version), samples, labels, bias)
    if kind == "fit":
        problem = _with_loss(problem, mapping)
    if problem.loss not in ("squared", "interpolate") and not (np.abs(labels) == 1).all():
        raise InvalidCertificate('each of "labels" must be 1 or -1')
    return problem


def _architecture(mapping: Any, shape: Shape, version: int) -> Architecture:
    keywords = {name: _field(mapping, name) for name in ("padding", "stride", "dilation") if version > 1}
    try:
        architecture = Architecture.of(shape, mapping["kernel_size"], **keywords)
        check_size(architecture)
    except InvalidInput as error:
        raise InvalidCertificate(str(error)) from None
    return architecture


def _with_loss(problem: Problem, mapping: Any) -> Problem:
    loss = _field(mapping, "loss")
    if loss not in get_args(LossName):
        raise InvalidCertificate(f'"loss" must be one of {", ".join(get_args(LossName))}')
    if loss == "interpolate":
        return replace(problem, loss=loss)
    if (penalty := _number(mapping, "penalty")) <= 0:
        raise InvalidCertificate('"penalty" must be positive')
    return replace(problem, loss=loss, penalty=penalty)


def _field(mapping: Any, name: str) -> Any:
    if not isinstance(mapping, Mapping) or name not in mapping:
        raise InvalidCertificate(f'the certificate has no "{name}"')
    return mapping[name]


def _number(mapping: Any, name: str) -> float:
    return float(_numbers(mapping, name, ()))


def _numbers(mapping: Any, name: str, shape: tuple[int | None, ...]) -> Floats:
    """Return a field as a read-only array of the given shape, where None stands for any positive length."""
    value = _field(mapping, name)
    try:
        given = np.array(value, dtype=object)
        entries = given.ravel().tolist()
        numeric = all(kind is not bool and issubclass(kind, int | float) for kind in set(map(type, entries)))
        array = given.astype(np.float64) if numeric else None
    except (ValueError, OverflowError):
        array = None
    if array is None or not np.isfinite(array).all() or array.ravel().tolist() != entries:
        raise InvalidCertificate(f'"{name}" must hold finite float64 numbers, in rows of equal length')
    if (
        array.ndim != len(shape)
        or not array.size
        or any(n not in (m, None) for n, m in zip(shape, array.shape, strict=True))
    ):
        wanted = ", ".join("any" if n is None else str(n) for n in shape)
        raise InvalidCertificate(f'"{name}" has shape {array.shape}, not ({wanted})')
    array.setflags(write=False)
    return array
