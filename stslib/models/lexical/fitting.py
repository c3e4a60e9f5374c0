"""Fits one regressor, or the gater, with scikit-learn."""

import warnings
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from stslib.features.families import Matrix
from stslib.models.lexical.recipe import Fitting
from stslib.models.lexical.regressor import Regressor

LARGEST_EXACT = 6_000  # pairs; an exact SVR's time grows with their square, or faster
CENTRES_WHEN_LARGE = 1_024
_GATER_C = 100.0
_CHUNK = 10_000


def fit_regressor(features: Matrix, targets: np.ndarray, fitting: Fitting) -> Regressor:
    if fitting.kind == "blend":
        return _fit_blend(features.dense, targets)
    regressor = _fit_linear(features, targets, fitting)
    residuals = targets - regressor.predict(features)
    columns, points = _occurring(regressor.scaled(features))
    if fitting.centres or len(targets) > LARGEST_EXACT:
        centres, dual = _least_squares_svr(points, residuals, fitting)
        return regressor.with_kernel(columns, centres, dual, fitting.gamma)
    svr = SVR(gamma=fitting.gamma, C=fitting.c, epsilon=fitting.epsilon).fit(points, residuals)
    regressor = replace(regressor, intercept=np.array(regressor.intercept + svr.intercept_[0]))
    return regressor.with_kernel(
        columns, _dense(points[svr.support_]), _dense(svr.dual_coef_).ravel(), fitting.gamma
    )


def _fit_linear(features: Matrix, targets: np.ndarray, fitting: Fitting) -> Regressor:
    """The scaling, and the part that still works far from the training data."""
    dense = features.dense.shape[1]
    regressor = Regressor.of_weights(np.zeros(_width(features)), targets.mean(), dense)
    if fitting.scale:
        # The floor keeps a rare or constant feature from swamping the distance.
        deviations = np.maximum(features.dense.std(axis=0), 0.1)
        regressor = replace(regressor, shift=features.dense.mean(axis=0), scale=deviations)
    if not (fitting.linear and dense):
        return regressor
    ridge = Ridge(fitting.ridge).fit(regressor.scaled(features).dense.astype(float), targets)
    regressor.linear[:dense] = ridge.coef_
    return replace(regressor, intercept=np.array(ridge.intercept_))


def fit_gater(features: Matrix, classes: np.ndarray) -> list[Regressor]:
    """A multinomial logistic regression, as one linear score for each class."""
    columns, points = _occurring(features)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        gater = LogisticRegression(C=_GATER_C, max_iter=1000).fit(points, classes)
    # For two classes, scikit-learn leaves out the first one's zeros.
    weights = np.zeros((len(gater.classes_), _width(features)))
    intercepts = np.zeros(len(gater.classes_))
    weights[-len(gater.coef_) :, columns] = gater.coef_
    intercepts[-len(gater.coef_) :] = gater.intercept_
    dense = features.dense.shape[1]
    return [Regressor.of_weights(*row, dense) for row in zip(weights, intercepts, strict=True)]


def _least_squares_svr(
    points: Any, targets: np.ndarray, fitting: Fitting
) -> tuple[np.ndarray, np.ndarray]:
    """Squared loss over a reduced set of centres. Time is linear in the pairs."""
    sample = np.random.default_rng(0).permutation(len(targets))[:_CHUNK]
    count = min(fitting.centres or CENTRES_WHEN_LARGE, len(sample))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = KMeans(count, init="random", n_init=1, max_iter=10, random_state=0)
        centres = clusters.fit(points[sample]).cluster_centers_
    normal = (rbf_kernel(centres, gamma=fitting.gamma) + 1e-4 * np.eye(count)) / fitting.c
    moments = np.zeros(count)
    for start in range(0, len(targets), _CHUNK):
        some = slice(start, start + _CHUNK)
        kernels = rbf_kernel(points[some], centres, gamma=fitting.gamma)
        normal += kernels.T @ kernels
        moments += kernels.T @ targets[some]
    return centres, scipy.linalg.solve(normal, moments, assume_a="sym")


def _fit_blend(features: np.ndarray, targets: np.ndarray) -> Regressor:
    """PolyUCOMP's alpha, beta and decay: those on a grid that correlate best with the labels."""
    percentages = [(a, b, 100 - a - b) for a, b in product(range(101), repeat=2) if a + b <= 100]
    shares = np.array(percentages) / 100
    best = -np.inf
    weights = np.zeros(features.shape[1])
    for decay in range(2, features.shape[1]):
        covariance = np.cov(np.column_stack([features[:, [0, 1, decay]], targets]).T)
        variances = np.einsum("ni,ij,nj->n", shares, covariance[:3, :3], shares)
        fits = shares @ covariance[:3, 3] / np.sqrt(variances + 1e-12)
        if fits.max() > best:
            best = fits.max()
            weights[:] = 0
            weights[[0, 1, decay]] = 5 * shares[fits.argmax()]
    return Regressor.of_weights(weights, 0.0, len(weights))


def _occurring(features: Matrix) -> tuple[np.ndarray, Any]:
    """The dense columns and the sparse ones that are ever set, and the matrix of just those."""
    dense = features.dense.shape[1]
    if features.sparse is None:
        return np.arange(dense), features.dense.astype(float)
    used = np.unique(features.sparse.indices)
    points = scipy.sparse.hstack(
        [scipy.sparse.csr_matrix(features.dense), features.sparse[:, used]], "csr", float
    )
    points.sort_indices()
    return np.concatenate([np.arange(dense), dense + used]), points


def _width(features: Matrix) -> int:
    return int(
        features.dense.shape[1] + (0 if features.sparse is None else features.sparse.shape[1])
    )


def _dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if scipy.sparse.issparse(matrix) else matrix)
