from django.conf import settings
from django.db import models

from retrieval.models.collections import Collection


class Team(models.Model):
    name = models.CharField(max_length=100, unique=True)
    members = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="teams", blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Role(models.IntegerChoices):
    """Each may do all that those before it may."""

    VIEWER = 1
    CONTRIBUTOR = 2
    MANAGER = 3


class Grant(models.Model):
    """A person's or a team's role in a collection."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="grants")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, blank=True)
    role = models.SmallIntegerField(choices=Role)

    class Meta:
        ordering = ["-role", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "user"], name="one_grant_a_person"),
            models.UniqueConstraint(fields=["collection", "team"], name="one_grant_a_team"),
            models.CheckConstraint(
                condition=models.Q(user=None) ^ models.Q(team=None), name="a_person_or_a_team"
            ),
        ]

    def __str__(self) -> str:
        return str(self.user or self.team)


class Invitation(models.Model):
    """A link with which one person can create an account."""

    digest = models.CharField(max_length=64, unique=True)
    label = models.CharField("who it is for", max_length=100)
    teams = models.ManyToManyField(Team, blank=True)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.label


class Token(models.Model):
    """A personal key to the API. Only its hash is stored."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    used_on = models.DateField(null=True)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name


class PasswordAttempt(models.Model):
    """A password that was tried, and was wrong or is still being checked."""

    target = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"From {self.address}"
