"""Rational networks follow the conventions of the numerical ones, and realise exactly."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from numerics import Network
from theory.networks import RationalNetwork, rationals, row_mixtures, shift_rank, with_kernels


def gaussian(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape)


def test_a_rational_network_is_the_network_of_the_paper():
    conv, linear = gaussian(2, 3, 2, 3), gaussian(2, 3, 4)
    exact, network = RationalNetwork(rationals(conv), rationals(linear)), Network(conv, math.sqrt(12) * linear)
    assert exact.predictor.astype(float) == pytest.approx(network.predictor)
    assert float(exact.cost) == pytest.approx(2 * np.linalg.norm(network.conv) * np.linalg.norm(network.linear))


def test_realising_means_exactly():
    network = with_kernels([[1, 2, Fraction(1, 3)]], [[[3, 1]], [[1, -1]]])
    assert network.realises([[1, 2, fmpq(1, 3)]])
    assert not network.realises([[1, 2, 1 / 3]])


def test_the_mixtures_are_orthogonal_and_give_w_back_exactly():
    w = np.array([[1, 2, 0, -1], [2, 4, 0, -2], [0, 0.1, 3, 0]])
    basis, core = row_mixtures(w)
    assert np.array_equal(basis @ core, rationals(w))
    assert (basis.shape, basis[:, 0] @ basis[:, 1]) == ((3, 2), 0)


def test_a_comb_has_as_many_independent_shifts_as_its_period():
    assert [shift_rank([[1, 0, 0, 1, 0, 0]], m) for m in range(5)] == [1, 2, 3, 3, 3]
