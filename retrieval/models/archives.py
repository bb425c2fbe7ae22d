"""What fits a collection to an existing archive: its folders, its spreadsheet and its info bars."""

import uuid

from django.conf import settings
from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.tasks import Task
from retrieval.sheets.values import with_symbol


class LinkedFolder(Task):
    """A folder on the server whose files are indexed in place. Its task is a scan."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="linked_folders")
    path = models.CharField(max_length=1000)
    mounts = models.JSONField(default=list)
    """The folders below it on which a share was mounted."""
    refused = models.JSONField(default=dict)
    """By path, [stamp, cause] for each file that is no image. It is not read again unchanged."""
    held_count = models.IntegerField(default=0)
    """How many images the last scan would have removed, had it not stopped to ask."""
    allowed_count = models.IntegerField(default=0)
    """How many the next scan may remove without asking."""
    new_after = models.BigIntegerField(null=True)
    """Until a scan has finished: the highest id of its images before it began."""

    class Meta:
        ordering = ["path"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "path"], name="one_link_a_folder")
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def refusals(self) -> list[tuple[str, str]]:
        return [(name, cause) for name, (_, cause) in sorted(self.refused.items())[:200]]


class Rereading(Task):
    """After an upgrade: reading a collection's files again, where the readers have changed."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="rereading")
    last_id = models.BigIntegerField(default=0)
    """Of the images that are done."""

    def __str__(self) -> str:
        return str(self.collection)


class Mask(models.Model):
    """Areas to ignore in the images of a folder, or of the whole collection."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="masks")
    folder = models.CharField(max_length=600, blank=True)
    areas = models.JSONField()
    """Each is [left, top, right, bottom], as shares of an image's sides."""
    width = models.IntegerField()
    height = models.IntegerField()
    """Of the image that it was drawn on. An uploaded query of this size is masked too."""

    class Meta:
        ordering = ["folder"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "folder"], name="one_mask_a_folder")
        ]

    def __str__(self) -> str:
        return self.folder or "The whole collection"


class Column(models.Model):
    """A field of the images' metadata."""

    class Kind(models.TextChoices):
        TEXT = "text"
        NUMBER = "number"
        DATE = "date"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="columns")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    unit = models.CharField(max_length=10, blank=True)
    """If it gives the pixel size, in what unit."""
    symbol = models.CharField(max_length=10, blank=True)
    """What its numbers were written with, such as % or nm."""

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "name"], name="one_column_a_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        """Its key in an image's `metadata`."""
        return f"c{self.pk}"

    def text(self, value: str | float) -> str:
        return with_symbol(value, self.symbol)


class Sheet(models.Model):
    """A spreadsheet that has been read, and waits for its preview to be accepted."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sheets")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=200)
    content = models.BinaryField(default=b"")
    layout = models.JSONField(default=dict)
    """`sheets.layouts.Layout`: what its uploader has said about how to read it."""
    found = models.JSONField(default=dict)
    """The encodings, worksheets and headings that a layout can choose from, and which it got."""
    joined = models.JSONField(null=True)
    """`sheets.joining.Joined`, with its kinds as a list of pairs. Null if it cannot be read so."""
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name
