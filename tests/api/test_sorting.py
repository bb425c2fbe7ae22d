from retrieval.tasks import run_all_pending
from tests.samples import library_and_batch


def test_labelling_and_grouping_through_the_api(textured, as_owner):
    root = f"/api/v1/collections/{textured(library_and_batch()).pk}"

    def send(method, path, **body):
        response = getattr(as_owner, method)(f"{root}/{path}/", body, "application/json")
        run_all_pending()
        return response

    def get(path, **query):
        return as_owner.get(f"{root}/{path}/", query).json()

    assert send("put", "labeller", by="folder", folder="new").status_code == 202
    strangers = get("labels", status="unfamiliar")["results"]
    assert [row["path"][:8] for row in strangers] == ["new/moss"] * 4
    images = [row["image"] for row in strangers]
    assert send("post", "labels", images=images, label="moss").json() == {"count": 4}
    assert send("post", "labels", images=images, label="oak").status_code == 409
    assert send("post", "labels", images=images, label="=moss", overwrite=True).status_code == 200
    assert [one["decided"] for one in get("labeller")["counts"]] == [0, 0, 0, 4]
    table = b"".join(as_owner.get(f"{root}/labels/csv/").streaming_content).decode("utf-8-sig")
    assert "new/moss-01.jpg,'=moss,decided," in table
    assert get("labeller/check")["status"]["state"] == "waiting"

    send("post", "grouping")
    assert get("labeller/check")["confusion"]["=moss"] == {"=moss": 4}
    assert get("grouping")["guess"] == 4
    assert sorted(get("grouping/groups")["results"][3]["images"]) == sorted(images)
    merged = get("grouping/groups", count=4, edit="1-2-3")["results"]
    assert [group["number"] for group in merged if group["number"]] == [1, 4]
    assert get("grouping/groups", version="older")["error"]["code"] == "conflict"
    assert len(get("grouping/places")["results"]) == 22
