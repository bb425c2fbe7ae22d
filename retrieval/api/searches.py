"""Searching, refining, and reading what was found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
from django.http import Http404
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, Paging, Serializer, View, lists, sends
from retrieval.api.shapes import (
    CropField,
    FiltersShape,
    ImageShape,
    LinkField,
    box_field,
    filters_in,
)
from retrieval.imaging.files import Entry
from retrieval.methods import METHODS
from retrieval.models import Collection, Search
from retrieval.services import comparisons, downloads, inquiries, searches
from retrieval.services.inquiries import Options
from retrieval.services.searches import Draft
from retrieval.views.base import download

FIRST_RESULTS = 20


def _ids(most: int, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=IdField(), max_length=most, **options)


class Flag(serializers.BooleanField):
    """Stays unset when a form leaves it out."""

    default_empty_html = serializers.empty


class Choices(FiltersShape):
    method = serializers.ChoiceField(list(METHODS), required=False)
    ranking = serializers.CharField(max_length=50, required=False)
    colour = serializers.FloatField(
        min_value=0, max_value=1, required=False, help_text="How much colour matters."
    )
    inside = Flag(required=False, help_text="Whether to look inside large images.")
    same_grain = Flag(required=False)
    same_scale = Flag(required=False, help_text="On by default, where pixel sizes are known.")
    group_by = serializers.CharField(max_length=100, required=False, allow_blank=True)
    crop = CropField()


class NewSearch(Choices):
    collections = _ids(inquiries.MOST_COLLECTIONS, min_length=1)
    files = serializers.ListField(
        child=serializers.FileField(), max_length=inquiries.MOST_EXAMPLES, default=list
    )
    images = _ids(inquiries.MOST_EXAMPLES, default=list, help_text="Stored images as examples.")


class Refinement(Choices):
    collections = _ids(inquiries.MOST_COLLECTIONS, required=False)
    like = _ids(inquiries.MOST_MARKS, default=list, help_text="Results' image ids.")
    dislike = _ids(inquiries.MOST_MARKS, default=list)


class Naming(Serializer):
    name = serializers.CharField(max_length=200, allow_blank=True)


class HitShape(Serializer):
    rank = serializers.IntegerField()
    score = serializers.FloatField()
    box = box_field()
    image = ImageShape()


class ExampleShape(Serializer):
    name = serializers.CharField()
    image = serializers.IntegerField(source="image_id", allow_null=True)
    box = box_field()


class SearchSummary(serializers.ModelSerializer[Search]):
    examples = ExampleShape(many=True)
    nothing_similar = serializers.BooleanField(source="unmatched")
    page = LinkField("search")

    class Meta:
        model = Search
        fields: tuple[str, ...] = (
            *("id", "name", "created_at", "collections", "examples", "options", "marks", "page"),
            *("inside", "to_scale", "nothing_similar", "searched_count", "missed_count"),
        )


class SearchShape(SearchSummary):
    results = serializers.SerializerMethodField(help_text=f"The first {FIRST_RESULTS}.")

    class Meta(SearchSummary.Meta):
        fields = (*SearchSummary.Meta.fields, "results")

    @extend_schema_field(HitShape(many=True))
    def get_results(self, search: Search) -> Any:
        hits = searches.hits(search, access.images(search.owner), 0, FIRST_RESULTS)
        return HitShape(hits, many=True, context=self.context).data


class MeasuresShape(Serializer):
    orientation = serializers.FloatField(allow_null=True)
    directionality = serializers.FloatField()
    regularity = serializers.FloatField()
    coarseness = serializers.FloatField()


class ComparisonShape(Serializer):
    query = MeasuresShape(source="query.measures")
    match = MeasuresShape(source="match.measures")
    turn = serializers.IntegerField(
        allow_null=True, help_text="Degrees counter-clockwise that line the match up."
    )


class SearchView(View):
    def search(self, pk: str) -> Search:
        return get_object_or_404(access.searches(self.user), pk=pk)

    def hits(self, pk: str, start: int, count: int) -> list[searches.Hit]:
        return searches.hits(self.search(pk), access.images(self.user), start, count)

    def hit(self, pk: str, rank: int) -> searches.Hit:
        for hit in self.hits(pk, rank - 1, 1):
            return hit
        raise Http404

    def collections(self, ids: Sequence[int]) -> list[Collection]:
        return [self.collection(pk) for pk in dict.fromkeys(ids)]


class Searches(SearchView):
    parser_classes = [JSONParser, MultiPartParser]

    @lists(SearchSummary, "searches")
    def get(self, request: Request) -> Response:
        own = access.searches(self.user).defer("results").order_by("-created_at")
        return self.page(SearchSummary, own.prefetch_related("collections", "examples__original"))

    @extend_schema(request=NewSearch, responses={201: SearchShape})
    def post(self, request: Request) -> Response:
        """Search with uploaded `files`, stored `images`, or both."""
        data = self.body(NewSearch)
        collections = self.collections(data["collections"])
        inquiries.check_example_count(len(data["files"]) + len(data["images"]))
        stored = [get_object_or_404(access.images(self.user), pk=pk) for pk in data["images"]]
        examples = [searches.uploaded_example(Entry(f.name, f.open)) for f in data["files"]]
        draft = Draft(collections, [*examples, *map(searches.example_of, stored)])
        return self.show(SearchShape, searches.run(self.user, _with(draft, data)), 201)


class OneSearch(SearchView):
    @extend_schema(responses=SearchShape)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(SearchShape, self.search(pk))

    @extend_schema(request=Naming, responses=SearchShape)
    def put(self, request: Request, pk: str) -> Response:
        """Name a search, which keeps it."""
        search = self.search(pk)
        searches.rename(search, self.body(Naming)["name"])
        return self.show(SearchShape, search)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        self.search(pk).delete()
        return Response(status=204)


class Refine(SearchView):
    @extend_schema(request=Refinement, responses={201: SearchShape})
    def post(self, request: Request, pk: str) -> Response:
        """A new search: this one with further marks, and with whatever else is given changed."""
        earlier, data = self.search(pk), self.body(Refinement)
        draft = _with(Draft.of(earlier), data)
        verdicts = {mark.image: mark.liked for mark in draft.marks}
        verdicts |= dict.fromkeys(data["like"], True) | dict.fromkeys(data["dislike"], False)
        collections = self.collections(data.get("collections", ())) or draft.collections
        draft = replace(draft, collections=collections, marks=searches.marked(earlier, verdicts))
        return self.show(SearchShape, searches.run(self.user, draft), 201)


class Results(SearchView):
    @lists(HitShape, "results")
    def get(self, request: Request, pk: str) -> Response:
        search, paging = self.search(pk), self.query(Paging)
        hits = searches.hits(search, access.images(self.user), paging["after"], paging["limit"])
        end = paging["after"] + paging["limit"]
        return self.listing(HitShape, hits, end if end < len(search.results) else None)


class OneResult(SearchView):
    @extend_schema(responses=ComparisonShape)
    def get(self, request: Request, pk: str, rank: int) -> Response:
        """A result's measures beside the query's."""
        return self.show(ComparisonShape, comparisons.compare(self.search(pk), self.hit(pk, rank)))


class Heat(SearchView):
    @sends("image/png")
    def get(self, request: Request, pk: str, rank: int) -> HttpResponseBase:
        """An overlay that glows where the result's windows match."""
        return download(comparisons.heat(self.search(pk), self.hit(pk, rank).image), "heat.png")


class Spreadsheet(SearchView):
    @sends("text/csv")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        hits = self.hits(pk, 0, searches.KEPT_RESULTS)
        return download(downloads.results_sheet(hits), "results.csv")


class Archive(SearchView):
    @extend_schema(parameters=[Paging])
    @sends("application/zip")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        paging = self.query(Paging)
        hits = self.hits(pk, paging["after"], paging["limit"])
        return download(downloads.archive(hit.image for hit in hits), "originals.zip")


def _with(draft: Draft, data: dict[str, Any]) -> Draft:
    """A draft with the options and the crop that a request gives."""
    given = {name: data[name] for name in Options.__struct_fields__ if name in data}
    if "method" in given or "colour" in given:
        given.setdefault("ranking", "")
    filters = msgspec.structs.replace(draft.options.filters, **filters_in(data))
    first, *others = draft.examples
    return replace(
        draft,
        options=msgspec.structs.replace(draft.options, **given, filters=filters),
        examples=[searches.cropped(first, data.get("crop", first.crop)), *others],
    )
