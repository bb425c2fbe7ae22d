"""Doing the jobs: decode once, then store the thumbnail, the measures and the features."""

import logging
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from django.db.models import Exists, F, OuterRef, QuerySet

from retrieval.errors import TexsiteError, UnreadableFileError
from retrieval.imaging import Picture
from retrieval.methods import Method, get_method
from retrieval.models import Collection, Feature, FeatureSet, Image, Job
from retrieval.services import feature_sets, features, leases, ledger, originals, renditions
from retrieval.texture.arrays import Floats

BATCH = 32
MOST_ATTEMPTS = 4
"""One in a batch and three alone. Only an attempt in which the process died is counted."""
logger = logging.getLogger(__name__)


@dataclass
class _Outcome:
    """By image id, what came of a batch."""

    features: dict[int, Floats] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)


def sets_with_free_jobs() -> QuerySet[FeatureSet]:
    free = leases.unclaimed(Job.objects.filter(feature_set=OuterRef("pk")))
    return feature_sets.workable().filter(Exists(free))


def extract_batch(sets: QuerySet[FeatureSet]) -> bool:
    """Do one batch of jobs from one of the sets. False if there was none to claim."""
    candidates = list((sets & sets_with_free_jobs()).select_related("collection"))
    if not candidates:
        return False
    feature_set = random.choice(candidates)  # so that a large import starves no other
    jobs = feature_set.jobs.order_by("image_id")
    # A job that was in a crash goes alone, so that only its own failure counts against it.
    if leases.unclaimed(jobs).values_list("attempts", flat=True).first():
        jobs, count = jobs.filter(attempts__gt=0), 1
    else:
        jobs, count = jobs.filter(attempts=0), BATCH
    with (
        feature_sets.attempt(feature_set),
        leases.claim(jobs, count, attempts=F("attempts") + 1) as held,
    ):
        try:
            batch = list(held.select_related("image__original"))
            outcome = _process(feature_set, batch)
            with suppress(ledger.CollectionGoneError):
                _record(feature_set, held, batch, outcome)
        except BaseException:  # A full disk or a Ctrl-C is no fault of the images.
            held.update(attempts=F("attempts") - 1)
            raise
    return True


def _process(feature_set: FeatureSet, batch: Sequence[Job]) -> _Outcome:
    outcome, pictures = _Outcome(), {}
    is_main = feature_set.method == feature_set.collection.method
    for job in batch:
        image = job.image
        try:
            picture = pictures[image.pk] = _decode(job)
        except UnreadableFileError as error:
            outcome.errors[image.pk] = str(error)
            continue
        if is_main or image.state != Image.State.READY:
            renditions.THUMBNAIL.save(image.original, picture)
            for name in Image.MEASURES:
                setattr(image, name, getattr(picture.measures, name))
    if pictures:
        _describe(get_method(feature_set.method), pictures, outcome)
    return outcome


def _decode(job: Job) -> Picture:
    if job.attempts > MOST_ATTEMPTS:
        raise UnreadableFileError("Reading this image crashed the worker three times.")
    try:
        return originals.picture_of(job.image.original)
    except MemoryError as error:
        raise UnreadableFileError("There was not enough memory to read this image.") from error


def _describe(method: Method, pictures: dict[int, Picture], outcome: _Outcome) -> None:
    try:
        rows = method.describe(list(pictures.values()))
        outcome.features.update(zip(pictures, rows, strict=True))
    except (TexsiteError, OSError):
        raise
    except Exception as error:
        for image_id, picture in pictures.items():
            if len(pictures) > 1:
                _describe(method, {image_id: picture}, outcome)
            else:
                logger.exception("%s failed on image %s", method.name, image_id)
                outcome.errors[image_id] = f"{method.title} failed on this image: {error!r}."


def _record(
    feature_set: FeatureSet, held: QuerySet[Job], batch: Sequence[Job], outcome: _Outcome
) -> None:
    with ledger.locked(feature_set.collection_id) as collection:
        # An image may have been deleted meanwhile, or the lease lost to another worker.
        states = dict(held.values_list("image", "image__state"))
        images = [job.image for job in batch if job.image_id in states]
        described = [image for image in images if image.pk in outcome.features]
        if feature_set.method != collection.method:
            # An image that the main method can search does not fail because another method did.
            spared = [
                i for i in images if i.pk in outcome.errors and states[i.pk] == Image.State.READY
            ]
            images = [image for image in images if image not in spared]
        for image in images:
            image.error = outcome.errors.get(image.pk, "")
            image.state = Image.State.FAILED if image.error else Image.State.READY
        Image.objects.bulk_create(
            images,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["state", "error", *Image.MEASURES],
        )
        gone = [states[image.pk] for image in images]
        ledger.count(collection, gone=gone, new=[image.state for image in images])
        held.delete()
        if described:
            _store_features(collection, feature_set, described, outcome)
        if failed := [image.pk for image in images if image.error]:
            Job.objects.filter(image__in=failed).delete()
            ledger.drop_features(collection, failed)


def _store_features(
    collection: Collection, feature_set: FeatureSet, images: Sequence[Image], outcome: _Outcome
) -> None:
    ids = [image.pk for image in images]
    replaced, _ = feature_set.features.filter(image__in=ids).delete()
    Feature.objects.bulk_create(
        Feature(
            feature_set=feature_set,
            image=image,
            lot=image.original.lot,
            blob=features.to_blob(outcome.features[image.pk]),
        )
        for image in images
    )
    ledger.resize(feature_set.pk, by=len(ids) - replaced, changed=len(ids))
    ledger.log_change(collection, ids, feature_set.method)
