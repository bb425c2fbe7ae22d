from tests.samples import few_materials, library_and_batch, truncated_jpeg, write


def test_classify_answers_in_order_and_adds_nothing_and_group_finds_the_kinds(site, tmp_path):
    site.json("ingest", write(tmp_path / "in", few_materials(cuts=3)), "--collection", "c")
    write(tmp_path, library_and_batch() | {"cut.jpg": truncated_jpeg()})
    batch = sorted((tmp_path / "new").iterdir(), reverse=True)
    batch.append(batch[0])
    options = ("--collection", "c", "--by", "folder")
    rows = site.json("classify", tmp_path / "cut.jpg", "gone.jpg", *batch, *options, status=1)
    assert [row["image"] for row in rows] == list(map(str, batch))
    for row, path in zip(rows, batch, strict=True):
        assert list(row) == ["image", "label", "confidence", "novelty", "unfamiliar"]
        assert row["unfamiliar"] == ("moss" in path.name)
        assert row["unfamiliar"] or path.name.startswith(row["label"])
    assert "two or more classes" in site.run("classify", batch[0], *options[:3], "tag").stderr

    rows = site.json("group", "--collection", "c", "--groups", 3)
    assert [row["name"] for row in rows] == sorted(few_materials(cuts=3))
    assert len({(row["name"][:3], row["group"]) for row in rows}) == 3
    assert {row["group"] for row in rows} == {1, 2, 3}
