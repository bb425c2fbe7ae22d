"""The second step for a large image: its windows. It is searchable as a whole meanwhile."""

import logging
from collections.abc import Sequence

from django.db.models import QuerySet

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Box, Picture, cutouts
from retrieval.imaging.masks import without_margins
from retrieval.imaging.windows import finest_side, has_windows
from retrieval.index import Block
from retrieval.methods import get_method
from retrieval.methods.windows import describe_windows
from retrieval.models import FeatureSet, Image, Job
from retrieval.services.files import originals
from retrieval.services.indexing import changes, features, jobs

logger = logging.getLogger(__name__)


class WindowExtraction(jobs.JobType):
    title = "Large images to index inside"
    windows = True

    def extract(
        self, feature_set: FeatureSet, images: Sequence[Image], held: QuerySet[Job]
    ) -> None:
        [image], method = images, get_method(feature_set.method)
        try:
            with jobs.image_errors(image):
                picture = finest_picture(image)
                described, overview = describe_windows(method, picture), cutouts.overview(picture)
        except UnreadableFileError as error:
            self.give_up(feature_set, image, held, str(error))
        else:
            _record(feature_set, held, image, described, overview)

    def give_up(
        self, feature_set: FeatureSet, image: Image, held: QuerySet[Job], reason: str
    ) -> None:
        logger.warning("Image %s can be found only as a whole. %s", image.pk, reason)
        Image.objects.filter(pk=image.pk).update(error=reason)
        _record(feature_set, held, image, Block.joined([]), b"")


def enqueue(feature_set: FeatureSet, images: Sequence[Image]) -> None:
    """Add jobs for the large ones among the images. The caller holds the collection's lock."""
    if get_method(feature_set.method).window_descriptor:
        large = [image for image in images if has_windows(*windowed_box(image)[2:])]
        Job.objects.bulk_create(
            Job(feature_set=feature_set, image=i, windows=True, lane=i.uploader_id or 0)
            for i in large
        )


def finest_picture(image: Image) -> Picture:
    side = finest_side(*windowed_box(image)[2:])
    return originals.picture_of(image.reading, side=side, keeps_canvas=True)


def windowed_box(image: Image) -> Box:
    """The part of it that windows are cut from."""
    return without_margins(image.mask, *image.original.box[2:]) or image.original.box


def _record(
    feature_set: FeatureSet, held: QuerySet[Job], image: Image, described: Block, overview: bytes
) -> None:
    with changes.lock_collection(feature_set.collection_id) as collection:
        if not held.delete()[0]:  # The image was deleted meanwhile, or the lease was lost.
            return
        feature_set.windows.filter(image=image).delete()
        if len(described):
            blobs = features.windows_to_blobs(described) | {"overview": overview}
            pixel_hash = feature_set.features.get(image=image).pixel_hash
            feature_set.windows.create(image=image, pixel_hash=pixel_hash, **blobs)
        changes.resize(feature_set.pk, by=0, changed=len(described))
        changes.log(collection, [image.pk], feature_set.method)
