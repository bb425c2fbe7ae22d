import csv
from io import BytesIO, StringIO
from zipfile import ZipFile

from django.core.files.storage import default_storage

from tests.samples import encode, hits, noise


def test_names_that_look_like_formulas_stay_text(as_owner, add, finish, search):
    add({name: encode(noise(n)) for n, name in enumerate(["=1+1.png", "+é.png", "a,b.png"])})
    finish()
    response = as_owner.get(f"{search(encode(noise())).get_absolute_url()}results.csv")
    rows = list(csv.DictReader(StringIO(response.getvalue().decode("utf-8-sig"))))
    assert {row["name"] for row in rows} == {"'=1+1.png", "'+é.png", "a,b.png"}
    assert (rows[0]["rank"], rows[0]["width"]) == ("1", "128")


def test_a_zip_keeps_equal_names_apart_and_lists_lost_files(as_owner, add, finish, search):
    files = [encode(noise(n)) for n in range(4)]
    for name, data in zip(["a/x.png", "a/x.png", "a/X.png", "lost.png"], files, strict=True):
        add({name: data})
    finish()
    saved = search(files[0])
    lost = next(hit.image for hit in hits(saved) if hit.image.path == "lost.png")
    default_storage.delete(lost.original.file_name)
    archive = ZipFile(BytesIO(as_owner.get(f"{saved.get_absolute_url()}originals.zip").getvalue()))
    *names, note = archive.namelist()
    assert len({name.lower() for name in names}) == 3
    assert {archive.read(name) for name in names} == set(files[:3])
    assert b"lost.png" in archive.read(note)
