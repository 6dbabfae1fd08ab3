"""Runs as each kernel starts, and leaves no name behind for a notebook to lean on."""

__import__("figure_content").stamp_every_png()
