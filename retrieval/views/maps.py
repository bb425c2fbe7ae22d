"""A partition as a deep-zoom map, on its own page and on a shared one."""

from typing import Any

from django.http import Http404, HttpResponse

from retrieval.models import Partition
from retrieval.partition import drawing
from retrieval.partition.scene import Scene
from retrieval.partition.working_copy import TILE, level_count
from retrieval.services.partitioning import partitions, preparations
from retrieval.views.base import cached


def geometry(scene: Scene) -> dict[str, Any]:
    levels = level_count(scene.width, scene.height)
    return {"width": scene.width, "height": scene.height, "tile": TILE, "levels": levels}


def tile(partition: Partition, layer: str, level: int, column: int, row: int) -> HttpResponse:
    if layer == "image":
        scene = preparations.scene(partition.preparation)
        return cached(HttpResponse(*drawing.image_tile(scene, level, column, row)))
    if layer not in ("classes", "heat"):
        raise Http404
    result = partitions.result_of(partition)
    picture = drawing.overlay_tile(result, level, column, row, heat=layer == "heat")
    return cached(HttpResponse(picture, "image/png"))
