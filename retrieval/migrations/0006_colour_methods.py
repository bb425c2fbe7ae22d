from typing import Any

from django.db import migrations

RENAMED = {"texture": "colour", "deep": "colour-deep"}


def move_settings(apps: Any, schema_editor: Any) -> None:
    """What was saved keeps its features, under their new name, and a survey its images."""
    for model in ("Preparation", "ClassSet"):
        rows = apps.get_model("retrieval", model).objects
        for pk, recipe in list(rows.values_list("pk", "recipe")):
            method = RENAMED.get(recipe["method"], recipe["method"])
            rows.filter(pk=pk).update(recipe=recipe | {"method": method})
    for survey in apps.get_model("retrieval", "Survey").objects.all():
        if member := survey.partitions.first():
            survey.recipe, survey.basis = member.preparation.recipe, member.basis
        survey.takes_new_images = False
        survey.save()
        survey.partitions.update(basis=None)


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0005_painting")]

    # Restoring an older backup takes an empty site backwards.
    operations = [migrations.RunPython(move_settings, migrations.RunPython.noop)]
