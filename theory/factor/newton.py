"""Newton's method (Wilson's iteration) for |p|^2 = S on the unit circle, and the proof of its error.

Each step solves p d* + p* d = S - |p|^2. If S > 0 and p has no zero in the closed unit disc then neither has p + d, and
the iterates converge to the minimum-phase factor c: by one bit a step at first, then quadratically.
Nor has p + s d for any s < 2, and a step length s just under 2 skips most of the slow steps towards an isolated zero.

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
from theory.factor.float_guesses.quadrature import Values
from theory.factor.schur import SchurForm, schur_form
from theory.factor.spectrum import Palindrome

_RETRIES = 3
_SAME_BOUND = 0.999  # a Schur form that passes on less of its bound than this to p was computed with too few bits
_COMPLEX_COST = 3  # real multiplications for a complex one
_HALVING = 1 / 256  # how exactly a step must have halved sigma, for a long step to be worth taking


def newton_factor(palindrome: Palindrome, start: Values, bits: int, budget: Budget, slow_steps: float) -> Polynomial:
    """Balls around a positive multiple of the minimum-phase factor, of radius 2^-bits times its l1 norm.

    `palindrome` is x^n S(x), and `start` is a guess at the factor of S / mean(S). Success also proves S > 0. Raises
    NotConverged past the budget, or after `slow_steps` steps that are not yet quadratic.
    """
    n = palindrome.degree // 2
    polynomial = type(palindrome.balls())
    cost = 1 if palindrome.is_real else _COMPLEX_COST
    p, previous = polynomial(start.tolist()), polynomial([1])
    form: SchurForm | None = None  # of a recent iterate: the factorised Jacobian
    guard_bits = 48 + math.isqrt(n)
    residual_bits = 50  # the residual is about 2^-residual_bits
    goal_bits = bits + 64  # the residual that should be enough for the proof
    condition_bits = 0  # the logarithm of the Jacobian's condition number
    failures = 0
    backtracked = False
    last_sigma = None
    while True:
        working = guard_bits + condition_bits + min(2 * residual_bits, goal_bits + condition_bits)
        budget.spend(cost * n * (700 + 60 * n.bit_length() if form is None else 300), working)
        with precision(working):
            # Factorise the Jacobian at p, unless the last factorisation still serves.
            step_length = arb(1)
            if form is None:
                form = schur_form(p, n)
                if form is None or not form.least_modulus_of(p) > form.least_modulus * p[0].real * _SAME_BOUND:
                    # Either this test or the step that led here lacked precision, or S is negative somewhere.
                    failures += 1
                    if failures > _RETRIES:
                        raise NotConverged("Newton's iterates left the minimum-phase set: use method='auto'")
                    if form is None:
                        p, backtracked = previous, True
                    form = None
                    guard_bits = 2 * guard_bits + condition_bits
                    continue
                if not backtracked:
                    failures = 0
                backtracked = False
                condition_bits = int(2 * log2_size(l1_norm(form.first_kind.coeffs())) - log2_size(form.sigma))
                sigma = form.sigma * p[0].real ** 2
                if last_sigma:
                    step_length = _step_length(sigma / last_sigma)
                last_sigma = sigma if step_length == 1 else None
                goal_bits = bits + 8 - 2 * int(log2_size(form.least_modulus * p[0]))

            # Take Newton's step.
            target = palindrome.balls() * (1 / palindrome.middle)
            right_side = target - p * reverse(p, n)
            previous = p
            p = midpoints(p + form.solve(midpoints(right_side)) * (step_length / p[0]))
            p[0] = p[0].real

            # Stop if the bound in the module's docstring is small enough. There, `error` is e and `modulus` is m.
            residual = l1_norm((target - p * reverse(p, n)).coeffs())
            modulus = form.least_modulus_of(p)
            error = residual / (modulus * modulus)
            if p[0].real > 0 and modulus > 0 and error < arb((1, -max(bits, 2))):
                return _enclosure(p, n, error, palindrome.is_real)

            # Choose the next step's precision and Jacobian.
            residual_bits = max(50, int(min(working, -log2_size(residual))))
            gained_bits = log2_size(l1_norm(right_side.coeffs())) - log2_size(residual)
            if not gained_bits >= 8:
                slow_steps -= 1
            if slow_steps < 0:
                raise NotConverged("Newton's method converges only linearly here: use method='auto'")
            # An old Jacobian gains the same bits at every step, for a fraction of the work.
            is_near_goal = gained_bits >= 16 and 0 < goal_bits - residual_bits <= 5 * gained_bits
            if not (step_length == 1 and modulus > 0 and is_near_goal):
                form = None
            if residual_bits >= goal_bits:
                goal_bits += guard_bits


def _enclosure(p: Polynomial, degree: int, error: arb, is_real: bool) -> Polynomial:
    """Balls that hold c, given |c - p|_2 <= error |p|_1 and |c(0) - p(0)| <= error p(0)."""
    first, *others = taps = padded(p, degree + 1)
    radius = arb(0, error * l1_norm(taps))
    around_zero = radius if is_real else acb(radius, radius)
    return type(p)([arb(first.real, error * first.real), *(tap + around_zero for tap in others)])


def _step_length(shrinkage: arb) -> arb:
    """The multiple of Newton's step to take, after a plain one multiplied sigma by `shrinkage`.

    sigma is the harmonic mean of |p|^2. A zero at distance x from the circle, which belongs at distance d, moves to
    x (1 + d^2/x^2) / 2, and sigma goes with it. So the excess over a half estimates d^2/x^2, and a step of this length
    stops a little short of d.
    """
    excess = (2 * shrinkage - 1).abs_upper()
    return (2 - 8 * excess.sqrt()).mid() if 0 < excess < _HALVING else arb(1)
