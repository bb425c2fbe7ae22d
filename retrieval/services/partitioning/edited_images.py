"""When a linked file is edited, it becomes a new image. Its partitions follow it."""

import msgspec
from django.db import transaction
from django.db.models import F, Q

from retrieval.models import Image, Measurement, Partition
from retrieval.partition.recipes import Recipe
from retrieval.services.background import tasks
from retrieval.services.partitioning import preparations


def move_partitions() -> None:
    """A shared map stays behind, since it must not start to show other pixels."""
    # A survey would otherwise take the copy too, and count it twice if the file came back.
    has_copy = Q(survey__isnull=False, image__successor__original=F("image__original"))
    left_behind = Partition.with_missing.filter(Q(image__was_edited=True) | has_copy, frozen=False)
    for partition in left_behind.select_related("image__successor__original", "preparation"):
        if (heir := partition.image.successor) and heir.state == Image.State.READY:
            _move(partition, heir)


@transaction.atomic
def _move(partition: Partition, heir: Image) -> None:
    if partition.survey_id:  # The survey may have taken the edited file for a new one.
        taken = heir.partitions.filter(survey=partition.survey_id).exclude(pk=partition.pk)
        taken.filter(version=0).delete()
        if taken.exists():
            return
    recipe = msgspec.convert(partition.preparation.recipe, Recipe)
    Partition.with_missing.filter(pk=partition.pk).update(
        image=heir,
        preparation=preparations.request_as_it_is(heir.original, recipe),
        legend=None,
        version=F("version") + 1,
    )
    tasks.enqueue(Measurement.objects.filter(partition=partition))
