"""Evaluations, scans, index updates and survey measurements become tasks. 0003 fills them in."""

from typing import Any

from django.db import migrations, models

STATES = [
    ("waiting", "Waiting"),
    ("ready", "Ready"),
    ("failed", "Failed"),
    ("cancelled", "Cancelled"),
]


def task_fields() -> dict[str, Any]:
    return {
        "lease": models.UUIDField(db_index=True, editable=False, null=True),
        "leased_until": models.DateTimeField(editable=False, null=True),
        "attempts": models.SmallIntegerField(default=0),
        "state": models.CharField(choices=STATES, db_index=True, default="waiting", max_length=10),
        "percent_done": models.SmallIntegerField(default=0),
        "error": models.TextField(blank=True),
        "request_count": models.IntegerField(default=1),
        "created_at": models.DateTimeField(auto_now_add=True),
        "finished_at": models.DateTimeField(null=True),
    }


def add_task_fields(model: str, *names: str) -> list[migrations.AddField]:
    return [migrations.AddField(model, name, task_fields()[name]) for name in names]


def auto_id() -> Any:
    return models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0001_initial")]

    operations = [
        *add_task_fields("duplicatescan", "request_count", "finished_at"),
        *add_task_fields("export", "request_count", "finished_at"),
        *add_task_fields("preparation", "request_count", "finished_at"),
        *add_task_fields("evaluation", "state", "error", "request_count"),
        migrations.AlterField("evaluation", "finished_at", task_fields()["finished_at"]),
        migrations.RenameField("linkedfolder", "problem", "error"),
        migrations.RenameField("linkedfolder", "scanned_at", "finished_at"),
        *add_task_fields(
            "linkedfolder", "attempts", "state", "percent_done", "request_count", "created_at"
        ),
        migrations.CreateModel(
            name="IndexUpdate",
            fields=[
                ("id", auto_id()),
                *task_fields().items(),
                ("size", models.IntegerField(default=0)),
                (
                    "feature_set",
                    models.OneToOneField(
                        "retrieval.featureset",
                        models.CASCADE,
                        related_name="index_update",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.CreateModel(
            name="Measurement",
            fields=[
                ("id", auto_id()),
                *task_fields().items(),
                (
                    "partition",
                    models.OneToOneField(
                        "retrieval.partition",
                        models.CASCADE,
                        related_name="measurement",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
    ]
