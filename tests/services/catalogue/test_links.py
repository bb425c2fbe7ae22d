import os
import shutil
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import ImageOps

from retrieval import access
from retrieval.errors import InvalidRequestError, UnreadableFileError
from retrieval.imaging import folders
from retrieval.models import Image, LinkedFolder
from retrieval.services import work_types
from retrieval.services.catalogue import images, links, sheets, tags
from retrieval.services.catalogue.ingest import Receipt
from retrieval.services.files import originals
from retrieval.services.maintenance import cleanup
from retrieval.services.partitioning import partitions
from retrieval.sheets.layouts import Layout
from tests.samples import changed, encode, few_materials, materials, noise, paths, write

FILES = few_materials(cuts=2)
OAK, DENIM = FILES["oak/oak-01.jpg"], materials()["denim/denim-09.jpg"]


@pytest.fixture
def share(tmp_path, settings):
    settings.LINK_ROOTS = [tmp_path / "shares"]
    return write(tmp_path / "shares/lab", FILES | {"notes.txt": b"text", "Thumbs.db": b"x"})


@pytest.fixture
def rescan(collection, share, finish):
    linked = links.link(collection, share)

    def rescan():
        links.scan_now(linked, receipt := Receipt())
        finish()
        return receipt

    assert [refusal.name for refusal in rescan().refused] == ["notes.txt"]
    return rescan


def listed(collection):
    return {image.path: [t.name for t in image.tags.all()] for image in collection.images.all()}


def test_files_are_searched_in_place_and_never_copied(rescan, collection, search, owner):
    assert not any(default_storage.exists(i.original.file_name) for i in collection.images.all())
    assert paths(search(materials()["oak/oak-09.jpg"]))[0].startswith("oak/")
    assert not access.deletable_images(owner).exists()


def test_unchanged_files_are_not_opened_again(rescan, monkeypatch):
    monkeypatch.delattr(folders, "open_unchanged")
    receipt = rescan()
    assert (receipt.added, receipt.duplicates, len(receipt.refused)) == ([], 6, 1)


def test_additions_moves_replacements_and_removals_keep_tags(rescan, collection, share):
    for image in collection.images.all():
        tags.add(collection.images.filter(pk=image.pk), image.name[:-4])
    before = dict(collection.images.values_list("path", "pk"))
    (share / "brick").rename(share / "wall")
    (share / "oak/oak-01.jpg").write_bytes(encode(noise()))
    (share / "oak/oak-02.jpg").unlink()
    os.utime(share / "denim/denim-01.jpg", (1, 1))
    write(share, {"a-copy.jpg": FILES["denim/denim-01.jpg"]})
    assert len(rescan().added) == 2
    assert listed(collection) == {
        "wall/brick-01.jpg": ["brick-01"],
        "wall/brick-02.jpg": ["brick-02"],
        "oak/oak-01.jpg": ["oak-01"],
        "denim/denim-01.jpg": ["denim-01"],
        "denim/denim-02.jpg": ["denim-02"],
        "a-copy.jpg": [],
    }
    assert collection.images.get(path="wall/brick-01.jpg").pk == before["brick/brick-01.jpg"]
    assert collection.images.get(path="oak/oak-01.jpg").pk != before["oak/oak-01.jpg"]
    assert collection.ready_count == collection.feature_sets.get().size == 6


def test_a_half_written_file_does_not_lose_its_tags(rescan, collection, share):
    tags.add(collection.images.filter(path="oak/oak-01.jpg"), "kept")
    for content in (b"", encode(noise())):
        (share / "oak/oak-01.jpg").write_bytes(content)
        rescan()
    assert listed(collection)["oak/oak-01.jpg"] == ["kept"]


@pytest.mark.parametrize(
    "left", [None, {}, {"NOT MOUNTED.txt": b"text"}, {"stray.png": encode(noise())}]
)
def test_a_share_that_is_not_mounted_is_reported_and_deletes_nothing(
    rescan, collection, share, left
):
    away = share.rename(share.with_name("away"))
    if left is not None:
        share.mkdir()
        write(share, left)
    rescan()
    assert "Nothing was removed" in LinkedFolder.objects.get().error
    shutil.rmtree(share, ignore_errors=True)
    away.rename(share)
    assert (rescan().added, set(listed(collection))) == ([], set(FILES))
    assert not LinkedFolder.objects.get().error


def test_a_lost_mount_inside_the_folder_deletes_nothing(rescan, collection, share):
    LinkedFolder.objects.update(mounts=["oak/"])
    for file in (share / "oak").iterdir():
        file.unlink()
    for _ in range(2):
        rescan()
        assert "oak cannot be read" in LinkedFolder.objects.get().error
    assert set(listed(collection)) == set(FILES)


def test_images_that_were_out_of_reach_are_indexed_by_the_next_scan(collection, share, finish, add):
    links.scan_now(linked := links.link(collection, share), Receipt())
    away = share.rename(share.with_name("away"))
    add({"uploaded.png": encode(noise())})
    finish()
    assert (collection.ready_count, collection.failed_count) == (1, 6)
    away.rename(share)
    links.scan_now(linked, Receipt())
    finish()
    assert (collection.ready_count, collection.failed_count) == (7, 0)


def test_a_move_that_spans_two_scans_keeps_tags(rescan, collection, share):
    tags.add(collection.images.all(), "kept")
    shutil.copytree(share / "oak", share / "wood")
    rescan()
    shutil.rmtree(share / "oak")
    rescan()
    assert listed(collection)["wood/oak-01.jpg"] == ["kept"]


def relit(data):
    return changed(data, lambda image: image.point(lambda level: 0.8 * level))


def test_a_folder_that_leaves_and_returns_gets_everything_back(rescan, collection, share, owner):
    oak = collection.images.get(path="oak/oak-01.jpg")
    tags.add(collection.images.filter(pk=oak.pk), "kept")
    sheets.apply(sheets.preview(collection, owner, "a", b"File,N\noak-01.jpg,1", Layout()))
    partition = partitions.start(owner, oak)
    away = (share / "oak").rename(share.with_name("away"))
    rescan()
    assert collection.ready_count == access.images(owner).count() == 4
    assert not access.partitions(owner).exists()
    cleanup.remove_unused()
    away.rename(share / "wood")
    rescan()
    back = collection.images.get(path="wood/oak-01.jpg")
    assert (back, back.state, back.tag_names, back.fields) == (oak, "ready", ["kept"], {"N": 1})
    assert list(access.partitions(owner)) == [partition]


def test_a_missing_image_goes_for_good_after_the_grace_period(rescan, share):
    (share / "oak/oak-01.jpg").write_text("no longer an image")
    rescan()
    assert images.missing().update(missing_since=timezone.now() - links.MISSING_GRACE) == 1
    cleanup.remove_unused()
    assert Image.with_missing.count() == Image.objects.count() == 5


@pytest.mark.parametrize(
    ("steps", "heir"),
    [
        ([{"new/a.jpg": OAK[:2000]}, {"new/a.jpg": OAK}], "new/a.jpg"),
        ([{"renamed.jpg": relit(OAK), "other.jpg": materials()["oak/oak-05.jpg"]}], "renamed.jpg"),
        ([{}, {"renamed.jpg": relit(OAK)}], "renamed.jpg"),
        ([{"oak/oak-01.jpg": OAK + b"exif", "oak/oak-01.jpg_original": OAK}], "oak/oak-01.jpg"),
    ],
)
def test_tags_follow_a_file_that_is_moved_or_edited(rescan, collection, share, steps, heir):
    tags.add(collection.images.filter(path="oak/oak-01.jpg"), "kept")
    (share / "oak/oak-01.jpg").unlink()
    for files in steps:
        write(share, files)
        rescan()
    assert [path for path, names in listed(collection).items() if names] == [heir]


@pytest.mark.parametrize(
    ("content", "follows"),
    [(relit(OAK), True), (DENIM, False), (changed(OAK, ImageOps.mirror), False)],
    ids="abc",
)
def test_partitions_follow_an_edit_but_not_another_picture(
    rescan, collection, share, owner, content, follows
):
    partitions.start(owner, collection.images.get(path="oak/oak-01.jpg"))
    for written in (content[:2000], content):
        write(share, {"oak/oak-01.jpg": written})
        rescan()
    work_types.enqueue_recurring()
    image = collection.images.get(path="oak/oak-01.jpg")
    assert image.partitions.filter(preparation__original=image.original).exists() == follows


def test_another_disk_at_the_path_changes_nothing_until_that_is_allowed(rescan, collection, share):
    before = set(collection.images.all())
    write(share, {name: encode(noise(seed)) for seed, name in enumerate([*FILES, "new.png"])})
    assert "6 of its 6 images" in rescan().refused[-1].reason
    linked = LinkedFolder.objects.get()
    assert (set(collection.images.all()), linked.held_count) == (before, 6)
    links.request_scan(linked, allow_removal=5)
    assert not rescan().added
    links.request_scan(linked, allow_removal=6)
    assert len(rescan().added) == 7
    assert LinkedFolder.objects.values_list("held_count", "allowed_count").get() == (0, 0)


def test_moving_or_editing_every_file_needs_no_question(rescan, share):
    write(share, {name: relit(data) for name, data in FILES.items()})
    assert len(rescan().added) == 6
    for folder in ("brick", "denim", "oak"):
        (share / folder).rename(share / folder.upper())
    assert rescan().duplicates == 6


def test_a_sheet_tells_two_linked_folders_apart(rescan, collection, share, owner):
    other = write(share.with_name("annex"), {"oak/oak-01.jpg": encode(noise())})
    links.scan_now(linked := links.link(collection, other), Receipt())
    text = b"File,N\nannex/oak/oak-01.jpg,1"
    assert sheets.apply(sheets.preview(collection, owner, "a", text, Layout())) == 1
    assert linked.images.get().fields == {"N": 1}


def test_symbolic_links_lead_nowhere_outside(rescan, collection, share, tmp_path):
    outside = write(tmp_path / "private", {"secret.jpg": materials()["moss/moss-01.jpg"]})
    (share / "folder").symlink_to(outside)
    (share / "file.jpg").symlink_to(outside / "secret.jpg")
    (share / "inner.jpg").symlink_to(share / "oak/oak-01.jpg")
    (share / "loop").symlink_to(share / "loop")
    rescan()
    assert set(listed(collection)) == {*FILES, "inner.jpg"}
    assert not LinkedFolder.objects.get().error

    # A file that is swapped for a link after the scan, with the same size and time.
    swapped = share / "brick/brick-01.jpg"
    swapped.rename(outside / "twin.jpg")
    swapped.symlink_to(outside / "twin.jpg")
    with pytest.raises(UnreadableFileError):
        originals.open_original(collection.images.get(path="brick/brick-01.jpg").original)


def test_only_folders_below_a_root_can_be_linked(collection, share, tmp_path):
    (share.parent / "way-out").symlink_to(tmp_path)
    for path in (tmp_path, share / "../..", share.parent / "way-out"):
        with pytest.raises(InvalidRequestError, match="must be below"):
            links.link(collection, path)
    links.link(collection, share)
    with pytest.raises(InvalidRequestError, match="overlaps"):
        links.link(collection, share / "oak")


def test_a_scan_comes_due_on_a_timer(rescan, collection, share):
    write(share, {os.fsdecode(b"caf\xe9.png"): encode(noise())})
    work_types.enqueue_recurring()
    assert not work_types.run_next_task()
    LinkedFolder.objects.update(finished_at=timezone.now() - timedelta(minutes=61))
    work_types.enqueue_recurring()
    assert work_types.run_next_task()
    originals.open_original(collection.images.get(path__startswith="caf").original).close()


def test_a_look_alike_that_was_already_there_inherits_nothing(rescan, collection, share):
    write(share, {"later.jpg": relit(OAK)})
    rescan()
    tags.add(collection.images.filter(path="oak/oak-01.jpg"), "first")
    (share / "oak/oak-01.jpg").unlink()
    rescan()
    assert listed(collection)["later.jpg"] == []


def test_partitions_go_to_a_copy_and_come_back(rescan, collection, share, owner):
    partition = partitions.start(owner, collection.images.get(path="oak/oak-01.jpg"))
    write(share, {"copy.jpg": OAK})
    rescan()
    (share / "oak/oak-01.jpg").unlink()
    for files, path in (({}, "copy.jpg"), ({"oak/oak-01.jpg": OAK}, "oak/oak-01.jpg")):
        write(share, files)
        rescan()
        work_types.enqueue_recurring()
        assert access.partitions(owner).get(pk=partition.pk).image.path == path


def test_undoing_an_edit_keeps_the_newer_tags(rescan, collection, share):
    at_path = collection.images.filter(path="oak/oak-01.jpg")
    tags.add(at_path, "old")
    write(share, {"oak/oak-01.jpg": relit(OAK)})
    rescan()
    tags.remove(at_path, "old")
    tags.add(at_path, "new")
    write(share, {"oak/oak-01.jpg": OAK})
    rescan()
    assert listed(collection)["oak/oak-01.jpg"] == ["new"]


def test_indexing_again_while_the_share_is_offline_fails_nothing(rescan, collection, share, finish):
    share.rename(share.with_name("away"))
    images.extract_again(collection.images.all())
    finish()
    assert collection.ready_count == collection.feature_sets.get().size == 6
