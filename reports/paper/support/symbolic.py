"""Formulas in sympy that several errata share."""

from typing import Any

import numpy as np
import sympy

from reports import Comparison, equal
from theory.counterexamples.radicals import dft_matrix, energy, exact, optimum, spectrum, unknowns


def given_or_any(name: str, values: Any, length: int) -> Any:
    """The witness's vector, or symbols that stand for every vector of that length."""
    return unknowns(name, length) if values is None else exact(values)


def pairing(multipliers: Any, u: Any, v: Any) -> Any:
    """<M, Z> for Z = (u, v)(u, v)' and M = [[0, B], [B*, 0]], where B = conj(F_K)' diag(multipliers) conj(F)."""
    inverse = dft_matrix(len(v)).conjugate()
    block = inverse[: len(u)] * multipliers @ inverse
    return sympy.expand(u @ block @ v + v @ block.conjugate().T @ u)


def group_norm_formula(w: Any, by_frequency: bool, factor: int) -> Comparison:
    """Compare the least cost for K = D with `factor` times a sum of norms of w^, over frequencies or input channels."""
    moduli = np.abs(np.stack([spectrum(column) for column in exact(w)], axis=1))
    groups = list(moduli) if by_frequency else list(moduli.T) * len(moduli)
    formula = factor * sum(sympy.sqrt(energy(group)) for group in groups)
    return equal(formula, optimum(w, [w], w).value, "the formula gives the least cost")
