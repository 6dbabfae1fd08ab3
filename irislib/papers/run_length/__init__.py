"""Ali and George."""
