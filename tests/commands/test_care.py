"""Auditing, backing up and restoring."""

import shutil

import pytest

from tests.samples import few_materials, materials, write
from tests.sites import Site, wait_for


@pytest.fixture
def stocked(site):
    site.json("ingest", write(site.folder / "in", few_materials()), "--collection", "c")
    return site


def ranking(site, query):
    return site.json("search", query, "--collection", "c", "--top", 200)[0]["results"]


def test_the_audit_finds_damage_and_repairs_what_is_derived(stocked):
    site, data = stocked, stocked.data
    assert site.json("audit") == []
    next(data.glob("derived/*/*/*.jpg")).unlink()
    write(data, {f"derived/jpeg-256-82/00/{'0' * 64}.jpg": b"stray"})
    next(data.glob("indexes/*/*/*/features/*/vectors")).write_bytes(b"broken")
    site.sql("DELETE FROM retrieval_feature WHERE image_id = 3")
    site.sql("UPDATE retrieval_collection SET ready_count = 99")
    assert len(site.json("audit", status=1)) == 5
    assert all(finding["repaired"] for finding in site.json("audit", "--repair"))
    assert len(ranking(site, site.folder / "in/oak/oak-01.jpg")) == 12

    first, second, *_ = data.glob("originals/*/*")
    first.unlink()
    second.write_bytes(second.read_bytes()[:-1] + b"x")
    write(data, {"originals/ab/stray.jpg": b"someone's"})
    findings = site.json("audit", "--repair", status=1)
    assert sorted(finding["kind"] for finding in findings) == ["altered", "missing", "orphaned"]
    assert (data / "originals/ab/stray.jpg").exists()


def test_a_backup_of_a_busy_site_restores_whole(tmp_path):
    """With the services, this also moves a site from SQLite to PostgreSQL."""
    source = Site(tmp_path / "old", on_services=False, migrated=True)
    folder, backup = write(tmp_path / "in", materials()), tmp_path / "backup"
    token = source.token()
    with source.running("ingest", folder, "--collection", "c", "--method", "radon-gabor"):
        wait_for(lambda: source.sql("SELECT 1 FROM retrieval_feature"))
        assert source.run("backup", backup).returncode == 0
    added = source.sql("SELECT created_at FROM retrieval_collection")[0][0]
    assert "in use" in source.run("restore", backup).stderr
    assert "other files" in source.run("backup", folder).stderr
    shutil.rmtree(source.data)

    target = Site(tmp_path / "new")
    done = target.run("restore", backup)
    assert done.returncode == 0, done.stderr
    assert str(target.sql("SELECT created_at FROM retrieval_collection")[0][0]).startswith(
        added[:19]
    )
    code = (
        f"from retrieval.services.people import accounts; print(accounts.user_of_token({token!r}))"
    )
    assert target.python(code) == "program"
    [receipt] = target.json("ingest", folder, "--collection", "c")
    assert receipt["duplicates"] >= 32
    assert len(ranking(target, folder / "oak/oak-01.jpg")) == 144
    assert target.json("audit") == []
