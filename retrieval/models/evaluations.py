from django.db import models
from django.urls import reverse

from retrieval.models.collections import Collection
from retrieval.models.tasks import Task


class Evaluation(Task):
    """A comparison of methods on a collection's class folders."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="evaluations")
    methods = models.JSONField()
    reports = models.JSONField(default=dict)
    """By method, a `Report` whose worst queries hold [image id, class] pairs."""
    errors = models.JSONField(default=dict)
    """By method, why it could not be measured."""

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return str(self.collection)

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])
