import subprocess

import numpy as np
import pytest
from django.core.management import call_command
from PIL import Image

from tests.rasters import covers, geotiff, landscape
from tests.samples import encode, few_materials, grating, materials, truncated_jpeg, write
from tests.sites import wait_for


def test_ingest_then_search(site, tmp_path):
    folder = write(tmp_path / "in", few_materials())
    query = write(tmp_path, {"q.jpg": materials()["denim/denim-09.jpg"]}) / "q.jpg"
    ingest = ("ingest", folder, "--collection", "Cloth")
    assert site.json(*ingest) == [{"added": 12, "duplicates": 0, "refused": []}]
    assert site.json(*ingest) == [{"added": 0, "duplicates": 12, "refused": []}]

    search = ("search", query, "--collection", "Cloth", "--top", 99)
    [whole], [part] = site.json(*search), site.json(*search, "--crop", "10,10,230,230")

    assert (whole["query"], len(whole["results"])) == (str(query), 12)
    assert whole["results"][0]["box"] == [0, 0, 256, 256]
    assert whole != part
    for answer in (whole, part):
        assert {result["name"] for result in answer["results"][:4]} == set(few_materials(["denim"]))


def test_ingest_names_refused_files_every_time(site, tmp_path):
    files = {"a.png": encode(grating(0)), "cut.jpg": truncated_jpeg(), "notes.txt": b"text"}
    ingest = ("ingest", write(tmp_path / "in", files), "--collection", "c")
    for added in (1, 0):
        [answer] = site.json(*ingest, status=1)
        assert answer["added"] == added
        assert [refusal["name"] for refusal in answer["refused"]] == ["cut.jpg", "notes.txt"]


def test_a_killed_ingest_is_finished_by_the_next(site, tmp_path):
    ingest = ("ingest", write(tmp_path / "in", materials()), "--collection", "c")
    with subprocess.Popen(site.command(*ingest), env=site.environment) as first:
        wait_for(lambda: any((tmp_path / "data" / "derived").rglob("*.jpg")))
        first.kill()
    [answer] = site.json(*ingest)
    assert answer["added"] + answer["duplicates"] == 144
    assert site.sql("SELECT ready_count, pending_count FROM retrieval_collection") == [(144, 0)]


def test_describe_carries_on_past_a_bad_file(site, tmp_path):
    write(tmp_path, {"a.png": encode(grating(30, 30, (300, 500))), "b.png": encode(0 * grating(0))})
    paths = [tmp_path / name for name in ("a.png", "missing.png", "b.png")]
    lines, flat = site.json("describe", *paths, status=1)
    assert (lines["orientation"], lines["directionality"]) == pytest.approx((30, 1), rel=0.02)
    assert flat["orientation"] is None


def test_search_extracts_another_method_first(site, tmp_path):
    folder = write(tmp_path / "in", few_materials())
    site.json("ingest", folder, "--collection", "c", "--method", "radon-gabor")
    query = folder / "oak" / "oak-02.jpg"
    [answer] = site.json("search", query, "--collection", "c", "--method", "dtcwt-shape")
    assert answer["results"][0]["name"] == "oak/oak-02.jpg"


def test_evaluate_reports_each_method(site, tmp_path):
    folder = write(tmp_path / "in", few_materials(cuts=10))
    arguments = ("evaluate", folder, "--method", "radon-gabor", "--method", "dtcwt-shape")
    reports = site.json(*arguments)
    assert [report["method"] for report in reports] == ["radon-gabor", "dtcwt-shape"]
    assert all(set(report["classes"]) == {"brick", "denim", "oak"} for report in reports)
    assert f"{reports[1]['map']:.1f}" in site.run(*arguments).stdout


def test_partition_writes_a_mask_and_reports_areas(site, tmp_path):
    image, out = write(tmp_path, {"a.tif": geotiff(landscape())}) / "a.tif", tmp_path / "mask.png"
    [answer] = site.json("partition", image, "--at", "320,60", "--not-at", "60,200", "--out", out)
    assert (np.asarray(Image.open(out)) == 255).sum() == answer["classes"][0]["pixels"]
    assert answer["classes"][0]["hectares"] == pytest.approx(53.6, rel=0.01)
    [answer] = site.json("partition", image, "--clusters", 3, "--out", tmp_path / "classes.gpkg")
    assert len(answer["classes"]) == 3
    assert "overwrite" in site.run("partition", image, "--at", "1,1", "--out", image).stderr


def test_partition_follows_labels_and_keeps_their_numbers(site, tmp_path):
    truth, strokes = np.array([0, 12, 5, 200])[covers()], np.zeros(covers().shape)
    strokes[250:255] = truth[250:255]
    write(tmp_path, {"a.tif": geotiff(landscape()), "labels.png": encode(strokes)})
    command = "partition", tmp_path / "a.tif", "--labels", tmp_path / "labels.png", "--out"
    [answer] = site.json(*command, tmp_path / "classes.tif")
    assert [one["number"] for one in answer["classes"]] == [5, 12, 200]
    assert (np.asarray(Image.open(tmp_path / "classes.tif")) != truth).mean() < 0.002
    assert "overwrite the labels" in site.run(*command, tmp_path / "labels.png").stderr


def test_mistakes_get_a_sentence_and_no_traceback(site):
    done = site.run("search", "a.png", "--collection", "Nowhere")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no collection “Nowhere”" in done.stderr

    site.environment["TEXSITE_REDIS_URL"] = "localhost"
    assert "TEXSITE_REDIS_URL must look like" in site.run("serve").stderr


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", check=True, dry_run=True, verbosity=0)


def test_a_linked_folder_is_indexed_in_place_and_rescanned(site):
    folder = write(site.folder / "share", few_materials())
    ingest = ("ingest", folder, "--collection", "Lab", "--link")
    assert site.json(*ingest) == [{"added": 12, "duplicates": 0, "refused": []}]
    (folder / "oak").rename(folder / "wood")
    assert site.json(*ingest) == [{"added": 0, "duplicates": 12, "refused": []}]
    [answer] = site.json("search", folder / "wood/oak-01.jpg", "--collection", "Lab")
    assert answer["results"][0]["name"] == "wood/oak-01.jpg"
    assert not (site.folder / "data/originals").exists()
    folder.rename(site.folder / "away")
    assert "Nothing was removed" in site.json(*ingest, status=1)[0]["refused"][0]["reason"]
