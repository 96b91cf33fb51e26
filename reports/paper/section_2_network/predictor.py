"""What the network computes, in the signal domain and in the Fourier domain.

Each claim is an identity between polynomials in the weights, decided by exact algebra. As in the paper, U is K x C and
V is D x C.
"""

from typing import Any

import numpy as np
import sympy

from reports import Comparison, Correction, claim, equal, strategies
from reports.paper.support.identities import Algebra, forward_pass, responses
from reports.paper.support.inputs import with_channels
from reports.paper.support.symbolic import given_or_any
from theory.counterexamples.radicals import correlate, exact


@claim(
    "eq-3",
    place="Eq. 3",
    statement=r"The network computes $\langle w, x\rangle$ with $w = \sum_c (U_c \star V_c^\downarrow)^\downarrow$, "
    r"where $\downarrow$ reverses a vector.",
    evidence="symbolic",
    theorems=["eq_3", "predictor_is_output"],
    scope="every D, K and C",
    examples=with_channels,
    mutants={"no outer reversal": {"outer": 1}, "neither reversal": {"inner": 1, "outer": 1}},
)
def linear_predictor(D: int, K: int, C: int, inner: int = -1, outer: int = -1) -> Comparison:
    algebra = Algebra(D, u=(K, C), v=(D, C), x=(1, D))
    U, V, x = algebra.unknowns
    return algebra.identity(forward_pass(algebra, U[None], V, x), x @ algebra.predictor(U, V, inner, outer))


def realised(u: Any, v: Any) -> Any:
    """The predictor by eq. 2 itself: the network's outputs on the unit vectors."""
    return exact([v @ correlate(u, x) for x in exact(np.eye(len(v), dtype=int).tolist())])


@claim(
    "remark-u1-vw",
    place="Section 1.4, Remark",
    statement=r"For $K = C = 1$, the weights $U = 1$ and $V = w$ realise $w$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 4, "w": [1, 0, 0, 0]}],
    correction=Correction(
        r"The weights $U = \sqrt D$ and $V = w$ realise $w$. With $U = 1$ they realise $w/\sqrt D$.",
        {"power": 1},
        examples=lambda profile: [{"D": D} for D in range(1, profile.symbolic_length + 1)],
        mutants={"U = D": {"power": 2}},
    ),
    rests_on=["eq-3"],
)
def unit_kernel_realises(D: int, w: Any = None, power: int = 0) -> Comparison:
    w = given_or_any("w", w, D)
    return equal(realised(exact([sympy.sqrt(D) ** power]), w), w, "the network realises w")


@claim(
    "dft-unitary",
    place="Appendix B",
    statement=r"The DFT matrix is unitary, $F \bar F^\top = I$, so it keeps norms.",
    evidence="symbolic",
    theorems=["dft_unitary", "roots_of_unity_exist"],
    scope="every D",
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
