import sys
from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from msgspec import structs

from retrieval.imaging import open_raster, read_header
from retrieval.imaging.decoding import omissions_in_words
from retrieval.imaging.files import sha256_of
from retrieval.imaging.ground import Ground
from retrieval.imaging.opening import Accompanied, accompanied
from retrieval.imaging.raster import Raster, Rendering, check_inside
from retrieval.management.base import (
    TexsiteCommand,
    add_json_option,
    add_measuring_options,
    positive,
    progress_bar,
    writing,
)
from retrieval.maps import units
from retrieval.partition import exports, labels, recipes, training_sets
from retrieval.partition.methods import DEFAULT_METHOD, METHODS
from retrieval.partition.plans import MAX_CLUSTERS, Click, Plan
from retrieval.partition.recipes import Recipe
from retrieval.partition.result import Result
from retrieval.partition.results import solve
from retrieval.partition.set_files import SetFile


def numbers(text: str) -> tuple[int, ...]:
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise ArgumentTypeError("expected whole numbers separated by commas")
    return tuple(map(int, text.split(",")))


def place(text: str) -> tuple[int, ...]:
    if len(found := numbers(text)) != 2:
        raise ArgumentTypeError("expected X,Y in pixels from the top left, such as 640,480")
    return found


class Command(TexsiteCommand):
    help = "Partition an image by labels, by example places or into clusters, and write a map."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("image", type=Path, metavar="IMAGE")
        goal = parser.add_mutually_exclusive_group(required=True)
        goal.add_argument("--at", type=place, action="append", metavar="X,Y", help="an example")
        goal.add_argument("--clusters", type=positive, metavar="K", help="cluster into K classes")
        goal.add_argument("--labels", type=Path, metavar="FILE", help="a label image, or polygons")
        add("--class-field", default="", metavar="NAME", help="the polygons' field for the class")
        add("--not-at", type=place, action="append", default=[], metavar="X,Y")
        add("--tightness", type=float, default=0.0, help="from -1, loose, to 1")
        add("--method", choices=METHODS, default=DEFAULT_METHOD)
        add("--tile", type=positive, metavar="N", help="radon-gabor's tile size; default: 128")
        add("--bands", type=numbers, default=(), metavar="R,G,B", help="of a TIFF, from 1")
        add("--keep-collar", action="store_true", help="a map's plain border is data")
        add_measuring_options(parser)
        add("--save-set", type=Path, metavar="FILE", help="also write a set, for texsite apply")
        add(
            "--out",
            type=Path,
            required=True,
            metavar="FILE",
            help=".png, .tif, .geojson, .gpkg or .zip",
        )
        add_json_option(parser)

    def handle(self, *args: Any, image: Path, out: Path, **options: Any) -> None:
        plan, set_path = _plan(options), options["save_set"]
        exports.format_of(out)
        for what, given in (("image", image), ("labels", options["labels"])):
            for path in filter(None, (out, set_path)):
                if given and path.exists() and given.exists() and path.samefile(given):
                    raise CommandError(f"{path} would overwrite the {what}.")
        with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder, writing(out) as draft:
            with accompanied(image) as (file, extras):
                extras = structs.replace(extras, keeps_collar=options["keep_collar"])
                result, plan = _solved(Accompanied(file, extras), plan, Path(folder), options)
            exports.export(result, draft, image.name)
            if set_path:
                _save_set(result, plan, image, set_path)
            legend, unit = result.legend, units.area_unit(result.whole, options["unit"])
        if options["json"]:
            classes = [asdict(entry) | {"area_m2": entry.area_m2} for entry in legend]
            self.write_json({"out": str(out), "classes": classes})
            return
        for entry in legend:
            self.stdout.write(f"{entry.name:<10} {entry.share:>6.1%}  {entry.area.text(unit)}")
        self.stdout.write(f"Wrote {out}")


def _solved(
    source: Accompanied, plan: Plan, folder: Path, options: dict[str, Any]
) -> tuple[Result, Plan]:
    pixel_size = options["pixel_size"] or read_header(source).pixel_size
    with (
        open_raster(source, rendering := Rendering(options["bands"])) as raster,
        progress_bar("Preparing", "%") as show,
    ):
        for click in plan.clicks:
            check_inside(click.x, click.y, raster.width, raster.height)
        if options["labels"]:
            plan = _painted(raster, options["labels"], options["class_field"])
        for sentence in omissions_in_words(raster.omissions):
            print(sentence, file=sys.stderr)
        recipe = Recipe(options["method"], options["tile"], rendering)
        scene = recipes.follow(recipe, raster, folder, lambda share: show(int(100 * share), 100))
    plan = structs.replace(plan, min_patch=options["min_patch"] or 1, unit=options["unit"])
    return replace(solve(scene, plan), pixel_size=pixel_size), plan


def _save_set(result: Result, plan: Plan, image: Path, path: Path) -> None:
    with image.open("rb") as file, writing(path) as draft:
        saved = training_sets.contribution(result, plan, sha256_of(file))
        name = path.name.partition(".")[0][:100] or "Set"
        draft.write_bytes(SetFile(name, recipes.resolved(result.scene), saved).encode())


def _painted(raster: Raster, path: Path, field: str) -> Plan:
    size = raster.width, raster.height
    ground = Ground(raster.georeference, *size) if raster.georeference else None
    return labels.with_labels(Plan(), path, labels.Frame(*size, ground), {}, field)


def _plan(options: dict[str, Any]) -> Plan:
    if path := options["labels"]:
        if options["not_at"] or not METHODS[options["method"]].takes_strokes:
            raise CommandError("--labels takes the method texture or deep, and no --not-at.")
        if not path.is_file():
            raise CommandError(f"There is no file {path}.")
        return Plan("paint")
    if count := options["clusters"]:
        if count > MAX_CLUSTERS or options["not_at"]:
            raise CommandError(f"--clusters takes 1 to {MAX_CLUSTERS} classes, and no --not-at.")
        return Plan("cluster", count=count)
    if not -1 <= options["tightness"] <= 1:
        raise CommandError("--tightness must be between -1 and 1.")
    clicks = [Click(x, y, 1) for x, y in options["at"]]
    clicks += [Click(x, y, 0) for x, y in options["not_at"]]
    return Plan("select", tuple(clicks), options["tightness"])
