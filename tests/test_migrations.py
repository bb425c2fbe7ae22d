"""Work that was pending or done under an earlier schema is still so."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from retrieval.models import Evaluation, Image, IndexUpdate, Job, LinkedFolder, Measurement


def migrate_to(name=None):
    executor = MigrationExecutor(connection)
    targets = [("retrieval", name)] if name else executor.loader.graph.leaf_nodes()
    apps = executor.migrate(targets).apps
    return lambda model, **fields: apps.get_model("retrieval", model).objects.create(**fields)


@pytest.mark.django_db(transaction=True)
def test_the_work_of_0_1_becomes_tasks(owner):
    make, now = migrate_to("0001_initial"), timezone.now()
    collection = make("Collection", name="c", revision=5)
    within = {"collection": collection}
    for key, revision in (("current", 5), ("stale", 4)):
        make("FeatureSet", **within, method=key, key=key, tended_revision=revision, tended_size=7)
    for name, finished_at in (("done", now), ("pending", None)):
        make("Evaluation", **within, methods=[name], finished_at=finished_at)
    later = now + timedelta(hours=1)
    for path, due_at, problem in (("/a", now, ""), ("/b", later, ""), ("/c", later, "Gone.")):
        make("LinkedFolder", **within, path=path, due_at=due_at, problem=problem, scanned_at=now)
    original = make("Original", sha256="0", size=1, width=1, height=1, used_at=now)
    member = {
        "owner_id": owner.pk,
        "image": make("Image", **within, original=original),
        "preparation": make("Preparation", original=original, recipe={"method": "texture"}),
        "survey": make("Survey", **within, owner_id=owner.pk),
    }
    measured, unmeasured = make("Partition", **member, legend=[{}]), make("Partition", **member)

    migrate_to()

    updates = IndexUpdate.objects.values_list("feature_set__key", "state", "size")
    assert set(updates) == {("current", "ready", 7), ("stale", "waiting", 7)}
    assert {e.methods[0]: e.state for e in Evaluation.objects.all()} == {
        "done": "ready",
        "pending": "waiting",
    }
    assert list(LinkedFolder.objects.values_list("state", "error", "finished_at")) == [
        ("waiting", "", now),
        ("ready", "", now),
        ("failed", "Gone.", now),
    ]
    assert dict(Measurement.objects.values_list("partition", "state")) == {
        measured.pk: "ready",
        unmeasured.pk: "waiting",
    }


@pytest.mark.django_db(transaction=True)
def test_stored_measures_and_windows_are_renewed_and_scales_keep_their_column():
    make, now = migrate_to("0007_reports"), timezone.now()
    within = {"collection": make("Collection", name="c", method="main")}
    sets = {key: make("FeatureSet", **within, method=key, key=key) for key in ("main", "other")}
    column = make("Column", **within, name="GSD", kind="number", unit="m")
    original = make("Original", sha256="0", size=1, width=1, height=1, used_at=now)
    ready = {**within, "original": original, "state": "ready"}
    large = make("Image", **ready, path="large", metadata={f"c{column.pk}": 2})
    make("Image", **ready, path="small")
    make("Windows", feature_set=sets["other"], image=large, pixel_hash=0)
    make("Job", feature_set=sets["main"], image=large, windows=True)

    migrate_to()

    jobs = Job.objects.filter(windows=False).values_list("feature_set__key", "image__path")
    assert set(jobs) == {("main", "large"), ("main", "small"), ("other", "large")}
    scales = dict(Image.objects.values_list("path", "scale_column"))
    assert scales == {"large": column.pk, "small": None}
