"""Blocks on disk, memory-mapped when read. A folder holds one sub-folder a revision."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from retrieval.index.block import PLACE, Block


def newest(folder: Path) -> int | None:
    """The highest revision saved in a folder."""
    return max((int(path.name) for path in folder.glob("[0-9]*")), default=None)


def save(folder: Path, revision: int, blocks: Iterable[Block]) -> None:
    """Publish the blocks as one snapshot, by rename, and remove the older ones."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix="draft") as scratch:
        draft = Path(scratch, "snapshot")
        draft.mkdir()
        keys, width = [np.empty((2, 0), np.int64)], 0
        with (draft / "vectors.f32").open("wb") as file, (draft / "places").open("wb") as places:
            for block in blocks:
                file.write(block.vectors.astype("<f4", copy=False).tobytes())
                places.write(block.places.tobytes())
                keys.append(np.stack([block.ids, block.groups]))
                width = block.vectors.shape[1]
        np.savez(draft / "keys.npz", keys=np.hstack(keys), width=width)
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
    try:
        with (path / "keys.npz").open("rb") as file, np.load(file) as saved:
            (ids, groups), width = saved["keys"], int(saved["width"])
        if not len(ids):
            return Block.joined([])
        vectors = np.memmap(path / "vectors.f32", "<f4", "r", shape=(len(ids), width))
        places = np.memmap(path / "places", PLACE, "r", shape=len(ids))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        shutil.rmtree(path, ignore_errors=True)
        return None
    return Block(ids, groups, np.asarray(vectors), np.asarray(places))
