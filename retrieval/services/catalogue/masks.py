"""Areas to ignore. Each image holds a copy of those that apply to it."""

from collections.abc import Iterable, Sequence
from itertools import batched

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box, masks
from retrieval.imaging.files import clean_name
from retrieval.models import Collection, Image, Mask
from retrieval.services import edits
from retrieval.services.catalogue import images
from retrieval.services.indexing import changes

MAX_AREAS = 20
MIN_VISIBLE_SHARE = 0.05
_BATCH = 500


def areas_for(path: str, rules: Iterable[Mask]) -> list[masks.Area]:
    fitting = (rule for rule in rules if not rule.folder or path.startswith(f"{rule.folder}/"))
    return [area for rule in fitting for area in rule.areas]


def save(
    drawn_on: Image, folder: str, boxes: Sequence[Box], seen: masks.Areas | None = None
) -> int:
    """Replace a folder's mask with boxes on one image. Returns how many images are redone.

    `seen` is the areas that its author believes the mask to have.
    """
    collection, size = drawn_on.collection, drawn_on.original.box[2:]
    folder = clean_name(folder) if folder.strip("/") else ""
    if folder and not drawn_on.path.startswith(f"{folder}/"):
        raise InvalidRequestError("Choose a folder that holds the image.")
    if len(boxes) > MAX_AREAS or not all(drawn_on.original.box.holds(box) for box in boxes):
        raise InvalidRequestError(f"Draw up to {MAX_AREAS} boxes, inside the image.")
    areas = [masks.area_of(box, *size) for box in boxes]
    others = areas_for(drawn_on.path, collection.masks.exclude(folder=folder))
    if masks.counted([*areas, *others], (100, 100)).mean() < MIN_VISIBLE_SHARE:
        raise InvalidRequestError("That would leave almost nothing of the image.")
    with changes.lock_collection(collection.pk):
        replaced = collection.masks.filter(folder=folder)
        edits.check("This mask", seen, replaced.values_list("areas", flat=True).first() or [])
        if areas:
            drawn = {"areas": areas, "width": size[0], "height": size[1]}
            collection.masks.update_or_create(folder=folder, defaults=drawn)
        else:
            replaced.delete()
    return apply(collection)


def remove(mask: Mask) -> int:
    mask.delete()
    return apply(mask.collection)


def apply(collection: Collection) -> int:
    """Bring every image's copy up to date, and redo the images whose copy changed."""
    rules = list(collection.masks.all())
    known = list(collection.images.values_list("pk", "path", "mask"))
    stale = [(pk, new) for pk, path, old in known if (new := areas_for(path, rules)) != old]
    for some in batched(stale, _BATCH):
        batch = [Image(pk=pk, mask=areas) for pk, areas in some]
        with changes.lock_collection(collection.pk) as held:
            changes.update_images(batch, ["mask"])
            images.enqueue(held, [image.pk for image in batch])
    return len(stale)
