from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.tasks import Task


class DuplicateScan(Task):
    """The latest search for copies among a collection's images."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="duplicate_scan")
    groups = models.JSONField(default=list)
    """Lists of image ids."""
    revision = models.BigIntegerField(default=0)
    """The collection's, at the time of the scan."""

    def __str__(self) -> str:
        return str(self.collection)
