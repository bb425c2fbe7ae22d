"""Stored originals, their thumbnails, and downloads."""
