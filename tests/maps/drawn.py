"""Class maps made from arrays, and shapes of known size to draw on them."""

import numpy as np
import shapely
from rasterio.crs import CRS
from shapely import affinity

from retrieval.imaging import Box
from retrieval.imaging.raster import Georeference
from retrieval.maps.class_map import ClassMap, Grid
from retrieval.maps.legends import MapClass
from retrieval.maps.runs import Runs


def class_map(labels, crs=None, transform=None, pixel_size=None):
    labels = np.asarray(labels, np.uint8)
    place = crs and Georeference(CRS.from_user_input(crs).to_wkt(), tuple(transform[:6]))
    numbers = sorted(set(np.unique(labels).tolist()) - {0, 255})
    classes = {n: MapClass(str(n), f"Class {n}", f"#0000{n:02x}") for n in numbers}
    return ClassMap(Grid(*labels.shape[::-1], place, pixel_size), classes, 255, Runs.of([labels]))


def pixels(runs):
    return runs.decoded(Box(0, 0, runs.width, runs.height))


def drawn(*shapes, side=200):
    """1 at each pixel whose centre is in a shape."""
    y, x = np.mgrid[:side, :side] + 0.5
    return shapely.contains_xy(shapely.union_all(shapes), x, y).astype(np.uint8)


def ellipse(long, short, degrees=0, at=(100.3, 99.6)):
    circle = shapely.Point(at).buffer(0.5, quad_segs=256)
    return affinity.rotate(affinity.scale(circle, long, short), -degrees)


def rectangle(long, short, degrees=0):
    return affinity.rotate(
        shapely.box(100 - long / 2, 100 - short / 2, 100 + long / 2, 100 + short / 2), -degrees
    )
