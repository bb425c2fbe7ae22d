"""Partitions of single images, surveys of collections, and their exports."""
