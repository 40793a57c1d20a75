"""Model files. docs/library.md describes the format.

Released files must open for ever: the names of fitted attributes and of these records' fields
are the format, and a change to one needs a new `VERSION` and a migration in `load`.
"""

from pathlib import Path
from typing import Any

import numpy as np

import pac_core
from pac_core import archive
from pac_core.bounds.records import EVIDENCE_RECORDS
from pac_core.data.scale import Scale
from pac_core.estimators.base import Certified
from pac_core.estimators.binning import Binning
from pac_core.estimators.targets import ClassTarget, NumericTarget
from pac_core.solvers.ensemble_model import Ensemble, Profiles
from pac_core.solvers.factor_form import FactorForm
from pac_core.solvers.model import Grid
from pac_core.solvers.sequential import Partition
from pac_core.solvers.tree import Node

FORMAT = "pac-core model"
VERSION = 1

MODEL_PARTS = (
    Binning,
    ClassTarget,
    Ensemble,
    FactorForm,
    Grid,
    Node,
    NumericTarget,
    Partition,
    Profiles,
    Scale,
)
RECORDS = EVIDENCE_RECORDS | {part.__name__: part for part in MODEL_PARTS}


class ModelFileError(ValueError):
    """A file is not a model that this release can read."""


def save(model: Certified, path: str | Path) -> None:
    name = type(model).__name__
    if getattr(pac_core, name, None) is not type(model):
        raise ValueError(f"Only pac_core's own estimators can be saved, not {name}.")
    parameters = model.get_params()
    if isinstance(parameters.get("random_state"), np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    fitted = {key: value for key, value in sorted(vars(model).items()) if key.endswith("_")}
    content = {"estimator": name, "parameters": parameters, "fitted": fitted}
    archive.write(path, {"format": FORMAT, "version": VERSION}, content)


def load(path: str | Path) -> Any:
    """The estimator that `model.save(path)` wrote. Loading runs no code from the file."""
    Path(path).open("rb").close()  # A missing file has its own error.

    def check(header: dict[str, Any]) -> None:
        if header["format"] != FORMAT:
            raise KeyError("format")
        if header["version"] != VERSION:
            raise ModelFileError(
                f"{path} is in model format {header['version']!r}, and this pac-core reads "
                f"format {VERSION}. Upgrade pac-core."
            )

    try:
        content = archive.read(path, RECORDS, check)
        estimator = getattr(pac_core, content["estimator"])
        if not issubclass(estimator, Certified):
            raise TypeError(estimator)
        model = estimator(**content["parameters"])
        vars(model).update(
            {key: value for key, value in content["fitted"].items() if key.endswith("_")}
        )
        model._check_whole()
    except ModelFileError:
        raise
    except Exception as error:  # Damage can surface as any error of zipfile, NumPy or pandas.
        raise ModelFileError(
            f"{path} is not a pac-core model file, or is cut off or damaged."
        ) from error
    return model
