"""An image's first step: decode it once, and store its thumbnail, measures and features."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, QuerySet

from retrieval.errors import TexsiteError, UnreadableFileError
from retrieval.imaging import Picture
from retrieval.methods import Method, get_method
from retrieval.models import Collection, Feature, FeatureSet, Image, Job
from retrieval.services.files import originals, renditions
from retrieval.services.indexing import changes, features, jobs, window_extraction
from retrieval.texture.arrays import Floats
from retrieval.texture.measures import Measures

logger = logging.getLogger(__name__)


@dataclass
class _Outcome:
    """By image id, what came of a batch."""

    features: dict[int, Floats] = field(default_factory=dict)
    pixel_hashes: dict[int, int] = field(default_factory=dict)
    measures: dict[int, Measures] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)


class Extraction(jobs.JobType):
    title = "Images to index"
    windows = False
    batch_size = 32

    def extract(
        self, feature_set: FeatureSet, images: Sequence[Image], held: QuerySet[Job]
    ) -> None:
        _record(feature_set, held, images, _process(feature_set, images))

    def give_up(
        self, feature_set: FeatureSet, image: Image, held: QuerySet[Job], reason: str
    ) -> None:
        _record(feature_set, held, [image], _Outcome(errors={image.pk: reason}))


def _process(feature_set: FeatureSet, images: Sequence[Image]) -> _Outcome:
    outcome, pictures = _Outcome(), {}
    is_main = feature_set.method == feature_set.collection.method
    for image in images:
        try:
            with jobs.image_errors(image):
                picture = originals.picture_of(image.reading)
                if is_main or image.state != Image.State.READY:
                    image.omissions = picture.omissions
                    outcome.measures[image.pk] = picture.measures
                    is_whole = picture.source == image.original.box and not image.mask
                    renditions.THUMBNAIL.save(image.reading, picture if is_whole else None)
        except UnreadableFileError as error:
            outcome.errors[image.pk] = str(error)
        else:
            pictures[image.pk], outcome.pixel_hashes[image.pk] = picture, picture.pixel_hash
    if pictures:
        _describe(get_method(feature_set.method), pictures, outcome)
    return outcome


def _describe(method: Method, pictures: dict[int, Picture], outcome: _Outcome) -> None:
    """A batch on which the method fails is tried again one picture at a time."""
    try:
        rows = method.describe(list(pictures.values()))
        outcome.features.update(zip(pictures, rows, strict=True))
    except TexsiteError, OSError:
        raise
    except Exception as error:
        for image_id, picture in pictures.items():
            if len(pictures) > 1:
                _describe(method, {image_id: picture}, outcome)
            else:
                logger.exception("%s failed on image %s", method.name, image_id)
                outcome.errors[image_id] = f"{method.title} failed on this image: {error!r}."


def _record(
    feature_set: FeatureSet, held: QuerySet[Job], batch: Sequence[Image], outcome: _Outcome
) -> None:
    with changes.lock_collection(feature_set.collection_id) as collection:
        # An image may have been deleted meanwhile, or the lease lost to another worker.
        states = dict(held.values_list("image", "image__state"))
        images = [image for image in batch if image.pk in states]
        described = [image for image in images if image.pk in outcome.features]
        if feature_set.method != collection.method:
            # An image that the main method can search does not fail because another method did.
            spared = {pk for pk in outcome.errors if states.get(pk) == Image.State.READY}
            images = [image for image in images if image.pk not in spared]
        for image in images:
            image.error = outcome.errors.get(image.pk, "")
            # A share that is offline says nothing against an image that is already searchable.
            is_offline = image.error == originals.UNREACHABLE and states[image.pk] == "ready"
            image.state = (
                Image.State.FAILED if image.error and not is_offline else Image.State.READY
            )
        changes.update_images(images, ["state", "error"])
        _store_measures(collection, [i for i in images if i.pk in outcome.measures], outcome)
        gone = [states[image.pk] for image in images]
        changes.update_counts(collection, gone=gone, new=[image.state for image in images])
        held.delete()
        if described:
            _store_features(collection, feature_set, described, outcome)
        if failed := [image.pk for image in images if image.state == Image.State.FAILED]:
            Job.objects.filter(image__in=failed).delete()
            changes.drop_features(collection, failed)
    logger.info("%s: indexed %d images", collection, len(described))
    for image_id, error in outcome.errors.items():
        logger.info("Image %s failed. %s", image_id, error)


def _store_measures(collection: Collection, images: Sequence[Image], outcome: _Outcome) -> None:
    turned = []
    for image in images:
        measures = outcome.measures[image.pk]
        if image.rose and image.orientation != measures.orientation:
            turned.append(image.pk)
        image.measures = measures
    changes.update_images(images, ["rose", "omissions", *Image.MEASURES])
    if turned:  # Every method's index holds the direction.
        changes.touch(collection, turned)


def _store_features(
    collection: Collection, feature_set: FeatureSet, images: Sequence[Image], outcome: _Outcome
) -> None:
    ids = [image.pk for image in images]
    replaced, _ = feature_set.features.filter(image__in=ids).delete()
    Feature.objects.bulk_create(
        Feature(
            feature_set=feature_set,
            image=image,
            pixel_hash=outcome.pixel_hashes[image.pk],
            blob=features.to_blob(outcome.features[image.pk]),
        )
        for image in images
    )
    if replaced:  # Windows of other pixels would go on matching what a mask now hides.
        same = feature_set.features.filter(
            image=OuterRef("image"), pixel_hash=OuterRef("pixel_hash")
        )
        feature_set.windows.filter(~Exists(same), image__in=ids).delete()
    changes.resize(feature_set.pk, by=len(ids) - replaced, changed=len(ids))
    changes.log(collection, ids, feature_set.method)
    window_extraction.enqueue(feature_set, images)
