from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from retrieval.models.collections import Collection
from retrieval.models.images import Image
from retrieval.models.partitions import Partition
from retrieval.models.people import Team
from retrieval.models.searches import Search


class Share(models.Model):
    """A search, or a frozen copy of a partition, shown to a team or to whoever has its link."""

    token = models.CharField(max_length=50, unique=True)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="shares")
    search = models.ForeignKey(Search, models.CASCADE, null=True, related_name="shares")
    partition = models.OneToOneField(Partition, models.CASCADE, null=True, related_name="share")
    collections = models.ManyToManyField(Collection, related_name="shares")
    """Every collection that a picture on the page comes from."""
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True, related_name="shares")
    """Empty for a link."""
    title = models.CharField(max_length=200)
    note = models.TextField(blank=True, max_length=5000)
    shown = models.IntegerField(default=60)
    """How many of a search's first results are on the page."""
    allows_originals = models.BooleanField(default=False)
    password = models.CharField(max_length=200, blank=True)
    """A hash."""
    expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("shared", args=[self.token])

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Comment(models.Model):
    """A teammate's remark on a shared page, or on one of its results."""

    share = models.ForeignKey(Share, models.CASCADE, related_name="comments")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True)
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="comments")
    text = models.TextField(max_length=5000)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text
