"""The dual of the SDP, in the paper's Fourier form, against the value that the certificate checker proves."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb

from numerics.arrays import Array
from reports import Comparison, Correction, claim, equal, less_than, premise
from reports.checking.comparisons import ball
from reports.paper.support.enclosures import attains_the_sdp, sdp_value
from reports.paper.support.inputs import ABOVE, GENERIC, NEIGHBOURS, one_input, with_its_shift
from reports.paper.support.optima import near_optimum
from reports.paper.support.symbolic import pairing
from theory.arithmetic.ball_arrays import PRECISION, balls, conj, dft, energy, fourier, l1, root, singular_values
from theory.arithmetic.balls import precision
from theory.counterexamples.radicals import exact, optimum, spectrum, unknowns
from theory.networks import constraint_norm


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
