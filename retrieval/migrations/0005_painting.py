from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0004_plainer_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="export",
            name="strokes_only",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="survey",
            name="basis",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="survey",
            name="recipe",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="survey",
            name="takes_new_images",
            field=models.BooleanField(default=True),
        ),
    ]
