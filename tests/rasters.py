"""Rasters to test with: forest on the left, sand on the right, and a lake in the sand."""

import csv

import numpy as np
import rasterio
import shapely
from pyogrio.raw import read
from rasterio import Affine

from retrieval.imaging import Box
from retrieval.partition.plans import Click, Plan, Stroke
from retrieval.partition.working_copy import Level

UTM = {"crs": "EPSG:32633", "transform": Affine(2, 0, 500_000, 0, -2, 5_000_000)}
WORLD = b"2.0\r\n0\r\n0\r\n-2.0\r\n500001.0\r\n4999999.0\r\n"
PRJ = rasterio.CRS.from_epsg(32633).to_wkt(version="WKT1_ESRI").encode()
"""The same place, as sidecars."""
WIDTH, HEIGHT = 603, 410
SHORE = 251
FOREST, SAND, WATER = (60, 200), (320, 60), (450, 250)
LAKE = np.s_[203:301, 397:502]


def landscape(seed=0, shore=SHORE):
    """(H, W, 3). No boundary lies on the cells' grid, and the size is no multiple of it."""
    random = np.random.default_rng(seed)
    pixels = np.add((210, 190, 140), random.normal(0, 3, (HEIGHT, WIDTH, 1)))
    pixels[:, :shore] = np.add((50, 100, 45), random.normal(0, 16, (HEIGHT, shore, 1)))
    pixels[LAKE] = (30, 60, 130)
    return pixels.clip(1, 255).astype(np.uint8)


def geotiff(pixels, **profile):
    height, width, count = pixels.shape
    shape = {"height": height, "width": width, "count": count, "dtype": pixels.dtype}
    with rasterio.MemoryFile() as file:
        with file.open(driver="GTiff", **shape, **UTM | profile) as dataset:
            dataset.write(pixels.transpose(2, 0, 1))
        return file.read()


def layer(path):
    """What a file says of its layer, the polygons, and their fields."""
    about, _, outlines, columns = read(path, layer=0)
    return about, shapely.from_wkb(outlines), dict(zip(about["fields"], columns, strict=True))


def sheet(text):
    """The rows of a CSV file's bytes."""
    return list(csv.DictReader(text.decode("utf-8-sig").splitlines()))


def pixel_labels(result):
    scene = result.scene
    with Level(scene.folder, 0) as source:
        whole = Box(0, 0, scene.width, scene.height)
        return result.pixels(scene.cell_indices(source, whole), whole)


def covers():
    """Each pixel's class in `landscape`: 1 for sand, 2 for forest and 3 for water."""
    classes = np.ones((HEIGHT, WIDTH), np.uint8)
    classes[:, :SHORE], classes[LAKE] = 2, 3
    return classes


def stroke(value, place, length=40, width=5):
    x, y = place
    return Stroke(value, ((x, y), (x + length, y)), width)


def painted(*strokes, **options):
    return Plan("paint", strokes=strokes, **options)


THREE_STROKES = stroke(1, SAND), stroke(2, FOREST), stroke(3, WATER)


def clicked(*places, against=(), **options):
    clicks = [Click(*place) for place in places] + [Click(*place, 0) for place in against]
    return Plan(clicks=tuple(clicks), **options)
