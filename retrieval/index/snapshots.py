"""Blocks on disk, memory-mapped when read. A folder holds one sub-folder a revision."""

import math
import shutil
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.index import quantised
from retrieval.index.block import PLACE, Block
from retrieval.texture.arrays import Floats

MIN_QUANTISED_ROWS = 20_000
"""A smaller block is scanned exactly, which is as quick."""
MAX_BYTES_VERIFIED_FIRST = 200 * 1024**2
"""The checksums of larger vectors are checked while they are already in use."""
_PARTS: dict[str, Any] = {"ids": "<i8", "groups": "<i8", "vectors": "<f4", "places": PLACE}
_FILES = (*_PARTS, "codes")
_CHECKSUMS = "checksums"


def newest(folder: Path) -> int | None:
    """The highest revision saved in a folder."""
    return max((int(path.name) for path in folder.glob("[0-9]*")), default=None)


def save(folder: Path, revision: int, blocks: Iterable[Block], *, coded: bool = False) -> None:
    """Publish the blocks as one snapshot, by rename, and remove the older ones.

    Only vectors whose values lie from -1 to 1 can be `coded`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="draft") as scratch:
        (draft := Path(scratch, "snapshot")).mkdir()
        _write(draft, blocks, coded)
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
    with suppress(OSError, ValueError):
        if (path / "vectors").stat().st_size > MAX_BYTES_VERIFIED_FIRST:
            threading.Thread(target=_verify_or_remove, args=[path], daemon=True).start()
            return _mapped(path)
        if _verify_or_remove(path):
            return _mapped(path)
    shutil.rmtree(path, ignore_errors=True)
    return None


def is_intact(path: Path) -> bool:
    with suppress(OSError):
        return (path / _CHECKSUMS).read_bytes() == _checksums(path)
    return False


def stamp(folder: Path) -> object:
    """A value that changes when the newest snapshot is replaced, removed or written to."""
    revision = newest(folder)
    with suppress(OSError):
        files = [(folder / str(revision) / name).stat() for name in _FILES]
        return revision, [(file.st_ino, file.st_size, file.st_mtime_ns) for file in files]
    return None


def _verify_or_remove(path: Path) -> bool:
    if not (intact := is_intact(path)):
        shutil.rmtree(path, ignore_errors=True)
    return intact


def _mapped(path: Path) -> Block:
    if not (count := (path / "ids").stat().st_size // 8):
        return Block.joined([])
    ids, groups, places = (
        np.asarray(np.memmap(path / name, _PARTS[name], "r", shape=count))
        for name in ("ids", "groups", "places")
    )
    vectors = np.asarray(np.memmap(path / "vectors", _PARTS["vectors"], "r")).reshape(count, -1)
    codes = None
    if count >= MIN_QUANTISED_ROWS and (path / "codes").stat().st_size:
        shape = math.ceil(count / quantised.RUN), vectors.shape[1], quantised.RUN
        coded = np.asarray(np.memmap(path / "codes", np.int8, "r", shape=shape))
        codes = quantised.Quantised(coded, (path / "vectors").open("rb"))
    return Block(ids, groups, vectors, places, codes)


def _write(draft: Path, blocks: Iterable[Block], coded: bool) -> None:
    def written() -> Iterator[Floats]:
        for block in blocks:
            for name, kind in _PARTS.items():
                files[name].write(getattr(block, name).astype(kind, copy=False).tobytes())
            if coded:
                yield block.vectors

    with ExitStack() as stack:
        files = {name: stack.enter_context((draft / name).open("wb")) for name in _FILES}
        files["codes"].writelines(runs.tobytes() for runs in quantised.encoded(written()))
    (draft / _CHECKSUMS).write_bytes(_checksums(draft))


def _checksums(path: Path) -> bytes:
    return "".join(f"{_checksum(path / name):08x} {name}\n" for name in _FILES).encode()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(2**22):
            checksum = zlib.crc32(chunk, checksum)
    return checksum
