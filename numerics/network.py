"""The paper's two-layer linear convolutional network (Sections 1.4 and 4)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from numerics.arrays import Array, ComplexArray, Shape, binary_scale, frozen, real_array
from theory.errors import InvalidInput

# Channels are transformed a few at a time, so that a wide network needs little more memory than its weights.
_BLOCK_ENTRIES = 2**21


def half_spectrum(array: Array, spatial: Shape) -> ComplexArray:
    """Return the unitary DFT of the trailing axes, zero-padded to `spatial`, in the layout of `rfftn`."""
    return scipy.fft.rfftn(array, spatial, axes=range(-len(spatial), 0), norm="ortho")


def from_half_spectrum(spectrum: ComplexArray, spatial: Shape) -> Array:
    """Invert `half_spectrum`."""
    return scipy.fft.irfftn(spectrum, spatial, axes=range(-len(spatial), 0), norm="ortho")


def predictor_of(conv: Array, linear: Array) -> Array:
    """Return w[r, d] = sum_{c,k} conv[c, r, k] linear[c, d - k] / sqrt(D), for weights of moderate size (eq. 11)."""
    spatial = linear.shape[1:]
    step = max(1, _BLOCK_ENTRIES // (conv.shape[1] * math.prod(spatial)))
    blocks = (
        np.einsum("cr...,c...->r...", *(half_spectrum(layer[c : c + step], spatial) for layer in (conv, linear)))
        for c in range(0, len(conv), step)
    )
    return from_half_spectrum(sum(blocks, next(blocks)), spatial)


def balanced(conv: Array, linear: Array) -> tuple[Array, Array]:
    """Rescale each channel so that its two layers have equal norms: the same predictor at cost 2 sum |u_c| |v_c|."""
    layers = [layer.reshape(len(layer), -1) for layer in (conv, linear)]
    # Powers of two are taken out first, since the squares of a channel's weights may overflow or vanish.
    scales = [np.ldexp(0.5, np.frexp(np.abs(layer).max(axis=1, keepdims=True))[1]) for layer in layers]
    layers = [layer / scale for layer, scale in zip(layers, scales, strict=True)]
    norms = [np.linalg.norm(layer, axis=1, keepdims=True) for layer in layers]
    size = np.sqrt(scales[0]) * np.sqrt(scales[1]) * np.sqrt(norms[0] * norms[1])
    u, v = (layer * (size / np.where(norm > 0, norm, 1.0)) for layer, norm in zip(layers, norms, strict=True))
    return u.reshape(conv.shape), v.reshape(linear.shape)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Network:
    """A circular convolution with C output channels, followed by a linear layer with one output (eqs. 2 and 10).

    The weights have torch's layout: `conv` is (C, R, *kernel) for R input channels, and `linear` is (C, *spatial).
    With D pixels, and indices taken modulo the spatial shape,

        network(x) = sum_{c,d} linear[c, d] * sum_{r,k} conv[c, r, k] x[r, d + k] / sqrt(D).

    >>> network = Network([[[1, 1]]], [[2, 0, 0, 0]])
    >>> network.predictor.round(12) + 0, network.cost
    (array([[1., 1., 0., 0.]]), 6.0)
    """

    conv: Array
    linear: Array

    def __init__(self, conv: ArrayLike, linear: ArrayLike) -> None:
        u, v = real_array("conv", conv), real_array("linear", linear)
        shapes = f"conv has shape {u.shape} and linear has shape {v.shape}"
        if u.ndim < 3 or v.ndim != u.ndim - 1:
            raise InvalidInput(f"{shapes}; they must be (C, R, *kernel) and (C, *spatial), with the same spatial axes")
        if len(u) != len(v):
            raise InvalidInput(f"{shapes}; the first axis of both holds the output channels, so its lengths must agree")
        if any(k > d for k, d in zip(u.shape[2:], v.shape[1:], strict=True)):
            raise InvalidInput(f"{shapes}; the kernel {u.shape[2:]} must not exceed the spatial shape {v.shape[1:]}")
        object.__setattr__(self, "conv", frozen(u))
        object.__setattr__(self, "linear", frozen(v))

    @property
    def channels(self) -> int:
        """C, the number of output channels."""
        return len(self.conv)

    @property
    def kernel_size(self) -> Shape:
        """The kernel's length on each spatial axis."""
        return self.conv.shape[2:]

    @cached_property
    def cost(self) -> float:
        """The squared weight norm |conv|^2 + |linear|^2."""
        scale = max(binary_scale(layer) if layer.any() else 0.0 for layer in (self.conv, self.linear)) or 1.0
        return sum(float(np.square(layer / scale).sum()) for layer in (self.conv, self.linear)) * scale * scale

    @cached_property
    def predictor(self) -> Array:
        """The w of shape (R, *spatial) with network(x) = <w, x> (eqs. 3 and 11)."""
        conv, linear, scale = self._unit_weights()
        return frozen(_rescaled("predictor", predictor_of(conv, linear), scale))

    @property
    def fourier_predictor(self) -> ComplexArray:
        """The unitary DFT of each row of `predictor`, which equals sum_c conv^[c, r] linear^[c] (eqs. 4 and 11)."""
        return scipy.fft.fftn(self.predictor, axes=range(1, self.linear.ndim), norm="ortho")

    def __call__(self, x: ArrayLike) -> Array:
        """Run the two layers on one input of shape (R, *spatial), or on a batch of shape (..., R, *spatial)."""
        inputs, spatial = real_array("x", x), self.linear.shape[1:]
        sample = (self.conv.shape[1], *spatial)
        if inputs.shape[-len(sample) :] != sample:
            raise InvalidInput(f"x has shape {inputs.shape}; its last axes must be (R, *spatial) = {sample}")
        conv, linear, scale = self._unit_weights()
        size = binary_scale(inputs)
        spectra = half_spectrum(inputs.reshape(-1, *sample) / size, spatial)
        outputs = np.zeros(len(spectra))
        for u, v in zip(conv, linear, strict=True):
            hidden = from_half_spectrum((spectra * half_spectrum(u, spatial).conj()).sum(axis=1), spatial)
            outputs += hidden.reshape(len(hidden), -1) @ v.ravel()
        return _rescaled("output", outputs, scale, size).reshape(inputs.shape[: -len(sample)])[()]

    def compress(self) -> "Network":
        """Return a network with the same predictor from fewer channels, at no greater cost.

        In 1-D at most rank(w) channels are left. In general the bound is rank(w) prod(K) / max(K), where only the
        axes with K_i < D_i count, and it is 1 if there are none. The rank counts singular values above 1e-13 of the
        largest and above the rounding of `predictor`; w = 0 gives one channel of zeros. The predictor is kept to about
        1e-13 and the cost rises by 1e-13 at most, typically; past 1e-9 the call raises `NotConverged`.
        """
        from numerics.channels.compression import compress  # which builds networks, and so imports this module

        return compress(self)

    def _unit_weights(self) -> tuple[Array, Array, float]:
        """Return balanced weights of size about 1, and the factor that each layer has lost."""
        conv, linear = balanced(self.conv, self.linear)
        scale = binary_scale(conv)
        conv /= scale
        linear /= scale
        return conv, linear, scale

    def __reduce__(self) -> tuple[type["Network"], tuple[Array, Array]]:
        return type(self), (self.conv, self.linear)

    def __repr__(self) -> str:
        return (
            f"Network(channels={self.channels}, input_channels={self.conv.shape[1]}, kernel_size={self.kernel_size}, "
            f"spatial={self.linear.shape[1:]}, cost={self.cost:.10g})"
        )


def _rescaled(name: str, array: Array, scale: float, other: float = 1.0) -> Array:
    """Return array * scale^2 * other, for powers of two whose product need not be a float."""
    with np.errstate(over="ignore"):
        result: Array = np.ldexp(array, 2 * round(math.log2(scale)) + round(math.log2(other)))
    if not np.isfinite(result).all():
        raise InvalidInput(f"the network's {name} overflows float64; scale the weights down")
    return result
