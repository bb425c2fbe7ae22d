#!/usr/bin/env python
"""The `texsite` command, under Django's usual name."""

from texsite.cli import main

if __name__ == "__main__":
    main()
