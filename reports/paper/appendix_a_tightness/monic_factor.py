"""Two slips in the step from the roots of Q to its factor p (Appendix A.1). Neither affects Lemma 5."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import sympy

from reports import Comparison, Correction, claim, equal, fact, premise

X = sympy.Symbol("x")


def autocorrelation_polynomial(*kernels: Any) -> Any:
    """Q(x), the sum of x^(K-1) p(x) p(1/x) over the kernels."""
    return sum(sympy.Poly(list(taps), X) * sympy.Poly(list(taps)[::-1], X) for taps in kernels)


@claim(
    "a17-leading-coefficient",
    place="Appendix A.1.7",
    statement=r"If the monic factor gives $Q_1 = \gamma Q$, then $p = \sqrt\gamma \; p_{\text{monic}}$ gives $Q$.",
    evidence="symbolic",
    erratum="misprint",
    witnesses=[
        {"a": [2], "b": [0], "monic": [1]},
        {"a": [3, 6], "b": [4, 8], "monic": [Fraction(1, 2), 1]},
    ],
    correction=Correction(
        r"The leading coefficient is $c_p = 1/\sqrt\gamma$.", {"sign": -1}, mutants={"it is 1/γ": {"sign": -2}}
    ),
    rests_on=["a17-gamma-positive"],
)
def leading_coefficient(a: Any, b: Any, monic: Any, sign: int = 1) -> Iterator[Comparison]:
    q, q_monic = autocorrelation_polynomial(a, b), autocorrelation_polynomial(monic)
    gamma = q_monic.LC() / q.LC()
    yield premise(fact(monic[-1] == 1, "the factor is monic"))
    yield premise(equal(q_monic.as_expr(), gamma * q.as_expr(), "Q₁ = γ Q"))
    c = [sympy.sqrt(gamma) ** sign * tap for tap in monic]
    yield equal(autocorrelation_polynomial(c).as_expr(), q.as_expr(), "the scaled factor gives Q")


@claim(
    "q-root-count",
    place="Appendix A.1.3",
    statement=r"$Q$ has exactly $2K - 2$ roots, counted with multiplicity.",
    evidence="symbolic",
    erratum="strict",
    witnesses=[{"a": [1, 0], "b": [0, 0]}, {"a": [1, 2, 0, 0], "b": [0, 1, 1, 0]}],
    correction=Correction(
        r"A non-zero $Q$ has $2K - 2 - m$ roots, where $m$ is the order of its root $0$. Appendix A.1.6 counts them "
        "in this way.",
        {"discount_zero": 1},
        mutants={"2K - 2 - 2m": {"discount_zero": 2}},
        examples=[{"a": [1, 2, 3], "b": [0, 1, -1]}],
    ),
    rests_on=["q-palindromic"],
)
def root_count(a: Any, b: Any, discount_zero: int = 0) -> Comparison:
    q = autocorrelation_polynomial(a, b)
    (order_of_zero,) = q.EM()
    return equal(q.degree(), 2 * len(a) - 2 - discount_zero * order_of_zero, "the number of roots")
