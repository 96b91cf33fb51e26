"""Newton's method (Wilson's iteration) for |p|^2 = S on the unit circle, and the proof of its error.

Each step solves p d* + p* d = S - |p|^2. If S > 0 and p has no zero in the closed unit disc then neither has p + d, and
the iterates converge to the minimum-phase factor c: by one bit a step at first, then quadratically.
Nor has p + s d for any s < 2, and a stride s just under 2 skips most of the slow steps towards an isolated zero.

The proof does not rest on any of that. Let p have no zero in the closed disc, p(0) > 0, |p| >= m on the circle and
|S - |p|^2| <= e m^2 there, with e <= 1/4. Then f = c/p has no zero or pole in the disc and |f|^2 is within e of 1, so

    mean |f - 1|^2 = mean (|f| - 1)^2 + 2 (mean |f| - exp mean log |f|) <= e^2.

Hence |c - p|_2 <= e |p|_1, and |c(0) - p(0)| <= e p(0).
"""

import math

from flint import acb, arb

from theory.arithmetic.balls import Polynomial, l1_norm, log2_size, midpoints, padded, precision, reverse
from theory.errors import NotConverged
from theory.factor.budget import Budget
from theory.factor.circle import Values
from theory.factor.schur import SchurForm, schur_form
from theory.factor.spectrum import Palindrome

_RETRIES = 3
_SAME_FLOOR = 0.999  # a form that vouches for less of its own floor than this was computed with too few bits
_COMPLEX_COST = 3
_HALVING = 1 / 256  # how exactly a step must have halved sigma, for a long stride to be worth taking


def newton_factor(palindrome: Palindrome, start: Values, bits: int, budget: Budget, slow_steps: float) -> Polynomial:
    """Balls around a positive multiple of the minimum-phase factor, of radius 2^-bits times its l1 norm.

    `palindrome` is x^n S(x), and `start` is a guess at the factor of S / mean(S). Success also proves S > 0. Raises
    NotConverged past the budget, or after `slow_steps` steps that are not yet quadratic.
    """
    n, kind, cost = palindrome.degree // 2, type(palindrome.balls()), 1 if palindrome.is_real else _COMPLEX_COST
    p, previous = kind(start.tolist()), kind([1])
    form: SchurForm | None = None
    # In bits: `depth` is how small the residual is, `goal` how small it must be, `loss` the condition number.
    guard, depth, goal, loss = 48 + math.isqrt(n), 50, bits + 64, 0
    failures, retreated, last_sigma = 0, False, None
    while True:
        working = guard + loss + min(2 * depth, goal + loss)
        budget.spend(cost * n * (700 + 60 * n.bit_length() if form is None else 300), working)
        with precision(working):
            stride = arb(1)
            if form is None:
                form = schur_form(p, n)
                if form is None or not form.floor_of(p) > form.floor * p[0].real * _SAME_FLOOR:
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
                sigma = form.sigma * p[0].real ** 2
                stride = _stride(sigma / last_sigma) if last_sigma else stride
                last_sigma = sigma if stride == 1 else None
                goal = bits + 8 - 2 * int(log2_size(form.floor * p[0]))
            target = palindrome.balls() * (1 / arb(palindrome.middle))
            before = target - p * reverse(p, n)
            previous, p = p, midpoints(p + form.solve(midpoints(before)) * (stride / p[0]))
            p[0] = first = p[0].real
            residual = l1_norm((target - p * reverse(p, n)).coeffs())
            floor = form.floor_of(p)
            error = residual / (floor * floor)
            if first > 0 and floor > 0 and error < arb((1, -max(bits, 2))):
                taps = padded(p, n + 1)
                radius = arb(0, error * l1_norm(taps))
                blur = radius if palindrome.is_real else acb(radius, radius)
                return kind([arb(first, error * first), *(tap + blur for tap in taps[1:])])
            depth = max(50, int(min(working, -log2_size(residual))))
            gain = log2_size(l1_norm(before.coeffs())) - log2_size(residual)
            slow_steps -= not gain >= 8
            if slow_steps < 0:
                raise NotConverged("Newton's method converges only linearly here: use method='auto'")
            # An old Jacobian gains the same bits at every step, for a fraction of the work.
            if not (stride == 1 and floor > 0 and gain >= 16 and 0 < goal - depth <= 5 * gain):
                form = None
            if depth >= goal:
                goal += guard


def _stride(shrinkage: arb) -> arb:
    """The multiple of Newton's step to take, after a plain one multiplied sigma, the harmonic mean of |p|^2, by this.

    A zero at distance x from the circle, whose place is at d, moves to x (1 + d^2/x^2) / 2, and sigma goes with it. So
    the excess over a half estimates d^2/x^2, and this stride stops a little short of d.
    """
    excess = (2 * shrinkage - 1).abs_upper()
    return (2 - 8 * excess.sqrt()).mid() if 0 < excess < _HALVING else arb(1)
