"""A partition keeps the areas to ignore that it was prepared with, until it is asked not to."""

import msgspec
from django.db import transaction
from django.db.models import F

from retrieval.models import Measurement, Partition
from retrieval.partition.recipes import Recipe
from retrieval.services.background import tasks
from retrieval.services.partitioning import preparations


def have_changed(partition: Partition) -> bool:
    """Whether the image's areas to ignore have changed since it was prepared."""
    used = partition.preparation.recipe.get("ignore", [])
    return list(map(list, used)) != partition.image.mask


def renew(partition: Partition) -> None:
    """Prepare it again with the image's areas to ignore. Clicks inside them no longer count."""
    recipe = msgspec.convert(partition.preparation.recipe, Recipe)
    with transaction.atomic():
        Partition.objects.filter(pk=partition.pk).update(
            preparation=preparations.request(partition.image, recipe),
            legend=None,
            is_cancelled=False,
            version=F("version") + 1,
        )
        tasks.enqueue(Measurement.objects.filter(partition=partition))
