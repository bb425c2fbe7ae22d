"""Labelling files that stay outside the collection."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import connections
from threadpoolctl import threadpool_limits

from retrieval.models import FeatureSet
from retrieval.services.indexing import calibrations
from retrieval.services.indexing.local_workers import CONTEXT
from retrieval.services.sorting import vectors
from retrieval.services.sorting.members import Members
from retrieval.sorting import classifier
from retrieval.sorting.embedding import Embedding
from retrieval.sorting.files import MasksBySize, describe_file
from retrieval.sorting.neighbours import spread
from retrieval.texture.arrays import Floats

SMALL_LIBRARY = 400
"""A collection of fewer images is calibrated anew, together with the batch."""
MAX_SAMPLED = 1500


class Outcome(NamedTuple):
    label: str
    confidence: float
    novelty: float

    @property
    def status(self) -> str:
        return classifier.status_of(self.confidence, self.novelty)


def classify(
    feature_set: FeatureSet,
    members: Members,
    paths: Sequence[Path],
    progress: Callable[[int, int], object],
) -> Mapping[Path, Outcome | str]:
    """For each file its label, or why it cannot be read."""
    members.check()
    described = _describe(feature_set, sorted(set(paths)), progress)
    outcomes: dict[Path, Outcome | str] = {p: e for p, e in described.items() if isinstance(e, str)}
    batch = {path: one for path, one in described.items() if not isinstance(one, str)}
    if not batch:
        return outcomes
    features = np.array(list(batch.values()))
    with threadpool_limits(settings.WORKERS, "blas"):  # The workers have ended.
        embedding = _embedding(feature_set, features)
        library = members.library(feature_set, embedding)
        found = classifier.classify(library.examples.vectors, library.classes, embedding(features))
    labels = [library.names[label] for label in found.labels]
    judged = map(Outcome, labels, found.confidence.tolist(), found.novelty.tolist(), strict=True)
    return outcomes | dict(zip(batch, judged, strict=True))


def _describe(
    feature_set: FeatureSet, paths: Sequence[Path], progress: Callable[[int, int], object]
) -> dict[Path, Floats | str]:
    masks: MasksBySize = {}
    for mask in feature_set.collection.masks.all():
        masks.setdefault((mask.width, mask.height), []).extend(mask.areas)
    describe, described = partial(describe_file, feature_set.method, masks), {}
    connections.close_all()  # A forked child must not share them.
    with ProcessPoolExecutor(min(settings.WORKERS, len(paths)), CONTEXT) as pool:
        found = pool.map(describe, paths, chunksize=8)
        for path, one in zip(paths, found, strict=True):
            described[path] = one
            progress(len(described), len(paths))
    return described


def _embedding(feature_set: FeatureSet, batch: Floats) -> Embedding:
    own = calibrations.sample_of(feature_set) if feature_set.size < SMALL_LIBRARY else None
    if own is None:
        return vectors.stored_embedding(feature_set)
    features = np.vstack([own.features, batch[spread(len(batch), MAX_SAMPLED)]])
    return Embedding.fitted(vectors.space_for(feature_set), own._replace(features=features))
