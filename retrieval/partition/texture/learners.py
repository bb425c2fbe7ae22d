"""The three kinds of classifier that the texture model combines."""

import threading
from typing import Any

import numpy as np

from retrieval.texture.arrays import Floats, Integers, Mask

TREES = 20
# Chosen on the three painted sets together, with benchmarks.painting.
FINE_EVIDENCE = 5
"""The logistic regression's C times its number of examples."""
FINE_AGREEMENT = 0.88, 0.94
"""The range of `sufficiency`."""
_loading = threading.Lock()


def scikit_learn() -> Any:
    """Loaded on first use, since that takes a second, and by one thread, since two would fail."""
    with _loading:
        import sklearn.ensemble
        import sklearn.linear_model
    return sklearn


def extra_trees(features: Floats, classes: Integers, cells: Floats) -> Floats:
    forest = (
        scikit_learn().ensemble.ExtraTreesClassifier(TREES, random_state=0).fit(features, classes)
    )
    return forest.predict_proba(cells).astype(np.float32)


def logistic_regression(features: Floats, classes: Integers, cells: Floats) -> Floats:
    """An (F + 1, K) affine map of plain features."""
    mean, deviation = cells.mean(axis=0), cells.std(axis=0) + 0.05
    regression = scikit_learn().linear_model.LogisticRegression(alpha=len(classes) / FINE_EVIDENCE)
    fitted = regression.fit((features - mean) / deviation, classes)
    weights = fitted.coef_.T / deviation[:, None]
    affine = np.vstack([weights, fitted.intercept_ - mean @ weights]).astype(np.float32)
    return np.hstack([-affine, affine]) / 2 if affine.shape[1] == 1 else affine


def discriminant(
    features: Floats, members: Floats, shrinkage: float, noise: Floats | float = 0
) -> tuple[Floats, Floats]:
    """Fisher's (D, K) weights and (K,) bias, from (N, K) degrees of membership."""
    sizes = members.sum(axis=0) + np.float32(1e-3)
    means = members.T @ features / sizes[:, None]
    weighted = features * np.sqrt(members.sum(axis=1, keepdims=True))
    within = (weighted.T @ weighted - (means.T * sizes) @ means) / sizes.sum()
    within += noise
    within += shrinkage * max(within.trace() / len(within), 0.01) * np.eye(len(within), dtype="f4")
    weights = np.linalg.solve(within, means.T)
    return weights, -(means * weights.T).sum(axis=1) / 2


def softmax(scores: Floats) -> Floats:
    """Over the first axis."""
    powers = scores - scores.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers


def sufficiency(agrees: Mask) -> float:
    """From 0 to 1: how well the fine features alone tell the classes apart."""
    return float(np.interp(agrees.sum() / max(len(agrees), 1), FINE_AGREEMENT, (0, 1)))
