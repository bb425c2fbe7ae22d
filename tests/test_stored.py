"""What an earlier version stored still opens whole.

Each folder in `stored/` is both a data folder and a backup, without what is derived. Never make one
again: add another when a release stores something new.
"""

import re
import shutil
from pathlib import Path

import pytest
import requests

from tests.samples import materials, write
from tests.sites import Site, wait_for

STORED = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("way", ["opened", "restored"])
@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_it_opens_whole_and_can_be_searched(tmp_path, stored, way):
    site = Site(tmp_path, on_services=way == "restored")
    if way == "opened":
        shutil.copytree(stored, site.data)
    else:
        assert site.run("restore", stored).returncode == 0
    query = write(tmp_path, {"query.jpg": materials()["oak/oak-09.jpg"]}) / "query.jpg"
    [answer] = site.json("search", query, "--collection", "Samples", "--tag", "hall")
    assert {result["fields"]["Code"] for result in answer["results"]} == {"007", "008"}
    patch = write(tmp_path, {"patch.jpg": materials()["linen/linen-05.jpg"]}) / "patch.jpg"
    [answer] = site.json("search", patch, "--collection", "Samples", "--inside")
    assert (answer["results"][0]["name"], answer["results"][0]["box"][2]) == ("wall.jpg", 128)
    assert {one["detail"] for one in site.json("audit", "--repair")} <= {"It has no thumbnail."}

    with site.serving(), requests.Session() as browser:

        def page(path):
            response = browser.get(site.url + path.lstrip("/"))
            response.raise_for_status()
            return response.text

        def links(path, pattern):
            return sorted(set(re.findall(f'href="({pattern})"', page(path))))

        page("sign-in/")
        form = {"username": "admin", "password": "a stored pass phrase"}
        browser.post(
            f"{site.url}sign-in/", form | {"csrfmiddlewaretoken": browser.cookies["texsite_csrf"]}
        )
        [search] = links("searches/", "/searches/[^/]+/")
        assert page(search).count('class="verdict"') == 7
        assert "Oak for the hall" in page(search)
        shared = links("shares/", "/s/[^/]+/")
        assert len(shared) == 3
        wait_for(
            lambda: all(text in "".join(map(page, shared)) for text in ("This one", "Selected"))
        )
        assert "Sand" in page("collections/1/maps/")
        assert "<strong>brick</strong>" in page("collections/1/settings/")
        browser.headers["Authorization"] = "Bearer a-stored-token"
        assert "Samples" in page("api/v1/collections/")
