from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("retrieval", "0003_fill_in_tasks"),
    ]

    operations = [
        migrations.RenameModel(
            old_name="Guess",
            new_name="PasswordAttempt",
        ),
        migrations.RemoveIndex(
            model_name="feature",
            name="retrieval_f_feature_c8da68_idx",
        ),
        migrations.RemoveIndex(
            model_name="windows",
            name="retrieval_w_feature_637424_idx",
        ),
        migrations.RenameField(
            model_name="feature",
            old_name="views",
            new_name="augmented",
        ),
        migrations.RenameField(
            model_name="feature",
            old_name="lot",
            new_name="pixel_hash",
        ),
        migrations.RenameField(
            model_name="windows",
            old_name="views",
            new_name="augmented",
        ),
        migrations.RenameField(
            model_name="windows",
            old_name="lot",
            new_name="pixel_hash",
        ),
        migrations.RemoveField(
            model_name="featureset",
            name="lease",
        ),
        migrations.RemoveField(
            model_name="featureset",
            name="leased_until",
        ),
        migrations.RemoveField(
            model_name="featureset",
            name="tended_revision",
        ),
        migrations.RemoveField(
            model_name="featureset",
            name="tended_size",
        ),
        migrations.RemoveField(
            model_name="linkedfolder",
            name="due_at",
        ),
        migrations.RemoveField(
            model_name="partition",
            name="lease",
        ),
        migrations.RemoveField(
            model_name="partition",
            name="leased_until",
        ),
        migrations.AddIndex(
            model_name="feature",
            index=models.Index(
                fields=["feature_set", "pixel_hash"], name="retrieval_f_feature_54f385_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="windows",
            index=models.Index(
                fields=["feature_set", "pixel_hash"], name="retrieval_w_feature_651393_idx"
            ),
        ),
    ]
