import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from retrieval.models.collections import Collection
from retrieval.models.images import MAX_PATH_LENGTH, Original


class Search(models.Model):
    """A query and its ranked results, as they were when it ran."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="searches")
    query = models.ForeignKey(Original, models.PROTECT, related_name="searches")
    query_name = models.CharField(max_length=MAX_PATH_LENGTH)
    method = models.CharField(max_length=50)
    ranking = models.CharField(max_length=50)
    results = models.JSONField()
    """[image id, score] pairs, best first."""
    unmatched = models.BooleanField()
    """Whether even the best results were not really like the query."""
    searched_count = models.IntegerField()
    missed_count = models.IntegerField()
    """How many images were not yet indexed."""
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.query_name

    def get_absolute_url(self) -> str:
        return reverse("search", args=[self.pk])
