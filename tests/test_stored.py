"""What an earlier version stored still opens whole.

Each folder in `stored/` is both a data folder and a backup, without what is derived. Never make one
again: add another when a release stores something new.
"""

import json
import re
import shutil
from pathlib import Path

import pytest
import requests

from tests.samples import installed, materials, write
from tests.sites import Site, wait_for

STORED = Path(__file__).parent / "stored"


LEGENDS = """
import json
from contextlib import suppress
from retrieval import tasks
from retrieval.errors import TexsiteError
from retrieval.models import ClassSet, Partition, Survey
from retrieval.services.partitioning import partitions, reports, surveys

def legends(rows):
    for partition in rows.all():
        with suppress(TexsiteError):
            partitions.result_of(partition)
    tasks.run_all_pending()
    found = {str(p.pk): partitions.result_of(p).legend for p in rows.all()}
    return {pk: {entry.name: entry.pixels for entry in legend} for pk, legend in found.items()}

stored = legends(Partition.objects)
applied = legends(surveys.start(ClassSet.objects.get(name="Cover")).partitions)
for _ in range(3):  # Overlaps may take a second round.
    report = reports.refreshed(Survey.objects.earliest("created_at")).report
    tasks.run_all_pending()
assert report.totals and not report.left_out
print(json.dumps([stored, list(applied.values())]))
"""


@pytest.fixture(params=["opened", "restored"])
def site_from(request, tmp_path):
    def site_from(name):
        site = Site(tmp_path, on_services=request.param == "restored")
        if request.param == "opened":
            shutil.copytree(STORED / name, site.data)
        else:
            assert site.run("restore", STORED / name).returncode == 0
        return site

    return site_from


def test_maps_keep_their_classes_and_areas(site_from):
    installed("deep")
    site = site_from("0.1-maps")
    assert site.run("migrate").returncode == 0
    found, applied = json.loads(site.python(LEGENDS))
    expected = json.loads((STORED / "0.1-maps" / "legends.json").read_text())
    assert found == {pk: pytest.approx(legend, rel=0.002) for pk, legend in expected.items()}
    assert [list(legend) for legend in applied] == [["Sand", "Forest", "Lake", "Shore"]] * 2


def test_it_opens_whole_and_can_be_searched(tmp_path, site_from):
    site = site_from("0.1")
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
