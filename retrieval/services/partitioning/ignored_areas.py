"""A partition keeps the areas to ignore that it was prepared with, until it is asked not to."""

import msgspec
import numpy as np
from django.db import transaction
from django.db.models import F

from retrieval.imaging import masks
from retrieval.models import Measurement, Partition
from retrieval.partition.recipes import Recipe
from retrieval.services.background import tasks
from retrieval.services.partitioning import partitions, preparations


def have_changed(partition: Partition) -> bool:
    """Whether the image's areas to ignore have changed since it was prepared."""
    used = partition.preparation.recipe.get("ignore", [])
    return list(map(list, used)) != partition.image.mask


def renew(partition: Partition) -> None:
    """Prepare it again with the image's areas to ignore. Clicks inside them are dropped."""
    image, plan = partition.image, partitions.plan_of(partition)

    def counts(click: dict[str, int]) -> bool:
        corners = np.add((click["x"], click["y"]) * 2, (0, 0, 1, 1))
        part = corners / (image.original.box[2:] * 2)
        return bool(masks.counted(image.mask, (1, 1), part.tolist()).all())

    for part in filter(None, (plan, plan["start"])):
        part |= {name: list(filter(counts, part[name])) for name in ("clicks", "corrections")}
    if (
        (start := plan["start"])
        and start["mode"] == "select"
        and not partitions.basis_of(partition)
    ):
        plan["start"] = start if any(click["value"] for click in start["clicks"]) else None
    recipe = msgspec.convert(partition.preparation.recipe, Recipe)
    with transaction.atomic():
        Partition.objects.filter(pk=partition.pk).update(
            preparation=preparations.request(image, recipe),
            plan=plan,
            legend=None,
            is_cancelled=False,
            version=F("version") + 1,
        )
        tasks.enqueue(Measurement.objects.filter(partition=partition))
