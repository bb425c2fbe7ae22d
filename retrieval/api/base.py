"""What the API's views share: who is calling, how lists are paged, and how errors look."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import BadRequest, SuspiciousOperation
from django.db.models import QuerySet
from django.http import Http404
from django.http.multipartparser import MultiPartParserError
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import exceptions, serializers, views
from rest_framework.generics import get_object_or_404
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from retrieval import access
from retrieval.errors import NotAllowedError, TexsiteError
from retrieval.models import Collection, Role
from retrieval.views.base import explained

MAX_ID = 2**53
Serializer = serializers.Serializer[Any]
_CODES = {
    400: "invalid",
    401: "unauthenticated",
    403: "not_allowed",
    404: "not_found",
    409: "conflict",
    429: "too_many_requests",
    507: "disk_full",
}


class _AlwaysJson(DefaultContentNegotiation):
    """A client that asks for a picture still gets its errors as JSON."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class IdField(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **options)


class PagingSerializer(Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    after = serializers.IntegerField(
        min_value=0, max_value=MAX_ID, default=0, help_text="As given in `next`."
    )


class View(views.APIView):
    content_negotiation_class = _AlwaysJson

    @property
    def user(self) -> User:
        return self.request.user  # type: ignore[return-value]

    def body(self, serializer: type[Serializer]) -> dict[str, Any]:
        return _valid(serializer(data=self.request.data))

    def query(self, serializer: type[Serializer]) -> dict[str, Any]:
        return _valid(serializer(data=self.request.query_params))

    def collection(self, pk: int, role: Role = Role.VIEWER) -> Collection:
        found = get_object_or_404(access.collections(self.user), pk=pk)
        if role > Role.VIEWER and access.role_in(self.user, found) < role:
            raise NotAllowedError(f"Only a {role.label.lower()} of the collection can do that.")
        return found

    def show(self, serializer: type[Serializer], thing: object, status: int = 200) -> Response:
        return Response(serializer(thing, context={"request": self.request}).data, status)

    def page(self, serializer: type[Serializer], rows: QuerySet[Any] | Sequence[Any]) -> Response:
        paging = self.query(PagingSerializer)
        start, end = paging["after"], paging["after"] + paging["limit"]
        found = list(rows[start : end + 1])
        return self.listing(
            serializer, found[: end - start], {"after": end} if len(found) > end - start else None
        )

    def listing(
        self, serializer: type[Serializer], rows: Sequence[Any], cursor: Mapping[str, Any] | None
    ) -> Response:
        """`cursor` is the query parameters that lead to the next page, if there is one."""
        url = self.request.build_absolute_uri()
        for name, value in (cursor or {}).items():
            url = replace_query_param(url, name, value)
        shown = serializer(rows, many=True, context={"request": self.request})
        return Response({"results": shown.data, "next": url if cursor else None})


def lists(
    serializer: type[Serializer], name: str, query: type[Serializer] = PagingSerializer
) -> Callable[..., Any]:
    """Documents a view that answers with a page of serialised rows."""
    fields = {"results": serializer(many=True), "next": serializers.URLField(allow_null=True)}
    page = inline_serializer(f"{name.title().replace('_', '')}Page", fields)
    return extend_schema(f"list_{name}", parameters=[query], responses=page)


def sends(*kinds: str, parameters: Sequence[OpenApiParameter] = ()) -> Callable[..., Any]:
    """Documents a view that answers with a file."""
    binary = {"type": "string", "format": "binary"}
    return extend_schema(responses={(200, kind): binary for kind in kinds}, parameters=parameters)


def error_body(
    status: int, message: str, fields: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    code = _CODES.get(status, "unsupported")
    return {"error": {"code": code, "message": message, "fields": fields or {}}}


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    error = explained(error)
    if isinstance(error, TexsiteError):
        return Response(error_body(error.status, str(error)), error.status)
    if isinstance(error, BadRequest | SuspiciousOperation | MultiPartParserError | RecursionError):
        return Response(error_body(400, f"The request cannot be read: {error}"), 400)
    response = views.exception_handler(
        exceptions.NotFound() if isinstance(error, Http404) else error, context
    )
    if response and isinstance(error, exceptions.ValidationError):
        fields = {name: _first(detail) for name, detail in response.data.items()}
        message = " ".join(f"{name}: {text}" for name, text in fields.items())
        response.data = error_body(400, message, fields)
    elif response:
        response.data = error_body(response.status_code, response.data["detail"])
    return response


def _valid(serializer: Serializer) -> dict[str, Any]:
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def _first(detail: Any) -> str:
    """The first message among nested ones."""
    if isinstance(detail, str):
        return detail
    return _first(next(filter(None, detail.values() if isinstance(detail, dict) else detail)))
