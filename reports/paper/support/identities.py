"""Identities between arrays of polynomials, as comparisons, and the network as a polynomial in its weights."""

import numpy as np

from reports import Comparison, equal
from theory.arithmetic import cyclotomic
from theory.arithmetic.cyclotomic import Polynomials


class Algebra(cyclotomic.Algebra):
    """The paper's operations on signals of unknowns, with a way to state that two results agree."""

    def identity(self, left: Polynomials, right: Polynomials, name: str = "") -> Comparison:
        """Decide whether two arrays agree for all values of the unknowns."""
        return equal(self.normal(left), self.normal(right), name)


def forward_pass(algebra: Algebra, U: Polynomials, V: Polynomials, X: Polynomials) -> Polynomials:
    """Eqs. 2 and 10: the output for U of shape (R, K, C) on the input X, (R, D)."""
    hidden = np.sum([[algebra.star(u, x) for u in bank.T] for bank, x in zip(U, X, strict=True)], axis=0)
    output: Polynomials = (V.T * hidden).sum(keepdims=True).ravel()
    return output


def responses(algebra: Algebra, U: Polynomials, V: Polynomials) -> Polynomials:
    """The predictor by its meaning, with no formula for it: the output on each unit input, as an (R, D) array."""
    impulses = np.eye(len(U) * len(V), dtype=object).reshape(-1, len(U), len(V))
    return np.concatenate([forward_pass(algebra, U, V, X) for X in impulses]).reshape(len(U), len(V))
