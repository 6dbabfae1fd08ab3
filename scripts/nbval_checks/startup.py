"""Runs as each kernel starts, and leaves no name behind for a notebook to lean on."""

# Importing and plotting make many objects, and Python would keep scanning them.
__import__("gc").set_threshold(50_000)
__import__("figure_content").stamp_every_png()
