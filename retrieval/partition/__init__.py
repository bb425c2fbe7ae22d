"""Dividing a raster into classes: by clicks, by clustering, or by classes saved from others."""
