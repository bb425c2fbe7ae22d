"""How much of an image is unlike anything that was painted."""

import numpy as np
from scipy.spatial.distance import cdist

from retrieval.partition import painting
from retrieval.partition.plans import TrainingSet
from retrieval.partition.result import Result

CELLS = 400
MAX_DISTANCE = 0.9
"""The root mean square over the features, each in deviations of the examples and the image
together. Chosen with benchmarks.familiarity."""


def unfamiliar_share(result: Result, basis: TrainingSet | None) -> float | None:
    """The share of cells that are far from every example. None without a painted set."""
    if not (basis and basis.paintings and result.saved and result.saved.paintings):
        return None
    scene = result.scene
    examples = np.vstack([painting.examples_in(scene, one)[0] for one in (basis, result.saved)])
    chosen = np.random.default_rng(0).choice(np.flatnonzero(scene.valid), CELLS)
    cells = scene.features_at(*np.divmod(chosen, scene.grid[1]))
    variances = (examples.var(axis=0) + cells.var(axis=0) + 1e-4) * cells.shape[1]
    distances = cdist(cells, examples, "seuclidean", V=variances).min(axis=1)
    return float(np.mean(distances > MAX_DISTANCE))
