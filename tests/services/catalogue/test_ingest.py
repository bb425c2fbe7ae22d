from datetime import timedelta

from django.core.files.storage import default_storage, storages
from django.utils import timezone

from retrieval.imaging import files
from retrieval.models import Job, Original, Search
from retrieval.services.catalogue import images
from retrieval.services.files import renditions
from retrieval.services.maintenance import cleanup
from retrieval.services.search import examples, searches
from retrieval.services.search.search_requests import SearchRequest
from tests.samples import encode, noise

A, B = encode(noise(1)), encode(noise(2))


def test_an_added_file_is_stored_and_its_job_is_enqueued(collection, add):
    add({"x/a.png": A})
    image = collection.images.get()
    with default_storage.open(image.original.file_name) as file:
        assert file.read() == A
    assert (image.path, image.state, image.jobs.count()) == ("x/a.png", "pending", 1)


def test_the_same_file_again_adds_nothing(collection, add):
    add({"a.png": A})
    assert add({"a.png": A}).summary() == {"added": 0, "duplicates": 1, "refused": []}
    collection.refresh_from_db()
    assert collection.pending_count == Job.objects.count() == 1


def test_the_same_bytes_at_two_paths_share_an_original(collection, add):
    add({"a.png": A, "copy/a.png": A})
    assert (collection.images.count(), Original.objects.count()) == (2, 1)


def test_other_bytes_at_a_known_path_overwrite_nothing(collection, add):
    add({"a.png": A})
    add({"a.png": B})
    assert len({image.original for image in collection.images.filter(path="a.png")}) == 2


def test_bad_files_are_refused_and_stop_nothing(add, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", len(A))
    receipt = add({"a.txt": b"text", "b.png": b"", "c.png": A + b"0", "d" * 601: A, "e.png": A})
    assert len(receipt.added) == 1
    causes = ["not an image", "empty", "larger than the limit", "600 characters"]
    for refusal, cause in zip(receipt.refused, causes, strict=True):
        assert cause in refusal.reason


def test_more_files_than_a_batch_all_arrive(add):
    assert len(add({f"{n}.png": encode(noise(n, (4, 4))) for n in range(64)}).added) == 64


def test_only_long_unused_originals_are_removed(filled, owner):
    recent, searched, old, *kept = filled.images.select_related("original")
    searches.run(owner, SearchRequest([filled], [examples.of_image(searched)]))
    images.delete(filled.images.filter(pk__in=[recent.pk, searched.pk, old.pk]))
    long_ago = timezone.now() - timedelta(days=2)
    Original.objects.exclude(pk=recent.original_id).update(used_at=long_ago)

    cleanup.remove_unused()

    for image in [recent, searched, old, *kept]:
        stays = image not in (old, searched)
        assert default_storage.exists(image.original.file_name) == stays
        assert storages["derived"].exists(renditions.THUMBNAIL.file_name(image.reading)) == stays
    assert Search.objects.get().query.is_gone
    assert not Original.objects.filter(pk=old.original_id).exists()
