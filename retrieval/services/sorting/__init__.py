"""Labelling and grouping a collection's images."""
