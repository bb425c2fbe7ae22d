"""Thumbnails and previews. They are derived, so a missing one is made again when asked for."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import IO

import msgspec
import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import storages

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Picture, read_picture
from retrieval.imaging.decoding import WORKING_SIDE
from retrieval.imaging.picture import MAX_ASPECT
from retrieval.imaging.sidecars import Extras
from retrieval.models import Original, Reading
from retrieval.services.files import originals
from retrieval.texture.arrays import Bytes


@dataclass(frozen=True)
class Rendition:
    side: int
    quality: int

    @property
    def folder(self) -> str:
        return f"jpeg-{self.side}-{self.quality}"

    def file_name(self, reading: Reading) -> str:
        # A mask changes the contrast, though a rendition still shows all of the image.
        areas = [[float(side) for side in area] for area in reading.mask]
        variant = f"-{zlib.crc32(repr(areas).encode()):x}" if areas else ""
        if reading.extras != Extras():
            variant += f"-{zlib.crc32(msgspec.json.encode(reading.extras)):x}"
        return f"{self.folder}/{reading.original.file_name}{variant}.jpg"

    def save(self, reading: Reading, whole: Picture | None = None) -> None:
        """A picture of the `whole` image spares decoding again."""
        picture = whole or originals.picture_of(reading, side=self.side, for_display=True)
        fit = min(1, MAX_ASPECT * self.side / max(picture.pixels.shape))
        content = ContentFile(picture.scaled(fit).to_jpeg(self.quality))
        storages["derived"].save(self.file_name(reading), content)

    def open(self, reading: Reading) -> IO[bytes]:
        storage, name = storages["derived"], self.file_name(reading)
        with suppress(FileNotFoundError):
            if (file := storage.open(name)).size:
                return file
            file.close()  # A power cut can leave an empty file.
        self.save(reading)
        return storage.open(name)


THUMBNAIL = Rendition(WORKING_SIDE, 82)
RENDITIONS = {"thumbnail": THUMBNAIL, "preview": Rendition(1200, 88)}


def thumbnail_pixels(reading: Reading) -> Bytes:
    """For comparing pictures. A flat one, which is like no other, stands in for the unreadable."""
    try:
        with THUMBNAIL.open(reading) as file:
            return read_picture(file, ignore=reading.mask).pixels
    except UnreadableFileError:
        return np.zeros((8, 8, 3), np.uint8)


def remove(removed: Iterable[Original]) -> None:
    storage, hashes = storages["derived"], defaultdict(set)
    for original, rendition in product(removed, RENDITIONS.values()):
        hashes[rendition.file_name(Reading(original.sha256)).rpartition("/")[0]].add(
            original.sha256
        )
    for folder, removed_hashes in hashes.items():
        with suppress(FileNotFoundError):
            for name in (
                name for name in storage.listdir(folder)[1] if name[:64] in removed_hashes
            ):
                storage.delete(f"{folder}/{name}")
