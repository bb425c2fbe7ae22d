"""Spreadsheets as people save them, joined to images by file name."""
