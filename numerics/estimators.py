"""`fit` as scikit-learn estimators. `numerics` loads this module, and scikit-learn, when one is first asked for."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from numerics.arrays import Array, refuse_masked
from numerics.fit import fit
from numerics.fit_results import Fit
from numerics.labels import present_labels
from numerics.learning.arguments import checked_sample_weights
from theory.architecture import KernelSize, Padding, Pool, Shape, Steps, whole_number
from theory.errors import InvalidInput

_PASSED_TO_FIT = ("bias", "channel_axis", "padding", "stride", "dilation", "pool", "tol")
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
        pool: Pool = None,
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
        self.pool = pool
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

    def _fit(self, x: Array, y: NDArray[Any], sample_weight: ArrayLike | None) -> Fit:
        if np.ndim(self.penalty):
            raise InvalidInput(f"penalty={self.penalty!r} must be one number; GridSearchCV compares several")
        penalty = None if self._loss == "interpolate" else self.penalty
        options = {name: getattr(self, name) for name in _PASSED_TO_FIT}
        x, y, options["sample_weight"] = _without_repeats(x, y, sample_weight)
        try:
            return fit(x, y, self.kernel_size, loss=self._loss, penalty=penalty, **options)
        except InvalidInput as error:
            if "kernel_size" in str(error) and x.ndim == 2:
                raise InvalidInput(f"{error}. Without `shape`, a row is a signal of n_features={x.shape[1]}") from None
            raise

    def _outputs(self, X: ArrayLike, fits: list[Fit]) -> Array:
        """Return <w, x> + b, with a row for each sample and a column for each output of each fit."""
        refuse_masked("X", X)
        x = validate_data(self, X, reset=False, allow_nd=True, dtype=np.float64)
        x = _reshaped(x, fits[0].predictor.shape[len(fits[0].architecture.output_shape) :])
        return np.column_stack([each.predict(x) for each in fits])


def _without_repeats(
    x: Array, y: NDArray[Any], sample_weight: ArrayLike | None
) -> tuple[Array, NDArray[Any], Array | None]:
    """Return each distinct sample once, with its total weight, or None if those are all 1.

    scikit-learn requires that a weight of 2 gives the same fit as a repeat, to more digits than `tol` settles.
    """
    kept, weights = checked_sample_weights(sample_weight, len(x))
    firsts: dict[tuple[bytes, Any], int] = {}
    places = [firsts.setdefault((x[n].tobytes(), y[n]), n) for n in kept]
    distinct = list(firsts.values())
    totals = np.bincount(places, weights)[distinct].astype(np.float64)
    return x[distinct], y[distinct], None if (totals == 1).all() else totals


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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from samples X and real targets y. Each sample counts as often as its weight."""
        x, targets = self._start_fit(X, y, y_numeric=True)
        self.fit_ = self._fit(x, targets, sample_weight)
        self.coef_ = self.fit_.predictor.flatten()
        self.intercept_ = self.fit_.bias
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return <w, x> + b for each sample."""
        check_is_fitted(self)
        return self._outputs(X, [self.fit_])[:, 0]


class InducedNormClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """`fit` with the loss "logistic", which is the default, "hinge", "squared" or "cross_entropy".

    With "cross_entropy" all `classes_` share one convolution, and `fits_` holds that one `Fit`. With the other losses
    and more than two classes, each is fitted against the rest, and `fits_` holds a `Fit` for each row of `coef_`.
    `class_weight` multiplies the weight of a class's samples: it is a mapping from the classes, or "balanced" to give
    all the same total. The other arguments are the regressor's.
    """

    _LOSSES = ("logistic", "hinge", "squared", "cross_entropy")

    def __init__(
        self,
        kernel_size: KernelSize = 2,
        *,
        loss: str | None = None,
        penalty: float = 0.01,
        bias: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        shape: int | tuple[int, ...] | None = None,
        channel_axis: int | None = None,
        padding: Padding = "circular",
        stride: Steps = 1,
        dilation: Steps = 1,
        pool: Pool = None,
        tol: float = 1e-6,
    ) -> None:
        layer: dict[str, Any] = {"padding": padding, "stride": stride, "dilation": dilation, "pool": pool}
        super().__init__(
            kernel_size, loss=loss, penalty=penalty, bias=bias, shape=shape, channel_axis=channel_axis, tol=tol, **layer
        )
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from samples X and labels y. Each sample counts as often as its weight, and not at all for 0."""
        x, labels = self._start_fit(X, y)
        check_classification_targets(labels)
        present_labels(np.asarray(y, dtype=object).ravel())  # in `labels`, a NaN among words has become a word
        kept, weights = checked_sample_weights(self._weights(labels, sample_weight), len(x))
        x, (classes, numbers) = x[kept], np.unique(labels[kept], return_inverse=True)
        if len(classes) < 2:
            raise InvalidInput("y has only one class of positive weight; a classifier needs two or more")
        if self._loss == "cross_entropy":
            self.fits_ = [self._fit(x, numbers, weights)]
        else:
            positives = range(len(classes)) if len(classes) > 2 else [1]
            self.fits_ = [self._fit(x, np.where(numbers == positive, 1.0, -1.0), weights) for positive in positives]
        self.classes_ = classes
        predictors = np.vstack([each.predictor.reshape(-1, x[0].size) for each in self.fits_])
        self.coef_ = self._decisive(predictors)
        self.intercept_ = self._decisive(np.hstack([each.bias for each in self.fits_]))
        return self

    def _weights(self, labels: NDArray[Any], sample_weight: ArrayLike | None) -> Array:
        """Return each sample's own weight times that of its class."""
        kept, positive = checked_sample_weights(sample_weight, len(labels))
        weights = np.zeros(len(labels))
        weights[kept] = 1.0 if positive is None else positive
        if self.class_weight is None:
            return weights
        classes, numbers = np.unique(labels, return_inverse=True)
        if isinstance(self.class_weight, Mapping):
            factors = compute_class_weight(dict(self.class_weight), classes=classes, y=labels)
            if not (np.isfinite(factors).all() and factors.min() >= 0):
                raise InvalidInput(f"class_weight={self.class_weight!r} must hold finite numbers, none negative")
            return np.asarray(weights * factors[numbers])
        if not (isinstance(self.class_weight, str) and self.class_weight == "balanced"):
            raise InvalidInput(f'class_weight={self.class_weight!r} must be None, "balanced" or a mapping of classes')
        weights[kept] /= np.bincount(numbers, weights)[numbers[kept]]
        return weights

    @staticmethod
    def _decisive(rows: Array) -> Array:
        """Return the rows of the outputs as scikit-learn has them: those of two classes become their difference."""
        return rows[1:] - rows[:1] if len(rows) == 2 else rows

    def decision_function(self, X: ArrayLike) -> Array:
        """Return <w, x> + b for each sample and class or, with two classes, one number that favours the second."""
        check_is_fitted(self)
        outputs = self._decisive(self._outputs(X, self.fits_).T).T
        return outputs if len(self.classes_) > 2 else outputs[:, 0]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class with the largest output for each sample."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(lambda self: self._loss in ("logistic", "cross_entropy"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class. Those of separate logistic fits are scaled to add up to 1."""
        scores = self._scores(X)
        is_shared = self._loss == "cross_entropy" and len(self.classes_) > 2
        return np.asarray(special.softmax(scores if is_shared else special.log_expit(scores), axis=1))

    def _scores(self, X: ArrayLike) -> Array:
        """Return a column of outputs for each class, also when there are only two."""
        outputs = self.decision_function(X)
        return outputs if outputs.ndim == 2 else np.stack([-outputs, outputs], axis=1)
