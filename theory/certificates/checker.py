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
"""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from theory.certificates.format import read_certificate
from theory.certificates.lower import proves_lower
from theory.certificates.problem import InvalidCertificate, Problem
from theory.certificates.upper import upper_bound


@dataclass(frozen=True, repr=False)
class Enclosure:
    """lower <= the value of `problem` <= upper, proved. The value is that of the SDP: any number of channels."""

    lower: Fraction
    upper: Fraction
    problem: Problem

    def __repr__(self) -> str:
        return f"Enclosure({float(self.lower)!r} <= {self.problem} <= {float(self.upper)!r})"


def check_certificate(mapping: Mapping[str, Any]) -> Enclosure:
    """Prove the bounds that a certificate states, or raise InvalidCertificate."""
    certificate, *stated = read_certificate(mapping)
    lower, upper = map(Fraction, stated)
    if upper_bound(certificate) > upper:
        raise InvalidCertificate("the network costs more than the stated upper bound")
    if lower > 0 and not proves_lower(certificate, lower):
        raise InvalidCertificate("the dual witness does not prove the stated lower bound")
    return Enclosure(lower, upper, certificate.problem)
