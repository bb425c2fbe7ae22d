"""What lies beside an image, or is said about it, changes how it is read."""

import zipfile
from io import BytesIO

import msgspec
import numpy as np
import pytest

from retrieval.errors import InvalidRequestError
from retrieval.imaging import Box, files
from retrieval.models import Original, Rereading
from retrieval.partition.working_copy import Level
from retrieval.services import work_types
from retrieval.services.catalogue import extras, ingest, links, tags
from retrieval.services.catalogue.ingest import Receipt
from retrieval.services.partitioning import partitions
from tests.rasters import PRJ, WORLD, clicked, geotiff, landscape
from tests.samples import encode, entry, noise, write
from tests.work import run_tasks

LAND = landscape()[:100, 200:320]
MAP = {"m/a.jgw": WORLD, "m/a.jpg": encode(LAND, "JPEG"), "m/a.prj": PRJ}
HITACHI = "[SemImageFile]\r\nDataSize=256x256\r\nPixelSize=25\r\n".encode("utf-16")
TWO_METRES = pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("order", [sorted, reversed])
def test_they_pair_whichever_comes_first(order, add, finish, collection):
    for name in order(MAP):
        add({name: MAP[name]})
    finish()
    image = collection.images.get()
    assert (image.pixel_size, image.scale_source) == (TWO_METRES, "from its georeference")
    assert not collection.refused_files.exists()


def test_they_pair_in_a_zip_and_only_within_their_folder(collection, owner):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        for name, data in (MAP | {"n/a.png": encode(LAND), "m/a.jpg.ovr": b"x"}).items():
            archive.writestr(name, data)
    receipt = ingest.add_files(collection, files.unpack(entry("z.zip", file.getvalue())), owner)
    assert not receipt.refused
    sizes = dict(collection.images.values_list("path", "pixel_size"))
    assert sizes == {"m/a.jpg": TWO_METRES, "n/a.png": None}


def test_a_linked_image_follows_its_sidecars(collection, finish, tmp_path, settings):
    settings.LINK_ROOTS = [tmp_path]
    share = write(tmp_path / "share", MAP | {"b.tif": encode(noise(), "TIFF"), "b.txt": HITACHI})
    linked = links.link(collection, share)

    def sizes():
        links.scan_now(linked, receipt := Receipt())
        assert not receipt.refused
        return list(collection.images.order_by("path").values_list("pixel_size", flat=True))

    assert sizes() == [pytest.approx(50e-9), TWO_METRES]
    (share / "b.txt").unlink()
    (share / "m/a.jgw").write_bytes(WORLD.replace(b"2.0", b"10.0"))
    assert sizes() == [None, pytest.approx(10, rel=1e-3)]


def test_a_bad_sidecar_is_named_and_its_image_kept(add, collection):
    receipt = add(MAP | {"m/a.jgw": b"1 2 3", "m/a.txt": b"My notes"})
    assert [refusal.name for refusal in receipt.refused] == ["m/a.jgw", "m/a.txt"]
    assert "six numbers" in receipt.refused[0].reason
    assert collection.images.get().pixel_size is None


def test_a_partition_follows_when_a_collar_is_taken_back(add, finish, collection, owner):
    add({"a.tif": geotiff(np.pad(LAND, [(100, 0), (0, 0), (0, 0)]))})
    finish()
    image = collection.images.get()
    partition = partitions.start(owner, image)

    def pixels():
        finish()
        work_types.enqueue_recurring()
        run_tasks()
        scene = partitions.result_of(partitions.alone(partition).get()).scene
        with Level(scene.folder, 0) as level:
            return (level.read(Box(0, 0, 120, 200))[..., 3] > 0).mean()

    assert (image.omissions, pixels()) == ({"collar": 0.5}, 0.5)
    extras.keep_collar(image, wanted=True)
    assert (pixels(), collection.images.get().omissions) == (1, {})

    def click(*places):
        current = partitions.alone(partition).get()
        return partitions.change(current, msgspec.json.encode(clicked(*places)))

    click((9, 9))
    extras.keep_collar(image, wanted=False)
    assert pixels() == 0.5
    assert click((9, 9), (9, 150)).labels.any()
    with pytest.raises(InvalidRequestError, match="no data at 20,20"):
        click((9, 9), (20, 20))


def test_a_size_is_set_by_hand_for_a_folder_and_undone(add, collection, as_owner):
    add(MAP | {f"{name}.png": encode(noise(n)) for n, name in enumerate(("m/b", "m/c/d", "m2/e"))})
    url = f"{collection.images.get(path='m/b.png').get_absolute_url()}scale/"

    def sizes(**form):
        assert as_owner.post(url, {"scope": "/m", "pixels": 200} | form).status_code == 302
        return [image.pixel_size for image in collection.images.order_by("path")]

    assert "with its unit" in as_owner.post(url, {"scope": "/m", "pixels": 1, "length": "5"}).text
    by_hand = pytest.approx(25e-9)
    assert sizes(length="5 µm") == [TWO_METRES, by_hand, by_hand, None]
    assert "set by hand" in as_owner.get(url).text
    assert sizes(undo="") == [TWO_METRES, None, None, None]


def test_stored_images_are_read_again_and_keep_what_they_have(add, finish, collection, owner):
    add({"a.tif": geotiff(LAND)})
    finish()
    image = collection.images.get()
    tags.add(collection.images.all(), "kept")
    partition = partitions.start(owner, image)
    Original.objects.update(width=30, height=25, pixel_size=7)  # as a RAW file's preview was
    partitions.alone(partition).update(plan={"clicks": [{"x": 20, "y": 10}], "styles": {"2": {}}})
    collection.images.update(pixel_size=7, orientation=-1)

    Rereading.objects.create(collection=collection)
    run_tasks()
    finish()

    image = collection.images.get(pk=image.pk)
    assert (image.original.width, image.pixel_size) == (120, TWO_METRES)
    assert image.orientation != -1
    assert (image.tag_names, image.partitions.get()) == (["kept"], partition)
    assert image.partitions.get().plan["clicks"] == [{"x": 82, "y": 42, "value": 1}]
