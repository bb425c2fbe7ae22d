"""Saving what a partition has found for other images, and sets as files."""

from itertools import count
from typing import IO

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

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
    recipe = recipes.resolved(result.scene)
    with transaction.atomic():
        class_set, created = ClassSet.objects.select_for_update().get_or_create(
            collection=partition.image.collection,
            owner=partition.owner,
            name=name,
            defaults={"recipe": {}, "saved": {}},
        )
        inherited = {number: number for number in basis.styles} if basis else {}
        if not created:
            same = inherited if partition.basis_name == name else {}
            saved = _joined(class_set, recipe, saved, same, has_basis=bool(basis))
        elif basis:  # A copy under a new name has the other images too.
            saved = training_sets.merged(basis, saved, inherited)
        class_set.recipe, class_set.saved = to_json(recipe), to_json(saved)
        class_set.save()
    return class_set


def _joined(
    class_set: ClassSet,
    recipe: Recipe,
    saved: TrainingSet,
    same: dict[int, int],
    *,
    has_basis: bool,
) -> TrainingSet:
    """`same` has the classes that the partition took from this set, if it started from it."""
    known = read_set(class_set.saved)
    [(image, source)] = saved.sources.items()
    earlier = known.sources.get(image)
    is_repeat = bool(earlier and earlier.author == source.author)
    is_alike = (known.mode, known.space) == (saved.mode, saved.space)
    is_alike &= msgspec.convert(class_set.recipe, Recipe) == recipe
    if training_sets.images_of(known) == {image} and not has_basis and (is_alike or is_repeat):
        return saved
    if not is_alike:
        raise InvalidRequestError(
            f"“{class_set}” was made with other settings. To add to it, start from it on this "
            "image's page. Or choose another name."
        )
    if saved.mode == "select":
        is_unnamed = saved.styles[1].name == SELECTED.name
        saved = msgspec.structs.replace(saved, styles=known.styles if is_unnamed else saved.styles)
        return training_sets.merged(known, saved, {1: 1})
    if earlier and is_repeat:
        same = same | earlier.numbers
    is_unnamed = any(one.name == default_style(n).name for n, one in saved.styles.items())
    if is_unnamed and not same:
        raise InvalidRequestError("Name every class first: they join the set's by name.")
    return training_sets.merged(known, saved, same)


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
        if as_file(class_set) == msgspec.structs.replace(found, name=name):
            return class_set
        name = f"{found.name[:90]} ({next(numbers)})"
