"""A feature set's index: the newest snapshot on this machine, plus the change log's tail."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import QuerySet

from retrieval.index import Block, Index, snapshots
from retrieval.models import Change, Collection, Feature, FeatureSet

_CHUNK = 10_000


@dataclass(frozen=True)
class _Loaded:
    index: Index
    snapshot: int
    revision: int


_loaded: dict[str, _Loaded] = {}
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def index_of(feature_set: FeatureSet) -> Index:
    """The index, at least as new as the set's `collection`. A missing snapshot is built."""
    with _locks[feature_set.key]:
        loaded = _loaded.get(feature_set.key)
        if loaded is None or loaded.snapshot != snapshots.newest(_folder(feature_set)):
            _forget_removed()
            loaded = _from_snapshot(feature_set)
        if loaded.revision < feature_set.collection.revision:
            loaded = _caught_up(feature_set, loaded)
        _loaded[feature_set.key] = loaded
        return loaded.index


def save_snapshot(feature_set: FeatureSet) -> None:
    # Rows newer than this revision may be read too. Replaying their changes does no harm.
    revision = _revision(feature_set)
    snapshots.save(_folder(feature_set), revision, _all_blocks(feature_set))


def remove_unused() -> None:
    folders = list(settings.INDEX_DIR.glob("*"))  # listed first, so that none is newer than `keys`
    keys = set(FeatureSet.objects.values_list("key", flat=True))
    for folder in folders:
        if folder.name not in keys:
            shutil.rmtree(folder, ignore_errors=True)


def _folder(feature_set: FeatureSet) -> Path:
    return settings.INDEX_DIR / feature_set.key


def _revision(feature_set: FeatureSet) -> int:
    rows = Collection.objects.filter(pk=feature_set.collection_id)
    return rows.values_list("revision", flat=True).first() or 0


def _forget_removed() -> None:
    for key in list(_loaded):
        if not (settings.INDEX_DIR / key).exists():
            _loaded.pop(key, None)


def _from_snapshot(feature_set: FeatureSet) -> _Loaded:
    folder = _folder(feature_set)
    while True:
        revision = snapshots.newest(folder)
        if revision is None:
            save_snapshot(feature_set)
        elif revision > _revision(feature_set):  # The database was restored to an earlier day.
            shutil.rmtree(folder)
        elif (block := snapshots.load(folder, revision)) is not None:
            return _Loaded(Index(block), revision, revision)


def _caught_up(feature_set: FeatureSet, loaded: _Loaded) -> _Loaded:
    log = Change.objects.filter(collection=feature_set.collection_id, revision__gt=loaded.revision)
    changes = dict(log.values_list("revision", "image_ids"))
    changed = sorted({pk for ids in changes.values() for pk in ids})
    index = loaded.index.updated(changed, _blocks_of(feature_set, changed))
    return _Loaded(index, loaded.snapshot, max(changes, default=loaded.revision))


def _blocks_of(feature_set: FeatureSet, ids: Sequence[int]) -> Block:
    runs = (ids[start : start + _CHUNK] for start in range(0, len(ids), _CHUNK))
    return Block.joined([read_block(feature_set.features.filter(image__in=run)) for run in runs])


def _all_blocks(feature_set: FeatureSet) -> Iterator[Block]:
    features, last = feature_set.features.order_by("image_id"), 0
    while len(block := read_block(features.filter(image__gt=last)[:_CHUNK])):
        yield block
        last = int(block.ids[-1])


def read_block(features: QuerySet[Feature]) -> Block:
    """Stored features, by image id and grouped by original."""
    rows = list(features.values_list("image", "image__original", "blob"))
    if not rows:
        return Block.joined([])
    ids, groups, blobs = zip(*rows, strict=True)
    vectors = np.frombuffer(bytearray().join(blobs), "<f4").reshape(len(rows), -1)
    return Block(np.array(ids), np.array(groups), vectors)
