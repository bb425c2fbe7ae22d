"""Sorting a collection's images: into classes that people have named, and into groups."""

from django.db import models
from django.urls import reverse

from retrieval.models.archives import Column
from retrieval.models.collections import Collection
from retrieval.models.images import MAX_PATH_LENGTH, Image
from retrieval.models.tasks import Task


class Labeller(Task):
    """What a collection's classes are. Its task suggests one for each image that has none."""

    class By(models.TextChoices):
        FOLDER = "folder"
        TAG = "tag"
        FIELD = "field"

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="labeller")
    by = models.CharField(max_length=10, choices=By)
    root = models.CharField(max_length=MAX_PATH_LENGTH, blank=True)
    """The folder that holds the classes' folders."""
    column = models.ForeignKey(Column, models.CASCADE, null=True, related_name="+")
    classes = models.JSONField(default=list)
    """The folders, tags or values that count as classes."""
    folder = models.CharField(max_length=MAX_PATH_LENGTH, blank=True)
    """Where the images to label are. Empty for anywhere."""
    automatic = models.BooleanField(default=False)
    """Whether new images are labelled while no one is looking."""
    revision = models.BigIntegerField(default=0)
    members_digest = models.CharField(max_length=32, blank=True)
    """The collection's revision, and its examples and batch, when the last run began."""
    examples_digest = models.CharField(max_length=32, blank=True)
    last_feature = models.BigIntegerField(default=0)
    """The examples, and the highest id of a feature, that the suggestions were made from."""

    def __str__(self) -> str:
        return str(self.collection)

    def get_absolute_url(self) -> str:
        return reverse("labels", args=[self.collection_id])

    @property
    def version(self) -> str:
        """Changes whenever the suggestions may have."""
        return f"{self.pk}-{self.finished_at.timestamp() if self.finished_at else 0}"


class Suggestion(models.Model):
    """A labeller's opinion of an image. It stays as it was once a person has given a label."""

    labeller = models.ForeignKey(Labeller, models.CASCADE, related_name="suggestions")
    image = models.OneToOneField(Image, models.CASCADE, related_name="suggestion")
    label = models.TextField()
    runner_up = models.TextField()
    confidence = models.FloatField()
    novelty = models.FloatField()
    nearest = models.JSONField()
    """The ids of the most similar examples."""

    def __str__(self) -> str:
        return self.label


class FolderLabel(models.Model):
    """A person's label where the classes are folders. No file is moved for it."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="folder_label")
    name = models.CharField(max_length=MAX_PATH_LENGTH)

    def __str__(self) -> str:
        return self.name


class LabelCheck(Task):
    """The latest trial of a labeller on its own examples."""

    labeller = models.OneToOneField(Labeller, models.CASCADE, related_name="label_check")
    examples_digest = models.CharField(max_length=32, blank=True)
    """Of the examples when it began."""
    verdicts = models.JSONField(default=list)
    """A `checks.Verdict` for each example that was tried."""

    def __str__(self) -> str:
        return str(self.labeller)


class Grouping(Task):
    """The latest groups and likeness map of a collection."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="grouping")
    atlas = models.BinaryField(default=b"")
    """`sorting.atlas.Atlas`, as bytes."""
    version = models.CharField(max_length=32, blank=True)
    """A digest of the atlas. The numbers of groups mean something only with it."""
    revision = models.BigIntegerField(default=0)
    """The collection's, when the atlas was made."""

    def __str__(self) -> str:
        return str(self.collection)
