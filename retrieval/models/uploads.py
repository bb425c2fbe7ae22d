import uuid

from django.conf import settings
from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.images import MAX_PATH_LENGTH


class Upload(models.Model):
    """A large file that is arriving in chunks. How much has come is the size of its part file."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    path = models.CharField(max_length=MAX_PATH_LENGTH)
    size = models.BigIntegerField()
    fingerprint = models.CharField(max_length=100)
    """Tells this file from another of the same path and size."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.path
