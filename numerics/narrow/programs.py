"""The program that the search solves, of which the norm, the margin and the fits are cases.

With the linear layer eliminated, kernels u_1, ..., u_C with the Gram matrix G = sum_c u_c u_c^T cost

    tr G + max over a of  loss.dual_value(a) - a^T K(G) a,        K(G)[i, j] = <G, B(x_i) B(x_j)^T>,

where B(x) is the matrix of a sample's patches, and a has a dual variable for each sample. With a bias, sum(a) = 0. The
norm of w is the case that interpolates w's coordinates in an orthonormal basis. `shared.OnOutputs` is the case of
several outputs.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numerics.arrays import Array
from numerics.fourier import Frequencies
from numerics.mixtures import row_basis
from numerics.patches import Patches
from numerics.solver.losses import Interpolation, Loss, with_zero_sum

_ABSENT = 1e-14  # a frequency this far below the strongest is rounding, and its dual variable stays 0
_TRANSFORM_ROUNDING = 2e-15  # in 2 <z, w>, relative to the lengths of z and w
_TALL = 1.5  # samples for each feature, past which K(G) is quicker to handle through its factors
_ILL_CONDITIONED = 1e3  # K(G) would square the samples' condition number, so past this its factors are kept too


class BiasRows(NamedTuple):
    """Biases b that add b @ `rows` to the outputs and cost sum(`ridges` b^2). At the optimum, rows @ a = ridges b."""

    rows: Array
    ridges: Array


class Program(ABC):
    """A loss on N samples, for one architecture.

    K(G) is block diagonal, with `blocks` blocks of side `block_size`. If there are `coefficients`, of shape (N, rank),
    the blocks belong to a basis of the samples, and K(G) = coefficients @ blocks @ coefficients^T. With several
    `outputs`, a and the loss have the N samples once for each, and each has a copy of this K(G).
    """

    outputs = 1
    blocks: int
    block_size: int
    units: int  # the length of the last axis of `hidden`
    coefficients: Array | None = None
    span: Array | None = None  # orthonormal rows for the only kernels that matter, if there are others

    def __init__(self, patches: Patches, loss: Loss, biased: bool = False) -> None:
        self.patches = patches
        self.loss = loss
        self.biased = biased

    @property
    def bias_count(self) -> int:
        """The number of rows in `biases`."""
        return int(self.biased)

    @cached_property
    def biases(self) -> BiasRows:
        """One free bias, or none."""
        return BiasRows(np.ones((self.bias_count, len(self.loss.y))), np.zeros(self.bias_count))

    def with_zero_sums(self, a: Array) -> Array:
        """Return dual variables near a, and within their bounds, that meet the equations of the free biases."""
        return with_zero_sum(a) if self.biased else a

    def dual_value(self, a: Array) -> float:
        """Return the dual objective at a feasible a."""
        return self.loss.dual_value(a)

    def patch_gram(self, a: Array) -> Array:
        """Return T(z), of shape (R K, R K), at the dual point z of a."""
        return self.patches.gram(self.signal(a))

    def random_gram(self, rng: np.random.Generator) -> Array:
        """Return T(z) at a random z."""
        return self.patches.gram(rng.standard_normal(self.patches.architecture.shape))

    def _conv(self, kernels: Array) -> Array:
        """Return flat kernels as (C, R, *kernel)."""
        return kernels.reshape(-1, self.patches.architecture.inputs, *self.patches.architecture.kernel_size)

    @abstractmethod
    def hidden(self, kernels: Array) -> Array:
        """Return flat kernels' hidden units, (blocks, block_size, kernels, units). Their Gram matrix is K(u u^T)."""

    @abstractmethod
    def signal(self, a: Array) -> Array:
        """Return the dual point z = sum_n a_n x_n, of shape (R, *spatial)."""

    @abstractmethod
    def bound(self, a: Array) -> float:
        """Return the dual objective at a feasible a, less what rounding may have added to it."""

    @abstractmethod
    def witness(self, a: Array) -> Array:
        """Return the dual point as a leaf of a certificate has it."""


class OnSamples(Program):
    """A loss on flat samples x, of shape (N, R D)."""

    def __init__(self, patches: Patches, x: Array, loss: Loss, biased: bool = False) -> None:
        super().__init__(patches, loss, biased)
        self.x = x
        self._basis = x
        if len(x) > _TALL * x.shape[1] or _is_ill_conditioned(x):
            left, values, self._basis = np.linalg.svd(x, full_matrices=False)
            self.coefficients = left * values
        self.blocks = 1
        self.block_size = len(self._basis)
        self.units = patches.positions

    def hidden(self, kernels: Array) -> Array:
        hidden = self.patches.hidden(self._conv(kernels), self._basis.reshape(-1, *self.patches.architecture.shape))
        return hidden.reshape(1, self.block_size, len(kernels), -1)

    def signal(self, a: Array) -> Array:
        return np.reshape(a @ self.x, self.patches.architecture.shape)


def _is_ill_conditioned(x: Array) -> bool:
    squares = np.linalg.eigvalsh(x @ x.T)
    return bool(squares[-1] > _ILL_CONDITIONED**2 * squares[max(0, len(x) - x.shape[1])])


class Norm(Program):
    """The norm of a predictor w, whose samples are orthonormal.

    They keep to the `mixtures` of the input channels that w uses, orthonormal rows of shape (rank, R). A kernel gains
    nothing from any other, so if there are others, `span` has orthonormal rows for the kernels without them.
    """

    def __init__(self, patches: Patches, w: Array, mixtures: Array) -> None:
        super().__init__(patches, Interpolation(self.variables(w)))
        taps = np.eye(patches.side // len(w))
        self.span = np.kron(mixtures, taps).astype(np.float64) if len(mixtures) < len(w) else None

    @staticmethod
    def of(patches: Patches, w: Array) -> "Norm":
        """Return the program for w, of shape (R, *spatial), in the basis that makes K(G) sparsest."""
        kind = _InFrequencies if patches.architecture.is_circulant else _InPixels
        return kind(patches, w, row_basis(w))

    @abstractmethod
    def variables(self, z: Array) -> Array:
        """Invert `signal`."""

    def bound(self, a: Array) -> float:
        return self.loss.dual_value(a) - _TRANSFORM_ROUNDING * float(np.linalg.norm(a) * np.linalg.norm(self.loss.y))

    def witness(self, a: Array) -> Array:
        return self.signal(a)


class _InPixels(Norm):
    """The samples are the pixels that some tap reads."""

    def __init__(self, patches: Patches, w: Array, mixtures: Array) -> None:
        self._mixtures = mixtures
        self._read = np.flatnonzero(np.broadcast_to(patches.read, w.shape[1:]))
        self.blocks = 1
        self.block_size = len(mixtures) * len(self._read)
        self.units = patches.positions
        super().__init__(patches, w, mixtures)

    def hidden(self, kernels: Array) -> Array:
        hidden = self.patches.hidden(self._conv(kernels), self.signal(np.eye(self.block_size)))
        return hidden.reshape(1, self.block_size, len(kernels), -1)

    def signal(self, a: Array) -> Array:
        architecture, batch = self.patches.architecture, a.shape[:-1]
        z = np.zeros((*batch, architecture.inputs, architecture.pixels))
        z[..., self._read] = self._mixtures.T @ a.reshape(*batch, len(self._mixtures), -1)
        return z.reshape(*batch, *architecture.shape)

    def variables(self, z: Array) -> Array:
        return np.ravel(self._mixtures @ z.reshape(len(z), -1)[:, self._read])


class _InFrequencies(Norm):
    """The samples are waves, and K(G) has a block for each frequency at which w is not zero.

    A block has a real and an imaginary wave on each mixture. With one mixture, the wave in phase with w is enough,
    since K(G) does not depend on the phase.
    """

    def __init__(self, patches: Patches, w: Array, mixtures: Array) -> None:
        self._frequencies = Frequencies(w.shape[1:])
        spectrum = self._frequencies.analyse(w)
        sizes = np.linalg.norm(spectrum, axis=0)
        self._present = np.flatnonzero(sizes > _ABSENT * sizes.max())
        self.blocks = len(self._present)
        self.units = 2
        # The complex amplitude of each sample on each input channel: (blocks, block_size, R).
        if len(mixtures) == 1:
            phases = np.exp(1j * np.angle(mixtures @ spectrum[:, self._present]))
            self._waves = phases.T[:, :, None] * mixtures
        else:
            parts = np.vstack([mixtures, 1j * mixtures])
            self._waves = np.broadcast_to(parts, (self.blocks, *parts.shape))
        self.block_size = self._waves.shape[1]
        super().__init__(patches, w, mixtures)

    def hidden(self, kernels: Array) -> Array:
        spectra = self._frequencies.sums(self._conv(kernels))[..., self._present] / math.sqrt(self._frequencies.pixels)
        amplitudes = np.einsum("bsr,krb->bsk", self._waves, spectra.conj())
        return np.stack([amplitudes.real, amplitudes.imag], axis=-1)

    def signal(self, a: Array) -> Array:
        spectrum = np.zeros((self._waves.shape[-1], self._frequencies.count), dtype=np.complex128)
        spectrum[:, self._present] = np.einsum("bsr,bs->rb", self._waves, a.reshape(self.blocks, -1))
        return self._frequencies.synthesise(spectrum)

    def variables(self, z: Array) -> Array:
        spectrum = self._frequencies.analyse(z)[:, self._present]
        return np.ravel(np.einsum("bsr,rb->bs", self._waves.conj(), spectrum).real)
