"""Lay out which claims rest on which, in columns from the foundations on the left."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from reports.record import Result

_ROW, _GAP, _LETTER, _PADDING = 25.0, 44.0, 6.7, 14.0
_SWEEPS = 12


@dataclass
class Node:
    result: Result
    x: float
    y: float
    width: float


@dataclass
class Graph:
    """Boxes, and an edge from each claim to each that rests on it. Claims with no edge are left out."""

    nodes: list[Node]
    edges: list[tuple[Node, Node]]
    width: float
    height: float


def lay_out(results: Sequence[Result]) -> Graph:
    known = {result.id: result for result in results}
    edges = [(base, r.id) for r in results for base in dict.fromkeys(r.rests_on) if base in known and base != r.id]
    neighbours = {id: [a if b == id else b for a, b in edges if id in (a, b)] for id in known}
    depth = {id: 0 for id in known if neighbours[id]}
    for _ in depth:  # no path is longer, so this also ends if a user's claims rest on one another in a circle
        for base, top in edges:
            depth[top] = min(max(depth[top], depth[base] + 1), len(depth))
    for id in [id for id in depth if depth[id] == 0]:  # a foundation sits just before its first use
        depth[id] = min(depth[other] for other in neighbours[id]) - 1
    columns = [[id for id in depth if depth[id] == level] for level in sorted(set(depth.values()))]

    rows = max(map(len, columns), default=0)
    y = {id: float(row) for column in columns for row, id in enumerate(column)}
    for _ in range(_SWEEPS):
        for column in (*columns, *reversed(columns)):
            wanted = {id: fmean(y[other] for other in neighbours[id]) for id in column}
            column.sort(key=wanted.__getitem__)
            y |= zip(column, _spread([wanted[id] for id in column], rows), strict=True)

    nodes, x = {}, 1.0
    for column in columns:
        width = _LETTER * max(map(len, column)) + _PADDING
        nodes |= {id: Node(known[id], round(x, 1), round(_ROW * (y[id] + 0.5), 1), round(width, 1)) for id in column}
        x += width + _GAP
    return Graph(list(nodes.values()), [(nodes[a], nodes[b]) for a, b in edges], round(x - _GAP + 1), _ROW * rows)


def _spread(wanted: list[float], rows: int) -> list[float]:
    """Return positions in [0, rows - 1], at least 1 apart, near the ascending ones wanted."""
    offsets = [position - index for index, position in enumerate(wanted)]
    middle = [(max(offsets[: index + 1]) + min(offsets[index:])) / 2 for index in range(len(offsets))]
    return [min(max(offset, 0), rows - len(wanted)) + index for index, offset in enumerate(middle)]
