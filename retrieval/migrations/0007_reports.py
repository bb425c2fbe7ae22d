import uuid

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0006_colour_methods"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="export",
            name="min_patch",
        ),
        migrations.AddField(
            model_name="export",
            name="is_partial",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="export",
            name="table",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name="measurement",
            name="key",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="measurement",
            name="summary",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="partition",
            name="is_cancelled",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="partition",
            name="particles",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="survey",
            name="folder",
            field=models.CharField(blank=True, max_length=600),
        ),
        migrations.AddField(
            model_name="survey",
            name="min_patch",
            field=models.IntegerField(default=1),
        ),
        migrations.AddField(
            model_name="survey",
            name="particles",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="survey",
            name="specimen_column",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.column",
            ),
        ),
        migrations.AddField(
            model_name="survey",
            name="unit",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                ("lease", models.UUIDField(db_index=True, editable=False, null=True)),
                ("leased_until", models.DateTimeField(editable=False, null=True)),
                ("attempts", models.SmallIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("percent_done", models.SmallIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("request_count", models.IntegerField(default=1)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("size", models.IntegerField(default=0)),
                ("reference_name", models.CharField(blank=True, max_length=200)),
                ("reference_field", models.CharField(blank=True, max_length=200)),
                ("unmatched", models.JSONField(default=list)),
                ("classes", models.JSONField(default=list)),
                ("former_classes", models.JSONField(default=list)),
                ("coverages", models.JSONField(default=dict)),
                (
                    "partition",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="retrieval.partition",
                    ),
                ),
                (
                    "survey",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="retrieval.survey",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CheckPoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField()),
                ("x", models.IntegerField()),
                ("y", models.IntegerField()),
                ("stratum", models.TextField()),
                ("mapped", models.TextField(blank=True)),
                ("truth", models.TextField(blank=True)),
                (
                    "assessment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="points",
                        to="retrieval.assessment",
                    ),
                ),
                (
                    "partition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="retrieval.partition",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("assessment", "number"), name="one_point_a_number"
                    )
                ],
            },
        ),
    ]
