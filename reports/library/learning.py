"""`max_margin`, `fit` and their relatives, against weak duality written out from the definitions.

A network gives an upper bound and any weights on the samples a lower one. Where both meet a result, it is right.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

import numerics
from numerics.arrays import Array
from reports.checking.comparisons import at_most, equal, fact
from reports.checking.model import claim
from reports.library.definitions import CASES, MUTANTS, cost_of, dual_norm_of, gaussian, keywords, predictor_of
from reports.records.report import Comparison

PLACE = "Learning with the norm, in the library"

_TOL = 1e-9  # what the solver is asked for
_VALUE = 1e-7  # leaves room for weights that are recovered from a dual point
_ROOT = 3e-5  # a minimiser is fixed only to about the root of a gap
_LABELS = np.array([1.0, -1, -1, 1, 1, -1])  # fewer than any case has pixels, so a dual point fixes its weights
_PENALTIES = [0.02, 0.01]  # the second is solved from the first, and on a few kernels


def _task(case: str) -> tuple[Array, dict[str, Any]]:
    return gaussian(len(_LABELS), *CASES[case][0], seed=1), keywords(case) | {"channel_axis": 1, "tol": _TOL}


def _primal(case: str, x: Array, result: numerics.MaxMargin | numerics.Fit) -> tuple[Array, float, list[Comparison]]:
    """Return the outputs and the cost of the result's network, and what ties them to its other members."""
    network = result.network()
    w = predictor_of(case, network.conv, network.linear)
    outputs = np.tensordot(x, w, w.ndim) + result.bias
    ties = [
        equal(result.predictor, w, "predictor"),
        equal(result.predict(x), outputs, "predict"),
        equal(network(x), outputs, "the network's outputs"),
        equal(network.bias, result.bias, "the network's bias"),
        fact(result.kernel_size == network.kernel_size, "kernel_size"),
    ]
    return outputs, cost_of(network.conv, network.linear), ties


@claim(
    "self-max-margin",
    place=PLACE,
    statement="The network has margins of at least 1 at the cost of the upper end, the multipliers give the lower end, "
    "and the support is where the margin is 1.",
    examples=[{"case": name, "bias": count % 2 == 1} for count, name in enumerate(CASES)],
    mutants=MUTANTS,
)
def max_margin(case: str, bias: bool, fault: float = 1.0) -> Iterator[Comparison]:
    x, options = _task(case)
    result = numerics.max_margin(x, np.where(_LABELS > 0, "Yes", "no"), bias=bias, **options)
    yield fact(result.classes == ("no", "Yes"), "classes")
    outputs, cost, ties = _primal(case, x, result)
    z = np.tensordot(result.alpha * _LABELS, x, 1)
    yield from ties
    yield equal((_LABELS * outputs).min(), 1, "the least margin")
    yield equal([result.value * fault, result.lower, result.upper, result.alpha.sum()], cost, "the bracket", tol=_VALUE)
    yield at_most(-result.alpha, 0, "the multipliers are not negative")
    yield equal(result.alpha @ _LABELS if bias else result.bias, 0, "the bias is free, or absent", scale=cost)
    yield equal(dual_norm_of(case, z), 1, "the multipliers are feasible")
    yield equal(2 * result.dual, z, "dual")
    yield fact(result.support.tolist() == np.flatnonzero(_LABELS * outputs < 1 + _ROOT).tolist(), "support")


@claim(
    "self-support",
    place=PLACE,
    statement="Orthogonal samples all bind, however unequal their lengths, and multiples of them do not.",
    examples=[{"length": 1e2}, {"length": 1e6}],
    mutants=MUTANTS,
)
def support(length: float, fault: float = 1.0) -> Iterator[Comparison]:
    x = np.diag([1.0, length, 1.0])
    x, y = np.vstack([x, 2 * x]), np.array([1.0, -1, -1, 1, -1, -1])
    result = numerics.max_margin(x, y, 1)
    yield fact(result.support.tolist() == [0, 1, 2], "support")
    yield equal(y * result.predict(x) * fault, [1, 1, 1, 2, 2, 2], "the margins", tol=_VALUE)


def _loss_and_gain(loss: str, f: Array, y: Array, t: Array) -> tuple[Array, Array, Array | None]:
    """Return each sample's loss at f, its least loss + t f over all f, and minus its slope at f if it is smooth."""
    if loss == "squared":
        return np.square(f - y), t * y - t * t / 4, 2 * (y - f)
    p = np.clip(t * y, 0, 1)
    if loss == "hinge":
        return np.maximum(1 - y * f, 0), p, None
    return np.logaddexp(0, -y * f), special.entr(p) + special.entr(1 - p), y * special.expit(-y * f)


@claim(
    "self-fit",
    place=PLACE,
    statement="For each loss, the network's objective and the dual point's gain both meet the bracket.",
    examples=[
        {"case": name, "loss": ("squared", "logistic", "hinge", "interpolate")[count % 4], "bias": count < 5}
        for count, name in enumerate(CASES)
    ],
    mutants=MUTANTS,
)
def fit(case: str, loss: str, bias: bool, fault: float = 1.0) -> Iterator[Comparison]:
    x, options = _task(case)
    y = _LABELS if loss in ("logistic", "hinge") else 1 + gaussian(len(x), seed=2)
    if loss == "interpolate":
        results = [numerics.fit(x, y, loss=loss, bias=bias, **options)]
    else:
        results = numerics.fit(x, y, loss=loss, penalty=_PENALTIES, bias=bias, **options)
    for result, penalty in zip(results, _PENALTIES, strict=False):
        outputs, cost, ties = _primal(case, x, result)
        beta = np.linalg.lstsq(x.reshape(len(x), -1).T, 2 * result.dual.ravel())[0]
        yield from ties
        yield equal(result.norm, cost, "norm")
        yield fact(result.loss == loss, "loss")
        yield fact(result.classes == ((-1, 1) if loss in ("logistic", "hinge") else None), "classes")
        yield equal(dual_norm_of(case, np.tensordot(beta, x, 1)), 1, "the dual point is feasible", tol=_VALUE)
        yield equal(beta.sum() if bias else result.bias, 0, "the bias is free, or absent", scale=np.abs(beta).sum())
        if loss == "interpolate":
            yield equal(outputs, y, "the outputs")
            bounds = [beta @ y, cost]
        else:
            losses, gains, slopes = _loss_and_gain(loss, outputs, y, len(x) * penalty * beta)
            bounds = [gains.mean(), losses.mean() + penalty * cost]
            yield equal(result.penalty, penalty, "penalty")
            if slopes is not None:
                yield equal(len(x) * penalty * beta, slopes, "the weights are the loss's slopes", tol=_ROOT)
        yield equal([*bounds, result.lower, result.upper], result.value * fault, "the bracket", tol=_VALUE)


@claim(
    "self-fit-norm",
    place=PLACE,
    statement="Where the loss dwarfs the penalty, a fit's norm and its network's cost are still the induced norm of "
    "its predictor, as the closed forms for one tap and for a full-size kernel give it.",
    examples=[{"loss": loss, "kernel_size": size} for loss, size in (("squared", 4), ("logistic", 1), ("hinge", 1))],
    mutants=MUTANTS,
)
def fit_norm(loss: str, kernel_size: int, fault: float = 1.0) -> Comparison:
    x, y = 100 * gaussian(24, 4), np.resize([1.0, -1.0], 24)
    result = numerics.fit(x, y, kernel_size, loss=loss, penalty=1e-6)
    w = result.predictor
    norm = 4 * np.linalg.norm(w) if kernel_size == 1 else 2 * np.abs(np.fft.fft(w, norm="ortho")).sum()
    return equal([result.norm * fault, result.network().cost], norm, tol=1e-6)  # the fit's own tolerance


@claim(
    "self-baseline-margins",
    place=PLACE,
    statement="Each baseline's predictor has its norm, and that norm's gradient there is a sum of the support vectors "
    "with positive weights, or is bounded by one where the norm has a kink.",
    examples=[{"norm": "l2"}, {"norm": "fourier_l1"}],
    mutants=MUTANTS,
)
def baseline_margins(norm: str, fault: float = 1.0) -> Iterator[Comparison]:
    x = gaussian(len(_LABELS), 2, 5, seed=1)
    result = getattr(numerics, f"{norm}_margin")(x, _LABELS, channel_axis=1, tol=_TOL / 100)
    signed, margins = np.fft.fft(x * _LABELS[:, None, None], norm="ortho"), _LABELS * np.tensordot(x, result.predictor)
    w = np.fft.fft(result.predictor, norm="ortho")
    sizes = np.abs(w) if norm == "fourier_l1" else np.full(w.shape, np.linalg.norm(w) / np.sqrt(5))
    used = sizes > _ROOT * sizes.max()
    gradient, vectors = 2 * w[used] / sizes[used], signed[result.support][:, used].T
    alpha = np.linalg.lstsq(np.vstack([vectors.real, vectors.imag]), np.hstack([gradient.real, gradient.imag]))[0]
    z = np.tensordot(np.maximum(alpha, 0), signed[result.support], 1)
    dual_norm = (np.abs(z).max() if norm == "fourier_l1" else np.linalg.norm(z) / np.sqrt(5)) / 2
    value = 2 * (np.abs(w).sum() if norm == "fourier_l1" else np.sqrt(5) * np.linalg.norm(w))
    yield equal(margins.min(), 1, "the least margin")
    yield fact(result.support.tolist() == np.flatnonzero(margins < 1 + _ROOT).tolist(), "support")
    yield fact(result.classes == (-1, 1), "classes")
    yield equal([result.value * fault, result.lower, result.upper], value, "the bracket", tol=_VALUE)
    yield equal(np.maximum(alpha, 0).sum() / dual_norm, value, "the lower bound from those weights", tol=_ROOT)


@claim(
    "self-not-separable",
    place=PLACE,
    statement="The witness that data cannot be separated is a point of the signed samples' hull that is the origin.",
    examples=[{"bias": False}, {"bias": True}],
    mutants=MUTANTS,
)
def not_separable(bias: bool, fault: float = 1.0) -> Iterator[Comparison]:
    x, y = gaussian(40, 3), np.resize([1.0, -1.0], 40)
    try:
        numerics.max_margin(x, y, 2, bias=bias)
    except numerics.NotSeparable as error:
        witness = np.asarray(error.witness)
        yield equal(witness.sum() * fault, 1, "the weights add up to 1")
        yield at_most(-witness, 0, "none is negative")
        yield equal((witness * y) @ np.column_stack([x, np.full(40, bias)]), 0, "their sum", scale=1)
    else:
        yield fact(False, "40 random labels in 3 dimensions are not separable")


@claim(
    "self-estimators",
    place=PLACE,
    statement="With a kernel of one tap, the scikit-learn estimators are stationary for a mean loss plus a multiple of "
    "the predictor's length, and they predict by its outputs.",
    examples=[{"loss": "squared"}, {"loss": "logistic"}],
    mutants=MUTANTS,
    needs=["sklearn"],
)
def estimators(loss: str, fault: float = 1.0) -> Iterator[Comparison]:
    x, y, penalty = gaussian(30, 4), np.resize([1.0, 1.0, -1.0], 30), 0.01
    kind = numerics.InducedNormRegressor if loss == "squared" else numerics.InducedNormClassifier
    model: Any = kind(1, penalty=penalty, shape=(2, 2), tol=_TOL / 100).fit(x, y)
    w = model.coef_.ravel() * fault
    outputs = x @ w + model.intercept_
    slopes = _loss_and_gain(loss, outputs, y, y)[2]
    assert slopes is not None
    yield equal(slopes @ x / len(x), 4 * penalty * w / np.linalg.norm(w), "stationary in w", tol=_ROOT)
    yield equal(slopes.mean(), 0, "stationary in the bias", scale=penalty, tol=_ROOT)
    yield equal(model.predict(x), outputs if loss == "squared" else np.sign(outputs), "predict")
    if loss == "logistic":
        yield equal(model.decision_function(x), outputs, "decision_function")
        yield equal(model.predict_proba(x), special.expit(np.outer(outputs, [-1, 1])), "predict_proba")


@claim(
    "self-preprocess",
    place=PLACE,
    statement="Preprocessing standardises pixels with the data set's mean and deviation, then centres each channel.",
    examples=[
        {"recipe": "mnist", "mean": 0.1307, "deviation": 0.3081},
        {"recipe": "cifar10", "mean": 0.5, "deviation": 0.5},
    ],
    mutants=MUTANTS,
)
def preprocess(recipe: str, mean: float, deviation: float, fault: float = 1.0) -> Comparison:
    pixels = np.random.default_rng(0).integers(0, 256, (2, 3, 4, 5))
    standard = (pixels / 255 - mean) / deviation
    centred = [[channel - channel.sum() / channel.size for channel in image] for image in standard]
    return equal(numerics.preprocess(pixels, recipe) * fault, np.array(centred))
