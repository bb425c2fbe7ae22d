"""Vectors to nearest ids."""

from retrieval.index.block import Block
from retrieval.index.scan import Index

__all__ = ["Block", "Index"]
