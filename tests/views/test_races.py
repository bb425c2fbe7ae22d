"""An image or a collection is deleted between two queries of a request."""

import os
import re
from itertools import count

import pytest
from django.db import connection, transaction

from retrieval.models import Image
from retrieval.services.catalogue import collections, images
from tests.views.routes import BY_ROUTE, OURS, address

# All routes take some minutes, so by default there is one of each kind.
USUAL = {"search-by-image", "tag-image", "share-search", "comment", "save-classes", "shared-tile"}
USUAL |= {"search-csv", "api-searches", "api-plan"}
ENTRIES = [entry for entry in OURS if entry.name in USUAL or os.environ.get("RACE_ALL_ROUTES")]
ENTRIES = [entry for entry in ENTRIES if entry.name != "sign-out"]
ENDINGS = {"RELEASE", "ROLLBACK"}
DELETIONS = {
    "image": lambda world: images.delete(Image.objects.filter(pk=world.image.pk)),
    "collection": lambda world: collections.delete(world.collection),
}


def requests_to(entry, world):
    """One body serves all routes, since each takes the fields that it knows."""
    body = {"name": "A", "title": "A", "text": "A", "tags": "a", "add": ["a"], "rank": 1}
    body |= {"images": [world.image.pk], "chosen": [world.image.pk], "image": world.image.pk}
    body |= {"collections": [world.collection.pk], "search": world.search.pk, "shown": 9}
    body |= {"method": "texture" if "partition" in entry.name else "radon-gabor", "tile": 32}
    body |= {"format": "png", "size": 20, "min_patch": 2, "min_pixels": 2, "changed": 1}
    if entry.name in ("api-plan", "change-partition"):
        body = {"clicks": [{"x": 19, "y": 9}]}
    thing = BY_ROUTE[entry.name][1]
    url, client = address(entry, thing and getattr(world, thing), world), world.clients["owner"]
    view = getattr(entry.callback, "cls", None)
    as_json = {"content_type": "application/json"} if view or "clicks" in body else {}
    for method in set(view().allowed_methods if view else ["GET", "POST"]) - {"OPTIONS", "HEAD"}:
        given = {} if method == "GET" else {"data": body, **as_json}
        yield method, lambda m=method, given=given: getattr(client, m.lower())(url, **given)


class Interruption:
    """Deletes before a request's query of some number, outside its transactions."""

    has_deleted = False

    def __init__(self, number, delete):
        self.left, self.delete, self.depth = number, delete, len(connection.savepoint_ids)

    def __call__(self, execute, sql, *arguments):
        if len(connection.savepoint_ids) == self.depth and sql.split()[0] not in ENDINGS:
            self.left -= 1
            if self.left == -1:
                self.delete()
                self.has_deleted = True
        result = execute(sql, *arguments)
        if self.has_deleted and (written := re.match(r'(?:INSERT .*?|UPDATE )"(\w+)"', sql)):
            connection.check_constraints([written[1]])  # as a commit would
        return result


@pytest.mark.parametrize("what", DELETIONS)
def test_the_answer_is_never_a_server_error(world, what):
    faults, statuses = [], set()
    for entry in ENTRIES:
        for method, request in requests_to(entry, world):
            for number in count(2):  # The first two find the session and the person.
                with transaction.atomic():
                    interruption = Interruption(number, lambda: DELETIONS[what](world))
                    try:
                        with connection.execute_wrapper(interruption):
                            statuses.add(request().status_code)
                    except Exception as error:
                        faults.append((entry.name, method, number, repr(error)[:150]))
                    transaction.set_rollback(True)
                if not interruption.has_deleted:
                    break
    assert not faults
    assert {200, 201, 302, 404} <= statuses
