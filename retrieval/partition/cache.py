"""Keeping a scene's latest results on disk, so that each web process need not solve them again."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np

from retrieval.partition.plans import Plan, Style, TrainingSet
from retrieval.partition.results import Result, solve
from retrieval.partition.scene import Scene

MAX_CACHED = 4


def solved(scene: Scene, plan: bytes, basis: bytes) -> Result:
    """The result of a `Plan` and a `TrainingSet` set or null, both given as JSON."""
    path = scene.folder / f"result-{hashlib.sha256(plan + basis).hexdigest()[:32]}.npz"
    with suppress(OSError, BadZipFile, EOFError), np.load(path) as kept:
        about = kept["about"].tobytes()
        styles, saved = msgspec.json.decode(about, type=tuple[dict[int, Style], TrainingSet | None])
        return Result(scene, kept["labels"], styles, saved, kept.get("margins"))
    basis_set = msgspec.json.decode(basis, type=TrainingSet | None)
    result = solve(scene, msgspec.json.decode(plan, type=Plan), basis_set)
    with suppress(OSError):
        _keep(result, path)
    return result


def _keep(result: Result, path: Path) -> None:
    about = np.frombuffer(msgspec.json.encode([result.styles, result.saved]), np.uint8)
    arrays: dict[str, Any] = {"about": about, "labels": result.labels, "margins": result.margins}
    with NamedTemporaryFile(dir=path.parent, prefix="result-draft", delete=False) as draft:
        np.savez(draft, **{name: array for name, array in arrays.items() if array is not None})
    Path(draft.name).replace(path)
    for old in sorted(path.parent.glob("result-*"), key=lambda one: one.stat().st_mtime)[
        :-MAX_CACHED
    ]:
        old.unlink()
