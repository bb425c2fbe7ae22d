"""Fitting a method to a collection, from the images with the lowest hashes.

That sample ignores the order of uploads, and a refit has to read only its newcomers.
"""

import hashlib
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Min

from retrieval.errors import UnreadableFileError
from retrieval.methods import base, get_method
from retrieval.models import Calibration, Feature, FeatureSet
from retrieval.services import features, ledger, originals
from retrieval.texture.arrays import Floats


@dataclass(frozen=True)
class Fitted:
    key: str
    by_space: dict[str, base.Calibration]


def stored_key(feature_set: FeatureSet) -> str | None:
    return Calibration.objects.filter(pk=feature_set.pk).values_list("key", flat=True).first()


def in_use(feature_set: FeatureSet) -> Fitted:
    """The published calibration. A search that comes before the first one fits it."""
    if row := Calibration.objects.filter(pk=feature_set.pk).first():
        return _decode(row)
    fitted = up_to_date(feature_set)
    publish(feature_set, fitted, replace=False)
    return fitted


def up_to_date(feature_set: FeatureSet) -> Fitted:
    """The calibration for the set as it is now: the published one, if its sample still holds."""
    method = get_method(feature_set.method)
    by_lot = feature_set.features.values_list("lot").annotate(Min("pk")).order_by("lot")
    chosen = dict(by_lot[: method.sample_size])
    key = hashlib.sha256(repr(list(chosen)).encode()).hexdigest()[:32]
    if row := Calibration.objects.filter(pk=feature_set.pk, key=key).first():
        return _decode(row)
    rows = Feature.objects.filter(pk__in=chosen.values()).select_related("image__original")
    sample = list(rows.order_by("lot"))
    if not sample:
        return Fitted(key, {})
    described = features.from_blobs([row.blob for row in sample])
    joined = base.Sample(described, _views(method, sample[: method.viewed_size]))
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


def _decode(row: Calibration) -> Fitted:
    by_space: dict[str, dict[str, Any]] = defaultdict(dict)
    with np.load(BytesIO(row.blob)) as arrays:
        for name, array in arrays.items():
            space, _, part = name.partition(".")
            by_space[space][part] = array
    return Fitted(row.key, dict(by_space))


def _views(method: base.Method, rows: list[Feature]) -> Floats:
    newcomers = [row for row in rows if row.views is None]
    with ThreadPoolExecutor(settings.WORKERS) as pool:
        described = pool.map(partial(_describe_views, method), newcomers)
        for row, blob in zip(newcomers, described, strict=True):
            row.views = blob
    Feature.objects.bulk_update(newcomers, ["views"], batch_size=100)
    return np.array(
        [features.from_blobs([row.views or b""]).reshape(len(method.views), -1) for row in rows]
    )


def _describe_views(method: base.Method, row: Feature) -> bytes:
    original = row.image.original
    try:
        picture = originals.picture_of(original)
    except UnreadableFileError:  # A lost file must not stop the whole collection's upkeep.
        return bytes(row.blob) * len(method.views)
    return features.to_blob(method.describe_views(picture, original.sha256))
