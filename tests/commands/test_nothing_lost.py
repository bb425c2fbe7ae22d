"""An acknowledged upload becomes searchable exactly once, whatever happens to real processes."""

import os
import shutil
import signal
import subprocess
import threading
from contextlib import suppress
from itertools import count

import pytest
import requests

from tests.samples import encode, noise, write
from tests.sites import Site, descendants, wait_for


class Uploader:
    def __init__(self, site):
        site.environment["TEXSITE_LEASE_SECONDS"] = "3"
        self.site, self.acknowledged, self.numbers = site, set(), count()
        self.headers = {"Authorization": f"Bearer {site.token()}"}

    def call(self, method, path, **options):
        url = f"{self.site.url}api/v1/{path}/"
        return requests.request(method, url, headers=self.headers, timeout=60, **options)

    def begin(self):
        self.call("POST", "collections", json={"name": "c", "method": "radon-gabor"})

    def upload(self, size=40):
        numbers = [next(self.numbers) for _ in range(size)]
        files = [("files", (f"{n}.png", encode(noise(n)))) for n in numbers]
        response = self.call("POST", "collections/1/images", files=files)
        if response.ok:
            self.acknowledged |= {f"{n}.png" for n in numbers}
        return response

    def found(self):
        asked = {"files": {"files": encode(noise())}, "data": {"collections": 1}}
        search = self.call("POST", "searches", **asked).json()
        page = self.call("GET", f"searches/{search['id']}/results", params={"limit": 1000}).json()
        return [hit["image"]["path"] for hit in page["results"]]

    def check(self):
        wait_for(lambda: not self.call("GET", "collections/1/progress").json()["is_busy"])
        found = self.found()
        assert self.acknowledged
        assert self.acknowledged <= set(found)
        assert self.site.sql("SELECT count(*) FROM retrieval_feature") == [(len(set(found)),)]
        assert self.site.json("audit") == []


def is_working(site):
    return site.sql("SELECT 1 FROM retrieval_job WHERE lease IS NOT NULL LIMIT 1")


def kill(pids):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_killing_the_worker_and_then_the_server_loses_nothing(site):
    uploader = Uploader(site)
    with site.serving():
        uploader.begin()
        for spared in (1, 0):  # First the processes that extract, then the whole worker.
            uploader.upload(150)
            wait_for(lambda: is_working(site))
            kill(descendants(site.server.pid)[spared:])
        threading.Timer(0.25, kill, [[site.server.pid]]).start()
        cut_off = requests.ConnectionError, requests.exceptions.ChunkedEncodingError
        with pytest.raises(cut_off):  # noqa: PT012
            while True:
                uploader.upload(10)
    with site.serving():
        uploader.check()


def test_a_killed_ingest_is_finished_by_the_site(site):
    uploader = Uploader(site)
    folder = write(site.folder / "in", {f"{n}.png": encode(noise(n)) for n in range(300)})
    with site.running("ingest", folder, "--collection", "c", "--method", "radon-gabor"):
        wait_for(lambda: is_working(site))
    uploader.acknowledged = {path for [path] in site.sql("SELECT path FROM retrieval_image")}
    with site.serving():
        uploader.check()


def test_redis_flushed_frozen_or_down_loses_nothing(site, broker):
    uploader = Uploader(site)
    with site.serving():
        uploader.begin()
        uploader.upload(100)
        broker.client.flushall()
        uploader.check()
        for mishap in (lambda: broker.process.send_signal(signal.SIGSTOP), broker.stop):
            mishap()
            assert uploader.upload().ok
            uploader.check()
        broker.start()
        uploader.upload()
        uploader.check()


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_that_is_freed_loses_nothing(small_disk, tmp_path):
    uploader = Uploader(site := Site(tmp_path, on_services=False))
    with site.serving():
        uploader.begin()
        uploader.upload(200)
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        refusal = uploader.upload(5)
        assert (refusal.status_code, refusal.json()["error"]["code"]) == (507, "disk_full")
        wait_for(lambda: "space" in (log := site.log.read_text()) or "disk" in log)
        (small_disk / "filler").unlink()
        assert uploader.upload().ok
        uploader.check()


CRASH = """
import os, signal
from PIL import PngImagePlugin

def load_prepare(self, prepare=PngImagePlugin.PngImageFile.load_prepare):
    if self.width == 77:
        os.kill(os.getpid(), signal.SIGSEGV)
    prepare(self)

PngImagePlugin.PngImageFile.load_prepare = load_prepare
"""


def test_an_image_that_crashes_the_decoder_is_set_aside_without_its_batch(site):
    write(site.folder, {"hook/sitecustomize.py": CRASH.encode()})
    site.environment["PYTHONPATH"] = os.pathsep.join([str(site.folder / "hook"), os.getcwd()])  # noqa: PTH109
    site.environment["TEXSITE_LEASE_SECONDS"] = "1"
    files = {f"{n}.png": encode(noise(n, (128, 77 if n == 5 else 128))) for n in range(10)}
    folder = write(site.folder / "in", files)
    [receipt] = site.json(
        "ingest", folder, "--collection", "c", "--method", "radon-gabor", status=1
    )
    assert receipt["added"] == 9
    assert [(r["name"], "crashed" in r["reason"]) for r in receipt["refused"]] == [("5.png", True)]


def test_search_stays_right_while_images_come_and_go_and_the_index_is_damaged(site):
    uploader = Uploader(site)
    with site.serving():
        uploader.call("POST", "collections", json={"name": "c"})
        uploader.upload(20)
        uploader.check()
        kept, deleted = uploader.acknowledged - {f"{n}.png" for n in range(1, 9)}, set()
        for pk in range(2, 10):
            uploader.upload(6)  # Each changes the sample, and so the calibration.
            uploader.call("DELETE", f"images/{pk}")
            deleted.add(f"{pk - 1}.png")
            if pk == 5:
                shutil.rmtree(site.data / "indexes", ignore_errors=True)
            for path in site.data.glob("indexes/*/*/*/features/[0-9]*/vectors") if pk == 8 else ():
                with suppress(FileNotFoundError), path.open("r+b") as file:
                    file.write(bytes(4000))
            found = uploader.found()
            assert found[0] == "0.png"
            assert kept <= set(found)
            assert not deleted & set(found)
            assert len(found) == len(set(found))
