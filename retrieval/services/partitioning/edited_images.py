"""Partitions follow their image through new sidecars, and edits and copies of a linked file."""

import msgspec
from django.db import transaction
from django.db.models import F

from retrieval.models import Image, Measurement, Partition
from retrieval.partition.recipes import Recipe
from retrieval.services.background import tasks
from retrieval.services.partitioning import preparations


def move_partitions() -> None:
    """A shared map stays behind, since it must not start to show other pixels."""
    own = Partition.with_missing.filter(frozen=False).select_related("preparation")
    for partition in own.filter(is_outdated=True, image__state=Image.State.READY):
        _move(partition, partition.image, partition.moved_from_id)
    for partition in own.filter(moved_from__state=Image.State.READY):
        assert partition.moved_from
        _move(partition, partition.moved_from, moved_from=None)
    for partition in own.filter(
        image__state=Image.State.MISSING,
        image__lines_up_with_successor=True,
        image__successor__state=Image.State.READY,
    ):
        assert partition.image.successor
        _move(partition, partition.image.successor, partition.moved_from_id or partition.image_id)


@transaction.atomic
def _move(partition: Partition, heir: Image, moved_from: int | None) -> None:
    if partition.survey_id:  # The survey may have taken the edited file for a new one.
        taken = heir.partitions.filter(survey=partition.survey_id).exclude(pk=partition.pk)
        taken.filter(version=0).delete()
        if taken.exists():
            return
    recipe = msgspec.convert(partition.preparation.recipe, Recipe)
    Partition.with_missing.filter(pk=partition.pk).update(
        image=heir,
        moved_from=moved_from,
        preparation=preparations.request_with_its_mask(heir, recipe),
        is_outdated=False,
        legend=None,
        version=F("version") + 1,
    )
    tasks.enqueue(Measurement.objects.filter(partition=partition))
