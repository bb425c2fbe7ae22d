from django.utils import timezone

from retrieval.models import IndexUpdate
from retrieval.services import work_types
from retrieval.services.catalogue import images
from retrieval.services.indexing import changes, index_updates, indexes
from tests.samples import few_materials, materials, paths


def test_a_failed_update_leaves_search_working_and_is_tried_again_later(
    collection, add, finish, search, monkeypatch
):
    def full(*_):
        raise OSError(28, "No space left on device")

    add(few_materials())
    with monkeypatch.context() as patch:
        patch.setattr(indexes, "save_snapshots", full)
        finish()
    assert "No space left" in IndexUpdate.objects.get().error
    assert len(paths(search(materials()["oak/oak-09.jpg"]))) == 12
    work_types.enqueue_recurring()
    assert IndexUpdate.objects.get().state == "failed"
    IndexUpdate.objects.update(finished_at=timezone.now() - index_updates.RETRY_AFTER)
    work_types.enqueue_recurring()
    finish()
    assert IndexUpdate.objects.get().state == "ready"


def test_a_change_during_an_update_gets_another(filled, monkeypatch):
    images.delete(filled.images.filter(path__startswith="oak"))
    delete_more = lambda *_: images.delete(filled.images.filter(path__startswith="brick"))  # noqa: E731
    monkeypatch.setattr(indexes, "remove_older", delete_more)
    assert work_types.run_next_indexing()
    assert IndexUpdate.objects.get().is_waiting


def test_a_nested_lock_keeps_the_counts_and_revisions_of_both(filled):
    with changes.lock_collection(filled.pk) as outer:
        images.delete(filled.images.filter(path__startswith="oak"))
        changes.touch(outer, [])
    before = filled.revision
    filled.refresh_from_db()
    assert (filled.ready_count, filled.revision) == (8, before + 2)


def test_a_change_does_not_cut_short_a_failed_updates_pause(filled):
    IndexUpdate.objects.update(state="failed", finished_at=timezone.now())
    images.delete(filled.images.filter(path__startswith="oak"))
    assert not work_types.run_next_indexing()


def test_the_reason_for_a_pause_goes_with_the_last_job(filled, finish):
    filled.feature_sets.update(problem="The disk was full.")
    images.delete(filled.images.filter(path__startswith="oak"))
    finish()
    assert filled.feature_sets.get().problem == ""


def test_an_emptied_collection_keeps_no_index(textured, finish, settings):
    images.delete(textured(few_materials()).images.all())
    finish()
    assert not any(path.stat().st_size for path in settings.INDEX_DIR.rglob("vectors"))
