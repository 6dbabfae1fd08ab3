"""Learn, check and extend iris recognition."""
