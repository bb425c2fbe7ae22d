import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.urls import reverse

from retrieval.imaging import Box
from retrieval.models.collections import Collection
from retrieval.models.images import MAX_PATH_LENGTH, Image, Original, Reading


class Search(models.Model):
    """A query and its ranked results, as they were when it ran."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    collections = models.ManyToManyField(Collection, related_name="searches")
    name = models.CharField(max_length=200, blank=True)
    """A search with a name is kept. Others are removed after a while."""
    options = models.JSONField()
    """`Options`, with the method and ranking filled in."""
    marks = models.JSONField()
    """A list of `Mark`."""
    results = models.JSONField()
    """[image id, score, x, y, width, height] rows, best first."""
    inside = models.BooleanField()
    """Whether windows were searched."""
    to_scale = models.BooleanField(default=False)
    """Whether physical sizes were compared."""
    unmatched = models.BooleanField()
    """Whether even the best results were not really like the query."""
    searched_count = models.IntegerField()
    """How many images were compared, once the filters had been applied."""
    missed_count = models.IntegerField()
    """How many images were not yet indexed."""
    notes = models.JSONField(default=list)
    """Sentences about collections that were searched otherwise than one would expect."""
    is_deleted = models.BooleanField(default=False)
    """Its owner has deleted it, and it stays only for the pages that were shared from it."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["owner", "-created_at"])]

    def __str__(self) -> str:
        return self.name or f"Similar to {self.query}"

    def get_absolute_url(self) -> str:
        return reverse("search", args=[self.pk])

    @property
    def query(self) -> Example:
        for first in self.examples.all():
            return first
        raise Example.DoesNotExist  # The search has been deleted since it was read.


class Example(models.Model):
    """A picture that a search started from: a stored image or an uploaded file, or a box of one."""

    search = models.ForeignKey(Search, models.CASCADE, related_name="examples")
    original = models.ForeignKey(Original, models.PROTECT, related_name="examples")
    image = models.ForeignKey(Image, models.SET_NULL, null=True, related_name="examples")
    uploaded = models.BooleanField(default=False)
    name = models.CharField(max_length=MAX_PATH_LENGTH)
    crop = models.JSONField(null=True)
    """[x, y, width, height]."""
    mask = models.JSONField(default=list)
    extras = models.JSONField(default=dict)
    pixel_size = models.FloatField(null=True)

    local_file: Path | None = None
    """A command's query is read where it lies. Neither it nor its original is ever saved."""

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.file_name if self.is_gone else self.name

    @property
    def is_gone(self) -> bool:
        if self.image:
            return self.image.state == Image.State.MISSING
        return not (self.uploaded or self.local_file)

    @property
    def reading(self) -> Reading:
        return Reading.of(self.original.sha256, self.mask, self.extras)

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def box(self) -> Box:
        return Box(*self.crop) if self.crop else self.original.box
