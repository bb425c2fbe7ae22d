"""Fitting a method to a collection, from the images with the lowest hashes.

That sample ignores the order of uploads, and a refit has to read only its new images.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from django.db.models import Min, QuerySet

from retrieval.errors import UnreadableFileError
from retrieval.methods import base, get_method, windows
from retrieval.models import Calibration, Feature, FeatureSet, Windows
from retrieval.services.files import originals
from retrieval.services.indexing import changes, features, window_extraction
from retrieval.texture.arrays import Floats


@dataclass(frozen=True)
class Fitted:
    key: str
    by_space: dict[str, base.Calibration]


def stored_key(feature_set: FeatureSet) -> str | None:
    return Calibration.objects.filter(pk=feature_set.pk).values_list("key", flat=True).first()


def in_use(feature_set: FeatureSet) -> Fitted:
    """The published calibration. A search that comes before the first one fits it."""
    if stored := _stored(Calibration.objects.filter(pk=feature_set.pk)):
        return stored
    fitted = up_to_date(feature_set)
    publish(feature_set, fitted, replace=False)
    return fitted


def up_to_date(feature_set: FeatureSet) -> Fitted:
    """The calibration for the set as it is now: the published one, if its sample still holds."""
    method, sampled = get_method(feature_set.method), _sampled(feature_set)
    key = hashlib.sha256(repr(sampled).encode()).hexdigest()[:32]
    if stored := _stored(Calibration.objects.filter(pk=feature_set.pk, key=key)):
        return stored
    sample = _read_sample(method, *sampled)
    return Fitted(key, {space.name: space.fit(sample) for space in method.spaces} if sample else {})


def sample_of(feature_set: FeatureSet) -> base.Sample | None:
    return _read_sample(get_method(feature_set.method), *_sampled(feature_set))


def publish(feature_set: FeatureSet, fitted: Fitted, *, replace: bool = True) -> None:
    arrays: dict[str, Any] = {
        f"{space}.{part}": array
        for space, parts in fitted.by_space.items()
        for part, array in parts.items()
    }
    np.savez(blob := BytesIO(), **arrays)
    rows = Calibration.objects.filter(pk=feature_set.pk)
    with suppress(changes.CollectionGoneError), changes.lock_collection(feature_set.collection_id):
        if replace:
            rows.delete()
        # With nothing to learn from yet, none is stored, so that the first images get a fit.
        is_usable = arrays or not get_method(feature_set.method).sample_size
        if (
            is_usable
            and not rows.exists()
            and FeatureSet.objects.filter(pk=feature_set.pk).exists()
        ):
            rows.create(feature_set=feature_set, key=fitted.key, blob=blob.getvalue())


def _stored(rows: QuerySet[Calibration]) -> Fitted | None:
    """The calibration among some rows, if there is one. A damaged one is removed."""
    by_space: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, blob in rows.values_list("key", "blob"):
        try:
            with np.load(BytesIO(blob)) as arrays:
                for name, array in arrays.items():
                    space, _, part = name.partition(".")
                    by_space[space][part] = array
            return Fitted(key, dict(by_space))
        except BadZipFile, EOFError, ValueError:
            rows.delete()
    return None


def _sampled(feature_set: FeatureSet) -> list[list[int]]:
    """The ids of the sample's features, and of its windows."""
    images = _lowest(feature_set.features.all(), get_method(feature_set.method).sample_size)
    return [images, _lowest(feature_set.windows.all(), windows.SAMPLED_IMAGES)]


def _read_sample(method: base.Method, images: list[int], large: list[int]) -> base.Sample | None:
    found = Feature.objects.filter(pk__in=images).select_related("image__original")
    if not (rows := list(found.order_by("pixel_hash"))):
        return None
    described = features.from_blobs([row.blob for row in rows])
    augmented = _augmented(method, rows[: method.augmented_size])
    return base.Sample(described, augmented, _window_sample(method, large))


def _lowest[Row: (Feature, Windows)](rows: QuerySet[Row], count: int) -> list[int]:
    """The ids of the rows with the lowest hashes, one a picture. A redone row has a new id."""
    return [
        pk
        for _, pk in rows.values_list("pixel_hash")
        .annotate(Min("pk"))
        .order_by("pixel_hash")[:count]
    ]


def _augmented(method: base.Method, rows: list[Feature]) -> Floats:
    def describe(row: Feature) -> Floats:
        try:
            return method.describe_augmented(originals.picture_of(row.image.reading))
        except UnreadableFileError:  # A lost file must not stop the whole collection's calibration.
            return features.from_blobs([row.blob] * len(method.augmentations))

    _fill_augmented(Feature.objects.all(), rows, describe)
    shape = len(method.augmentations), -1
    return np.array([np.frombuffer(row.augmented or b"", "<f4").reshape(shape) for row in rows])


def _window_sample(method: base.Method, ids: list[int]) -> base.Sample | None:
    if not ids:
        return None

    def describe(row: Windows) -> Floats:
        try:
            picture = window_extraction.finest_picture(row.image)
        except UnreadableFileError:
            return np.empty(0, np.float32)
        return windows.describe_augmented(method, picture)

    rows = list(
        Windows.objects.filter(pk__in=ids)
        .defer("overview")
        .select_related("image__original")
        .order_by("pixel_hash")
    )
    _fill_augmented(Windows.objects.all(), rows, describe)
    shape = -1, len(method.augmentations), windows.descriptor_of(method).length
    first, others, augmented = [], [], []
    for row in rows:
        vectors = features.read_windows(Windows.objects.filter(pk=row.pk)).vectors
        if len(vectors):
            chosen = vectors[windows.sampled(len(vectors))]
            augmented.append(np.frombuffer(row.augmented or b"", "<f4").reshape(shape))
            first.append(chosen[: len(augmented[-1])])
            others.append(chosen[len(augmented[-1]) :])
    return (
        base.Sample(np.concatenate(first + others), np.concatenate(augmented))
        if augmented
        else None
    )


def _fill_augmented[Row: (Feature, Windows)](
    table: QuerySet[Row], rows: list[Row], describe: Callable[[Row], Floats]
) -> None:
    missing = [row for row in rows if row.augmented is None]
    with ThreadPoolExecutor(settings.WORKERS) as pool:
        for row, augmented in zip(missing, pool.map(describe, missing), strict=True):
            row.augmented = features.to_blob(augmented)
    table.bulk_update(missing, ["augmented"], batch_size=100)
