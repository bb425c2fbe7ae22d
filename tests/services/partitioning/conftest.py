import msgspec
import pytest

from retrieval.services.partitioning import exports, partitions, reports
from tests.work import run_tasks


@pytest.fixture
def mapped(owner, collection, add, finish):
    """Makes a partition of the image at a path, which is added if its bytes are given."""

    def mapped(path, plan=None, data=None, **options):
        if data:
            add({path: data})
            finish()
        started = partitions.start(owner, collection.images.get(path=path), **options)
        run_tasks()
        partition = partitions.alone(started).get()
        if plan:
            partitions.change(partition, msgspec.json.encode(plan))
        return partition

    return mapped


@pytest.fixture
def settle():
    """Has a partition or survey measured, and gives its snapshot."""

    def settle(subject):
        for _ in range(4):
            if not (snapshot := reports.refreshed(subject)).waiting:
                return snapshot
            run_tasks()
        raise AssertionError("It never settles")

    return settle


@pytest.fixture
def exported(tmp_path):
    def exported(subject, *arguments, **options):
        export = exports.request(subject, *arguments, **options)
        run_tasks()
        export.refresh_from_db()
        with exports.open_file(export) as file:
            (path := tmp_path / export.name).write_bytes(file.read())
        return path

    return exported
