"""Writing the witnesses of the lower bound, and finding the bound that the checker can prove from them.

The worst leaf sets the bound. Every other leaf is written in the shortest way that still proves it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import scipy.fft

from numerics.arrays import Array
from numerics.certificates.shortening import dual_lags, fewest_products, to_digits
from numerics.certificates.tree import Leaf, Split, Tree
from numerics.channels.relations import cross_relations
from theory.architecture import Architecture
from theory.arithmetic.dyadic import Dyadic, Integers, root_above
from theory.certificates.cones import free_weights
from theory.certificates.dominance import form_allowance, rounding_allowance
from theory.certificates.lower import dual_gram, dual_point, gain, pairing, with_last_row
from theory.certificates.patches import has_circulant_gram, patch_matrix, pool_denominator
from theory.certificates.problem import Certificate, Problem
from theory.certificates.tree import check_tree_size, read_leaf

_DIGITS = (5, 7, 10)  # to which a leaf's numbers are rounded, if it still proves the bound
_SPARE = Fraction(1, 10**9)  # of the bound, which a shortened leaf keeps in hand for another machine's FFT
_NEGLIGIBLE = 1e-40  # of the largest dual weight: one that has all but underflowed makes every exact integer long

Node = dict[str, Any]


def written_tree(certificate: Certificate, tree: Tree, scale: float) -> tuple[Fraction, Node]:
    """Return the lower bound, and the witnesses that prove it, with every dual point multiplied by `scale`."""
    nodes = list(_preorder(tree))
    writers = {
        index: _LeafWriter(certificate, node, path, scale, tree.cross_relations)
        for index, (node, path) in enumerate(nodes)
        if isinstance(node, Leaf)
    }
    if isinstance(tree.root, Leaf) and not tree.root.rows:
        return writers[0].in_full()
    check_tree_size(certificate.problem, len(writers))
    in_full = {index: writer.in_full() for index, writer in writers.items()}
    lower = min(bound for bound, _ in in_full.values())
    written = []
    for index, (node, _) in enumerate(nodes):
        if isinstance(node, Split):
            written.append({"split": _whole(node.normal, certificate)})
        else:
            written.append(writers[index].shortened(lower * (1 + _SPARE)) or in_full[index][1])
    witnesses: Node = {"tree": written}
    if tree.symmetry:
        witnesses["symmetry"] = [_whole(row, certificate) for row in tree.symmetry]
    if tree.pivots:
        witnesses["pivots"] = list(map(int, tree.pivots))
    return lower, witnesses


def rounded(value: Fraction, toward: float) -> float:
    """Return the nearest float on one side of `value`."""
    nearest = float(value)
    on_wrong_side = nearest < value if toward > 0 else nearest > value
    return math.nextafter(nearest, toward) if on_wrong_side else nearest


def rounding_room(net: Architecture) -> Fraction:
    """Return the factor by which a dual norm is overstated, so that the checker's rounded factor can prove it."""
    return 1 + 2 * Fraction(rounding_allowance(net))


def _preorder(tree: Tree) -> Iterator[tuple[Leaf | Split, tuple[Array, ...]]]:
    """Yield each node with the rows on its path."""
    stack = [(tree.root, tuple(np.ravel(row) for row in tree.symmetry))]
    while stack:
        node, path = stack.pop()
        yield node, path
        if isinstance(node, Split):
            normal = np.ravel(node.normal)
            stack += [(node.negative, (*path, -normal)), (node.positive, (*path, normal))]


def _whole(row: Array, certificate: Certificate) -> Any:
    return np.reshape(row, (-1, certificate.problem.channel_weights)).astype(np.int64).tolist()


@dataclass(frozen=True)
class _LeafWriter:
    certificate: Certificate
    leaf: Leaf
    path: tuple[Array, ...]
    scale: float
    has_relations: bool

    def in_full(self) -> tuple[Fraction, Node]:
        """Return the leaf's bound, and its witness with every digit."""
        return self._judged(self._dual(), self._products())

    def shortened(self, wanted: Fraction) -> Node | None:
        """Return a short witness whose bound is at least `wanted`, if one is found."""
        problem = self.certificate.problem
        products = fewest_products(self._products(), np.array(self.path, dtype=float))
        duals = [self._dual()]
        if problem.labels is None:
            lags = dual_lags(problem.layer, problem.stacked(problem.data), self.leaf.dual)
            if lags is not None:
                duals.insert(0, {"dual_lags": lags})
        for dual in duals:
            for digits in _DIGITS:
                rounded_dual = {name: to_digits(values, digits + 1) for name, values in dual.items()}
                bound, node = self._judged(rounded_dual, np.c_[products[:, :2], to_digits(products[:, 2], digits)])
                if bound >= wanted:
                    return node
        return None

    def _dual(self) -> dict[str, Array]:
        problem, dual = self.certificate.problem, self.scale * self.leaf.dual
        if problem.labels is None:
            return {"dual": dual}
        terms = dual.reshape(-1, *problem.labels.shape)
        if problem.architecture.outputs:
            terms = np.where(np.abs(terms) > _NEGLIGIBLE * np.abs(terms).max(), terms, 0.0)
        if problem.loss == "cross_entropy":
            terms = np.maximum(terms * (problem.labels - 1), 0.0) + 0.0  # the checker finds the true class's weight
        elif problem.loss not in ("squared", "interpolate"):
            terms = terms * problem.labels
            terms = np.where(terms.sum(axis=0) > 0, terms, 0.0)
        return dict(zip(("dual", "dual_tail"), terms, strict=False))

    def _products(self) -> Array:
        """Return the rows (j, k, M_jk) for j < k. The diagonal of M only raises the form, so it is left out."""
        rows, multipliers = np.array(self.leaf.rows, dtype=int), self.leaf.multipliers
        first, second = np.nonzero(np.triu(multipliers, 1) > 0)
        problem = self.certificate.problem
        # With samples, T(z) adds up the M outputs' Gram matrices. The checker's form is their mean.
        scale = self.scale**2 / (1 if problem.labels is None else problem.architecture.outputs or 1)
        return np.column_stack([rows[first], rows[second], scale * multipliers[first, second]])

    def _judged(self, dual: dict[str, Array], products: Array) -> tuple[Fraction, Node]:
        """Return the bound that these numbers prove, and the witness that holds them."""
        problem = self.certificate.problem
        node: Node = {name: values.tolist() for name, values in dual.items()}
        z, weights = dual_point(self.certificate, read_leaf(problem, node | {"dual_norm": 0}, ()))
        if len(products):
            node["multipliers"] = [[int(j), int(k), multiplier] for j, k, multiplier in products.tolist()]
        if len(products) or self.has_relations:
            top, relation_multiplier = self._top_eigenvalue(*with_last_row(problem, z, weights), products)
            radius = Fraction(math.sqrt(top * (problem.architecture.outputs or 1)) / 2)
            if relation_multiplier is not None:
                node["relation_multiplier"] = relation_multiplier.tolist()
        else:
            radius = _dual_norm(problem, dual_gram(problem, z, weights))
        if not problem.is_penalised:
            return pairing(self.certificate, weights) / radius if radius else Fraction(0), node
        node["dual_norm"] = rounded(radius, math.inf)
        return gain(self.certificate, weights, Fraction(node["dual_norm"])), node

    def _top_eigenvalue(self, z: Dyadic, last_row: Integers | None, products: Array) -> tuple[float, Array | None]:
        """Return the t that the checker can prove for the form kron(I, T(z)) + H^T M H, and Y if it has relations."""
        net, free = self.certificate.problem.layer, free_weights(self.certificate)
        unit = z.unit / pool_denominator(net)

        def as_floats(integers: Integers) -> Array:
            return np.asarray(integers * unit.numerator / unit.denominator, dtype=float)

        patches = patch_matrix(net, as_floats(z.integers), None if last_row is None else as_floats(last_row))
        form = np.kron(np.eye(len(free) // len(patches)), patches @ patches.T / net.pixels)
        sizes = np.abs(form)
        if len(products):
            rows = np.array(self.path, dtype=float)
            first, second = rows[products[:, 0].astype(int)] * products[:, 2:], rows[products[:, 1].astype(int)]
            form += first.T @ second + second.T @ first
            sizes += 2 * np.abs(first).T @ np.abs(second)
        multiplier, lost = None, 0.0
        if self.has_relations:
            form, multiplier, lost = self._within_relations(form)
        top = max(0.0, np.linalg.eigvalsh(form[np.ix_(free, free)])[-1])
        return top + lost + 3 * form_allowance(len(form)) * max(top, sizes.max()), multiplier

    def _within_relations(self, form: Array) -> tuple[Array, Array, float]:
        """Return the form projected on the null space of Q, the Y that projects it, and what the checker adds for Y."""
        problem = self.certificate.problem
        relations = cross_relations(problem.layer, problem.stacked(problem.data))
        assert relations is not None
        projector = relations.null_space @ relations.null_space.T
        multiplier = (np.eye(len(form)) + projector) @ form @ relations.pseudo_inverse() / 2
        # The null space and Y are exact only for a predictor within this distance, so it costs like the tolerance.
        tolerance = float(Fraction(problem.tolerance) / self.certificate.targets.length_above())
        distance = tolerance + relations.distance + len(form) * math.ulp(1.0)
        taps = math.prod(problem.kernel_size)
        size = math.sqrt(taps) * np.linalg.norm(multiplier @ relations.vectors * relations.values)
        # Rounding Y itself leaves an error that couples the null space to the rest, and counts in second order.
        projected = projector @ form @ projector
        coupling = len(form) * math.ulp(1.0) * np.linalg.norm(multiplier) * relations.size**2
        second_order = min(coupling, coupling**2 / (np.linalg.norm(projected, 2) or 1.0))
        return projected, multiplier, 4 * float(size * distance + second_order)


def _dual_norm(problem: Problem, gram: Dyadic) -> Fraction:
    """Return |P(z)| / (2 sqrt(D)), from one floating-point eigenvalue, with room for the checker's rounding."""
    net = problem.layer
    if not (size := np.abs(gram.integers).max()):
        return Fraction(0)
    unit = (gram.integers / size).astype(np.float64)
    top = (scipy.fft.fftn(unit).real if has_circulant_gram(net) else np.linalg.eigvalsh(unit)).max()
    return rounding_room(net) * root_above(Fraction(float(top)) * size * gram.unit / (4 * problem.pixels))
