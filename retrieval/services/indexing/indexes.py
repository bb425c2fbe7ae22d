"""A feature set's indexes: the newest snapshot on this machine, plus the change log's tail.

Snapshots lie at `set key / calibration key / space / table / revision`.
"""

import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection

from retrieval.index import Block, Index, snapshots
from retrieval.methods import Searcher, get_method
from retrieval.methods.base import Calibration, Space
from retrieval.models import Change, Collection, FeatureSet
from retrieval.services.indexing import calibrations, changes, features
from retrieval.services.indexing.calibrations import Fitted


@dataclass(frozen=True)
class _Source:
    """One table of one feature set, in one space and under one calibration."""

    feature_set: FeatureSet
    space: Space
    fitted: Fitted
    table: features.Table

    @property
    def folder(self) -> Path:
        parts = self.feature_set.key, self.fitted.key, self.space.name, self.table.name
        return Path(settings.INDEX_DIR, *parts)

    @property
    def calibration(self) -> Calibration:
        return self.fitted.by_space.get(self.space.name, {})

    def embedded(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            yield replace(block, vectors=self.space.embed(block.vectors, self.calibration))

    def revision(self) -> int:
        rows = Collection.objects.filter(pk=self.feature_set.collection_id)
        return rows.values_list("revision", flat=True).first() or 0

    def save_snapshot(self) -> None:
        # Rows newer than this revision may be read too. Replaying their changes does no harm.
        revision = self.revision()
        blocks = self.embedded(self.table.all(self.feature_set))
        snapshots.save(self.folder, revision, blocks, coded=self.space.is_unit)


@dataclass(frozen=True)
class _Loaded:
    source: _Source
    index: Index
    stamp: object
    revision: int


_MAX_TAIL = 50_000
_TABLES = (features.WHOLE, features.WINDOWS)
_loaded: dict[tuple[str, str], list[_Loaded]] = {}
_savers: dict[str, threading.Thread] = {}
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def searcher(feature_set: FeatureSet, ranking_name: str) -> Searcher:
    """A searcher at least as new as the set's `collection`. What is missing is built."""
    ranking = get_method(feature_set.method).ranking(ranking_name)
    slot, revision = (feature_set.key, ranking.space.name), feature_set.collection.revision
    with _locks[feature_set.key]:
        tables = _loaded.get(slot)
        key = calibrations.stored_key(feature_set)
        is_current = tables is not None and not any(map(_has_changed, tables))
        if tables and is_current and _needs_background_save(tables, key):
            _save_in_background(feature_set)
        elif not tables or not is_current or key != tables[0].source.fitted.key:
            _forget_removed()
            fitted = calibrations.in_use(feature_set)
            if not _can_embed(feature_set, fitted):
                return Searcher(ranking, {}, Index())
            sources = (_Source(feature_set, ranking.space, fitted, table) for table in _TABLES)
            tables = [_from_snapshot(source) for source in sources]
            remove_older(feature_set, fitted)
        whole, windows = _loaded[slot] = [_caught_up(loaded, revision) for loaded in tables]
        return Searcher(ranking, whole.source.calibration, whole.index, windows.index)


def save_snapshots(feature_set: FeatureSet, fitted: Fitted) -> None:
    if _can_embed(feature_set, fitted):
        for space in get_method(feature_set.method).spaces:
            for table in _TABLES:
                _Source(feature_set, space, fitted, table).save_snapshot()


def fault(feature_set: FeatureSet) -> str | None:
    """What is wrong with the set's indexes on this machine, in a sentence."""
    saved = list((settings.INDEX_DIR / feature_set.key).glob("*/*/*/[0-9]*"))
    if not all(snapshots.is_intact(path) or not path.exists() for path in saved):
        return "An index file is damaged."
    with changes.lock_collection(feature_set.collection_id) as collection:
        feature_set.collection = collection  # The ids below are those at its revision.
        ids = set(feature_set.features.values_list("image", flat=True))
    for ranking in {one.space: one for one in get_method(feature_set.method).rankings}.values():
        index = searcher(feature_set, ranking.name).index
        held = {*np.delete(index.base.ids, index.outdated).tolist(), *index.tail.ids.tolist()}
        later = collection.changes.filter(revision__gt=collection.revision)
        changed_since = {pk for some in later.values_list("image_ids", flat=True) for pk in some}
        if (held ^ ids) - changed_since:
            return "An index holds other images than the database does."
    return None


def rebuild(feature_set: FeatureSet) -> None:
    shutil.rmtree(settings.INDEX_DIR / feature_set.key, ignore_errors=True)
    save_snapshots(feature_set, calibrations.in_use(feature_set))


def remove_older(feature_set: FeatureSet, fitted: Fitted) -> None:
    """Remove the snapshots of earlier calibrations. A later one may be being written just now."""
    own = settings.INDEX_DIR / feature_set.key / fitted.key
    own.mkdir(parents=True, exist_ok=True)  # An empty set has saved no snapshot.
    with suppress(FileNotFoundError):
        for other in list(own.parent.iterdir()):
            if other != own and other.stat().st_mtime_ns <= own.stat().st_mtime_ns:
                shutil.rmtree(other, ignore_errors=True)


def remove_unused() -> None:
    # Listed before the keys are read, so that a set created meanwhile keeps its folder.
    folders = list(settings.INDEX_DIR.glob("*"))
    keys = set(FeatureSet.objects.values_list("key", flat=True))
    for folder in folders:
        if folder.name not in keys:
            shutil.rmtree(folder, ignore_errors=True)


def _can_embed(feature_set: FeatureSet, fitted: Fitted) -> bool:
    return bool(fitted.by_space) or not get_method(feature_set.method).sample_size


def _needs_background_save(tables: list[_Loaded], key: str | None) -> bool:
    """Whether a large index needs a snapshot that no worker on this machine has provided.

    That takes a while, and the index in hand gives right answers meanwhile.
    """
    source, size = tables[0].source, len(tables[0].index.base)
    if size < snapshots.MIN_QUANTISED_ROWS:
        return False
    if key and key != source.fitted.key:
        newer = [replace(t.source, fitted=Fitted(key, {})).folder for t in tables]
        return any(snapshots.newest(folder) is None for folder in newer)
    return any(len(t.index.tail) > max(len(t.index.base) // 10, _MAX_TAIL) for t in tables)


def _save_in_background(feature_set: FeatureSet) -> None:
    def save() -> None:
        with closing(connection):
            save_snapshots(feature_set, calibrations.in_use(feature_set))

    if not (feature_set.key in _savers and _savers[feature_set.key].is_alive()):
        _savers[feature_set.key] = threading.Thread(target=save, daemon=True)
        _savers[feature_set.key].start()


def _has_changed(loaded: _Loaded) -> bool:
    return snapshots.stamp(loaded.source.folder) != loaded.stamp


def _forget_removed() -> None:
    for slot, (loaded, _) in list(_loaded.items()):
        if not loaded.source.folder.exists():
            _loaded.pop(slot, None)


def _from_snapshot(source: _Source) -> _Loaded:
    while True:
        stamp, revision = snapshots.stamp(source.folder), snapshots.newest(source.folder)
        if revision is None:
            # A recalibration may remove the folder while it is being written.
            with suppress(FileNotFoundError):
                source.save_snapshot()
        elif revision > source.revision():  # The database was restored to an earlier day.
            shutil.rmtree(source.folder)
        elif (block := snapshots.load(source.folder, revision)) is not None:
            return _Loaded(source, Index(block), stamp, revision)


def _caught_up(loaded: _Loaded, revision: int) -> _Loaded:
    if loaded.revision >= revision:
        return loaded
    feature_set = loaded.source.feature_set
    log = Change.objects.filter(collection=feature_set.collection_id, revision__gt=loaded.revision)
    own = log.filter(revision__lte=revision, method__in=["", feature_set.method])
    changed = sorted({pk for ids in own.values_list("image_ids", flat=True) for pk in ids})
    source = loaded.source
    current = Block.joined(list(source.embedded(source.table.some(feature_set, changed))))
    index = loaded.index.updated(changed, current)
    return replace(loaded, index=index, revision=revision)
