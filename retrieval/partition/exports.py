"""Results as files for GIS programs."""

from pathlib import Path

from retrieval.errors import InvalidRequestError
from retrieval.maps import layers, rasters
from retrieval.partition.result import Result

FORMATS = {
    "gpkg": "GeoPackage",
    "geojson": "GeoJSON",
    "zip": "Zipped Shapefile",
    "tif": "GeoTIFF",
    "png": "PNG",
}
VECTOR_FORMATS = tuple(layers.DRIVERS)


def format_of(path: Path) -> str:
    ending = path.suffix.lower().lstrip(".").replace("tiff", "tif")
    if ending not in FORMATS:
        raise InvalidRequestError(f"The file's name must end in .{', .'.join(FORMATS)}.")
    return ending


def export(result: Result, path: Path, name: str = "") -> None:
    """Write the format that the path's ending names. A georeferenced PNG gets files beside it."""
    ending, class_map = format_of(path), result.class_map()
    if ending in VECTOR_FORMATS:
        ground = result.scene.ground
        layers.write([(name, class_map)], path, ground and ground.named_crs, class_map.classes)
    elif ending == "tif":
        rasters.write_geotiff(class_map, path)
    else:
        rasters.write_png(class_map, path, as_mask=result.mode == "select")
