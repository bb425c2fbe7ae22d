"""Blocks on disk, memory-mapped when read. A folder holds one sub-folder a revision."""

import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.index.block import PLACE, Block

_PARTS: dict[str, Any] = {"ids": "<i8", "groups": "<i8", "vectors": "<f4", "places": PLACE}
_CHECKSUMS = "checksums"


def newest(folder: Path) -> int | None:
    """The highest revision saved in a folder."""
    return max((int(path.name) for path in folder.glob("[0-9]*")), default=None)


def save(folder: Path, revision: int, blocks: Iterable[Block]) -> None:
    """Publish the blocks as one snapshot, by rename, and remove the older ones."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="draft") as scratch:
        (draft := Path(scratch, "snapshot")).mkdir()
        _write(draft, blocks)
        target = folder / str(revision)
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():  # Otherwise another process has just saved the same.
                raise
    for path in folder.glob("[0-9]*"):
        if int(path.name) < revision:
            shutil.rmtree(path, ignore_errors=True)


def load(folder: Path, revision: int) -> Block | None:
    """A saved snapshot, or None if it has gone. A damaged one is removed."""
    path = folder / str(revision)
    if is_whole(path):
        with suppress(FileNotFoundError):
            if not (path / "ids").stat().st_size:
                return Block.joined([])
            parts = {
                name: np.asarray(np.memmap(path / name, kind, "r")) for name, kind in _PARTS.items()
            }
            return Block(**parts | {"vectors": parts["vectors"].reshape(len(parts["ids"]), -1)})
    shutil.rmtree(path, ignore_errors=True)
    return None


def is_whole(path: Path) -> bool:
    with suppress(OSError):
        return (path / _CHECKSUMS).read_bytes() == _checksums(path)
    return False


def stamp(folder: Path) -> object:
    """A value that changes when the newest snapshot is replaced, removed or written to."""
    revision = newest(folder)
    with suppress(OSError):
        files = [(folder / str(revision) / name).stat() for name in _PARTS]
        return revision, [(file.st_ino, file.st_size, file.st_mtime_ns) for file in files]
    return None


def _write(draft: Path, blocks: Iterable[Block]) -> None:
    with ExitStack() as stack:
        files = {name: stack.enter_context((draft / name).open("wb")) for name in _PARTS}
        for block in blocks:
            for name, kind in _PARTS.items():
                files[name].write(getattr(block, name).astype(kind, copy=False).tobytes())
    (draft / _CHECKSUMS).write_bytes(_checksums(draft))


def _checksums(path: Path) -> bytes:
    return "".join(f"{_checksum(path / name):08x} {name}\n" for name in _PARTS).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
