"""Exact checks for the rows of the catalogue that are not claims. Each is true if its row's note is right."""

import itertools
import json
from fractions import Fraction
from importlib import resources
from typing import Any

import numpy as np
import sympy

from reports.paper.channel_thresholds import shift_rank
from reports.paper.monic_factor import X, autocorrelation_polynomial
from theory.counterexamples.radicals import (
    ExactNetwork,
    autocorrelation,
    convolve,
    correlate,
    dft_matrix,
    energy,
    exact,
    optimum,
    same,
    spectrum,
    unknowns,
)

ROOT2, ROOT3 = sympy.sqrt(2), sympy.sqrt(3)


def _fourier_l1(w: Any) -> Any:
    return np.abs(spectrum(exact(w))).sum()


def unitary_needs_the_bar() -> bool:
    matrices = {D: (dft_matrix(D), sympy.eye(D).tolist()) for D in (1, 2, 3, 4, 6)}
    return all(same(f @ f.conjugate().T, one) and same(f @ f.T, one) == (D < 3) for D, (f, one) in matrices.items())


def correlation_needs_the_bar() -> bool:
    a, b = exact([0, 1, 0]), exact([1, 0, 0])
    left = spectrum(correlate(a, b))
    return same(left, spectrum(a).conjugate() * spectrum(b)) and not same(left, spectrum(a) * spectrum(b))


def lifted_matrix() -> bool:
    u, v, y = unknowns("u", 2, 2), unknowns("v", 3, 2), unknowns("y", 5)
    weights = np.concatenate([u, v])
    z = weights @ weights.T
    triples = list(itertools.combinations(range(5), 3))
    lifted = sympy.Matrix(z).to_DM()
    minors = (lifted.extract(rows, columns).det() for rows in triples for columns in triples)
    return same(z.trace(), energy(u) + energy(v)) and same(y @ z @ y, energy(y @ weights)) and not any(minors)


def fact_1_scale() -> bool:
    coefficients = exact(autocorrelation_polynomial([1, 0]).all_coeffs())
    return same(coefficients, [1, 0]) and same(autocorrelation(exact([1, 0]), (3,)), [1 / ROOT3, 0, 0])


def even_orders_can_add_to_odd() -> bool:
    summands = X * (X - 1) ** 2, -((X - 1) ** 2)
    return [sympy.roots(polynomial, X)[1] for polynomial in (*summands, sum(summands))] == [2, 2, 3]


def minus_one_is_a_root() -> bool:
    return bool(sympy.roots(autocorrelation_polynomial([1, 1], [0, 0])) == {-1: 2})


def constraint_needs_unit_vectors() -> bool:
    modulus = sympy.Symbol("modulus", positive=True)
    return bool(energy(spectrum(exact([2 / modulus])) * modulus) > 1) and same(optimum([[1]], [[[1]]], [[1]]).value, 2)


def square_root_needs_two_vectors() -> bool:
    q = unknowns("q", 1)
    no_real_root = sympy.Poly(correlate(np.flip(q), q)[0] + 1).count_roots() == 0
    impulse = exact([1, 0])
    is_shifted = same(correlate(np.flip(impulse), impulse), np.roll(convolve(impulse, impulse), 1))
    w = exact([1, -3])
    roots = np.array([sympy.sqrt(abs(x)) for x in spectrum(w)])
    a, b = spectrum(roots), spectrum(spectrum(w) / roots)  # for D = 2 the DFT is its own inverse
    repaired = same(convolve(a, b), w) and same([energy(a), energy(b)], [_fourier_l1(w)] * 2)
    return no_real_root and is_shifted and repaired


def period_must_divide_the_kernel() -> bool:
    w = [1, 0, 1, 0]
    return same([optimum([w], [[[1]]], [w]).value, 2 * sympy.sqrt(4) * _fourier_l1(w)], [4 * ROOT2, 8])


def radical_covers_t_alone() -> bool:
    p, (D, P, T) = [1, 0], (2, 2, 1)
    readings = [2 * D / divisor * _fourier_l1(p) for divisor in (P * sympy.sqrt(T), sympy.sqrt(T * P))]
    return same(readings, [optimum([p], [[p]], [p]).value, 4]) and same(readings[0], 2 * ROOT2)


def rank_condition_is_not_sufficient() -> bool:
    w = np.array([[1, 0, 0], [1, 1, 1]])
    u, v = unknowns("u", 1, 2, 2), unknowns("v", 1, 3)
    equations = (ExactNetwork(u, v * ROOT3).predictor - w).ravel().tolist()
    basis = sympy.groebner(equations, *u.flat, *v.flat, order="grevlex").exprs
    return all(min(3, 2 * (m + 1)) <= 2 + m and shift_rank(w, m) <= 2 + m for m in range(3)) and basis == [1]


def concatenation_need_not_span() -> bool:
    identity = [[1, 0], [0, 1]]
    conv = optimum(identity, np.array(identity)[:, :, None].tolist(), identity).network.conv
    ranks = [sympy.Matrix(conv[:, r]).rank() for r in range(2)]
    return ranks == [1, 1] and sympy.Matrix(conv[:, :, 0]).rank() == 2


def one_pixel_costs_two() -> bool:
    return same(optimum([[1]], [[[1]]], [[1]]).value, 2 * _fourier_l1([1]))


def _printed(table: str, field: str = "value") -> Any:
    tables = json.loads(resources.files("training").joinpath("published.json").read_bytes(), parse_float=Fraction)
    return np.array(tables[table][field], dtype=object)


def table_1_intervals_meet() -> bool:
    means, deviations = _printed("table1"), _printed("table1", "std")
    return bool(((means - deviations).max(axis=0) <= (means + deviations).min(axis=0)).all())


def figure_2_is_table_3() -> bool:
    thousandths = [[10581, 4948, 3875], [10571, 4945, 3910], [10578, 4945, 3912], [10576, 4946, 3881]]
    return bool((1000 * _printed("table3")[:, :3] == thousandths).all())


def table_4_differs_in_part() -> bool:
    values = _printed("table4")
    differs = np.abs(3 * values[:2] / values[2:].sum(axis=0) - 1) > Fraction(1, 200)
    return bool(differs.tolist() == [[False, True, True, True], [False, False, True, True]])
