"""Certified roots of a square-free palindrome, with an exact verdict on which of them lie on the unit circle.

A palindrome F of degree 2n is x^n G(y) with y = x + 1/x. Each of the n roots of G stands for a pair (x, 1/x), which is
on the circle exactly when y is real and inside (-2, 2). G is evaluated through F, whose basis is well conditioned.
An F with complex or irrational coefficients is multiplied by its conjugates, which gives it integer ones, and its own
roots are then picked out.

Aberth's iteration supplies guesses. The proof is separate: the disc of radius n |G/G'| around any point holds a root,
so n disjoint discs hold one each, and a root whose mirror image can lie in no other disc is real. Arb's own root finder
stalls when coefficients are hundreds of orders of magnitude apart, and cannot be given a budget.
"""

import cmath
import math
from dataclasses import dataclass, field, replace

import numpy as np
from flint import acb, arb, fmpz_poly

from theory.arithmetic.balls import log2_size, precision
from theory.factor.budget import Budget
from theory.factor.float_guesses.roots import Points, starting_points
from theory.factor.spectrum import Evaluator, Palindrome

_MAX_CLUSTERED = 600  # the most unfinished guesses among which clusters are looked for, at a cost of their square
_NEAR = 1e-9
"""Two guesses whose float64 copies differ by less than this, relatively, are compared in full precision."""
_WORTHWHILE_SHRINKAGE = 0.6  # a restart that shrinks a cluster less than this is no better than Aberth's own steps


@dataclass(frozen=True)
class OuterRoot:
    """A root that is outside the unit circle or on it.

    The ball of a real root has an imaginary part of exactly zero, and that of any other root excludes the real axis.
    """

    ball: acb
    on_circle: bool
    multiplicity: int = 1


@dataclass
class _Guess:
    """A point y near a root of G. `goal` is the accuracy wanted and `working` the precision in use, both in bits.

    `step` is Newton's step G/G' at y, and the disc of `radius` around y holds a root.
    """

    y: acb
    goal: int
    working: int
    restarts_left: int = 40
    step: acb = field(default_factory=acb)
    radius: arb = field(default_factory=arb.pos_inf)


def outer_roots(palindrome: Palindrome, bits: int, budget: Budget) -> list[OuterRoot]:
    """The roots outside the unit circle and on it, to `bits` bits, of a factor from `square_free`."""
    if palindrome.is_real and not palindrome.field:
        return _with_mirror_images(_paired_roots(palindrome.real, bits, budget))
    if palindrome.field:  # the norm is this many times as long, and so are its coefficients
        times = len(palindrome.terms)
        height = max(int(part.height_bits()) for term in palindrome.terms for part in term)
        budget.spend(times**2 * palindrome.degree, times * height)
    factors = palindrome.norm().factor_squarefree()[1]
    while True:
        roots = []
        for factor, power in factors:
            roots += _own_roots(palindrome, _with_mirror_images(_paired_roots(factor, bits, budget)), power, bits)
        # No multiplicity is too low, so if they add up to the degree then none is too high.
        if sum(root.multiplicity * (1 if root.on_circle else 2) for root in roots) == palindrome.degree:
            return roots
        bits *= 2


def _own_roots(palindrome: Palindrome, candidates: list[OuterRoot], power: int, bits: int) -> list[OuterRoot]:
    """The candidates that may be roots, each with an upper bound on its multiplicity, which is at most `power`.

    That bound is the order of the first derivative that provably does not vanish. It is evaluated at 1/conj(x), which
    has the multiplicity of x and is better conditioned.
    """
    orders = [0] * len(candidates)
    vanishing = list(range(len(candidates)))
    with precision(bits + 2 * Evaluator.bits_lost_by(palindrome)):
        while vanishing and orders[vanishing[0]] < power:
            evaluate = Evaluator(palindrome)
            vanishing = [i for i in vanishing if evaluate(1 / candidates[i].ball.conjugate())[0].contains(0)]
            for i in vanishing:
                orders[i] += 1
            palindrome = palindrome.slope()
    return [replace(root, multiplicity=order) for root, order in zip(candidates, orders, strict=True) if order]


def _with_mirror_images(roots: list[OuterRoot]) -> list[OuterRoot]:
    return roots + [OuterRoot(root.ball.conjugate(exact=True), True) for root in roots if root.on_circle]


def _paired_roots(palindrome: fmpz_poly, bits: int, budget: Budget) -> list[OuterRoot]:
    """From each pair (x, 1/x), the root that is outside the circle or, on the circle, above the real axis."""
    search = _Search(palindrome, bits, budget)
    roots: dict[int, OuterRoot] = {}
    active = list(range(search.n))
    while active:
        search.refine(active)
        # Every disc is checked again, since a neighbour may have moved.
        certified = [search.certify(i) for i in range(search.n)]
        roots = {i: root for i, root in enumerate(certified) if root is not None}
        active = [i for i in range(search.n) if i not in roots]
        for i in active:
            search.guesses[i].goal *= 2
    return list(roots.values())


class _Search:
    """Guesses at the n roots of G, each with a working precision of its own."""

    def __init__(self, palindrome: fmpz_poly, bits: int, budget: Budget) -> None:
        self.n = n = int(palindrome.degree()) // 2
        self.bits, self.budget = bits, budget
        self.sweeps = 0
        self.evaluate = Evaluator(palindrome, palindrome.derivative().left_shift(1) - n * palindrome)
        goal = max(bits, 48) + 2 * n.bit_length() + 4
        with precision(64):
            starts = starting_points([int(coefficient) for coefficient in palindrome.coeffs()], budget)
        self.guesses = [_Guess(y, goal, 160 + self.evaluate.lost_bits) for y in starts]
        self.float_copies = np.array([_float_copy(y) for y in starts])

    def refine(self, active: list[int]) -> None:
        """Iterate until each of these guesses is the centre of a disc as small as its goal."""
        while active:
            self.sweeps += 1
            active = [i for i in active if not self._measure(i)]
            moved = self._restart_clusters(active) if self.sweeps > 3 and len(active) <= _MAX_CLUSTERED else set()
            for i in active:
                if i not in moved:
                    self._advance(i)

    def certify(self, i: int) -> OuterRoot | None:
        """The root in disc i, if the disc is isolated and small enough to place it."""
        guess = self.guesses[i]
        with precision(guess.working):
            for j in self._neighbours(i)[0]:
                other = self.guesses[j]
                if not abs(guess.y - other.y) > 3 * (guess.radius + other.radius):
                    return None
            real, imaginary = arb(guess.y.real, guess.radius), arb(guess.y.imag, guess.radius)
            if imaginary != 0:
                root = OuterRoot(_outer(acb(real, imaginary)), on_circle=False)
            elif not abs(guess.y.imag) <= 2 * guess.radius:
                return None
            elif abs(real) > 2:
                root = OuterRoot(acb((real + real.sgn() * ((real - 2) * (real + 2)).sqrt()) / 2), on_circle=False)
            elif abs(real) < 2:
                root = OuterRoot(acb(real / 2, ((2 - real) * (2 + real)).sqrt() / 2), on_circle=True)
            else:
                return None
            placed = root.ball.imag.is_zero() or root.ball.imag != 0
            return root if placed and root.ball.rel_accuracy_bits() >= self.bits else None

    def _measure(self, i: int) -> bool:
        """Find G/G' and the disc at guess i, choose its next precision, and say whether the disc meets the goal."""
        guess = self.guesses[i]
        self.budget.spend(2 * self.evaluate.length + 1500, guess.working)
        with precision(guess.working):
            outer = _outer(guess.y)
            value, slope = self.evaluate(1 / outer)
            guess.step = value * (1 / outer - outer) / slope
            guess.radius = (self.n * guess.step.abs_upper()).upper()
            scale = max(0, log2_size(guess.y))
            if log2_size(guess.radius) - scale <= -guess.goal:
                return True
            if guess.step.is_finite():
                size, noise = log2_size(guess.step) - scale, log2_size(guess.step.rad()) - scale
                wanted = max(3 * min(size, 0) - 16, -guess.goal - self.n.bit_length()) - 16
                guess.working += int(max(0, noise - wanted))
            else:
                guess.working *= 2
        return False

    def _advance(self, i: int) -> None:
        """Aberth's step: Newton's, for G divided by the factors of all the other guesses."""
        guess = self.guesses[i]
        with precision(guess.working):
            if guess.step.is_finite() and guess.step.rel_accuracy_bits() < 2:
                return
            y = guess.y - 1 / (1 / guess.step.mid() - self._repulsion(i, {i}))
            if not y.is_finite():  # on a critical point, on +-2, or on another guess
                y = guess.y + (1 + abs(guess.y)) * arb((1, -guess.working // 4)) * acb(cmath.exp(1j + 1j * i))
            self._move(i, y)

    def _restart_clusters(self, active: list[int]) -> set[int]:
        """Restart each group of guesses that surrounds a tighter cluster of roots, and say which moved."""
        left = {i for i in active if self.guesses[i].step.rel_accuracy_bits() > 8 and self.guesses[i].restarts_left}
        moved: set[int] = set()
        # Seen from outside a cluster of m roots, Newton's step is 1/m of the way to it.
        for steps in sorted({10, max(10, len(left))}):
            for group in self._groups(left - moved, steps):
                if self._restart(group):
                    moved.update(group)
        return moved

    def _restart(self, group: list[int]) -> bool:
        """Put m guesses on a smaller circle, if they all see one root of multiplicity m at its centre.

        Aberth's step closes in on a cluster only by a factor of about 1 - 2/m.
        """
        m, members = len(group), [self.guesses[i] for i in group]
        working = max(guess.working for guess in members)
        self.budget.spend(m * m, working)
        with precision(working):
            # Newton's step for a root of multiplicity m, once the guesses outside the group are divided out of G.
            log_derivatives = [1 / self.guesses[i].step - self._repulsion(i, set(group)) for i in group]
            targets = [guess.y - m / slope for guess, slope in zip(members, log_derivatives, strict=True)]
            centre = (sum(targets, acb(0)) / m).mid()
            spread = max(log2_size(target - centre) for target in targets)
            nearest = min(members, key=lambda guess: log2_size(guess.y - centre))
            reach = log2_size(nearest.y - centre)
        if not -math.inf < spread - reach < -3:
            return False
        working += m * int(min(reach - spread, working / m))
        with precision(working):
            # Two lower estimates of the cluster's size: from its variance, and from how far G falls towards it.
            fall = (self._modulus(centre).abs_upper() / self._modulus(nearest.y).abs_lower()).root(m)
            shrinkage = fall.max(arb(2) ** ((spread - reach) / 2)).mid()
            if not shrinkage < _WORTHWHILE_SHRINKAGE:
                return False
            offset = (nearest.y - centre) * shrinkage
            for j, (i, guess) in enumerate(zip(group, members, strict=True)):
                guess.working, guess.restarts_left = working, guess.restarts_left - 1
                self._move(i, centre + offset * acb(cmath.rect(1 + 1 / m, 2 * math.pi * (j + 0.3) / m)))
        return True

    def _modulus(self, y: acb) -> arb:
        """|G(y)|."""
        outer = _outer(y)
        return abs(self.evaluate(1 / outer)[0]) * abs(outer) ** self.n

    def _groups(self, indices: set[int], steps: int) -> list[list[int]]:
        """Link guesses that lie within so many Newton steps of each other, and give the groups of two or more."""
        groups, left = [], set(indices)
        with precision(64):
            reach = {i: steps * self.guesses[i].step.abs_upper() for i in indices}
            while left:
                group = [left.pop()]
                for i in group:
                    gaps = {j: abs(self.guesses[i].y - self.guesses[j].y) for j in left}
                    close = [j for j, gap in gaps.items() if gap < reach[i] and gap < reach[j]]
                    left.difference_update(close)
                    group.extend(close)
                if len(group) > 1:
                    groups.append(group)
        return groups

    def _neighbours(self, i: int) -> tuple[list[int], Points]:
        """The other guesses that float64 cannot tell from guess i, and its difference from every guess."""
        differences = self.float_copies[i] - self.float_copies
        near = np.flatnonzero(~(np.abs(differences) > _NEAR * max(1, abs(self.float_copies[i]))))
        return [j for j in near.tolist() if j != i], differences

    def _repulsion(self, i: int, excluded: set[int]) -> acb:
        """The sum of 1/(y_i - y_j) over j outside `excluded`, which holds i."""
        near, differences = self._neighbours(i)
        far = np.ones(self.n, dtype=bool)
        far[[*near, *excluded]] = False
        y = self.guesses[i].y
        start = acb(complex((1 / differences[far]).sum()))
        return sum((1 / (y - self.guesses[j].y) for j in near if j not in excluded), start)

    def _move(self, i: int, y: acb) -> None:
        self.guesses[i].y = y.mid()
        self.float_copies[i] = _float_copy(y.mid())


def _outer(y: acb) -> acb:
    """The solution of x + 1/x = y with |x| >= 1."""
    return (y + (y - 2).sqrt() * (y + 2).sqrt()) / 2


def _float_copy(y: acb) -> complex:
    return complex(y) if log2_size(y) < 500 else complex(math.nan, math.nan)
