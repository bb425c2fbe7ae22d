import re
import signal
import stat
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
import requests

from tests.commands.conftest import Broker
from tests.sites import Site, certify, descendants, free_port, wait_for
from texsite import network

ADD_IMAGES = """
from retrieval.services.catalogue import collections
from retrieval.services.catalogue import ingest
from tests.samples import entry, few_materials
files = [entry(*file) for file in few_materials().items()]
ingest.add_files(collections.get_or_create("c"), files, None)
"""


def add_images(site):
    done = site.run("shell", "-c", ADD_IMAGES)
    assert done.returncode == 0, done.stderr


def wait_until_indexed(site):
    wait_for(lambda: site.sql("SELECT ready_count FROM retrieval_collection") == [(12,)])


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False


def test_a_new_site_is_safe(tmp_path):
    site = Site(tmp_path)
    with site.serving():
        assert site.url.startswith("http://127.0.0.1:")
        with urlopen(site.url) as page:
            assert "/sign-in/" in page.url
        with pytest.raises(HTTPError, match="400") as refusal:
            urlopen(Request(site.url, headers={"Host": "elsewhere.example"}))
        assert b"DisallowedHost" not in refusal.value.read()
    assert site.sql("SELECT count(*) FROM auth_user") == [(0,)]
    for name in ("", "secret-key", "texsite.sqlite3"):
        assert not stat.S_IMODE((site.folder / "data" / name).stat().st_mode) & 0o077


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="reads Linux's process table")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_worker_works_and_stops_with_the_server(site, stop):
    with site.serving():
        add_images(site)
        wait_until_indexed(site)
        workers = descendants(site.server.pid)
        site.server.send_signal(stop)
        assert site.server.wait(30) == (-stop if stop == signal.SIGKILL else 0)
    assert len(workers) >= 3
    wait_for(lambda: not any(map(is_running, workers)), seconds=20)
    assert "Traceback" not in site.log.read_text()


def test_a_flood_of_messages_does_not_crash_the_worker(site):
    flood = (
        "from texsite.celery import send\nfor _ in range(300): send('retrieval.tasks.run_indexing')"
    )
    with site.serving():
        add_images(site)
        wait_until_indexed(site)
        assert site.run("shell", "-c", flood).returncode == 0
        wait_for(lambda: not any((site.folder / "data" / "queue").iterdir()))
    assert "Traceback" not in site.log.read_text()


def test_a_busy_port_is_named(site):
    with site.serving():
        done = site.run("serve", "--port", site.url.split(":")[2].strip("/"))
    assert (done.returncode, "Choose another --port" in done.stderr) == (1, True)


def test_a_redis_url_moves_the_tasks_to_redis(site, broker):
    add_images(site)
    assert broker.client.llen("bulk") == 1
    with site.serving():
        wait_until_indexed(site)
        wait_for(lambda: not broker.client.llen("bulk"))
    assert not any((site.folder / "data" / "queue").iterdir())


def test_redis_over_tls_needs_a_trusted_certificate_for_its_name(site, tmp_path):
    port, (key, certificate) = free_port(), certify(tmp_path)
    files = ["--tls-cert-file", certificate, "--tls-key-file", key]
    broker = Broker(tmp_path, "--tls-port", str(port), "--tls-auth-clients", "no", *files)

    def is_reachable(host, query):
        site.environment["TEXSITE_REDIS_URL"] = f"rediss://{host}:{port}/0{query}"
        code = "from retrieval.services.background import queue; print(queue.is_reachable())"
        return site.python(code) == "True"

    try:
        assert not is_reachable("127.0.0.1", "")
        assert not is_reachable("localhost", f"?ssl_ca_certs={certificate}")
        assert is_reachable("127.0.0.1", f"?ssl_ca_certs={certificate}")
    finally:
        broker.stop()


def test_one_option_opens_the_site_to_the_network(site):
    if not network.addresses():
        pytest.skip("needs a network interface")
    with site.serving("--network"), requests.Session() as browser:
        browser.trust_env = False
        assert site.url.startswith(f"http://{network.addresses()[0]}:")
        assert "█" in site.log.read_text()

        # An admin who browses by localhost still hands out links that others can open.
        def post(url, **form):
            form["csrfmiddlewaretoken"] = browser.cookies["texsite_csrf"]
            return browser.post(url.replace(network.addresses()[0], "127.0.0.1"), form).text

        browser.get(site.welcome_link.replace(network.addresses()[0], "127.0.0.1"))
        post(site.welcome_link, username="a", password1="a long phrase", password2="a long phrase")
        link = re.search(r'value="(http\S+)"', post(f"{site.url}invitations/", label="New"))[1]
        assert link.startswith(site.url)
        assert "You have been invited" in browser.get(link).text


def test_a_worker_mends_the_queue_that_a_full_disk_left_empty(site):
    (table := site.data / "queue-control/bulk.exchange").parent.mkdir(parents=True)
    table.touch()
    site.environment["TEXSITE_REDIS_URL"] = ""
    with site.running("worker"):
        wait_for(lambda: any(one.stat().st_size for one in table.parent.glob(table.name)))
