"""Giving an image what its sidecars say, or a person has said, about how to read it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import msgspec

from retrieval.errors import UnreadableFileError
from retrieval.imaging import folders, read_header, sidecars
from retrieval.imaging.sidecars import Extras
from retrieval.models import Image, LinkedFolder, Partition
from retrieval.services.catalogue import images, metadata
from retrieval.services.files import originals
from retrieval.services.indexing import changes


def set_sidecars(image: Image, contents: Mapping[str, bytes]) -> None:
    """All of them, by name. It raises, and changes nothing, if they do not fit the image."""
    keeps_collar = image.reading.extras.keeps_collar
    _change(image, msgspec.structs.replace(sidecars.extras(contents), keeps_collar=keeps_collar))


def keep_collar(image: Image, *, wanted: bool) -> None:
    _change(image, msgspec.structs.replace(image.reading.extras, keeps_collar=wanted))


def take_out_sidecars(stamps: dict[str, str]) -> dict[str, dict[str, str]]:
    """From a folder's listing, leaving the other files. Returns each of those's sidecars."""
    about = {name: found for name in stamps if (found := sidecars.kind_and_key(name))}
    by_key, paired = defaultdict(list), defaultdict[str, dict[str, str]](dict)
    for name, (_, key) in about.items():
        by_key[key].append(name)
    for name in stamps.keys() - about.keys() if about else ():
        for key in sidecars.keys(name) & by_key.keys():
            paired[name] |= {one: stamps[one] for one in by_key[key] if sidecars.suits(one, name)}
    for sidecar in {sidecar for own in paired.values() for sidecar in own}:
        del stamps[sidecar]
    return paired


def pair_linked(
    linked: LinkedFolder, paired: Mapping[str, dict[str, str]], unreadable: tuple[str, ...]
) -> dict[str, str]:
    """Read the sidecars that have changed. Returns, by their names, why some cannot be used."""
    problems: dict[str, str] = {}
    candidates = linked.images.all() if paired else linked.images.exclude(sidecar_stamp="")
    for pk, file, old in list(candidates.values_list("pk", "file", "sidecar_stamp")):
        own = paired.get(image_name := os.fsdecode(bytes(file)), {})
        stamp = hashlib.sha256(ascii(sorted(own.items())).encode()).hexdigest()[:16] if own else ""
        if stamp == old or image_name.startswith(unreadable):
            continue
        try:
            image = Image.objects.select_related("original").get(pk=pk)
            set_sidecars(image, {name: _read(Path(linked.path), name, own[name]) for name in own})
            Image.objects.filter(pk=pk).update(sidecar_stamp=stamp)
        except (UnreadableFileError, OSError) as error:
            problems |= dict.fromkeys(own, str(error))
    return problems


def _read(root: Path, name: str, stamp: str) -> bytes:
    with folders.open_unchanged(root, name, stamp) as file:
        return file.read(0 if sidecars.is_unneeded(name) else sidecars.MAX_BYTES + 1)


def _change(image: Image, extras: Extras) -> None:
    if extras == image.reading.extras:
        return
    with originals.opened(image.reading._replace(extras=extras)) as source:
        header = read_header(source)
    with changes.lock_collection(image.collection_id) as collection:
        Image.objects.filter(pk=image.pk).update(extras=msgspec.to_builtins(extras))
        image.refresh_from_db()
        image.sidecar_scale = [header.pixel_size, header.scale_source]
        metadata.store(collection, [image])
        images.enqueue(collection, [image.pk])
        Partition.objects.filter(image=image).update(is_outdated=True)
