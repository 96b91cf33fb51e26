"""Reading a certificate: its version, shapes and numbers. Nothing here decides whether its bounds are true."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.errors import InvalidInput

Floats: TypeAlias = NDArray[np.float64]

FORMAT, VERSION = "convcost-certificate", 1
MAX_SIDE = 4096  # R K: the side of the matrix that is shown to be positive semidefinite


class InvalidCertificate(ValueError):
    """A certificate is malformed, or its witnesses do not prove its bounds."""


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """What an enclosure is about. Every float stands for the rational number that it is exactly.

    For "induced_norm", `data` is the predictor, (R, *spatial), and `labels` is None. For "max_margin", `data` holds the
    samples, (N, R, *spatial), and `labels` is +1 or -1 for each.
    """

    kind: Literal["induced_norm", "max_margin"]
    kernel_size: tuple[int, ...]
    data: Floats
    labels: Floats | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """(R, *spatial), the shape of a predictor."""
        return self.data.shape[-len(self.kernel_size) - 1 :]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Problem) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def __hash__(self) -> int:
        return hash((self.kind, self.kernel_size, self.data.shape))

    def __str__(self) -> str:
        what = "induced norm of a predictor" if self.labels is None else f"max-margin value of {len(self.data)} samples"
        spatial, kernel = ("x".join(map(str, sizes)) for sizes in (self.shape[1:], self.kernel_size))
        channels = f"{self.shape[0]} input channel{'s' * (self.shape[0] > 1)}"
        return f"the {what} of size {spatial} with {channels}, at kernel size {kernel}"

    def __repr__(self) -> str:
        return f"Problem({self})"


@dataclass(frozen=True, eq=False)
class Certificate:
    """A problem, the bounds stated for it, and their witnesses, with shapes that fit together."""

    problem: Problem
    lower: float
    upper: float
    dual: Floats
    conv: Floats
    linear: Floats


def check_size(shape: tuple[int, ...], kernel: tuple[int, ...]) -> None:
    """Refuse a problem whose Gram matrix is too large to check. Full-size kernels need none."""
    side = shape[0] * math.prod(kernel)
    if side > MAX_SIDE and kernel != shape[1:]:
        raise InvalidInput(f"a filter has {side} weights; certificates go up to {MAX_SIDE}, or a full-size kernel")


def read_certificate(mapping: Mapping[str, Any]) -> Certificate:
    """Return the contents of a certificate, or raise InvalidCertificate and say what is wrong with its form."""
    if not isinstance(mapping, Mapping) or mapping.get("format") != FORMAT:
        raise InvalidCertificate(f'this is not a certificate: it must be a mapping with "format": "{FORMAT}"')
    version = _field(mapping, "version")
    if type(version) is not int or version != VERSION:
        raise InvalidCertificate(f"the certificate has version {version!r}; this convcost reads the integer {VERSION}")
    problem, witnesses = _problem(_field(mapping, "problem")), _field(mapping, "witnesses")
    conv = _numbers(witnesses, "conv", (None, problem.shape[0], *problem.kernel_size))
    linear = _numbers(witnesses, "linear", (len(conv), *problem.shape[1:]))
    dual = _numbers(witnesses, "dual", problem.shape if problem.labels is None else problem.labels.shape)
    lower, upper = (float(_numbers(mapping, name, ())) for name in ("lower", "upper"))
    return Certificate(problem, lower, upper, dual, conv, linear)


def _problem(mapping: Any) -> Problem:
    kind, sizes = _field(mapping, "kind"), _field(mapping, "kernel_size")
    if not (isinstance(sizes, list | tuple) and sizes and all(type(k) is int and k > 0 for k in sizes)):
        raise InvalidCertificate('"kernel_size" must be a list of positive integers')
    kernel, free = tuple(sizes), (None,) * (len(sizes) + 1)
    if kind == "induced_norm":
        problem = Problem("induced_norm", kernel, _numbers(mapping, "predictor", free))
    elif kind == "max_margin":
        samples = _numbers(mapping, "samples", (None, *free))
        labels = _numbers(mapping, "labels", (len(samples),))
        if not (np.abs(labels) == 1).all():
            raise InvalidCertificate('each of "labels" must be 1 or -1')
        problem = Problem("max_margin", kernel, samples, labels)
    else:
        raise InvalidCertificate('"kind" must be "induced_norm" or "max_margin"')
    if any(k > d for k, d in zip(kernel, problem.shape[1:], strict=True)):
        raise InvalidCertificate(f'"kernel_size" {kernel} exceeds the spatial shape {problem.shape[1:]}')
    try:
        check_size(problem.shape, kernel)
    except ValueError as error:
        raise InvalidCertificate(str(error)) from None
    return problem


def _field(mapping: Any, name: str) -> Any:
    if not isinstance(mapping, Mapping) or name not in mapping:
        raise InvalidCertificate(f'the certificate has no "{name}"')
    return mapping[name]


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
