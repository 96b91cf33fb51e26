from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb, fmpq

from theory.arithmetic.convolution import convolutions, correlate, correlations, linear_correlations

RINGS = {"int": int, "Fraction": Fraction, "fmpq": fmpq, "ball": arb, "sympy": sympy.Integer}


def by_definition(a, b):
    out = np.zeros((a.shape[1], *b.shape[1:]), dtype=int)
    for c, i, *k in np.ndindex(a.shape):
        for j, *x in np.ndindex(b.shape[1:]):
            out[i, j, *x] += a[c, i, *k] * b[c, j, *(np.subtract(x, k) % b.shape[2:])]
    return out


@pytest.mark.parametrize("ring", RINGS)
@pytest.mark.parametrize(("kernel", "spatial"), [((1,), (1,)), ((3,), (5,)), ((7,), (3,)), ((2, 1, 3), (4, 2, 3))])
def test_every_ring_follows_the_definition(ring, kernel, spatial):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 9, (2, 3, *kernel)), rng.integers(-9, 9, (2, 2, *spatial))
    convert = np.frompyfunc(RINGS[ring], 1, 1)
    assert (convolutions(convert(a), convert(b)) == by_definition(a, b).astype(object)).all()


def test_correlations_with_and_without_wrapping():
    u, x = np.array([1, 2]), np.array([3, 5, 7])
    assert correlate(u, x).tolist() == [13, 19, 13]
    bank = np.array([[[1, 2, 3], [0, 1, -1]]])
    assert linear_correlations(bank, bank)[:, 0, 1].tolist() == [-1, -1, -1]
    assert linear_correlations(bank, bank)[:, 1, 0].tolist() == [-1, 3, 0]


def test_axes_of_length_one_cost_nothing():
    z = np.array([3, 0, 4]).reshape(1, *[1] * 25, 3)  # doubling each axis would take gigabytes
    assert correlations(z).ravel().tolist() == [25, 12, 12]
