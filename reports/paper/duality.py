"""The dual of the SDP, in the paper's Fourier form, against the value that the certificate checker proves."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb

from numerics.arrays import Array
from reports import at_most, claim, equal, less_than, strategies
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attains_the_sdp, sdp_value
from reports.paper.support.inputs import ABOVE, GENERIC, NEIGHBOURS, one_input, with_its_shift
from reports.paper.support.optima import near_optimum
from reports.records.report import Comparison
from theory.arithmetic.ball_arrays import PRECISION, balls, conj, dft, energy, fourier, l1, l2, root, singular_values
from theory.arithmetic.balls import precision
from theory.networks import constraint_norm


def magnitude_program(w: Array, K: int) -> arb:
    """Enclose max sum_d |lambda_d| |w^_d| under eq. 22's constraint, with no appeal to the SDP."""
    if not w.any():
        return arb(0)
    found = near_optimum(w, K)
    with precision(PRECISION):
        w_hat, magnitudes = dft(w), np.abs(dft(found.dual[0]))
        # The constraint says that diag(|lambda|) F_K has norm at most 1, so dividing by that norm makes it hold.
        lower = l1(magnitudes * w_hat) / singular_values(magnitudes[:, None] * fourier(len(w))[:, :K])[0]
        # Adding the constraints at x = U_c gives sum_d |lambda_d|^2 s_d <= |U|^2. Cauchy-Schwarz does the rest.
        power = map(energy, dft(found.conv[:, 0], len(w)).T)
        upper = root(energy(found.conv) * sum(energy([x]) / s for x, s in zip(w_hat, power, strict=True)))
        return lower.union(upper)


@claim(
    "eq-22",
    place="Eq. 22",
    statement=r"The SDP's value is the maximum of $2\sum_d |\lambda_d|\,|\hat w_d|$ over the $\lambda$ with "
    r"$\sum_d |\hat x_d|^2 |\lambda_d|^2 \le 1$ for all unit vectors $x \in \mathbb{C}^K$.",
    evidence="certified",
    theorems=["eq_22"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC],
    rests_on=["proposition-16"],
    notes=["This is the corrected reading: see eq-22-as-printed."],
    mutants={"constant 1% larger": {"c": 2 * ABOVE}, "x has K + 1 entries": {"extra_taps": 1}},
)
def dual_in_magnitudes(w: Array, D: int, K: int, c: Fraction | int = 2, extra_taps: int = 0) -> Comparison:
    return equal(sdp_value(w, K), ball(c) * magnitude_program(w, min(K + extra_taps, D)))


@claim(
    "proposition-16",
    place="Proposition 16",
    statement=r"Strong duality holds: the SDP's value is the maximum of $2\,\mathrm{Re}\langle\lambda, \hat w\rangle$ "
    r"under $\|\bar F_K^\top \Lambda \bar F\|_2 \le 1$, and $\lambda = e_0 / 2$ is strictly feasible.",
    evidence="certified",
    theorems=["proposition_16"],
    scope="every D and K",
    inputs=one_input,
    examples=[GENERIC, GENERIC | {"K": 7}, NEIGHBOURS],
    rests_on=["eq-8"],
    mutants={
        "the dual is 1% larger": {"c": 2 * ABOVE},
        "1.01 e_0 is strictly feasible": {"slater": 1.01},
        "no gap under a limit of one channel either, for two inputs": lambda w, K: attains_the_sdp(
            with_its_shift(w), K, 1
        ),
    },
)
def strong_duality(w: Array, D: int, K: int, c: Fraction | int = 2, slater: float = 0.5) -> Iterator[Comparison]:
    yield less_than(constraint_norm(balls(slater * np.eye(1, D)), K), 1, "Slater's condition")
    found = near_optimum(w, K)
    multipliers = dft(found.dual)
    reached = (multipliers * conj(dft(w))).sum().real / constraint_norm(multipliers, K).max(arb(1))
    # The dual's maximum is at least what this lambda reaches and, by weak duality, at most any feasible trace.
    yield equal(sdp_value(w, K), ball(c) * reached.union(found.cost / 2), "no duality gap")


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
