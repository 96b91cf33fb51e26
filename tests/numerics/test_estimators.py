import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax

import numerics
from numerics import InvalidInput

pytest.importorskip("sklearn")

from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from numerics import InducedNormClassifier, InducedNormRegressor


@pytest.mark.parametrize(
    "estimator", [InducedNormClassifier(), InducedNormClassifier(loss="cross_entropy"), InducedNormRegressor()], ids=str
)
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []
    passed = [each["check_name"] for each in results if each["status"] == "passed"]
    assert len(passed) > 40
    assert "check_sample_weight_equivalence_on_dense_data" in passed
    assert ("check_class_weight_classifiers" in passed) == hasattr(estimator, "class_weight")


@pytest.mark.parametrize("classes", [2, 3])
def test_cross_entropy_with_weights_and_a_pool_is_the_fit(classes):
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(size=(20, 8)), np.minimum(np.arange(20) % 5, classes - 1), rng.uniform(1, 2, 20)
    totals = np.bincount(y, weights)
    expected = numerics.fit(
        x, y, 3, loss="cross_entropy", penalty=0.01, bias=True, pool=2, sample_weight=weights / totals[y]
    )
    for class_weight in ("balanced", dict(enumerate(1 / totals))):
        model = InducedNormClassifier(3, loss="cross_entropy", pool=2, class_weight=class_weight).fit(x, y, weights)
        np.testing.assert_allclose(model.predict_proba(x), softmax(expected.predict(x), axis=1), atol=1e-6)
        np.testing.assert_allclose(model.decision_function(x), (x @ model.coef_.T + model.intercept_).squeeze())


@pytest.mark.parametrize("class_weight", ["even", [1, 2], {0: -1}, {0: np.nan}, {0: 0}])
def test_bad_class_weights_are_named(class_weight):
    with pytest.raises(InvalidInput, match="weight"):
        InducedNormClassifier(1, class_weight=class_weight).fit(np.eye(4), [0, 1, 0, 1])


def test_flat_rows_with_a_shape_give_the_fit_of_the_images():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 2, 3, 4)), rng.normal(size=20)
    options = {"penalty": 0.01, "channel_axis": 1, "padding": "same", "stride": (1, 2)}
    expected = numerics.fit(x, y, 2, loss="squared", bias=True, **options).predict(x)
    flat = InducedNormRegressor(2, shape=(2, 3, 4), **options).fit(x.reshape(20, -1), y)
    np.testing.assert_allclose(flat.predict(x.reshape(20, -1)), expected)
    np.testing.assert_allclose(InducedNormRegressor(2, **options).fit(x, y).predict(x), expected)
    np.testing.assert_allclose(InducedNormRegressor(loss="interpolate").fit(x, y).predict(x), y)


@pytest.mark.parametrize("loss", ["logistic", "hinge", "squared", "cross_entropy"])
def test_three_named_classes_in_a_pipeline_and_a_search(loss):
    rng = np.random.default_rng(0)
    classes = np.arange(30) % 3
    x, y = 100 * np.eye(6)[2 * classes] + 10 * rng.normal(size=(30, 6)), np.array(["ant", "bee", "cow"])[classes]
    pipeline = make_pipeline(StandardScaler(), InducedNormClassifier(loss=loss, tol=1e-3))
    search = GridSearchCV(pipeline, {"inducednormclassifier__penalty": [10, 0.01]}, cv=2).fit(x, y)
    assert search.best_params_ == {"inducednormclassifier__penalty": 0.01}
    assert (search.predict(x) == y).all()
    assert hasattr(search, "predict_proba") == (loss in ("logistic", "cross_entropy"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (2, 2)}, "holds 4 numbers, but n_features=3"),
        ({"shape": 2.5}, "must be an integer"),
        ({"kernel_size": 4}, "a row is a signal of n_features=3"),
        ({"loss": "hinge"}, "does not suit InducedNormRegressor"),
        ({"penalty": [1, 2]}, "one number"),
        ({"penalty": -1}, "must be positive"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InvalidInput, match=message):
        InducedNormRegressor(**options).fit(np.eye(3), [1, 2, 3])


each_estimator = pytest.mark.parametrize("kind", [InducedNormClassifier, InducedNormRegressor])
IMAGES, LABELS = np.random.default_rng(0).normal(size=(6, 2, 3, 4)), np.arange(6) % 2


@each_estimator
def test_samples_of_another_shape_are_refused(kind):
    turned = IMAGES.swapaxes(2, 3)
    with pytest.raises(InvalidInput, match=r"samples of shape \(2, 4, 3\)"):
        kind(1).fit(IMAGES, LABELS).predict(turned)
    with pytest.raises(InvalidInput, match=r"samples of shape \(2, 4, 3\)"):
        kind(1, shape=(2, 3, 4)).fit(turned, LABELS)


@each_estimator
def test_an_estimator_is_not_fitted_before_a_fit_or_after_one_that_failed(kind):
    failed = kind(1).fit(IMAGES, LABELS).set_params(kernel_size=9)
    with pytest.raises(InvalidInput):
        failed.fit(IMAGES, LABELS)
    for estimator in (kind(), failed):
        for method in {"predict", "predict_proba", "decision_function"} & set(dir(kind)):
            with pytest.raises(NotFittedError):
                getattr(estimator, method)(IMAGES)


@each_estimator
def test_masked_entries_are_refused(kind):
    masked, fitted = np.ma.masked_greater(IMAGES, 1), kind(1).fit(IMAGES, LABELS)
    for samples in (masked, list(masked)):
        with pytest.raises(InvalidInput, match="X has masked"):
            fitted.predict(samples)
        with pytest.raises(InvalidInput, match="X has masked"):
            kind(1).fit(samples, LABELS)
    with pytest.raises(InvalidInput, match="y has masked"):
        kind(1).fit(IMAGES, np.ma.array(LABELS, mask=[1, 0, 0, 0, 0, 0]))


def test_a_missing_label_is_no_class():
    with pytest.raises(InvalidInput, match="missing"):
        InducedNormClassifier(1).fit(np.eye(3), ["a", np.nan, "b"])


def test_without_scikit_learn_the_rest_works_and_the_error_names_the_extra():
    script = (
        "import sys; sys.modules['sklearn'] = None; from numerics import *; from numerics import InducedNormRegressor"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.stderr.rstrip().endswith("needs scikit-learn 1.6 or later: pip install 'convcost[sklearn]'")
