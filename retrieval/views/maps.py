"""A partition as a deep-zoom map, on its own page and on a shared one."""

from typing import Any

from django.http import Http404, HttpResponse

from retrieval.models import Partition
from retrieval.partition import drawing
from retrieval.partition.result import Result
from retrieval.partition.working_copy import TILE, level_count
from retrieval.services.partitioning import partitions, preparations
from retrieval.views.base import cached


def geometry(result: Result) -> dict[str, Any]:
    width, height = result.scene.width, result.scene.height
    tiles = {"tile": TILE, "levels": level_count(width, height)}
    return {
        "width": width,
        "height": height,
        "metresPerPixel": result.grid.metres_per_pixel,
    } | tiles


def tile(partition: Partition, layer: str, level: int, column: int, row: int) -> HttpResponse:
    if layer == "image":
        scene = preparations.scene(partition.preparation)
        return cached(HttpResponse(*drawing.image_tile(scene, level, column, row)))
    if layer not in ("classes", "heat"):
        raise Http404
    result = partitions.result_of(partition)
    picture = drawing.overlay_tile(result, level, column, row, heat=layer == "heat")
    return cached(HttpResponse(picture, "image/png"))
