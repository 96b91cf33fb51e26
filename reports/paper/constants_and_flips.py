"""Formulas that are printed without a constant or a flip. The results that use them are not affected."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy

from reports.checking.comparisons import equal, premise
from reports.checking.model import Correction, claim
from reports.paper.support.identities import Algebra
from reports.records.report import Comparison
from reports.strategies import every_size
from theory.counterexamples.radicals import (
    ExactNetwork,
    autocorrelation,
    correlate,
    dft_matrix,
    energy,
    exact,
    optimum,
    spectrum,
    unknowns,
)


def given_or_any(name: str, values: Any, length: int) -> Any:
    """The witness's vector, or symbols that stand for every vector of that length."""
    return unknowns(name, length) if values is None else exact(values)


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
    "slides-beta",
    place="Slides, linear convolutional network",
    source="talk",
    statement=r"The network with kernel $u$ and readout $v$ realises $u \star v^\downarrow$, in the talk's notation: "
    r"the signal stands before $\star$, and $v^\downarrow[d] = v[-d]$.",
    evidence="symbolic",
    theorems=["slides_beta"],
    scope="every D and K",
    examples=every_size,
    mutants={"with the paper's flip": {"offset": 0}, "with the kernel before ⋆, as in the paper": {"order": -1}},
    rests_on=["eq-3"],
    notes=["It looks wrong only if it is read with the paper's definitions, which is no error of the talk."],
)
def one_flip_is_enough(D: int, K: int, offset: int = 1, order: int = 1) -> Comparison:
    algebra = Algebra(D, u=(K,), v=(D,))
    u, v = algebra.unknowns
    operands = np.roll(np.flip(v), offset), np.concatenate([u, np.zeros(D - K, dtype=object)])
    return algebra.identity(algebra.star(*operands[::order]), algebra.predictor(u[:, None], v[:, None]))


def pairing(multipliers: Any, u: Any, v: Any) -> Any:
    """<M, Z> for Z = (u, v)(u, v)' and M = [[0, B], [B*, 0]], where B = conj(F_K)' diag(multipliers) conj(F)."""
    inverse = dft_matrix(len(v)).conjugate()
    block = inverse[: len(u)] * multipliers @ inverse
    return sympy.expand(u @ block @ v + v @ block.conjugate().T @ u)


@claim(
    "dual-first-form",
    place="Appendix C.2",
    statement=r"The SDP's value is the largest $\operatorname{Re} \langle \lambda, \hat w \rangle$ over the $\lambda$ "
    "that satisfy KKT 2.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": [1], "u": [1]}, {"w": [1, 1, 1, 1], "u": [1, 1]}, {"w": [0, 1, 0], "u": [1, 0]}],
    correction=Correction(
        r"The dual objective is $2 \operatorname{Re} \langle \lambda, \hat w \rangle$ from the start. The factor $2$ "
        "of eq. 22 does not come from rewriting the constraint.",
        {"factor": 2},
        theorems=["proposition_16"],
        scope="every D and K",
        mutants={"a factor 4": {"factor": 4}},
    ),
    rests_on=["eq-22"],
)
def dual_objective(w: Any, u: Any, factor: int = 1) -> Iterator[Comparison]:
    best = optimum([w], [[u]], [w])
    kernel, readout = best.network.conv[0, 0], best.network.linear[0]

    def objective(multipliers: Any) -> Any:
        return sympy.re(sympy.expand(multipliers @ spectrum(exact(w)).conjugate()))

    # KKT 2 says <M, Z> <= tr Z, so by this identity no feasible objective exceeds half of the least cost.
    anything = unknowns("s", len(w)) + sympy.I * unknowns("t", len(w))
    yield premise(equal(pairing(anything, kernel, readout), 2 * objective(anything), "⟨M(λ), Z⟩ = 2 Re⟨λ, ŵ⟩"))
    largest = objective(spectrum(best.dual[0]))
    yield premise(equal(2 * largest, best.network.cost, "a feasible λ reaches that ceiling"))
    yield equal(factor * largest, best.value, "the largest objective is the SDP's value")


@claim(
    "slides-sdp-constraint",
    place="Slides, SDP relaxation",
    source="talk",
    statement=r"The SDP's constraints are $\langle A_i, W \rangle = \hat\beta_i$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"D": 1, "K": 1, "u": [1], "v": [1]}],
    correction=Correction(
        r"$\langle A_i, W \rangle = 2 \operatorname{Re} \hat\beta_i$, and the imaginary parts need constraints of "
        "their own, as in eq. 8.",
        {"other": np.conjugate},
        theorems=["eq_8"],
        scope="every D and K",
        examples=[{"D": D, "K": K} for D in range(1, 5) for K in range(1, D + 1)],
        mutants={"twice the coefficient, real or not": {"other": lambda beta: beta}},
    ),
    rests_on=["eq-8"],
)
def lifted_constraint(D: int, K: int, u: Any = None, v: Any = None, other: Any = lambda beta: 0) -> Comparison:
    u, v = given_or_any("u", u, K), given_or_any("v", v, D)
    beta = spectrum(ExactNetwork.of((u, v)).predictor[0])
    left = exact([pairing(unit, u, v) for unit in exact(np.eye(D, dtype=int).tolist())])
    return equal(left, beta + other(beta), "the constraint at each frequency")


@claim(
    "slides-group-norm",
    place="Slides, several input channels",
    source="talk",
    statement=r"For $K = D$ the induced regulariser is $2 \sum_d \sum_r \lVert \hat\beta[:, r] \rVert_2$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": [[3], [4]]}, {"w": [[3, 0], [0, 4]]}],
    correction=Correction(
        r"For $K = D$ the regulariser is $2 \sum_d \lVert \hat\beta[d, :] \rVert_2$: one norm across the input "
        "channels at each frequency, as in Theorem 12.",
        {"by_frequency": True},
        theorems=["theorem_12"],
        scope="every D, R and C",
        mutants={"no factor 2": {"factor": 1}},
    ),
    rests_on=["theorem-12"],
)
def group_norm(w: Any, by_frequency: bool = False, factor: int = 2) -> Comparison:
    moduli = np.abs(np.stack([spectrum(column) for column in exact(w)], axis=1))
    groups = list(moduli) if by_frequency else list(moduli.T) * len(moduli)
    formula = factor * sum(sympy.sqrt(energy(group)) for group in groups)
    return equal(formula, optimum(w, [w], w).value, "the formula gives the least cost")


@claim(
    "theorem-12-as-printed",
    place="Theorem 12",
    statement=r"For $K = D$, $\mathcal{R}_{D,C,R}(W)$ is $\sum_d \lVert \hat W[d, :] \rVert_2$, the sum that "
    "ends the printed formula.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": [[1]]}, {"w": [[3, 0], [0, 4]]}],
    correction=Correction(
        "The sum takes a factor $2$, as the middle of the same formula and the proof have it. See theorem-12.",
        {"factor": 2},
        theorems=["theorem_12"],
        scope="every D, R and C",
        mutants={"a factor 4": {"factor": 4}},
    ),
    rests_on=["theorem-12"],
)
def printed_group_norm(w: Any, factor: int = 1) -> Comparison:
    comparison: Comparison = group_norm(w, by_frequency=True, factor=factor)
    return comparison


@claim(
    "eq-22-as-printed",
    place="Eq. 22",
    statement=r"The SDP's value is the maximum of $2\sum_d |\lambda_d|\,|\hat w_d|$ over the $\lambda$ with "
    r"$\sum_d |\hat x_d|^2 |\lambda_d|^2 \le 1$ for all $x \in \mathbb{C}^K$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"w": 1}, {"w": -3}],
    correction=Correction(
        "The constraint is for unit vectors $x$, as Appendix C.3 has it. See eq-22.",
        {"longest": 1},
        theorems=["eq_22"],
        scope="every D and K",
        mutants={"for vectors of length 2": {"longest": 2}},
    ),
    rests_on=["eq-22"],
    notes=[r"The witnesses have $D = K = 1$, where the constraint is $|x| |\lambda| \le 1$."],
)
def printed_dual(w: int, longest: Any = sympy.oo) -> Comparison:
    largest = sympy.S.One / longest
    return equal(2 * largest * abs(w), optimum([[w]], [[[1]]], [[w]]).value, "the maximum is the SDP's value")


@claim(
    "fact-1-as-printed",
    place="Fact 1",
    statement=r"For $D = 2K - 1$, the entries of $a \star a$ are the coefficients of $x^{K-1} p_a(x) p_a(1/x)$, "
    "in some order.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[{"a": [1, 0]}, {"a": [1, 2, 3]}],
    correction=Correction(
        r"The coefficients are divided by $\sqrt D$, which cancels in Lemma 13. See fact-1.",
        {"power": 1},
        theorems=["fact_1"],
        scope="every K",
        mutants={"divided by D": {"power": 2}},
    ),
    rests_on=["fact-1"],
)
def printed_coefficients(a: Any, power: int = 0) -> Comparison:
    D = 2 * len(a) - 1
    coefficients = exact(np.convolve(a, a[::-1]).tolist()) / sympy.sqrt(D) ** power
    return equal(sorted(autocorrelation(exact(a), (D,))), sorted(coefficients), "the two lists, sorted")
