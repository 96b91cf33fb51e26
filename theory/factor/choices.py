"""The freedom in the paper's construction: p may take either root of each pair, and any number of the zero roots."""

import itertools
from collections.abc import Iterator
from typing import TypeAlias

from theory.arithmetic.balls import precision, to_mpf
from theory.factor.budget import Budget
from theory.factor.construction import Root, RootGroup, ball_of, flipped, groups_of, roots_of
from theory.factor.spectrum import Palindrome, square_free

Flips: TypeAlias = tuple[int, ...]
"""For each group of roots, how many copies of its inner or zero roots p takes."""


class Pairings:
    """The groups of Q's roots, at any precision and always in one order, so that `Flips` names one factor."""

    def __init__(self, palindrome: Palindrome, zero_roots: int, bits: int) -> None:
        self._split, self._zero_roots = square_free(palindrome), zero_roots
        self._first = self._found(bits)
        self._known = {bits: self._first}

    @property
    def minimum_phase(self) -> Flips:
        """No flips: p keeps every outer root."""
        return (0,) * len(self._first)

    @property
    def maximum_phase(self) -> Flips:
        """Every flip: p takes every inner and zero root."""
        return tuple(0 if _first(group).place == "circle" else group.multiplicity for group in self._first)

    def every(self) -> Iterator[Flips]:
        """All choices, from the minimum-phase one to the maximum-phase one."""
        return itertools.product(*(range(most + 1) for most in self.maximum_phase))

    def groups(self, flips: Flips, bits: int) -> tuple[RootGroup, ...]:
        """The groups after these flips, with roots to at least `bits` bits."""
        if max(self._known) < bits:
            finer = list(self._found(bits))
            with precision(bits):
                self._known[bits] = tuple(finer.pop(_nearest(group, finer)) for group in self._first)
        groups = self._known[min(known for known in self._known if known >= bits)]
        return tuple(flipped(group, count) if count else group for group, count in zip(groups, flips, strict=True))

    def _found(self, bits: int) -> tuple[RootGroup, ...]:
        return groups_of(roots_of(self._split, self._zero_roots, bits, Budget()))


def _first(group: RootGroup) -> Root:
    return (group.kept or group.dropped)[0]


def _nearest(group: RootGroup, others: list[RootGroup]) -> int:
    """Where the same group is in a finer list. Sorting would not say, as rounding can change the order of near ties."""
    ball = ball_of(_first(group))
    alike = [
        i for i, other in enumerate(others) if (other.kind, other.multiplicity) == (group.kind, group.multiplicity)
    ]
    return min(alike, key=lambda i: to_mpf(abs(ball.mid() - ball_of(_first(others[i])).mid())))
