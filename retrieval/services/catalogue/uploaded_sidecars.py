"""Pairing uploaded sidecars with images. Either may come first, and in another request."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from io import BytesIO

from django.contrib.auth.models import User
from django.utils import timezone

from retrieval import access
from retrieval.errors import UnreadableFileError
from retrieval.imaging import sidecars
from retrieval.imaging.files import READ_ERRORS, Entry
from retrieval.models import Collection, Image, Sidecar
from retrieval.services.catalogue import extras, refusals
from retrieval.services.catalogue.filters import starting_with
from retrieval.services.catalogue.refusals import Refusal

PATIENCE = timedelta(days=7)
WAITING = "It belongs with an image of the same name. It is used if that is added within a week."


def take(collection: Collection, uploader: User | None, entry: Entry) -> Entry | None:
    """Keep a sidecar until `pair`. Any other file is handed back."""
    if not (about := sidecars.kind_and_key(entry.name)):
        return entry
    if sidecars.is_unneeded(entry.name):
        return None
    try:
        with entry.open() as file:
            content = file.read(sidecars.MAX_BYTES + 1)
    except READ_ERRORS as error:
        raise UnreadableFileError(f"The file cannot be read: {error}.") from error
    if about[0] == "instrument" and not sidecars.is_instruments(content):
        return Entry(entry.name, lambda: BytesIO(content))
    sidecars.extras({entry.name: content})  # refuses one that cannot be read
    place = {"image": None, "uploader": uploader, "path": entry.name}
    collection.sidecars.filter(**place).delete()
    collection.sidecars.create(**place, key=about[1], content=content)
    return None


def pair(
    collection: Collection, uploader: User | None, names: Iterable[str]
) -> Iterator[Refusal | None]:
    """Pair the waiting sidecars that some new files concern. Yields None for each that is used."""
    waiting = collection.sidecars.filter(image=None, uploader=uploader).order_by("pk")
    if not (listed := list(waiting.values_list("pk", "key"))):
        return
    keys = {key for name in names for key in _keys(name)}
    for pk in (pk for pk, key in listed if key in keys):
        if not (sidecar := waiting.filter(pk=pk).first()):  # Another request has paired it.
            continue
        if not (found := _images_of(sidecar, uploader)):
            yield Refusal(sidecar.path, WAITING)
            continue
        try:
            for image in found:
                _attach(sidecar, image)
            if uploader:
                refusals.forget(collection, uploader, [sidecar.path])
            yield None
        except UnreadableFileError as error:
            yield Refusal(sidecar.path, str(error))
        sidecar.delete()


def remove_old() -> None:
    Sidecar.objects.filter(image=None, created_at__lt=timezone.now() - PATIENCE).delete()


def _keys(name: str) -> set[str]:
    return {about[1]} if (about := sidecars.kind_and_key(name)) else sidecars.keys(name)


def _images_of(sidecar: Sidecar, uploader: User | None) -> list[Image]:
    """Of two images at one path, the later is meant."""
    allowed = access.editable_images(uploader) if uploader else Image.objects.all()
    own = allowed.filter(collection=sidecar.collection_id, link=None).select_related("original")
    near = [*own.filter(search_path=sidecar.key), *starting_with(own, f"{sidecar.key}.")]
    near.sort(key=lambda image: image.pk)
    named = (image for image in near if sidecar.key in sidecars.keys(image.path))
    return list({i.path: i for i in named if sidecars.suits(sidecar.path, i.path)}.values())


def _attach(sidecar: Sidecar, image: Image) -> None:
    """In place of one of the same kind."""
    kind = _kind(sidecar)
    kept = [one for one in image.sidecars.all() if _kind(one) != kind]
    extras.set_sidecars(image, {one.path: bytes(one.content) for one in (*kept, sidecar)})
    image.sidecars.exclude(pk__in=[one.pk for one in kept]).delete()
    copied = {name: getattr(sidecar, name) for name in ("collection_id", "path", "key", "content")}
    image.sidecars.create(**copied)


def _kind(sidecar: Sidecar) -> str:
    return (sidecars.kind_and_key(sidecar.path) or ("",))[0]
