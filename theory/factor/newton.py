"""Newton's method (Wilson's iteration) for |p|^2 = S on the unit circle, and the proof of its error.

Each step solves p d* + p* d = S - |p|^2. If S > 0 and p has no zero in the closed unit disc then neither has p + d, and
the iterates converge to the minimum-phase factor c: by one bit a step at first, then quadratically.

The proof does not rest on any of that. Let p have no zero in the closed disc, p(0) > 0, |p| >= m on the circle and
|S - |p|^2| <= e m^2 there, with e <= 1/4. Then f = c/p has no zero or pole in the disc and |f|^2 is within e of 1, so

    mean |f - 1|^2 = mean (|f| - 1)^2 + 2 (mean |f| - exp mean log |f|) <= e^2.

Hence |c - p|_2 <= e |p|_1, and |c(0) - p(0)| <= e p(0).
"""

import math
from dataclasses import dataclass

import numpy as np
from flint import arb, arb_poly, fmpz_poly
from numpy.typing import NDArray

from theory.arithmetic.balls import l1_norm, log2_size, midpoints, padded, precision, reverse
from theory.errors import NotConverged
from theory.factor.budget import Budget
from theory.factor.schur import SchurForm, schur_form
from theory.factor.spectrum import float_lags, float_spectrum

Floats = NDArray[np.float64]

_FLOAT_STEPS = 40
_RETRIES = 3


@dataclass(frozen=True)
class Start:
    """A float64 guess at the factor of S / mean(S). `settled` says that float64 was enough to converge."""

    taps: Floats
    settled: bool


def float_start(palindrome: fmpz_poly) -> Start:
    """The cepstral estimate, improved by Newton's method for as long as float64 allows."""
    lags = float_lags(palindrome)
    n = len(lags) - 1
    spectrum = float_spectrum(lags, 32)
    size = 2 * (len(spectrum) - 1)
    cepstrum = np.fft.irfft(np.log(np.maximum(spectrum, 0) + 1e-14 * spectrum.max()))[: n + 1]
    cepstrum[0] /= 2
    p = _series_exp(cepstrum)
    with np.errstate(all="ignore"):
        # Aliasing can leave a zero inside the disc. Moving all of them outwards ends at a constant, which has none.
        damping = 2 / size
        while (step := _float_step(p, lags)) is None:
            p = p * np.exp(-damping * np.arange(n + 1)) if damping < 1 else np.eye(1, n + 1)[0]
            damping *= 4
        iterates, last_sigma = [p], math.inf
        while step is not None and len(iterates) < _FLOAT_STEPS:
            change, sigma = step
            iterates.append(iterates[-1] + change)
            movement = np.abs(change).max()
            if movement < 1e-13 * sigma or (movement < 1e-8 and abs(last_sigma / sigma - 1) < 1e-4):
                return Start(iterates[-1], settled=True)
            step, last_sigma = _float_step(iterates[-1], lags) if sigma > 1e-11 else None, sigma
    # The last few iterates have felt the rounding.
    return Start(iterates[max(0, len(iterates) - 4)], settled=False)


def newton_factor(palindrome: fmpz_poly, start: Start, bits: int, budget: Budget, slow_steps: float) -> arb_poly:
    """Balls around a positive multiple of the minimum-phase factor, of radius 2^-bits times its l1 norm.

    `palindrome` is x^n S(x). Success also proves S > 0. Raises NotConverged past the budget, or after `slow_steps`
    steps that are not yet quadratic.
    """
    n = int(palindrome.degree()) // 2
    p, previous = arb_poly(start.taps.tolist()), arb_poly([1])
    form: SchurForm | None = None
    # In bits: `depth` is how small the residual is, `goal` how small it must be, `loss` the condition number.
    guard, depth, goal, loss = 48 + math.isqrt(n), 50, bits + 64, 0
    failures, retreated = 0, False
    while True:
        working = guard + loss + min(2 * depth, goal + loss)
        budget.spend(n * (700 + 60 * n.bit_length()) if form is None else 300 * n, working)
        with precision(working):
            if form is None:
                form = schur_form(p, n)
                if form is None or not form.floor_of(p) > form.floor * p[0] * 0.999:
                    # Either this test or the step that led here lacked precision, or S is negative somewhere.
                    failures += 1
                    if failures > _RETRIES:
                        raise NotConverged("Newton's iterates left the minimum-phase set: use method='auto'")
                    if form is None:
                        p, retreated = previous, True
                    form, guard = None, 2 * guard + loss
                    continue
                failures, retreated = failures if retreated else 0, False
                loss = int(2 * log2_size(l1_norm(form.first_kind.coeffs())) - log2_size(form.sigma))
                goal = bits + 8 - 2 * int(log2_size(form.floor * p[0]))
            target = arb_poly(palindrome) * (1 / arb(palindrome[n]))
            before = target - p * reverse(p, n)
            previous, p = p, midpoints(p + form.solve(midpoints(before)) * (1 / p[0]))
            residual = l1_norm((target - p * reverse(p, n)).coeffs())
            floor = form.floor_of(p)
            error = residual / (floor * floor)
            if p[0] > 0 and floor > 0 and error < arb((1, -max(bits, 2))):
                taps = padded(p, n + 1)
                radius = error * l1_norm(taps)
                return arb_poly([arb(taps[0], error * taps[0]), *(arb(tap, radius) for tap in taps[1:])])
            depth = max(50, int(min(working, -log2_size(residual))))
            gain = log2_size(l1_norm(before.coeffs())) - log2_size(residual)
            slow_steps -= not gain >= 8
            if slow_steps < 0:
                raise NotConverged("Newton's method converges only linearly here: use method='auto'")
            # An old Jacobian gains the same bits at every step, for a fraction of the work.
            if not (floor > 0 and gain >= 16 and 0 < goal - depth <= 5 * gain):
                form = None
            if depth >= goal:
                goal += guard


def _series_exp(logarithm: Floats) -> Floats:
    """The exponential of a power series, to the same length, from p' = p log(p)'."""
    slope = logarithm * np.arange(len(logarithm))
    p = np.zeros_like(logarithm)
    p[0] = math.exp(logarithm[0])
    for k in range(1, len(p)):
        p[k] = slope[k:0:-1] @ p[:k] / k
    return p


def _float_step(p: Floats, lags: Floats) -> tuple[Floats, float] | None:
    """Newton's correction by the Schur-Cohn recursion, and p(0)^2 prod (1 - k^2). None if p has a zero in the disc."""
    n, first = len(p) - 1, float(p[0])
    change = lags - np.correlate(p, p, "full")[n:]
    reflections = []
    for j in range(n, 0, -1):
        k = float(p[j]) / first
        if not abs(k) < 1:
            return None
        reflections.append(k)
        p = (p[:j] - k * p[:0:-1]) / (1 - k * k)
        change[j] /= first
        change[1:j] -= change[j] * p[:0:-1]
    change[0] /= 2 * first
    for j, k in enumerate(reversed(reflections), start=1):
        change[: j + 1] = (change[: j + 1] - k * change[j::-1]) / (1 - k * k)
    sigma = first**2 * math.prod(1 - k * k for k in reflections)
    return (change, sigma) if sigma > 0 and np.isfinite(change).all() else None
