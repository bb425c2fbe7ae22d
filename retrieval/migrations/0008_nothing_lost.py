import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0007_reports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField(
            model_name="image",
            old_name="variances",
            new_name="rose",
        ),
        migrations.AddField(
            model_name="image",
            name="lines_up_with_successor",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="image",
            name="missing_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="image",
            name="scale_column",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.column",
            ),
        ),
        migrations.AddField(
            model_name="image",
            name="successor",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.image",
            ),
        ),
        migrations.AddField(
            model_name="linkedfolder",
            name="allowed_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="linkedfolder",
            name="held_count",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="linkedfolder",
            name="new_after",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="partition",
            name="moved_from",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="retrieval.image",
            ),
        ),
        migrations.AddField(
            model_name="search",
            name="is_deleted",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="search",
            name="notes",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="upload",
            name="receipt",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="windows",
            name="overview",
            field=models.BinaryField(default=b""),
        ),
        migrations.AlterField(
            model_name="image",
            name="state",
            field=models.CharField(
                choices=[
                    ("pending", "Waiting"),
                    ("ready", "Ready"),
                    ("failed", "Failed"),
                    ("missing", "Missing"),
                ],
                default="pending",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="original",
            name="used_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.CreateModel(
            name="RefusedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=600)),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="refused_files",
                        to="retrieval.collection",
                    ),
                ),
                (
                    "uploader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("collection", "uploader", "name"), name="one_refusal_a_name"
                    )
                ],
            },
        ),
    ]
