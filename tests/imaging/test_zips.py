import struct
import zipfile
import zlib
from io import BytesIO

import inflate64
import pytest

from retrieval.imaging import files, zips
from tests.samples import entry, zip_with_name


def names_in(data, encoding=""):
    return [one.name for one in files.unpack(entry("a.zip", data), encoding)]


@pytest.mark.parametrize(
    ("name", "encoding"), [("Prøver/São João.jpg", "cp850"), ("表示/能.jpg", "cp932")]
)
def test_undeclared_names_are_asked_about_and_gain_no_folder(name, encoding):
    data = zip_with_name(name.encode(encoding))
    with pytest.raises(zips.UnknownEncodingError) as raised:
        next(files.unpack(entry("a.zip", data))).open()
    assert raised.value.readings[encoding] == name
    assert names_in(data, encoding) == [name]


def test_declared_and_utf8_names_need_no_question():
    raw, name = "Берёза.jpg".encode("cp866"), "Берёза.jpg"
    field = struct.pack("<BL", 1, zlib.crc32(raw)) + name.encode()
    extra = struct.pack("<HH", 0x7075, len(field)) + field
    assert names_in(zip_with_name(raw, extra=extra)) == [name]
    assert names_in(zip_with_name(name.encode()), "cp850") == [name]


def test_deflate64_is_unpacked_and_checked():
    content, deflater = bytes(range(256)) * 999, inflate64.Deflater()
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("a", deflater.deflate(content) + deflater.flush())
    member = (archive := zipfile.ZipFile(file)).getinfo("a")
    member.compress_type, member.file_size = 9, len(content)
    with pytest.raises(zipfile.BadZipFile):
        zips.open_member(archive, member).read()
    member.CRC = zlib.crc32(content)
    assert zips.open_member(archive, member).read() == content


def test_latin_1_names_stay_apart():
    names = (raw.decode(errors="surrogateescape") for raw in (b"B\xfcro.jpg", b"B\xf6ro.jpg"))
    assert [files.clean_name(name) for name in names] == ["B%FCro.jpg", "B%F6ro.jpg"]


@pytest.mark.parametrize("folder", ["@eaDir", ".@__thumb", "#recycle", "$RECYCLE.BIN"])
def test_a_nas_keeps_its_own_folders(folder):
    assert not list(files.unpack(entry(f"lab/{folder}/a/b.jpg", b"x")))


def test_names_from_windows_that_pass_for_utf8_are_asked_about():
    archive = zipfile.ZipFile(BytesIO(zip_with_name("图片/石.jpg".encode("gbk"))))
    archive.filelist[0].create_system = 0
    with pytest.raises(zips.UnknownEncodingError):
        zips.names(archive.filelist)
    assert zips.names(archive.filelist, "gbk") == ["图片/石.jpg"]
