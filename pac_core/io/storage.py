"""Model files. docs/library.md describes the format.

Released files must open for ever. The tables here are the format, so a change to one needs a new
`VERSION`, unless the current one is unreleased, and a step in `_migrated`.
"""

import dataclasses
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pac_core
from pac_core.bounds.density import DensityEvidence, NodeTerm
from pac_core.bounds.evidence import GibbsEvidence, HoldoutEvidence
from pac_core.bounds.records import EVIDENCE_RECORDS
from pac_core.core.scale import Scale
from pac_core.core.targets import ClassTarget, NumericTarget
from pac_core.io import archive
from pac_core.models.density.factor_form import FactorForm
from pac_core.models.density.hierarchy import Hierarchy
from pac_core.models.density.sequential import Partition
from pac_core.models.ensemble.links import Line, Thresholds
from pac_core.models.ensemble.model import Ensemble, Posterior
from pac_core.models.ensemble.times import History, Timeline
from pac_core.models.graph.groups import Groups
from pac_core.models.graph.predictor import LinkDensity, LinkPredictor, LinkTable
from pac_core.models.grid.model import Grid
from pac_core.models.recommender.model import Picks
from pac_core.models.recommender.ranker import Ranker
from pac_core.models.tree.bins import Binning, Intervals
from pac_core.models.tree.model import Node, Splits

FORMAT = "pac-core model"
VERSION = 2

_ALL = "n_features_in_ evidence_"
_IDS = f"{_ALL} columns_ ids_ n_samples_"
_SEARCH = "beta_ path_ objective_"
_GRID = f"{_IDS} {_SEARCH} target_ grid_ calibrated_ cell_counts_ n_iter_"
_TIMES = "timeline_ untimed_"
_DENSITY = f"{_IDS} open_ n_fitted_ n_iter_"

# The fitted attributes that each estimator's file holds.
STORED = {
    "CoClusterRegressor": f"{_GRID} depths_ rated_ ranker_",
    "CoClusterClassifier": _GRID,
    "GraphClustering": f"{_GRID} depths_ directed_ absent_ groups_ links_ link_evidence_",
    "CoClusterEnsemble": f"{_IDS} target_ ensemble_ cell_means_ depths_ rated_ ranker_ {_TIMES}",
    "CoClusterRecommender": f"{_IDS} rated_ picks_ certified_picks_ n_fitted_users_ centres_",
    "ClusterTreeClassifier": (
        f"{_IDS} target_ binnings_ tree_ cell_counts_ census_ beta_ path_ n_iter_"
    ),
    "CoClusterDensity": f"{_DENSITY} {_SEARCH} members_ hierarchy_ row_evidence_ from_matrix_",
    "ClusterTreeDensity": f"{_DENSITY} tree_ estimates_",
    "BoundFeatureSelector": f"{_ALL} bounds_ ranking_ support_",
}

# scikit-learn sets this only if the columns had names.
OPTIONAL = "feature_names_in_"

# The fields that each record has in every format. One added since has a default, which keeps the
# behaviour of a file from before it.
FIELDS = {
    Binning: "kind exponent",
    ClassTarget: "levels loss loss_name predictor",
    DensityEvidence: "members sample_size uniform_loss",
    Ensemble: "users items cells link",
    FactorForm: "partition marginals smoothing uniform",
    GibbsEvidence: "confusion loss loss_name costs sample_size predictor factor assumptions",
    Grid: "tables labels",
    Groups: "labels means",
    Hierarchy: "leaves tiers sizes profiles",
    History: "codes times values",
    HoldoutEvidence: "losses maximum loss_name predictor constant_loss assumptions",
    Intervals: "kind cuts",
    Line: "knots",
    LinkDensity: "source_shares target_shares tables proportions directed",
    LinkPredictor: "density slope offsets loss",
    LinkTable: "sources targets lifts",
    Node: "table counts column children",
    NodeTerm: "name frequencies losses n_inputs cost",
    NumericTarget: "scale loss_name predictor",
    Partition: "clusters counts",
    Picks: "items counts factors strengths gains popularity emphasis sharpness base",
    Posterior: "memberships offsets variances noise",
    Ranker: "rated liked seed fits",
    Scale: "levels cost",
    Splits: "children sides parts",
    Thresholds: "cuts pooling",
    Timeline: "history widths weights kind",
}
RECORDS = EVIDENCE_RECORDS | {kind.__name__: kind for kind in FIELDS}

RENAMED_IN_2 = {"doubts": "variances", "thresholds": "link"}


class ModelFileError(ValueError):
    """A file is not a model that this release can read."""


def save(model: Any, path: str | Path) -> None:
    name = type(model).__name__
    if getattr(pac_core, name, None) is not type(model):
        raise ValueError(f"Only pac_core's own estimators can be saved, not {name}.")
    parameters = model.get_params()
    if isinstance(parameters.get("random_state"), np.random.RandomState | np.random.Generator):
        parameters["random_state"] = None
    names = STORED[name].split() + [OPTIONAL] * hasattr(model, OPTIONAL)
    fitted = {key: getattr(model, key) for key in sorted(names)}
    content = {"estimator": name, "parameters": parameters, "fitted": fitted}
    archive.write(path, {"format": FORMAT, "version": VERSION}, content)


def load(path: str | Path) -> Any:
    """Read the estimator that `model.save(path)` wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or Path
        The model file.

    Returns
    -------
    estimator
        The fitted estimator, of the class that was saved.

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    ValueError
        If the file is not a model, is cut off or damaged, or is in a newer format.
    """
    Path(path).open("rb").close()  # A missing file has its own error.
    version = VERSION

    def check(header: dict[str, Any]) -> None:
        nonlocal version
        if header["format"] != FORMAT:
            raise KeyError("format")
        if (version := header["version"]) not in range(1, VERSION + 1):
            raise ModelFileError(
                f"{path} is in model format {version!r}, and this pac-core reads "
                f"formats up to {VERSION}. Upgrade pac-core."
            )

    def require(found: Iterable[str], needed: Iterable[str], owner: str) -> None:
        if missing := sorted(set(needed) - set(found)):
            raise ModelFileError(f"{path} is damaged: its {owner} lacks {', '.join(missing)}.")

    def build(kind: Any, /, **fields: Any) -> Any:
        if version < 2:
            fields = {RENAMED_IN_2.get(key, key): value for key, value in fields.items()}
        current = (field.name for field in dataclasses.fields(kind))
        require(fields, current if version == VERSION else FIELDS[kind].split(), kind.__name__)
        return kind(**(_ensemble_fields(kind, fields) if version < 2 else fields))

    try:
        builders = {name: partial(build, kind) for name, kind in RECORDS.items()}
        builders["Profiles"] = builders["Posterior"]  # Its name in format 1.
        content = archive.read(path, builders, check)
        name = content["estimator"]
        names, fitted = STORED[name].split(), _migrated(content["fitted"], name, version)
        require(fitted, names, name)
        parameters = content["parameters"]
        if version < 2 and name in ("GraphClustering", "BoundFeatureSelector"):
            parameters = {"n_jobs": None} | parameters
        if version < 2 and name == "GraphClustering":
            parameters = {"degree_corrected": None} | parameters
        if version < 2 and name == "CoClusterEnsemble":
            parameters = {"rank": 0, "n_jobs": None} | parameters
        if version < 2 and name == "ClusterTreeClassifier":
            del parameters["guide"]
            parameters |= {"root": "table", "n_jobs": None}
        model = getattr(pac_core, name)(**parameters)
        require(parameters, model.get_params(), name)
        vars(model).update({key: fitted[key] for key in [*names, OPTIONAL] if key in fitted})
        model._check_whole()
    except ModelFileError:
        raise
    except Exception as error:  # Damage can surface as any error of zipfile, NumPy or pandas.
        raise ModelFileError(
            f"{path} is not a pac-core model file, or is cut off or damaged."
        ) from error
    return model


def _ensemble_fields(kind: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """A record's fields in format 1, with what an ensemble's have gained since."""
    if kind is Posterior:
        empty = np.empty((*fields["memberships"].shape[:2], 0), np.float32)
        added = dict.fromkeys(["coordinates", "directions"], empty[:, 0])
        return fields | added | {"factors": empty, "counts": None}
    return fields | {"link": Thresholds(fields["link"])} if kind is Ensemble else fields


def _migrated(fitted: dict[str, Any], estimator: str, version: int) -> dict[str, Any]:
    """The fitted attributes of a file in an earlier format, as the current one has them."""
    if version < 2:
        added: dict[str, Any] = {"calibrated_": False, "depths_": (), "row_evidence_": None}
        added["ranker_"] = None if fitted.get("rated_") is None else Ranker(fitted["rated_"])
        added |= dict.fromkeys(["groups_", "links_", "link_evidence_", "census_"])
        added["n_fitted_"] = list(map(len, fitted.get("ids_", [])))
        if estimator == "CoClusterDensity":  # Its labels stay the clusters that it had.
            added["hierarchy_"] = Hierarchy.over(fitted["members_"][0])
        fitted = added | dict.fromkeys(_TIMES.split()) | fitted
        if estimator == "CoClusterEnsemble" and {"ensemble_", "rated_"} <= set(fitted):
            old, rated = fitted["ensemble_"], fitted["rated_"]
            users = dataclasses.replace(old.users, counts=rated.sum(axis=1))
            items = dataclasses.replace(old.items, counts=np.append(rated.sum(axis=0), 0))
            fitted["ensemble_"] = dataclasses.replace(old, users=users, items=items)
    return fitted
