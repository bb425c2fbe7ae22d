"""A hundred random SIGKILLs of the server, its workers and `ingest`, while uploads go on."""

import os
import random
import signal
import subprocess
import threading
import time
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.report import table
from benchmarks.site import Site, new_site
from benchmarks.speed.client import Client, wait_for

KILLS = 100


def picture(number: int) -> bytes:
    pixels = np.random.default_rng(number).integers(0, 255, (96, 96), np.uint8)
    Image.fromarray(pixels).save(file := BytesIO(), "PNG")
    return file.getvalue()


def family(pid: int) -> list[int]:
    with suppress(OSError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [
            pid,
            *(n for one in lists for child in one.read_text().split() for n in family(int(child))),
        ]
    return []


def keep_uploading(client: Client, acknowledged: set[str], stop: threading.Event) -> None:
    call, numbers = client.caller(), count()
    while not stop.wait(0.1):
        batch = {f"{n}.png": picture(n) for n, _ in zip(numbers, range(4), strict=False)}
        with suppress(OSError):
            call("api/v1/collections/1/images/", files=[("files", file) for file in batch.items()])
            acknowledged |= set(batch)


def serve(site: Site, client: Client) -> subprocess.Popen[str]:
    server = site.start("serve", "--port", 0)
    client.url = next(word for word in next(iter(server.stdout or [])).split() if "://" in word)
    return server


def measure(site: Site) -> list[object]:
    (folder := site.folder / "in").mkdir()
    for number in range(3000):
        (folder / f"c{number}.png").write_bytes(picture(10**6 + number))
    site.run("ingest", folder / "c0.png", "--collection", "set")
    client, chance, stop = Client(site, "member"), random.Random(0), threading.Event()
    acknowledged: set[str] = set()
    server, command = serve(site, client), ("ingest", folder, "--collection", "set")
    ingest = site.start(*command)
    (uploader := threading.Thread(target=keep_uploading, args=(client, acknowledged, stop))).start()
    for _ in range(KILLS):
        time.sleep(chance.uniform(0.3, 2))
        victim = chance.choice(family(server.pid) + family(ingest.pid))
        with suppress(ProcessLookupError):
            os.kill(victim, signal.SIGKILL)
        time.sleep(0.05)
        server = server if server.poll() is None else serve(site, client)
        ingest = ingest if ingest.poll() is None else site.start(*command)
    stop.set()
    uploader.join()
    ingest.kill()
    wait_for(lambda: not site.sql("SELECT 1 FROM retrieval_job LIMIT 1"), 1)
    server.terminate()
    server.wait()
    stored = [path for [path] in site.sql("SELECT path FROM retrieval_image")]
    [answer] = site.run("search", folder / "c0.png", "--collection", "set", "--top", 10**6)
    found = {result["name"] for result in answer["results"]}
    lost = (acknowledged | set(stored)) - found
    return [
        KILLS,
        len(acknowledged),
        len(stored),
        len(lost),
        len(stored) - len(set(stored)),
        len(site.run("audit")),
    ]


if __name__ == "__main__":
    with new_site(TEXSITE_LEASE_SECONDS="5") as fresh:
        header = ["Kills", "Acknowledged uploads", "Images", "Lost", "Doubled", "Audit findings"]
        table("Random kills", header, [measure(fresh)])
