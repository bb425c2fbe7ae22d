"""Saving what a partition has found, for other images."""

import msgspec
from django.db import transaction

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Partition
from retrieval.partition import training_sets
from retrieval.partition.plans import TrainingSet, default_style
from retrieval.services.partitioning import partitions, preparations
from retrieval.services.partitioning.partitions import to_json
from retrieval.services.partitioning.preparations import Recipe


def save(partition: Partition, name: str) -> ClassSet:
    """Save the examples under a name, or add them to the set that has it."""
    saved, name = partitions.result_of(partition).saved, " ".join(name.split())
    if saved is None:
        raise InvalidRequestError("Click or paint an example first.")
    if not 0 < len(name) <= 100:
        raise InvalidRequestError("Give the set a name of up to 100 characters.")
    saved = training_sets.signed(saved, partition.preparation.original.sha256)
    basis = msgspec.convert(partitions.basis_of(partition), TrainingSet | None, str_keys=True)
    recipe = preparations.resolved_recipe(partition.preparation)
    with transaction.atomic():
        class_set, created = ClassSet.objects.select_for_update().get_or_create(
            collection=partition.image.collection,
            owner=partition.owner,
            name=name,
            defaults={"recipe": to_json(recipe), "saved": {}},
        )
        if not created:
            saved = _joined(
                class_set, recipe, saved, basis if partition.basis_name == name else None
            )
        elif basis and basis.paintings:  # A copy under a new name has the other images too.
            saved = training_sets.merged(basis, saved, basis.styles)
        class_set.saved = to_json(saved)
        class_set.save()
    return class_set


def _joined(
    class_set: ClassSet, recipe: Recipe, saved: TrainingSet, basis: TrainingSet | None
) -> TrainingSet:
    """`basis` is the set as it was when the partition started from it, if it did."""
    known = msgspec.convert(class_set.saved, TrainingSet, str_keys=True)
    settings = known.mode, known.space, msgspec.convert(class_set.recipe, Recipe)
    if settings != (saved.mode, saved.space, recipe):
        raise InvalidRequestError(
            f"“{class_set}” was made with other settings. To add to it, start from it on this "
            "image's page. Or choose another name."
        )
    if basis:  # The slider was moved with the whole set in view.
        known = msgspec.structs.replace(known, tightness=saved.tightness)
        return training_sets.merged(known, saved, basis.styles)
    if known.paintings and known.paintings.keys() == saved.paintings.keys():
        return saved
    if any(style.name == default_style(number).name for number, style in saved.styles.items()):
        raise InvalidRequestError("Name every class first: they join the set's by name.")
    return training_sets.merged(known, saved)
