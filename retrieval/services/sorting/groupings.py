"""A collection's groups and likeness map. They are made in the background, and cut on request."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from retrieval.errors import ConflictError, InvalidRequestError, NotReadyError
from retrieval.models import Collection, Grouping, Image, Tag
from retrieval.services.background import tasks
from retrieval.services.indexing import feature_sets
from retrieval.services.sorting import vectors
from retrieval.sorting.atlas import Atlas
from retrieval.texture.arrays import Integers, Mask

OUTLIERS = 0
"""The number of the group that the outliers are shown in."""
MAX_EDITS = 200
_NAMING_SHARE = 0.9


class Group(NamedTuple):
    number: int
    ids: list[int]
    """The most typical first."""
    names: list[str]
    """The tags that nearly all of its images have, but not all of the collection's."""

    @property
    def title(self) -> str:
        if self.number == OUTLIERS:
            return ": ".join(["Outliers", *self.names])
        return ", ".join(self.names) or f"Group {self.number}"


@dataclass(frozen=True)
class Cut:
    """One way to cut an atlas. It is kept nowhere but in an address."""

    count: int
    edits: tuple[tuple[int, ...], ...] = ()

    @classmethod
    def parse(cls, count: int, edits: Sequence[str]) -> Self:
        """An edit is one number to split, or several with hyphens between them to merge."""
        if len(edits) > MAX_EDITS:
            raise InvalidRequestError(f"Groups can be merged or split up to {MAX_EDITS} times.")
        if not all(re.fullmatch(r"[0-9]{1,4}(-[0-9]{1,4})*", edit) for edit in edits):
            raise InvalidRequestError("An edit is a group's number, or several such as 2-5.")
        return cls(count, tuple(tuple(map(int, edit.split("-"))) for edit in edits))

    @property
    def texts(self) -> list[str]:
        return ["-".join(map(str, edit)) for edit in self.edits]

    def edited(self, numbers: Sequence[int], *, is_merge: bool) -> Self:
        if is_merge and len(set(numbers)) < 2:
            raise InvalidRequestError("Tick two or more groups to merge.")
        return self.parse(self.count, [*self.texts, "-".join(map(str, numbers))])


def start(collection: Collection) -> Grouping:
    """Group the collection, unless that is already under way."""
    vectors.check_count(collection.usable_count, "Grouping")
    feature_sets.ensure(collection, vectors.method_for(collection))
    grouping, is_new = Grouping.objects.defer("atlas").get_or_create(collection=collection)
    if is_new or not grouping.is_waiting:
        tasks.enqueue(Grouping.objects.filter(pk=grouping.pk))
    return Grouping.objects.defer("atlas").get(pk=grouping.pk)


def latest(collection: Collection) -> Grouping | None:
    return Grouping.objects.defer("atlas").filter(collection=collection).first()


def make(grouping: Grouping, progress: tasks.Progress) -> None:
    revision, found = grouping.collection.revision, read(grouping.collection)
    progress(0.1)
    content = Atlas.of(found.ids, found.vectors, progress).to_bytes()
    Grouping.objects.filter(pk=grouping.pk).update(
        atlas=content, version=hashlib.sha256(content).hexdigest()[:12], revision=revision
    )


def read(collection: Collection) -> vectors.Vectors:
    vectors.check_count(collection.usable_count, "Grouping")
    feature_set = vectors.indexed_set(collection)
    ids = feature_set.features.values_list("image", flat=True)
    return vectors.read(feature_set, vectors.stored_embedding(feature_set), ids)


def atlas_of(grouping: Grouping, version: str = "") -> Atlas:
    """`version` is the one in which a person saw the groups that they now name by number."""
    if not grouping.version:
        raise NotReadyError(grouping.stop_reason or "The groups are still being made.")
    if version not in ("", grouping.version):
        raise ConflictError("The groups have been made again since. Look at the new ones first.")
    return _loaded(grouping.pk, grouping.version)


def numbers(grouping: Grouping, cut: Cut) -> Integers:
    """The group of each image of the atlas, with the outliers apart."""
    return np.where(atlas_of(grouping).outliers, OUTLIERS, _cut(grouping.pk, grouping.version, cut))


def groups_of(grouping: Grouping, cut: Cut) -> list[Group]:
    """By number, with the outliers last. Images that have been deleted are left out."""
    atlas, own = atlas_of(grouping), numbers(grouping, cut)
    order = np.argsort(atlas.groups.atypicality(own), kind="stable")
    order = order[present(grouping)[order]]
    group_of = dict(zip(atlas.ids[order].tolist(), own[order].tolist(), strict=True))
    members = defaultdict(list)
    for pk, number in group_of.items():
        members[number].append(pk)
    names = _names(grouping.collection, group_of)
    in_order = sorted(members, key=lambda number: (number == OUTLIERS, number))
    return [Group(number, members[number], names[number]) for number in in_order]


def present(grouping: Grouping) -> Mask:
    """Which images of the atlas the collection still has."""
    ready = grouping.collection.images.filter(state=Image.State.READY)
    return np.isin(atlas_of(grouping).ids, list(ready.values_list("pk", flat=True)))


def _names(collection: Collection, group_of: dict[int, int]) -> dict[int, list[str]]:
    rows = Tag.objects.filter(image__collection=collection).values_list("image", "name")
    tagged = [(group_of[pk], name) for pk, name in rows if pk in group_of]
    sizes, totals = Counter(group_of.values()), Counter(name for _, name in tagged)
    names = defaultdict(list)
    for (number, name), count in Counter(tagged).items():
        if count >= _NAMING_SHARE * sizes[number] and totals[name] < len(group_of):
            names[number].append(name)
    return names


@lru_cache(maxsize=4)
def _loaded(pk: int, version: str) -> Atlas:
    rows = Grouping.objects.filter(pk=pk, version=version).values_list("atlas", flat=True)
    if (content := rows.first()) is None:
        raise ConflictError("The groups have just been made again. Reload the page.")
    return Atlas.from_bytes(bytes(content))


@lru_cache(maxsize=16)
def _cut(pk: int, version: str, cut: Cut) -> Integers:
    return _loaded(pk, version).groups.cut(cut.count, cut.edits)
