"""What `induced_norm` and `max_margin` return in common: a bracket, with the witnesses of both ends."""

import math
import numbers
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from numerics.arrays import Array, Shape, channels_first, frozen
from numerics.channels.compression import realise
from numerics.channels.search import best_network
from numerics.errors import NotConverged
from numerics.network import Network
from numerics.threads import threads_for
from theory.architecture import Architecture, whole_number
from theory.errors import InvalidInput

# Each end of a bracket is moved out by this much, relative, which covers the rounding in evaluating it.
ROUNDING = 2e-14
MIN_TOL = 1e-12  # a narrower bracket would be mostly that


def checked_tolerance(tol: float) -> float:
    """Return `tol` as a float, if float64 can deliver it."""
    if not (isinstance(tol, numbers.Real) and MIN_TOL <= tol < 1):
        raise InvalidInput(f"tol={tol!r} must be a number from {MIN_TOL:g} up to, but not including, 1")
    return float(tol)


def widened(
    lower: float, upper: float, scale: float, tol: float, advice: str = "Ask for a larger tol"
) -> tuple[float, float]:
    """Return a bracket at the caller's scale and with room for rounding, or raise if it is wider than `tol`."""
    lower, upper = float(min(lower, upper)) * (1 - ROUNDING), float(upper) * (1 + ROUNDING)
    met = upper - lower <= tol * upper < math.inf
    if lower and not np.finfo(float).tiny <= lower * scale < np.finfo(float).max / 2:
        raise InvalidInput(
            f"the answer, about {lower:.3g} * {scale:.3g}, is outside float64's range; rescale the input"
        )
    if not met:
        raise NotConverged(
            f"the solver stopped at a relative gap of {1 - lower / upper:.1e}, short of tol={tol:g}; the value lies in "
            f"[{lower * scale!r}, {upper * scale!r}]. {advice}",
            lower * scale,
            upper * scale,
        )
    return lower * scale, upper * scale


def solver_tolerance(tol: float) -> float:
    """Return the gap to aim for, so that `tol` still holds after `widened`."""
    return tol - 3 * ROUNDING


@dataclass(frozen=True, eq=False, repr=False)
class Bracketed:
    """A least norm between `lower` and `upper`, and a `predictor` whose norm is at most `upper`."""

    lower: float
    upper: float
    predictor: Array

    def __post_init__(self) -> None:
        self.__setstate__({})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for member in vars(self).values():
            if isinstance(member, np.ndarray):
                frozen(member)

    @property
    def value(self) -> float:
        """The middle of the bracket."""
        return self.lower + (self.upper - self.lower) / 2

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        """Format `value` as a float. With no specification, give the whole result as `str` does."""
        return format(self.value, spec) if spec else str(self)

    def _described(self) -> list[str]:
        return [f"value={self.value:.10g}", f"lower={self.lower!r}", f"upper={self.upper!r}"]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._described())})"


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Bracketed):
    """A bracket on a least weight cost. `dual` is a z of shape (R, *spatial) with T(z) <= I that gives `lower`.

    `_kernels` (C, R, *kernel) realise the predictor at a cost of `upper` or less, with the linear layer `_linear` or,
    where a solver has eliminated that, with the least one.
    """

    architecture: Architecture
    dual: Array
    _kernels: Array
    _channel_axis: int | None
    _linear: Array | None = field(default=None, kw_only=True)

    @property
    def kernel_size(self) -> Shape:
        """The kernel's length on each spatial axis."""
        return self.architecture.kernel_size

    def network(self, channels: int | None = None) -> Network:
        """Return a network that realises `predictor`.

        By default it is optimal, to the tolerance, with as few channels as are known to suffice: those that
        `Network.compress` states. With `channels`, it has exactly that many. If those are too few for the
        optimal network, it is the best that a search finds, and its cost, which may exceed `upper`, is only an upper
        bound on the least for that number. Raises NotRealizable if the search finds none.
        """
        if channels is None:
            return self._finished(self._optimal)
        count, optimal = whole_number("channels", channels), self._optimal
        if count < optimal.channels:
            optimal = Network._of(
                self.architecture, *best_network(self.architecture, optimal.conv, self._w, optimal.cost, count)
            )
        spare = count - optimal.channels
        conv, linear = (np.pad(a, [(0, spare)] + [(0, 0)] * (a.ndim - 1)) for a in (optimal.conv, optimal.linear))
        return self._finished(Network._of(self.architecture, conv, linear))

    def _finished(self, network: Network) -> Network:
        """Return a network that realises `predictor` in the form that the caller gets."""
        return network

    @property
    def _w(self) -> Array:
        return channels_first("w", self.predictor, self._channel_axis)

    @property
    def _cost(self) -> float:
        return self.upper

    @cached_property
    def _optimal(self) -> Network:
        return self._realised()

    def _realised(self) -> Network:
        """Return the solver's own network, compressed."""
        with threads_for(self._kernels[0].size):
            layers = realise(self.architecture, self._kernels, self._linear, self._w, self._cost)
        return Network._of(self.architecture, *layers)

    def _described(self) -> list[str]:
        return [*super()._described(), f"kernel_size={self.kernel_size}", f"shape={self.predictor.shape}"]
