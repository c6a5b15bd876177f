"""The paper's method: offset removal, normalisation, and an RBF support vector classifier found by grid search."""

import warnings

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from railsense.core.errors import InputError
from railsense.grease.calibration.model import Calibration, Classifier, index_of
from railsense.grease.calibration.physical import standoff_range
from railsense.recordings.grease_tables import LabTable

GRID = {"C": [0.01, 0.1, 1, 10], "gamma": ["scale", 0.0001, 0.001, 0.01, 0.1]}
FOLDS = 5
MAX_ROWS = 2000  # its time grows with their square


def fit_svc(lab: LabTable, dry_below_um: float) -> Calibration:
    indices = index_of(lab.thickness_um, dry_below_um)
    counts = np.unique(indices, return_counts=True)[1]
    if np.count_nonzero(counts > 1) < 2:
        raise InputError("svc needs two rows each of two thickness indices; --method physical can do with less")
    if len(indices) > MAX_ROWS:
        raise InputError(f"more than svc's limit of {MAX_ROWS:,} rows; use --method physical")
    bare = lab.thickness_um == 0
    offset_v = float(lab.intensity_v[bare].mean()) if bare.any() else 0.0
    features = np.column_stack([lab.standoff_m, lab.intensity_v - offset_v])
    lowest, span = features.min(axis=0), np.where(np.ptp(features, axis=0) > 0, np.ptp(features, axis=0), 1.0)
    points = (features - lowest) / span
    folds = StratifiedKFold(min(FOLDS, counts.max()), shuffle=True, random_state=0)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        search = GridSearchCV(SVC(), GRID, cv=folds, refit=False).fit(points, indices)
    classifier = Classifier(
        c=search.best_params_["C"],
        gamma=search.best_params_["gamma"],
        lowest=tuple(lowest),
        span=tuple(span),
        points=points.tolist(),
        indices=indices.tolist(),
        accuracy=search.best_score_,
    )
    return Calibration(
        method="svc", offset_v=offset_v, offset_measured=bool(bare.any()), classifier=classifier, **standoff_range(lab)
    )
