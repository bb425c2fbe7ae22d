"""Bytes to pixels."""

from retrieval.imaging.decoding import Header, read_header, read_picture
from retrieval.imaging.picture import Box, Picture

__all__ = ["Box", "Header", "Picture", "read_header", "read_picture"]
