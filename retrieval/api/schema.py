"""What the OpenAPI schema says of every operation."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension

_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message", "fields"],
            "properties": {
                "code": {"type": "string", "example": "invalid"},
                "message": {"type": "string", "description": "A sentence for people."},
                "fields": {"type": "object", "additionalProperties": {"type": "string"}},
            },
        }
    },
}
_STATUSES = {
    "400": "The request cannot be followed.",
    "401": "The token is missing or unknown.",
    "403": "Your role does not allow this.",
    "404": "There is no such thing, or you cannot see it.",
    "409": "It has been changed meanwhile, or is still being made.",
    "415": "The body is not of a type that this operation takes.",
    "429": "Too many requests. Wait for as long as Retry-After says.",
    "507": "The server's disk is full. Nothing was saved.",
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "retrieval.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, Any]:
        return {"type": "http", "scheme": "bearer", "description": "Made on your Account page."}


def add_errors(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = _ERROR
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, description in _STATUSES.items():
                operation["responses"][status] = {"description": description, "content": content}
    return result
