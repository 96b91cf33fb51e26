"""A loss plus the induced norm through CVXPY, from the definition of the convolution alone."""

import cvxpy as cp
import numpy as np

from tests.numerics.geometries import patch_tensor


def nuclear_form(x, y, a, loss, penalty=None, bias=False):
    """Return the problem in X = U^T V, whose norm is twice the nuclear one. `loss` may also be "margin"."""
    tensor = patch_tensor(a)
    matrix = cp.Variable(tensor.shape[:2])
    patches = x.reshape(len(x), -1) @ tensor.reshape(-1, tensor.shape[2]).T
    f, norm = patches @ cp.vec(matrix, order="C") + (cp.Variable() if bias else 0), 2 * cp.normNuc(matrix)
    if loss in ("margin", "interpolate"):
        return cp.Problem(cp.Minimize(norm), [cp.multiply(y, f) >= 1 if loss == "margin" else f == y])
    terms = {"squared": cp.square(f - y), "hinge": cp.pos(1 - cp.multiply(y, f))}.get(loss)
    terms = cp.logistic(-cp.multiply(y, f)) if terms is None else terms
    return cp.Problem(cp.Minimize(cp.sum(terms) / len(x) + penalty * norm))


def reference_value(*problem, **options):
    return nuclear_form(*problem, **options).solve("SCS", eps=1e-8, max_iters=100_000)


def realisable_task(a, samples, seed, bias=False):
    """Return Gaussian samples, and the outputs of a predictor that the architecture realises."""
    rng = np.random.default_rng(seed)
    x, w = rng.standard_normal((samples, *a.shape)), rng.standard_normal(a.shape) * (a.coverage() > 0)
    return x, np.tensordot(x, w, w.ndim) + bias * rng.normal()
