"""The recipes in docs/production.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from tests.samples import encode, noise
from tests.sites import certify, free_port, program, wait_for

ROOT = Path(__file__).parents[2]


def test_the_nginx_recipe_takes_a_large_upload_and_waits_for_it(site, tmp_path):
    [recipe] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.S)
    assert "proxy_read_timeout 1h;" in recipe
    (key, certificate), (plain, secure, own) = certify(tmp_path), (free_port() for _ in range(3))
    for old, new in {
        "listen 80": f"listen 127.0.0.1:{plain}",
        "listen 443": f"listen 127.0.0.1:{secure}",
        ":8000": f":{own}",
        "/etc/ssl/texsite/fullchain.pem": certificate,
        "/etc/ssl/texsite/privkey.pem": key,
    }.items():
        recipe = recipe.replace(old, str(new))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {} "
        f"http {{ access_log off; {scratch} {recipe} }}"
    )
    url = site.environment["TEXSITE_URL"] = f"https://127.0.0.1:{secure}"
    session = requests.Session()
    session.trust_env, session.verify = False, certificate
    session.headers["Authorization"] = f"Bearer {site.token()}"
    command = [program("nginx", "/usr/sbin/nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]
    with subprocess.Popen(command) as nginx, site.serving("--no-worker", "--port", own):
        try:
            wait_for((tmp_path / "nginx.pid").exists)
            moved = session.get(f"http://127.0.0.1:{plain}/a", allow_redirects=False)
            assert moved.headers["Location"] == "https://127.0.0.1/a"
            assert session.post(f"{url}/api/v1/collections/", json={"name": "c"}).ok
            large = {"files": ("a.png", encode(noise(shape=(1500, 1500))))}
            assert session.post(f"{url}/api/v1/collections/1/images/", files=large).json()["added"]
            session.get(f"{url}/sign-in/")
            form = {"username": "a", "password": "b"}
            form["csrfmiddlewaretoken"] = session.cookies["texsite_csrf"]
            headers = {"Origin": url, "X-Forwarded-For": "10.1.2.3"}
            assert session.post(f"{url}/sign-in/", form, headers=headers).status_code == 200
        finally:
            nginx.kill()
    assert site.sql("SELECT address FROM retrieval_passwordattempt") == [("127.0.0.1",)]


def test_compose_gives_web_and_workers_the_data_the_share_and_the_documented_variables():
    text = (ROOT / "compose.yaml").read_text()
    for name in ("web", "worker"):
        volumes = yaml.safe_load(text)["services"][name]["volumes"]
        assert volumes == ["data:/data", "${TEXSITE_SHARE:-no-share}:/share:ro"]
    table = (ROOT / "docs/production.md").read_text().split("| Variable |")[1].split("\n\n")[0]
    documented = set(re.findall(r"`([A-Z_]{6,})", table))
    assert documented == set(re.findall(r"\$\{(\w+):-", text))


def test_kernels_load_where_neither_the_install_nor_the_home_can_be_written(tmp_path):
    """Root may write anywhere, so the refusals are imitated."""
    code = """if True:
        import os, tempfile
        create = tempfile.TemporaryFile
        def refusing(*given, dir="", **named):
            if not dir.startswith(os.environ["TMPDIR"]):
                raise PermissionError
            return create(*given, dir=dir, **named)
        tempfile.TemporaryFile, os.access = refusing, lambda *_: False
        import retrieval.methods.texture, retrieval.partition.preparing
    """
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert list(tmp_path.glob("texsite-kernels-*/*"))
