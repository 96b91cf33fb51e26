"""What a certificate holds: a problem, the bounds stated for it, and their witnesses."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from theory.architecture import Architecture, Shape
from theory.arithmetic.dyadic import Dyadic, Integers

Floats: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["induced_norm", "max_margin", "fit"]
LossName: TypeAlias = Literal["squared", "logistic", "hinge", "interpolate", "cross_entropy"]

_ARRAYS = ("data", "labels", "sample_weight")


class InvalidCertificate(ValueError):
    """A certificate is malformed, or its witnesses do not prove its bounds."""


class WeightDecay(NamedTuple):
    """Each parameter p of plain torch layers costs decay |p|^2 / 2. None stands for a bias that does not exist."""

    conv: float
    linear: float
    conv_bias: float | None = None
    linear_bias: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """What an enclosure is about. Every float stands for the rational number that it is exactly.

    For "induced_norm", `data` is the predictor, (R, *spatial), and `labels` is None. Otherwise `data` holds the
    samples, (N, R, *spatial), `labels` has a number for each, and `bias` says whether a free bias is allowed. A "fit"
    has a `loss`, and a `penalty` unless it interpolates.

    The value is the least over networks with `channels` output channels, or with any number if that is None. With a
    `tolerance`, the networks need only come within that Euclidean distance of the predictor, or of the targets that
    they interpolate.

    With M outputs, a predictor is (M, R, *spatial) and `labels` is (N, M); for cross-entropy each row has a 1 at the
    sample's class. A penalised loss counts each sample as often as its `sample_weight`, adds `bias_penalty` |b|^2, and
    with `conv_bias` gives each channel a bias that counts in the cost. `with_decay` states it in torch's units.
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
    sample_weight: Floats | None = None
    conv_bias: bool = False
    bias_penalty: Fraction = Fraction(0)
    weight_decay: WeightDecay | None = None

    def with_decay(self, decay: WeightDecay) -> "Problem":
        """Return the same loss for layers without the paper's 1/sqrt(D), plus their weight decay.

        A convolution's bias with no decay makes the output's bias free: it may be huge, and be read by tiny weights.
        The value is then an infimum.
        """
        is_free = 0 in (decay.conv_bias, decay.linear_bias)
        return replace(
            self,
            penalty=None,
            weight_decay=decay,
            conv_bias=bool(decay.conv_bias),
            bias=is_free or decay.linear_bias is not None,
            bias_penalty=Fraction(0 if is_free else decay.linear_bias or 0) / 2,
        )

    @cached_property
    def layer(self) -> Architecture:
        """The convolution that the witnesses belong to. Several outputs are its first spatial axis."""
        return self.architecture.stacked

    @property
    def pixels(self) -> int:
        """D, which sets the paper's scale. It does not count the outputs."""
        return self.architecture.pixels

    def stacked(self, w: Floats) -> Floats:
        """Return a predictor, or a linear layer, in the axis order of `layer`."""
        return w if self.architecture.outputs is None else w.swapaxes(0, 1)

    @property
    def is_penalised(self) -> bool:
        """Whether the objective is a loss plus a multiple of the norm."""
        return self.loss not in (None, "interpolate")

    @property
    def squared_penalty(self) -> Fraction:
        """The square of that multiple. Decays a and b on balanced layers cost sqrt(a b) |U| |V|."""
        if self.weight_decay is None:
            return Fraction(self.penalty or 0) ** 2
        return Fraction(self.weight_decay.conv) * Fraction(self.weight_decay.linear) / (4 * self.pixels)

    @property
    def conv_bias_weight(self) -> Fraction:
        """What a square of the convolution's bias costs, beside a square of a kernel's weight."""
        decay = self.weight_decay
        return Fraction(decay.conv_bias) / Fraction(decay.conv) if decay and decay.conv_bias else Fraction(1)

    @property
    def has_free_bias(self) -> bool:
        """Whether the output has a bias that costs nothing."""
        return self.bias and not self.bias_penalty

    @property
    def channel_weights(self) -> int:
        """The length of one channel in a cone: R K, and then the convolution's bias, unless a free bias replaces it."""
        return self.architecture.side + (self.conv_bias and not self.has_free_bias)

    @property
    def extensions(self) -> list[str]:
        """The names of what this problem has beyond one unweighted output of the paper's two layers."""
        present = {
            "a pool": self.architecture.pool is not None,
            "several outputs": self.architecture.outputs is not None,
            "cross-entropy": self.loss == "cross_entropy",
            "sample weights": self.sample_weight is not None,
            "a bias in the convolution": self.conv_bias,
            "a penalised bias": self.bias_penalty > 0,
            "torch's weight decay": self.weight_decay is not None,
        }
        return [name for name, is_present in present.items() if is_present]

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
        rank = min(self.layer.side + self.conv_bias, math.prod(self.layer.positions))
        return self.channels is not None and self.channels < rank

    @property
    def can_add_taps(self) -> bool:
        """Whether more channels, each with a single tap, can realise any residual. Under a pool they cannot."""
        return not self.is_narrow and self.architecture.pool is None

    @property
    def has_equations(self) -> bool:
        """Whether a network must meet equations: realise a predictor, or interpolate targets."""
        return self.labels is None or self.loss == "interpolate"

    @property
    def _settings(self) -> tuple[object, ...]:
        costs = self.penalty, self.weight_decay, self.conv_bias, self.bias_penalty
        return self.kind, self.architecture, self.bias, self.loss, self.channels, self.tolerance, *costs

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Problem)
            and self._settings == other._settings
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in _ARRAYS)
        )

    def __hash__(self) -> int:
        return hash(self._settings)

    def __str__(self) -> str:
        samples, net = _counted(len(self.data), "sample"), self.architecture
        mean = "mean" if self.sample_weight is None else "weighted mean"
        if self.labels is None:
            what = "induced norm of a predictor"
        elif self.loss is None:
            what = f"max-margin value of {samples}"
        elif not self.is_penalised:
            what = f"least norm that interpolates {samples}"
        elif self.weight_decay is None:
            what = f"least {mean} {self.loss} loss plus {self.penalty!r} times the norm, on {samples}"
        else:
            what = f"least {mean} {self.loss} loss plus torch's weight decay, on {samples}"
        details = [f"at kernel size {_crossed(net.kernel_size)}"]
        if net.padding != "circular":
            details.append(f"zero padding {' x '.join(map(str, net.padding))}")
        steps = {"stride": net.stride, "dilation": net.dilation}
        details += [f"{name} {_crossed(sizes)}" for name, sizes in steps.items() if max(sizes) > 1]
        if net.pool is not None:
            details.append(f"an average pool to {_crossed(net.positions)}")
        if net.outputs is not None:
            details.append(_counted(net.outputs, "output"))
        details += self._described_biases()
        if self.channels is not None:
            details.append(f"for networks with {_counted(self.channels, 'output channel')}")
        if self.tolerance:
            target = "predictor" if self.labels is None else "targets"
            details.append(f"that may miss the {target} by a distance of {self.tolerance!r}")
        inputs = _counted(net.inputs, "input channel")
        return f"the {what} of size {_crossed(net.spatial)} with {inputs}, {', '.join(details)}"

    def _described_biases(self) -> list[str]:
        if self.weight_decay is not None:
            decays = [f"{name} {decay!r}" for name, decay in self.weight_decay._asdict().items() if decay is not None]
            return [f"with the decays {', '.join(decays)}"]
        described = ["with a bias in the convolution"] if self.conv_bias else []
        if self.bias_penalty:
            described.append(f"with a bias that costs {float(self.bias_penalty)!r} times its square")
        elif self.bias:
            described.append("with a free bias")
        return described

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
    """z, of the predictor's shape; or, with samples, arrays of the labels' shape that stand for their exact sum."""
    dual_norm: float = 0.0
    products: tuple[tuple[Integers, Integers, float], ...] = ()
    """Triples (g, h, m) with m >= 0, where <g, u> >= 0 and <h, u> >= 0 throughout the cone."""
    relation_multiplier: Floats | None = None
    """The matrix Y of cones.py."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """A problem, and the witnesses that all of its leaves share, in the shapes of `problem.layer`."""

    problem: Problem
    conv: Floats
    linear: Floats
    predictor: Floats | None = None
    """None stands for the network's own."""
    bias: float | Floats = 0.0
    pivots: tuple[int, ...] = ()
    """Channel c is taken to be zero at the weights pivots[:c]."""
    conv_bias: Floats | None = None

    @cached_property
    def samples(self) -> Dyadic:
        """The samples as the rows of an exact matrix."""
        return Dyadic.of(self.problem.data.reshape(len(self.problem.data), -1))

    @cached_property
    def targets(self) -> Dyadic:
        """The predictor of a norm, or else the labels, as an exact array."""
        problem = self.problem
        return Dyadic.of(problem.stacked(problem.data) if problem.labels is None else problem.labels)

    @cached_property
    def labels(self) -> list[Fraction]:
        """The labels, exactly, one sample's after another."""
        return [] if self.problem.labels is None else list(map(Fraction, self.problem.labels.ravel().tolist()))

    @cached_property
    def repeats(self) -> list[Fraction] | None:
        """The sample weights, scaled to a mean of 1, with each once for every label of its sample."""
        if self.problem.sample_weight is None:
            return None
        weights = Dyadic.of(self.problem.sample_weight).integers
        mean = Fraction(weights.sum(), len(weights))
        return list(np.repeat(weights / mean, self.problem.architecture.outputs or 1))
