"""A report's figures as rows for a spreadsheet. The first row of each table is its heading."""

from collections.abc import Iterable, Iterator, Sequence

from retrieval.maps import summaries
from retrieval.maps.accuracy import Estimate
from retrieval.maps.assessments import Findings
from retrieval.maps.class_map import ClassMap
from retrieval.maps.particles import ParticleOptions
from retrieval.maps.reports import Mean, Report
from retrieval.maps.sizes import PERCENTILES, Sizes
from retrieval.maps.units import SQUARE_METRES

Table = Iterator[Sequence[object]]


def areas(report: Report) -> Table:
    """A row for each class of each image. `counted_area` leaves out the overlap."""
    yield (
        "image",
        "class",
        "hectares",
        "percent",
        "pixels",
        "problem",
        "area",
        "counted_area",
        "unit",
    )
    for row in report.rows:
        problem, legend = report.why_left_out(row), {} if row.problem else row.legend
        for kind in report.classes.values():
            if entry := legend.get(kind.id):
                counted = None if problem else row.counted(kind.id).in_unit(report.unit)
                figures = entry.hectares, 100 * entry.share, entry.pixels
                own = entry.area.in_unit(report.unit)
                yield row.name, kind.name, *figures, problem, own, counted, report.unit
        if not legend:
            yield row.name, None, None, None, None, problem, None, None, None


def totals(report: Report) -> Table:
    yield "class", "area", "overlap", "unit", "percent", "images", "images_left_out"
    for kind, area, share, overlap in report.totals:
        amounts = area.in_unit(report.unit), overlap.in_unit(report.unit), report.unit
        yield kind.name, *amounts, 100 * share, len(report.included), len(report.left_out)


def specimens(report: Report) -> Table:
    unit, metres = report.length_unit
    yield "specimen", "images", "class", *_with_margins("percent", "particles", "d50"), "unit"
    for one in report.specimens:
        for id, name, _ in report.classes.values():
            share, count = _scaled(one.shares[id], 100), _scaled(one.counts.get(id), 1)
            median = _scaled(one.medians.get(id), 1 / metres)
            yield one.name, one.image_count, name, *share, *count, *median, unit


def sizes(report: Report) -> Table:
    """A row for each image, and one without a name for all together."""
    unit, metres = report.length_unit
    percentiles = [f"d{n}{weight}" for weight in ("", "_by_area") for n in PERCENTILES]
    yield "image", "class", "particles", "cut", *percentiles, "unit", "aspect_ratio", "circularity"

    def figures(one: Sizes) -> Sequence[object]:
        diameters = [d / metres for d in (*one.percentiles(), *one.percentiles_by_area())]
        blanks = [None] * (len(percentiles) - len(diameters))
        return one.count, one.cut, *diameters, *blanks, unit, one.aspect_ratio, one.circularity

    for kind, pooled in report.particles:
        for row in report.included:
            if row.summary and kind.id in row.summary.particles:
                yield row.name, kind.name, *figures(row.summary.particles[kind.id])
        if len(report.rows) > 1:
            yield None, kind.name, *figures(pooled)


def histogram(report: Report) -> Table:
    unit, metres = report.length_unit
    yield "class", "from_diameter", "to_diameter", "unit", "particles"
    for kind, pooled in report.particles:
        for start, end, count in pooled.histogram():
            yield kind.name, start / metres, end / metres, unit, count


def particles(
    report: Report, maps: Iterable[tuple[str, ClassMap]], options: ParticleOptions
) -> Table:
    """Every particle. Its area is in the square of the unit, and its place in pixels."""
    unit, metres = report.length_unit
    lengths = "diameter", "feret_max", "feret_min", "perimeter"
    shape = "aspect_ratio", "orientation", "circularity"
    yield "image", "class", "unit", "x", "y", "pixels", "area", *lengths, *shape, "cut"
    names = {kind.id: kind.name for kind in report.classes.values()}
    for image, class_map in maps:
        if image in report.particle_problems:
            continue
        for id, found in summaries.particles_by_id(class_map, options).items():
            scaled = {name: getattr(found, name) / metres for name in lengths}
            found = found._replace(area=found.area / metres**2, **scaled)
            for values in zip(*(column.tolist() for column in found), strict=True):
                yield image, names[id], unit, *values


def accuracy(report: Report, findings: Findings) -> Table:
    """Accuracies are per cent, and each margin is half of a 95% interval."""
    columns = _with_margins("adjusted_area", "users_accuracy", "producers_accuracy", "overall")
    yield "class", "unit", "mapped_area", *columns
    if found := findings.accuracy:
        factor = 1 / SQUARE_METRES.get(report.unit, 1)
        for n, kind in enumerate(findings.classes):
            amounts = findings.mapped[n] * factor, *_scaled(findings.adjusted[n], factor)
            rates = *_scaled(found.users[n], 100), *_scaled(found.producers[n], 100)
            yield kind.name, report.unit, *amounts, *rates, *_scaled(found.overall, 100)


def confusion(findings: Findings) -> Table:
    yield "mapped", "true", "points", "percent_of_area"
    if found := findings.accuracy:
        for row, mapped in enumerate(findings.classes):
            for column, true in enumerate(findings.classes):
                share = found.proportions[row][column]
                yield mapped.name, true.name, found.counts[row][column], 100 * share


def as_records(table: Table) -> list[dict[str, object]]:
    heading = list(map(str, next(table)))
    return [dict(zip(heading, row, strict=True)) for row in table]


def _with_margins(*names: str) -> list[str]:
    return [column for name in names for column in (name, f"{name}_margin")]


def _scaled(estimate: Estimate | Mean | None, factor: float) -> list[float | None]:
    return [part and part * factor for part in estimate or (None, None)]
