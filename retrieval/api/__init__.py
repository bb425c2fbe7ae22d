"""The REST API. It calls the same services as the pages, under the same rules of access."""
