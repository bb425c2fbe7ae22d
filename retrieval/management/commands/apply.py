from argparse import ArgumentParser
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from msgspec import structs
from tqdm import tqdm

from retrieval.imaging import files, sidecars
from retrieval.imaging.files import IMAGE_ENDING
from retrieval.management.base import (
    TexsiteCommand,
    add_json_option,
    add_measuring_options,
    positive,
    writing,
)
from retrieval.maps import layers
from retrieval.maps.particles import DEFAULT_MIN_PIXELS, ParticleOptions
from retrieval.maps.reports import Report
from retrieval.maps.tables import Table
from retrieval.models import ClassSet, Collection
from retrieval.partition import identities, set_files
from retrieval.partition.set_files import SetFile
from retrieval.partition.surveying import Input, Surveyor
from retrieval.services.catalogue import collections
from retrieval.services.catalogue.metadata import column_named
from retrieval.services.files import downloads, originals
from retrieval.services.partitioning import class_sets, report_tables, reports, surveys
from retrieval.sheets import workbooks

MAX_WORKERS = 4
"""Each holds one image's features."""


class Command(TexsiteCommand):
    help = "Apply a saved set to a folder or a collection, and write the table and the layer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("set", metavar="SET", help="a set's file, or the name of one on this site")
        add("paths", nargs="*", type=Path, metavar="PATH", help="images, or folders of them")
        add("--collection", metavar="NAME", help="its images, in place of paths")
        add("--folder", default="", help="only this folder of the collection")
        add("--by", metavar="FIELD", help="the collection's field that names a specimen")
        add("--table", type=Path, metavar="FILE", help=".csv for areas, or .xlsx for every table")
        add("--out", type=Path, metavar="FILE", help="the layer: .gpkg, .geojson or .zip")
        add("--partial", action="store_true", help="write the layer even if it lacks images")
        add("--particles", action="append", default=[], metavar="CLASS", help="for an .xlsx table")
        add("--split", action="store_true", help="split touching particles")
        add("--min-particle", type=positive, default=DEFAULT_MIN_PIXELS, metavar="PIXELS")
        add_measuring_options(parser)
        add_json_option(parser)

    def handle(self, *args: Any, out: Path | None, table: Path | None, **options: Any) -> None:
        _check(out, table, options)
        collection = collections.named(options["collection"]) if options["collection"] else None
        class_set = _class_set(options["set"], collection, options["min_patch"])
        inputs = list(_stored(collection, options) if collection else _on_disk(options))
        if not inputs:
            raise CommandError("There are no images there.")
        with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
            surveyor = Surveyor(class_set, Path(scratch), _particles(class_set, options))
            rows = surveyor.rows(inputs, min(settings.WORKERS, MAX_WORKERS))
            bar = tqdm(rows, "Applying", len(inputs), unit=" images", disable=None, leave=False)
            report = Report(list(bar), surveyor.classes, options["unit"] or class_set.saved.unit)
            for name, reason in (report.off_the_map if out else report.left_out).items():
                self.fail(name, reason)
            for name, reason in report.particle_problems.items():
                self.fail(name, reason)
            if table:
                _write_table(_tables(report, surveyor), table)
            if out and report.included and (options["partial"] or not report.off_the_map):
                with writing(out) as draft:
                    layers.write_report(report, surveyor.maps(report.off_the_map), draft)
            elif out:
                self.stderr.write(
                    f"{out} was not written, since it would lack images. See --partial."
                )
            if options["json"]:
                self.write_json(report_tables.as_json(_tables(report, surveyor)))
            else:
                self._summarise(report)

    def _summarise(self, report: Report) -> None:
        for kind, area, share, _ in report.totals:
            self.stdout.write(f"{kind.name:<10} {share:>6.1%}  {area.text(report.unit)}")
        self.stdout.write(f"From {len(report.included):,} of {len(report.rows):,} images.")
        if report.overlap.pixels:
            self.stdout.write(f"Their overlap of {report.overlap.text(report.unit)} counts once.")
        unit, metres = report.length_unit
        for kind, sizes in report.particles:
            median = f", D50 {sizes.percentiles()[1] / metres:.3g} {unit}" if sizes.count else ""
            self.stdout.write(f"{kind.name}: {sizes.count:,} whole particles{median}.")
        for row in report.unfamiliar:
            self.stdout.write(f"{row.name} is unlike anything that was painted.")


def _check(out: Path | None, table: Path | None, options: dict[str, Any]) -> None:
    if bool(options["paths"]) == bool(options["collection"]):
        raise CommandError("Give either paths or --collection.")
    if options["paths"] and (options["folder"] or options["by"]):
        raise CommandError("--folder and --by need --collection.")
    for path, endings in ((out, list(layers.DRIVERS)), (table, ["csv", "xlsx"])):
        if path and path.suffix[1:].lower() not in endings:
            raise CommandError(f"The name {path.name} must end in .{', .'.join(endings)}.")
        if path and not path.parent.is_dir():
            raise CommandError(f"There is no folder {path.parent}.")


def _class_set(given: str, collection: Collection | None, min_patch: int | None) -> SetFile:
    if Path(given).is_file():
        with Path(given).open("rb") as file:
            found = set_files.read(file)
    else:
        named = ClassSet.objects.filter(name=given)
        sets = list(named.filter(collection=collection) or named)
        if len(sets) != 1:
            raise CommandError(f"There is no file {given}, and {len(sets)} sets have that name.")
        found = class_sets.as_file(sets[0])
    saved = structs.replace(found.saved, min_patch=min_patch or found.saved.min_patch)
    return structs.replace(found, saved=saved)


def _particles(class_set: SetFile, options: dict[str, Any]) -> ParticleOptions:
    classes = identities.of_set(class_set.saved).values()
    wanted = {name.casefold() for name in options["particles"]}
    if wanted - {kind.name.casefold() for kind in classes}:
        raise CommandError(f"The set's classes are: {', '.join(kind.name for kind in classes)}.")
    ids = tuple(kind.id for kind in classes if kind.name.casefold() in wanted)
    return ParticleOptions(ids, options["split"], options["min_particle"])


def _on_disk(options: dict[str, Any]) -> Iterator[Input]:
    """With several folders, an image's name starts with its folder's."""
    for path in options["paths"]:
        if not path.exists():
            raise CommandError(f"No such file or folder: {path}")
        for inner, file in files.list_folder(path) if path.is_dir() else [("", path)]:
            # A folder's other files, such as notes and world files, are passed over.
            is_image = IMAGE_ENDING.search(inner) or file.is_dir() or not inner
            if is_image and not files.is_system_file(inner):
                name = files.clean_name((len(options["paths"]) == 1 and inner) or f"{path}/{inner}")
                opener, extras = partial(files.open_file, file), partial(sidecars.beside, file)
                yield Input(
                    name, opener, name.rpartition("/")[0], options["pixel_size"], (), extras
                )


def _stored(collection: Collection, options: dict[str, Any]) -> Iterator[Input]:
    column = column_named(collection, options["by"] or "")
    if options["by"] and not column:
        raise CommandError(f"The collection has no field “{options['by']}”.")
    if collection.pending_count:
        raise CommandError("Wait until the collection has been indexed.")
    images = surveys.images_in(collection, options["folder"]).select_related("original")
    for image in sorted(images, key=lambda one: one.path):
        opener, size = partial(originals.open_original, image.original), options["pixel_size"]
        yield Input(
            image.path,
            opener,
            reports.specimen_of(image, column),
            size or image.pixel_size,
            image.mask,
            partial(getattr, image.reading, "extras"),
        )


def _tables(report: Report, surveyor: Surveyor) -> dict[str, Table]:
    class_set, particles = surveyor.class_set, surveyor.particles
    made_with = report_tables.settings(
        report, class_set.recipe, class_set.saved.min_patch, particles
    )
    found = report_tables.of_report(report, surveyor.maps(report.left_out), particles)
    return found | {"settings": report_tables.as_table([("Set", class_set.name), *made_with])}


def _write_table(tables: dict[str, Table], path: Path) -> None:
    with writing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            workbooks.write(tables, draft)
        else:
            downloads.write_spreadsheet(tables["areas"], draft)
