"""Lemma 5 in closed form, for up to three taps.

With p(x) = c[0] + c[1] x + c[2] x^2 and S the spectrum, p(1) = sqrt(S(0)) and p(-1) = sqrt(S(pi)). That gives c[1] and
c[0] + c[2], and the last lag is c[0] c[2]. Both roots are taken nonnegative and c[0] >= |c[2]|, which are the
Schur-Cohn conditions for p to have no zero inside the unit circle.
"""

from collections.abc import Sequence
from typing import Any

from theory.arithmetic.algebraic_numbers import algebraic_number, real_and_imaginary
from theory.arithmetic.balls import precision
from theory.arithmetic.rationals import MAX_TAPS, flat_entries
from theory.errors import InvalidInput
from theory.factor.construction import earlier_lags, kernel_names

MAX_SYMBOLIC_TAPS = 3


@precision()
def symbolic_factor(a: Any, *more: Any) -> Any:
    """The minimum-phase c with c * c = a * a + ..., as a sympy Tuple of formulas in the kernels' entries, for K <= 3.

    Entries are real numbers or sympy expressions. The formulas hold for all real values of their symbols.

    >>> import sympy
    >>> symbolic_factor([sympy.Symbol("x", real=True)], [1])
    (sqrt(x**2 + 1),)
    """
    import sympy

    at_zero = at_pi = lag_two = sympy.S.Zero
    length = 0
    for kernel, name in zip((a, *more), kernel_names(1 + len(more)), strict=True):
        lags = earlier_lags(kernel)
        entries = _real_entries(kernel if lags is None else lags, name)
        length = max(length, len(entries))
        x, y, z = [*entries, 0, 0][:3]
        if lags is None:
            at_zero, at_pi, lag_two = at_zero + (x + y + z) ** 2, at_pi + (x - y + z) ** 2, lag_two + x * z
        else:
            at_zero, at_pi, lag_two = at_zero + x + 2 * y + 2 * z, at_pi + x - 2 * y + 2 * z, lag_two + z
    return sympy.Tuple(*three_taps(at_zero, at_pi, lag_two)[:length])


def three_taps(at_zero: Any, at_pi: Any, lag_two: Any) -> list[Any]:
    """The minimum-phase taps, given S(0), S(pi) and r[2] in sympy."""
    import sympy

    even = (sympy.sqrt(at_zero) + sympy.sqrt(at_pi)) / 2  # c[0] + c[2]
    odd = (sympy.sqrt(at_zero) - sympy.sqrt(at_pi)) / 2  # c[1]
    if lag_two == 0:
        return [even, odd, sympy.S.Zero]
    square = even**2 - 4 * lag_two
    gap = sympy.sqrt(sympy.expand(square) if square.is_number else square)  # c[0] - c[2]
    return [(even + gap) / 2, odd, (even - gap) / 2]


def _real_entries(kernel: Any, name: str) -> Sequence[Any]:
    import sympy

    given = flat_entries(kernel, name, MAX_TAPS)
    if len(given) > MAX_SYMBOLIC_TAPS:
        raise InvalidInput(
            f"{name} has {len(given):,} taps, and the formulas are limited to {MAX_SYMBOLIC_TAPS}: "
            "for numbers, use merge_kernels and its exact()"
        )
    entries = []
    for index, entry in enumerate(given):
        if isinstance(entry, sympy.Expr) and entry.free_symbols:
            value, imag = entry, entry.has(sympy.I)
        else:
            value, imag = real_and_imaginary(algebraic_number(entry, f"{name}[{index}]"))
        if imag or sympy.S(value).is_real is False:
            raise InvalidInput(f"{name}[{index}] = {entry} is not real, and the formulas are for real kernels")
        entries.append(sympy.S(value))
    return entries
