"""Bounds on a mean loss and on its dual, in rationals. The logistic loss goes through Arb's balls.

For every output f and weight a, Fenchel's inequality gives loss(f, y) >= gain(a, y) - a f. With p = a y:

    squared     (f - y)^2              a y - a^2 / 4
    hinge       max(0, 1 - y f)        p,                                 for 0 <= p <= 1
    logistic    log(1 + exp(-y f))     -p log p - (1 - p) log(1 - p),     for 0 <= p <= 1

For cross-entropy, f, a and y are rows with an entry for each class, and y is 1 at the true class and 0 elsewhere. The
loss is log sum exp(f) - <y, f>, and the gain is the entropy of y - a, which must be a row of probabilities.

Every sequence here lists one sample's entries after another. `repeats` are their weights in the mean.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from flint import arb, fmpq

from theory.arithmetic.balls import exact_value, precision
from theory.certificates.problem import LossName

Numbers: TypeAlias = Sequence[Fraction]

_PRECISION = 128  # bits: the balls end far narrower than the floats that state the bounds
_LARGEST_EXPONENT = 1024  # exp(-1024) is less than every float, so a larger margin need not be told from this one


def loss_above(loss: LossName | None, outputs: Numbers, labels: Numbers, repeats: Numbers | None = None) -> Fraction:
    """Return an upper bound on the mean loss."""
    pairs = zip(outputs, labels, strict=True)
    with precision(_PRECISION):
        if loss == "squared":
            return _mean_above(((f - y) ** 2 for f, y in pairs), repeats)
        if loss == "hinge":
            return _mean_above((max(Fraction(0), 1 - y * f) for f, y in pairs), repeats)
        if loss == "logistic":
            return _mean_above((_log_sum_exp_above([Fraction(0), -y * f]) for f, y in pairs), repeats)
        classes = len(labels) // labels.count(1)
        rows = zip(_rows(outputs, classes), _rows(labels, classes), strict=True)
        return _mean_above((_log_sum_exp_above(f) - f[y.index(1)] for f, y in rows), repeats and repeats[::classes])


def gain_below(loss: LossName | None, weights: Numbers, labels: Numbers, repeats: Numbers | None = None) -> Fraction:
    """Return a lower bound on the mean gain, for weights in its domain."""
    pairs = zip(weights, labels, strict=True)
    with precision(_PRECISION):
        if loss == "squared":
            return -_mean_above((a**2 / 4 - a * y for a, y in pairs), repeats)
        if loss == "hinge":
            return -_mean_above((-a * y for a, y in pairs), repeats)
        if loss == "logistic":
            return -_mean_above((-_entropy_below([a * y, 1 - a * y]) for a, y in pairs), repeats)
        classes = len(labels) // labels.count(1)
        rows = _rows([y - a for a, y in pairs], classes)
        return -_mean_above((-_entropy_below(row) for row in rows), repeats and repeats[::classes])


def _log_sum_exp_above(row: Numbers) -> Fraction:
    *others, largest = sorted(row)
    tail = sum((_ball(max(f - largest, Fraction(-_LARGEST_EXPONENT))).exp() for f in others), arb(0))
    return largest + exact_value(tail.log1p().upper())


def _entropy_below(probabilities: Numbers) -> Fraction:
    total = arb(0)
    for p in filter(None, probabilities):
        share = _ball(p)
        total -= share * (share.log() if share < 0.5 else _ball(p - 1).log1p())
    return exact_value(total.lower())


def _mean_above(terms: Iterable[Fraction], repeats: Numbers | None) -> Fraction:
    """Return the mean. A weighted one is rounded up, since its terms have no common denominator of a useful size."""
    listed = list(terms)
    if repeats is None:
        return sum(listed, Fraction(0)) / len(listed)
    total = sum((_ball(term) * _ball(repeat) for term, repeat in zip(listed, repeats, strict=True)), arb(0))
    return exact_value(total.upper()) / len(listed)


def _rows(entries: Numbers, length: int) -> Iterator[Numbers]:
    return (entries[start : start + length] for start in range(0, len(entries), length))


def _ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))
