"""Searching, refining, and reading what was found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval import access
from retrieval.api.base import IdField, PagingSerializer, Serializer, View, lists, sends
from retrieval.api.serializers import (
    CropField,
    FiltersSerializer,
    ImageSerializer,
    LinkField,
    box_field,
    filters_in,
)
from retrieval.methods import METHODS
from retrieval.models import Collection, Search
from retrieval.services.files import downloads
from retrieval.services.search import comparisons, examples, results, searches
from retrieval.services.search.search_requests import (
    MAX_COLLECTIONS,
    MAX_EXAMPLES,
    MAX_MARKS,
    Options,
    SearchRequest,
    uploaded_examples,
)
from retrieval.views.base import download

FIRST_RESULTS = 20


def _ids(max_length: int, **options: Any) -> serializers.ListField:
    return serializers.ListField(child=IdField(), max_length=max_length, **options)


class Flag(serializers.BooleanField):
    """Stays unset when a form leaves it out."""

    default_empty_html = serializers.empty


class ChoicesSerializer(FiltersSerializer):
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


class NewSearchSerializer(ChoicesSerializer):
    collections = _ids(MAX_COLLECTIONS, min_length=1)
    files = serializers.ListField(
        child=serializers.FileField(), max_length=MAX_EXAMPLES, default=list
    )
    images = _ids(MAX_EXAMPLES, default=list, help_text="Stored images as examples.")


class RefinementSerializer(ChoicesSerializer):
    collections = _ids(MAX_COLLECTIONS, required=False)
    like = _ids(MAX_MARKS, default=list, help_text="Results' image ids.")
    dislike = _ids(MAX_MARKS, default=list)


class NamingSerializer(Serializer):
    name = serializers.CharField(max_length=200, allow_blank=True)


class HitSerializer(Serializer):
    rank = serializers.IntegerField()
    score = serializers.FloatField()
    box = box_field()
    image = ImageSerializer()


class ExampleSerializer(Serializer):
    name = serializers.CharField()
    image = serializers.IntegerField(source="image_id", allow_null=True)
    box = box_field()


class SearchSummarySerializer(serializers.ModelSerializer[Search]):
    examples = ExampleSerializer(many=True)
    nothing_similar = serializers.BooleanField(source="unmatched")
    notes = serializers.ListField(child=serializers.CharField())
    page = LinkField("search")

    class Meta:
        model = Search
        fields: tuple[str, ...] = (
            *("id", "name", "created_at", "collections", "examples", "options", "marks", "page"),
            *("inside", "to_scale", "nothing_similar", "searched_count", "missed_count"),
            "notes",
        )


class SearchSerializer(SearchSummarySerializer):
    results = serializers.SerializerMethodField(help_text=f"The first {FIRST_RESULTS}.")

    class Meta(SearchSummarySerializer.Meta):
        fields = (*SearchSummarySerializer.Meta.fields, "results")

    @extend_schema_field(HitSerializer(many=True))
    def get_results(self, search: Search) -> Any:
        hits = results.hits(search, 0, FIRST_RESULTS)
        return HitSerializer(hits, many=True, context=self.context).data


class MeasuresSerializer(Serializer):
    orientation = serializers.FloatField(allow_null=True)
    directionality = serializers.FloatField()
    regularity = serializers.FloatField()
    coarseness = serializers.FloatField()


class ComparisonSerializer(Serializer):
    query = MeasuresSerializer(source="query.measures")
    match = MeasuresSerializer(source="match.measures")
    turn = serializers.IntegerField(
        allow_null=True, help_text="Degrees counter-clockwise that line the match up."
    )


class SearchView(View):
    def search(self, pk: str) -> Search:
        return get_object_or_404(access.searches(self.user), pk=pk)

    def collections(self, ids: Sequence[int]) -> list[Collection]:
        return [self.collection(pk) for pk in dict.fromkeys(ids)]


class SearchList(SearchView):
    parser_classes = [JSONParser, MultiPartParser]

    @lists(SearchSummarySerializer, "searches")
    def get(self, request: Request) -> Response:
        own = access.searches(self.user).defer("results").order_by("-created_at")
        return self.page(
            SearchSummarySerializer, own.prefetch_related("collections", "examples__original")
        )

    @extend_schema(request=NewSearchSerializer, responses={201: SearchSerializer})
    def post(self, request: Request) -> Response:
        """Search with uploaded `files`, stored `images`, or both."""
        data = self.body(NewSearchSerializer)
        collections = self.collections(data["collections"])
        stored = [get_object_or_404(access.images(self.user), pk=pk) for pk in data["images"]]
        uploaded = uploaded_examples(data["files"])
        asked = SearchRequest(collections, [*uploaded, *map(examples.of_image, stored)])
        return self.show(SearchSerializer, searches.run(self.user, _changed(asked, data)), 201)


class SearchDetail(SearchView):
    @extend_schema(responses=SearchSerializer)
    def get(self, request: Request, pk: str) -> Response:
        return self.show(SearchSerializer, self.search(pk))

    @extend_schema(request=NamingSerializer, responses=SearchSerializer)
    def put(self, request: Request, pk: str) -> Response:
        """Name a search, which keeps it."""
        search = self.search(pk)
        searches.rename(search, self.body(NamingSerializer)["name"])
        return self.show(SearchSerializer, search)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: str) -> Response:
        """Pages that were shared from it stay, until they are revoked."""
        searches.delete(self.search(pk))
        return Response(status=204)


class Refine(SearchView):
    @extend_schema(request=RefinementSerializer, responses={201: SearchSerializer})
    def post(self, request: Request, pk: str) -> Response:
        """A new search: this one with further marks, and with whatever else is given changed.

        A new `crop` drops the earlier marks.
        """
        earlier, data = self.search(pk), self.body(RefinementSerializer)
        asked = _changed(SearchRequest.of(earlier), data)
        if collections := self.collections(data.get("collections", ())):
            asked = replace(asked, collections=collections)
        asked = asked.with_marks(earlier, data["like"], data["dislike"])
        return self.show(SearchSerializer, searches.run(self.user, asked), 201)


class ResultList(SearchView):
    @lists(HitSerializer, "results")
    def get(self, request: Request, pk: str) -> Response:
        search, paging = self.search(pk), self.query(PagingSerializer)
        hits = results.hits(search, paging["after"], paging["limit"])
        end = paging["after"] + paging["limit"]
        cursor = {"after": end} if end < len(search.results) else None
        return self.listing(HitSerializer, hits, cursor)


class ResultDetail(SearchView):
    @extend_schema(responses=ComparisonSerializer)
    def get(self, request: Request, pk: str, rank: int) -> Response:
        """A result's measures beside the query's."""
        search = self.search(pk)
        return self.show(
            ComparisonSerializer, comparisons.compare(search, results.hit_of_rank(search, rank))
        )


class Heat(SearchView):
    @sends("image/png")
    def get(self, request: Request, pk: str, rank: int) -> HttpResponseBase:
        """An overlay that glows where the result's windows match."""
        search = self.search(pk)
        return download(
            comparisons.heat(search, results.hit_of_rank(search, rank).image), "heat.png"
        )


class Spreadsheet(SearchView):
    @sends("text/csv")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        return download(results.spreadsheet(results.hits(self.search(pk))), "results.csv")


class Archive(SearchView):
    @extend_schema(parameters=[PagingSerializer])
    @sends("application/zip")
    def get(self, request: Request, pk: str) -> HttpResponseBase:
        paging = self.query(PagingSerializer)
        hits = results.hits(self.search(pk), paging["after"], paging["limit"])
        return download(downloads.archive(hit.image for hit in hits), "originals.zip")


def _changed(asked: SearchRequest, data: dict[str, Any]) -> SearchRequest:
    """With the options, filters and crop that a request gives."""
    given = {name: data[name] for name in Options.__struct_fields__ if name in data}
    filters = msgspec.structs.replace(asked.options.filters, **filters_in(data))
    asked = asked.with_options(**given, filters=filters)
    return asked.with_crop(data["crop"]) if "crop" in data else asked
