import os
import zipfile
from io import BytesIO

import pytest

from retrieval.errors import UnreadableFileError
from retrieval.imaging import files
from tests.samples import entry, write


def zipped(members):
    data = BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def contents(entries):
    found = {}
    for item in entries:
        with item.open() as file:
            found[item.name] = file.read()
    return found


def test_a_folder_gives_its_files_and_zip_members_but_no_litter(tmp_path):
    archive = zipped({"in/b.png": b"2", "__MACOSX/in/._b.png": b"", "../up.png": b"3"})
    write(tmp_path, {"x/a.png": b"1", "x/.DS_Store": b"", "Thumbs.db": b"", "y/z.ZIP": archive})
    assert contents(files.walk(tmp_path)) == {"x/a.png": b"1", "y/in/b.png": b"2", "y/up.png": b"3"}


@pytest.mark.parametrize(
    ("name", "clean"),
    [
        ("a\\b.png", "a/b.png"),
        ("/../cafe\u0301/木🪵.png", "caf\u00e9/木🪵.png"),
        ("a\x00\n\udce9.png", "a\ufffd\ufffd%E9.png"),
    ],
)
def test_names_are_cleaned(name, clean):
    assert files.clean_name(name) == clean


def test_a_damaged_zip_is_one_refusal():
    with pytest.raises(UnreadableFileError, match="ZIP cannot be read"):
        contents(files.unpack(entry("a.zip", b"PK\x03\x04 cut short")))


def test_a_zip_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_ZIP_ENTRIES", 1)
    with pytest.raises(UnreadableFileError, match="more than 1 files"):
        contents(files.unpack(entry("a.zip", zipped({"a": b"", "b": b""}))))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_on(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with pytest.raises(UnreadableFileError, match="not a regular file"):
        contents(files.walk(tmp_path))
