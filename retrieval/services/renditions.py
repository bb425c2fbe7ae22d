"""Thumbnails and previews. They are derived, so a missing one is made again when asked for."""

from dataclasses import dataclass
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import storages

from retrieval.imaging import Picture
from retrieval.imaging.decoding import WORKING_SIDE
from retrieval.imaging.picture import LONGEST_ASPECT
from retrieval.models import Original
from retrieval.services import originals


@dataclass(frozen=True)
class Rendition:
    side: int
    quality: int

    def file_name(self, original: Original) -> str:
        return f"jpeg-{self.side}-{self.quality}/{original.file_name}.jpg"

    def save(self, original: Original, picture: Picture) -> None:
        fit = min(1, LONGEST_ASPECT * self.side / max(picture.pixels.shape))
        content = ContentFile(picture.scaled(fit).to_jpeg(self.quality))
        storages["derived"].save(self.file_name(original), content)

    def open(self, original: Original) -> IO[bytes]:
        storage, name = storages["derived"], self.file_name(original)
        if not storage.exists(name) or not storage.size(name):
            self.save(original, originals.picture_of(original, self.side))
        return storage.open(name)


THUMBNAIL = Rendition(WORKING_SIDE, 82)
RENDITIONS = {"thumbnail": THUMBNAIL, "preview": Rendition(1200, 88)}


def remove(original: Original) -> None:
    for rendition in RENDITIONS.values():
        storages["derived"].delete(rendition.file_name(original))
