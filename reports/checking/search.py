"""The search among structured inputs: enumerate the smallest, visit every size, and search near the least slack.

It chooses only the arrays that `reports.strategies` hand out. The claim's own strategy then makes the input of them,
through whatever maps, filters and other draws it has, so no input lies outside the claim's hypotheses.
"""

import contextlib
import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from numerics.arrays import Array
from reports.checking import families
from reports.checking.comparisons import WIDTH
from reports.checking.judging import Input, Judgement
from theory.architecture import Shape

Size: TypeAlias = dict[str, int]
Parts: TypeAlias = Mapping[str, st.SearchStrategy[Any]] | st.SearchStrategy[Input]
Supply: TypeAlias = Callable[[Shape], Array]

supplier: ContextVar[Supply | None] = ContextVar("supplier", default=None)
"""Where set, a strategy for arrays takes its array from here and draws nothing."""
SUPPLIED: dict[st.SearchStrategy[Any], Callable[[Supply], Any]] = {}
"""What each of those strategies makes of a supply. An input with no other parts is made without Hypothesis."""

SETTINGS = hypothesis.settings(
    deadline=None,
    database=None,
    derandomize=False,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=hypothesis.Verbosity.quiet,
)
# The first example that Hypothesis tries is always its simplest, so a random one takes two.
_DRAWS = {count: hypothesis.settings(SETTINGS, max_examples=count, phases=[Phase.generate]) for count in (1, 2)}
_DATA = st.data()
_FIRST_STEP = 0.4  # the first and largest step of a local search, relative to the array's largest entry
_PATIENCE = 8  # steps without a gain that end a local search


@dataclass(frozen=True)
class Recipe:
    """What makes an input: its sizes, its arrays in the order in which they are drawn, and a seed for the rest."""

    sizes: Size
    seed: int
    arrays: tuple[Array, ...] = ()


@dataclass(frozen=True)
class _Made:
    recipe: Recipe
    case: Input


@dataclass(frozen=True)
class _Tried:
    recipe: Recipe
    judgement: Judgement


class _Start(NamedTuple):
    """A place for a local search to start from: one inequality at one size. Inputs that attain it are kept apart."""

    inequality: str
    is_tight: bool
    sizes: tuple[int, ...]


class Search:
    """A search over `sizes`, which are listed least first. `attempt` judges an input.

    The arrays depend on `seed` and not on the claim, so that claims on the same inputs can share their solves.
    """

    def __init__(
        self,
        inputs: Callable[[Size], Parts],
        sizes: Sequence[Size],
        seed: int,
        attempt: Callable[[Input], Judgement],
    ) -> None:
        self.inputs, self.sizes = inputs, sizes
        self.seed, self.attempt = abs(seed), attempt
        self.allowed = {_key(size) for size in sizes}
        self.seen: set[int] = set()
        self.failed: _Tried | None = None
        self.least_slack: dict[_Start, tuple[float, Recipe]] = {}

    def chooses_arrays(self) -> bool:
        """Whether the inputs hold any array from `reports.strategies`."""
        return any(self._shape(Recipe(self.sizes[-1], seed)) for seed in range(1, 4))

    def run(self, count: int) -> None:
        """Try `count` inputs, or fewer if one fails. That one is then made as plain as possible."""
        # Each stream tries one input whenever it is advanced. The numbers are their shares of the turns.
        shares = {self._smallest(): 2, self._combs_and_waves(): 5, self._drawn(): 2, self._local_searches(): 3}
        turns = itertools.cycle([stream for stream, share in shares.items() for _ in range(share)])
        # A stream may have run out, or repeat an input, which is not judged again.
        for stream in itertools.islice(turns, 3 * count):
            if self.failed or len(self.seen) >= count:
                break
            next(stream, None)
        self._shrink()

    def _shrink(self) -> None:
        """Replace the failing input by a plainer one that fails too, for as long as there is one."""
        shrunk = None
        while self.failed is not None and self.failed is not shrunk:
            shrunk = self.failed
            for recipe in self._plainer(shrunk.recipe):
                self._try(recipe)
                if self.failed is not shrunk:
                    break

    def _smallest(self) -> Iterator[object]:
        """Every pattern of 0 and +-1 up to symmetry, size after size."""
        for size in self.sizes:
            for index, pattern in enumerate(families.sign_patterns(self._shape(Recipe(size, self.seed)))):
                yield self._try(Recipe(size, self.seed + index, (pattern,)))

    def _combs_and_waves(self) -> Iterator[object]:
        """Every comb and extreme wave at every size, the sizes in turn; then again, with other draws beside them."""
        rng = np.random.default_rng([self.seed, 1])
        while True:
            # A random order of the sizes, in which the small ones tend to come first.
            order = np.argsort(rng.random(len(self.sizes)) * np.arange(1, len(self.sizes) + 1) ** 0.5)
            recipes = [Recipe(self.sizes[index], int(rng.integers(2**32))) for index in order]
            waiting = deque(map(self._combs_and_waves_at, recipes))
            while waiting:
                of_one_size = waiting.popleft()
                if recipe := next(of_one_size, None):
                    waiting.append(of_one_size)
                    yield self._try(recipe)
            yield None

    def _combs_and_waves_at(self, recipe: Recipe) -> Iterator[Recipe]:
        shape = self._shape(recipe)
        if not shape:
            return
        # Mixing input channels changes no norm, so a comb across them would add nothing.
        has_channels = len(shape) > 1 and shape[0] == recipe.sizes.get("R")
        members = families.combs_and_waves(shape[1:] if has_channels else shape)
        shift = 1 if recipe.seed % 3 == 0 else 0  # from each input channel to the next
        for index in range(len(members)):
            signal = members[(recipe.seed + index) % len(members)]
            rows = [np.roll(signal, r * shift, -1) for r in range(shape[0])] if has_channels else signal
            yield replace(recipe, arrays=(np.array(rows),))

    def _shape(self, recipe: Recipe) -> Shape:
        """Return the shape of an input's first array, or () if it has none."""
        made = self._make(recipe)
        return made.recipe.arrays[0].shape if made and made.recipe.arrays else ()

    def _drawn(self) -> Iterator[object]:
        """Members of all the families, at small sizes as often as at any."""
        rng = np.random.default_rng([self.seed, 2])
        while True:
            size = self.sizes[int(rng.random() ** rng.choice([1, 2]) * len(self.sizes))]
            yield self._try(Recipe(size, int(rng.integers(2**32))))

    def _local_searches(self) -> Iterator[object]:
        """Search near the least slack of each inequality at each size. Starts that were used before come up less."""
        rng, visits = np.random.default_rng([self.seed, 3]), Counter[_Start]()
        for episode in itertools.count():
            # Where a bound is attained there is nothing to gain but a way past it, so those starts take one turn in 3.
            tight = episode % 3 == 2
            starts = [start for start in self.least_slack if start.is_tight == tight]
            if not starts:
                yield None
                continue
            starts.sort(key=lambda start: rng.random() if tight else self.least_slack[start][0])
            # Each visit counts as a rank four times as far down the list.
            ranks = {start: rank * 4.0 ** min(visits[start], 20) for rank, start in enumerate(starts, start=1)}
            start = min(ranks, key=ranks.__getitem__)
            visits[start] += 1
            yield from self._local_search(rng, start)

    def _local_search(self, rng: np.random.Generator, start: _Start) -> Iterator[object]:
        """Random pattern search: the step shrinks after a miss, and a gain is followed further in its direction."""
        slack, recipe = self.least_slack[start]
        step, misses = _FIRST_STEP, 0
        while misses < _PATIENCE:
            tried = self._try(self._near(rng, recipe, step))
            yield None
            step *= 0.8
            misses += 1
            while tried is not None:
                new_slack = tried.judgement.slacks.get(start.inequality, slack)
                if not WIDTH < new_slack < slack - WIDTH:  # no gain, or the bound is attained, which is a dead end
                    break
                further = _extrapolated(recipe, tried.recipe)
                slack, recipe = new_slack, tried.recipe
                step, misses = min(1.8 * step, _FIRST_STEP), 0
                tried = self._try(further)
                yield None

    def _near(self, rng: np.random.Generator, recipe: Recipe, step: float) -> Recipe:
        """Change one array by about `step`, or now and then the sizes or the other draws."""
        choice = rng.random()
        if choice < 0.15 and (sizes := self._adjacent(recipe.sizes, (-2, -1, 1, 2), (0.5, 2))):
            return replace(recipe, sizes=sizes[rng.integers(len(sizes))])
        if choice > 0.95 or not recipe.arrays:
            return replace(recipe, seed=int(rng.integers(2**32)))
        index = int(rng.integers(len(recipe.arrays)))
        return _with(recipe, index, families.neighbour(rng, recipe.arrays[index], step))

    def _adjacent(self, size: Size, steps: Sequence[int], factors: Sequence[float]) -> list[Size]:
        """List the allowed sizes that differ in one size, or in all at once, by a step or a factor."""
        groups = [list(size), *([name] for name in size)]
        changes = [(factor, 0) for factor in factors] + [(1, step) for step in steps]
        adjacent = []
        for (factor, step), group in itertools.product(changes, groups):
            other = size | {name: int(size[name] * factor + step) for name in group}
            if other != size and _key(other) in self.allowed:
                adjacent.append(other)
        return adjacent

    def _plainer(self, recipe: Recipe) -> Iterator[Recipe]:
        yield from (replace(recipe, sizes=size) for size in self._adjacent(recipe.sizes, [-1], [0.5]))
        for index, array in enumerate(recipe.arrays):
            yield from (_with(recipe, index, other) for other in families.plainer(array))

    def _try(self, recipe: Recipe) -> _Tried | None:
        """Make an input and judge it. Remember it if it fails, or has less slack than any other of its size."""
        made = self._make(recipe)
        if made is None:
            return None
        tried = _Tried(made.recipe, self.attempt(made.case))
        self.seen.add(id(tried.judgement))
        if tried.judgement.fails:
            self.failed = tried
        for name, slack in tried.judgement.slacks.items():
            start = _Start(name, slack <= WIDTH, tuple(recipe.sizes.values()))
            is_least = start not in self.least_slack or slack < self.least_slack[start][0]
            if is_least and any(array.any() for array in tried.recipe.arrays):
                self.least_slack[start] = slack, tried.recipe
        return tried

    def _make(self, recipe: Recipe) -> _Made | None:
        """Return the input, and the recipe with the arrays that were used; or None if a filter rejects them."""
        arrays: list[Array] = []

        def supply(shape: Shape) -> Array:
            if len(arrays) < len(recipe.arrays):
                arrays.append(families.resized(recipe.arrays[len(arrays)], shape))
            else:
                arrays.append(families.structured(np.random.default_rng([recipe.seed, len(arrays)]), shape))
            return arrays[-1].copy()

        parts, token = self.inputs(recipe.sizes), supplier.set(supply)
        try:
            if isinstance(parts, Mapping) and all(part in SUPPLIED for part in parts.values()):
                drawn: Input | None = {name: SUPPLIED[part](supply) for name, part in parts.items()}
            else:
                drawn = _example(parts, recipe.seed, arrays.clear)
        finally:
            supplier.reset(token)
        return None if drawn is None else _Made(replace(recipe, arrays=tuple(arrays)), {**recipe.sizes, **drawn})


def joined(parts: Parts) -> st.SearchStrategy[Input]:
    """Return one strategy for a whole input."""
    return st.fixed_dictionaries(dict(parts)) if isinstance(parts, Mapping) else parts


def _example(parts: Parts, seed: int, restart: Callable[[], None]) -> Input | None:
    """Draw one input, the same for the same seed. `restart` is called before each try, and the last try is kept."""
    last: list[Input] = []

    @hypothesis.seed(seed)
    @_DRAWS[2 if seed % 4 else 1]
    @hypothesis.given(_DATA)
    def keep(data: st.DataObject) -> None:
        last.clear()
        restart()
        last.append(data.draw(joined(parts)))

    with contextlib.suppress(Unsatisfiable):
        keep()
    return last[0] if last else None


def _key(size: Mapping[str, int]) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(size.items()))


def _with(recipe: Recipe, index: int, array: Array) -> Recipe:
    return replace(recipe, arrays=(*recipe.arrays[:index], array, *recipe.arrays[index + 1 :]))


def _extrapolated(old: Recipe, new: Recipe) -> Recipe:
    """Go on from `new` as far again as it lies from `old`."""
    if [array.shape for array in old.arrays] != [array.shape for array in new.arrays]:
        return new
    return replace(new, arrays=tuple(families.on_grid(2 * b - a) for a, b in zip(old.arrays, new.arrays, strict=True)))
