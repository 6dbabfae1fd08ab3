"""Read, segment and encode a whole set: in parallel, and through the disk cache."""
