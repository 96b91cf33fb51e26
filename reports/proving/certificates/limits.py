"""The kinds and sizes of certificate that Coq's checker refuses."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from theory.certificates.equations import is_solved_by_frequencies
from theory.certificates.problem import Certificate, Leaf, Problem
from theory.certificates.tree import leaves
from theory.errors import InvalidInput

MAX_SIZE = 2**14  # since Coq counts in unary
MAX_EQUATIONS = 64  # that are solved in integers, whose length grows with their number
MAX_WORK = 10**7  # multiplications of two floats, each of which takes about 50 microseconds on Coq's integers

# What other steps cost, in such multiplications.
_PROBLEM_NUMBER = 100  # to read a distinct number. Coq keeps 25 kB for a float, so this is set by memory, not time
_WITNESS_NUMBER = 25  # the same for a witness: where there are many, they are rounded to few bits
_UNARY_STEP = 1 / 2000
_SAMPLE_GRAM, _BIASED_GRAM = 6, 12  # a product of two entries of z = sum_n beta_n x_n, which are longer than floats
_SHORTENED = 1 / 4  # most leaves of a tree are rounded to few bits

_ADVICE = "Without --coq and --export, Python's checker takes it"


def check_kind(problem: Problem, witnesses: Mapping[str, Any]) -> None:
    """Refuse, by name, what the proof of soundness does not cover."""
    nodes = witnesses.get("tree")
    nodes = nodes if isinstance(nodes, list) else [witnesses]
    present = {
        "the logistic loss": problem.loss == "logistic",
        "interpolation": problem.loss == "interpolate",
        "bounds from the factors of a polynomial": witnesses.get("by_factors") is True,
        "cross relations": any(isinstance(node, Mapping) and "relation_multiplier" in node for node in nodes),
    }
    if names := problem.extensions + [name for name, is_present in present.items() if is_present]:
        raise InvalidInput(f"Coq's checker does not cover {' or '.join(names)}. {_ADVICE}")


def check_work(certificate: Certificate, witnesses: Mapping[str, Any]) -> None:
    """Refuse a certificate that is too large, as soon as that is known."""
    problem, net = certificate.problem, certificate.problem.architecture
    sizes = {
        "entries in an input with its padding": net.inputs * math.prod(net.grid),
        "steps in a stride or a dilation": max(net.stride + net.dilation),
        "channels": problem.channels or len(certificate.conv),
        "samples": 0 if problem.labels is None else len(problem.labels),
    }
    for name, size in sizes.items():
        if size > MAX_SIZE:
            raise InvalidInput(f"the problem has {size:,} {name}; Coq's checker goes up to {MAX_SIZE:,}. {_ADVICE}")
    work = _network_work(certificate) + _PROBLEM_NUMBER * len(np.unique(problem.data))
    for leaf in leaves(certificate, witnesses):
        work += _leaf_work(problem, leaf)
        if work > MAX_WORK:
            raise InvalidInput(
                f"Coq's checker would need more than its limit of {MAX_WORK:,} multiplications, or about 10 minutes "
                f"and 3 GB. {_ADVICE}"
            )


def _network_work(certificate: Certificate) -> float:
    problem, net, channels = certificate.problem, certificate.problem.architecture, len(certificate.conv)
    positions, entries = math.prod(net.positions), math.prod(net.shape)
    length = 1  # of the linear layers together, in floats for each channel and position
    if problem.labels is None and problem.is_narrow and not problem.tolerance:
        if is_solved_by_frequencies(problem, channels):
            length = 3 + net.inputs
        elif entries <= MAX_EQUATIONS:
            length = 2 * entries
        else:
            raise InvalidInput(
                f"the network meets {entries:,} equations that must be solved in integers; Coq's checker goes up to "
                f"{MAX_EQUATIONS}. {_ADVICE}"
            )
    layer = length * channels * positions * (2 * net.side + _WITNESS_NUMBER)
    largest_index = entries + max(net.reach)
    return layer + 2 * problem.data.size + 4 * net.side * positions * largest_index * _UNARY_STEP


def _leaf_work(problem: Problem, leaf: Leaf) -> float:
    net = problem.architecture
    positions, entries = math.prod(net.positions), math.prod(net.shape)
    lags = net.inputs**2 * math.prod(2 * taps - 1 for taps in net.kernel_size) if net.is_circulant else net.side**2
    products = lags * positions / 2
    if problem.labels is not None:
        products = products * (_BIASED_GRAM if problem.bias else _SAMPLE_GRAM) + np.count_nonzero(leaf.dual) * entries
    if leaf.products:
        side, rows = (problem.channels or 1) * net.side, math.isqrt(2 * len(leaf.products)) + 1
        products = _SHORTENED * (products + side**3 / 4 + rows * side**2)
    else:
        products += net.side**3 / 4
    reading = _WITNESS_NUMBER * (leaf.dual.size + len(leaf.products))
    return float(products + reading + net.side * positions * entries * _UNARY_STEP / 2)
