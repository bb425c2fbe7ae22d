"""How many queries each page takes. None may take more as it shows more."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from retrieval.services.catalogue import sheets, tags
from retrieval.services.sharing import shares
from retrieval.sheets.layouts import Layout
from tests.samples import few_materials, materials

COUNTS = {
    "/": 4,
    "/collections/{collection}/": 14,
    "/collections/{collection}/grid/?order=fine&after={image}&at=0": 6,
    "/collections/{collection}/status/": 7,
    "/collections/{collection}/settings/": 8,
    "/collections/{collection}/fields/": 4,
    "/collections/{collection}/duplicates/": 4,
    "/collections/{collection}/maps/": 8,
    "/collections/{collection}/evaluations/": 6,
    "/collections/{collection}/sidebar/": 6,
    "/images/{image}/": 10,
    "/images/{image}/?order=name": 12,
    "/images/{image}/thumbnail.jpg": 3,
    "/searches/": 6,
    "/searches/{search}/": 13,
    "/searches/{search}/results/1/": 13,
    "/searches/{search}/results.csv": 10,
    "/shares/": 5,
    "/s/{token}/": 13,
    "/s/{token}/1/thumbnail.jpg": 8,
    "/people/": 11,
    "/account/": 4,
    "/status/": 71,
    "/admin/retrieval/image/": 5,
    "/api/v1/collections/{collection}/images/": 5,
    "/api/v1/searches/": 5,
    "/api/v1/searches/{search}/": 9,
}


def test_pages_take_a_fixed_number_of_queries(
    as_owner, owner, team, collection, add, finish, search
):
    for kinds in (["brick", "denim"], ["oak", "moss", "sand"]):
        files = few_materials(kinds, 2)
        add(files)
        finish()
        tags.add(collection.images.all(), "a, b")
        sheet = "File,Code\n" + "".join(f"{name},0{len(name)}\n" for name in files)
        sheets.apply(sheets.preview(collection, owner, "a", sheet.encode(), Layout()))
        saved = search(materials()["oak/oak-09.jpg"])
        share = shares.share(saved, shares.ShareOptions("Page", team=team))
        shares.comment(share, owner, "Look", 1)
        ids = {"collection": collection.pk, "search": saved.pk, "token": share.token}
        ids["image"], counts = collection.images.order_by("coarseness").first().pk, {}
        as_owner.get("/api/v1/me/")  # notes the token's use, once a day
        for path in COUNTS:
            with CaptureQueriesContext(connection) as queries:
                assert as_owner.get(path.format(**ids)).status_code == 200
            counts[path] = len(queries)
        assert counts == COUNTS
