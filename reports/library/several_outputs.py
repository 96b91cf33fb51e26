"""`fit` with several outputs, sample weights and penalised biases, against its optimality conditions.

For a convex loss they are sufficient: the gradient vanishes, and no new channel would lower the objective.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

import numerics
from numerics.arrays import Array
from reports.checking.comparisons import at_most, equal, fact
from reports.checking.model import claim
from reports.library.definitions import CASES, MUTANTS, gaussian, keywords, patch_tensor
from reports.library.learning import PLACE
from reports.records.report import Comparison

_SAMPLES, _OUTPUTS = 12, 3
_PENALTY, _BIAS_PENALTY = 0.004, 0.02
_TOL = 1e-9  # what the solver is asked for
_VALUE = 1e-8  # leaves room for the rounding in compressing a network
_ROOT = 1e-3  # a gradient is fixed only to about the root of a gap, times the loss's curvature


def _losses_and_slopes(loss: str, f: Array, y: Array) -> tuple[Array, Array]:
    """Return each sample's loss, and its gradient in that sample's outputs."""
    if loss == "squared":
        return np.square(f - y).mean(axis=1), 2 * (f - y) / _OUTPUTS
    if loss == "logistic":
        return np.logaddexp(0, -y * f).mean(axis=1), -y * special.expit(-y * f) / _OUTPUTS
    true = np.eye(_OUTPUTS)[y.astype(int)]
    return special.logsumexp(f, axis=1) - (true * f).sum(axis=1), special.softmax(f, axis=1) - true


def _targets(loss: str) -> Array:
    if loss == "cross_entropy":
        return np.resize(np.arange(float(_OUTPUTS)), _SAMPLES)
    values = gaussian(_SAMPLES, _OUTPUTS, seed=2)
    return values if loss == "squared" else np.sign(values)


@claim(
    "self-fit-outputs",
    place=PLACE,
    statement="With several outputs, sample weights and both biases penalised, the network's objective meets the "
    "bracket, its gradient vanishes, and no further channel would lower it.",
    examples=[
        {"case": "signal", "loss": "cross_entropy"},
        {"case": "same, dilated", "loss": "squared"},
        {"case": "strided", "loss": "logistic"},
    ],
    mutants=MUTANTS,
)
def fit_outputs(case: str, loss: str, fault: float = 1.0) -> Iterator[Comparison]:
    x, y = gaussian(_SAMPLES, *CASES[case][0], seed=1), _targets(loss)
    weights = 1.0 + np.arange(_SAMPLES) % 4
    options = {"bias": True, "bias_penalty": _BIAS_PENALTY, "conv_bias": True, "tol": _TOL, **keywords(case, 1)}
    result = numerics.fit(x, y, loss=loss, penalty=_PENALTY, sample_weight=weights, **options)
    network, shares = result.network(), weights / weights.sum()

    # The channels' biases are the weights of one more tap, which reads a constant.
    patches = np.einsum("kpi,ni->nkp", patch_tensor(case), x.reshape(_SAMPLES, -1))
    patches = np.concatenate([patches, np.full_like(patches[:, :1], x[0, 0].size ** -0.5)], axis=1)
    u = np.column_stack([network.conv.reshape(network.channels, -1), network.conv_bias])
    v = network.linear.reshape(_OUTPUTS, network.channels, -1)
    f = np.einsum("ck,nkp,mcp->nm", u, patches, v) + network.bias
    cost = float(np.square(u).sum() + np.square(v).sum())
    losses, slopes = _losses_and_slopes(loss, f, y)
    objective = shares @ losses + _PENALTY * cost + _BIAS_PENALTY * np.square(network.bias).sum()

    yield equal([result.lower, result.value * fault, result.upper], objective, "the bracket", tol=_VALUE)
    yield equal(result.predict(x), f, "predict", tol=_VALUE)
    affine = x.reshape(_SAMPLES, -1) @ result.predictor.reshape(_OUTPUTS, -1).T + result.bias
    yield equal(affine, f, "predictor and bias", tol=_VALUE)
    yield equal(result.norm, cost, "norm")
    yield fact(result.classes == {"squared": None, "logistic": (-1, 1), "cross_entropy": (0, 1, 2)}[loss], "classes")

    a = -shares[:, None] * slopes / (2 * _PENALTY)
    phi = np.einsum("nm,nkp->mkp", a, patches)
    yield equal(result.dual, np.tensordot(a.T, x, 1), "dual", tol=_ROOT)
    yield equal(u @ phi, v, "stationary in the linear layer", tol=_ROOT)
    yield equal(np.einsum("mcp,mkp->ck", v, phi), u, "stationary in the kernels", tol=_ROOT)
    yield equal(_PENALTY * a.sum(axis=0), _BIAS_PENALTY * network.bias, "stationary in the bias", tol=_ROOT)
    yield at_most(np.linalg.norm(np.hstack(list(phi)), 2), 1, "no new channel pays", tol=_ROOT)
