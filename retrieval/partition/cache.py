"""Keeping a scene's latest results on disk, so that each web process need not solve them again."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import BadZipFile

import msgspec
import numpy as np

from retrieval.maps.runs import Runs
from retrieval.partition.plans import Plan, Stroke, Style, TrainingSet, with_clicks
from retrieval.partition.result import Result
from retrieval.partition.results import solve
from retrieval.partition.scene import Scene
from retrieval.partition.strokes import Strokes

MAX_CACHED = 4


class _About(msgspec.Struct):
    styles: dict[int, Style]
    saved: TrainingSet | None
    strokes: tuple[Stroke, ...] | None


def solved(scene: Scene, plan: bytes, basis: bytes) -> Result:
    """The result of a `Plan` and a `TrainingSet` or null, both given as JSON."""
    path = scene.folder / f"result-{hashlib.sha256(plan + basis).hexdigest()[:32]}.npz"
    with suppress(OSError, BadZipFile, EOFError), np.load(path) as kept:
        about = msgspec.json.decode(kept["about"].tobytes(), type=_About)
        strokes = None if about.strokes is None else Strokes(about.strokes)
        planes = kept.get("margins"), kept.get("doubt")
        sieved = Runs(scene.width, kept["starts"], kept["values"]) if "starts" in kept else None
        return Result(scene, kept["labels"], about.styles, about.saved, *planes, strokes, sieved)
    basis_set = msgspec.json.decode(basis, type=TrainingSet | None)
    followed = with_clicks(msgspec.json.decode(plan, type=Plan), scene.on_data)
    result = solve(scene, followed, basis_set)
    with suppress(OSError):
        _keep(result, path)
    return result


def _keep(result: Result, path: Path) -> None:
    strokes = tuple(result.strokes.strokes) if result.strokes else None
    about = msgspec.json.encode(_About(result.styles, result.saved, strokes))
    arrays: dict[str, Any] = {
        name: getattr(result, name) for name in ("labels", "margins", "doubt")
    }
    if result.sieved:
        arrays |= {"starts": result.sieved.starts, "values": result.sieved.values}
    arrays["about"] = np.frombuffer(about, np.uint8)
    with NamedTemporaryFile(dir=path.parent, prefix="result-draft", delete=False) as draft:
        np.savez(draft, **{name: array for name, array in arrays.items() if array is not None})
    Path(draft.name).replace(path)
    by_age = sorted(path.parent.glob("result-*"), key=lambda one: one.stat().st_mtime)
    for old in by_age[:-MAX_CACHED]:
        old.unlink()
