"""How much of an image is unlike anything that was painted."""

import numpy as np
from scipy.spatial.distance import cdist

from retrieval.partition import painting
from retrieval.partition.plans import TrainingSet
from retrieval.partition.result import Result
from retrieval.texture.arrays import Floats

CELLS = 400
MAX_DISTANCE = 1.0
"""In root-mean-square standard deviations of the examples. Chosen with benchmarks.familiarity."""


def unfamiliar_share(result: Result, basis: TrainingSet | None) -> float | None:
    """The share of cells that are far from every example. None without a painted set."""
    if not (basis and basis.paintings and result.saved and result.saved.paintings):
        return None
    return float(np.mean(distances(result, basis) > MAX_DISTANCE))


def distances(result: Result, basis: TrainingSet) -> Floats:
    scene = result.scene
    own = painting.examples_in(scene, result.saved)[0]
    examples = np.vstack([painting.examples_in(scene, basis)[0], own])
    chosen = np.random.default_rng(0).choice(np.flatnonzero(scene.valid), CELLS)
    cells = scene.features_at(*np.divmod(chosen, scene.grid[1]))
    return (
        cdist(cells, examples, "seuclidean", V=examples.var(axis=0) + 1e-4).min(axis=1)
        / cells.shape[1] ** 0.5
    )
