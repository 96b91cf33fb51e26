"""Numbers and taps as LaTeX, for a notebook or a paper. Only amsmath is needed."""

import re
from collections.abc import Iterable


def decimal_latex(text: str) -> str:
    """A real or complex number as Python or mpmath prints it, such as 1.5e-7 or (1 - 2j)."""
    return re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text.strip("()")).replace("j", r"\,i")


def taps_latex(taps: Iterable[str], error_bound: str) -> str:
    """Rows for an aligned environment: decimal taps, and a bound on the error of each."""
    rows = [rf"c_{{{k}}} &\approx {decimal_latex(tap)}" for k, tap in enumerate(taps)]
    return " \\\\\n".join([*rows, rf"\text{{error}} &\le {decimal_latex(error_bound)}"])
