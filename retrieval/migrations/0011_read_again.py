"""Have each collection's files read again, since several formats were misread."""

from typing import Any

from django.db import migrations


def enqueue(apps: Any, _: Any) -> None:
    rereading = apps.get_model("retrieval", "Rereading")
    for collection in apps.get_model("retrieval", "Collection").objects.all():
        rereading.objects.create(collection=collection)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0010_sidecars_and_layouts")]

    operations = [migrations.RunPython(enqueue, migrations.RunPython.noop)]
