"""Networks and dual points whose entries are radicals or symbols, held in numpy arrays of sympy expressions."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import sympy

from theory.arithmetic import convolution
from theory.arithmetic.decisions import decide
from theory.counterexamples.inequalities import Expr, require

Exact: TypeAlias = Any


def exact(values: Any) -> Exact:
    """Return nested lists of integers and sympy expressions as an array. Floats are refused."""
    array = np.vectorize(lambda x: sympy.sympify(x, strict=True), otypes=[object])(np.array(values, dtype=object))
    require(not any(x.has(sympy.Float) for x in array.flat), "every entry is exact")
    return array


def unknowns(name: str, *shape: int) -> Exact:
    """An array of distinct real symbols."""
    return sympy.symarray(name, shape, real=True)


def same(left: Any, right: Any) -> bool:
    """Whether two exact arrays, or two exact numbers, are proved equal."""
    left, right = exact(left), exact(right)
    pairs = zip(left.flat, right.flat, strict=True)
    return left.shape == right.shape and all(decide(x, "=", y) == "holds" for x, y in pairs)


def energy(array: Exact) -> Expr:
    """The sum of the squares of the entries."""
    return sympy.expand((array**2).sum())


def shifted(array: Exact, offset: Any) -> Exact:
    """Move an array circularly by `offset` along its last axes."""
    return np.roll(array, tuple(offset), tuple(range(-len(offset), 0)))


def convolve(u: Exact, v: Exact) -> Exact:
    """(u conv v)[d] = sum_k u[k] v[d - k] / sqrt(D)."""
    return convolution.convolve(u, v) / sympy.sqrt(v.size)


def correlate(u: Exact, x: Exact) -> Exact:
    """Definition 1: (u star x)[d] = sum_k u[k] x[d + k] / sqrt(D)."""
    return convolution.correlate(u, x) / sympy.sqrt(x.size)


def hidden_layer(bank: Exact, x: Exact) -> Exact:
    """Eq. 10 for one output channel: the sum over the input channels of bank[r] star x[r]."""
    return sum(correlate(u, part) for u, part in zip(bank, x, strict=True))


def padded(u: Exact, shape: tuple[int, ...]) -> Exact:
    """Extend a kernel with zeros to `shape`."""
    return exact(np.pad(u, [(0, d - k) for k, d in zip(u.shape, shape, strict=True)]))


def autocorrelation(u: Exact, shape: tuple[int, ...]) -> Exact:
    """u star u on inputs of the given shape."""
    return correlate(u, padded(u, shape))


def dft_matrix(size: int) -> Exact:
    """The unitary DFT matrix F."""
    angles = [2 * sympy.pi * j / size for j in range(size)]
    roots = exact([sympy.cos(angle) - sympy.I * sympy.sin(angle) for angle in angles])
    return roots[np.outer(range(size), range(size)) % size] / sympy.sqrt(size)


def spectrum(x: Exact) -> Exact:
    """The unitary DFT of a vector."""
    return dft_matrix(len(x)) @ x


@dataclass(frozen=True)
class ExactNetwork:
    """Weights in the layout of `numerics.Network`: `conv` is (C, R, *kernel) and `linear` is (C, *spatial)."""

    conv: Exact
    linear: Exact

    @classmethod
    def of(cls, *channels: tuple[Any, Any]) -> "ExactNetwork":
        """A network with one input channel, from a (kernel, readout) pair for each output channel."""
        return cls(exact([[u] for u, _ in channels]), exact([v for _, v in channels]))

    @property
    def predictor(self) -> Exact:
        """Eq. 11, with shape (R, *spatial)."""
        return convolution.convolutions(self.conv, self.linear[:, None])[:, 0] / sympy.sqrt(self.linear[0].size)

    @property
    def cost(self) -> Expr:
        """The squared weight norm once each channel is rescaled so that its two layers have equal norms."""
        products = (sympy.expand(energy(u) * energy(v)) for u, v in zip(self.conv, self.linear, strict=True))
        return sum(2 * sympy.sqrtdenest(sympy.sqrt(product)) for product in products)

    def upper_bound(self, w: Any, kernel_size: tuple[int, ...], channels: int) -> Expr:
        """Check that this is a network of the stated size for w, and return its cost."""
        require(self.conv.shape[2:] == kernel_size, f"the kernels have shape {kernel_size}")
        require(len(self.conv) <= channels, f"the network has at most {channels} channels")
        require(same(self.predictor, w), "the network realises the predictor")
        return self.cost


def patch_gram(z: Exact, kernel_size: tuple[int, ...]) -> Any:
    """T(z): the Gram matrix, over D, of the shifts of each input channel of z, which has shape (R, *spatial)."""
    shifts = np.array([shifted(part, np.negative(k)).ravel() for part in z for k in np.ndindex(kernel_size)])
    return sympy.Matrix(shifts @ shifts.T / z[0].size).expand()


def dual_bound(z: Any, w: Any, kernel_size: tuple[int, ...]) -> Expr:
    """Check T(z) <= I, and return 2 <z, w>: no network for w, with any number of channels, costs less.

    For each channel, 2 <z, u conv v> = 2 <u star z, v> <= u' T(z) u + |v|^2.
    """
    z, w = exact(z), exact(w)
    require(z.shape == w.shape, "the dual point has the predictor's shape")
    gram = patch_gram(z, kernel_size)
    # A symmetric matrix has no positive eigenvalue exactly when its characteristic polynomial has no negative term.
    coefficients = (gram - sympy.eye(gram.rows)).charpoly().all_coeffs()
    require(all(decide(0, "<=", c) == "holds" for c in coefficients), "the dual point is feasible")
    return sympy.expand(2 * (z * w).sum())


@dataclass(frozen=True)
class Optimum:
    """A network and a dual point that meet: `value` is the SDP's, and the least cost of that many channels or more."""

    network: ExactNetwork
    dual: Exact
    value: Expr


def optimum(w: Any, conv: Any, direction: Any) -> Optimum:
    """Complete optimal kernels and the direction of a dual point to a checked optimum for w, or raise `InvalidProof`.

    The dual point is scaled to the edge of the feasible set, and the readouts follow from it by KKT 3.
    """
    w, conv, direction = exact(w), exact(conv), exact(direction)
    kernel_size = conv.shape[2:]
    z = direction / sympy.sqrt(max(patch_gram(direction, kernel_size).eigenvals()))
    linear = np.stack([hidden_layer(bank, z) for bank in conv])
    network = ExactNetwork(conv, linear * sympy.radsimp(sympy.expand((z * w).sum()) / energy(linear)))
    value = dual_bound(z, w, kernel_size)
    require(same(network.upper_bound(w, kernel_size, len(conv)), value), "the network costs the dual bound")
    return Optimum(network, z, value)
