"""Pictures of measured maps, for reports and contact sheets."""

from retrieval.errors import InvalidRequestError, NotFoundError
from retrieval.maps import pictures
from retrieval.models import CheckPoint, Partition, Subject, Survey
from retrieval.partition import drawing
from retrieval.partition.working_copy import level_count
from retrieval.services.partitioning import map_files, measurements, preparations, reports

VIEWS = {"near": (32, 0), "far": (160, 1)}
"""Of a point to check: how many pixels around it, at which level."""


def of_partition(partition: Partition, kind: str) -> tuple[bytes, str]:
    """A picture and its media type."""
    if kind not in ("image", "classes", "thumbnail"):
        raise NotFoundError("There is no such picture.")
    if kind == "image":
        return map_files.picture(partition.pk), "image/jpeg"
    class_map, colours = (
        map_files.load(partition.pk, map_files.WHOLE),
        _colours(partition.survey or partition),
    )
    if kind == "classes":
        return pictures.classes(class_map, colours), "image/png"
    return pictures.thumbnail(class_map, colours, map_files.picture(partition.pk)), "image/jpeg"


def mosaic(survey: Survey) -> bytes:
    """A PNG of all the maps that are on the Earth."""
    snapshot = reports.refreshed(survey)
    if not snapshot.placed:
        raise InvalidRequestError("No map of the survey has a georeference.")
    maps = (map_files.load(member.partition.pk, map_files.WHOLE) for member in snapshot.placed)
    return pictures.mosaic(snapshot.mosaic_grid(), maps, _colours(survey))


def of_point(point: CheckPoint, view: str) -> bytes:
    """A JPEG of the image alone, with the point at its centre."""
    if view not in VIEWS:
        raise NotFoundError("There is no such picture.")
    (radius, level), original = VIEWS[view], point.partition.image.original
    level = min(level, level_count(original.width, original.height) - 1)
    folder = preparations.working_copy(point.partition.preparation)
    return drawing.surroundings(folder, point.x, point.y, radius, level)


def _colours(subject: Subject) -> dict[str, str]:
    return {kind.id: kind.colour for kind in (measurements.shared_classes(subject) or {}).values()}
