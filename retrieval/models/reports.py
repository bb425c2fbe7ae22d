"""What is measured, checked and exported of a partition or a survey."""

import uuid

from django.conf import settings
from django.db import models
from django.urls import reverse

from retrieval.maps.legends import MapClass
from retrieval.models.partitions import Partition, Survey
from retrieval.models.tasks import Task

Subject = Partition | Survey


class Measurement(Task):
    """What reports need of one partition. It is derived, and so are its files."""

    partition = models.OneToOneField(Partition, models.CASCADE, related_name="measurement")
    key = models.CharField(max_length=32, blank=True)
    """A hash of all that the summary was made from."""
    summary = models.JSONField(null=True)

    def __str__(self) -> str:
        survey = self.partition.survey
        return f"{survey}: {self.partition.image}" if survey else str(self.partition.image)


class SubjectTask(Task):
    """Work on one partition or one survey."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    partition = models.ForeignKey(Partition, models.CASCADE, null=True)
    survey = models.ForeignKey(Survey, models.CASCADE, null=True)

    class Meta:
        abstract = True

    @property
    def subject(self) -> Subject:
        subject = self.partition or self.survey
        assert subject
        return subject


class Export(SubjectTask):
    """A file, which is kept for a day."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    plan = models.JSONField(null=True)
    """The partition's plan when the file was asked for."""
    format = models.CharField(max_length=10)
    table = models.CharField(max_length=20, blank=True)
    """Of a CSV file."""
    strokes_only = models.BooleanField(default=False)
    is_partial = models.BooleanField(default=False)
    """Whether it may lack some of a survey's images."""
    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name


class Assessment(SubjectTask):
    """A check of accuracy. The task draws its points, and looks them up when the map changes."""

    size = models.IntegerField(default=0)
    reference_name = models.CharField(max_length=200, blank=True)
    """Of the file that its points come from, if they were not drawn to be answered."""
    reference_field = models.CharField(max_length=200, blank=True)
    unmatched = models.JSONField(default=list)
    """That file's classes which the map does not have."""
    classes = models.JSONField(default=list)
    former_classes = models.JSONField(default=list)
    """The map's when its points were last looked up, and those that it had before."""
    coverages = models.JSONField(default=dict)
    """By partition: its measurement's key, and its areas."""

    def __str__(self) -> str:
        return f"Accuracy of {self.subject}"

    def get_absolute_url(self) -> str:
        return reverse("assessment", args=[self.pk])

    @property
    def current_classes(self) -> list[MapClass]:
        return [MapClass(*one) for one in self.classes]

    @property
    def all_classes(self) -> list[MapClass]:
        return [MapClass(*one) for one in (*self.former_classes, *self.classes)]


class CheckPoint(models.Model):
    UNSURE = "unsure"

    assessment = models.ForeignKey(Assessment, models.CASCADE, related_name="points")
    number = models.IntegerField()
    partition = models.ForeignKey(Partition, models.CASCADE, related_name="+")
    x = models.IntegerField()
    y = models.IntegerField()
    stratum = models.TextField()
    mapped = models.TextField(blank=True)
    """The map's class when it was drawn, and now. Empty once it is painted, or has no data."""
    truth = models.TextField(blank=True)
    """A class's id, or `UNSURE`. Empty until it is answered."""

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["assessment", "number"], name="one_point_a_number")
        ]

    def __str__(self) -> str:
        return f"Point {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("check-point", args=[self.assessment_id, self.number])
