"""Applying a saved set to many images, without a site."""

from collections.abc import Callable, Container, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from msgspec import structs

from retrieval.errors import TexsiteError
from retrieval.imaging import masks, open_raster, read_header
from retrieval.imaging.files import sha256_of
from retrieval.imaging.opening import Accompanied
from retrieval.imaging.sidecars import Extras
from retrieval.maps import overlaps, reports, summaries
from retrieval.maps.class_map import ClassMap
from retrieval.maps.legends import LegendEntry
from retrieval.maps.particles import ParticleOptions
from retrieval.maps.reports import Row
from retrieval.partition import familiarity, identities, recipes, training_sets
from retrieval.partition.results import solve
from retrieval.partition.set_files import SetFile


class Input(NamedTuple):
    name: str
    open: Callable[[], IO[bytes]]
    specimen: str = ""
    pixel_size: float | None = None
    """Metres. Without one, the file's own."""
    ignore: masks.Areas = ()
    extras: Callable[[], Extras] = Extras


class _Classified(NamedTuple):
    sha256: str
    path: Path
    legend: dict[str, LegendEntry]
    unfamiliar: float | None


@dataclass
class Surveyor:
    """It keeps each image's map in a scratch `folder`. Where two overlap, the earlier counts."""

    class_set: SetFile
    folder: Path
    particles: ParticleOptions

    def __post_init__(self) -> None:
        self.classes = identities.of_set(self.class_set.saved)
        self._done: dict[str, tuple[Path, overlaps.Bounds | None]] = {}
        self._counted: list[tuple[str, Path]] = []

    def rows(self, inputs: Sequence[Input], workers: int = 1) -> Iterator[Row]:
        """One for each input, in order, but none for a copy of an earlier one."""
        pool = ThreadPoolExecutor(workers)
        try:
            jobs = [pool.submit(self._classify, *job) for job in enumerate(inputs)]
            for one, job in zip(inputs, jobs, strict=True):
                try:
                    if job.result().sha256 not in self._done:
                        yield self._measure(one, job.result())
                except (TexsiteError, OSError) as error:
                    yield Row(one.name, problem=str(error), specimen=one.specimen)
        finally:
            pool.shutdown(cancel_futures=True)

    def maps(self, left_out: Container[str] = ()) -> Iterator[tuple[str, ClassMap]]:
        """Those of the rows so far, each without its overlap."""
        return ((name, _load(path)) for name, path in self._counted if name not in left_out)

    def _classify(self, place: int, one: Input) -> _Classified:
        recipe, saved = self.class_set.recipe, self.class_set.saved
        with one.open() as file, TemporaryDirectory(dir=self.folder) as scratch:
            source = Accompanied(file, one.extras())
            sha256, pixel_size = sha256_of(file), one.pixel_size or read_header(source).pixel_size
            with open_raster(source, recipe.rendering, one.ignore) as raster:
                scene = recipes.follow(recipe, raster, Path(scratch))
            plan, basis = (
                training_sets.first_plan(saved, sha256),
                training_sets.for_image(saved, sha256),
            )
            result = replace(solve(scene, plan, basis), pixel_size=pixel_size)
            classes = identities.of_map(result.legend, plan, self.classes)
            path = _save(result.class_map(classes), self.folder / f"{place}.npz")
            legend = reports.by_id(result.legend, classes)
            return _Classified(sha256, path, legend, familiarity.unfamiliar_share(result, basis))

    def _measure(self, one: Input, found: _Classified) -> Row:
        own = _load(found.path)
        bounds = overlaps.bounds(own.grid)
        others = (
            _load(path) for path, other in self._done.values() if overlaps.meet(bounds, other)
        )
        counted = overlaps.without_covered(own, others)
        summary = summaries.summarise(own, counted, self.particles)
        self._done[found.sha256] = found.path, bounds
        self._counted.append((one.name, _save(counted, found.path.with_suffix(".counted"))))
        summary = structs.replace(summary, unfamiliar=found.unfamiliar)
        return Row(one.name, found.legend, summary, specimen=one.specimen)


def _save(class_map: ClassMap, path: Path) -> Path:
    with path.open("wb") as file:
        class_map.save(file)
    return path


def _load(path: Path) -> ClassMap:
    with path.open("rb") as file:
        return ClassMap.load(file)
