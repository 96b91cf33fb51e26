"""What a network with R input channels computes (eq. 11), as an identity between polynomials in the weights."""

from collections.abc import Iterator

import numpy as np

from reports import Comparison, claim
from reports.paper.support.identities import Algebra, forward_pass
from reports.paper.support.inputs import with_inputs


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
