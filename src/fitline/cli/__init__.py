"""The `fitline` command. It parses arguments and prints; the statistics are all elsewhere."""

from fitline.cli.app import main

__all__ = ["main"]
