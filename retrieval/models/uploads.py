import uuid

from django.conf import settings
from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.images import MAX_PATH_LENGTH, Image


class Upload(models.Model):
    """A large file that is arriving in chunks. How much has come is the size of its part file."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="uploads")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    path = models.CharField(max_length=MAX_PATH_LENGTH)
    size = models.BigIntegerField()
    fingerprint = models.CharField(max_length=100)
    """Tells this file from another of the same path and size."""
    receipt = models.JSONField(null=True)
    """Set once it has been added, for a client whose answer was lost."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.path


class RefusedFile(models.Model):
    """A file that a person tried to add. It is listed for them until it is added or dismissed."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="refused_files")
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField(max_length=MAX_PATH_LENGTH)
    reason = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "uploader", "name"], name="one_refusal_a_name"
            )
        ]

    def __str__(self) -> str:
        return self.name


class Sidecar(models.Model):
    """An uploaded file that belongs with an image, such as its world file."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="sidecars")
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="sidecars")
    """Empty while it waits for one."""
    uploader = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    path = models.CharField(max_length=MAX_PATH_LENGTH)
    key = models.TextField()
    """The folded path of its image, with or without the ending."""
    content = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["collection", "image"])]

    def __str__(self) -> str:
        return self.path
