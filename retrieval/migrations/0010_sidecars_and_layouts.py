import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0009_measure_again"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="column",
            name="symbol",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="example",
            name="extras",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="image",
            name="extras",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="image",
            name="given_pixel_size",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="image",
            name="omissions",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="image",
            name="sidecar_scale",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="image",
            name="sidecar_stamp",
            field=models.CharField(blank=True, max_length=16),
        ),
        migrations.AddField(
            model_name="original",
            name="scale_source",
            field=models.CharField(blank=True, max_length=50),
        ),
        migrations.AddField(
            model_name="partition",
            name="is_outdated",
            field=models.BooleanField(db_index=True, default=False),
        ),
        migrations.AddField(
            model_name="sheet",
            name="content",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="sheet",
            name="found",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="sheet",
            name="layout",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="sheet",
            name="problem",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="sheet",
            name="joined",
            field=models.JSONField(null=True),
        ),
        migrations.CreateModel(
            name="Rereading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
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
                ("last_id", models.BigIntegerField(default=0)),
                (
                    "collection",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rereading",
                        to="retrieval.collection",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Sidecar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.CharField(max_length=600)),
                ("key", models.TextField()),
                ("content", models.BinaryField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sidecars",
                        to="retrieval.collection",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sidecars",
                        to="retrieval.image",
                    ),
                ),
                (
                    "uploader",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["collection", "image"], name="retrieval_s_collect_da5ca7_idx"
                    )
                ],
            },
        ),
    ]
