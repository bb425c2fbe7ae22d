import pytest
from PIL import Image, ImageOps

from retrieval.errors import InvalidRequestError
from retrieval.services import work_types
from retrieval.services.catalogue import duplicates, tags
from tests.samples import changed, materials

OAK = materials()["oak/oak-01.jpg"]
COPIES = {
    "again.jpg": OAK,
    "small.jpg": changed(OAK, lambda image: image.resize((120, 120))),
    "turned.jpg": changed(OAK, lambda image: image.rotate(90)),
    "askew.jpg": changed(OAK, lambda image: image.rotate(17, Image.Resampling.BICUBIC)),
    "mirrored.jpg": changed(OAK, ImageOps.mirror),
}
DYED = changed(OAK, lambda image: Image.merge("RGB", image.split()[::-1]))


@pytest.fixture
def scan(collection, add, finish):
    add(materials() | COPIES | {"dyed.jpg": DYED})
    finish()
    scan = duplicates.start(collection)
    assert work_types.run_next_task()
    scan.refresh_from_db()
    return scan


def test_copies_are_grouped_and_other_cuts_and_colours_are_not(scan):
    [group] = duplicates.load(duplicates.remaining_groups(scan))
    assert {image.path for image in group} == {"oak/oak-01.jpg", *COPIES}
    assert group[-1].path == "small.jpg"


def test_the_last_of_a_group_is_never_deleted(scan, collection):
    with pytest.raises(InvalidRequestError, match="Keep at least one"):
        duplicates.delete(scan, collection.images.all())
    assert duplicates.delete(scan, collection.images.filter(path__in=[*COPIES, "dyed.jpg"])) == 5
    assert duplicates.remaining_groups(scan) == []


def test_the_copy_that_is_kept_gets_the_tags_and_fields(scan, collection):
    key = collection.columns.create(name="Code", kind="text").key
    for path in ("small.jpg", "turned.jpg"):
        tags.add(collection.images.filter(path=path), path)
    collection.images.filter(path="small.jpg").update(metadata={key: "007"})
    duplicates.delete_image(collection.images.get(path="turned.jpg"))
    duplicates.delete(scan, collection.images.filter(path__in=COPIES))
    kept = collection.images.get(path="oak/oak-01.jpg")
    assert (kept.tag_names, kept.fields) == (["small.jpg", "turned.jpg"], {"Code": "007"})


def test_a_smaller_copys_pixel_size_is_scaled_to_the_one_that_is_kept(scan, collection):
    key = collection.columns.create(name="GSD", kind="number", unit="mm").key
    collection.images.filter(path="small.jpg").update(metadata={key: 2.56})
    heir = duplicates.delete_image(collection.images.get(path="small.jpg"))
    assert (heir.original.width, heir.pixel_size) == (256, pytest.approx(1.2e-3))
