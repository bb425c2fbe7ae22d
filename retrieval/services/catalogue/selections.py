"""Doing one thing to many of a collection's images. Each is done to those that a person may."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Self

from django.contrib.auth.models import User
from django.db.models import QuerySet

from retrieval import access
from retrieval.errors import InvalidRequestError
from retrieval.models import Collection, Image
from retrieval.services.catalogue import duplicates, folders, tags
from retrieval.services.catalogue.filters import Filters
from retrieval.services.files import downloads

MAX_DOWNLOADED = 20_000
_BATCH = 500


@dataclass(frozen=True)
class Selection:
    user: User
    collection: Collection
    ids: Sequence[int]

    @classmethod
    def matching(
        cls, user: User, collection: Collection, filters: Filters, up_to: int | None = None
    ) -> Self:
        """Every ready image that fits. `up_to` leaves out those added since a page was shown."""
        found = filters.apply(collection.newest_images(), collection)
        found = found if up_to is None else found.filter(pk__lte=up_to)
        return cls(user, collection, list(found.values_list("pk", flat=True)))

    def without(self, ids: Sequence[int]) -> Self:
        left_out = set(ids)
        return type(self)(self.user, self.collection, [pk for pk in self.ids if pk not in left_out])

    def tag(self, names: str) -> int:
        return sum(tags.add(some, names) for some in self._among(access.taggable_images(self.user)))

    def untag(self, names: str) -> int:
        count = 0
        for some in self._among(access.taggable_images(self.user)):
            for name in tags.parse(names):
                tags.remove(some, name)
            count += some.count()
        return count

    def move(self, folder: str) -> int:
        """A linked image lies where its file does, so those who may delete an image may move it."""
        batches, folder = self._among(access.deletable_images(self.user)), folders.normal(folder)
        return sum(folders.move(self.collection, some, folder) for some in batches)

    def delete(self) -> int:
        """A known copy that stays gets an image's tags and fields."""
        batches = self._among(access.deletable_images(self.user))
        return sum(duplicates.delete_with_heirs(self.collection, some)[0] for some in batches)

    def archive(self) -> Iterator[bytes]:
        return downloads.archive(self.images(MAX_DOWNLOADED, "download"))

    def images(self, most: int, purpose: str) -> list[Image]:
        if len(self.ids) <= most:
            batches = self._among(access.images(self.user).select_related("original"))
            if found := [image for some in batches for image in some]:
                return found
        raise InvalidRequestError(f"Choose from 1 to {most:,} images to {purpose}.")

    def _among(self, allowed: QuerySet[Image]) -> Iterator[QuerySet[Image]]:
        for batch in batched(dict.fromkeys(self.ids), _BATCH):
            yield allowed.filter(collection=self.collection, pk__in=batch)
