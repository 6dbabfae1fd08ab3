"""Are these the same eye? One image against another."""
