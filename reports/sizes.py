"""The sizes that a claim ranges over, and the corners of that range that every run must visit."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hypothesis import strategies as st

from reports.model import Claim, Ranges, resolve
from reports.profiles import Profile

NAMES = ("D", "K", "D1", "K1", "D2", "K2", "R", "C")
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
    return {
        name
        for name, (sizes, test) in _CORNERS.items()
        if all(isinstance(case.get(size), int) for size in sizes) and test(*(case[size] for size in sizes))
    }


class Sizes:
    """The sizes that a claim's `inputs` names, within its own ranges and the profile's."""

    def __init__(self, claim: Claim, profile: Profile) -> None:
        parameters = inspect.signature(claim.inputs).parameters if callable(claim.inputs) else {}
        given: Ranges = resolve(claim.sizes, profile=profile)
        self.ranges: dict[str, tuple[int, int]] = {}
        for name in (name for name in NAMES if name in parameters):
            default = profile.channels if name in "RC" else profile.length if name in "DK" else profile.side
            least, greatest = given.get(name, (1, None))
            if greatest is not None and not 0 <= least <= greatest:
                raise ValueError(f"sizes has {name}: {given[name]}, which is not a range (least, greatest)")
            self.ranges[name] = least, max(least, default) if greatest is None else greatest
        if unknown := set(given) - set(self.ranges):
            raise ValueError(f"sizes has {', '.join(sorted(unknown))}, which the function `inputs` does not take")

    def anywhere(self) -> st.SearchStrategy[dict[str, int]]:
        return self._among(lambda sizes: True)

    def below(self, case: Mapping[str, Any]) -> list[dict[str, int]]:
        """List the sizes whose sum is less than an input's, the least first."""
        names = [name for name in "RC" if name in self.ranges]
        counts = list(itertools.product(*(range(self.ranges[n][0], self.ranges[n][1] + 1) for n in names)))
        every = [spatial | dict(zip(names, count, strict=True)) for spatial in self._spatial() for count in counts]
        total = sum(case[name] for name in self.ranges)
        return sorted((s for s in every if sum(s.values()) < total), key=lambda sizes: sum(sizes.values()))

    def corners(self) -> dict[str, st.SearchStrategy[dict[str, int]]]:
        """Return a strategy for each corner that the ranges allow."""
        reachable = {name for sizes in self._spatial() for name in corner_labels(sizes)}
        return {name: self._corner(name) for name in _CORNERS if name in reachable}

    def _corner(self, name: str) -> st.SearchStrategy[dict[str, int]]:
        return self._among(lambda sizes: name in corner_labels(sizes))

    def _among(self, allowed: Callable[[dict[str, int]], bool]) -> st.SearchStrategy[dict[str, int]]:
        spatial = sorted(filter(allowed, self._spatial()), key=lambda sizes: sum(sizes.values()))
        if not spatial:
            raise ValueError(f"no sizes with K <= D lie in the ranges {self.ranges}")
        channels = st.fixed_dictionaries({n: st.integers(*self.ranges[n]) for n in "RC" if n in self.ranges})
        return st.builds(lambda first, second: first | second, st.sampled_from(spatial), channels)

    def _spatial(self, chosen: Mapping[str, int] = {}) -> Iterator[dict[str, int]]:
        name = next((name for name in self.ranges if name not in chosen and name not in "RC"), None)
        if name is None:
            yield dict(chosen)
            return
        least, greatest = self.ranges[name]
        for value in range(least, min(greatest, chosen.get(_LENGTH_OF.get(name, ""), greatest)) + 1):
            yield from self._spatial({**chosen, name: value})
