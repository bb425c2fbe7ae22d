import unicodedata
from functools import cached_property
from typing import NamedTuple, Self

import msgspec
import numpy as np
from django.conf import settings
from django.db import models
from django.urls import reverse

from retrieval.imaging import Box
from retrieval.imaging.masks import Areas
from retrieval.imaging.sidecars import Extras
from retrieval.models.archives import Column, LinkedFolder
from retrieval.models.collections import Collection
from retrieval.texture.measures import Measures

MAX_PATH_LENGTH = 600


class Original(models.Model):
    """An image file's bytes, stored once under their hash, or left in a linked folder."""

    sha256 = models.CharField(max_length=64, unique=True)
    size = models.BigIntegerField()
    format = models.CharField(max_length=20)
    width = models.IntegerField()
    height = models.IntegerField()
    pixel_size = models.FloatField(null=True)
    """Metres, as the file itself gives it."""
    scale_source = models.CharField(max_length=50, blank=True)
    used_at = models.DateTimeField(null=True)
    """When it last gained or lost a use. An unused original is kept for a while after that.

    It is null once the file has been removed, where old searches still name the row.
    """

    def __str__(self) -> str:
        return self.sha256

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def file_name(self) -> str:
        return f"{self.sha256[:2]}/{self.sha256}"


class Reading(NamedTuple):
    """All that decides which pixels an original gives."""

    sha256: str
    mask: Areas = ()
    extras: Extras = Extras()

    @classmethod
    def of(cls, sha256: str, mask: Areas, extras: object) -> Reading:
        """From stored values."""
        return cls(sha256, tuple(map(tuple, mask)), msgspec.convert(extras, Extras))

    @property
    def original(self) -> Original:
        return Original(sha256=self.sha256)


class PresentImages(models.Manager["Image"]):
    def get_queryset(self) -> models.QuerySet[Image]:
        return super().get_queryset().exclude(state=Image.State.MISSING)


class Image(models.Model):
    """An original's place in a collection."""

    class State(models.TextChoices):
        PENDING = "pending", "Waiting"
        READY = "ready", "Ready"
        FAILED = "failed", "Failed"
        MISSING = "missing", "Missing"

    PRESENT_STATES = (State.PENDING, State.READY, State.FAILED)

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="images")
    original = models.ForeignKey(Original, models.PROTECT, related_name="images")
    path = models.CharField(max_length=MAX_PATH_LENGTH)
    search_path = models.TextField(editable=False)
    """The path, folded: databases ignore the letter case of ASCII alone."""
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    created_at = models.DateTimeField("added", auto_now_add=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    error = models.TextField(blank=True)
    link = models.ForeignKey(LinkedFolder, models.PROTECT, null=True, related_name="images")
    file = models.BinaryField(default=b"")
    """Its path in the linked folder, as the file system spells it."""
    stamp = models.CharField(max_length=50, blank=True)
    """That file's size and time of change when it was hashed."""
    missing_since = models.DateTimeField(null=True)
    successor = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    """The image that got its tags and fields, since it went missing."""
    lines_up_with_successor = models.BooleanField(default=False)
    """Whether that has the same picture in the same pixels, so that partitions can follow."""
    mask = models.JSONField(default=list)
    """The areas to ignore: a copy from the collection's masks."""
    metadata = models.JSONField(default=dict)
    """By `Column.key`."""
    pixel_size = models.FloatField(null=True)
    """Metres, from the first that it has of the next three, or else from its original."""
    given_pixel_size = models.FloatField(null=True)
    """As a person set it."""
    scale_column = models.ForeignKey(Column, models.SET_NULL, null=True, related_name="+")
    sidecar_scale = models.JSONField(null=True)
    """Metres, and which file says so."""
    extras = models.JSONField(default=dict)
    """An `Extras`: what its sidecars and its users add to the file."""
    sidecar_stamp = models.CharField(max_length=16, blank=True)
    """Changes with any of a linked file's sidecars."""
    omissions = models.JSONField(default=dict)
    """What was left out when it was read."""
    rose = models.BinaryField(default=b"")
    """The strength of lines at each degree, as 16-bit floats up to 1."""
    orientation = models.FloatField(null=True)
    directionality = models.FloatField(null=True)
    regularity = models.FloatField(null=True)
    coarseness = models.FloatField(null=True)

    MEASURES = ("orientation", "directionality", "regularity", "coarseness")

    objects = PresentImages()
    """Also behind `collection.images`. A linked image whose file has gone is seen nowhere."""
    with_missing = models.Manager["Image"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["original", "collection", "path"],
                condition=models.Q(link=None),
                name="one_image_a_file_and_path",
            )
        ]
        indexes = [
            models.Index(fields=["collection", "state", "id"]),
            models.Index(fields=["collection", "orientation"]),
            models.Index(fields=["collection", "path"]),
            models.Index(fields=["collection", "search_path"]),
            models.Index(fields=["collection", "directionality", "id"]),
            models.Index(fields=["collection", "regularity", "id"]),
            models.Index(fields=["collection", "coarseness", "id"]),
        ]

    def __str__(self) -> str:
        return self.path

    def get_absolute_url(self) -> str:
        return reverse("image", args=[self.pk])

    @staticmethod
    def folded(text: str) -> str:
        return unicodedata.normalize("NFC", text.casefold())

    def move_to(self, path: str) -> Self:
        self.path, self.search_path = path, self.folded(path)
        return self

    @property
    def measures(self) -> Measures:
        rose = np.frombuffer(self.rose, "<f2").astype(np.float32)
        return Measures(**{name: getattr(self, name) for name in self.MEASURES}, rose=rose)

    @measures.setter
    def measures(self, measures: Measures) -> None:
        for name in self.MEASURES:
            setattr(self, name, getattr(measures, name))
        self.rose = measures.rose.astype("<f2").tobytes()

    @property
    def reading(self) -> Reading:
        return Reading.of(self.original.sha256, self.mask, self.extras)

    @property
    def own_scale(self) -> tuple[float | None, str]:
        """The pixel size that its files give, and where."""
        size, source = self.sidecar_scale or (self.original.pixel_size, self.original.scale_source)
        return size, source

    @property
    def scale_source(self) -> str:
        if self.given_pixel_size:
            return "set by hand"
        for column in self.collection.columns.all() if self.scale_column_id else ():
            if column.pk == self.scale_column_id:
                return f"from the field “{column}”"
        return f"from {self.own_scale[1] or 'its file'}" if self.pixel_size else ""

    @cached_property
    def tag_names(self) -> list[str]:
        return list(self.tags.values_list("name", flat=True))

    @property
    def fields(self) -> dict[str, str | float]:
        """Its metadata by name. Prefetch `collection__columns` for many images."""
        columns = self.collection.columns.all() if self.metadata else []
        return {c.name: self.metadata[c.key] for c in columns if c.key in self.metadata}

    @property
    def field_texts(self) -> dict[str, str]:
        """The same as people read it, with units."""
        columns = self.collection.columns.all() if self.metadata else []
        return {c.name: c.text(self.metadata[c.key]) for c in columns if c.key in self.metadata}

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


class Tag(models.Model):
    image = models.ForeignKey(Image, models.CASCADE, related_name="tags")
    name = models.CharField(max_length=60, db_index=True)
    """In lower case."""

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["image", "name"], name="one_tag_a_name")]

    def __str__(self) -> str:
        return self.name
