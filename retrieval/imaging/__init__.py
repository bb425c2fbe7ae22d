"""Bytes to pixels."""

from retrieval.imaging.decoding import (
    Header,
    open_raster,
    read_band_count,
    read_header,
    read_picture,
)
from retrieval.imaging.picture import Box, Picture

__all__ = [
    "Box",
    "Header",
    "Picture",
    "open_raster",
    "read_band_count",
    "read_header",
    "read_picture",
]
