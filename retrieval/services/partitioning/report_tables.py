"""A report's tables, by name."""

from collections.abc import Iterable, Sized
from importlib.metadata import version

import msgspec
from django.utils import timezone

from retrieval.imaging import scale
from retrieval.maps import tables
from retrieval.maps.class_map import ClassMap
from retrieval.maps.particles import ParticleOptions
from retrieval.maps.reports import Report
from retrieval.maps.tables import Table
from retrieval.models import CheckPoint, Partition, Survey
from retrieval.partition.methods import get_method
from retrieval.partition.recipes import Recipe
from retrieval.services.background import tasks
from retrieval.services.files import downloads
from retrieval.services.partitioning import assessments, measurements, partitions, reports
from retrieval.services.partitioning.reports import Snapshot

TITLES = {
    "areas": "Areas by image",
    "totals": "Totals",
    "specimens": "Means by specimen",
    "sizes": "Particle sizes",
    "histogram": "Histogram",
    "particles": "Every particle",
    "accuracy": "Accuracy",
    "confusion": "Confusion matrix",
    "points": "Checked points",
    "settings": "Settings",
}
Settings = list[tuple[str, str]]


def of_report(
    report: Report, maps: Iterable[tuple[str, ClassMap]], options: ParticleOptions
) -> dict[str, Table]:
    """Each is worked out only as it is read."""
    found = {"areas": tables.areas(report), "totals": tables.totals(report)}
    if len(report.rows) > 1:
        found["specimens"] = tables.specimens(report)
    if report.particles:
        found |= {"sizes": tables.sizes(report), "histogram": tables.histogram(report)}
        found["particles"] = tables.particles(report, maps, options)
    return found


def of_snapshot(
    snapshot: Snapshot,
    outcome: assessments.Outcome | None,
    progress: tasks.Progress = lambda share: None,
) -> dict[str, Table]:
    options = measurements.particle_options(snapshot.subject)
    found = of_report(snapshot.report, reports.maps_of(snapshot.included, progress), options)
    if outcome and outcome.findings and outcome.findings.accuracy:
        found["accuracy"] = tables.accuracy(snapshot.report, outcome.findings)
        found["confusion"] = tables.confusion(outcome.findings)
        found["points"] = _points(snapshot, outcome)
    return found | {"settings": as_table(settings_of(snapshot))}


def areas_sheet(survey: Survey) -> tuple[bytes, str]:
    """CSV and its name, at once. An image that is not done says so in its row."""
    report = reports.refreshed(survey).report
    name = f"{survey.name}{shortfall(report, report.left_out)}.csv"
    return downloads.spreadsheet(tables.areas(report)), name


def shortfall(report: Report, missing: Sized) -> str:
    """For the name of a file that lacks some images."""
    count = len(report.rows)
    return f" (only {count - len(missing)} of {count} images)" if missing else ""


def as_json(found: dict[str, Table]) -> dict[str, list[dict[str, object]]]:
    """Without the two that can be very long."""
    short = {name: table for name, table in found.items() if name not in ("particles", "points")}
    return {name: tables.as_records(table) for name, table in short.items()}


def as_table(settings: Settings) -> Table:
    return iter([("setting", "value"), *settings])


def settings_of(snapshot: Snapshot) -> Settings:
    subject = snapshot.subject
    if isinstance(subject, Partition):
        own, recipe = _of_partition(subject), subject.preparation.recipe
    else:
        corrected = sum(member.is_corrected for member in snapshot.members)
        own = [
            ("Collection", str(subject.collection)),
            ("Folder", subject.folder),
            ("Set", subject.name),
        ]
        own, recipe = [*own, ("Corrected images", str(corrected))], subject.recipe
    options = reports.options_of(subject)
    shared = settings(
        snapshot.report, msgspec.convert(recipe, Recipe), options["min_patch"], options["particles"]
    )
    return [(name, value) for name, value in (*own, *shared) if value]


def settings(
    report: Report, recipe: Recipe, min_patch: int, particles: ParticleOptions
) -> Settings:
    """What a report was made with, whether on a site or by the command."""
    summaries = [row.summary for row in report.included if row.summary]
    sizes = sorted(one.metres_per_pixel for one in summaries if one.metres_per_pixel)
    systems = {
        one.grid.georeference.crs.split('"')[1] for one in summaries if one.grid.georeference
    }
    splitting = "touching ones are split" if particles.split else "touching ones count as one"
    found = [
        ("Images", f"{len(report.included)} of {len(report.rows)}" if len(report.rows) > 1 else ""),
        ("Method", get_method(recipe.method).title),
        ("Tile size", f"{recipe.tile} pixels" if recipe.tile else ""),
        ("Bands", ", ".join(map(str, recipe.rendering.bands))),
        ("Pixel size", " to ".join(dict.fromkeys(map(scale.in_units, sizes[:1] + sizes[-1:])))),
        ("Coordinate system", "; ".join(sorted(systems))),
        ("Smallest patch", f"{min_patch:,} pixels" if min_patch > 1 else "None removed"),
        (
            "Particles",
            f"From {particles.min_pixels:,} pixels; {splitting}" if report.particles else "",
        ),
        ("Particles not measured in", ", ".join(report.particle_problems)),
        ("Made", f"{timezone.localtime():%Y-%m-%d %H:%M %Z}, by Texsite {version('texsite')}"),
    ]
    return [(name, value) for name, value in found if value]


def _of_partition(partition: Partition) -> Settings:
    plan, image = partitions.read_plan(partition), partition.image
    work = {
        "select": f"Selection; clicks: {len(plan.clicks)}, tightness: {plan.tightness:g}",
        "cluster": f"Clustering; corrections: {len(plan.corrections)}",
        "paint": f"Painting; strokes: {len(plan.strokes):,}",
    }
    ignored = len(partition.preparation.recipe.get("ignore", []))
    return [
        ("Image", f"{image.path}, {image.original.width:,} x {image.original.height:,} pixels"),
        ("SHA-256", image.original.sha256),
        ("Classified by", work[plan.mode]),
        ("Set", partition.basis_name),
        ("Ignored areas", str(ignored or "")),
    ]


def _points(snapshot: Snapshot, outcome: assessments.Outcome) -> Table:
    """Only the answered ones, so that the rest can still be answered without the map's word."""
    members = {member.partition.pk: member for member in snapshot.included}
    names = {kind.id: kind.name for kind in outcome.assessment.all_classes}
    names |= {kind.id: kind.name for kind in assessments.choices(snapshot)}
    yield "point", "image", "x", "y", "stratum", "mapped", "true"
    for point in outcome.assessment.points.exclude(truth__in=["", CheckPoint.UNSURE]).exclude(
        mapped=""
    ):
        if member := members.get(point.partition_id):
            ids = point.stratum, point.mapped, assessments.truth_of(point, member)
            yield point.number, member.row.name, point.x, point.y, *map(names.get, ids)
