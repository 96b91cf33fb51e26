"""`convcost merge --latex`: Q, the pairing of its roots and c, as a passage for a paper that loads amsmath."""

from typing import Any

import sympy

from reports.cli.merging import brief, printable
from theory import SpectralFactor, q_polynomial
from theory.arithmetic.algebraic_numbers import real_and_imaginary
from theory.factor.latex import decimal_latex, taps_latex


@printable("--latex")
def passage(factor: SpectralFactor, record: dict[str, Any]) -> str:
    """`record` is the factor's description, with its pairing. The taps and their bound are those that it prints."""
    lines = [f"The polynomial $Q(x) = {_polynomial(q_polynomial(factor.autocorrelation))}$"]
    if record["pairing"]:
        lines.append(r"has these roots, of which $p(x) = \sum_k c_k x^k$ keeps the first in each row.")
        lines += _aligned([_group(group) for group in record["pairing"]])
    else:
        lines.append("has no roots to pair.")
    lines.append(f"The {factor.phase}-phase kernel has these taps.")
    lines += _aligned([taps_latex(record["taps"], record["error_bound"])])
    if "exact" in record:
        lines.append("Exactly,")
        taps = factor.exact()
        names = {root: sympy.Symbol("t") for root in taps.atoms(sympy.CRootOf)}
        lines += _aligned([f"c_{{{k}}} &= {sympy.latex(tap.xreplace(names))}" for k, tap in enumerate(taps)])
        for root in names:
            equation = sympy.latex(root.poly.as_expr())
            lines.append(f"where $t$ is real root {root.index + 1}, counted from the left, of ${equation}$.")
    return "\n".join(lines)


def _aligned(rows: list[str]) -> list[str]:
    return [r"{\allowdisplaybreaks\begin{align*}", " \\\\\n".join(rows), r"\end{align*}}%"]


def _polynomial(coefficients: tuple[Any, ...]) -> str:
    """Constant term first, with nothing to stop LaTeX from breaking the line."""
    terms = []
    for power, coefficient in enumerate(coefficients):
        real, imag = map(sympy.S, real_and_imaginary(coefficient))
        if coefficient:
            terms.append(sympy.latex(sympy.Mul(real + sympy.I * imag, sympy.Symbol("x") ** power)))
    return " + ".join(terms).replace("+ -", "-") or "0"


def _group(group: dict[str, Any]) -> str:
    kept, dropped = (_roots(group[side]) for side in ("kept", "dropped"))
    return rf"&\text{{{group['kind']}}} && {kept} && {dropped}"


def _roots(roots: list[dict[str, Any]]) -> str:
    """One root, or two that are conjugate."""
    if not roots:
        return r"\text{none}"
    root = roots[0]
    text = decimal_latex(brief(root["real"], digits=7))
    if root["imag"] != "0":
        sign = "-" if root["imag"].startswith("-") else "+"
        size = decimal_latex(brief(root["imag"].lstrip("-"), digits=7))
        text += rf" \pm {size}\,i" if len(roots) == 2 else rf" {sign} {size}\,i"
    if root["multiplicity"] > 1:
        text += rf" \text{{ ({root['multiplicity']} times)}}"
    return text
