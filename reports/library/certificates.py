"""The checker proves what the solvers find, and rejects certificates that state more than is true."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import numerics
import theory
from numerics.arrays import Array
from reports import Comparison, at_most, cached, claim, fact

TOL = 1e-7
FORGERY = 2e-5  # how far past the value a forged bound lies: far outside the bracket, and under a planted fault of 1e-4

_GEOMETRIES: list[dict[str, Any]] = [
    {"kernel_size": 1},
    {"kernel_size": 2},
    {"kernel_size": (3, 4)},
    {"kernel_size": 2, "padding": "same", "dilation": (1, 2)},
    {"kernel_size": (2, 3), "stride": 2},
]

_SAMPLES = np.random.default_rng(2).normal(size=(20, 6, 6)), [1, -1] * 10

# One channel costs more than two in each, and each takes another kind of proof.
_NARROW: dict[str, Callable[..., Any]] = {
    "a tree for a norm": partial(numerics.induced_norm, [[0, 1, 0], [1, 0, 1], [0, 1, 0]], 2),
    "a tree for a margin": partial(numerics.max_margin, *_SAMPLES, 2),
    "the cross relations": partial(numerics.induced_norm, [[1, 1, 0], [0, 1, 1]], 2, channel_axis=0),
    "the factors of a polynomial": partial(numerics.induced_norm, [0, 1, 1, 0], 2, padding="valid"),
}

_FEW = np.random.default_rng(3).normal(size=(9, 6))
_fit = partial(numerics.fit, _FEW, kernel_size=3, penalty=0.02, bias=True)
_TORCH_OPTIONS: dict[str, Callable[..., Any]] = {
    "a pooled norm with two outputs": partial(numerics.induced_norm, _FEW[:2], 3, output_axis=0, padding=1, pool=2),
    "a weighted hinge under a pool": partial(_fit, [1, -1, -1] * 3, loss="hinge", pool=2, sample_weight=range(9)),
    "cross-entropy with a free bias": partial(_fit, [0, 1, 2] * 3, loss="cross_entropy"),
    "penalised biases": partial(_fit, _FEW[:, :2] ** 2, loss="squared", conv_bias=True, bias_penalty=0.1),
}


def _predictors(seed: int) -> list[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    return [{"w": rng.standard_normal((2, 3, 4)), "options": options} for options in _GEOMETRIES]


def _accepts(certificate: dict[str, Any]) -> bool:
    try:
        theory.check_certificate(certificate)
    except theory.InvalidCertificate:
        return False
    return True


def _judged(result: Any, certificate: dict[str, Any], forgery: float) -> Iterator[Comparison]:
    """Compare the proved enclosure with the solver's own bracket, then move each end past the other."""
    if not _accepts(certificate):
        yield fact(False, "the solver's certificate is accepted")
        return
    proof = theory.check_certificate(certificate)
    yield fact((proof.lower, proof.upper) == (certificate["lower"], certificate["upper"]), "the stated bounds")
    yield at_most(result.value, float(proof.lower), "the lower end is tight", tol=3 * TOL)
    yield at_most(float(proof.upper), result.value, "the upper end is tight", tol=3 * TOL)
    yield at_most(float(proof.lower), float(proof.upper), "the ends are in order", tol=0)
    yield fact(not _accepts(certificate | {"lower": result.value * (1 + forgery)}), "a raised lower bound is rejected")
    yield fact(not _accepts(certificate | {"upper": result.value * (1 - forgery)}), "a cut upper bound is rejected")


@cached
def _norm(w: Array, options: dict[str, Any]) -> tuple[numerics.InducedNorm, dict[str, Any]]:
    result = numerics.induced_norm(w, channel_axis=0, tol=TOL, **options)
    return result, result.certificate()


@claim(
    "self-certificate",
    statement="A norm's certificate proves the solver's bracket in exact arithmetic, and no bound beyond the value.",
    examples=_predictors,
    theorems=[
        "checker_sound",
        "checker_norms",
        "checker_places",
        "certificate_norm_lower",
        "certificate_margin_upper",
        "certificate_margin_lower",
        "certificate_loss_lower",
    ],
    scope="every architecture and width: norms, margins, and the squared and hinge losses",
    part="that the checker of `convcost check --coq` accepts no false bound, and the inequalities that Python's uses",
    mutants={"true bounds are rejected too": {"forgery": -FORGERY}},
)
def norm_certificates(w: Array, options: dict[str, Any], forgery: float = FORGERY) -> Iterator[Comparison]:
    yield from _judged(*_norm(w, options), forgery)


@cached
def _narrow(case: str) -> tuple[Any, dict[str, Any]]:
    result = _NARROW[case](channels=1, tol=TOL)
    return result, result.certificate()


@claim(
    "self-certificate-channels",
    statement="A certificate for one channel proves the solver's bracket, and no bound beyond the value. It proves "
    "nothing for two channels, nor once a cone is left out.",
    examples=lambda: [{"case": case} for case in _NARROW],
    mutants={"true bounds are rejected too": {"forgery": -FORGERY}},
)
def narrow_certificates(case: str, forgery: float = FORGERY) -> Iterator[Comparison]:
    result, certificate = _narrow(case)
    yield from _judged(result, certificate, forgery)
    problem, witnesses = certificate["problem"], certificate["witnesses"]
    yield fact(not _accepts(certificate | {"problem": problem | {"channels": 2}}), "it is rejected for two channels")
    if "tree" in witnesses:
        cut = witnesses | {"tree": witnesses["tree"][:-1]}
        yield fact(not _accepts(certificate | {"witnesses": cut}), "a tree without its last leaf is rejected")


@cached
def _with_options(case: str) -> tuple[Any, dict[str, Any]]:
    result = _TORCH_OPTIONS[case](tol=TOL)
    return result, result.certificate()


@claim(
    "self-certificate-options",
    statement="With a pool, several outputs, sample weights, cross-entropy or penalised biases, a certificate proves "
    "the solver's bracket, and no bound beyond the value.",
    examples=lambda: [{"case": case} for case in _TORCH_OPTIONS],
    mutants={"true bounds are rejected too": {"forgery": -FORGERY}},
)
def certificates_with_options(case: str, forgery: float = FORGERY) -> Iterator[Comparison]:
    yield from _judged(*_with_options(case), forgery)


@claim(
    "self-certificate-residual",
    statement="A network of zeros proves no less than the norm, at predictors where the bound on its residual is the "
    r"norm itself: $2 \sqrt D \|w\|$ for $K = 1$, and $2 \sqrt D \, K$ for $K$ windows that hold the identity.",
    examples=[
        {"w": [3.0, 0.0, 4.0, 0.0], "options": {"kernel_size": 1}, "norm": 20.0},
        {"w": np.eye(3).ravel(), "options": {"kernel_size": 3, "stride": 3, "padding": "valid"}, "norm": 18.0},
        {"w": np.eye(2).ravel(), "options": {"kernel_size": 2, "stride": 2}, "norm": 8.0},
    ],
    theorems=["certificate_norm_upper", "certificate_architectures"],
    scope="every architecture",
    part="the bound on the residual, and not the Python that computes it",
    mutants={"true bounds are rejected too": {"forgery": -FORGERY}},
)
def residuals(w: Array, options: dict[str, Any], norm: float, forgery: float = FORGERY) -> Iterator[Comparison]:
    certificate = numerics.induced_norm(w, **options).certificate()
    for layer in ("conv", "linear"):
        certificate["witnesses"][layer] = np.zeros_like(certificate["witnesses"][layer]).tolist()
    yield fact(_accepts(certificate | {"upper": norm * (1 + FORGERY)}), "just above the norm")
    yield fact(not _accepts(certificate | {"upper": norm * (1 - forgery)}), "just below the norm")
