"""Lay out which claims rest on which, in rows from the foundations down (Sugiyama's method)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean

from reports.records.report import Result

BOX_HEIGHT = 20
_ROW_HEIGHT = 62
_ROW_WIDTH = 860  # of the boxes in one row; the rest of the page's width is for the lines that pass through
_LETTER, _PADDING, _GAP = 6.62, 14, 9
_SWEEPS = 16


@dataclass(eq=False)
class Node:
    """A claim's box, or with no `result` a point where lines pass through a row. (x, y) is its centre."""

    result: Result | None
    width: float = 0
    x: float = 0
    y: float = 0
    above: list["Node"] = field(default_factory=list, repr=False)
    below: list["Node"] = field(default_factory=list, repr=False)


@dataclass
class Graph:
    """The boxes, and for each edge its two ids and its SVG path. A claim with no edge and no proof is left out."""

    nodes: list[Node]
    edges: list[tuple[str, str, str]]
    width: float
    height: float


def lay_out(results: Sequence[Result]) -> Graph:
    edges = _transitive_reduction(results)
    linked = {id for edge in edges for id in edge}
    boxes = {r.id: Node(r, round(_LETTER * len(r.id) + _PADDING)) for r in results if r.id in linked or r.proof}
    level = _levels(boxes, edges)
    rows = [[boxes[id] for id in boxes if level[id] == row] for row in range(max(level.values(), default=-1) + 1)]

    # Lines from one claim share their passing points, so that none runs behind a box and few run side by side.
    points: dict[tuple[str, int], Node] = {}
    routes = []
    for base, top in edges:
        between = range(level[base] + 1, level[top])
        for number in between:
            if (base, number) not in points:
                points[base, number] = Node(None)
                rows[number].append(points[base, number])
        routes.append([boxes[base], *(points[base, number] for number in between), boxes[top]])
        for upper, lower in pairwise(routes[-1]):
            upper.below.append(lower)
            lower.above.append(upper)

    width = max((sum(node.width + _GAP for node in row) for row in rows), default=0)
    width = max(width, min(1.2 * width, 1040))
    for number, row in enumerate(rows):
        for node in row:
            node.y = _ROW_HEIGHT * number + BOX_HEIGHT
        _place(row, [width * (index + 0.5) / len(row) for index in range(len(row))], width)
    for sweep in range(_SWEEPS):
        for row in rows if sweep % 2 else reversed(rows):
            _place(row, [_barycentre(node, sweep) for node in row], width)

    paths = [(base, top, _path(route)) for (base, top), route in zip(edges, routes, strict=True)]
    return Graph(list(boxes.values()), paths, round(width), _ROW_HEIGHT * (len(rows) - 1) + 2 * BOX_HEIGHT)


def _barycentre(node: Node, sweep: int) -> float:
    """The mean x of a node's neighbours: in the early sweeps those above and below in turn, and then all of them."""
    neighbours = node.above if sweep % 2 else node.below
    if sweep > _SWEEPS / 2:
        neighbours = node.above + node.below
    return fmean(neighbour.x for neighbour in neighbours) if neighbours else node.x


def _transitive_reduction(results: Sequence[Result]) -> list[tuple[str, str]]:
    """Return (base, top) where top rests on base, leaving out what a longer path implies or what closes a circle."""
    supports: dict[str, set[str]] = {
        result.id: set() for result in results
    }  # all that each claim rests on, however indirectly
    edges = []
    for result in results:
        for base in dict.fromkeys(result.rests_on):
            if base in supports and base != result.id and result.id not in supports[base]:
                edges.append((base, result.id))
                for id in supports:
                    if id == result.id or result.id in supports[id]:
                        supports[id] |= {base} | supports[base]
    return [(base, top) for base, top in edges if not any(base in supports[other] for other in supports[top])]


def _levels(boxes: dict[str, Node], edges: list[tuple[str, str]]) -> dict[str, int]:
    """Fill rows from the top with claims whose bases are placed, the longest chains first."""
    chain = dict.fromkeys(boxes, 0)
    for _ in boxes:
        for base, top in edges:
            chain[base] = max(chain[base], chain[top] + 1)
    level: dict[str, int] = {}
    row = 0
    while len(level) < len(boxes):
        blocked = {top for base, top in edges if base not in level} | set(level)
        ready = sorted((id for id in boxes if id not in blocked), key=lambda id: -chain[id])
        for id, filled in zip(ready, accumulate(boxes[id].width for id in ready), strict=True):
            if filled <= _ROW_WIDTH or id == ready[0]:
                level[id] = row
        row += 1
    return level


def _place(row: list[Node], wanted: list[float], width: float) -> None:
    """Order a row by the centres wanted, and come as near them as the boxes and the edges of the picture allow."""
    wish = dict(zip(row, wanted, strict=True))
    row.sort(key=wish.__getitem__)
    ends = list(accumulate(node.width + _GAP for node in row))
    packed = [end - (node.width + _GAP) / 2 for node, end in zip(row, ends, strict=True)]
    shifts = [wish[node] - centre for node, centre in zip(row, packed, strict=True)]
    for index, node in enumerate(row):
        shift = (max(shifts[: index + 1]) + min(shifts[index:])) / 2  # never decreases along the row
        node.x = round(packed[index] + min(max(shift, 0), width - ends[-1]))


def _path(route: list[Node]) -> str:
    half = BOX_HEIGHT / 2
    steps = [f"M{route[0].x} {route[0].y}"]
    for upper, lower in pairwise(route):
        middle = (upper.y + lower.y) / 2
        steps.append(f"V{upper.y + half:g}C{upper.x} {middle:g} {lower.x} {middle:g} {lower.x} {lower.y - half:g}")
    return "".join(steps)
