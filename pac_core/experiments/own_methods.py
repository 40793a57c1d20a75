"""A scikit-learn-style estimator that a config names, as a method in a comparison."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from inspect import Parameter, signature
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import get_tags

from pac_core.base.certified import Certified
from pac_core.core.arrays import Integers

Settings = dict[str, Any]
Encoder = Callable[[Integers], Any]

# YAML reads 1e-3 as text, and so does Snakemake with every nested `--config` value.
NUMBER = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?")


@dataclass(frozen=True)
class OwnMethod:
    """An entry of an experiment's `methods`. `estimator` is a class or a factory."""

    title: str
    estimator: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    encoding: str | None = None

    def candidates(self) -> list[Settings]:
        return list(ParameterGrid(dict(self.grid)))

    def best(self, loss: Callable[[Settings], float]) -> Settings:
        candidates = self.candidates()
        return min(candidates, key=loss) if len(candidates) > 1 else candidates[0]

    def build(self, chosen: Settings) -> Any:
        """A name such as `step__alpha` goes to `set_params`, and the others to the constructor."""
        given = {name: _typed(value) for name, value in {**self.settings, **chosen}.items()}
        nested = {name: given.pop(name) for name in list(given) if "__" in name}
        model = resolve_name(self.estimator)(**given)
        if not hasattr(model, "fit"):
            raise TypeError(f"{self.estimator} makes no estimator: it has no `fit`.")
        if isinstance(model, BaseEstimator):
            for name, value in model.get_params().items():
                if name.endswith("random_state") and value is None:
                    nested.setdefault(name, 0)
        return model.set_params(**nested) if nested else model

    def fit(
        self, codes: Integers, shape: tuple[int, ...], y: np.ndarray, chosen: Settings
    ) -> tuple[Any, Encoder]:
        """A model fitted to rows of ids or categories, and what turns other rows into its X."""
        model = self.build(chosen)
        encode: Encoder = np.asarray
        if self.encoding == "one-hot" or (self.encoding is None and _takes_sparse(model)):
            categories = [np.arange(n) for n in shape]
            encode = OneHotEncoder(categories=categories).fit(codes[:1]).transform
        model.fit(encode(codes), y)
        return model, encode

    def cluster(self, matrix: Any, chosen: Settings) -> tuple[Integers, Integers | None]:
        """The clusters of a matrix's rows, and of its columns if the model finds any.

        A factorisation puts each row in its heaviest component.
        """
        model = self.build(chosen)
        if issparse(matrix):
            matrix = matrix.toarray() if _needs_dense(model) else csr_matrix(matrix)
        model.fit(matrix)
        if hasattr(model, "row_labels_"):
            return _numbered(model.row_labels_), _numbered(model.column_labels_)
        if hasattr(model, "labels_"):
            return _numbered(model.labels_), None
        if hasattr(model, "predict"):
            return _numbered(model.predict(matrix)), None
        return _numbered(model.transform(matrix).argmax(axis=1)), None


def predicts_classes(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and is_classifier(model)


def is_supervised(model: Any) -> bool:
    if isinstance(model, BaseEstimator) and (is_regressor(model) or is_classifier(model)):
        return True
    target = signature(model.fit).parameters.get("y")
    return target is not None and target.default is Parameter.empty


def _takes_sparse(model: Any) -> bool:
    return _has_usual_tags(model) and get_tags(model).input_tags.sparse


def _needs_dense(model: Any) -> bool:
    return _has_usual_tags(model) and not _takes_sparse(model)


def _has_usual_tags(model: Any) -> bool:
    """Our own models read a sparse X as a matrix of targets, not as features."""
    return isinstance(model, BaseEstimator) and not isinstance(model, Certified)


def _numbered(labels: Any) -> Integers:
    return np.unique(np.asarray(labels), return_inverse=True)[1]


def _typed(value: Any) -> Any:
    if isinstance(value, str) and (number := NUMBER.fullmatch(value)):
        return float(value) if any(number.groups()) else int(value)
    return value
