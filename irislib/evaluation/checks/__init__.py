"""Check a segmenter's circles against those that were reviewed."""
