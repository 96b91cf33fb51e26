"""Exact and arbitrary-precision mathematics: Lemma 5 and certificate checking."""

from theory.certificates.checker import Enclosure, check_certificate
from theory.certificates.problem import InvalidCertificate
from theory.errors import InvalidInput, NegativeSpectrum, NotConverged
from theory.factor.construction import (
    Root,
    RootGroup,
    count_zero_roots,
    halve_circle_roots,
    leading_coefficient,
    monic_factor,
    pair_roots,
    q_polynomial,
    q_roots,
    summed_autocorrelation,
)
from theory.factor.factorisation import SpectralFactor, merge_kernels, spectral_factor
from theory.factor.symbolic import symbolic_factor

__all__ = [
    "Enclosure",
    "InvalidCertificate",
    "InvalidInput",
    "NegativeSpectrum",
    "NotConverged",
    "Root",
    "RootGroup",
    "SpectralFactor",
    "check_certificate",
    "count_zero_roots",
    "halve_circle_roots",
    "leading_coefficient",
    "merge_kernels",
    "monic_factor",
    "pair_roots",
    "q_polynomial",
    "q_roots",
    "spectral_factor",
    "summed_autocorrelation",
    "symbolic_factor",
]
