"""A result beside its query."""

from itertools import zip_longest

from django.http import HttpResponse
from django.shortcuts import redirect, render

from retrieval import access
from retrieval.services.search import comparisons, results
from retrieval.texture.words import colour_difference, in_words
from retrieval.views import plots
from retrieval.views.base import Request, cached, patch_response
from retrieval.views.searches import own_search


def detail(request: Request, pk: str, place: int) -> HttpResponse:
    search = own_search(request, pk)
    hit = results.hit(search, place)
    if search.query.is_gone:
        return redirect(hit.image)
    comparison = comparisons.compare(search, hit)
    measures = comparison.query.measures, comparison.match.measures
    palettes, pairs = comparison.palettes, comparisons.tile_pairs(search, hit)
    places = results.places_left(access.images(request.user), search)
    context = {
        "search": search,
        "hit": hit,
        "image": hit.image,
        "boxes": [comparison.query.source, comparison.match.source],
        "turn": comparison.turn,
        "readings": list(zip_longest(*map(in_words, measures))),
        "roses": [plots.rose(one) for one in measures],
        "palettes": palettes,
        "colour_difference": colour_difference(palettes[0].distance(palettes[1])),
        "tiles": [[side.index(tile) + 1 for tile in range(9)] for side in zip(*pairs, strict=True)],
        "has_heat": search.inside and hit.image.windows.exists(),
        "may_tag": access.taggable_images(request.user).filter(pk=hit.image.pk).exists(),
        "previous": max((one for one in places if one < place), default=None),
        "next": min((one for one in places if one > place), default=None),
    }
    return render(request, "searches/comparison.html", context)


def match(request: Request, pk: str, place: int) -> HttpResponse:
    hit = results.hit(own_search(request, pk), place)
    return patch_response(hit.image, hit.box)


def heat(request: Request, pk: str, place: int) -> HttpResponse:
    search = own_search(request, pk)
    hit = results.hit(search, place)
    return cached(HttpResponse(comparisons.heat(search, hit.image), "image/png"))
