from django.db import models

from retrieval.models.collections import Collection
from retrieval.models.images import Image
from retrieval.models.tasks import Leased, Task


class FeatureSet(models.Model):
    """A collection's features by one method and recipe."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="feature_sets")
    method = models.CharField(max_length=50)
    recipe = models.CharField(max_length=200)
    key = models.CharField(max_length=32, unique=True)
    """Names the index on disk. Unlike the id, it is never reused after a restored backup."""
    size = models.IntegerField(default=0)
    tail_size = models.IntegerField(default=0)
    """How many images have changed since the last snapshot."""
    problem = models.TextField(blank=True)
    """Why its extraction is paused."""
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
    pixel_hash = models.BigIntegerField()
    """`Picture.pixel_hash`. The lowest make up the calibration sample."""
    blob = models.BinaryField()
    """Little-endian 32-bit floats, laid out as the set's recipe says."""
    augmented = models.BinaryField(null=True)
    """The same for its augmentations, once it has been in the calibration sample."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_feature_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "pixel_hash"])]

    def __str__(self) -> str:
        return f"Features of image {self.image_id}"


class Windows(models.Model):
    """The features of a large image's windows."""

    feature_set = models.ForeignKey(FeatureSet, models.CASCADE, related_name="windows")
    image = models.ForeignKey(Image, models.CASCADE, related_name="windows")
    pixel_hash = models.BigIntegerField()
    places = models.BinaryField()
    """A record of `index.block.PLACE` for each window."""
    blob = models.BinaryField()
    """A row of little-endian 16-bit floats for each."""
    overview = models.BinaryField(default=b"")
    """`cutouts.overview` of the image."""
    augmented = models.BinaryField(null=True)
    """32-bit floats, once the image has been in the calibration sample."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_windows_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "pixel_hash"])]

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


class IndexUpdate(Task):
    """Refitting a set's calibration and saving its index. Each change of features enqueues it."""

    feature_set = models.OneToOneField(FeatureSet, models.CASCADE, related_name="index_update")
    size = models.IntegerField(default=0)
    """The set's, at the last update."""

    def __str__(self) -> str:
        return f"{self.feature_set.collection} ({self.feature_set.method})"


class Job(Leased):
    """A pending extraction. It is deleted in the transaction that stores its features."""

    feature_set = models.ForeignKey(FeatureSet, models.CASCADE, related_name="jobs")
    image = models.ForeignKey(Image, models.CASCADE, related_name="jobs")
    windows = models.BooleanField(default=False)
    """Whether it is the second step, which follows once the whole image is searchable."""
    lane = models.BigIntegerField(default=0)
    """The uploader's id, or 0. Lanes take turns, so that one person's import holds up no other."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["feature_set", "image"], name="one_job_an_image")
        ]
        indexes = [models.Index(fields=["feature_set", "windows", "lane", "image"])]

    def __str__(self) -> str:
        return f"Extract image {self.image_id}"
