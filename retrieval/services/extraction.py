"""Doing the jobs: decode once, then store the thumbnail, the measures and the features."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import QuerySet

from retrieval.errors import TexsiteError, UnreadableFileError
from retrieval.imaging import Picture
from retrieval.methods import Method, get_method
from retrieval.models import Collection, Feature, FeatureSet, Image, Job
from retrieval.services import features, jobs, ledger, originals, renditions, window_extraction
from retrieval.texture.arrays import Floats

BATCH = 32
logger = logging.getLogger(__name__)


@dataclass
class _Outcome:
    """By image id, what came of a batch."""

    features: dict[int, Floats] = field(default_factory=dict)
    lots: dict[int, int] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)


def extract_batch(sets: QuerySet[FeatureSet]) -> bool:
    """Do one batch of jobs from one of the sets. False if there was none to claim."""
    with jobs.claim(sets, BATCH, windows=False) as claimed:
        if claimed:
            feature_set, held = claimed
            batch = list(held.select_related("image__original"))
            outcome = _process(feature_set, batch)
            _record(feature_set, held, batch, outcome)
            logger.info("%s: indexed %d images", feature_set.collection, len(outcome.features))
            for image_id, error in outcome.errors.items():
                logger.info("Image %s is set aside. %s", image_id, error)
    return bool(claimed)


def _process(feature_set: FeatureSet, batch: Sequence[Job]) -> _Outcome:
    outcome, pictures = _Outcome(), {}
    is_main = feature_set.method == feature_set.collection.method
    for job in batch:
        image = job.image
        try:
            with jobs.own_failures(job):
                picture = originals.picture_of(image.original, ignore=image.mask)
                if is_main or image.state != Image.State.READY:
                    image.measures = picture.measures
                    renditions.THUMBNAIL.save(image.original, image.mask, picture)
        except UnreadableFileError as error:
            outcome.errors[image.pk] = str(error)
        else:
            pictures[image.pk], outcome.lots[image.pk] = picture, picture.lot
    if pictures:
        _describe(get_method(feature_set.method), pictures, outcome)
    return outcome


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
        ledger.update_images(images, ["state", "error", "variances", *Image.MEASURES])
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
            lot=outcome.lots[image.pk],
            blob=features.to_blob(outcome.features[image.pk]),
        )
        for image in images
    )
    ledger.resize(feature_set.pk, by=len(ids) - replaced, changed=len(ids))
    ledger.log_change(collection, ids, feature_set.method)
    window_extraction.owe(feature_set, images)
