import copy
import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from retrieval.models.archives import Column
from retrieval.models.collections import Collection
from retrieval.models.images import Image, Original
from retrieval.models.tasks import Task


class Preparation(Task):
    """An original made ready for partitioning by one recipe. Its files are derived."""

    original = models.ForeignKey(Original, models.CASCADE, related_name="preparations")
    key = models.CharField(max_length=32, unique=True)
    recipe = models.JSONField()

    def __str__(self) -> str:
        return str(self.original.images.first() or self.key)


class ClassSet(models.Model):
    """A selection or named classes, saved to be applied to other rasters."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="class_sets")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=100)
    recipe = models.JSONField()
    """With the bands and stretch spelt out, so that every raster is normalised alike."""
    saved = models.JSONField()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "owner", "name"], name="one_set_a_name")
        ]

    def __str__(self) -> str:
        return self.name


class Survey(models.Model):
    """A class set applied to every image of a collection, as one partition each."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="surveys")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=100)
    recipe = models.JSONField(default=dict)
    basis = models.JSONField(null=True)
    """A copy of the class set, with its `recipe`."""
    takes_new_images = models.BooleanField(default=True)
    folder = models.CharField(max_length=600, blank=True)
    """The one that its images are in, if it is not of the whole collection."""
    min_patch = models.IntegerField(default=1)
    unit = models.CharField(max_length=10, blank=True)
    particles = models.JSONField(default=dict)
    """Which classes' particles are measured, and how."""
    specimen_column = models.ForeignKey(Column, models.SET_NULL, null=True, related_name="+")
    """The field that says which images show one specimen. Without one, their folder does."""
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("survey", args=[self.pk])


class PresentPartitions(models.Manager["Partition"]):
    def get_queryset(self) -> models.QuerySet[Partition]:
        missing = Image.with_missing.filter(pk=models.OuterRef("image"), state=Image.State.MISSING)
        return super().get_queryset().filter(~models.Exists(missing))


class Partition(models.Model):
    """What a person has asked of one image. The classes follow from it, and are not stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    image = models.ForeignKey(Image, models.CASCADE, related_name="partitions")
    preparation = models.ForeignKey(Preparation, models.PROTECT, related_name="partitions")
    survey = models.ForeignKey(Survey, models.CASCADE, null=True, related_name="partitions")
    moved_from = models.ForeignKey(Image, models.SET_NULL, null=True, related_name="+")
    """The missing image that it was made on, to which it goes back if that returns."""
    plan = models.JSONField(default=dict)
    basis = models.JSONField(null=True)
    """A copy of the class set that it started from. A survey holds its partitions' one."""
    basis_name = models.CharField(max_length=100, blank=True)
    frozen = models.BooleanField(default=False)
    """Whether it is a copy that a shared page shows."""
    version = models.IntegerField(default=0)
    legend = models.JSONField(null=True)
    """The classes' areas."""
    particles = models.JSONField(default=dict)
    """As a survey's, which holds for its own partitions."""
    is_outdated = models.BooleanField(default=False, db_index=True)
    """Whether its image's extras have changed since it was prepared."""
    is_cancelled = models.BooleanField(default=False)
    """Whether its owner has stopped waiting for the preparation, which others may share."""
    updated_at = models.DateTimeField(auto_now=True)

    objects = PresentPartitions()
    """Those of a missing image wait unseen for its return."""
    with_missing = models.Manager["Partition"]()

    def __str__(self) -> str:
        return f"Partition of image {self.image_id}"

    def get_absolute_url(self) -> str:
        return reverse("partition", args=[self.pk])

    @property
    def own_preparation(self) -> Preparation:
        """The preparation as its owner is told of it."""
        seen = copy.copy(self.preparation)
        if self.is_cancelled and seen.is_waiting:
            seen.state = Task.State.CANCELLED
        return seen
