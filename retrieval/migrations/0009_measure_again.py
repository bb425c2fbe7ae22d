"""Renew the grain directions and the windows, and note which column gives each pixel size."""

from typing import Any

from django.db import migrations

# The main set's jobs renew the measures, for every set. Windows hold their own directions.
_ENQUEUE = """
INSERT INTO retrieval_job (feature_set_id, image_id, attempts, windows, lane)
SELECT s.id, i.id, 0, FALSE, 0
FROM retrieval_featureset s
JOIN retrieval_collection c ON c.id = s.collection_id
JOIN retrieval_image i ON i.collection_id = c.id
WHERE i.state = 'ready'
AND (s.method = c.method OR EXISTS (
    SELECT 1 FROM retrieval_windows w WHERE w.feature_set_id = s.id AND w.image_id = i.id
))
ON CONFLICT (feature_set_id, image_id) DO UPDATE SET windows = FALSE
"""


def note_scale_columns(apps: Any, _: Any) -> None:
    images = apps.get_model("retrieval", "Image").objects
    for column in apps.get_model("retrieval", "Column").objects.exclude(unit=""):
        scaled = images.filter(collection=column.collection_id, metadata__has_key=f"c{column.pk}")
        scaled.update(scale_column=column)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0008_nothing_lost")]

    operations = [
        migrations.RunSQL(_ENQUEUE, migrations.RunSQL.noop),
        migrations.RunPython(note_scale_columns, migrations.RunPython.noop),
    ]
