"""Where almost no kernel realises a predictor, algebra finds the ones that do, and the checker agrees."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from numerics import Network, NotRealizable
from numerics.certificates import norm_certificate
from numerics.narrow import algebra
from tests.numerics.geometries import architectures
from theory import check_certificate
from theory.architecture import Architecture


def planted(net, seed, scale=1.0):
    rng = np.random.default_rng(seed)
    conv, linear = rng.normal(size=(1, net.inputs, *net.kernel_size)), rng.normal(size=(1, *net.positions))
    return Network._of(net, conv, scale * linear).predictor, 2 * np.linalg.norm(conv) * np.linalg.norm(linear) * scale


def proved(net, w, exact):
    network = Network._of(net, exact.conv, exact.linear)
    assert np.abs(network.predictor - w).max() <= 1e-9 * np.abs(w).max()
    assert (network.cost, exact.lower) == pytest.approx((exact.upper, exact.upper), rel=1e-9)
    proof = check_certificate(norm_certificate(w, network, exact.tree, exact.lower, channels=1))
    assert (float(proof.lower), float(proof.upper)) == pytest.approx((exact.lower, exact.upper), rel=1e-7)
    return proof


@pytest.mark.parametrize("scale", [1.0, 1e-200, 1e200])
@pytest.mark.parametrize("geometry", [{}, {"padding": "same"}, {"padding": "valid", "dilation": 2}, {"stride": 2}])
def test_the_cross_relations_recover_a_planted_colour_kernel(geometry, scale):
    net = Architecture.of((3, 8, 8), (3, 2), **geometry)
    w, cost = planted(net, 0, scale)
    exact = algebra.solve(net, w, 1)
    assert exact.upper == pytest.approx(cost, rel=1e-9)
    assert 0 < proved(net, w, exact).problem.tolerance < 1e-12 * np.abs(w).max()


@example(Architecture.of((3, 4), 3), 45_835_105_267_487_645_154_460_827_648)  # the relations barely fix the kernel
@given(architectures(), st.integers(0))
def test_a_planted_network_is_never_ruled_out(net, seed):
    w, cost = planted(net, seed)
    exact = algebra.solve(net, w, 1)
    if exact is not None:
        assert proved(net, w, exact).lower <= cost * (1 + 1e-9)


def test_a_predictor_of_small_integers_is_proved_with_no_tolerance():
    net, w = Architecture.of((2, 3), 2), np.array([[1.0, 1, 0], [0, 1, 1]])
    proof = proved(net, w, algebra.solve(net, w, 1))
    assert proof.lower**2 <= 48 <= proof.upper**2
    assert proof.problem.tolerance == 0


def test_a_kernel_with_spare_taps_leaves_a_space_to_search():
    w, _ = planted(Architecture.of((3, 12), 2), 0)
    net = Architecture.of((3, 12), 4)
    assert algebra.kernel_space(net, w, 1).shape == (12, 3)
    assert algebra.solve(net, w, 1) is None
    assert algebra.kernel_space(net, w, 2) is None


@pytest.mark.parametrize(
    ("w", "geometry", "message"),
    [
        (np.random.default_rng(0).normal(size=(2, 8)), {}, "not one signal convolved"),
        ([[1, 0, 0], [1, 1, 1]], {}, "no linear layer"),
        ([[1, 0, 1]], {"padding": "valid"}, "no real factor of degree 1"),
    ],
)
def test_what_one_channel_cannot_realise_is_named(w, geometry, message):
    w = np.array(w, dtype=float)
    with pytest.raises(NotRealizable, match=message):
        algebra.solve(Architecture.of(w.shape, 2, **geometry), w, 1)


@pytest.mark.parametrize(("length", "taps"), [(4, 2), (7, 3), (8, 4), (10, 5), (9, 7)])
@pytest.mark.parametrize("seed", range(3))
def test_a_valid_signal_costs_what_its_cheapest_real_factor_does(length, taps, seed):
    net = Architecture.of((1, length), taps, "valid")
    w, _ = planted(net, seed)
    roots, costs = np.roots(w[0]), []
    for chosen in itertools.combinations(range(length - 1), taps - 1):
        u, v = np.poly(roots[list(chosen)]), np.poly(np.delete(roots, chosen))
        if np.isrealobj(u):
            costs.append(2 * math.sqrt(length) * abs(w[0, 0]) * np.linalg.norm(u) * np.linalg.norm(v))
    exact = algebra.solve(net, w, 1)
    assert exact.upper == pytest.approx(min(costs), rel=1e-9)
    assert proved(net, w, exact).problem.tolerance == 0
