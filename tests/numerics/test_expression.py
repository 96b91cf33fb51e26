"""`norm_expression` depends on CVXPY's internals, so CI runs these on its oldest and its newest release too."""

import copy
import pickle

import cvxpy as cp
import numpy as np
import pytest

from numerics import induced_norm, norm_expression, prox

V = np.array([3.0, -1, 2, 0.5, 1])

each_geometry = pytest.mark.parametrize(
    ("kernel", "keywords"), [(1, {}), (2, {}), (2, {"padding": "valid", "stride": 2})], ids=str
)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@each_geometry
@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
@pytest.mark.parametrize("earlier", [None, np.array([9.0, 9, 9, 9, 0])], ids=["new", "used"])
def test_a_copy_of_a_problem_has_its_own_value(kernel, keywords, duplicate, earlier):
    w = cp.Variable(5, name="w")
    problem = cp.Problem(cp.Minimize(cp.sum_squares(w - V) / 2 + 0.1 * norm_expression(w, kernel, **keywords)))
    w.value = earlier
    twin = duplicate(problem)
    best = prox(V, kernel, 0.1, **keywords)
    least = np.square(best - V).sum() / 2 + 0.1 * induced_norm(best, kernel, **keywords).value
    assert twin.solve("CLARABEL") == pytest.approx(least, rel=1e-5)
    assert twin.var_dict["w"].value == pytest.approx(best, abs=1e-3)
    assert np.array_equal(w.value, earlier)


@each_geometry
@pytest.mark.parametrize("ignore_dpp", [False, True])
@pytest.mark.parametrize(
    "kind", [cp.Constant, lambda value: cp.Parameter(5, value=value)], ids=["constant", "parameter"]
)
def test_a_known_predictor_in_a_problem(kernel, keywords, kind, ignore_dpp):
    w, bound = V * [1, 1, 1, 1, 0], cp.Variable()
    problem = cp.Problem(cp.Minimize(bound), [norm_expression(kind(w), kernel, **keywords) <= bound])
    value = induced_norm(w, kernel, **keywords).value
    assert problem.solve("CLARABEL", ignore_dpp=ignore_dpp) == pytest.approx(value, rel=1e-5)
