from typing import Any

from django.db import migrations
from django.db.models import F
from django.utils import timezone


def fill_in_tasks(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("retrieval", model).objects

    ready = {"state": "ready", "percent_done": 100}
    rows("Evaluation").exclude(finished_at=None).update(**ready)
    scanned = rows("LinkedFolder").filter(due_at__gt=timezone.now())
    scanned.filter(error="").update(**ready)
    scanned.exclude(error="").update(state="failed")
    for model in ("DuplicateScan", "Export", "Preparation"):
        rows(model).exclude(state="waiting").update(finished_at=F("created_at"), attempts=0)
    for feature_set in rows("FeatureSet").select_related("collection"):
        is_current = feature_set.tended_revision >= feature_set.collection.revision
        state = ready if is_current else {}
        rows("IndexUpdate").create(feature_set=feature_set, size=feature_set.tended_size, **state)
    members = rows("Partition").exclude(survey=None)
    for pk in list(members.values_list("pk", flat=True)):
        rows("Measurement").create(partition_id=pk)
    rows("Measurement").filter(partition__legend__isnull=False).update(**ready)


class Migration(migrations.Migration):
    """Apart from the schema's changes, which PostgreSQL cannot make in the same transaction."""

    dependencies = [("retrieval", "0002_one_kind_of_task")]

    # Restoring an older backup takes an empty site backwards.
    operations = [migrations.RunPython(fill_in_tasks, migrations.RunPython.noop)]
