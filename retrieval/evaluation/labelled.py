"""Images whose classes are the folders that they lie in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import Picture, files, read_header, read_picture, sidecars


@dataclass(frozen=True)
class Labelled:
    name: str
    label: str
    sha256: str
    load: Callable[[], Picture]


def label(paths: Sequence[str]) -> list[str]:
    """Each path's class: its folder at the first level where folders differ, or else empty."""
    folders = [path.split("/")[:-1] for path in paths]
    depth = 0
    while len(names := {parts[depth] for parts in folders if len(parts) > depth}) == 1:
        depth += 1
    if not names:
        raise InvalidRequestError("The images must lie in two or more folders, one for each class.")
    return [parts[depth] if len(parts) > depth else "" for parts in folders]


def labelled_folder(folder: Path, skip: Callable[[str, str], object]) -> list[Labelled]:
    """The images below a folder. `skip` is told of each other file, and why it is left out."""
    if not folder.is_dir():
        raise InvalidRequestError(f"{folder} is not a folder.")
    found = []
    for name, path in files.list_folder(folder):
        if files.is_system_file(name) or _is_sidecar(name, path):
            continue
        try:
            with files.open_file(path) as file:
                read_header(file)
                found.append((name, files.sha256_of(file), path))
        except (UnreadableFileError, OSError) as error:
            skip(name, str(error))
    images = []
    for (name, sha256, path), kind in zip(found, label([row[0] for row in found]), strict=True):
        if kind:
            images.append(Labelled(name, kind, sha256, partial(read_picture, path)))
        else:
            skip(name, "It is in no class's folder.")
    return images


def _is_sidecar(name: str, path: Path) -> bool:
    """A text file is one only if a microscope wrote it."""
    kind, _ = sidecars.kind_and_key(name) or ("", "")
    return bool(sidecars.beside(path).instrument if kind == "instrument" else kind)
