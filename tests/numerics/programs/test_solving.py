"""Every route to the norm gives the same answer, whichever the sizes would have chosen."""

import math

import numpy as np
import pytest

from numerics import NotConverged, induced_norm, patches, prox
from numerics.banded import elimination
from numerics.banded.backend import Banded
from numerics.circulant.backend import Circulant
from numerics.machine import Cost
from numerics.programs import solving
from numerics.programs.central_path import solve_by_interior_point
from numerics.programs.problem import Problem
from theory.architecture import Architecture

GEOMETRIES = [{}, {"padding": "same"}, {"padding": 1, "stride": 2}, {"dilation": (2, 1)}]
W = np.random.default_rng(0).normal(size=(2, 6, 5))


@pytest.fixture
def few_kernels_only(monkeypatch):
    def remove_the_routes():
        for back_end in (Banded, Circulant):
            monkeypatch.setattr(back_end, "newton_routes", lambda self: [])

    return remove_the_routes


@pytest.mark.parametrize("ridge", [0.0, 0.1])
@pytest.mark.parametrize("keywords", [*GEOMETRIES, {"padding": "valid"}, {"stride": 2}])
def test_the_newton_systems_agree(keywords, ridge):
    problem = Problem(Architecture.of(W.shape, 3, **keywords), W, ridge)
    found = [solve_by_interior_point(problem, route, 1e-9, None) for route in ("reduced", "dense", "square root")]
    assert max(each.gap for each in found) <= 1e-9
    assert max(each.lower for each in found) <= min(each.upper for each in found)


@pytest.mark.parametrize(("keywords", "factored"), [*((k, True) for k in GEOMETRIES), (GEOMETRIES[1], False)])
def test_few_kernels_agree_with_the_interior_point_method(keywords, factored, few_kernels_only, monkeypatch):
    value, gaps = induced_norm(W, 3, channel_axis=0, tol=1e-10, **keywords).value, []
    few_kernels_only()
    if not factored:
        monkeypatch.setattr(elimination, "_MAX_FACTOR", Cost())
    result = induced_norm(W, 3, channel_axis=0, tol=1e-5, progress=gaps.append, **keywords)
    assert result.lower <= value * (1 + 1e-10)
    assert value * (1 - 1e-10) <= result.network().cost <= result.upper * (1 + 1e-10)
    assert result.network().predictor == pytest.approx(W, abs=1e-10)
    assert gaps == sorted(gaps, reverse=True)


@pytest.mark.parametrize("keywords", GEOMETRIES[:2])
def test_few_kernels_find_the_prox(keywords, few_kernels_only):
    wanted = prox(W, 3, 0.2, channel_axis=0, **keywords)
    few_kernels_only()
    assert prox(W, 3, 0.2, channel_axis=0, **keywords) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("keywords", GEOMETRIES[:2])
def test_spent_work_raises_with_a_valid_bracket(keywords, few_kernels_only, monkeypatch):
    value = induced_norm(W, 3, channel_axis=0, **keywords).value
    few_kernels_only()
    monkeypatch.setattr(solving, "_LAST_RESORT", 1e6)
    with pytest.raises(NotConverged) as caught:
        induced_norm(W, 3, channel_axis=0, **keywords)
    assert 0 < caught.value.lower < value < caught.value.upper < math.inf


def test_more_than_4096_weights_are_solved():
    """Lemma 17 gives this norm: the signal repeats with period 2, and K = 2 T."""
    result = induced_norm(np.resize([1.0, 0], 6000), 4100, tol=1e-4)
    assert result.lower <= 6000 / math.sqrt(2050) * math.sqrt(2) <= result.upper


@pytest.mark.parametrize("largest_factor", [10**4, 0])
def test_the_bound_without_eigenvalues_is_close_and_from_above(largest_factor, monkeypatch):
    operator = patches.Patches(Architecture.of(W.shape, 4, padding="same"))
    exact = np.linalg.norm(operator.matrix(W), 2)
    monkeypatch.setattr(patches, "_DENSE_EIGENVALUE", 0)
    monkeypatch.setattr(patches, "_DENSE_FACTOR", largest_factor)
    assert operator.spectral_norm(W) == pytest.approx(exact, rel=1e-12)
    assert exact < operator.spectral_bound(W) < exact * (1 + (1e-10 if largest_factor else 1e-4))
