"""The witness of the lower bound: the `symmetries` and the `tree` of statements/Trees.v."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from reports.proving.certificates.terms import Apply, Term, odd_part, rounded
from theory.certificates.lower import dual_point, pairing, proves_lower
from theory.certificates.problem import Certificate, Leaf
from theory.certificates.tree import leaves

_BITS = 96  # of a number that has to be rounded. Python's checker needs 48 to spare, so these are never missed
_SHORT_BITS = (8, 12, 16, 24, 32)  # of a multiplier, in the order in which they are tried
_DUAL_EXTRA_BITS = 4  # as a dual point's bits count from its largest entry


def exact_tree(certificate: Certificate, witnesses: Mapping[str, Any], lower: Fraction) -> list[tuple[str, Term]]:
    """Return named terms, the last two of which are `root` and `cones`. Each node has its own, after its children's."""
    found = list(leaves(certificate, witnesses))  # this also checks every field that is read below
    if lower <= 0:
        return [("root", Apply("Symmetries", [], [], [])), ("cones", Apply("Tip", Apply("Dual", [], 0.0, 0.0), []))]
    root = _Root(certificate, witnesses.get("symmetry", []) if "tree" in witnesses else [])
    terms: list[tuple[str, Term]] = [("root", root.term())]
    children: list[str] = []
    for index, node in reversed(list(enumerate(witnesses.get("tree", [witnesses])))):
        if "tree" in witnesses and "split" in node:
            normal: Term = [float(entry) for row in node["split"] for entry in row]
            term = Apply("Split", normal, children.pop(), children.pop())
        else:
            leaf = _shortened(certificate, found.pop(), lower)
            dual, scale = _dual(certificate, leaf, lower)
            # Coq's form is D times Python's.
            factor = certificate.problem.architecture.pixels * scale**2
            term = Apply("Tip", dual, _products(node.get("multipliers", []), leaf, root, factor))
        children.append(f"node{index}" if index else "cones")
        terms.append((children[-1], term))
    return terms


class _Root:
    """A certificate lists its symmetry rows in any order. Coq has a sign for each channel, and then a reversal each."""

    def __init__(self, certificate: Certificate, rows: list[list[list[float]]]) -> None:
        self._pivots, self._channels = certificate.pivots, certificate.problem.channels or 0
        self._rows: dict[int, Term] = {}
        for row in rows:
            channel = next(channel for channel, weights in enumerate(row) if any(weights))
            place = channel + self._channels if channel in self._rows else channel
            self._rows[place] = list(map(float, row[channel]))

    def place(self, index: int) -> int:
        """Return where a row of a leaf's path stands among Coq's."""
        return list(self._rows)[index] if index < len(self._rows) else index - len(self._rows) + 2 * self._channels

    def term(self) -> Term:
        rows = [self._rows.get(place, []) for place in range(max(self._rows, default=-1) + 1)]
        return Apply("Symmetries", list(map(int, self._pivots)), rows[: self._channels], rows[self._channels :])


def _shortened(certificate: Certificate, leaf: Leaf, lower: Fraction) -> Leaf:
    """Round a leaf's numbers to few bits if it still proves the bound. Coq's time goes as their length squared."""
    for bits in _SHORT_BITS if leaf.products else ():
        products = tuple((g, h, float(rounded(Fraction(m), bits))) for g, h, m in leaf.products)
        unit = math.ldexp(1, math.frexp(np.abs(leaf.dual).max())[1] - bits - _DUAL_EXTRA_BITS) or 1.0
        short = replace(leaf, dual=np.round(leaf.dual / unit) * unit, products=products)
        if proves_lower(certificate, short, lower):
            return short
    return leaf


def _dual(certificate: Certificate, leaf: Leaf, lower: Fraction) -> tuple[Term, int]:
    """Return a leaf's `dual`, and the factor by which its weights were scaled to leave only powers of two below."""
    problem, (_, exact) = certificate.problem, dual_point(certificate, leaf)
    scale = odd_part(exact.unit.denominator)
    weights = (exact.integers.ravel() * (exact.unit * scale)).tolist()
    if problem.penalty is None:
        return Apply("Dual", weights, rounded(scale * pairing(certificate, exact) / lower, _BITS), 1.0), scale
    radius = scale * Fraction(leaf.dual_norm)
    excess = max(Fraction(scale), rounded(radius / Fraction(problem.penalty), _BITS, up=True))
    if problem.loss == "hinge":
        excess = max(excess, len(weights) * max(map(abs, weights)))
    return Apply("Dual", weights, radius, excess), scale


def _products(stored: list[list[float]], leaf: Leaf, root: _Root, factor: int) -> Term:
    """Return the leaf's multipliers with the rows that are `stored` for them, grouped by the first row."""
    by_row: dict[int, list[Term]] = defaultdict(list)
    for (first, second, _), (_, _, multiplier) in zip(stored, leaf.products, strict=True):
        by_row[root.place(int(first))].append((root.place(int(second)), rounded(Fraction(multiplier) * factor, _BITS)))
    return list(by_row.items())
