"""The second step for a large image: its windows. It is searchable as a whole meanwhile."""

import logging
from collections.abc import Sequence

from django.db.models import QuerySet

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Picture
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
                described = describe_windows(method, finest_picture(image))
        except UnreadableFileError as error:
            self.give_up(feature_set, image, held, str(error))
        else:
            _record(feature_set, held, image, described)

    def give_up(
        self, feature_set: FeatureSet, image: Image, held: QuerySet[Job], reason: str
    ) -> None:
        logger.warning("Image %s can be found only as a whole. %s", image.pk, reason)
        Image.objects.filter(pk=image.pk).update(error=reason)
        _record(feature_set, held, image, Block.joined([]))


def enqueue(feature_set: FeatureSet, images: Sequence[Image]) -> None:
    """Add jobs for the large ones among the images. The caller holds the collection's lock."""
    if get_method(feature_set.method).window_descriptor:
        large = [image for image in images if has_windows(*_size(image))]
        Job.objects.bulk_create(
            Job(feature_set=feature_set, image=i, windows=True, lane=i.uploader_id or 0)
            for i in large
        )


def finest_picture(image: Image) -> Picture:
    return originals.picture_of(image.original, side=finest_side(*_size(image)), ignore=image.mask)


def _size(image: Image) -> tuple[int, int]:
    return (without_margins(image.mask, *image.original.box[2:]) or image.original.box)[2:]


def _record(feature_set: FeatureSet, held: QuerySet[Job], image: Image, described: Block) -> None:
    with changes.lock_collection(feature_set.collection_id) as collection:
        if not held.delete()[0]:  # The image was deleted meanwhile, or the lease was lost.
            return
        feature_set.windows.filter(image=image).delete()
        if len(described):
            blobs = features.windows_to_blobs(described)
            pixel_hash = feature_set.features.get(image=image).pixel_hash
            feature_set.windows.create(image=image, pixel_hash=pixel_hash, **blobs)
        changes.resize(feature_set.pk, by=0, changed=len(described))
        changes.log(collection, [image.pk], feature_set.method)
