"""Checking a certificate in exact arithmetic, or in intervals for the logistic loss.

Let P(z) be the matrix of the patches of z. Without the paper's 1/sqrt(D), a network realises w if <w, z> = sum_c
U_c^T P(z) V_c for all z, and the norm of w is the least 2 sqrt(D) |U| |V| that does. Two facts bound it.

Above (upper.py): a network that gives w - e bounds the norm by 2 sqrt(D) (|U| |V| + sqrt(T) sum_r |e_r|), as channels
with a single tap realise each row e_r of the residual. It takes T of them: 1 for the paper's convolution, where each
tap reads every pixel, and otherwise at most K.

Below (lower.py): <z, w> <= |P(z)| |U| |V| for every network that realises w. So |P(z)| <= 2 sqrt(D) r, which says that
z has a dual norm of at most r, makes the norm at least <z, w> / r.

With samples, z = sum_n beta_n x_n, and sum beta = 0 if there is a bias. Then <z, w> = sum_n beta_n f(x_n), which is at
least <beta, y> if f interpolates y, or has margins of at least 1 and beta_n y_n >= 0. losses.py has the rest.

With a given number of channels, each end needs one more step. Above, no channel may be added, so the residual is
removed by solving exactly for V (equations.py). Below, a tree of hyperplanes divides the kernels into cones (tree.py).
Each cone has its own z, and |P(z)^T U| <= 2 sqrt(D) r |U| need hold only there (cones.py). For any number of channels
the tree has one leaf. In one case both ends come from listing the factors of a polynomial instead (factors.py).

Torch's options change only P. Outputs that share the convolution set their matrices side by side, as one more spatial
axis would. An average pool averages the columns, and the convolution's bias adds a constant row.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from theory.certificates.factors import cheapest_factor
from theory.certificates.format import known_witnesses, read_certificate
from theory.certificates.lower import proves_lower
from theory.certificates.problem import InvalidCertificate, Problem
from theory.certificates.tree import leaves
from theory.certificates.upper import upper_bound


@dataclass(frozen=True, repr=False)
class Enclosure:
    """lower <= the value of `problem` <= upper, proved."""

    lower: Fraction
    upper: Fraction
    problem: Problem

    def __repr__(self) -> str:
        return f"Enclosure({float(self.lower)!r} <= {self.problem} <= {float(self.upper)!r})"


def check_certificate(mapping: Mapping[str, Any]) -> Enclosure:
    """Prove the bounds that a certificate states, or raise InvalidCertificate."""
    certificate, *stated = read_certificate(mapping)
    lower, upper = map(Fraction, stated)
    witnesses = known_witnesses(mapping)
    if witnesses.get("by_factors") is True:
        factor = cheapest_factor(certificate.problem)
        if factor is None or not lower <= factor.lower <= factor.upper <= upper:
            raise InvalidCertificate("the factors of the predictor do not give the stated bounds")
        return Enclosure(lower, upper, certificate.problem)
    if upper_bound(certificate) > upper:
        raise InvalidCertificate("the network costs more than the stated upper bound")
    for leaf in leaves(certificate, witnesses):
        if lower > 0 and not proves_lower(certificate, leaf, lower):
            raise InvalidCertificate("the dual witness does not prove the stated lower bound")
    return Enclosure(lower, upper, certificate.problem)
