"""A collection's folders, which exist only as the beginnings of its images' paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, F, Func, QuerySet, TextField, Value
from django.db.models.functions import Replace

from retrieval.errors import InvalidRequestError
from retrieval.imaging import sidecars
from retrieval.imaging.files import clean_name
from retrieval.models import Collection, Image, Sidecar
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services.catalogue import images, masks
from retrieval.services.indexing import changes


@dataclass
class Folder:
    path: str = ""
    count: int = 0
    """Of the images in it and below it."""
    children: dict[str, Folder] = field(default_factory=dict)
    has_more: bool = False
    """Whether it has children that were left out."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folded_path(self) -> str:
        return Image.folded(self.path)

    @property
    def listed(self) -> list[Folder]:
        """For a template, where a folder named “values” would hide that method of `children`."""
        return list(self.children.values())

    def opened(self, shown: str) -> Folder:
        """A copy that has children only on the way to a folded path, and at its end."""
        is_open = not self.path or f"{shown}/".startswith(f"{self.folded_path}/")
        children = {name: child.opened(shown) for name, child in self.children.items() if is_open}
        return Folder(self.path, self.count, children, has_more=bool(self.children) and not is_open)

    def walk(self) -> Iterator[Folder]:
        """It and all below it, the nearer to the top the earlier."""
        level = [self]
        while level:
            yield from level
            level = [child for folder in level for child in folder.children.values()]


def tree(among: QuerySet[Image]) -> Folder:
    # Trimming every character but the slash from the end leaves the folder, in either database.
    own = Func(F("path"), Replace("path", Value("/")), function="RTRIM", output_field=TextField())
    counts = among.order_by().values_list(own).annotate(Count("pk"))
    top = Folder()
    for path, count in sorted(counts, key=lambda row: row[0].casefold().split("/")):
        folder = top
        folder.count += count
        for name in path.split("/")[:-1]:
            folder = folder.children.setdefault(name, Folder(joined(folder.path, name)))
            folder.count += count
    return top


def normal(folder: str) -> str:
    """As paths spell it. The top is empty."""
    folder = folder.strip()
    return clean_name(folder) if folder.strip("/\\.") else ""


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def move(collection: Collection, chosen: QuerySet[Image], folder: str) -> int:
    """Put uploaded images into a folder, under its masks. Returns how many are now there.

    One stays where it is if the folder already has the same file under the same name.
    """
    with changes.lock_collection(collection.pk) as held:
        found = list(chosen.order_by("pk"))
        # Narrowed by original alone, whose index is far more selective than the collection's.
        copies = Image.objects.filter(original__in={image.original_id for image in found})
        taken = {(i.original_id, i.path) for i in copies if i.collection_id == held.pk}
        moved, count = [], sum(image.folder == folder for image in found)
        for image in found:
            if len(path := joined(folder, image.name)) > MAX_PATH_LENGTH:
                raise InvalidRequestError(f"A path may have up to {MAX_PATH_LENGTH} characters.")
            if (image.original_id, path) not in taken:
                taken.add((image.original_id, path))
                moved.append(image.move_to(path))
        _save_paths(held, moved, folder)
    return count + len(moved)


def _save_paths(collection: Collection, moved: Sequence[Image], folder: str) -> None:
    areas = masks.areas_for(joined(folder, "image"), collection.masks.all())
    remasked = [image.pk for image in moved if image.mask != areas]
    for image in moved:
        image.mask = areas
    changes.update_images(moved, ["path", "search_path", "mask"])
    images.enqueue(collection, remasked)
    for sidecar in Sidecar.objects.filter(image__in=moved).defer("content"):
        sidecar.path = joined(folder, sidecar.path.rpartition("/")[2])[:MAX_PATH_LENGTH]
        _, sidecar.key = sidecars.kind_and_key(sidecar.path) or ("", sidecar.key)
        sidecar.save(update_fields=["path", "key"])
