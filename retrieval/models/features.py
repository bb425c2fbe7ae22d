from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.images import Image
from retrieval.models.leased import Leased


class FeatureSet(Leased):
    """A collection's features by one method and recipe. Its lease covers the index's upkeep."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="feature_sets")
    method = models.CharField(max_length=50)
    recipe = models.CharField(max_length=200)
    key = models.CharField(max_length=32, unique=True)
    """Names the index on disk. Unlike the id, it is never reused after a restored backup."""
    size = models.IntegerField(default=0)
    tail_size = models.IntegerField(default=0)
    """How many images have changed since the last snapshot."""
    tended_revision = models.BigIntegerField(default=0)
    tended_size = models.IntegerField(default=0)
    problem = models.TextField(blank=True)
    """Why the method could not run when it was last tried."""
    paused_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["collection", "method"], name="one_set_a_method")
        ]

    def __str__(self) -> str:
        return f"{self.method} {self.recipe}"


class Feature(models.Model):
    feature_set = models.ForeignKey(FeatureSet, models.CASCADE, related_name="features")
    image = models.ForeignKey(Image, models.CASCADE, related_name="features")
    lot = models.BigIntegerField()
    """The start of the hash of its pixels. The lowest lots make up the calibration's sample."""
    blob = models.BinaryField()
    """Little-endian 32-bit floats, laid out as the set's recipe says."""
    views = models.BinaryField(null=True)
    """The same for the image's views, once it has been in the calibration's sample."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_feature_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "lot"])]

    def __str__(self) -> str:
        return f"Features of image {self.image_id}"


class Windows(models.Model):
    """The features of a large image's windows."""

    feature_set = models.ForeignKey(FeatureSet, models.CASCADE, related_name="windows")
    image = models.ForeignKey(Image, models.CASCADE, related_name="windows")
    lot = models.BigIntegerField()
    places = models.BinaryField()
    """A record of `index.block.PLACE` for each window."""
    blob = models.BinaryField()
    """A row of little-endian 16-bit floats for each."""
    views = models.BinaryField(null=True)
    """32-bit floats, once the image has lent windows to the calibration."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_windows_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "lot"])]

    def __str__(self) -> str:
        return f"Windows of image {self.image_id}"


class Calibration(models.Model):
    """What a set's spaces have learnt from a sample of its images. It is derived."""

    feature_set = models.OneToOneField(FeatureSet, models.CASCADE, primary_key=True)
    key = models.CharField(max_length=32)
    """A digest of the sample's hashes."""
    blob = models.BinaryField()
    """A NumPy .npz archive of plain arrays, named `space.part`."""

    def __str__(self) -> str:
        return self.key


class Job(Leased):
    """An extraction that is owed. It is deleted in the transaction that stores its features."""

    feature_set = models.ForeignKey(FeatureSet, models.CASCADE, related_name="jobs")
    image = models.ForeignKey(Image, models.CASCADE, related_name="jobs")
    windows = models.BooleanField(default=False)
    """Whether it is the second step, which follows once the whole image is searchable."""
    lane = models.BigIntegerField(default=0)
    """The uploader's id, or 0. Lanes take turns, so that one person's import holds up no other."""
    attempts = models.SmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_job_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "windows", "lane", "image"])]

    def __str__(self) -> str:
        return f"Extract image {self.image_id}"
