"""The two halves of Theorem 12's proof: optimal weights for K = D, and a feasible dual point (Appendix D.4)."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb, arb

from numerics.arrays import Array
from reports import Comparison, at_most, claim, equal, label, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import sdp_value
from reports.paper.support.inputs import ABOVE, GENERIC_PAIR, any_matrix, without_kernel
from theory.arithmetic.ball_arrays import PRECISION, Balls, balls, conj, dft, energy, l2, predictor
from theory.arithmetic.balls import precision
from theory.networks import constraint_norm

KNOWN_BITS = 32  # a modulus with fewer correct bits may be rounding noise, and is not divided by


def shared_weights(W: Array, share: Fraction) -> tuple[Balls, Balls]:
    """Return U, (R, D), and V, (D,), with V^ = n^share and U^ = W^ / V^ for n[d] = |W^[d, :]|, reading 0 / 0 as 0."""
    U_hat, V_hat = [], []
    for row in dft(W).T:
        size = l2(row)
        if size > 0 and size.rel_accuracy_bits() > KNOWN_BITS:
            U_hat.append(row / size ** ball(share))
            V_hat.append(size ** ball(share))
        else:
            # Whether or not n is exactly 0, |U^| <= n^(1 - share) and V^ <= n^share.
            label("a vanishing frequency")
            u, v = (arb(0, (size.upper() ** ball(power)).upper()) for power in (1 - share, share))
            U_hat.append(np.full(len(row), acb(u, u)))
            V_hat.append(v)
    return conj(dft(conj(balls(U_hat).T))), conj(dft(V_hat))


@claim(
    "eq-30",
    place="Eq. 30",
    statement=r"For $K = D$, with $n_d = \|\hat W[d, :]\|_2$, the weights $\hat U_r[d] = \hat W[d, r] / \sqrt{n_d}$ "
    r"and $\hat V[d] = \sqrt{n_d}$ (zero if $n_d = 0$) are real, realise $W$, and cost the SDP's value.",
    evidence="certified",
    theorems=["eq_30"],
    scope="every D and R",
    inputs=any_matrix,
    examples=[without_kernel(GENERIC_PAIR), {"D": 4, "R": 2, "W": np.ones((2, 4))}],
    rests_on=["eq-11"],
    reaches=["a vanishing frequency"],
    mutants={"V takes the power 0.4 of n": {"share": Fraction(2, 5)}, "U conjugated": {"conjugate": True}},
)
def group_sparse_weights(
    W: Array, D: int, share: Fraction = Fraction(1, 2), conjugate: bool = False
) -> Iterator[Comparison]:
    with precision(PRECISION):
        U, V = shared_weights(W, share)
        U = U[:, -np.arange(D)] if conjugate else U
        weights, realised = np.vstack([U, V]), predictor(U[None], V[None])
    yield equal(weights, conj(weights), "real")
    yield equal(realised, balls(W), "realises W")
    yield equal(energy(weights), sdp_value(W, D), "optimal")


def complex_rows(D: int, K: int, R: int) -> dict[str, Any]:
    return {"real": strategies.multichannel_signals(R, D), "imaginary": strategies.multichannel_signals(R, D)}


@claim(
    "d4-dual-claim",
    place="Claim in Appendix D.4",
    statement=r"A matrix $\Xi \in \mathbb{C}^{D \times R}$ whose rows have norm at most 1 is dual feasible: the "
    r"matrices $\bar F_K^\top \Lambda_r \bar F$, stacked, have spectral norm at most $\max_d \|\Xi[d, :]\|_2$.",
    evidence="certified",
    theorems=["d4_dual_claim"],
    scope="every D, K and R",
    inputs=complex_rows,
    sizes=lambda profile: {"D": (1, profile.pick(12, 24))},
    examples=[{"D": 2, "K": 2, "R": 2, "real": np.ones((2, 2)), "imaginary": np.eye(2)}],
    rests_on=["eq-11"],
    notes=["The paper needs only $K = D$, where the two sides are equal. A smaller $K$ drops rows."],
    mutants={"rows of norm 1.01 are feasible": {"limit": ABOVE}, "entries of modulus 1 are": {"entrywise": True}},
)
def bounded_rows_are_feasible(
    real: Array, imaginary: Array, K: int, limit: Fraction | int = 1, entrywise: bool = False
) -> Comparison:
    multipliers = balls(real + 1j * imaginary)
    largest = arb(0)
    for row in multipliers.reshape(-1, 1) if entrywise else multipliers.T:
        largest = largest.max(l2(row))
    return at_most(ball(limit) * constraint_norm(multipliers, K), largest)
