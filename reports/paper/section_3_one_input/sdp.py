"""The SDP's matrix Z and its constraints (eqs. 7 to 9), as identities between polynomials in the weights."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from reports import Comparison, claim, equal, premise, strategies
from reports.paper.support.identities import Algebra, responses
from reports.paper.support.inputs import with_channels
from theory.arithmetic.cyclotomic import Polynomials


def constraint_matrices(algebra: Algebra, K: int, bars: bool = True) -> tuple[Polynomials, Polynomials]:
    """Return A_d^real and A_d^img for every d, each as a row of length (K + D)^2."""
    D = algebra.D
    F = algebra.conj(algebra.fourier(D)) if bars else algebra.fourier(D)
    Q = F[:, :K, None] * F[:, None, :]

    def hermitian(corner: Polynomials) -> Polynomials:
        A = np.zeros((D, K + D, K + D), dtype=object)
        A[:, :K, K:], A[:, K:, :K] = corner, algebra.conj(corner).swapaxes(1, 2)
        return algebra.normal(A.reshape(D, -1))

    return hermitian(Q), hermitian(algebra.i * Q)


@claim(
    "eq-7",
    place="Eq. 7",
    statement=r"$Z = [U; V][U; V]^\top$ is positive semidefinite, and its rank is at most $C$.",
    evidence="symbolic",
    theorems=["eq_8"],
    scope="every D, K and C",
    examples=[{"D": 2, "K": 1, "C": 1}, {"D": 3, "K": 2, "C": 2}],
    mutants={"the rank is below C": {"extra": 0}},
)
def lifted_matrix(D: int, K: int, C: int, extra: int = 1) -> Iterator[Comparison]:
    algebra = Algebra(1, weights=(K + D, C), y=(1, K + D))
    weights, y = algebra.unknowns
    Z = weights @ weights.T
    yield algebra.identity(y @ Z @ y.T, (y @ weights) @ (y @ weights).T, "its quadratic form is a sum of squares")
    subsets = list(itertools.combinations(range(K + D), C + extra))
    minors = (determinant(Z[np.ix_(rows, columns)]) for rows in subsets for columns in subsets)
    yield equal(np.fromiter(minors, dtype=object), 0, "its minors of the next size vanish")


def determinant(matrix: Polynomials) -> Any:
    expansion = ((-1) ** j * matrix[0, j] * determinant(np.delete(matrix[1:], j, 1)) for j in range(len(matrix)))
    return sum(expansion) if len(matrix) else 1


@claim(
    "eq-8",
    place="Eqs. 7 and 8",
    statement=r"With $Z = [U; V][U; V]^\top$ and $Q_d = \bar F_K^\top e_d e_d^\top \bar F$, the cost is "
    r"$\langle Z, I\rangle$, $\langle Z, A_d^{\mathrm{real}}\rangle = 2\,\mathrm{Re}\,\hat w_d$ and "
    r"$\langle Z, A_d^{\mathrm{img}}\rangle = 2\,\mathrm{Im}\,\hat w_d$. Every positive semidefinite $Z$ of "
    r"rank at most $C$ has that form, so eq. 8 has the value $\mathcal{R}_{K,C}(w)$.",
    evidence="symbolic",
    theorems=["eq_8", "eq_8_equivalent", "sdp_is_lifted", "sdp_forms_agree", "least_costs_exist"],
    scope="every D, K and C",
    examples=with_channels,
    rests_on=["eq-4"],
    mutants={"no factor 2": {"factor": 1}, "no bars on Q": {"bars": False}},
)
def lifted_constraints(D: int, K: int, C: int, factor: int = 2, bars: bool = True) -> Iterator[Comparison]:
    algebra = Algebra(D, u=(K, C), v=(D, C))
    U, V = algebra.unknowns
    Z = np.vstack([U, V]) @ np.vstack([U, V]).T
    w_hat = algebra.dft(responses(algebra, U[None], V)[0])
    parts = {"Re": (w_hat + algebra.conj(w_hat)) / 2, "Im": algebra.i * (algebra.conj(w_hat) - w_hat) / 2}
    for A, (name, part) in zip(constraint_matrices(algebra, K, bars), parts.items(), strict=True):
        yield algebra.identity(algebra.conj(A) @ Z.ravel(), factor * part, name)
    cost = (U * U).sum(keepdims=True) + (V * V).sum(keepdims=True)
    yield algebra.identity(np.diag(Z).sum(keepdims=True), cost.ravel(), "cost")


@claim(
    "d-constraints",
    place="Remark after eq. 9",
    statement=r"Of the $2D$ constraints of the SDP, exactly $D$ are linearly independent, since "
    r"$\hat w_p = \overline{\hat w_{D-p}}$.",
    evidence="symbolic",
    theorems=["d_constraints"],
    scope="every D and K",
    examples=strategies.every_size,
    rests_on=["eq-8"],
    mutants={"D + 1 are independent": {"extra": 1}, "D - 1 are enough": {"extra": -1}},
)
def independent_constraints(D: int, K: int, extra: int = 0) -> Iterator[Comparison]:
    algebra = Algebra(D, w=(D,))
    w_hat = algebra.dft(algebra.unknowns[0])
    yield algebra.identity(w_hat, algebra.conj(w_hat[-np.arange(D)]), "conjugate symmetry")
    # A real Z sees only the real parts of the A_d. Their Gram matrix, rescaled, is a projector, so its trace is a rank.
    A = np.vstack(constraint_matrices(algebra, K))
    rows = A + algebra.conj(A)
    projector = algebra.normal(rows @ rows.T) * D / (8 * K)
    yield premise(algebra.identity(projector @ projector, projector, "the Gram matrix is a projector"))
    yield algebra.identity(np.diag(projector).sum(keepdims=True), np.array([D + extra], dtype=object), "rank")
