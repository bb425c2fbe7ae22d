"""Fitting a method to a collection, from the images with the lowest hashes.

That sample ignores the order of uploads, and a refit has to read only its newcomers.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from django.conf import settings
from django.db.models import Min, QuerySet

from retrieval.errors import UnreadableFileError
from retrieval.methods import base, get_method, windows
from retrieval.methods.texture import LENGTH
from retrieval.models import Calibration, Feature, FeatureSet, Windows
from retrieval.services import features, ledger, originals, window_extraction
from retrieval.texture.arrays import Floats

Row = TypeVar("Row", Feature, Windows)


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
    method = get_method(feature_set.method)
    images = _lowest(feature_set.features.all(), method.sample_size)
    lenders = _lowest(feature_set.windows.all(), windows.SAMPLED_IMAGES)
    key = hashlib.sha256(repr([images, lenders]).encode()).hexdigest()[:32]
    if stored := _stored(Calibration.objects.filter(pk=feature_set.pk, key=key)):
        return stored
    rows = Feature.objects.filter(pk__in=images).select_related("image__original")
    sample = list(rows.order_by("lot"))
    if not sample:
        return Fitted(key, {})
    described = features.from_blobs([row.blob for row in sample])
    views = _views(method, sample[: method.viewed_size])
    joined = base.Sample(described, views, _window_sample(method, lenders))
    return Fitted(key, {space.name: space.fit(joined) for space in method.spaces})


def publish(feature_set: FeatureSet, fitted: Fitted, *, replace: bool = True) -> None:
    arrays: dict[str, Any] = {
        f"{space}.{part}": array
        for space, parts in fitted.by_space.items()
        for part, array in parts.items()
    }
    np.savez(blob := BytesIO(), **arrays)
    rows = Calibration.objects.filter(pk=feature_set.pk)
    with suppress(ledger.CollectionGoneError), ledger.locked(feature_set.collection_id):
        if replace:
            rows.delete()
        # With nothing to learn from yet, none is stored, so that the first images get a fit.
        learnt = arrays or not get_method(feature_set.method).sample_size
        if learnt and not rows.exists() and FeatureSet.objects.filter(pk=feature_set.pk).exists():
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
        except (BadZipFile, EOFError, ValueError):
            rows.delete()
    return None


def _lowest(rows: QuerySet[Row], count: int) -> list[int]:
    """The ids of the rows with the lowest lots, one a picture. A redone row has a new id."""
    return [pk for _, pk in rows.values_list("lot").annotate(Min("pk")).order_by("lot")[:count]]


def _views(method: base.Method, rows: list[Feature]) -> Floats:
    def describe(row: Feature) -> Floats:
        try:
            return method.describe_views(
                originals.picture_of(row.image.original, ignore=row.image.mask)
            )
        except UnreadableFileError:  # A lost file must not stop the whole collection's upkeep.
            return features.from_blobs([row.blob] * len(method.views))

    _fill_views(Feature.objects.all(), rows, describe)
    shape = len(method.views), -1
    return np.array([np.frombuffer(row.views or b"", "<f4").reshape(shape) for row in rows])


def _window_sample(method: base.Method, ids: list[int]) -> base.Sample | None:
    def describe(row: Windows) -> Floats:
        try:
            picture = window_extraction.finest_picture(row.image)
        except UnreadableFileError:
            return np.empty(0, np.float32)
        return windows.describe_views(method, picture)

    rows = list(
        Windows.objects.filter(pk__in=ids).select_related("image__original").order_by("lot")
    )
    _fill_views(Windows.objects.all(), rows, describe)
    viewed, others, views = [], [], []
    for row in rows:
        vectors = features.read_windows(Windows.objects.filter(pk=row.pk)).vectors
        if len(vectors):
            chosen = vectors[windows.sampled(len(vectors))]
            views.append(
                np.frombuffer(row.views or b"", "<f4").reshape(-1, len(method.views), LENGTH)
            )
            viewed.append(chosen[: len(views[-1])])
            others.append(chosen[len(views[-1]) :])
    return base.Sample(np.concatenate(viewed + others), np.concatenate(views)) if views else None


def _fill_views(table: QuerySet[Row], rows: list[Row], describe: Callable[[Row], Floats]) -> None:
    newcomers = [row for row in rows if row.views is None]
    with ThreadPoolExecutor(settings.WORKERS) as pool:
        for row, views in zip(newcomers, pool.map(describe, newcomers), strict=True):
            row.views = features.to_blob(views)
    table.bulk_update(newcomers, ["views"], batch_size=100)
