"""What the network computes, in the signal domain, in the Fourier domain and as constraints on Z.

Each claim is an identity between polynomials in the weights, decided by exact algebra. As in the paper, U is K x C and
V is D x C.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from reports import claim, equal, premise, strategies
from reports.checking.profiles import Profile
from reports.paper.support.identities import Algebra
from reports.records.report import Comparison
from theory.arithmetic.cyclotomic import Polynomials


def with_channels(profile: Profile) -> list[dict[str, int]]:
    return [{**size, "C": C} for size in strategies.every_size(profile) for C in range(1, profile.channels + 1)]


def with_inputs(profile: Profile) -> list[dict[str, int]]:
    return [{**size, "R": R} for size in with_channels(profile) for R in range(1, profile.channels + 1)]


def forward_pass(algebra: Algebra, U: Polynomials, V: Polynomials, X: Polynomials) -> Polynomials:
    """Eqs. 2 and 10: the output for U of shape (R, K, C) on the input X, (R, D)."""
    hidden = np.sum([[algebra.star(u, x) for u in bank.T] for bank, x in zip(U, X, strict=True)], axis=0)
    output: Polynomials = (V.T * hidden).sum(keepdims=True).ravel()
    return output


def responses(algebra: Algebra, U: Polynomials, V: Polynomials) -> Polynomials:
    """The predictor by its meaning, with no formula for it: the output on each unit input, as an (R, D) array."""
    impulses = np.eye(len(U) * len(V), dtype=object).reshape(-1, len(U), len(V))
    return np.concatenate([forward_pass(algebra, U, V, X) for X in impulses]).reshape(len(U), len(V))


@claim(
    "eq-3",
    place="Eq. 3",
    statement=r"The network computes $\langle w, x\rangle$ with $w = \sum_c (U_c \star V_c^\downarrow)^\downarrow$, "
    r"where $\downarrow$ reverses a vector.",
    evidence="symbolic",
    theorems=["eq_3"],
    scope="every D, K and C",
    examples=with_channels,
    mutants={"no outer reversal": {"outer": 1}, "neither reversal": {"inner": 1, "outer": 1}},
)
def linear_predictor(D: int, K: int, C: int, inner: int = -1, outer: int = -1) -> Comparison:
    algebra = Algebra(D, u=(K, C), v=(D, C), x=(1, D))
    U, V, x = algebra.unknowns
    return algebra.identity(forward_pass(algebra, U[None], V, x), x @ algebra.predictor(U, V, inner, outer))


@claim(
    "dft-unitary",
    place="Appendix B",
    statement=r"The DFT matrix is unitary, $F \bar F^\top = I$, so it keeps norms.",
    evidence="symbolic",
    examples=lambda profile: [{"D": D} for D in range(1, profile.length + 1)],
    mutants={"no bar": {"bar": False}},
)
def unitary(D: int, bar: bool = True) -> Comparison:
    algebra = Algebra(D)
    F = algebra.fourier(D)
    return algebra.identity(F @ (algebra.conj(F) if bar else F).T, np.eye(D, dtype=object))


@claim(
    "convolution-theorem",
    place="Section 1.4",
    statement=r"For $a \in \mathbb{R}^K$ and $b \in \mathbb{R}^D$, $F(a \star b) = \overline{\hat a} \odot \hat b$.",
    evidence="symbolic",
    theorems=["convolution_theorem"],
    scope="every D and K",
    examples=strategies.every_size,
    mutants={"no conjugate": {"conjugated": ""}, "the other factor conjugated": {"conjugated": "b"}},
)
def convolution_theorem(D: int, K: int, conjugated: str = "a") -> Comparison:
    algebra = Algebra(D, a=(K,), b=(D,))
    a, b = algebra.unknowns
    first = algebra.conj(algebra.dft(a)) if conjugated == "a" else algebra.dft(a)
    second = algebra.conj(algebra.dft(b)) if conjugated == "b" else algebra.dft(b)
    return algebra.identity(algebra.dft(algebra.star(a, b)), first * second)


@claim(
    "eq-4",
    place="Eq. 4",
    statement=r"The predictor's transform is $\hat w = \sum_c \hat U_c \odot \hat V_c = "
    r"\mathrm{diag}(\hat U \hat V^\top)$, with no conjugate.",
    evidence="symbolic",
    theorems=["eq_4"],
    scope="every D, K and C",
    examples=with_channels,
    rests_on=["eq-3", "convolution-theorem"],
    mutants={"the conjugate transpose": {"conjugate": True}},
)
def fourier_predictor(D: int, K: int, C: int, conjugate: bool = False) -> Comparison:
    algebra = Algebra(D, u=(K, C), v=(D, C))
    U, V = algebra.unknowns
    V_hat = algebra.conj(algebra.dft(V)) if conjugate else algebra.dft(V)
    return algebra.identity(algebra.dft(responses(algebra, U[None], V)[0]), np.diag(algebra.dft(U) @ V_hat.T))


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
    r"$\langle Z, A_d^{\mathrm{img}}\rangle = 2\,\mathrm{Im}\,\hat w_d$.",
    evidence="symbolic",
    theorems=["eq_8"],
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


@claim(
    "eq-11",
    place="Eq. 11",
    statement=r"With $R$ input channels the network computes $\langle W, X\rangle$, where column $r$ of $W$ is "
    r"$\sum_c (U_{r,c} \star V_c^\downarrow)^\downarrow$, with transform $\mathrm{diag}(\hat U_r \hat V^\top)$.",
    evidence="symbolic",
    theorems=["eq_11"],
    scope="every D, K, R and C",
    examples=with_inputs,
    rests_on=["eq-3", "eq-4"],
    mutants={"neither reversal": {"step": 1}, "each input meets the next one's kernels": {"offset": 1}},
)
def several_inputs(D: int, K: int, C: int, R: int, step: int = -1, offset: int = 0) -> Iterator[Comparison]:
    algebra = Algebra(D, u=(R, K, C), v=(D, C), x=(R, D))
    U, V, X = algebra.unknowns
    W = np.stack([algebra.predictor(bank, V, step, step) for bank in np.roll(U, -offset, axis=0)])
    yield algebra.identity(forward_pass(algebra, U, V, X), (W * X).sum(keepdims=True).ravel(), "signal domain")
    products = np.stack([(algebra.dft(bank) * algebra.dft(V)).sum(axis=1) for bank in U], axis=1)
    yield algebra.identity(algebra.dft(W.T), products, "Fourier domain")


@claim(
    "eq-25",
    place="Eq. 25",
    statement=r"$W = \sum_c \tilde V_c \underline{U}_c$, where the $D \times K$ matrix $\tilde V_c$ holds the first "
    r"$K$ shifts of $V_c / \sqrt D$ and $\underline{U}_c$ is $K \times R$. So $W$ has rank at most $KC$.",
    evidence="symbolic",
    theorems=["eq_25"],
    scope="every D, K, R and C",
    examples=with_inputs,
    rests_on=["eq-11"],
    mutants={"shifts the other way": {"direction": -1}, "no division by sqrt(D)": {"normalised": False}},
)
def low_rank_form(D: int, K: int, C: int, R: int, direction: int = 1, normalised: bool = True) -> Comparison:
    algebra = Algebra(D, u=(R, K, C), v=(D, C))
    U, V = algebra.unknowns
    shifts = np.hstack([np.roll(V, direction * k, axis=0) for k in range(K)])
    scale = algebra.sqrt(D, over=D) if normalised else 1
    return algebra.identity(responses(algebra, U, V).T, scale * shifts @ U.reshape(R, K * C).T)
