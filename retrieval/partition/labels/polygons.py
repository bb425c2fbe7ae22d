"""Layers of labelled polygons. Each is opened in a way that cannot reach another file or a host."""

import re
import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

import msgspec
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS
from shapely.errors import ShapelyError

from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.partition.labels.base import Frame, Label

MAX_BYTES = 200 * 1024**2
"""Of a file, or of what a ZIP holds."""
_SQLITE, _ZIP, _SHP, _BOM = b"SQLite format 3", b"PK\3\4", b"\0\0\x27\x0a", b"\xef\xbb\xbf"
_CLASS_FIELDS = (
    *("classnumber", "classnumb", "classid", "classvalue", "cid"),
    *("class", "classname", "cname", "label", "code", "value", "dn", "name"),
)
"""In order of preference, without case or underscores."""
_DAMAGE = (
    *(ValueError, TypeError, LookupError, AttributeError, RecursionError),
    *(BadZipFile, DataLayerError, DataSourceError, ShapelyError),
)


class Layer(NamedTuple):
    shapes: list[Any]
    columns: dict[str, list[Any]]
    crs: Any


def recognises(head: bytes) -> bool:
    return head.removeprefix(_BOM).lstrip().startswith((_SQLITE, _ZIP, b"{"))


def read(path: Path, frame: Frame, field: str) -> list[Label]:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidRequestError(f"The labels are over the limit of {MAX_BYTES >> 20} MB.")
    try:
        layer = _layer(path, frame)
    except _DAMAGE as error:
        raise UnreadableFileError("The layer of labels is damaged or cut short.") from error
    if not layer.shapes:
        return []
    numbers, names = _class_columns(layer.columns, field)
    colours = layer.columns.get("colour", [""] * len(numbers))
    rows = zip(frame.to_pixels(layer.shapes, layer.crs), numbers, names, colours, strict=True)
    labels = [Label.of(*row) for row in rows]
    return [label for label in labels if label.shape and (label.number or label.name)]


def _layer(path: Path, frame: Frame) -> Layer:
    with path.open("rb") as file, TemporaryDirectory() as scratch:
        head = file.read(16)
        if head.startswith(_ZIP):
            return _with_gdal(_unzipped(path, Path(scratch)))
        if head.startswith(_SQLITE):  # SQLite would write beside the file, and GDAL goes by names.
            return _with_gdal(shutil.copyfile(path, Path(scratch, "labels.gpkg")))
    return _geojson(msgspec.json.decode(path.read_bytes().removeprefix(_BOM)), frame)


def _with_gdal(path: Path) -> Layer:
    names = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if len(names) != 1:
        raise InvalidRequestError(f"The file has {len(names)} layers. Export the labels alone.")
    about, _, shapes, columns = pyogrio.raw.read(path, layer=names[0], force_2d=True)
    by_name = {name: one.tolist() for name, one in zip(about["fields"], columns, strict=True)}
    crs = about["crs"] and CRS.from_user_input(about["crs"])
    return Layer(list(shapely.from_wkb(shapes)), by_name, crs)


def _unzipped(path: Path, folder: Path) -> Path:
    with ZipFile(path) as archive:
        parts = {PurePosixPath(part.filename.lower()): part for part in archive.infolist()}
        # macOS adds a hidden twin of every file.
        mains = [name for name in parts if name.suffix == ".shp" and name.name[0] != "."]
        if len(mains) != 1:
            raise InvalidRequestError(f"The ZIP has {len(mains)} Shapefiles, and must have one.")
        for ending in (".shp", ".shx", ".dbf", ".prj", ".cpg"):
            if part := parts.get(mains[0].with_suffix(ending)):
                if part.file_size > MAX_BYTES:
                    raise InvalidRequestError(f"The labels are over {MAX_BYTES >> 20} MB.")
                (folder / f"labels{ending}").write_bytes(archive.read(part))
    if not (folder / "labels.shp").read_bytes().startswith(_SHP):
        raise BadZipFile
    return folder / "labels.shp"


def _geojson(document: Any, frame: Frame) -> Layer:
    """Not through GDAL, which would fetch a coordinate system that the file links to."""
    features = [one for one in document.get("features", [document]) if one["geometry"]]
    rows = [feature.get("properties") or {} for feature in features]
    columns = {
        name: [row.get(name) for row in rows] for name in {n: 0 for row in rows for n in row}
    }
    named = str(document["crs"]["properties"]["name"]) if document.get("crs") else ""
    if code := re.search(r"EPSG:[\d.]*?:?(\d+)$", named):
        crs = CRS.from_epsg(int(code[1]))
    elif named and "CRS84" not in named:
        raise InvalidRequestError("The GeoJSON's coordinate system is unknown. Save it in WGS 84.")
    else:
        crs = CRS.from_epsg(4326) if frame.ground and frame.ground.is_on_earth else None
    shapes = [shapely.force_2d(shapely.geometry.shape(one["geometry"])) for one in features]
    return Layer(shapes, columns, crs)


def _class_columns(columns: dict[str, list[Any]], field: str) -> tuple[list[int], list[Any]]:
    """Each shape's class number or 0, and its class name or nothing."""
    plain = {name.lower().replace("_", ""): name for name in columns}
    usual = [plain[name] for name in _CLASS_FIELDS if name in plain]
    others = [name for name in columns if name.lower() not in ("fid", "id")] or list(columns)
    chosen = [field] if field else usual or (others if len(others) == 1 else [])
    if not chosen or chosen[0] not in columns:
        raise InvalidRequestError(
            f"Say which field holds the class: {', '.join(columns) or 'it has none'}."
        )
    first = columns[chosen[0]]
    if (numbers := _whole_numbers(first)) is None:
        return [0] * len(first), first
    # Where numbers start at 0, that is a class too, and it takes a free number.
    zeros = ["0" if value in (0, "0") else "" for value in first]
    texts = (columns[name] for name in chosen[1:] if _whole_numbers(columns[name]) is None)
    return numbers, next(texts, zeros)


def _whole_numbers(values: list[Any]) -> list[int] | None:
    """None unless all are whole or missing."""
    texts = ["0" if value in (None, "") or value != value else str(value) for value in values]
    if all(re.fullmatch(r"-?\d{1,9}(\.0)?", text) for text in texts):
        return [int(float(text)) for text in texts]
    return None
