import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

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
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("survey", args=[self.pk])


class Partition(models.Model):
    """What a person has asked of one image. The classes follow from it, and are not stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    image = models.ForeignKey(Image, models.CASCADE, related_name="partitions")
    preparation = models.ForeignKey(Preparation, models.PROTECT, related_name="partitions")
    survey = models.ForeignKey(Survey, models.CASCADE, null=True, related_name="partitions")
    plan = models.JSONField(default=dict)
    basis = models.JSONField(null=True)
    """A copy of the class set that it started from. A survey holds its partitions' one."""
    basis_name = models.CharField(max_length=100, blank=True)
    frozen = models.BooleanField(default=False)
    """Whether it is a copy that a shared page shows."""
    version = models.IntegerField(default=0)
    legend = models.JSONField(null=True)
    """The classes' areas."""
    updated_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"Partition of image {self.image_id}"

    def get_absolute_url(self) -> str:
        return reverse("partition", args=[self.pk])


class Measurement(Task):
    """Filling in the legend of a survey's partition, once its image has been prepared."""

    partition = models.OneToOneField(Partition, models.CASCADE, related_name="measurement")

    def __str__(self) -> str:
        return f"{self.partition.survey}: {self.partition.image}"


class Export(Task):
    """A file made from a partition or a survey. It is kept for a day."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    partition = models.ForeignKey(Partition, models.CASCADE, null=True)
    survey = models.ForeignKey(Survey, models.CASCADE, null=True)
    plan = models.JSONField(null=True)
    """The partition's plan when the file was asked for."""
    format = models.CharField(max_length=10)
    min_patch = models.IntegerField()
    strokes_only = models.BooleanField(default=False)
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name
