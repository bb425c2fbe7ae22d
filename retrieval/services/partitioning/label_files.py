"""Strokes that arrive as a file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import msgspec
from django.conf import settings

from retrieval.models import Partition
from retrieval.partition import labels
from retrieval.partition.plans import Plan, Style, check_size
from retrieval.services.partitioning import partitions


def plan_with(partition: Partition, file: IO[bytes], field: str = "") -> Plan:
    """The partition's plan with the strokes of a file added. Nothing is saved."""
    plan = partitions.read_plan(partition)
    # The blank classes that a painting opens with make way for the file's.
    classes = {n: style for n, style in plan.classes.items() if plan.strokes or style != Style()}
    plan = msgspec.structs.replace(plan, mode="paint", classes=classes)
    painted = partitions.result_of(partition, partitions.to_json(plan))
    frame = labels.Frame(painted.scene.width, painted.scene.height, painted.scene.ground)
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        with (path := Path(scratch, "labels")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        plan = labels.with_labels(plan, path, frame, painted.styles, field)
    check_size(plan.strokes)
    return plan
