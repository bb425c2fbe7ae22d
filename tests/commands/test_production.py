import os
import subprocess
from pathlib import Path

import boto3
import pytest
import requests

from tests.rasters import geotiff, landscape
from tests.samples import few_materials, materials, mosaics
from tests.sites import free_port, needs_services, program, wait_for


def test_behind_a_tls_proxy_the_site_is_secure(site):
    port = free_port()
    site.environment |= {"TEXSITE_URL": "https://texsite.test", "TEXSITE_LOG_LEVEL": "info"}
    done = site.run("check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr
    proxied = {"Host": "texsite.test", "X-Forwarded-Proto": "https", "X-Forwarded-For": "10.1.2.3"}
    with site.serving("--no-worker", "--port", port):
        url = f"http://127.0.0.1:{port}"
        assert requests.get(f"{url}/health/").json() == {"status": "ok"}
        assert requests.get(url, allow_redirects=False).headers["Location"].startswith("https:")
        page = requests.get(f"{url}/sign-in/", headers=proxied)
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        token = page.cookies["texsite_csrf"]
        form = {"username": "a", "password": "b", "csrfmiddlewaretoken": token}
        headers = proxied | {"Origin": "https://texsite.test", "Cookie": f"texsite_csrf={token}"}
        assert requests.post(f"{url}/sign-in/", form, headers=headers).status_code == 200
        requests.get(f"{url}/s/a-secret-token/", headers=proxied)
    assert site.sql("SELECT address FROM retrieval_passwordattempt") == [("10.1.2.3",)]
    assert "GET /s/<slug:token>/ 404" in site.log.read_text()
    assert "a-secret-token" not in site.log.read_text()


@pytest.fixture
def bucket(site, tmp_path):
    needs_services()
    parts = ("master", "volume", "filer", "s3")
    ports = {f"-{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options = [f"{name}={port}" for name, port in ports.items()]
    keys = {"AWS_ACCESS_KEY_ID": "texsite", "AWS_SECRET_ACCESS_KEY": "texsite-secret"}
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    (tmp_path / "s3").mkdir()
    command = [program("weed"), "server", "-s3", "-ip=127.0.0.1", "-dir=.", *options]
    command += ["-master.volumeSizeLimitMB=64", "-master.telemetry=false"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=tmp_path / "s3", env=os.environ | keys, **quiet) as server:
        try:
            s3 = boto3.resource("s3", "us-east-1", None, None, None, endpoint, *keys.values())
            wait_for(lambda: _is_made(s3.Bucket("texsite")))
            site.environment |= keys | {
                "TEXSITE_S3_BUCKET": "texsite",
                "TEXSITE_S3_ENDPOINT": endpoint,
            }
            yield s3.Bucket("texsite")
        finally:
            server.kill()


def _is_made(bucket):
    try:
        return bucket.create()
    except Exception:
        return False


def test_two_workers_that_share_no_disk_serve_one_site(site, bucket, tmp_path):
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {site.token()}"

    def call(method, path, **options):
        response = session.request(method, f"{site.url}api/v1/{path}/", **options)
        assert response.ok, response.text
        return response.json() if "json" in response.headers["Content-Type"] else response.content

    def add(files):
        parts = [("files", data) for data in files.values()]
        added = call("POST", "collections/1/images", files=parts, data={"paths": [*files]})["added"]
        wait_for(lambda: not call("GET", "collections/1/progress")["is_busy"])
        return added

    def worker(name):
        return site.running("worker", TEXSITE_DATA_DIR=str(tmp_path / name), TEXSITE_WORKERS="1")

    with site.serving("--no-worker"), worker("one"):
        call("POST", "collections", json={"name": "c"})
        add(few_materials(["brick", "moss"]))
        with worker("two"):
            add(few_materials(["oak", "denim"], 8) | mosaics())
            [raster] = add({"map.tif": geotiff(landscape())})
            query = {"files": {"files": materials()["oak/oak-11.jpg"]}, "data": {"collections": 1}}
            assert call("POST", "searches", **query)["results"][0]["image"]["path"].startswith(
                "oak/"
            )
            assert call("GET", f"images/{raster}/pictures/thumbnail").startswith(b"\xff\xd8")

            url = f"partitions/{call('POST', 'partitions', json={'image': raster})['id']}"
            wait_for(lambda: call("GET", url)["classes"])
            call("PUT", f"{url}/plan", json={"clicks": [{"x": 9, "y": 9}]})
            export = f"exports/{call('POST', f'{url}/exports', json={'format': 'png'})['id']}"
            wait_for(lambda: call("GET", export)["state"] == "ready")
            assert call("GET", f"{export}/file").startswith(b"\x89PNG")
            report = url.replace("partitions", "reports")
            wait_for(lambda: not call("GET", report)["is_waiting"])
            [total] = call("GET", report)["tables"]["totals"]
            assert total["area"] == pytest.approx(call("GET", url)["classes"][0]["hectares"])
        assert site.json("audit") == []
    assert sum(one.key.startswith("originals/") for one in bucket.objects.all()) == 28
    assert not list(Path(tmp_path).glob("*/originals"))
