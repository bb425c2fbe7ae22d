"""The API on a running site: the examples in its docs, and its schema."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.samples import few_materials, materials, write
from tests.sites import program, wait_for

DOCS = (Path(__file__).parents[2] / "docs/api.md").read_text()
MEMBER = """
from django.contrib.auth.models import User
from retrieval.models import Role
from retrieval.services.catalogue import collections
from retrieval.services.people import accounts

member = User.objects.create_user("member")
accounts.grant(collections.get_or_create("Samples"), member, Role.CONTRIBUTOR)
print(accounts.issue_token(member, "tests"))
"""


@pytest.fixture
def served(site):
    token = site.token()
    write(site.folder / "samples", few_materials())
    write(site.folder, {"query.jpg": materials()["oak/oak-09.jpg"]})
    with site.serving():
        yield os.environ | {"TEXSITE": site.url.rstrip("/"), "TOKEN": token}
    assert "Traceback" not in site.log.read_text()


def test_the_documented_examples_run_for_a_member(site, served):
    program("curl")
    served = served | {"TOKEN": site.python(MEMBER)}
    for language, runner in (("sh", ["bash", "-eo", "pipefail"]), ("python", [sys.executable])):
        script = "\n".join(re.findall(rf"```{language}\n(.*?)```", DOCS, re.DOTALL))
        output = subprocess.check_output([*runner, "-c", script], cwd=site.folder, env=served)
        assert re.findall(rb"(\w+)-\d\d\.jpg", output)[0] == b"oak"


def test_the_server_keeps_to_its_schema(site, served):
    api, header = f"{site.url}api/v1", {"Authorization": f"Bearer {served['TOKEN']}"}
    site.json("ingest", site.folder / "samples", "--collection", "Samples")

    def made(path, **body):
        response = requests.post(f"{api}/{path}/", json=body, headers=header)
        response.raise_for_status()
        return response.json()["id"]

    # Real things to work on, so that requests get past the first 404.
    search, partition = made("searches", collections=[1], images=[1]), made("partitions", image=1)
    wait_for(lambda: site.sql("SELECT 1 FROM retrieval_preparation WHERE state = 'ready'"))
    known = {
        "searches/": f'"{search}"',
        "(partitions|reports)/": f'"{partition}"',
        "shares/": made("shares", search=search, title="Page"),
        "(collections|images)/": 1,
    }
    (site.folder / "schemathesis.toml").write_text(
        "".join(
            f'[[operations]]\ninclude-path-regex = "v1/{path}.id"\nexclude-method = "DELETE"\n'
            f'parameters = {{ "path.id" = {value} }}\n'
            for path, value in known.items()
        )
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,"
    checks += "response_schema_conformance,response_headers_conformance,ignored_auth"
    for methods in ("--exclude-method=DELETE", "--include-method=DELETE"):
        done = subprocess.run(
            [
                *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}api/schema/"),
                *("--header", f"Authorization: {header['Authorization']}", "--checks", checks),
                *("--phases", "fuzzing", "--max-examples", "12", "--seed", "1", methods),
            ],
            cwd=site.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
