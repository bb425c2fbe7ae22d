"""Running and keeping searches. Every change makes a new one, so each keeps its URL and results."""

from collections.abc import Iterable
from datetime import timedelta

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from retrieval.errors import InvalidRequestError
from retrieval.models import Collection, Example, Search, Share
from retrieval.services.indexing import feature_sets
from retrieval.services.search import queries, ranking
from retrieval.services.search.search_requests import SearchRequest

MAX_RESULTS = 1000
RETENTION = timedelta(days=30)
"""How long a search without a name stays."""


def run(user: User, request: SearchRequest) -> Search:
    """Search, and save the results."""
    request = request.resolved()
    search = _execute(request, MAX_RESULTS)
    with transaction.atomic():
        search.owner = user
        search.save(force_insert=True)
        search.collections.add(*request.collections)
        for example in request.examples:
            example.search = search
        Example.objects.bulk_create(request.examples)
    return search


def run_unsaved(request: SearchRequest, count: int) -> Search:
    return _execute(request.resolved(), count)


def _execute(request: SearchRequest, count: int) -> Search:
    sets = [feature_sets.ensure(one, request.options.method) for one in request.collections]
    # Before the index is read: what is indexed during the search has still been missed by it.
    indexed = list(map(feature_sets.progress_of, sets))
    searchers = queries.searchers_of(sets, request.options)
    query = queries.build(request, searchers)
    filtered = ranking.filtered(query, request.options.filters, searchers)
    ranked = ranking.rank(request, filtered, searchers, count)
    scores = ranked.scores.astype(float).round(6).tolist()
    rows = zip(ranked.ids.tolist(), scores, ranked.boxes.tolist(), strict=True)
    return Search(
        options=msgspec.to_builtins(request.options),
        marks=msgspec.to_builtins(request.marks),
        results=[[pk, score, *box] for pk, score, box in rows],
        inside=query.inside,
        to_scale=query.spans is not None,
        unmatched=ranked.unmatched,
        searched_count=sum(searchers[one].count_among(filtered[one]) for one in sets),
        notes=request.notes(),
        missed_count=sum(part.left + part.windows_left for part in indexed),
        created_at=timezone.now(),
    )


def progress(collections: Iterable[Collection], method: str) -> feature_sets.Progress:
    parts = [feature_sets.progress(collection, method) for collection in collections]
    return feature_sets.Progress(
        sum(part.done for part in parts),
        sum(part.total for part in parts),
        next((part.problem for part in parts if part.problem), ""),
        sum(part.windows_left for part in parts),
        sum(part.renewing for part in parts),
    )


def rename(search: Search, name: str) -> None:
    search.name = " ".join(name.split())
    if len(search.name) > 200 or not search.name.isprintable():
        raise InvalidRequestError("A name can have up to 200 characters.")
    search.save(update_fields=["name"])


def delete(search: Search) -> int:
    """Returns how many pages were shared from it. They stay until they are revoked."""
    Search.objects.filter(pk=search.pk).update(is_deleted=True)
    Search.objects.filter(pk=search.pk, shares=None).delete()
    return Share.objects.filter(search=search.pk).count()


def remove_old() -> None:
    is_old = Q(name="", created_at__lt=timezone.now() - RETENTION)
    Search.objects.filter(is_old | Q(is_deleted=True), shares=None).delete()
