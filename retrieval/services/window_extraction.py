"""The second step for a large image: its windows. It is searchable as a whole meanwhile."""

import logging
from collections.abc import Sequence

from django.db.models import QuerySet

from retrieval.errors import UnreadableFileError
from retrieval.imaging import Picture
from retrieval.imaging.masks import without_margins
from retrieval.imaging.windows import finest_side, has_windows
from retrieval.index import Block
from retrieval.methods import get_method, windows
from retrieval.models import FeatureSet, Image, Job
from retrieval.services import features, jobs, ledger, originals

logger = logging.getLogger(__name__)


def owe(feature_set: FeatureSet, images: Sequence[Image]) -> None:
    """Add jobs for the large ones among the images. The caller holds the collection's lock."""
    if windows.uses_windows(get_method(feature_set.method)):
        large = [image for image in images if has_windows(*_size(image))]
        Job.objects.bulk_create(
            Job(feature_set=feature_set, image=i, windows=True, lane=i.uploader_id or 0)
            for i in large
        )


def finest_picture(image: Image) -> Picture:
    return originals.picture_of(image.original, side=finest_side(*_size(image)), ignore=image.mask)


def extract_one(sets: QuerySet[FeatureSet]) -> bool:
    """Describe one image's windows. False if there was none to claim."""
    with jobs.claim(sets, 1, windows=True) as claimed:
        if claimed:
            feature_set, held = claimed
            for job in held.select_related("image__original"):
                _record(feature_set, held, job.image, _describe(job))
    return bool(claimed)


def _size(image: Image) -> tuple[int, int]:
    return (without_margins(image.mask, *image.original.box[2:]) or image.original.box)[2:]


def _describe(job: Job) -> Block:
    try:
        with jobs.own_failures(job):
            return windows.describe_windows(finest_picture(job.image))
    except UnreadableFileError as error:
        logger.warning("Image %s can be found only as a whole. %s", job.image_id, error)
        Image.objects.filter(pk=job.image_id).update(error=str(error))
        return Block.joined([])


def _record(feature_set: FeatureSet, held: QuerySet[Job], image: Image, described: Block) -> None:
    with ledger.locked(feature_set.collection_id) as collection:
        if not held.delete()[0]:  # The image was deleted meanwhile, or the lease was lost.
            return
        feature_set.windows.filter(image=image).delete()
        if len(described):
            blobs = features.windows_to_blobs(described)
            lot = feature_set.features.get(image=image).lot
            feature_set.windows.create(image=image, lot=lot, **blobs)
        ledger.resize(feature_set.pk, by=0, changed=len(described))
        ledger.log_change(collection, [image.pk], feature_set.method)
