from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse

from retrieval.methods import DEFAULT_METHOD, METHODS


def method_choices() -> list[tuple[str, str]]:
    return [(method.name, method.title) for method in METHODS.values()]


def validate_installed(name: str) -> None:
    if name in METHODS and (unavailable_reason := METHODS[name].unavailable_reason()):
        raise ValidationError(unavailable_reason)


class Collection(models.Model):
    """A set of images that are searched together. Its counts change only under its row lock."""

    name = models.CharField(max_length=200, unique=True)
    description = models.TextField(blank=True)
    method = models.CharField(
        "main method",
        max_length=50,
        choices=method_choices,
        default=DEFAULT_METHOD,
        validators=[validate_installed],
    )
    created_at = models.DateTimeField(auto_now_add=True)
    ready_count = models.IntegerField("ready", default=0, editable=False)
    pending_count = models.IntegerField("waiting", default=0, editable=False)
    failed_count = models.IntegerField("failed", default=0, editable=False)
    revision = models.BigIntegerField(default=0, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("collection", args=[self.pk])

    @property
    def usable_count(self) -> int:
        return self.ready_count + self.pending_count

    def newest_images(self) -> models.QuerySet[Any]:
        return self.images.filter(state="ready").select_related("original").order_by("-pk")


class Change(models.Model):
    """An entry of a collection's log: these images' features were written or deleted."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="changes")
    revision = models.BigIntegerField()
    image_ids = models.JSONField()
    method = models.CharField(max_length=50, blank=True)
    """Whose features. Empty for every method's."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "revision"], name="one_change_a_revision")
        ]

    def __str__(self) -> str:
        return f"Revision {self.revision}"
