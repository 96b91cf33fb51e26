import copy
import json
import math
import pickle
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numerics import induced_norm, max_margin
from theory import InvalidCertificate, check_certificate
from theory.arithmetic.convolution import convolutions
from theory.arithmetic.dyadic import Dyadic, float_product, root_above

SAMPLES = Path(__file__).parents[2] / "samples"
CROSS = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@cache
def _certificates():
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((5, 2, 4)), [1, 1, -1, 1, -1]
    results = [
        induced_norm(CROSS, 2),
        induced_norm(rng.standard_normal(7), 3),
        induced_norm(rng.standard_normal((2, 5)), 4, channel_axis=0),
        induced_norm(rng.standard_normal((2, 3, 2)), (3, 2), channel_axis=0),
        max_margin(x, y, 2, channel_axis=1),
        max_margin(x, y, 4, channel_axis=1),
    ]
    return [result.certificate() for result in results]


def fresh(index=0):
    return copy.deepcopy(_certificates()[index])


def solved_again(problem):
    if problem.labels is None:
        return induced_norm(problem.data, problem.kernel_size, channel_axis=0, tol=1e-10)
    return max_margin(problem.data, problem.labels, problem.kernel_size, channel_axis=1, tol=1e-10)


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from places(value)
        elif isinstance(value, float):
            yield node, key


def test_a_known_value_is_enclosed_after_a_trip_through_json():
    enclosure = check_certificate(json.loads(json.dumps(fresh(), allow_nan=False)))
    assert enclosure.lower <= Fraction(32, 3) <= enclosure.upper <= enclosure.lower * Fraction(1_000_003, 10**6)
    assert (enclosure.problem.shape, enclosure.problem.data.tolist()) == ((1, 3, 3), [CROSS])
    assert pickle.loads(pickle.dumps(enclosure)) == enclosure
    assert "induced norm of a predictor of size 3x3" in repr(enclosure)


@pytest.mark.parametrize(("name", "square"), [("norm", Fraction(32, 3) ** 2), ("margin", 32)])
def test_version_1_samples_open(name, square):
    enclosure = check_certificate(json.loads((SAMPLES / f"certificate-v1-{name}.json").read_text()))
    assert square * (1 - 1e-5) < enclosure.lower**2 <= square <= enclosure.upper**2 < square * (1 + 1e-5)


def test_version_1_ignores_the_fields_of_version_2():
    certificate = json.loads((SAMPLES / "certificate-v1-margin.json").read_text())
    expected = check_certificate(certificate)
    certificate["problem"].update(padding="valid", stride=2, bias=True)
    certificate["witnesses"].update(dual_tail="a note", predictor="a note")
    assert check_certificate(certificate) == expected


@pytest.mark.parametrize(
    ("name", "square"), [("norm", Fraction(16, 3) ** 2), ("margin", 8), ("fit", Fraction(3, 4) ** 2)]
)
def test_version_2_samples_open(name, square):
    enclosure = check_certificate(json.loads((SAMPLES / f"certificate-v2-{name}.json").read_text()))
    assert square * (1 - 1e-5) < enclosure.lower**2 <= square <= enclosure.upper**2 < square * (1 + 1e-5)


@settings(max_examples=400)
@given(st.integers(0, 5), st.data())
def test_a_changed_certificate_is_rejected_or_still_true(index, data):
    certificate = fresh(index)
    for _ in range(data.draw(st.integers(1, 3))):
        part = data.draw(st.sampled_from(["problem", "witnesses", "lower", "upper"]))
        choices = [(certificate, part)] if part in ("lower", "upper") else list(places(certificate[part]))
        node, key = choices[data.draw(st.integers(0, len(choices) - 1))]
        change = data.draw(st.sampled_from([-1, 1])) * 10.0 ** data.draw(st.integers(-12, 1))
        node[key] = node[key] * (1 + change) if data.draw(st.booleans()) else node[key] + change
    try:
        enclosure = check_certificate(certificate)
    except InvalidCertificate:
        return
    truth = solved_again(enclosure.problem)
    assert enclosure.lower <= truth.upper
    assert enclosure.upper >= truth.lower


@pytest.mark.parametrize("index", range(6))
@pytest.mark.parametrize(("bound", "side", "factor"), [("lower", "upper", 1 + 1e-12), ("upper", "lower", 1 - 1e-12)])
def test_a_bound_just_past_the_value_is_rejected(index, bound, side, factor):
    certificate = fresh(index)
    certificate[bound] = getattr(solved_again(check_certificate(certificate).problem), side) * factor
    with pytest.raises(InvalidCertificate, match=f"stated {bound} bound"):
        check_certificate(certificate)


@pytest.mark.parametrize("index", [1, 3])
def test_the_floating_point_factor_is_not_trusted(index, monkeypatch):
    certificate = fresh(index)
    certificate["lower"] *= 1.001
    real = np.linalg.cholesky
    monkeypatch.setattr(np.linalg, "cholesky", lambda matrix: real(matrix + 0.01 * np.eye(len(matrix))))
    with pytest.raises(InvalidCertificate, match="lower bound"):
        check_certificate(certificate)


@pytest.mark.parametrize(
    ("index", "path", "value", "message"),
    [
        (0, ["format"], "other", "not a certificate"),
        (0, ["version"], 4, "version 4"),
        (0, ["witnesses"], {}, 'no "conv"'),
        (0, ["problem"], [], 'no "kind"'),
        (0, ["problem", "kind"], "other", '"kind" must be'),
        (0, ["problem", "kernel_size"], [1, 2], '"conv" has shape'),
        (0, ["problem", "kernel_size"], [4, 2], "must not exceed"),
        (0, ["problem", "kernel_size"], [2.0, 2], "positive integers"),
        (0, ["problem", "predictor"], [[[1, 2], [3]]], "equal length"),
        (0, ["lower"], math.nan, "finite"),
        (0, ["upper"], "1e999999999", "finite"),
        (0, ["upper"], 10**400, "finite"),
        (0, ["upper"], 2**53 + 1, "float64"),
        (0, ["upper"], True, "float64"),
        (0, ["witnesses", "dual"], np.zeros((1, 3, 3)).tolist(), "lower bound"),
        (4, ["problem", "labels"], [1, 1, 0, 1, -1], "1 or -1"),
        (4, ["problem", "labels"], [-1, 1, -1, 1, -1], "does not separate"),
        (4, ["witnesses", "dual"], [1, 1, -1, 1, 1], "negative"),
    ],
)
def test_a_malformed_certificate_is_named(index, path, value, message):
    node = certificate = fresh(index)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    with pytest.raises(InvalidCertificate, match=message):
        check_certificate(certificate)


def test_a_problem_past_the_limit_is_refused():
    certificate = fresh()
    certificate["problem"].update(kernel_size=[5000], predictor=[[1.0] * 6000], stride=1, dilation=1)
    with pytest.raises(InvalidCertificate, match="up to 4096"):
        check_certificate(certificate)


@pytest.mark.parametrize(("shape", "kernel"), [((28, 28), 8), ((96, 96), 96), ((40, 30), 1), ((300,), 128)])
@pytest.mark.parametrize("scale", [1.0, 1e-150, 1e150])
def test_enclosures_at_image_size_are_tight(shape, kernel, scale):
    result = induced_norm(np.random.default_rng(0).standard_normal(shape) * scale, kernel, tol=1e-9)
    enclosure = check_certificate(result.certificate())
    assert enclosure.upper - enclosure.lower <= 3e-9 * enclosure.upper


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6))
def test_floats_are_read_exactly(floats):
    exact = Dyadic.of(np.array(floats))
    assert [integer * exact.unit for integer in exact.integers] == [Fraction(value) for value in floats]


@given(
    st.lists(st.tuples(st.floats(allow_nan=False, allow_infinity=False), st.integers(-(2**200), 2**200)), max_size=8)
)
def test_a_product_with_floats_is_exact(pairs):
    floats, integers = np.array([[a for a, _ in pairs]]), np.array([b for _, b in pairs], dtype=object)
    product = float_product(np.vstack([floats, -floats]), np.column_stack([integers, 0 * integers]))
    exact = sum(Fraction(a) * b for a, b in pairs)
    assert (product.integers * product.unit).tolist() == [[exact, 0], [-exact, 0]]


@pytest.mark.parametrize("length", [3, 4, 2**12 - 1])
def test_a_product_of_the_largest_digits_does_not_overflow(length):
    product = float_product(np.full((1, length), 2.0**53 - 1), np.full((length, 1), 2**120 - 1, dtype=object))
    assert product.integers.item() * product.unit == length * (2**53 - 1) * (2**120 - 1)


@given(st.fractions(min_value=0))
def test_roots_are_rounded_up(value):
    assert value <= root_above(value) ** 2 <= value * (1 + Fraction(1, 2**62))


def test_convolutions_match_their_definition():
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 9, (2, 3, 2, 3)), rng.integers(-9, 9, (2, 2, 4, 3))
    terms = (np.einsum("ci,cjxy->ijxy", a[..., k, m], np.roll(b, (k, m), (2, 3))) for k, m in np.ndindex(2, 3))
    assert (convolutions(a.astype(object), b.astype(object)) == sum(terms)).all()
