"""The sizes that a claim ranges over, and the corners of that range that every run must visit."""

import inspect
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hypothesis import strategies as st

from reports.checking.model import Claim, Ranges, resolve
from reports.checking.profiles import Profile
from theory.errors import InvalidInput

NAMES = ("D", "K", "D1", "K1", "D2", "K2", "R", "C")
_CHANNELS = ("R", "C")
_COMBINATIONS = 10_000  # about how many are listed, however wide the ranges
_LENGTH_OF = {"K": "D", "K1": "D1", "K2": "D2"}

# Each corner: the sizes that it speaks of, and the test.
_CORNERS: dict[str, tuple[tuple[str, ...], Callable[..., bool]]] = {
    "K=1": (("K",), lambda K: K == 1),
    "K=D": (("D", "K"), lambda D, K: K == D),
    "D<2K-1": (("D", "K"), lambda D, K: K < D < 2 * K - 1),
    "D>=12": (("D",), lambda D: D >= 12),
    "1<K<D on both axes": (("D1", "K1", "D2", "K2"), lambda D1, K1, D2, K2: 1 < K1 < D1 and 1 < K2 < D2),
}


def corner_labels(case: Mapping[str, Any]) -> set[str]:
    """Return the corners in which an input lies."""
    labels = set()
    for name, (sizes, test) in _CORNERS.items():
        values = [case.get(size) for size in sizes]
        if all(isinstance(value, int) for value in values) and test(*values):
            labels.add(name)
    return labels


class Sizes:
    """The sizes that a claim's `inputs` names, within its own ranges and the profile's."""

    def __init__(self, claim: Claim, profile: Profile) -> None:
        parameters = inspect.signature(claim.inputs).parameters if callable(claim.inputs) else {}
        given: Ranges = resolve(claim.sizes, profile=profile)
        self.ranges: dict[str, tuple[int, int]] = {}
        limits = {"D": profile.length, "K": profile.length, "R": profile.channels, "C": profile.channels}
        for name in [name for name in NAMES if name in parameters]:
            default = limits.get(name, profile.side)
            least, greatest = given.get(name, (1, None))
            if greatest is not None and not 0 <= least <= greatest:
                raise InvalidInput(f"sizes has {name}: {given[name]}, which is not a range (least, greatest)")
            self.ranges[name] = least, max(least, default) if greatest is None else greatest
        if unknown := set(given) - set(self.ranges):
            raise InvalidInput(f"sizes has {', '.join(sorted(unknown))}, which the function `inputs` does not take")
        spatial_names = [name for name in self.ranges if name not in _CHANNELS]
        self.spatial = sorted(self._combinations(spatial_names, {}), key=_total)

    def anywhere(self) -> st.SearchStrategy[dict[str, int]]:
        """Return a strategy for any sizes in the ranges."""
        if not self.spatial:
            raise InvalidInput(f"no sizes with K <= D lie in the ranges {self.ranges}")
        return self._among(self.spatial)

    def corners(self) -> dict[str, st.SearchStrategy[dict[str, int]]]:
        """Return a strategy for each corner that the ranges allow."""
        members = {name: [sizes for sizes in self.spatial if name in corner_labels(sizes)] for name in _CORNERS}
        return {name: self._among(spatial) for name, spatial in members.items() if spatial}

    def every(self) -> list[dict[str, int]]:
        """List the sizes, the least sum first."""
        channels = list(self._combinations([name for name in self.ranges if name in _CHANNELS], {}))
        return sorted((spatial | counts for spatial in self.spatial for counts in channels), key=_total)

    def below(self, case: Mapping[str, Any]) -> list[dict[str, int]]:
        """List the sizes whose sum is less than an input's, the least first."""
        total = _total({name: case[name] for name in self.ranges})
        return [sizes for sizes in self.every() if _total(sizes) < total]

    def _among(self, spatial: list[dict[str, int]]) -> st.SearchStrategy[dict[str, int]]:
        # Most pairs K <= D have a large D, and most surprises a small one.
        small = spatial[: len(spatial) // 5 + 1]
        counts = {name: st.integers(*self.ranges[name]) for name in _CHANNELS if name in self.ranges}
        return st.builds(operator.or_, st.sampled_from(small) | st.sampled_from(spatial), st.fixed_dictionaries(counts))

    def _combinations(self, names: list[str], chosen: dict[str, int]) -> Iterator[dict[str, int]]:
        """Extend the `chosen` sizes, in every allowed way, to all of `names`."""
        if len(chosen) == len(names):
            yield chosen
            return
        name = names[len(chosen)]
        least, greatest = self.ranges[name]
        if name in _LENGTH_OF and _LENGTH_OF[name] in chosen:  # a kernel is no longer than its signal
            greatest = min(greatest, chosen[_LENGTH_OF[name]])
        most_values = max(3, round(_COMBINATIONS ** (1 / len(names))))
        for value in _thinned(range(least, greatest + 1), most_values):
            yield from self._combinations(names, {**chosen, name: value})


def _total(sizes: dict[str, int]) -> int:
    return sum(sizes.values())


def _thinned(values: range, count: int) -> list[int]:
    """Return all of a short range; of a long one, its start, its end and a geometric progression between."""
    if len(values) <= count:
        return list(values)
    progression = {values[round(len(values) ** (step / count)) - 1] for step in range(count + 1)}
    return sorted({*values[: count // 4], *progression, *values[-2:]})
