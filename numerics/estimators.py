"""`fit` as scikit-learn estimators. `numerics` loads this module, and scikit-learn, when one is first asked for."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from numerics.arrays import Array, Shape, refuse_masked
from numerics.fit import fit
from numerics.fit_results import Fit
from numerics.labels import present_labels
from theory.architecture import KernelSize, Padding, Steps, whole_number
from theory.errors import InvalidInput

_PASSED_TO_FIT = ("bias", "channel_axis", "padding", "stride", "dilation", "tol")
_FITTED = ("fit_", "fits_", "classes_", "coef_", "intercept_")


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """What the regressor and the classifier share: their parameters, and the checks of their samples."""

    _LOSSES: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        kernel_size: KernelSize = 2,
        *,
        loss: str | None = None,
        penalty: float = 0.01,
        bias: bool = True,
        shape: int | tuple[int, ...] | None = None,
        channel_axis: int | None = None,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
        tol: float = 1e-6,
    ) -> None:
        self.kernel_size = kernel_size
        self.loss = loss
        self.penalty = penalty
        self.bias = bias
        self.shape = shape
        self.channel_axis = channel_axis
        self.padding = padding
        self.stride = stride
        self.dilation = dilation
        self.tol = tol

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    @property
    def _loss(self) -> str:
        loss = self._LOSSES[0] if self.loss is None else str(self.loss).lower()
        if loss not in self._LOSSES:
            raise InvalidInput(f"loss={self.loss!r} does not suit {type(self).__name__}; choose from {self._LOSSES}")
        return loss

    def _start_fit(self, X: ArrayLike, y: ArrayLike, **checks: bool) -> tuple[Array, NDArray[Any]]:
        """Forget any earlier fit, so that one that fails leaves no stale model. Return the checked samples and y."""
        for name in _FITTED:
            if hasattr(self, name):
                delattr(self, name)
        refuse_masked("X", X)
        refuse_masked("y", y)
        x, targets = validate_data(self, X, y, allow_nd=True, dtype=np.float64, **checks)
        if self.shape is not None:
            sizes = self.shape if np.iterable(self.shape) else [self.shape]
            x = _reshaped(x, tuple(whole_number("shape", size) for size in sizes))
        return x, targets

    def _fit(self, x: Array, y: Array) -> Fit:
        if np.ndim(self.penalty):
            raise InvalidInput(f"penalty={self.penalty!r} must be one number; GridSearchCV compares several")
        penalty = None if self._loss == "interpolate" else self.penalty
        options = {name: getattr(self, name) for name in _PASSED_TO_FIT}
        try:
            return fit(x, y, self.kernel_size, loss=self._loss, penalty=penalty, **options)
        except InvalidInput as error:
            if "kernel_size" in str(error) and x.ndim == 2:
                raise InvalidInput(f"{error}. Without `shape`, a row is a signal of n_features={x.shape[1]}") from None
            raise

    def _outputs(self, X: ArrayLike, fits: list[Fit]) -> Array:
        """Return <w, x> + b, with a row for each sample and a column for each fit."""
        refuse_masked("X", X)
        x = validate_data(self, X, reset=False, allow_nd=True, dtype=np.float64)
        x = _reshaped(x, fits[0].predictor.shape)
        return np.stack([each.predict(x) for each in fits], axis=1)


def _reshaped(x: Array, shape: Shape) -> Array:
    """Return samples of this shape, from flat rows or from samples that differ from it only by axes of length 1."""
    features = x[0].size
    if math.prod(shape) != features:
        raise InvalidInput(f"a sample of shape={shape} holds {math.prod(shape)} numbers, but n_features={features}")
    if x.ndim > 2 and x[0].squeeze().shape != tuple(size for size in shape if size > 1):
        raise InvalidInput(f"X has samples of shape {x.shape[1:]}, and this estimator takes the shape {shape}")
    return x.reshape(len(x), *shape)


class InducedNormRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """`fit` with the loss "squared", which is the default, or "interpolate", which ignores `penalty`.

    The arguments are `fit`'s, and `shape` is that of a sample, for flat rows. `channel_axis` is an axis of the reshaped
    X. `fit_` is the `Fit`, `coef_` its flat predictor and `intercept_` its bias.
    """

    _LOSSES = ("squared", "interpolate")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from samples X and real targets y."""
        x, targets = self._start_fit(X, y, y_numeric=True)
        self.fit_ = self._fit(x, targets)
        self.coef_ = self.fit_.predictor.flatten()
        self.intercept_ = self.fit_.bias
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return <w, x> + b for each sample."""
        check_is_fitted(self)
        return self._outputs(X, [self.fit_])[:, 0]


class InducedNormClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """`fit` with the loss "logistic", which is the default, "hinge" or "squared". The arguments are the regressor's.

    With more than two `classes_`, each is fitted against the rest. `fits_` holds a `Fit` for each row of `coef_` and
    each entry of `intercept_`.
    """

    _LOSSES = ("logistic", "hinge", "squared")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from samples X and labels y."""
        x, labels = self._start_fit(X, y)
        check_classification_targets(labels)
        present_labels(np.asarray(y, dtype=object).ravel())  # in `labels`, a NaN among words has become a word
        classes, numbers = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise InvalidInput("y has only one class; a classifier needs two or more")
        positives = range(len(classes)) if len(classes) > 2 else [1]
        self.fits_ = [self._fit(x, np.where(numbers == positive, 1.0, -1.0)) for positive in positives]
        self.classes_ = classes
        self.coef_ = np.array([each.predictor.ravel() for each in self.fits_])
        self.intercept_ = np.array([each.bias for each in self.fits_])
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return <w, x> + b for each sample and class or, with two classes, for the second alone."""
        check_is_fitted(self)
        outputs = self._outputs(X, self.fits_)
        return outputs if len(self.classes_) > 2 else outputs[:, 0]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class with the largest output for each sample."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(lambda self: self._loss == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the logistic model's probability of each class, scaled to add up to 1."""
        return np.asarray(special.softmax(special.log_expit(self._scores(X)), axis=1))

    def _scores(self, X: ArrayLike) -> Array:
        """Return a column of outputs for each class, also when there are only two."""
        outputs = self.decision_function(X)
        return outputs if outputs.ndim == 2 else np.stack([-outputs, outputs], axis=1)
