import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from numerics.labels import two_classes
from theory import InvalidInput


@pytest.mark.parametrize(
    ("negative", "positive", "positive_again"),
    [
        (0, 1, 1.0),
        (False, True, True),
        (2**53, 2**53 + 1, 2**53 + 1),
        (Fraction(1, 3), Fraction(1, 2), 0.5),
        ("-1", "+1", "1.0"),
        ("\N{MINUS SIGN}1", "+1", " 1"),
        ("-2", "-1", "-1"),
        ("9", "10", "1e1"),
        ("-", "+", "+"),
        ("FALSE", "true", "1"),
        ("fake", "true", "True"),
        ("no", "Yes", "yes "),
        (b"no", b"Yes", b"YES"),
        ("mild", "none", "None"),
        ("non-spam", "spam", "Spam"),
        ("3", "other", "other"),
    ],
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, lambda y: np.array(y, dtype=object)[:, None]])
def test_the_larger_number_or_later_word_is_positive(negative, positive, positive_again, container):
    signs, classes = two_classes(container([positive, negative, positive_again]), 3)
    assert signs.tolist() == [1, -1, 1]
    assert classes == (negative, positive)


@pytest.mark.parametrize(("y", "sign"), [([1, 1], 1), (["-1", "-1.0"], -1), (["+1", "1"], 1)])
def test_one_class_must_be_a_sign(y, sign):
    assert two_classes(y, 2).signs.tolist() == [sign, sign]


@pytest.mark.parametrize("present", ["cat", 1])
@pytest.mark.parametrize("missing", [None, math.nan, math.inf, pd.NA, np.ma.masked, "", " ", "NaN", "NA", "#N/A", "?"])
@pytest.mark.parametrize("container", [list, lambda y: [[label] for label in y], lambda y: np.fromiter(y, object)])
def test_a_missing_label_is_not_a_class(present, missing, container):
    with pytest.raises(InvalidInput, match=r"missing|masked"):
        two_classes(container([present, missing, present]), 3)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["Cat", "cat"], "1 distinct"),
        ([1j, 2], "finite number or a word"),
        (np.ma.array(["a", "b"], mask=[0, 1]), "masked"),
        (np.ma.array(["a", "b"], mask=[0, 1], dtype=object), "masked"),
        ("ab", "one label for each"),
    ],
)
def test_labels_that_are_not_two_classes(y, message):
    with pytest.raises(InvalidInput, match=message):
        two_classes(y, 2)
