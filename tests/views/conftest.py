from types import SimpleNamespace

import pytest
from django.test import Client

from retrieval.models import Grouping, Invitation, Labeller, Role, Team
from retrieval.services.catalogue import duplicates, sheets, uploads
from retrieval.services.partitioning import assessments, class_sets, exports, partitions, surveys
from retrieval.services.people import accounts
from retrieval.services.search import evaluations, examples, searches
from retrieval.services.search.search_requests import SearchRequest
from retrieval.services.sharing import shares
from retrieval.sheets.layouts import Layout
from tests.rasters import geotiff, landscape
from tests.samples import few_materials
from tests.sites import signed_in
from tests.work import run_tasks


@pytest.fixture
def world(django_user_model, collection, add, finish, stranger):
    """The owner manages a collection that their team can view, and has made one of everything."""
    make = django_user_model.objects.create_user
    w = SimpleNamespace(owner=make("manager"), teammate=make("viewer"), stranger=stranger)
    w.admin = django_user_model.objects.create_superuser("admin")
    w.team, w.collection = Team.objects.create(name="Lab"), collection
    w.team.members.set([w.owner, w.teammate])
    accounts.grant(collection, w.owner, Role.MANAGER)
    w.grant = accounts.grant(collection, w.team, Role.VIEWER)
    add({"map.tif": geotiff(landscape()), **few_materials(cuts=2)}, by=w.owner)
    finish()
    collection.refresh_from_db()
    w.image = collection.images.get(path="map.tif")
    w.search = searches.run(w.owner, SearchRequest([collection], [examples.of_image(w.image)]))
    w.partition = partitions.start(w.owner, w.image)
    run_tasks()
    w.partition.preparation.refresh_from_db()
    partitions.change(w.partition, b'{"clicks": [{"x": 9, "y": 9}]}')
    w.export = exports.request(w.partition, "png")
    w.assessment = assessments.start(w.partition, 20)
    run_tasks()
    w.point = SimpleNamespace(pk=w.assessment.pk, number=1)
    w.class_set = class_sets.save(w.partition, "Sand")
    w.survey = surveys.start(w.class_set)
    w.evaluation = evaluations.start(collection, ["radon-gabor"])
    w.upload = uploads.begin(w.owner, collection, "large.tif", 10, "")
    w.share = shares.share(w.search, shares.ShareOptions("Page", team=w.team))
    w.shared_map = shares.share(w.partition, shares.ShareOptions("Map", team=w.team))
    w.comment = shares.comment(w.share, w.owner, "Look")
    duplicates.start(collection)
    Labeller.objects.create(collection=collection, by="folder", classes=["brick", "oak"])
    Grouping.objects.create(collection=collection)
    w.link = collection.linked_folders.create(path="/nowhere")
    w.column = collection.columns.create(name="Alloy", kind="text")
    w.mask = collection.masks.create(folder="none", areas=[], width=1, height=1)
    w.sheet = sheets.preview(collection, w.owner, "a.csv", b"file,a\nmap.tif,1", Layout())
    people = ("admin", "owner", "teammate", "stranger")
    w.clients = {name: signed_in(getattr(w, name)) for name in people} | {"signed out": Client()}
    w.token = w.owner.tokens.get()
    w.secret, w.invitation = accounts.invite("New", []), Invitation.objects.get()
    return w
