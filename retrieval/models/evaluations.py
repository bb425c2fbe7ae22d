from django.db import models
from django.urls import reverse

from retrieval.models.collections import Collection
from retrieval.models.leased import Leased


class Evaluation(Leased):
    """A comparison of methods on a collection's class folders. It is owed until it has finished."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="evaluations")
    methods = models.JSONField()
    reports = models.JSONField(default=dict)
    """By method, a `Report` whose worst queries hold [image id, class] pairs."""
    errors = models.JSONField(default=dict)
    """By method, why it could not be measured."""
    percent_done = models.SmallIntegerField(default=0)
    attempts = models.SmallIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.pk])
