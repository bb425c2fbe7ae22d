"""Maps as one layer of polygons, for GIS programs."""

import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyogrio
import shapely

from retrieval.imaging.ground import is_on_earth
from retrieval.maps import polygons, qgis
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.maps.legends import MapClass
from retrieval.maps.reports import Report
from retrieval.maps.units import SQUARE_METRES

DRIVERS = {"geojson": "GeoJSON", "gpkg": "GPKG", "zip": "ESRI Shapefile"}
LAYER = "partition"
_MAX_SIDE = 32
"""Pixels. A longer straight side would curve in another coordinate system."""
_BATCH = 1000
Columns = Mapping[str, Any]


def write(
    maps: Iterable[tuple[str, ClassMap]],
    path: Path,
    crs: Any,
    classes: dict[int, MapClass],
    missing: Mapping[str, str] | None = None,
) -> None:
    """Named maps in `crs` or, without one, in pixels. The path's ending picks the format.

    Polygons take their numbers, names and colours from `classes`, by id. `missing` has the images
    that the layer should have and does not, with the reasons.
    """
    ending = path.suffix[1:].lower()
    with TemporaryDirectory(dir=path.parent) as scratch, _quietly():
        package = Path(scratch, "layer.gpkg")
        write_batch = partial(_write, package, crs=crs, has_index=ending == "gpkg")
        write_batch([], _columns(polygons.Polygons([], *np.zeros((3, 0), np.uint8)), {}, "", False))
        numbers = {one.id: number for number, one in classes.items()}
        for name, class_map in maps:
            lookup = np.zeros(256, np.int64)
            lookup[list(class_map.classes)] = [numbers[c.id] for c in class_map.classes.values()]
            for batch in polygons.trace(class_map):
                batch = batch._replace(numbers=lookup[batch.numbers])
                shapes = _placed(batch.shapes, class_map.grid, crs, may_curve=ending == "geojson")
                write_batch(shapes, _columns(batch, classes, name, class_map.grid.has_scale))
        if ending == "gpkg":
            _add_table(package, "layer_styles", qgis.style_table(LAYER, classes))
            if missing:
                table = {"image": list(missing), "reason": list(missing.values())}
                _add_table(package, "missing_images", table)
            package.replace(path)
        elif ending == "geojson":
            _to_geojson(package, path, crs, missing or {})
        else:
            _to_shapefile(package, path, classes, missing or {})


def write_report(report: Report, maps: Iterable[tuple[str, ClassMap]], path: Path) -> None:
    """The maps of a report, in the coordinate system of the first that is on the Earth."""
    grids = [row.summary.grid for row in report.included if row.summary]
    ground = next((grid for grid in grids if grid.is_on_earth), grids[0]).ground
    write(maps, path, ground and ground.named_crs, report.classes, report.off_the_map)


def _columns(
    batch: polygons.Polygons, classes: dict[int, MapClass], image: str, has_scale: bool
) -> Columns:
    metres = batch.sizes * (1.0 if has_scale else np.nan)
    kinds = [classes[number] for number in batch.numbers.tolist()]
    return {
        "class": np.array([kind.name for kind in kinds], object),
        "class_number": batch.numbers.astype(np.int32),
        "colour": np.array([kind.colour for kind in kinds], object),
        "area_m2": metres,
        "hectares": metres / SQUARE_METRES["ha"],
        "pixels": batch.pixels.astype(np.int64),
        "image": np.full(len(kinds), image, object),
    }


def _placed(shapes: Any, grid: Grid, crs: Any, *, may_curve: bool) -> Any:
    if not grid.ground:
        return shapes
    crs = crs if grid.is_on_earth else grid.ground.crs
    if may_curve or crs != grid.ground.crs:
        shapes = shapely.segmentize(shapes, _MAX_SIDE)
    shapes = shapely.transform(shapes, partial(grid.ground.to_system, crs=crs))
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    return shapes


def _write(package: Path, shapes: Any, columns: Columns, crs: Any, has_index: bool) -> None:
    pyogrio.raw.write(
        str(package),
        shapely.to_wkb(np.array(shapes, object)),
        list(columns.values()),
        list(columns),
        layer=LAYER,
        geometry_type="MultiPolygon",
        promote_to_multi=True,
        crs=crs.to_wkt() if crs else None,
        append=package.exists(),
        dataset_options={"VERSION": "1.3"},  # An older QGIS warns of a later one.
        layer_options={"SPATIAL_INDEX": has_index},
    )


def _add_table(package: Path, name: str, columns: Mapping[str, list[Any]]) -> None:
    arrays = [
        np.array(one, object if isinstance(one[0], str) else None) for one in columns.values()
    ]
    pyogrio.raw.write(str(package), None, arrays, list(columns), layer=name)


def _to_geojson(package: Path, path: Path, crs: Any, missing: Mapping[str, str]) -> None:
    options = {"DESCRIPTION": _lacking(missing)} if missing else {}
    if crs and is_on_earth(crs):
        # GDAL then moves to WGS 84, orients the rings and cuts at the antimeridian.
        options |= {"RFC7946": "YES", "COORDINATE_PRECISION": "10"}
    _convert(package, path, options)


def _to_shapefile(
    package: Path, path: Path, classes: dict[int, MapClass], missing: Mapping[str, str]
) -> None:
    (folder := package.with_name("shapefile")).mkdir()
    _convert(package, folder / f"{LAYER}.shp", {"ENCODING": "UTF-8"})
    # A Shapefile cuts its fields' names at ten letters.
    (folder / f"{LAYER}.qml").write_text(qgis.style("class_numb", classes), "utf-8")
    if missing:
        (folder / "MISSING IMAGES.txt").write_text(_lacking(missing), "utf-8")
    Path(shutil.make_archive(str(folder), "zip", folder)).replace(path)


def _convert(package: Path, path: Path, options: Mapping[str, str]) -> None:
    with pyogrio.raw.open_arrow(package, batch_size=_BATCH) as (about, stream):
        pyogrio.raw.write_arrow(
            stream,
            str(path),
            layer=LAYER,
            geometry_name=about["geometry_name"],
            geometry_type="MultiPolygon",
            crs=about["crs"],
            layer_options=options,
        )


def _lacking(missing: Mapping[str, str]) -> str:
    return "Incomplete. " + " ".join(f"{image}: {reason}" for image, reason in missing.items())


@contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="'crs' was not provided")
        warnings.filterwarnings("ignore", message="Normalized/laundered field name")
        yield
