"""A collection's folders, which exist only as the beginnings of its images' paths."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, F, Func, QuerySet, TextField, Value
from django.db.models.functions import Replace

from retrieval.errors import InvalidRequestError
from retrieval.imaging import sidecars
from retrieval.imaging.files import clean_name
from retrieval.models import Collection, FolderLabel, Image, Labeller, Sidecar
from retrieval.models.images import MAX_PATH_LENGTH
from retrieval.services.catalogue import images, masks
from retrieval.services.indexing import changes


@dataclass
class Folder:
    path: str = ""
    count: int = 0
    """Of the images in it and below it."""
    children: dict[str, Folder] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def folded_path(self) -> str:
        return Image.folded(self.path)

    def outline(self, shown: str, most: int) -> Iterator[tuple[int, Folder]]:
        """Rows of depth and folder, opened down to a folded path. Each has `most` children."""
        waiting = [(0, self)]
        while waiting:
            depth, folder = waiting.pop()
            yield depth, folder
            if not depth or f"{shown}/".startswith(f"{folder.folded_path}/"):
                children = list(folder.children.values())[:most]
                waiting += [(depth + 1, child) for child in reversed(children)]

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


def child_holding(root: str, path: str) -> str:
    """The name of the folder in `root` that holds an image's path, if one does."""
    start = joined(root, "")
    name, slash, _ = path.removeprefix(start).partition("/")
    return name if slash and path.startswith(start) else ""


def overrule_labels(collection: Collection, moves: Mapping[int, tuple[str, str]]) -> None:
    """Moving an image into another class's folder is a newer word than its label.

    `moves` has each image's old and new path.
    """
    for labeller in Labeller.objects.filter(collection=collection, by=Labeller.By.FOLDER):
        overruled = []
        for pk, paths in moves.items():
            old, new = (child_holding(labeller.root, path) for path in paths)
            if new != old and new in labeller.classes:
                overruled.append(pk)
        FolderLabel.objects.filter(image__in=overruled).delete()


def move(collection: Collection, chosen: QuerySet[Image], folder: str) -> int:
    """Put uploaded images into a folder, under its masks. Returns how many are now there.

    One stays where it is if the folder already has the same file under the same name.
    """
    with changes.lock_collection(collection.pk) as held:
        found = list(chosen.order_by("pk"))
        # Narrowed by original alone, whose index is far more selective than the collection's.
        copies = Image.objects.filter(original__in={image.original_id for image in found})
        taken = {(i.original_id, i.path) for i in copies if i.collection_id == held.pk}
        moved, moves, count = [], {}, sum(image.folder == folder for image in found)
        for image in found:
            if len(path := joined(folder, image.name)) > MAX_PATH_LENGTH:
                raise InvalidRequestError(f"A path may have up to {MAX_PATH_LENGTH} characters.")
            if (image.original_id, path) not in taken:
                taken.add((image.original_id, path))
                moves[image.pk] = image.path, path
                moved.append(image.move_to(path))
        _save_paths(held, moved, folder)
        overrule_labels(held, moves)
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
