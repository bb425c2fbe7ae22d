"""Sorting whole pictures: into known classes, into groups, and onto a map."""
