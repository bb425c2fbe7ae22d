"""Saving what a partition has found for other images, and sets as files."""

from itertools import count
from typing import IO
from uuid import uuid4

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from msgspec import structs

from retrieval.errors import InvalidRequestError
from retrieval.models import ClassSet, Collection, Partition
from retrieval.partition import recipes, set_files, training_sets
from retrieval.partition.plans import TrainingSet, default_style
from retrieval.partition.recipes import Recipe
from retrieval.partition.results import SELECTED
from retrieval.services.partitioning import partitions
from retrieval.services.partitioning.partitions import read_set, to_json


def save(partition: Partition, name: str) -> ClassSet:
    """Save the examples under a name, or add them to the set that has it."""
    result, name = partitions.result_of(partition), " ".join(name.split())
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise InvalidRequestError("Give the set a name of up to 100 characters.")
    stored = partitions.basis_of(partition)
    basis = read_set(stored) if stored and stored["mode"] == result.mode else None
    image, plan = partition.preparation.original.sha256, partitions.read_plan(partition)
    saved = training_sets.contribution(result, plan, image, str(partition.pk), basis)
    recipe, lineage = recipes.resolved(result.scene), uuid4().hex
    with transaction.atomic():
        class_set, created = ClassSet.objects.select_for_update().get_or_create(
            collection=partition.image.collection,
            owner=partition.owner,
            name=name,
            defaults={"recipe": {}, "saved": {}},
        )
        saved = structs.replace(saved, lineage=lineage)
        if not created:
            saved = _joined(class_set, recipe, saved, basis, partition.basis_name)
        elif basis:  # A copy under a new name has the other images too.
            copy = structs.replace(basis, lineage=lineage)
            saved = training_sets.merged(copy, saved, {number: number for number in basis.styles})
        class_set.recipe, class_set.saved = to_json(recipe), to_json(saved)
        class_set.save()
    return class_set


def _joined(
    class_set: ClassSet,
    recipe: Recipe,
    saved: TrainingSet,
    basis: TrainingSet | None,
    basis_name: str,
) -> TrainingSet:
    known = read_set(class_set.saved)
    [(image, source)] = saved.sources.items()
    earlier = known.sources.get(image)
    earlier = earlier if earlier and earlier.author == source.author else None
    is_alike = (known.mode, known.space) == (saved.mode, saved.space)
    is_alike &= msgspec.convert(class_set.recipe, Recipe) == recipe
    if training_sets.images_of(known) == {image} and not basis and (is_alike or earlier):
        return structs.replace(saved, lineage=known.lineage) if earlier else saved
    if not is_alike:
        raise InvalidRequestError(
            f"“{class_set}” was made with other settings. To add to it, start from it on this "
            "image's page. Or choose another name."
        )
    # The partition's classes that the set has: their numbers there, and their last known styles.
    numbers, seen = ({1: 1}, {1: SELECTED}) if saved.mode == "select" else ({}, {})
    if basis and (basis_name, basis.lineage) == (class_set.name, known.lineage):
        numbers, seen = {number: number for number in basis.styles}, basis.styles
    if earlier:
        numbers, seen = numbers | earlier.numbers, seen | earlier.styles
    if not numbers and any(one.name == default_style(n).name for n, one in saved.styles.items()):
        raise InvalidRequestError("Name every class first: they join the set's by name.")
    # A style that was not changed here may have been changed from another image.
    styles = {
        n: known.styles.get(numbers[n], style) if style == seen.get(n) else style
        for n, style in saved.styles.items()
    }
    return training_sets.merged(known, structs.replace(saved, styles=styles), numbers)


def as_file(class_set: ClassSet) -> set_files.SetFile:
    recipe = msgspec.convert(class_set.recipe, Recipe)
    return set_files.SetFile(class_set.name, recipe, read_set(class_set.saved))


def add_file(owner: User, collection: Collection, file: IO[bytes]) -> ClassSet:
    """It never replaces a set: a name that another has gets a number."""
    found = set_files.read(file)
    content = {"recipe": to_json(found.recipe), "saved": to_json(found.saved)}
    name, numbers = found.name, count(2)
    while True:
        class_set, _ = ClassSet.objects.get_or_create(
            collection=collection, owner=owner, name=name, defaults=content
        )
        if as_file(class_set) == structs.replace(found, name=name):
            return class_set
        name = f"{found.name[:90]} ({next(numbers)})"
