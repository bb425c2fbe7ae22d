"""Where people's labels are kept: in folders, in tags or in a field."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Collection as Names
from dataclasses import dataclass

from django.db.models import QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.models import Collection, Column, FolderLabel, Image, Labeller, Tag
from retrieval.services.catalogue import folders, metadata, tags
from retrieval.services.catalogue.folders import Folder

INBOX = "To label"
"""The folder that a dropped batch goes to, unless another has been chosen. It is never a class."""
MAX_NAME_LENGTH = 100
Labels = dict[int, list[str]]
"""By image id. Only tags can give an image several."""


@dataclass(frozen=True)
class Scheme(ABC):
    collection: Collection

    @property
    @abstractmethod
    def key(self) -> str:
        """Names it in a form or an address."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def stored(self) -> dict[str, object]:
        """The fields of a `Labeller` that stand for it."""

    @abstractmethod
    def read(self, images: QuerySet[Image], classes: Names[str] | None = None) -> Labels:
        """The labels that people have given. Without `classes`, all that could be one count."""

    @abstractmethod
    def spelling(self, name: str) -> str:
        """A typed label as `read` would give it."""

    @abstractmethod
    def write(self, images: QuerySet[Image], name: str, classes: Names[str]) -> None:
        """Give a few images a label in place of any other, or with no name none."""

    def holding(self, folder: str, classes: Names[str]) -> set[str]:
        """Those of some classes that an image has merely by lying in a folder."""
        return set()

    def counts(self) -> dict[str, int]:
        """What could be a class, with its number of images."""
        labels = self.read(self.collection.images.all())
        counted = Counter(name for names in labels.values() for name in names)
        return dict(sorted(counted.items(), key=lambda item: item[0].casefold()))


@dataclass(frozen=True)
class Folders(Scheme):
    root: str = ""

    @property
    def key(self) -> str:
        return f"folder:{self.root}"

    @property
    def title(self) -> str:
        return f"Folders in {self.root}" if self.root else "Folders"

    def stored(self) -> dict[str, object]:
        return {"by": Labeller.By.FOLDER, "root": self.root, "column": None}

    def class_of(self, path: str) -> str:
        return "" if path.startswith(f"{INBOX}/") else folders.child_holding(self.root, path)

    def holding(self, folder: str, classes: Names[str]) -> set[str]:
        own = Image.folded(self.class_of(f"{folder}/"))
        return {name for name in classes if Image.folded(name) == own}

    def read(self, images: QuerySet[Image], classes: Names[str] | None = None) -> Labels:
        labels = {}
        for pk, path, given in images.values_list("pk", "path", "folder_label__name"):
            if given:
                labels[pk] = [given]
            elif (own := self.class_of(path)) and (classes is None or own in classes):
                labels[pk] = [own]
        return labels

    def spelling(self, name: str) -> str:
        name = " ".join(name.split())
        if len(name) > MAX_NAME_LENGTH or not name.isprintable():
            raise InvalidRequestError(f"A label may have up to {MAX_NAME_LENGTH} characters.")
        return name

    def write(self, images: QuerySet[Image], name: str, classes: Names[str]) -> None:
        FolderLabel.objects.filter(image__in=images).delete()
        if name:
            rows = (FolderLabel(image=image, name=name) for image in images)
            FolderLabel.objects.bulk_create(rows)


@dataclass(frozen=True)
class Tags(Scheme):
    @property
    def key(self) -> str:
        return "tag"

    @property
    def title(self) -> str:
        return "Tags"

    def stored(self) -> dict[str, object]:
        return {"by": Labeller.By.TAG, "root": "", "column": None}

    def read(self, images: QuerySet[Image], classes: Names[str] | None = None) -> Labels:
        labels = defaultdict(list)
        for pk, name in Tag.objects.filter(image__in=images).values_list("image", "name"):
            if classes is None or name in classes:
                labels[pk].append(name)
        return dict(labels)

    def spelling(self, name: str) -> str:
        return tags.parse_one(name)

    def write(self, images: QuerySet[Image], name: str, classes: Names[str]) -> None:
        Tag.objects.filter(image__in=images, name__in=classes).delete()
        if name:
            tags.add(images, name)


@dataclass(frozen=True)
class Field(Scheme):
    column: Column

    @property
    def key(self) -> str:
        return f"field:{self.column.name}"

    @property
    def title(self) -> str:
        return f"The field “{self.column}”"

    def stored(self) -> dict[str, object]:
        return {"by": Labeller.By.FIELD, "root": "", "column": self.column}

    def read(self, images: QuerySet[Image], classes: Names[str] | None = None) -> Labels:
        """A value that is no class is still a person's, and so is never overwritten."""
        return {pk: [self.column.text(value)] for pk, value in self.values(images).items()}

    def values(self, images: QuerySet[Image]) -> dict[int, str | float]:
        rows = images.filter(metadata__has_key=self.column.key).values_list("pk", "metadata")
        return {pk: fields[self.column.key] for pk, fields in rows}

    def spelling(self, name: str) -> str:
        return self.column.text(metadata.parse(self.column, name))

    def write(self, images: QuerySet[Image], name: str, classes: Names[str]) -> None:
        metadata.set_values(self.column, images, name)


def of(labeller: Labeller) -> Scheme:
    if labeller.column:
        return Field(labeller.collection, labeller.column)
    if labeller.by == Labeller.By.TAG:
        return Tags(labeller.collection)
    return Folders(labeller.collection, labeller.root)


def named(collection: Collection, key: str) -> Scheme:
    """By its `key`. A bare `folder` is the first level at which folders differ."""
    kind, colon, name = key.partition(":")
    if key == "tag":
        return Tags(collection)
    if kind == "folder":
        root = folders.normal(name) if colon else next(iter(_roots(collection)), Folder()).path
        return Folders(collection, root)
    if column := metadata.column_named(collection, name if kind == "field" else key):
        return Field(collection, column)
    keys = ", ".join(["folder", "tag", *(f"field:{one}" for one in collection.columns.all())])
    raise InvalidRequestError(f"The classes cannot be “{key}”. Choose {keys}.")


def offered(collection: Collection) -> list[Scheme]:
    by_folder = [Folders(collection, root.path) for root in _roots(collection)[:30]]
    by_field = [Field(collection, column) for column in collection.columns.all()]
    return [*by_folder, Tags(collection), *by_field]


def likeliest(collection: Collection) -> Scheme:
    """To start a form from. Where only one folder holds folders, and at least as many as it has
    beside it, it is the library and the others are batches."""
    match _roots(collection):
        case [top, inner] if len(inner.children) >= len(top.children):
            return Folders(collection, inner.path)
        case [top, *_]:
            return Folders(collection, top.path)
    return Tags(collection)


def _roots(collection: Collection) -> list[Folder]:
    """The folders that hold two or more, the nearest to the top first."""
    top = folders.tree(collection.images.all())
    top.children.pop(INBOX, None)
    return [folder for folder in top.walk() if len(folder.children) > 1]
