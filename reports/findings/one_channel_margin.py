"""The cheapest one-channel network that separates a data set with unit margin, by local search over its kernel."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.optimize

from numerics import NotConverged, l2_margin
from numerics.arrays import Array, Shape
from numerics.network import Network

# Added to the Gram matrix of the filtered samples, relative to its mean diagonal, so that repeated samples factor.
RIDGE = 1e-13
# L-BFGS runs until rounding stops it, since the gaps to be measured are as small as 1e-7.
LBFGS: Any = {"maxiter": 3000, "maxcor": 30, "ftol": 1e-14, "gtol": 1e-9}


class _Margin:
    """For a kernel u, the least |u|^2 |v|^2 over readouts v with <v, u star x_n> >= 1: a hard-margin SVM."""

    def __init__(self, signed: Array, kernel_size: Shape) -> None:
        self.shape, self.axes = signed.shape[1:], tuple(range(-len(kernel_size), 0))
        self.kernel_size = kernel_size
        self.spectra = np.fft.rfftn(signed, axes=self.axes, norm="ortho")
        # The half spectrum holds each pair of conjugate frequencies once, except in its first and middle columns.
        self.weight = np.where(2 * np.arange(self.spectra.shape[-1]) % self.shape[-1] == 0, 1, np.sqrt(2))

    def readout(self, u: Array) -> tuple[Array, Array]:
        """The optimal v, and the gradient in u of |v|^2, which by the envelope theorem needs only the multipliers."""
        response = np.fft.rfftn(u.reshape(self.kernel_size), self.shape, self.axes, norm="ortho")
        features = (self.spectra * (np.abs(response) * self.weight)).reshape(len(self.spectra), -1).view(np.float64)
        gram = features @ features.T
        root = scipy.linalg.cholesky(gram + RIDGE * gram.diagonal().mean() * np.eye(len(gram)))
        target = scipy.linalg.solve_triangular(root, np.ones(len(gram)), trans="T")
        z = np.tensordot(scipy.optimize.nnls(root, target, maxiter=30 * len(gram))[0], self.spectra, 1)
        v, slope = np.fft.irfftn([response.conj() * z, np.abs(z) ** 2 * response], self.shape, self.axes, norm="ortho")
        return v, -2 * slope[tuple(map(slice, self.kernel_size))].ravel()

    def __call__(self, u: Array) -> tuple[float, Array]:
        v, slope = self.readout(u)
        energy = np.sum(v**2)
        return float(np.log(u @ u * energy)), 2 * u / (u @ u) + slope / energy


def one_channel_margin(signed: Array, kernel_size: Shape, *, starts: int, seed: int, good_enough: float = 0) -> Network:
    """Search for the cheapest one-channel network with <w, signed[n]> >= 1; signed[n] is y_n x_n, with no channel axis.

    Each start is a Gaussian kernel, improved by L-BFGS. The search ends early at a cost of `good_enough`. The result
    is scaled so that its least margin, by its own forward pass, is one: its cost is an upper bound and no more.
    Raises NotSeparable if no predictor separates the samples.
    """
    # One channel realises every predictor, so this decides it. In the search, a margin of zero has rounding's sign.
    l2_margin(signed, np.ones(len(signed)))
    objective, rng = _Margin(signed, kernel_size), np.random.default_rng(seed)
    found = []
    for _ in range(starts):
        start = rng.standard_normal(np.prod(kernel_size))
        u = scipy.optimize.minimize(
            objective, start / np.linalg.norm(start), jac=True, method="L-BFGS-B", options=LBFGS
        ).x
        conv, linear = u.reshape(1, 1, *kernel_size), objective.readout(u)[0][None]
        margin = Network(conv, linear)(signed[:, None]).min()
        if margin <= 0:
            continue
        balance = np.sqrt(np.linalg.norm(linear) / np.linalg.norm(conv) / margin)
        found.append(Network(conv * balance, linear / (margin * balance)))
        if found[-1].cost <= good_enough:
            break
    if not found:
        raise NotConverged("no start reached a network that separates the samples: their margin is too thin")
    return min(found, key=lambda network: network.cost)
