"""A map as an image of class numbers."""

from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import escape

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.windows import Window

from retrieval.imaging.gdal import environment
from retrieval.maps.class_map import ClassMap, palette


def write_geotiff(class_map: ClassMap, path: Path, *, as_mask: bool = False) -> None:
    """With `as_mask`, class 1 is 255 and all else is 0."""
    grid, runs = class_map.grid, class_map.runs
    profile = {"width": grid.width, "height": grid.height, "count": 1, "dtype": "uint8"}
    profile |= {"driver": "GTiff", "tiled": True, "compress": "deflate", "bigtiff": "if_safer"}
    if grid.ground:
        profile |= {"crs": grid.ground.named_crs, "transform": grid.ground.transform}
    no_data = None if as_mask else class_map.no_data
    values = np.uint8(255) * (runs.values == 1) if as_mask else runs.values
    with environment(), rasterio.open(path, "w", **profile, nodata=no_data) as out:
        if not as_mask:
            colours = palette({number: one.colour for number, one in class_map.classes.items()})
            out.write_colormap(1, dict(enumerate(map(tuple, colours.tolist()))))
            out.update_tags(1, **{f"CLASS_{n}": one.name for n, one in class_map.classes.items()})
        for strip in runs.strips():
            out.write(runs.decoded(strip, values), 1, window=Window(*strip))


def write_png(class_map: ClassMap, path: Path, *, as_mask: bool = False) -> None:
    """A georeference goes into files beside it, since a PNG cannot hold one."""
    with TemporaryDirectory(dir=path.parent) as scratch, environment():
        draft = Path(scratch, "draft.tif")
        write_geotiff(class_map, draft, as_mask=as_mask)
        rasterio.shutil.copy(draft, path, driver="PNG")
    if ground := class_map.grid.ground:
        a, b, _, d, e, _ = ground.transform[:6]
        centre = ground.to_map(np.array([0.5, 0.5])).tolist()
        world, projection, auxiliary = sidecars(path)
        world.write_text("".join(f"{number!r}\n" for number in (a, d, b, e, *centre)))
        if not ground.named_crs:
            return
        projection.write_text(ground.crs.to_wkt(), "utf-8")
        # GDAL, and so QGIS, reads a PNG's coordinate system from this file only.
        srs = escape(ground.crs.to_wkt())
        auxiliary.write_text(f"<PAMDataset><SRS>{srs}</SRS></PAMDataset>\n", "utf-8")


def sidecars(png: Path) -> list[Path]:
    return [png.with_suffix(".pgw"), png.with_suffix(".prj"), png.with_name(f"{png.name}.aux.xml")]
