"""Creating, changing and deleting collections."""

from django.core.exceptions import ValidationError
from django.db import transaction

from retrieval.errors import InvalidRequestError, MethodUnavailableError
from retrieval.methods import DEFAULT_METHOD, get_method
from retrieval.models import Collection, Image, Search
from retrieval.services.catalogue import images
from retrieval.services.indexing import changes, feature_sets


def named(name: str) -> Collection:
    if collection := Collection.objects.filter(name=name.strip()).first():
        return collection
    names = ", ".join(Collection.objects.values_list("name", flat=True)[:20]) or "none yet"
    raise InvalidRequestError(f"There is no collection “{name}”. This site has: {names}.")


def get_or_create(name: str, method: str | None = None, description: str = "") -> Collection:
    """The collection of that name. `method` and `description` apply only to a new one."""
    method = _available(method or DEFAULT_METHOD)
    try:
        Collection(name=name.strip(), method=method).clean_fields()
    except ValidationError as error:
        raise InvalidRequestError(f"That name will not do. {error.messages[0]}") from error
    collection, _ = Collection.objects.get_or_create(
        name=name.strip(), defaults={"method": method, "description": description}
    )
    return collection


def save(collection: Collection) -> None:
    """Store what a person may edit, leaving the counts to the workers."""
    with transaction.atomic():
        collection.save(update_fields=["name", "description", "method"] if collection.pk else None)
        feature_sets.ensure(collection)


def change(collection: Collection, **values: str) -> None:
    """Change some of its name, description and method, and leave the others as they now are."""
    with changes.lock_collection(collection.pk) as held:
        for name, value in values.items():
            setattr(held, name, value)
        try:
            held.full_clean(exclude={"name", "method"} - values.keys())
        except ValidationError as error:
            raise InvalidRequestError(error.messages[0]) from error
        save(held)
    collection.refresh_from_db()


def set_method(collection: Collection, method: str) -> None:
    change(collection, method=_available(method))


def delete(collection: Collection) -> None:
    every_image = Image.with_missing.filter(collection=collection)
    images.delete(every_image)
    with changes.lock_collection(collection.pk):
        images.delete(every_image)  # those that arrived meanwhile
        others = Collection.objects.exclude(pk=collection.pk)
        collection.searches.exclude(pk__in=Search.objects.filter(collections__in=others)).delete()
        Collection.objects.filter(pk=collection.pk).delete()


def _available(name: str) -> str:
    if reason := get_method(name).unavailable_reason():
        raise MethodUnavailableError(reason)
    return name
