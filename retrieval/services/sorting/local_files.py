"""Labelling files that stay outside the collection."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import connections

from retrieval.methods.base import Sample
from retrieval.models import FeatureSet
from retrieval.services.indexing import calibrations
from retrieval.services.indexing.local_workers import CONTEXT
from retrieval.services.sorting import vectors
from retrieval.services.sorting.members import Members
from retrieval.sorting import classifier
from retrieval.sorting.embedding import Embedding
from retrieval.sorting.files import Described, MasksBySize, describe_file

AUGMENTED = 180
"""A library with fewer images is calibrated anew, together with the batch, of which so many are
augmented that there are this many in all. Chosen with benchmarks.labelling."""
MAX_SAMPLED = 1500


class Outcome(NamedTuple):
    label: str
    confidence: float
    novelty: float
    unfamiliar: bool
    sure: bool


def classify(
    feature_set: FeatureSet,
    members: Members,
    paths: Sequence[Path],
    progress: Callable[[int, int], object],
) -> Mapping[Path, Outcome | str]:
    """For each file its label, or why it cannot be read. The order of the files plays no part."""
    members.check()
    described = _describe(feature_set, sorted(set(paths), key=_size), progress)
    outcomes: dict[Path, Outcome | str] = {p: e for p, e in described.items() if isinstance(e, str)}
    batch = {path: one for path, one in described.items() if not isinstance(one, str)}
    if not batch:
        return outcomes
    embedding = _embedding(feature_set, list(batch.values()))
    library = members.library(feature_set, embedding)
    embedded = embedding(np.array([one.features for one in batch.values()]))
    found = classifier.classify(library.examples.vectors, library.classes, embedded)
    labels = [library.names[label] for label in found.labels]
    columns = found.confidence, found.novelty, found.unfamiliar, found.sure
    judged = map(Outcome, labels, *(column.tolist() for column in columns), strict=True)
    return outcomes | dict(zip(batch, judged, strict=True))


def _describe(
    feature_set: FeatureSet, paths: Sequence[Path], progress: Callable[[int, int], object]
) -> dict[Path, Described | str]:
    masks: MasksBySize = {}
    for mask in feature_set.collection.masks.all():
        masks.setdefault((mask.width, mask.height), []).extend(mask.areas)
    augmented = np.zeros(len(paths), bool)
    augmented[np.linspace(0, len(paths) - 1, max(AUGMENTED - feature_set.size, 0), dtype=int)] = 1
    describe, described = partial(describe_file, feature_set.method, masks), {}
    connections.close_all()  # A forked child must not share them.
    with ProcessPoolExecutor(min(settings.WORKERS, len(paths)), CONTEXT) as pool:
        found = pool.map(describe, paths, augmented, chunksize=8)
        for path, one in zip(paths, found, strict=True):
            described[path] = one
            progress(len(described), len(paths))
    return described


def _embedding(feature_set: FeatureSet, batch: list[Described]) -> Embedding:
    seen = [one for one in batch if one.augmented is not None]
    if not seen or not (own := calibrations.sample_of(feature_set)):
        return vectors.stored_embedding(feature_set)
    others = [one for one in batch if one.augmented is None]
    others = others[:: len(others) // MAX_SAMPLED + 1]
    features = np.vstack([own.features, *(one.features for one in (*seen, *others))])
    augmented = np.concatenate([own.augmented, np.array([one.augmented for one in seen])])
    sample = Sample(features, augmented, own.windows)
    return Embedding.fitted(vectors.space_for(feature_set), sample)


def _size(path: Path) -> tuple[int, Path]:
    return path.stat().st_size if path.is_file() else 0, path
