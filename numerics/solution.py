"""What `induced_norm`, `max_margin` and `fit` return in common: a bracket, with the witnesses of both ends."""

import math
import numbers
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from numerics.arrays import Array, channels_first, frozen
from numerics.certificates import Tree
from numerics.channels.compression import realise
from numerics.channels.counts import channel_bound
from numerics.network import Network
from numerics.outputs import Stack
from numerics.solver.interior_point import Progress
from numerics.threads import threads_for
from theory.architecture import Architecture, Shape, whole_number
from theory.errors import InvalidInput, NotConverged

# Each end of a bracket is moved out by this much, relative, which covers the rounding in evaluating it.
ROUNDING = 2e-14
MIN_TOL = 1e-12  # a narrower bracket would be mostly that
_ADVICE = "Ask for a larger tol"


def checked_tolerance(tol: float) -> float:
    """Return `tol` as a float, if float64 can deliver it."""
    if not (isinstance(tol, numbers.Real) and MIN_TOL <= tol < 1):
        raise InvalidInput(f"tol={tol!r} must be a number from {MIN_TOL:g} up to, but not including, 1")
    return float(tol)


def widened(lower: float, upper: float, scale: float) -> tuple[float, float]:
    """Return a bracket at the caller's scale, widened to allow for rounding."""
    lower, upper = float(min(lower, upper)) * (1 - ROUNDING), float(upper) * (1 + ROUNDING)
    if lower and not np.finfo(float).tiny <= lower * scale < np.finfo(float).max / 2:
        raise InvalidInput(
            f"the answer, about {lower:.3g} * {scale:.3g}, is outside float64's range; rescale the input"
        )
    return lower * scale, upper * scale


def require_gap(lower: float, upper: float, tol: float, advice: str = _ADVICE, result: object = None) -> None:
    """Raise NotConverged, with this `result`, if the bracket is wider than `tol`."""
    if not upper - lower <= tol * upper < math.inf:
        raise NotConverged(
            f"the solver stopped at a relative gap of {1 - lower / upper:.1e}, short of tol={tol:g}; the value lies in "
            f"[{lower!r}, {upper!r}]. {advice}",
            lower,
            upper,
            result,
        )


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


class Width(NamedTuple):
    """A caller's `channels`, where None is any number, and `max_leaves`, where None leaves the limit to the search."""

    channels: int | None
    max_leaves: int | None

    @classmethod
    def checked(cls, channels: int | None, max_leaves: int | None) -> Self:
        """Return the two arguments, or raise InvalidInput."""
        return cls(
            None if channels is None else whole_number("channels", channels),
            None if max_leaves is None else whole_number("max_leaves", max_leaves),
        )

    def convex_progress(self, architecture: Architecture, progress: Progress | None) -> Progress | None:
        """Return what the convex solver reports to. Until a search has found a network, the gap is 1."""
        if progress is None or self.channels is None or suffices(self.channels, architecture):
            return progress
        return lambda _: progress(1.0)


def suffices(channels: int, architecture: Architecture) -> bool:
    """Say whether a theorem shows that so many channels attain the convex optimum, whatever the data."""
    return channels >= channel_bound(architecture.inputs, architecture)


class Searched(NamedTuple):
    """What a search adds to the `wide` result: its best `network`, and the `tree` if it raised the lower bound."""

    wide: Any
    network: Network
    tree: Tree | None
    leaves: int


@dataclass(frozen=True, eq=False, repr=False)
class Solution(Bracketed, ABC):
    """A bracket on a least weight cost, over networks with `channels` channels, or with any number if that is None.

    `dual` is a z of shape (R, *spatial) with T(z) <= I that gives `lower`. Where there are too few channels for the
    convex optimum, no one z gives `lower`. It is then the Lagrange multiplier of the best network.

    `_kernels` (C, R, *kernel) realise the predictor at a cost of `upper` or less, with the linear layer `_linear` or,
    where a solver has eliminated that, with the least one.
    """

    architecture: Architecture
    dual: Array
    _kernels: Array
    _channel_axis: int | None
    _linear: Array | None = field(default=None, kw_only=True)
    _tol: float = field(kw_only=True)
    _max_leaves: int | None = field(default=None, kw_only=True)
    _searched: Searched | None = field(default=None, kw_only=True)
    channels: int | None = field(default=None, kw_only=True)

    _advice: ClassVar[str] = _ADVICE

    @property
    def leaves(self) -> int:
        """The number of leaves that the search for few channels made. It is 1 if no search was needed."""
        return 1 if self._searched is None else self._searched.leaves

    @property
    def kernel_size(self) -> Shape:
        """The kernel's length on each spatial axis."""
        return self.architecture.kernel_size

    def network(self, channels: int | None = None) -> Network:
        """Return a network that attains `upper`, and whose predictor is `predictor`.

        It has the call's number of channels or, if the call gave none, as few as are known to suffice: those that
        `Network.compress` states. With `channels`, return the network of the same call with that number instead: the
        best that the search finds, even if it cannot close the gap. Raises NotRealizable if it finds none.
        """
        if channels is not None and whole_number("channels", channels) != self.channels:
            return self._with_channels(int(channels), None).network()
        return self._finished(self._optimal if self.channels is None else self._optimal._padded(self.channels))

    def _with_channels(self, channels: int | None, progress: Progress | None) -> Self:
        """Return the result of the same call with this number of channels, whether or not it meets the tolerance."""
        wide = self._wide
        if channels is None:
            return wide
        if self._suffices(channels):
            return replace(wide, channels=channels)
        if channels >= wide._optimal.channels:
            result = replace(wide, channels=channels)
        else:
            with threads_for(self.architecture.side):
                result = wide._search(channels, progress)
        if progress:
            progress(1 - result.lower / result.upper if result.upper else 0.0)
        return result

    def _suffices(self, channels: int) -> bool:
        return suffices(channels, self.architecture)

    @abstractmethod
    def _search(self, channels: int, progress: Progress | None) -> Self:
        """Return the result for fewer channels than this one, which is for any number, needs."""

    def _require_gap(self, result: object) -> None:
        """Raise NotConverged, with this `result`, if the bracket is wider than the call's tolerance."""
        advice = self._advice
        if self._searched is not None:
            advice = f"The search with channels={self.channels} ended at leaves={self.leaves}. Give a larger max_leaves"
            if self.leaves == 1 and (self._max_leaves or 1) > 1:
                advice = f"The problem is too large for a tree with channels={self.channels}. Give a smaller kernel"
            advice += " or a larger tol, or take the best network and this bracket from the error's .result"
        require_gap(self.lower, self.upper, self._tol, advice, result)

    def _finished(self, network: Network) -> Network:
        """Return a network that realises `predictor` in the form that the caller gets."""
        return network

    @property
    def _w(self) -> Array:
        return channels_first("w", self.predictor, self._channel_axis)

    @property
    def _cost(self) -> float:
        return self.upper

    @property
    def _wide(self) -> Self:
        """The result whose dual point is the proof where there is no tree."""
        return self if self._searched is None else self._searched.wide

    @property
    def _tree(self) -> Tree | None:
        return None if self._searched is None else self._searched.tree

    @cached_property
    def _optimal(self) -> Network:
        return self._cheapest() if self._searched is None else self._searched.network

    def _cheapest(self) -> Network:
        """Return the cheapest network of any width for `predictor`."""
        return self._realised()

    def _realised(self) -> Network:
        """Return the solver's own network, compressed."""
        stack = Stack(self.architecture)
        conv, w = stack.stacked_conv(self._kernels), stack.stacked_predictor(self._w)
        linear = None if self._linear is None else stack.swap(self._linear)
        with threads_for(self._kernels[0].size):
            layers = realise(stack.architecture, conv, linear, w, self._cost)
        return Network._of_stack(self.architecture, *layers)

    def _described(self) -> list[str]:
        described = [*super()._described(), f"kernel_size={self.kernel_size}", f"shape={self.predictor.shape}"]
        return described if self.channels is None else [*described, f"channels={self.channels}"]
