"""Bounds on a mean loss and on its dual, in rationals. The logistic loss goes through Arb's balls.

For every output f and weight a, Fenchel's inequality gives loss(f, y) >= gain(a, y) - a f. With p = a y:

    squared     (f - y)^2              a y - a^2 / 4
    hinge       max(0, 1 - y f)        p,                                 for 0 <= p <= 1
    logistic    log(1 + exp(-y f))     -p log p - (1 - p) log(1 - p),     for 0 <= p <= 1
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from flint import arb, fmpq

from theory.arithmetic.balls import exact_value, precision
from theory.certificates.problem import LossName

_PRECISION = 128  # bits: the balls end far narrower than the floats that state the bounds
_LARGEST_EXPONENT = 1024  # exp(-1024) is less than every float, so a larger margin need not be told from this one


def loss_above(loss: LossName | None, outputs: Sequence[Fraction], labels: Sequence[Fraction]) -> Fraction:
    """Return an upper bound on the mean loss."""
    pairs = list(zip(outputs, labels, strict=True))
    if loss == "squared":
        return _mean((f - y) ** 2 for f, y in pairs)
    if loss == "hinge":
        return _mean(max(Fraction(0), 1 - y * f) for f, y in pairs)
    with precision(_PRECISION):
        tails = [(-_ball(min(abs(f), Fraction(_LARGEST_EXPONENT)))).exp().log1p().upper() for f in outputs]
    return _mean(max(Fraction(0), -y * f) for f, y in pairs) + _mean(map(exact_value, tails))


def gain_below(loss: LossName | None, weights: Sequence[Fraction], labels: Sequence[Fraction]) -> Fraction:
    """Return a lower bound on the mean gain, for weights in its domain."""
    pairs = list(zip(weights, labels, strict=True))
    if loss == "squared":
        return _mean(a * y - a**2 / 4 for a, y in pairs)
    shares = [a * y for a, y in pairs]
    if loss == "hinge":
        return _mean(shares)
    with precision(_PRECISION):
        return _mean(exact_value(_entropy(min(p, 1 - p)).lower()) for p in shares)


def _entropy(p: Fraction) -> arb:
    share = _ball(p)
    return -share * share.log() - (1 - share) * (-share).log1p() if p else arb(0)


def _mean(terms: Iterable[Fraction]) -> Fraction:
    listed = list(terms)
    return sum(listed, Fraction(0)) / len(listed)


def _ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))
