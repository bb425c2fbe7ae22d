"""Checking a map against places whose true class a person gives, or a file."""

from dataclasses import dataclass

import msgspec
from django.core.files import File
from django.core.files.storage import storages
from django.db.models import Q, QuerySet

from retrieval.errors import InvalidRequestError
from retrieval.imaging.files import clean_name
from retrieval.maps import assessments
from retrieval.maps.accuracy import Check
from retrieval.maps.assessments import Coverage, Findings
from retrieval.maps.legends import OTHER, MapClass
from retrieval.models import Assessment, CheckPoint, Subject, Task
from retrieval.services.background import queue, tasks
from retrieval.services.partitioning import reports
from retrieval.services.partitioning.reports import Snapshot

DEFAULT_POINTS, MIN_POINTS, MAX_POINTS = 300, 20, 5000
MAX_REFERENCE_BYTES = 1024**3
_UNDRAWN = Q(coverages={}, state__in=[Task.State.FAILED, Task.State.CANCELLED])


@dataclass(frozen=True)
class Outcome:
    assessment: Assessment
    findings: Findings | None = None
    """None while the points are looked up, or if they do not fit the map."""
    is_waiting: bool = False
    is_outdated: bool = False
    """Whether the map has none of the classes that the points were given."""
    unanswered: int = 0
    unsure: int = 0
    dropped: int = 0
    """Points that have been painted over since, or have lost their data."""
    uncovered: int = 0
    """Images that came after the points were drawn."""


def of(subject: Subject) -> QuerySet[Assessment]:
    """The newest first. That is the one that reports show."""
    return subject.assessment_set.order_by("-created_at")


def start(
    subject: Subject, size: int = DEFAULT_POINTS, file: File[bytes] | None = None, field: str = ""
) -> Assessment:
    """Draw `size` points to be answered, or take them from a reference `file`."""
    reports.refreshed(subject)  # The measuring can start, and a survey's own map is refused.
    if file and file.size > MAX_REFERENCE_BYTES:
        raise InvalidRequestError(f"A reference file is at most {MAX_REFERENCE_BYTES >> 30} GB.")
    name = clean_name(file.name or "reference")[-200:] if file else ""
    assessment = subject.assessment_set.model(size=size, reference_name=name, reference_field=field)
    if file:
        storages["derived"].save(reference_file(assessment), file)
    of(subject).filter(_UNDRAWN).delete()
    subject.assessment_set.add(assessment, bulk=False)
    queue.wake_workers()
    return assessment


def reference_file(assessment: Assessment) -> str:
    """It is needed only until the points are drawn, and goes with the day's exports."""
    return f"exports/reference-{assessment.pk}"


def choices(snapshot: Snapshot) -> list[MapClass]:
    """What a place can truly be."""
    summaries = [row.summary for row in snapshot.report.rows if row.summary]
    into_other = {id for one in summaries for id, into in one.aliases.items() if into == OTHER.id}
    return [
        *(kind for kind in snapshot.report.classes.values() if kind.id not in into_other),
        OTHER,
    ]


def retry(assessment: Assessment) -> None:
    tasks.retry(Assessment.objects.filter(pk=assessment.pk))


def open_points(assessment: Assessment) -> QuerySet[CheckPoint]:
    return assessment.points.filter(truth="").exclude(mapped="")


def answer(point: CheckPoint, truth: str) -> None:
    if truth not in {CheckPoint.UNSURE, *(kind.id for kind in point.assessment.current_classes)}:
        raise InvalidRequestError("That is not one of the map's classes.")
    point.truth = truth
    CheckPoint.objects.filter(pk=point.pk).update(truth=truth)


def outcome(assessment: Assessment, snapshot: Snapshot) -> Outcome:
    """If the map has changed, the points are sent to be looked up again."""
    included = {str(one.partition.pk): one for one in snapshot.included}
    members = {pk: one for pk, one in included.items() if pk in assessment.coverages}
    is_stale = any(
        assessment.coverages[pk]["key"] != one.partition.measurement.key
        for pk, one in members.items()
    )
    if is_stale:
        tasks.enqueue(Assessment.objects.filter(pk=assessment.pk, state=Task.State.READY))
    if assessment.stop_reason:
        return Outcome(assessment)
    if is_stale or assessment.is_waiting or any(one.is_waiting for one in snapshot.members):
        return Outcome(assessment, is_waiting=True)
    points = [point for point in assessment.points.all() if str(point.partition_id) in members]
    current = {kind.id: kind for kind in choices(snapshot)}
    strata = {point.stratum for point in points} - {OTHER.id}
    if strata and strata.isdisjoint(current):
        return Outcome(assessment, is_outdated=True)
    former = [kind for kind in assessment.all_classes if kind.id not in current]
    coverages = [msgspec.convert(assessment.coverages[pk], Coverage) for pk in members]
    valid = [point for point in points if point.mapped]
    return Outcome(
        assessment,
        assessments.assess(_checks(points, members), coverages, [*current.values(), *former]),
        unanswered=sum(not point.truth for point in valid),
        unsure=sum(point.truth == CheckPoint.UNSURE for point in valid),
        dropped=len(points) - len(valid),
        uncovered=len(included) - len(members),
    )


def _checks(points: list[CheckPoint], members: dict[str, reports.Member]) -> list[Check]:
    """A dropped point that was passed over belongs to the sample, as do those around it."""
    reached = max((point.number for point in points if point.truth), default=0)
    answered = [point for point in points if point.truth not in ("", CheckPoint.UNSURE)]
    passed = [one for one in points if not (one.truth or one.mapped) and one.number < reached]
    return [
        Check(point.stratum, point.mapped, truth_of(point, members[str(point.partition_id)]))
        for point in (*answered, *passed)
    ]


def failed_start(subject: Subject) -> Assessment | None:
    """One whose points could not be drawn. It hides no earlier one."""
    return of(subject).filter(_UNDRAWN).first()


def latest_outcome(snapshot: Snapshot) -> Outcome | None:
    assessment = of(snapshot.subject).exclude(_UNDRAWN).first()
    return outcome(assessment, snapshot) if assessment else None


def truth_of(point: CheckPoint, member: reports.Member) -> str:
    """A class that has since been merged is the one that it went into."""
    aliases = member.row.summary.aliases if member.row.summary else {}
    merged = aliases.get(point.truth, point.truth)
    return aliases.get(merged, merged)
