"""Reading the tree of a certificate: cones that between them hold every network's kernels, up to a symmetry.

The kernels of all C channels form one vector u. A split by a vector h gives <h, u> >= 0 to its first child and
<-h, u> >= 0 to its second, so every u reaches a leaf whatever the h are. The root may assume what a change of the
network that keeps its predictor and its cost can bring about:

- A rotation of the channels makes channel c zero at the weights pivots[:c], as in a QR decomposition.
- Negating a channel makes <h, u_c> >= 0 for one h.
- With the paper's convolution and one input channel, only the modulus of a kernel's DFT matters, so a kernel may be
  reversed. That and negation give any signs to <g, u_c> and <h, u_c>, for a symmetric g and an antisymmetric h.

A bias in the convolution is one more weight of each channel, the last, which a reversal leaves in its place.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from theory.architecture import Architecture, Indices
from theory.arithmetic.dyadic import Integers
from theory.certificates.fields import integers, number, numbers
from theory.certificates.problem import Certificate, Floats, InvalidCertificate, Leaf, Problem

MAX_WEIGHTS = 1024  # in all kernels together, where cones are used
MAX_DEPTH = 1000
MAX_WORK = 2**39  # of all leaves together, in the units of `check_tree_size`

NEGLIGIBLE = 1e-12  # of the largest Fourier coefficient of w: smaller ones are rounding errors

Path = tuple[Integers, ...]


def leaves(certificate: Certificate, witnesses: Mapping[str, Any]) -> Iterator[Leaf]:
    """Yield each leaf's witness. The nodes are listed in preorder, and a lone leaf may be `witnesses` itself."""
    problem = certificate.problem
    if "tree" not in witnesses:
        yield read_leaf(problem, witnesses, ())
        return
    nodes = witnesses["tree"]
    if not isinstance(nodes, list) or not all(isinstance(node, Mapping) for node in nodes):
        raise InvalidCertificate('"tree" must be a list of mappings')
    check_tree_size(problem, _leaf_count(nodes))
    paths = [_symmetry_rows(certificate, witnesses)]
    for node in nodes:
        path = paths.pop()
        if "split" in node:
            normal = integers(node, "split", (problem.channels, problem.channel_weights)).ravel()
            paths += [(*path, -normal), (*path, normal)]
        else:
            yield read_leaf(problem, node, path)


def check_tree_size(problem: Problem, leaf_count: int) -> None:
    """Refuse a tree that is too large to check, or that is given for any number of channels."""
    if problem.channels is None:
        raise InvalidCertificate('cones of kernels need a number of "channels"')
    weights = problem.channels * problem.channel_weights
    if weights > MAX_WEIGHTS:
        raise InvalidCertificate(f"the kernels have {weights} weights in all; a tree goes up to {MAX_WEIGHTS}")
    most = MAX_WORK // (weights**3 + 64 * problem.data.size)
    if leaf_count > most:
        raise InvalidCertificate(f"the tree has {leaf_count:,} leaves; at this size certificates go up to {most:,}")


def read_leaf(problem: Problem, node: Mapping[str, Any], path: Path) -> Leaf:
    """Return the witness of a leaf whose cone is <h, u> >= 0 for each h on `path`."""
    if problem.labels is not None:
        terms = ["dual", "dual_tail"] if "dual_tail" in node else ["dual"]
        dual = np.array([numbers(node, name, problem.labels.shape) for name in terms])
    elif "dual_lags" in node:
        dual = _deconvolved(problem, node)
    else:
        dual = numbers(node, "dual", problem.layer.shape)
    relation_multiplier = None
    if "relation_multiplier" in node:
        if problem.channels != 1 or problem.labels is not None:
            raise InvalidCertificate("the cross relations hold only for a norm with one channel")
        check_tree_size(problem, 1)
        relation_multiplier = numbers(node, "relation_multiplier", (problem.architecture.side,) * 2)
    dual_norm = number(node, "dual_norm") if problem.is_penalised else 0.0
    return Leaf(dual, dual_norm, _products(node, path), relation_multiplier)


def half_lags(net: Architecture) -> Indices:
    """Return lag 0 and one of each pair of opposite lags between taps, in row-major order, as (axes, lags)."""
    box = np.indices([2 * size - 1 for size in net.kernel_size]).reshape(len(net.spatial), -1)
    lags: Indices = box - np.array(net.kernel_size)[:, None] + 1
    return lags[:, lags.shape[1] // 2 :]


def _leaf_count(nodes: list[Mapping[str, Any]]) -> int:
    """Return the number of leaves, if every split has two children."""
    depths = [0]  # of the nodes that are still to come
    for node in nodes:
        if not depths:
            raise InvalidCertificate("the tree goes on after its last leaf")
        depth = depths.pop()
        if depth > MAX_DEPTH:
            raise InvalidCertificate(f"the tree is deeper than the limit of {MAX_DEPTH}")
        if "split" in node:
            depths += [depth + 1, depth + 1]
    if depths:
        raise InvalidCertificate("the tree lacks a child, so its cones do not hold every kernel")
    return (len(nodes) + 1) // 2


def _symmetry_rows(certificate: Certificate, witnesses: Mapping[str, Any]) -> Path:
    if "symmetry" not in witnesses:
        return ()
    problem, net = certificate.problem, certificate.problem.architecture
    rows = integers(witnesses, "symmetry", (None, problem.channels, problem.channel_weights))
    reversal = [*reversed(range(net.side)), *range(net.side, problem.channel_weights)]
    touched = (rows != 0).any(axis=2)
    if (touched.sum(axis=1) != 1).any():
        raise InvalidCertificate("each symmetry row must be nonzero in exactly one channel")
    for channel in np.flatnonzero(touched.sum(axis=0) > 1):
        first, second, *others = rows[touched[:, channel], channel]
        zeros = set(certificate.pivots[:channel])
        if not net.has_scalar_spectrum or zeros != {reversal[index] for index in zeros}:
            raise InvalidCertificate(f"channel {channel} has two symmetry rows, but its kernel cannot be reversed")
        if others or (first != first[reversal]).any() or (second != -second[reversal]).any():
            raise InvalidCertificate("a channel may have one symmetry row, or a symmetric and an antisymmetric one")
    return tuple(row.ravel() for row in rows)


def _products(node: Mapping[str, Any], path: Path) -> tuple[tuple[Integers, Integers, float], ...]:
    if "multipliers" not in node:
        return ()
    table = numbers(node, "multipliers", (None, 3))
    if not np.isin(table[:, :2], np.arange(len(path))).all():
        raise InvalidCertificate("a multiplier names a row that is not on the path to its leaf")
    if table[:, 2].min() < 0:
        raise InvalidCertificate("a multiplier is negative")
    return tuple((path[int(j)], path[int(k)], multiplier) for j, k, multiplier in table.tolist())


def _deconvolved(problem: Problem, node: Mapping[str, Any]) -> Floats:
    """Return the z whose DFT is that of w, divided by the cosine series with the coefficients "dual_lags".

    This is only a short way to write z. Any z is a valid witness, so floating point is good enough.
    """
    net = problem.layer
    if not net.has_scalar_spectrum:
        raise InvalidCertificate('"dual_lags" is for the circular convolution with one input channel')
    count = (math.prod(2 * size - 1 for size in net.kernel_size) + 1) // 2
    coefficients, series = numbers(node, "dual_lags", (count,)), np.zeros(net.spatial)
    np.add.at(series, tuple(half_lags(net)), coefficients)
    with np.errstate(all="ignore"):
        spectrum = np.fft.fftn(problem.stacked(problem.data)[0])
        present = np.abs(spectrum) > NEGLIGIBLE * np.abs(spectrum).max()
        z: Floats = np.fft.ifftn(np.where(present, spectrum / np.fft.fftn(series).real, 0)).real[None]
    if not np.isfinite(z).all():
        raise InvalidCertificate('"dual_lags" does not give a finite dual point')
    return z
