"""What a certificate holds: a problem, the bounds stated for it, and their witnesses."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.architecture import Architecture, Shape
from theory.arithmetic.dyadic import Dyadic, Integers

Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["induced_norm", "max_margin", "fit"]
LossName: TypeAlias = Literal["squared", "logistic", "hinge", "interpolate"]


class InvalidCertificate(ValueError):
    """A certificate is malformed, or its witnesses do not prove its bounds."""


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """What an enclosure is about. Every float stands for the rational number that it is exactly.

    For "induced_norm", `data` is the predictor, (R, *spatial), and `labels` is None. Otherwise `data` holds the
    samples, (N, R, *spatial), `labels` has a number for each, and `bias` says whether a free bias is allowed. A "fit"
    has a `loss`, and a `penalty` unless it interpolates.

    The value is the least over networks with `channels` output channels, or with any number if that is None. With a
    `tolerance`, the networks need only come within that Euclidean distance of the predictor, or of the targets that
    they interpolate.
    """

    kind: Kind
    architecture: Architecture
    data: Floats
    labels: Floats | None = None
    bias: bool = False
    loss: LossName | None = None
    penalty: float | None = None
    channels: int | None = None
    tolerance: float = 0.0

    @property
    def shape(self) -> Shape:
        """(R, *spatial), the shape of a predictor."""
        return self.architecture.shape

    @property
    def kernel_size(self) -> Shape:
        """The kernel's length on each spatial axis."""
        return self.architecture.kernel_size

    @property
    def is_narrow(self) -> bool:
        """Whether the width can matter. It cannot once U^T V, whose rank it limits, may have full rank."""
        net = self.architecture
        return self.channels is not None and self.channels < min(net.side, math.prod(net.positions))

    @property
    def has_equations(self) -> bool:
        """Whether a network must meet equations: realise a predictor, or interpolate targets."""
        return self.labels is None or self.loss == "interpolate"

    @property
    def _settings(self) -> tuple[object, ...]:
        return self.kind, self.architecture, self.bias, self.loss, self.penalty, self.channels, self.tolerance

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Problem)
            and self._settings == other._settings
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in ("data", "labels"))
        )

    def __hash__(self) -> int:
        return hash(self._settings)

    def __str__(self) -> str:
        samples, net = _counted(len(self.data), "sample"), self.architecture
        if self.labels is None:
            what = "induced norm of a predictor"
        elif self.loss is None:
            what = f"max-margin value of {samples}"
        elif self.penalty is None:
            what = f"least norm that interpolates {samples}"
        else:
            what = f"least mean {self.loss} loss plus {self.penalty!r} times the norm, on {samples}"
        details = [f"at kernel size {_crossed(net.kernel_size)}"]
        if net.padding != "circular":
            details.append(f"zero padding {' x '.join(map(str, net.padding))}")
        steps = {"stride": net.stride, "dilation": net.dilation}
        details += [f"{name} {_crossed(sizes)}" for name, sizes in steps.items() if max(sizes) > 1]
        if self.bias:
            details.append("with a free bias")
        if self.channels is not None:
            details.append(f"for networks with {_counted(self.channels, 'output channel')}")
        if self.tolerance:
            target = "predictor" if self.labels is None else "targets"
            details.append(f"that may miss the {target} by a distance of {self.tolerance!r}")
        inputs = _counted(net.inputs, "input channel")
        return f"the {what} of size {_crossed(net.spatial)} with {inputs}, {', '.join(details)}"

    def __repr__(self) -> str:
        return f"Problem({self})"


def _crossed(sizes: Shape) -> str:
    return "x".join(map(str, sizes))


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


@dataclass(frozen=True, eq=False)
class Leaf:
    """The witness of a lower bound for the kernels in one cone."""

    dual: Floats
    """z, of the predictor's shape; or, with samples, rows of N weights that stand for their exact sum."""
    dual_norm: float = 0.0
    products: tuple[tuple[Integers, Integers, float], ...] = ()
    """Triples (g, h, m) with m >= 0, where <g, u> >= 0 and <h, u> >= 0 throughout the cone."""
    relation_multiplier: Floats | None = None
    """The matrix Y of cones.py."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """A problem, and the witnesses that all of its leaves share. docs/certificates.md describes each."""

    problem: Problem
    conv: Floats
    linear: Floats
    predictor: Floats | None = None
    """None stands for the network's own."""
    bias: float = 0.0
    pivots: tuple[int, ...] = ()
    """Channel c is taken to be zero at the weights pivots[:c]."""

    @cached_property
    def samples(self) -> Dyadic:
        """The samples as the rows of an exact matrix."""
        return Dyadic.of(self.problem.data.reshape(len(self.problem.data), -1))

    @cached_property
    def targets(self) -> Dyadic:
        """The predictor of a norm, or else the labels, as an exact array."""
        return Dyadic.of(self.problem.data if self.problem.labels is None else self.problem.labels)

    @cached_property
    def labels(self) -> list[Fraction]:
        """The samples' labels, exactly."""
        return [] if self.problem.labels is None else list(map(Fraction, self.problem.labels.tolist()))
